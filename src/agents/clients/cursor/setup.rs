//! Cursor's extensions, and its rules about its own history.

use std::path::PathBuf;

use crate::agents::setup::{self, Activity, Form, Kind, Policy, Setup, Signs, borrowed, texts};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::formats::edit;

pub static SIGNS: Signs = Signs {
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

const PLACES: [(&str, Form); 9] = [
    (".cursor/skills", Form::Skills),
    (".agents/skills", Form::Skills),
    (borrowed(".claude/skills"), Form::Skills),
    (borrowed(".codex/skills"), Form::Skills),
    (".cursor/commands", Form::Each(Kind::Command)),
    (".cursor/agents", Form::Each(Kind::Subagent)),
    (".cursor/rules", Form::Each(Kind::Rule)),
    (".cursor/hooks.json", Form::Settings),
    (".cursor/mcp.json", Form::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<Setup> {
    let mut setup = Setup::default();
    setup.add(host.home(), &PLACES);
    setup.add_in(projects, &PLACES);
    setup.add_in(projects, &[("AGENTS.md", Form::Each(Kind::Rule)), (".cursorrules", Form::Each(Kind::Rule))]);
    for system in ["/etc/cursor", "/Library/Application Support/Cursor"] {
        setup.add(host.system_folder(system), &[("hooks.json", Form::Settings)]);
    }
    if let Some(plugins) = host.home().map(|home| home.join(".cursor/plugins")) {
        for (path, name) in setup::folders_in(&plugins.join("local")) {
            setup.add_plugin(path, name, Activity::Enabled);
        }
        for (path, name) in setup::plugin_versions_in(&plugins.join("cache")) {
            setup.add_plugin(path, name, Activity::Unknown);
        }
        setup.add([&plugins], &[("marketplaces", Form::Catalogue)]);
    }
    Some(setup)
}

pub fn policy(host: &Host) -> Result<Policy> {
    let config =
        host.home().map(|home| edit::read(&home.join(".cursor/cli-config.json"))).transpose()?.unwrap_or_default();
    let reads: Vec<_> = texts(&config["permissions"]["deny"]).filter(|rule| rule.starts_with("Read(")).collect();
    Ok(Policy {
        retention: Some(setup::NO_EXPIRY.into()),
        // The editor has rules of its own, which are not in a file.
        guards_env: reads.iter().any(|rule| setup::names_env_file(rule)).then_some(true),
        guards_history: Some(reads.iter().any(|rule| rule.contains(".cursor/"))),
        remedy: None,
    })
}
