//! The chat that is built into VS Code. Its files lie among the editor's own.

use crate::agents::layout::Place::History;
use crate::agents::layout::{Layout, Store};
use crate::agents::{Agent, Holds, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent::new("copilot-chat", "VS Code Copilot Chat", stores);

static USER: Layout = Layout {
    folder: "User",
    places: &[
        ("workspaceStorage/*/chatSessions/{session}.json*", History(Holds::Transcript)),
        ("workspaceStorage/*/chatEditingSessions/{session}", History(Holds::PreEditCopy)),
        ("workspaceStorage/*/GitHub.copilot-chat/transcripts/{session}.json*", History(Holds::Transcript)),
        ("workspaceStorage/*/GitHub.copilot-chat/chat-session-resources/{session}", History(Holds::ToolOutput)),
        ("workspaceStorage/*/GitHub.copilot-chat/debug-logs", History(Holds::Log)),
        ("globalStorage/emptyWindowChatSessions/{session}.json*", History(Holds::Transcript)),
        ("globalStorage/transferredChatSessions/{session}.json*", History(Holds::Transcript)),
        ("profiles/*/globalStorage/emptyWindowChatSessions/{session}.json*", History(Holds::Transcript)),
        ("profiles/*/globalStorage/transferredChatSessions/{session}.json*", History(Holds::Transcript)),
    ],
};

fn stores(host: &Host) -> Vec<Store> {
    USER.at_each(folders::editors(host))
}
