//! Where Qwen Code keeps what.

use std::path::PathBuf;

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS, UNKNOWN};
use crate::agents::{HistoryKind, folders};
use crate::base::host::Host;

static ROOT: Layout = Layout {
    folder: ".qwen",
    places: &[
        (".env", Login),
        ("oauth_creds.json*", Login),
        ("*-oauth-tokens*", Login),
        ("extensions/*/.env", Login),
        // It holds the keys of the model's providers.
        ("settings.json*", Login),
        ("ide/*.lock", Login),
        ("projects/*/chats/{session}.runtime.json", History(HistoryKind::Other)),
        ("projects/*/chats/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("projects/*/chats/*/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("projects/*/subagents/{session}/*.jsonl", History(HistoryKind::Transcript)),
        ("projects/*/subagents/{session}", History(HistoryKind::Other)),
        ("projects/*/memory/.git", CHECKOUT),
        ("projects/*/memory", History(HistoryKind::Notes)),
        ("projects/.git", CHECKOUT),
        ("projects", History(HistoryKind::Other)),
        ("history/*/.git", History(HistoryKind::Snapshots)),
        ("tmp/bin", PROGRAM),
        ("tmp/*/otel/bin", PROGRAM),
        ("tmp/*/chats/session-*", History(HistoryKind::Transcript)),
        ("tmp/*/*.output", History(HistoryKind::ToolOutput)),
        ("tmp/*/tool-results", History(HistoryKind::ToolOutput)),
        ("tmp/*/background-shells/{session}", History(HistoryKind::ToolOutput)),
        ("tmp/*/logs.json*", History(HistoryKind::PromptHistory)),
        ("tmp/*/shell_history", History(HistoryKind::PromptHistory)),
        ("tmp", History(HistoryKind::Other)),
        ("file-history/{session}", History(HistoryKind::PreEditCopy)),
        // A link, which may outlive the log that it names.
        ("debug/latest", UNKNOWN),
        ("debug/{uuid}*", History(HistoryKind::Log)),
        ("debug", History(HistoryKind::Log)),
        ("todos/{uuid}*", History(HistoryKind::Notes)),
        ("todos", History(HistoryKind::Notes)),
        ("plans/{uuid}*", History(HistoryKind::Notes)),
        ("plans", History(HistoryKind::Notes)),
        ("channels", Login),
        ("QWEN.*", SETTINGS),
        ("trustedFolders.json", SETTINGS),
        ("extension-store", EXTENSION),
        Layout::THE_REST,
    ],
};

pub fn root(host: &Host) -> Option<PathBuf> {
    folders::in_use(host, "QWEN_HOME", ".qwen")
}

/// `QWEN_RUNTIME_DIR` moves the histories alone, and leaves behind those written before it was set.
pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let root = root(host);
    let runtime = host.path_var("QWEN_RUNTIME_DIR").filter(|folder| Some(folder) != root.as_ref());
    ROOT.at_each(root.into_iter().chain(runtime))
}
