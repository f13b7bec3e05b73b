//! Kilo Code: its command-line agent, which its newer editor extension runs too, and its older extension, whose tasks
//! are only scanned.

mod places;
mod setup;

use std::io;

use super::session_parts::{self, PartFormat, origin, ownership};
use crate::agents::ownership::{FileRelation, Ownership};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, ClientShell, HistoryFile};

pub static AGENT: Agent = Agent {
    logins: session_parts::LOGINS,
    identifying_tables: &["kilo_board"],
    launch: Some("kilo --prompt"),
    format: Some(&FORMAT),
    provenance_at: origin::provenance_at,
    ownership: Some(&Ownership {
        relations,
        tables: ownership::tables![("kilo_board_message", "board_root_session_id"), ("kilo_board", "root_session_id")],
        ..ownership::OWNERSHIP
    }),
    shell: ClientShell { sets: &["AGENT", "KILO"], prefixes: &["KILO_", "KILOCODE_"], ..ClientShell::PLAIN },
    history_references: Some(&HistoryReferences::named(&[
        r"\bkilo\.db",
        r"share\W{1,6}kilo\W{1,6}storage",
        r"kilocode\.kilo-code\W{1,6}tasks",
    ])),
    setup: setup::setup,
    ..Agent::new("kilo", "Kilo Code", places::stores)
};

static FORMAT: PartFormat = PartFormat {
    folder: places::FOLDER,
    database_variable: "KILO_DB",
    major_versions: 7..=u32::MAX,
    more_tools: &[
        "board_post",
        "board_read",
        "cancel_wakeup",
        "cron_create",
        "cron_delete",
        "cron_list",
        "goal",
        "kilo_local_recall",
        "link_pr",
        "schedule_wakeup",
        "suggest",
    ],
    more_rows: &[("kilo_board", "root_session_id = ?1"), ("kilo_board_message", "board_root_session_id = ?1")],
};

/// The editor's own database lists the older extension's tasks, so one cannot be removed whole.
fn relations(file: &HistoryFile) -> io::Result<Vec<FileRelation>> {
    if places::is_extensions(&file.path) { Ok(vec![FileRelation::Inseparable]) } else { ownership::relations(file) }
}
