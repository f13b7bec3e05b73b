//! Mistral Vibe.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, EXTENSION, Layout, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[r"\.vibe\W{1,6}logs\W{1,6}session"])),
    ..Agent::new("vibe", "Mistral Vibe", stores)
};

static ROOT: Layout = Layout {
    folder: ".vibe",
    places: &[
        (".env*", Login),
        // The client checks each of these against a hash that the one before it holds.
        ("logs/session/unified/{session}/chunks", History(HistoryKind::SignedLog)),
        ("logs/session/unified/{session}/generations", History(HistoryKind::SignedLog)),
        ("logs/session/unified/{session}/journal", History(HistoryKind::SignedLog)),
        ("logs/session/unified/{session}/*", History(HistoryKind::Other)),
        // The folder of an older session is named after its time and the start of its id.
        ("logs/session/*_*_{session}/messages.jsonl*", History(HistoryKind::Transcript)),
        ("logs/session/*_*_{session}/*", History(HistoryKind::Other)),
        ("logs/session", History(HistoryKind::Other)),
        ("logs", History(HistoryKind::Log)),
        ("vibehistory*", History(HistoryKind::PromptHistory)),
        ("*.toml", SETTINGS),
        ("*_cache.json", SETTINGS),
        ("tools", EXTENSION),
        ("builtin-skills", EXTENSION),
        ("skills-registry-cache", EXTENSION),
        ("plugin-data", EXTENSION),
        Layout::THE_REST,
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    ROOT.at_each(folders::moved_by(host, "VIBE_HOME", ROOT.folder))
}
