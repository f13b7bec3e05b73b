//! Copilot CLI's extensions.

use std::path::PathBuf;

use super::places;
use crate::agents::setup::{self, Activity, Form, Kind, Setup, Signs, borrowed, settings};
use crate::base::host::Host;

pub static SIGNS: Signs = Signs {
    roots: &[".copilot", "copilot_home"],
    children: &["session-state", "session-store", "history-session-state", "command-history-state"],
    paths: &[r"session-store\.db", r"\bsession_store_sql\b"],
    tools: &[],
};

const IN_FOLDER: [(&str, Form); 5] = [
    ("skills", Form::Skills),
    ("agents", Form::Each(Kind::Subagent)),
    ("copilot-instructions.md", Form::Each(Kind::Rule)),
    ("instructions", Form::Each(Kind::Rule)),
    ("hooks", Form::Settings),
];
const SHARED: [(&str, Form); 3] = [
    (".agents/skills", Form::Skills),
    (borrowed(".claude/skills"), Form::Skills),
    (borrowed(".claude/agents"), Form::Each(Kind::Subagent)),
];
const IN_PROJECT: [(&str, Form); 4] = [
    (borrowed(".claude/commands"), Form::Each(Kind::Command)),
    ("AGENTS.md", Form::Each(Kind::Rule)),
    (".mcp.json", Form::Settings),
    (".github/mcp.json", Form::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<Setup> {
    let (mut setup, root) = (Setup::default(), places::roots(host).into_iter().next()?);
    setup.add([&root], &IN_FOLDER);
    setup.add([&root], &[("settings.json", Form::Settings), ("mcp-config.json", Form::Settings)]);
    setup.add(host.home(), &SHARED);
    setup.add(host.home(), &[(".cache/copilot/marketplaces", Form::Catalogue)]);
    let more = host.var("COPILOT_SKILLS_DIRS").and_then(|list| list.to_str()).unwrap_or_default().split(',');
    for folder in more.filter(|folder| !folder.is_empty()) {
        setup.add([host.cwd()], &[(folder, Form::Skills)]);
    }
    setup.add_in(projects.iter().map(|project| project.join(".github")), &IN_FOLDER);
    setup.add_in(projects, &[&SHARED[..], &IN_PROJECT].concat());
    let config = settings(&root.join("settings.json"));
    setup.switch_off(Kind::Skill, &config["disabledSkills"]);
    setup.switch_off(Kind::McpServer, &config["disabledMcpServers"]);
    for (path, name) in setup::plugins_in(&root.join("installed-plugins")) {
        let is_off = config["enabledPlugins"][&name] == false;
        setup.add_plugin(path, name, Activity::enabled_if(!is_off));
    }
    Some(setup)
}
