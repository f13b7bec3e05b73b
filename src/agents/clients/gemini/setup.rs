//! Gemini CLI's extensions, and its rules about its own history.

use std::path::PathBuf;

use super::places;
use crate::agents::folders;
use crate::agents::setup::{
    self, ExtensionKind, ExtensionSetup, ExtensionState, FolderForm, HistoryPolicy, HistoryReferences, names_env_file,
    settings, texts,
};
use crate::base::disk;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::formats::edit;

pub static HISTORY_REFERENCES: HistoryReferences =
    HistoryReferences { roots: &[".gemini"], children: &["tmp"], paths: &[], tools: &[r"gemini --list-sessions"] };

pub const MANAGED: [&str; 3] =
    ["/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"];
const IN_FOLDER: [(&str, FolderForm); 5] = [
    ("skills", FolderForm::Skills),
    ("commands", FolderForm::Each(ExtensionKind::Command)),
    ("agents", FolderForm::Each(ExtensionKind::Subagent)),
    ("GEMINI.md", FolderForm::Each(ExtensionKind::Rule)),
    ("settings.json", FolderForm::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let (mut setup, root) = (ExtensionSetup::default(), places::root(host)?);
    setup.add([&root], &IN_FOLDER);
    setup.add(root.parent(), &[(".agents/skills", FolderForm::Skills)]);
    setup.add(host.system_folders(&MANAGED), &[("settings.json", FolderForm::Settings)]);
    setup.add_in(projects.iter().map(|project| project.join(".gemini")), &IN_FOLDER);
    setup.add_in(
        projects,
        &[(".agents/skills", FolderForm::Skills), ("GEMINI.md", FolderForm::Each(ExtensionKind::Rule))],
    );
    setup.switch_off(ExtensionKind::Skill, &settings(&root.join("settings.json"))["skills"]["disabled"]);
    let enablement = settings(&root.join("extensions/extension-enablement.json"));
    for (path, name) in setup::folders_in(&root.join("extensions")) {
        // Each override is a folder, with `!` before it where the extension is off.
        let overrides: Vec<_> = texts(&enablement[&name]["overrides"]).collect();
        let home = root.parent().map(|home| format!("!{}/*", home.display())).unwrap_or_default();
        let is_off = overrides.contains(&home.as_str()) && overrides.iter().all(|folder| folder.starts_with('!'));
        let install = settings(&path.join(".gemini-extension-install.json"));
        let linked = install["source"].as_str().filter(|_| install["type"] == "link").map(PathBuf::from);
        setup.add_plugin(linked.unwrap_or(path), name, ExtensionState::enabled_if(!is_off));
    }
    Some(setup)
}

pub fn policy(host: &Host) -> Result<HistoryPolicy> {
    let Some(root) = places::root(host) else { return Ok(HistoryPolicy::default()) };
    let kept = &edit::read(&root.join("settings.json"))?["general"]["sessionRetention"];
    let retention = if kept["enabled"] == false { "for ever" } else { kept["maxAge"].as_str().unwrap_or("30 days") };
    let files =
        folders::children(&root.join("policies")).into_iter().filter(|file| disk::name(file).ends_with(".toml"));
    let rules = files.map(|file| edit::read(&file)).collect::<Result<Vec<_>>>()?;
    let rules =
        rules.iter().filter_map(|file| file["rule"].as_array()).flatten().filter(|rule| rule["decision"] == "deny");
    let patterns: Vec<_> = rules.filter_map(|rule| rule["argsPattern"].as_str()).collect();
    let as_glob = |regex: &str| regex.replace(".*", "*").replace('\\', "");
    Ok(HistoryPolicy {
        retention: Some(retention.to_owned()),
        guards_env: Some(patterns.iter().any(|pattern| names_env_file(&as_glob(pattern)))),
        guards_history: Some(patterns.iter().any(|pattern| pattern.contains(".gemini"))),
        remedy: None,
    })
}
