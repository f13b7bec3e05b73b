//! OpenCode, 1.x.

mod hooks;
mod places;
mod setup;

use super::session_parts::{self, PartFormat, origin, ownership};
use crate::agents::{Agent, ClientShell};

pub static AGENT: Agent = Agent {
    logins: session_parts::LOGINS,
    identifying_tables: &["session_share", "control_account"],
    launch: Some("opencode --prompt"),
    format: Some(&FORMAT),
    provenance_at: origin::provenance_at,
    ownership: Some(&ownership::OWNERSHIP),
    setup: setup::setup,
    history_references: Some(&setup::HISTORY_REFERENCES),
    policy: setup::policy,
    hooks: Some(&hooks::PROTOCOL),
    shell: ClientShell {
        sets: &["AGENT", "OPENCODE", "OPENCODE_PID", "npm_config_user_agent"],
        prefixes: &["OPENCODE_"],
        ..ClientShell::PLAIN
    },
    ..Agent::new("opencode", "OpenCode", places::stores)
};

static FORMAT: PartFormat = PartFormat {
    folder: places::FOLDER,
    database_variable: "OPENCODE_DB",
    major_versions: 0..=6,
    more_tools: &[],
    more_rows: &[],
};
