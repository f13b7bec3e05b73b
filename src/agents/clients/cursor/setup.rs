//! Cursor's extensions, and its rules about its own history.

use std::path::PathBuf;

use crate::agents::setup::{
    self, ExtensionKind, ExtensionSetup, ExtensionState, FolderForm, HistoryPolicy, HistoryReferences, borrowed, texts,
};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::formats::edit;

pub static HISTORY_REFERENCES: HistoryReferences = HistoryReferences {
    roots: &[".cursor"],
    children: &["chats"],
    paths: &[
        r"agent-transcripts",
        r"cursordiskkv",
        r"cursor\W{1,4}user\W{1,4}(global|workspace)storage",
        r"storage\W{1,12}state\.vscdb",
    ],
    tools: &[r"cursor-chat-export|cursor-history"],
};

const PLACES: [(&str, FolderForm); 9] = [
    (".cursor/skills", FolderForm::Skills),
    (".agents/skills", FolderForm::Skills),
    (borrowed(".claude/skills"), FolderForm::Skills),
    (borrowed(".codex/skills"), FolderForm::Skills),
    (".cursor/commands", FolderForm::Each(ExtensionKind::Command)),
    (".cursor/agents", FolderForm::Each(ExtensionKind::Subagent)),
    (".cursor/rules", FolderForm::Each(ExtensionKind::Rule)),
    (".cursor/hooks.json", FolderForm::Settings),
    (".cursor/mcp.json", FolderForm::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let mut setup = ExtensionSetup::default();
    setup.add(host.home(), &PLACES);
    setup.add_in(projects, &PLACES);
    setup.add_in(
        projects,
        &[
            ("AGENTS.md", FolderForm::Each(ExtensionKind::Rule)),
            (".cursorrules", FolderForm::Each(ExtensionKind::Rule)),
        ],
    );
    for system in ["/etc/cursor", "/Library/Application Support/Cursor", "C:/ProgramData/Cursor"] {
        setup.add(host.system_folder(system), &[("hooks.json", FolderForm::Settings)]);
    }
    if let Some(plugins) = host.home().map(|home| home.join(".cursor/plugins")) {
        for (path, name) in setup::folders_in(&plugins.join("local")) {
            setup.add_plugin(path, name, ExtensionState::Enabled);
        }
        for (path, name) in setup::plugin_versions_in(&plugins.join("cache")) {
            setup.add_plugin(path, name, ExtensionState::Unknown);
        }
        setup.add([&plugins], &[("marketplaces", FolderForm::Catalogue)]);
    }
    Some(setup)
}

pub fn policy(host: &Host) -> Result<HistoryPolicy> {
    let config =
        host.home().map(|home| edit::read(&home.join(".cursor/cli-config.json"))).transpose()?.unwrap_or_default();
    let reads: Vec<_> = texts(&config["permissions"]["deny"]).filter(|rule| rule.starts_with("Read(")).collect();
    Ok(HistoryPolicy {
        retention: Some(setup::NO_EXPIRY.into()),
        // The editor has rules of its own, which are not in a file.
        guards_env: reads.iter().any(|rule| setup::names_env_file(rule)).then_some(true),
        guards_history: Some(reads.iter().any(|rule| rule.contains(".cursor/"))),
        remedy: None,
    })
}
