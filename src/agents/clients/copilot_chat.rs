//! The chat that is built into VS Code, and into the editors built on it. Its files lie among the editor's own.

use crate::agents::layout::PathRole::History;
use crate::agents::layout::{CHECKOUT, ClientFolder, Layout, PROGRAM, UNKNOWN};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;
use crate::formats::sqlite::{Logins, SharedTable};

pub static AGENT: Agent = Agent {
    logins: LOGINS,
    history_references: Some(&HistoryReferences::named(&[
        r"workspacestorage[^\n]{1,80}chatsessions",
        r"emptywindowchatsessions",
    ])),
    ..Agent::new("copilot-chat", "VS Code Copilot Chat", stores)
};

/// Any extension may keep a login in the editor's `state.vscdb`, under a key of its choice. So only chats are read.
const LOGINS: Logins = Logins {
    tables: &[],
    key_prefixes: &["secret://"],
    shared_table: Some(SharedTable { name: "ItemTable", history_keys: super::EDITOR_CHAT_KEYS }),
};

static USER: Layout = Layout {
    folder: "User",
    places: &[
        ("workspaceStorage/*/chatSessions/{session}.json*", History(HistoryKind::Transcript)),
        ("workspaceStorage/*/chatEditingSessions/{session}", History(HistoryKind::PreEditCopy)),
        ("workspaceStorage/*/GitHub.copilot-chat/transcripts/{session}.json*", History(HistoryKind::Transcript)),
        ("workspaceStorage/*/GitHub.copilot-chat/chat-session-resources/{session}", History(HistoryKind::ToolOutput)),
        ("workspaceStorage/*/GitHub.copilot-chat/debug-logs", History(HistoryKind::Log)),
        ("globalStorage/emptyWindowChatSessions/{session}.json*", History(HistoryKind::Transcript)),
        ("globalStorage/transferredChatSessions/{session}.json*", History(HistoryKind::Transcript)),
        ("profiles/*/globalStorage/emptyWindowChatSessions/{session}.json*", History(HistoryKind::Transcript)),
        ("profiles/*/globalStorage/transferredChatSessions/{session}.json*", History(HistoryKind::Transcript)),
        ("workspaceStorage/*/state.vscdb*", History(HistoryKind::Database)),
        ("globalStorage/state.vscdb*", History(HistoryKind::Database)),
        ("profiles/*/globalStorage/state.vscdb*", History(HistoryKind::Database)),
        ("workspaceStorage/*/GitHub.copilot-chat/*chunks*", CHECKOUT),
        ("workspaceStorage/*/GitHub.copilot-chat/*index*", CHECKOUT),
        ("globalStorage/github.copilot-chat/*Embeddings*", PROGRAM),
        ("workspaceStorage/*/GitHub.copilot-chat", UNKNOWN),
        ("workspaceStorage/*/chat*", UNKNOWN),
        ("globalStorage/github.copilot-chat", UNKNOWN),
        ("globalStorage/*ChatSessions", UNKNOWN),
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    USER.at_each(folders::editors(host))
}
