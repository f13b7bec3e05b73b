//! Factory's Droid.

use crate::agents::layout::Place::{History, Login};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Agent, Holds, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent::new("droid", "Droid", stores);

static ROOT: Layout = Layout {
    folder: ".factory",
    places: &[
        ("auth.*", Login),
        ("mcp-oauth*", Login),
        ("sessions/{session}.jsonl*", History(Holds::Transcript)),
        ("sessions/*/{session}.jsonl*", History(Holds::Transcript)),
        ("history.json*", History(Holds::PromptHistory)),
        ("artifacts/tool-outputs", History(Holds::ToolOutput)),
        ("logs", History(Holds::Log)),
        ("specs", History(Holds::Notes)),
    ],
};

fn stores(host: &Host) -> Vec<Store> {
    let in_other_home = host.path_var("FACTORY_HOME_OVERRIDE").map(|home| home.join(".factory"));
    ROOT.at_each(folders::moved_by(host, "FACTORY_DIR", ".factory").chain(in_other_home))
}
