//! What a client loads besides its history: extensions, and the rules that keep it out of files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::{AGENTS, Agent, ClientFolders, folders, projects};
use crate::agents::session::AgentName;
use crate::base::disk;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::formats::edit::{self, SettingChange};

/// The [`HistoryPolicy::retention`] of a client that has no setting for it.
pub(super) const NO_EXPIRY: &str = "no expiry is known";

/// The usual names of `.env` files that hold real values. A sandbox cannot except `.env.example` from `.env.*`.
pub(super) const ENV_FILES: [&str; 8] = [
    ".env",
    ".env.local",
    ".env.*.local",
    ".env.dev",
    ".env.development",
    ".env.staging",
    ".env.prod",
    ".env.production",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExtensionKind {
    Skill,
    Plugin,
    Command,
    Subagent,
    Rule,
    Hook,
    McpServer,
    /// What a download holds beside those.
    Files,
}

/// The state of an extension, from the most able to run to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExtensionState {
    Enabled,
    /// Installed, and the client does not say whether it is on.
    Unknown,
    Disabled,
    /// On disk, and not installed.
    Cached,
}

/// The way in which an [`ExtensionFolder`] holds its extensions.
#[derive(Debug, Clone)]
pub enum FolderForm {
    /// A folder with skills at any depth.
    Skills,
    /// One file, or a folder in which each file is one.
    Each(ExtensionKind),
    /// A file of settings, or a folder of them, that may define hooks and servers.
    Settings,
    Plugin {
        name: String,
        activity: ExtensionState,
    },
    /// A copy of a marketplace, from which nothing is loaded.
    Catalogue,
}

/// The folders in which one client looks for extensions, and the extensions that are switched off.
#[derive(Default)]
pub struct ExtensionSetup {
    pub places: Vec<ExtensionFolder>,
    /// By name, or by path.
    pub switched_off: Vec<(ExtensionKind, String)>,
}

/// A folder from which a client loads extensions. It may not exist.
pub struct ExtensionFolder {
    pub path: PathBuf,
    pub form: FolderForm,
    pub is_in_project: bool,
}

/// The names and patterns by which text and scripts refer to a client's history, all in lower case.
pub struct HistoryReferences {
    /// The names of its folder, and the variables that move it.
    pub roots: &'static [&'static str],
    /// What holds history in there.
    pub children: &'static [&'static str],
    /// Patterns for names that mean its history wherever they stand.
    pub paths: &'static [&'static str],
    /// Patterns for programs and functions that read it.
    pub tools: &'static [&'static str],
}

impl HistoryReferences {
    pub(super) const fn below(roots: &'static [&'static str], children: &'static [&'static str]) -> Self {
        Self { roots, children, paths: &[], tools: &[] }
    }

    pub(super) const fn named(paths: &'static [&'static str]) -> Self {
        Self { roots: &[], children: &[], paths, tools: &[] }
    }
}

/// The effect of a client's own settings on its history.
#[derive(Default)]
pub struct HistoryPolicy {
    /// How long it is kept, in words.
    pub retention: Option<String>,
    pub guards_env: Option<bool>,
    pub guards_history: Option<bool>,
    pub remedy: Option<HistoryGuard>,
}

/// The changes that keep a client out of its own history, and out of `.env` files.
pub struct HistoryGuard {
    pub file: PathBuf,
    pub rules: Vec<SettingChange>,
    /// Further changes that turn on a sandbox or replace one, or that bind the project's own programs too.
    pub sandbox: Vec<SettingChange>,
    /// What they do not stop.
    pub limits: &'static [&'static str],
}

impl ExtensionState {
    pub(super) fn enabled_if(is_on: bool) -> Self {
        if is_on { Self::Enabled } else { Self::Disabled }
    }
}

impl ExtensionSetup {
    /// Adds `places` below each of `bases`, which are the user's or the system's.
    pub(super) fn add(&mut self, bases: impl IntoIterator<Item: AsRef<Path>>, places: &[(&str, FolderForm)]) {
        bases.into_iter().for_each(|base| self.add_below(base.as_ref(), places, false));
    }

    /// Adds `places` below each of `bases`, which lie in projects.
    pub(super) fn add_in(&mut self, bases: impl IntoIterator<Item: AsRef<Path>>, places: &[(&str, FolderForm)]) {
        bases.into_iter().for_each(|base| self.add_below(base.as_ref(), places, true));
    }

    fn add_below(&mut self, base: &Path, places: &[(&str, FolderForm)], is_in_project: bool) {
        self.places.extend(places.iter().map(|(path, form)| ExtensionFolder {
            path: base.join(path),
            form: form.clone(),
            is_in_project,
        }));
    }

    pub(super) fn add_plugin(&mut self, path: PathBuf, name: impl Into<String>, activity: ExtensionState) {
        self.places.push(ExtensionFolder {
            path,
            form: FolderForm::Plugin { name: name.into(), activity },
            is_in_project: false,
        });
    }

    pub(super) fn switch_off(&mut self, kind: ExtensionKind, names: &Value) {
        self.switched_off.extend(texts(names).map(|name| (kind, name.to_owned())));
    }
}

/// Whether a rule's glob is about `.env` itself, and not only `.env.example`, `.env.*` or `.envrc`.
pub(super) fn names_env_file(pattern: &str) -> bool {
    let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
    pattern.split(".env").skip(1).any(|rest| !goes_on(rest))
}

/// Marks a folder of another client's that this one loads too.
pub(super) const fn borrowed(path: &str) -> &str {
    path
}

/// A file that does not parse is reported where its hooks are listed.
pub(super) fn settings(path: &Path) -> Value {
    edit::read(path).unwrap_or_default()
}

pub(super) fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The folders in `parent`, each with its name.
pub(super) fn folders_in(parent: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    folders::children(parent).into_iter().filter(|child| child.is_dir()).map(|folder| {
        let name = disk::name(&folder).to_owned();
        (folder, name)
    })
}

/// Each `MARKETPLACE/PLUGIN` in `root`, named `PLUGIN@MARKETPLACE`.
pub(super) fn plugins_in(root: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    folders_in(root).flat_map(|(folder, marketplace)| {
        folders_in(&folder).map(move |(path, plugin)| (path, format!("{plugin}@{marketplace}")))
    })
}

/// Each `MARKETPLACE/PLUGIN/VERSION` in `root`, named likewise.
pub(super) fn plugin_versions_in(root: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    plugins_in(root).flat_map(|(folder, name)| folders_in(&folder).map(move |(version, _)| (version, name.clone())))
}

/// A path as the clients' rules write it: from `~` if it can be.
pub(super) fn from_home(host: &Host, path: &Path) -> String {
    let inside = host.home().and_then(|home| Some(format!("~/{}", path.strip_prefix(home).ok()?.display())));
    inside.unwrap_or_else(|| path.display().to_string()).replace('\\', "/")
}

/// For the user, and for every project that an agent has worked in.
pub fn setups(host: &Host) -> Vec<(AgentName, ExtensionSetup)> {
    let mut projects = projects::all(host);
    projects.retain(|project| Some(project) != host.home().as_ref());
    AGENTS.iter().filter_map(|agent| Some((agent.name, (agent.setup)(host, &projects)?))).collect()
}

/// The folder of the plugin called `name`, from any marketplace, if `agent` has it switched on.
pub fn enabled_plugin(host: &Host, agent: AgentName, project: Option<&Path>, name: &str) -> Option<PathBuf> {
    let setup = (Agent::named(agent)?.setup)(host, &Vec::from_iter(project.map(Path::to_owned)))?;
    let is_wanted = |form: &FolderForm| match form {
        FolderForm::Plugin { name: full, activity: ExtensionState::Enabled } => full.split('@').next() == Some(name),
        _ => false,
    };
    setup.places.into_iter().find(|place| is_wanted(&place.form) && place.path.is_dir()).map(|place| place.path)
}

/// The folders in which the clients keep their files, whether or not they exist.
pub fn client_roots(host: &Host) -> Vec<PathBuf> {
    ClientFolders::new(host).known.into_iter().map(|folder| folder.store.root).collect()
}

pub fn signs() -> impl Iterator<Item = &'static HistoryReferences> {
    AGENTS.iter().filter_map(|agent| agent.history_references)
}

pub fn policy(host: &Host, name: AgentName) -> Result<HistoryPolicy> {
    Agent::named(name).map_or_else(|| Ok(HistoryPolicy::default()), |agent| (agent.policy)(host))
}
