//! What kind of message a pi record holds, and so who wrote it.

use crate::formats::Json;

/// The kind of message on one line of a session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    Prompt,
    Reply,
    ToolResult,
    /// A command that the person ran, and its output.
    ShellCommand,
    /// What an extension or the client tells the model.
    Extension,
    /// A summary of what was compacted or left on a branch, or no message at all.
    Other,
}

impl MessageKind {
    pub fn of(line: Json) -> Self {
        match message_in(line).get("role").word() {
            "user" => Self::Prompt,
            "assistant" => Self::Reply,
            "toolResult" => Self::ToolResult,
            "bashExecution" => Self::ShellCommand,
            "custom" | "hookMessage" | "system" => Self::Extension,
            _ if line.get("type").word() == "custom_message" => Self::Extension,
            _ => Self::Other,
        }
    }
}

pub fn message_in(line: Json) -> Json {
    line.get("message").or(line)
}
