//! Where Gemini CLI keeps what. Nearly all history lies in `tmp`, in a folder for each project.

use std::path::PathBuf;

use crate::agents::HistoryKind;
use crate::agents::layout::PathRole::{History, Login, Other};
use crate::agents::layout::{ClientFolder, Layout};
use crate::base::host::Host;

static ROOT: Layout = Layout {
    folder: ".gemini",
    places: &[
        (".env", Login),
        ("oauth_creds.json*", Login),
        ("gemini-credentials.json*", Login),
        ("google_accounts.json*", Login),
        ("*-oauth-tokens*", Login),
        ("extensions/*/.env", Login),
        ("history/*/.git", History(HistoryKind::Snapshots)),
        ("tmp/bin", Other),
        ("tmp/background-processes", History(HistoryKind::ToolOutput)),
        ("tmp/*/.*", Other),
        ("tmp/*/otel/bin", Other),
        ("tmp/*/chats/session-*", History(HistoryKind::Transcript)),
        ("tmp/*/chats/{session}/*", History(HistoryKind::Transcript)),
        ("tmp/*/tool-outputs/session-{session}/*", History(HistoryKind::ToolOutput)),
        ("tmp/*/tool-outputs", History(HistoryKind::ToolOutput)),
        ("tmp/*/*.output", History(HistoryKind::ToolOutput)),
        ("tmp/*/logs.json*", History(HistoryKind::PromptHistory)),
        ("tmp/*/shell_history", History(HistoryKind::PromptHistory)),
        ("tmp/*/logs/session-{session}.jsonl", History(HistoryKind::Log)),
        ("tmp/*/logs", History(HistoryKind::Log)),
        ("tmp/*/otel/*.log", History(HistoryKind::Log)),
        ("tmp/*/otel", Other),
        ("tmp/*/plans", History(HistoryKind::Notes)),
        ("tmp/*/memory", History(HistoryKind::Notes)),
        ("tmp/*/{uuid}", History(HistoryKind::Notes)),
        ("tmp", History(HistoryKind::Other)),
    ],
};

/// The variable stands for the home folder, not for the client's own.
pub fn root(host: &Host) -> Option<PathBuf> {
    Some(host.path_var("GEMINI_CLI_HOME").or_else(|| host.home())?.join(".gemini"))
}

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    ROOT.at_each(root(host))
}
