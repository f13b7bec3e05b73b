//! Where Kilo Code keeps what. The command-line agent goes by the XDG rules on every system.

use std::path::Path;

use super::FORMAT;
use crate::agents::clients::session_parts::DATA_HOME;
use crate::agents::clients::task_extension;
use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, Layout, SETTINGS};
use crate::agents::{HistoryKind, folders};
use crate::base::host::Host;

pub const FOLDER: &str = "kilo";

static TASKS: Layout = task_extension::layout("kilocode.kilo-code");

/// Fits the folders for data and for state.
static CLI: Layout = Layout {
    folder: FOLDER,
    places: &[
        ("auth*.json*", Login),
        ("account.json*", Login),
        ("mcp-auth.json*", Login),
        ("password", Login),
        ("server.json*", Login),
        ("storage/session_share", Login),
        ("kilo*.db*", History(HistoryKind::Database)),
        ("tool-output", History(HistoryKind::ToolOutput)),
        ("snapshot/*", History(HistoryKind::Snapshots)),
        ("plans", History(HistoryKind::Notes)),
        ("log", History(HistoryKind::Log)),
        ("storage/session/*/{session}.json", History(HistoryKind::Transcript)),
        ("storage/message/{session}", History(HistoryKind::Transcript)),
        ("storage/part", History(HistoryKind::Transcript)),
        ("storage/session_diff/{session}.json", History(HistoryKind::Other)),
        ("storage", History(HistoryKind::Other)),
        ("prompt-*.jsonl*", History(HistoryKind::PromptHistory)),
        ("repos", CHECKOUT),
        Layout::THE_REST,
    ],
};

/// The settings may hold the providers' keys.
static CONFIG: Layout = Layout { folder: FOLDER, places: &[("kilo.json*", Login), ("*", SETTINGS)] };

/// The database that a variable names, among files that may be anyone's.
static CHOSEN: Layout = Layout { folder: "$KILO_DB", places: &[(Layout::ITSELF, History(HistoryKind::Database))] };

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let bases =
        [(&CLI, DATA_HOME), (&CLI, ("XDG_STATE_HOME", ".local/state")), (&CONFIG, ("XDG_CONFIG_HOME", ".config"))];
    let folders = bases.into_iter().flat_map(|(layout, (variable, usual))| {
        folders::moved_by(host, variable, usual).map(|base| layout.at(base.join(FOLDER)))
    });
    let chosen = FORMAT.chosen_database(host).map(|path| CHOSEN.at(path));
    task_extension::stores(host, &TASKS).into_iter().chain(folders).chain(chosen).collect()
}

/// Whether `path` lies in the older extension's folder.
pub fn is_extensions(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with(TASKS.folder))
}
