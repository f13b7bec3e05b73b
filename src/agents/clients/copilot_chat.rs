//! The chat that is built into VS Code. Its files lie among the editor's own.

use crate::agents::layout::PathRole::History;
use crate::agents::layout::{ClientFolder, Layout};
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent::new("copilot-chat", "VS Code Copilot Chat", stores);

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
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    USER.at_each(folders::editors(host))
}
