//! Where Qwen Code keeps what.

use crate::agents::layout::Place::{History, Login, Other};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Holds, folders};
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
        ("projects/*/chats/{session}.runtime.json", History(Holds::Other)),
        ("projects/*/chats/{session}.jsonl*", History(Holds::Transcript)),
        ("projects/*/chats/*/{session}.jsonl*", History(Holds::Transcript)),
        ("projects/*/subagents/{session}/*.jsonl", History(Holds::Transcript)),
        ("projects/*/subagents/{session}", History(Holds::Other)),
        ("projects/*/memory/.git", Other),
        ("projects/*/memory", History(Holds::Notes)),
        ("projects/.git", Other),
        ("projects", History(Holds::Other)),
        ("history/*/.git", History(Holds::Snapshots)),
        ("tmp/bin", Other),
        ("tmp/*/otel/bin", Other),
        ("tmp/*/chats/session-*", History(Holds::Transcript)),
        ("tmp/*/*.output", History(Holds::ToolOutput)),
        ("tmp/*/tool-results", History(Holds::ToolOutput)),
        ("tmp/*/background-shells/{session}", History(Holds::ToolOutput)),
        ("tmp/*/logs.json*", History(Holds::PromptHistory)),
        ("tmp/*/shell_history", History(Holds::PromptHistory)),
        ("tmp", History(Holds::Other)),
        ("file-history/{session}", History(Holds::PreEditCopy)),
        ("debug/{uuid}*", History(Holds::Log)),
        ("debug", History(Holds::Log)),
        ("todos/{uuid}*", History(Holds::Notes)),
        ("todos", History(Holds::Notes)),
        ("plans/{uuid}*", History(Holds::Notes)),
        ("plans", History(Holds::Notes)),
    ],
};

/// The second variable moves the histories alone, and leaves behind those written before it was set.
pub fn stores(host: &Host) -> Vec<Store> {
    let root = folders::in_use(host, "QWEN_HOME", ".qwen");
    let runtime = host.path_var("QWEN_RUNTIME_DIR").filter(|folder| Some(folder) != root.as_ref());
    ROOT.at_each(root.into_iter().chain(runtime))
}
