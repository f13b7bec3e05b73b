//! The layout of a family of editor extensions, forks of one another, that keep a folder for each task.

use crate::agents::Holds;
use crate::agents::layout::Place::{self, History, Login};
use crate::agents::layout::{Layout, Store};
use crate::base::host::Host;

const PLACES: &[(&str, Place)] = &[
    ("settings/*mcp_settings.json*", Login),
    ("secrets.json*", Login),
    ("checkpoints/*/.git", History(Holds::Snapshots)),
    ("tasks/{session}/checkpoints/.git", History(Holds::Snapshots)),
    ("tasks/{session}/api_conversation_history.json*", History(Holds::Transcript)),
    ("tasks/{session}/ui_messages.json*", History(Holds::Transcript)),
    ("tasks/{session}/command-output", History(Holds::ToolOutput)),
    ("tasks/{session}/settings.json*", Place::Other),
    ("tasks/{session}/*", History(Holds::Other)),
    ("tasks", History(Holds::Other)),
    ("state/taskHistory.json*", History(Holds::PromptHistory)),
];

/// `id` is the extension's, which names its folder.
pub const fn layout(id: &'static str) -> Layout {
    Layout { folder: id, places: PLACES }
}

pub fn stores(host: &Host, layout: &'static Layout) -> Vec<Store> {
    layout.at_each(crate::agents::folders::extension(host, layout.folder))
}
