//! What kind of message an item of a Continue session holds, and so who wrote it.

use crate::agents::text_of;
use crate::formats::Json;

/// The kind of message in one item of a session's `history`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    Prompt,
    Reply,
    Thinking,
    ToolResult,
    /// The item's `conversationSummary`, which the CLI stores as the model's reply too.
    Summary,
    Other,
}

impl MessageKind {
    pub fn of(item: Json) -> Self {
        let message = item.get("message");
        if item.get("conversationSummary").text().is_some_and(|summary| summary == text_of(message.get("content"))) {
            return Self::Summary;
        }
        match message.get("role").word() {
            "user" => Self::Prompt,
            "assistant" => Self::Reply,
            "thinking" => Self::Thinking,
            "tool" => Self::ToolResult,
            _ => Self::Other,
        }
    }
}
