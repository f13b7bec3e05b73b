//! Kiro, the editor and the command-line agent.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS, UNKNOWN};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;
use crate::formats::sqlite::Logins;

pub static AGENT: Agent = Agent {
    logins: Logins { tables: &["auth_kv", "state"], ..Logins::NONE },
    history_references: Some(&HistoryReferences::named(&[
        r"\.kiro\W{1,6}sessions",
        r"kiro-cli\W{1,6}data\.sqlite3",
        r"kiroagent\W{1,6}(workspace-)?sessions",
    ])),
    ..Agent::new("kiro", "Kiro", stores)
};

static HOME: Layout = Layout {
    folder: ".kiro",
    places: &[
        ("sessions/cli/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/*/sess_{session}/messages.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/*/sess_{session}/snapshots", History(HistoryKind::PreEditCopy)),
        ("sessions", History(HistoryKind::Other)),
        (".cli_bash_history", History(HistoryKind::PromptHistory)),
        ("secrets.json*", Login),
        ("steering", SETTINGS),
        ("powers", EXTENSION),
        Layout::THE_REST,
    ],
};

/// Its database also holds the login.
static CLI: Layout = Layout {
    folder: "kiro-cli",
    places: &[
        ("data.sqlite3*", History(HistoryKind::Database)),
        ("shell", PROGRAM),
        ("knowledge_bases", CHECKOUT),
        Layout::THE_REST,
    ],
};

/// A workspace's folder is named by a hash. Beside those lie settings and an index of the user's code.
static EDITOR: Layout = Layout {
    folder: "kiro.kiroagent",
    places: &[
        ("config.json*", Login),
        ("workspace-sessions", History(HistoryKind::Transcript)),
        ("sessions", History(HistoryKind::Transcript)),
        ("dev_data", History(HistoryKind::Log)),
        ("index", CHECKOUT),
        (".*", UNKNOWN),
        ("*/*", History(HistoryKind::Other)),
        Layout::THE_REST,
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    let home = folders::moved_by(host, "KIRO_HOME", ".kiro").map(|root| HOME.at(root));
    let cli = folders::data(host).map(|data| CLI.at(data.join("kiro-cli")));
    home.chain(cli).chain(folders::extension(host, EDITOR.folder).map(|root| EDITOR.at(root))).collect()
}
