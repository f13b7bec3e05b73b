//! Amp. Current releases keep threads on a server, and only what older ones left is here.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, Layout, PROGRAM};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[r"share\W{1,6}amp\W{1,6}(threads|history\.jsonl)"])),
    ..Agent::new("amp", "Amp", stores)
};

static DATA: Layout = Layout {
    folder: "amp",
    places: &[
        ("secrets.json*", Login),
        ("threads/{session}.json*", History(HistoryKind::Transcript)),
        ("history.jsonl*", History(HistoryKind::PromptHistory)),
        ("ide", Login),
        Layout::THE_REST,
    ],
};

static HOME: Layout = Layout {
    folder: ".amp",
    places: &[
        ("oauth", Login),
        ("secrets.json*", Login),
        ("file-changes/{session}", History(HistoryKind::PreEditCopy)),
        ("history.jsonl*", History(HistoryKind::PromptHistory)),
        ("package", PROGRAM),
        Layout::THE_REST,
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    let data = folders::data(host).map(|data| DATA.at(data.join("amp")));
    data.chain(folders::in_home(host, ".amp").map(|root| HOME.at(root))).collect()
}
