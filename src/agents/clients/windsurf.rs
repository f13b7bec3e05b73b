//! Windsurf, which encrypts its conversations. Only what it writes for hooks can be read.

use crate::agents::layout::Place::{History, Login};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Agent, Holds, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent::new("windsurf", "Windsurf", stores);

static CASCADE: Layout = Layout {
    folder: ".codeium",
    places: &[
        ("config.json*", Login),
        ("*/mcp_config.json*", Login),
        ("cascade/*.pb", History(Holds::Encrypted)),
        ("*/cascade/*.pb", History(Holds::Encrypted)),
        ("*/implicit/*.pb", History(Holds::Encrypted)),
    ],
};

static HOME: Layout = Layout {
    folder: ".windsurf",
    places: &[("transcripts/{session}.jsonl*", History(Holds::Transcript)), ("plans", History(Holds::Notes))],
};

fn stores(host: &Host) -> Vec<Store> {
    let in_home = |layout: &'static Layout| folders::in_home(host, layout.folder).map(|root| layout.at(root));
    [&CASCADE, &HOME].into_iter().filter_map(in_home).collect()
}
