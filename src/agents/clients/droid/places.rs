//! Where Droid keeps what. Long output, and that of background commands, goes to the system's temp folder.

use std::path::PathBuf;

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, EXTENSION, Layout, PROGRAM};
use crate::agents::{HistoryKind, folders};
use crate::base::host::Host;

static ROOT: Layout = Layout {
    folder: ".factory",
    places: &[
        ("auth.*", Login),
        ("mcp-oauth*", Login),
        (".ssh", Login),
        ("certs", Login),
        ("cache/certs", Login),
        ("sessions/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/*/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/{session}.settings.json*", History(HistoryKind::Other)),
        ("sessions/*/{session}.settings.json*", History(HistoryKind::Other)),
        // These repeat the sessions' titles, which are their first prompts, and their commands and tasks.
        ("cache/session-discovery-index.json*", History(HistoryKind::Other)),
        ("cache/search", History(HistoryKind::Other)),
        ("background-*.json*", History(HistoryKind::Other)),
        ("task-invocations.json*", History(HistoryKind::Other)),
        ("repl-runs", History(HistoryKind::Other)),
        ("history.json*", History(HistoryKind::PromptHistory)),
        ("artifacts/tool-outputs", History(HistoryKind::ToolOutput)),
        ("snapshots/content", History(HistoryKind::PreEditCopy)),
        ("snapshots", History(HistoryKind::Other)),
        ("temp/env", History(HistoryKind::ShellSnapshot)),
        ("temp/extensions", EXTENSION),
        ("logs", History(HistoryKind::Log)),
        ("specs", History(HistoryKind::Notes)),
        ("droids", EXTENSION),
        ("tools", PROGRAM),
        ("updates", PROGRAM),
        Layout::THE_REST,
    ],
};

static TEMP: Layout = Layout {
    folder: "",
    places: &[
        ("droid-terminal-*/*.log", History(HistoryKind::ToolOutput)),
        ("droid-bg-*.out", History(HistoryKind::ToolOutput)),
    ],
};

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    ROOT.at_each(roots(host)).into_iter().chain([TEMP.at(host.temp_dir())]).collect()
}

pub fn roots(host: &Host) -> Vec<PathBuf> {
    let in_other_home = host.path_var("FACTORY_HOME_OVERRIDE").map(|home| home.join(ROOT.folder));
    let mut roots: Vec<_> = folders::moved_by(host, "FACTORY_DIR", ROOT.folder).chain(in_other_home).collect();
    roots.sort();
    roots.dedup();
    roots
}
