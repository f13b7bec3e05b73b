//! The part of a receipt that describes the machine, the user and the tools.

use std::collections::BTreeMap;
use std::path::Path;

use super::format::{Fact, GitSetting, Runner, ToolVersion, VariableValue};
use super::{LEFT_OUT, ReceiptTaker};
use crate::base::observed::{Observed, Unknown};
use crate::git::{Repository, without_credentials};
use crate::probe::identity::{self, IdentityField, IdentitySource};
use crate::probe::packages::{self, Ecosystem, Environment};
use crate::probe::{platform, tools};

pub(super) fn read(taker: &ReceiptTaker) -> Runner {
    let ReceiptTaker { host, places, options, .. } = taker;
    let personal = |name: Observed<String>| match options.anonymous {
        true => Fact::Unknown(LEFT_OUT.into()),
        false => name.into(),
    };
    let tools = tools::survey(host);
    let tool = |found: tools::Tool| ToolVersion {
        path: places.shown_path(&found.path),
        version: found.version.map(|version| places.shown(&version)).into(),
    };
    let python = tools.python.as_ref().map(Option::as_ref).map_err(Unknown::clone);
    let virtualenv = python.clone().map(|python| Some(places.shown_path(python?.virtualenv.as_ref()?)));
    let import_path = python.map(|python| python.iter().flat_map(|python| &python.import_path).collect::<Vec<_>>());
    let path = host.var("PATH").into_iter().flat_map(std::env::split_paths);
    let settings = taker.repository().ok_or_else(|| Unknown("not in a repository".into()));
    Runner {
        user: personal(platform::user(host)),
        uid: platform::ids().map(|(uid, _)| uid).into(),
        gid: platform::ids().map(|(_, gid)| gid).into(),
        host: personal(platform::host_name()),
        os: std::env::consts::OS.to_owned(),
        os_version: platform::os_version().into(),
        architecture: std::env::consts::ARCH.to_owned(),
        locale: platform::locale(host).into(),
        time_zone: platform::time_zone(host).map(|zone| places.shown(&zone)).into(),
        folder: Fact::Known(places.anonymous(&host.cwd().to_string_lossy())),
        shell: platform::shell(host).map(|shell| places.shown(&shell)).into(),
        path: path.map(|folder| places.shown_path(&folder)).collect(),
        virtualenv: virtualenv.into(),
        import_path: import_path.map(|all| all.into_iter().map(|path| places.shown_path(path)).collect()).into(),
        tools: tools.found.into_iter().map(|(name, found)| (name.to_owned(), found.map(tool))).collect(),
        packages: installed(taker),
        git_settings: settings.map(|repository| git_settings(taker, repository)).into(),
    }
}

fn installed(taker: &ReceiptTaker) -> BTreeMap<String, Fact<BTreeMap<String, String>>> {
    // Outside a repository, the folders below may be anything, such as the whole home folder.
    let of_project = taker.repository().map(|found| packages::of_project(taker.host, found.root()));
    let environments = of_project.into_iter().flatten().chain(packages::of_machine(taker.host));
    // The packages of the others are read from a lockfile, which is an input.
    let is_installed = |found: &Environment| {
        matches!(found.ecosystem, Ecosystem::Python | Ecosystem::Node | Ecosystem::Php | Ecosystem::System)
    };
    let versions = |environment: &Environment| -> Observed<BTreeMap<String, String>> {
        let mut versions = BTreeMap::<String, Vec<&str>>::new();
        for package in environment.packages().map_err(|Unknown(why)| Unknown(taker.places.shown(&why)))? {
            versions.entry(package.name.clone()).or_default().extend(package.version.as_deref());
        }
        versions.values_mut().for_each(|all| all.sort_unstable());
        Ok(versions.into_iter().map(|(name, all)| (name, all.join(", "))).collect())
    };
    let listed = |environment: Environment| match versions(&environment) {
        Ok(packages) if packages.is_empty() => None,
        packages => Some((taker.places.shown_path(&environment.path), packages.into())),
    };
    environments.filter(is_installed).filter_map(listed).collect()
}

fn git_settings(taker: &ReceiptTaker, repository: &Repository) -> BTreeMap<String, Vec<GitSetting>> {
    let mut settings = BTreeMap::<_, Vec<_>>::new();
    let mut add = |key: String, value: &str, is_plain: bool, origin: String| {
        let value = match is_plain {
            true => VariableValue::Plain(taker.places.shown(value)),
            false => VariableValue::Digest(taker.digest("git", taker.places.neutral(value).as_bytes())),
        };
        settings.entry(key).or_default().push(GitSetting { value, origin });
    };
    let file = |path: &Path| taker.places.shown_path(&repository.root().join(path));
    for part in [IdentityField::Name, IdentityField::Email] {
        if let Some(identity) = identity::in_force(repository, part) {
            let origin = match &identity.source {
                IdentitySource::File(path) => file(path),
                IdentitySource::Environment(name) => format!("${name}"),
            };
            add(part.key().to_owned(), &identity.value, !taker.options.anonymous, origin);
        }
    }
    for setting in repository.config().settings() {
        let (section, rest) = setting.key.split_once('.').unwrap_or_default();
        let (url, name) = rest.rsplit_once('.').unwrap_or(("", rest));
        let is_plain = match (section, name) {
            // A helper may be a shell command with a token in it.
            ("credential", "helper") => !setting.value.contains([' ', '!', '=']),
            ("url", "insteadof" | "pushinsteadof") => without_credentials(&setting.value) == setting.value,
            _ => continue,
        };
        let url = taker.places.shown(&without_credentials(url));
        let key = [section, &url, name].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        let origin = setting.file.as_deref().map_or_else(|| "the environment".to_owned(), |path| file(path.as_ref()));
        add(key, &setting.value, is_plain, origin);
    }
    settings
}
