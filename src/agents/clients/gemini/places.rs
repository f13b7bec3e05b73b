//! Where Gemini CLI keeps what. Nearly all history lies in `tmp`, in a folder for each project.

use std::path::PathBuf;

use crate::agents::Holds;
use crate::agents::layout::Place::{History, Login, Other};
use crate::agents::layout::{Layout, Store};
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
        ("history/*/.git", History(Holds::Snapshots)),
        ("tmp/bin", Other),
        ("tmp/background-processes", History(Holds::ToolOutput)),
        ("tmp/*/.*", Other),
        ("tmp/*/otel/bin", Other),
        ("tmp/*/chats/session-*", History(Holds::Transcript)),
        ("tmp/*/chats/{session}/*", History(Holds::Transcript)),
        ("tmp/*/tool-outputs/session-{session}/*", History(Holds::ToolOutput)),
        ("tmp/*/tool-outputs", History(Holds::ToolOutput)),
        ("tmp/*/*.output", History(Holds::ToolOutput)),
        ("tmp/*/logs.json*", History(Holds::PromptHistory)),
        ("tmp/*/shell_history", History(Holds::PromptHistory)),
        ("tmp/*/logs/session-{session}.jsonl", History(Holds::Log)),
        ("tmp/*/logs", History(Holds::Log)),
        ("tmp/*/otel/*.log", History(Holds::Log)),
        ("tmp/*/otel", Other),
        ("tmp/*/plans", History(Holds::Notes)),
        ("tmp/*/memory", History(Holds::Notes)),
        ("tmp/*/{uuid}", History(Holds::Notes)),
        ("tmp", History(Holds::Other)),
    ],
};

/// The variable stands for the home folder, not for the client's own.
pub fn root(host: &Host) -> Option<PathBuf> {
    Some(host.path_var("GEMINI_CLI_HOME").or_else(|| host.home())?.join(".gemini"))
}

pub fn stores(host: &Host) -> Vec<Store> {
    ROOT.at_each(root(host))
}
