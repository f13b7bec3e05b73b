//! Amp. Current releases keep threads on a server, and only what older ones left is here.

use crate::agents::layout::Place::{History, Login};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Agent, Holds, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent::new("amp", "Amp", stores);

static DATA: Layout = Layout {
    folder: "amp",
    places: &[
        ("secrets.json*", Login),
        ("threads/{session}.json*", History(Holds::Transcript)),
        ("history.jsonl*", History(Holds::PromptHistory)),
    ],
};

static HOME: Layout = Layout {
    folder: ".amp",
    places: &[
        ("oauth", Login),
        ("secrets.json*", Login),
        ("file-changes/{session}", History(Holds::PreEditCopy)),
        ("history.jsonl*", History(Holds::PromptHistory)),
    ],
};

fn stores(host: &Host) -> Vec<Store> {
    let data = folders::data(host).map(|data| DATA.at(data.join("amp")));
    data.chain(folders::in_home(host, ".amp").map(|root| HOME.at(root))).collect()
}
