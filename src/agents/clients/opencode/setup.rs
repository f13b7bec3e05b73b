//! OpenCode's extensions, and its rules about its own history.

use std::path::PathBuf;

use serde_json::Value;

use crate::agents::folders;
use crate::agents::setup::{
    ExtensionFolder, ExtensionKind, ExtensionSetup, ExtensionState, FolderForm, HistoryPolicy, HistoryReferences,
    NO_EXPIRY, borrowed, names_env_file, settings, texts,
};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::formats::edit;

pub static HISTORY_REFERENCES: HistoryReferences = HistoryReferences {
    roots: &[],
    children: &[],
    paths: &[r"opencode\.db", r"share\W{1,6}opencode\W{1,6}storage"],
    tools: &[r"opencode (export|session list)", r"client\.session\.messages"],
};

const CONFIGS: [(&str, FolderForm); 2] =
    [("opencode.json", FolderForm::Settings), ("opencode.jsonc", FolderForm::Settings)];
/// Each also loads under its singular name.
const FOLDERS: [(&str, FolderForm); 5] = [
    ("skills", FolderForm::Skills),
    ("commands", FolderForm::Each(ExtensionKind::Command)),
    ("agents", FolderForm::Each(ExtensionKind::Subagent)),
    ("tools", FolderForm::Each(ExtensionKind::Plugin)),
    ("plugins", FolderForm::Each(ExtensionKind::Plugin)),
];
const SHARED: [(&str, FolderForm); 2] =
    [(".agents/skills", FolderForm::Skills), (borrowed(".claude/skills"), FolderForm::Skills)];

pub fn roots(host: &Host) -> Vec<PathBuf> {
    let usual = folders::in_use(host, "XDG_CONFIG_HOME", ".config").map(|base| base.join("opencode"));
    usual.into_iter().chain(host.path_var("OPENCODE_CONFIG_DIR")).collect()
}

fn config_files(host: &Host) -> Vec<PathBuf> {
    let in_roots = roots(host).into_iter().flat_map(|root| CONFIGS.map(|(name, _)| root.join(name)));
    in_roots.chain(host.path_var("OPENCODE_CONFIG")).collect()
}

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let mut setup = ExtensionSetup::default();
    let in_folder = [FOLDERS, FOLDERS.map(|(name, form)| (name.trim_end_matches('s'), form))].concat();
    for root in roots(host) {
        setup.add([&root], &in_folder);
        setup.add([&root], &[("AGENTS.md", FolderForm::Each(ExtensionKind::Rule))]);
    }
    setup.places.extend(config_files(host).into_iter().map(|path| ExtensionFolder {
        path,
        form: FolderForm::Settings,
        is_in_project: false,
    }));
    setup.add(host.home(), &SHARED);
    let own: Vec<_> = projects.iter().map(|project| project.join(".opencode")).collect();
    setup.add_in(&own, &[&in_folder[..], &CONFIGS].concat());
    setup.add_in(projects, &[&CONFIGS[..], &SHARED, &[("AGENTS.md", FolderForm::Each(ExtensionKind::Rule))]].concat());
    let files = setup.places.iter().filter(|shelf| matches!(shelf.form, FolderForm::Settings));
    let configs: Vec<_> = files.map(|shelf| settings(&shelf.path)).collect();
    let cache = folders::in_use(host, "XDG_CACHE_HOME", ".cache").unwrap_or_default().join("opencode/node_modules");
    for config in &configs {
        setup
            .switched_off
            .extend(denied(&config["permission"]["skill"]).map(|name| (ExtensionKind::Skill, name.to_owned())));
        for package in texts(&config["plugin"]) {
            let name = without_version(package);
            let path = package.strip_prefix("file://").map_or_else(|| cache.join(name), PathBuf::from);
            setup.add_plugin(path, name, ExtensionState::Enabled);
        }
    }
    Some(setup)
}

/// The `@` that begins a scope is not that of a version, nor is one in a URL: cut there, its password would not be masked.
fn without_version(package: &str) -> &str {
    let name = package.match_indices('@').find(|(at, _)| *at > 0).map(|(at, _)| &package[..at]);
    name.filter(|name| !name.contains(':')).unwrap_or(package)
}

fn denied(rules: &Value) -> impl Iterator<Item = &str> {
    rules.as_object().into_iter().flatten().filter(|(_, action)| *action == "deny").map(|(pattern, _)| pattern.as_str())
}

pub fn policy(host: &Host) -> Result<HistoryPolicy> {
    let configs = config_files(host).iter().map(|file| edit::read(file)).collect::<Result<Vec<_>>>()?;
    let rules =
        || configs.iter().flat_map(|config| ["read", "external_directory"].map(|tool| &config["permission"][tool]));
    let denies = |word| rules().flat_map(denied).any(|pattern| pattern.contains(word));
    let is_shared = configs.iter().any(|config| config["share"] == "auto");
    let sharing = if is_shared { ", and every session is shared online" } else { "" };
    Ok(HistoryPolicy {
        retention: Some(format!("{NO_EXPIRY}{sharing}")),
        guards_env: rules().flat_map(denied).any(names_env_file).then_some(true),
        guards_history: Some(denies("share/opencode") || rules().any(|rule| rule == "deny")),
        remedy: None,
    })
}
