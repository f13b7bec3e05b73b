//! goose, which spreads its files over folders for data, state and settings.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[r"\bgoose[/\\]+(data[/\\]+)?sessions"])),
    ..Agent::new("goose", "goose", stores)
};

/// Fits each of the three.
static ROOT: Layout = Layout {
    folder: "goose",
    places: &[
        ("secrets.yaml*", Login),
        ("sessions/sessions.db*", History(HistoryKind::Database)),
        ("sessions/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("sessions", History(HistoryKind::Other)),
        ("history.txt*", History(HistoryKind::PromptHistory)),
        ("logs", History(HistoryKind::Log)),
        ("githubcopilot", Login),
        ("custom_providers", SETTINGS),
        ("permission.yaml", SETTINGS),
        (".goosehints", SETTINGS),
        ("recipes", EXTENSION),
        ("mcp-hermit", PROGRAM),
        ("models", PROGRAM),
        Layout::THE_REST,
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    let bases = folders::data(host).chain(folders::config(host));
    let bases = bases.chain(folders::moved_by(host, "XDG_STATE_HOME", ".local/state"));
    let whole = folders::config(host).map(|base| base.join("Block/goose")).chain(host.path_var("GOOSE_PATH_ROOT"));
    let parts = whole.flat_map(|root| ["data", "state", "config", ""].map(|part| root.join(part)));
    ROOT.at_each(bases.map(|base| base.join("goose")).chain(parts))
}
