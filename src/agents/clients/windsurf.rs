//! Windsurf, which encrypts its conversations. Only what it writes for hooks can be read.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[r"\.windsurf\W{1,6}transcripts"])),
    ..Agent::new("windsurf", "Windsurf", stores)
};

static CASCADE: Layout = Layout {
    folder: ".codeium",
    places: &[
        ("config.json*", Login),
        ("*/mcp_config.json*", Login),
        ("cascade/*.pb", History(HistoryKind::Encrypted)),
        ("*/cascade/*.pb", History(HistoryKind::Encrypted)),
        ("*/implicit/*.pb", History(HistoryKind::Encrypted)),
        ("*/memories/*.pb", History(HistoryKind::Encrypted)),
        ("ws-browser*", Login),
        ("*/user_settings.pb", SETTINGS),
        ("user_settings.pb", SETTINGS),
        ("*/global_workflows", EXTENSION),
        ("*/skills", EXTENSION),
        ("*/bin", PROGRAM),
        ("*/database", CHECKOUT),
        ("database", CHECKOUT),
        Layout::THE_REST,
    ],
};

static HOME: Layout = Layout {
    folder: ".windsurf",
    places: &[
        ("transcripts/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("plans", History(HistoryKind::Notes)),
        Layout::THE_REST,
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    let in_home = |layout: &'static Layout| folders::in_home(host, layout.folder).map(|root| layout.at(root));
    [&CASCADE, &HOME].into_iter().filter_map(in_home).collect()
}
