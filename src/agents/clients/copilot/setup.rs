//! Copilot CLI's extensions.

use std::path::PathBuf;

use super::places;
use crate::agents::setup::{
    self, ExtensionKind, ExtensionSetup, ExtensionState, FolderForm, HistoryReferences, borrowed, settings,
};
use crate::base::host::Host;

pub static HISTORY_REFERENCES: HistoryReferences = HistoryReferences {
    roots: &[".copilot", "copilot_home"],
    children: &["session-state", "session-store", "history-session-state", "command-history-state"],
    paths: &[r"session-store\.db", r"\bsession_store_sql\b"],
    tools: &[],
};

const IN_FOLDER: [(&str, FolderForm); 5] = [
    ("skills", FolderForm::Skills),
    ("agents", FolderForm::Each(ExtensionKind::Subagent)),
    ("copilot-instructions.md", FolderForm::Each(ExtensionKind::Rule)),
    ("instructions", FolderForm::Each(ExtensionKind::Rule)),
    ("hooks", FolderForm::Settings),
];
const SHARED: [(&str, FolderForm); 3] = [
    (".agents/skills", FolderForm::Skills),
    (borrowed(".claude/skills"), FolderForm::Skills),
    (borrowed(".claude/agents"), FolderForm::Each(ExtensionKind::Subagent)),
];
const IN_PROJECT: [(&str, FolderForm); 6] = [
    (borrowed(".claude/commands"), FolderForm::Each(ExtensionKind::Command)),
    ("AGENTS.md", FolderForm::Each(ExtensionKind::Rule)),
    (".mcp.json", FolderForm::Settings),
    (".github/mcp.json", FolderForm::Settings),
    (".github/copilot/settings.json", FolderForm::Settings),
    (".github/copilot/settings.local.json", FolderForm::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let (mut setup, root) = (ExtensionSetup::default(), places::roots(host).into_iter().next()?);
    setup.add([&root], &IN_FOLDER);
    setup.add([&root], &[("settings.json", FolderForm::Settings), ("mcp-config.json", FolderForm::Settings)]);
    let managed = host.system_folders(&["/etc/github-copilot", "C:/ProgramData/GitHub/Copilot"]);
    setup.add(managed, &[("policy.d", FolderForm::Settings)]);
    setup.add(host.home(), &SHARED);
    setup.add(host.home(), &[(".cache/copilot/marketplaces", FolderForm::Catalogue)]);
    let more = host.var("COPILOT_SKILLS_DIRS").and_then(|list| list.to_str()).unwrap_or_default().split(',');
    for folder in more.filter(|folder| !folder.is_empty()) {
        setup.add([host.cwd()], &[(folder, FolderForm::Skills)]);
    }
    setup.add_in(projects.iter().map(|project| project.join(".github")), &IN_FOLDER);
    setup.add_in(projects, &[&SHARED[..], &IN_PROJECT].concat());
    let config = settings(&root.join("settings.json"));
    setup.switch_off(ExtensionKind::Skill, &config["disabledSkills"]);
    setup.switch_off(ExtensionKind::McpServer, &config["disabledMcpServers"]);
    for (path, name) in setup::plugins_in(&root.join("installed-plugins")) {
        let is_off = config["enabledPlugins"][&name] == false;
        setup.add_plugin(path, name, ExtensionState::enabled_if(!is_off));
    }
    Some(setup)
}
