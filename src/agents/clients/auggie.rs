//! Auggie, Augment's command-line agent.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, Layout, PROGRAM, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::below(&[".augment"], &["sessions"])),
    ..Agent::new("auggie", "Auggie", stores)
};

static ROOT: Layout = Layout {
    folder: ".augment",
    places: &[
        ("session.json*", Login),
        ("oauth-state.json*", Login),
        ("sessions/{session}.json*", History(HistoryKind::Transcript)),
        ("prompt-history.jsonl*", History(HistoryKind::PromptHistory)),
        ("plans", History(HistoryKind::Notes)),
        ("task-storage", History(HistoryKind::Notes)),
        ("user-guidelines.md", SETTINGS),
        ("binaries", PROGRAM),
        ("knowledgebase", CHECKOUT),
        ("vfs", CHECKOUT),
        Layout::THE_REST,
    ],
};

static TEMP: Layout = Layout {
    folder: "",
    places: &[("augment-log.txt", History(HistoryKind::Log)), ("augment-daemon.txt", History(HistoryKind::Log))],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    ROOT.at_each(folders::in_home(host, ROOT.folder)).into_iter().chain([TEMP.at(host.temp_dir())]).collect()
}
