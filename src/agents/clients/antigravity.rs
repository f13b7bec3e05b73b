//! Google's Antigravity, whose editor, command-line agent and server each have a folder of the same layout.

use crate::agents::layout::PathRole::History;
use crate::agents::layout::{ClientFolder, EXTENSION, Layout, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[
        r"antigravity(-\w+)?\W{1,6}(conversations|brain[^\n]{0,80}transcript)",
    ])),
    ..Agent::new("antigravity", "Antigravity", stores)
};

const FOLDERS: [&str; 4] = ["antigravity", "antigravity-acp", "antigravity-cli", "antigravity-ide"];

static ROOT: Layout = Layout {
    folder: "",
    places: &[
        ("brain/{session}/transcript*.jsonl*", History(HistoryKind::Transcript)),
        ("brain/{session}/.system_generated/logs/transcript*.jsonl*", History(HistoryKind::Transcript)),
        ("brain/{session}/.system_generated", History(HistoryKind::Other)),
        ("brain/{session}/*.md*", History(HistoryKind::Notes)),
        ("conversations/{session}.db*", History(HistoryKind::Database)),
        ("conversation_summaries.db*", History(HistoryKind::Database)),
        ("conversations/*.pb", History(HistoryKind::Encrypted)),
        ("implicit/*.pb", History(HistoryKind::Encrypted)),
        ("history.jsonl*", History(HistoryKind::PromptHistory)),
        ("log", History(HistoryKind::Log)),
        ("user_settings.pb", SETTINGS),
        ("builtin", EXTENSION),
        ("global_workflows", EXTENSION),
        Layout::THE_REST,
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    ROOT.at_each(
        folders::in_home(host, super::GOOGLE_FOLDER).iter().flat_map(|base| FOLDERS.map(|name| base.join(name))),
    )
}
