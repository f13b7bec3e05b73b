//! Who wrote a message, and what kind each of its parts is.

use crate::agents::author::Author;
use crate::formats::Json;

/// The kind of one part of a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    /// The words of the message's author.
    Text,
    /// The client's note that the next call is a command that the person ran.
    UserCallNote,
    /// A file that the person mentioned and the client read.
    FileContent,
    /// Other text that the client added.
    Injected,
    /// A call, with its result.
    Call,
    Reasoning,
    /// A file or a subtask that the person attached.
    Attachment,
    Other,
}

impl PartKind {
    pub fn of(part: Json) -> Self {
        let is_injected = part.get("synthetic").is_true() || part.get("ignored").is_true();
        let text = part.get("text").word();
        match part.get("type").word() {
            "text" if !is_injected => Self::Text,
            "text" if text.starts_with("The following tool was executed by the user") => Self::UserCallNote,
            "text" if text.starts_with("<path>") || text.starts_with("<file>") => Self::FileContent,
            "text" => Self::Injected,
            "tool" => Self::Call,
            "reasoning" => Self::Reasoning,
            "file" | "subtask" => Self::Attachment,
            _ => Self::Other,
        }
    }
}

pub fn message_author(message: Json) -> Author {
    match message.get("role").word() {
        _ if message.get("summary").is_true() => Author::Summary,
        "user" => Author::User,
        "assistant" => Author::Model,
        _ => Author::Client,
    }
}
