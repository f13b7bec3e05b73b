//! Who wrote a Cline message, and what kind each of its blocks is.

use crate::agents::author::Author;
use crate::formats::Json;

/// The tags around what the person typed, which may carry attributes.
const TYPED_TAGS: [&str; 2] = ["user_input", "user_command"];

/// The kind of one block of a message's content.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Text,
    Call,
    CallResult,
    /// A file that the person mentioned and the client read.
    File,
    Other,
}

impl BlockKind {
    pub fn of(block: Json) -> Self {
        match block.get("type").word() {
            "text" | "" => Self::Text,
            "tool_use" => Self::Call,
            "tool_result" => Self::CallResult,
            "file" => Self::File,
            _ => Self::Other,
        }
    }
}

/// Who wrote `text` in `message`. The client writes summaries, reminders and errors under either role.
pub fn text_author(message: Json, text: &str) -> Author {
    let (role, metadata) = (message.get("role").word(), message.get("metadata"));
    let is_marked = metadata.get("kind").exists() || metadata.get("displayRole").exists();
    let is_framed = role == "user" && text.starts_with(['<', '[']);
    match role {
        _ if is_summary(message) => Author::Summary,
        _ if (is_marked || is_framed) && typed_text(text).is_none() => Author::Client,
        "user" => Author::User,
        "assistant" => Author::Model,
        _ => Author::Client,
    }
}

pub fn is_summary(message: Json) -> bool {
    message.get("metadata").get("kind").word().starts_with("compaction")
}

/// The person's words, if `text` has them in tags.
pub fn typed_text(text: &str) -> Option<&str> {
    TYPED_TAGS.iter().find_map(|tag| {
        let (_, rest) = text.split_once(&format!("<{tag}"))?.1.split_once('>')?;
        Some(rest.rsplit_once(&format!("</{tag}>")).map_or(rest, |(inside, _)| inside))
    })
}
