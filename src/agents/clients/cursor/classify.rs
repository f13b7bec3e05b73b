//! Who wrote one of the editor's bubbles, or a message as it was sent to the model.

use super::message::content_of;
use crate::agents::author::Author;
use crate::agents::text_of;
use crate::formats::Json;

/// The tag around the person's words. What the client adds is in other tags.
pub const QUERY_TAG: &str = "user_query";
const SUMMARY_OPENINGS: [&str; 2] = ["[Previous conversation summary]", "Your conversation was summarized"];
const USER_BUBBLE: u8 = 1;

pub fn is_prompt_bubble(bubble: Json) -> bool {
    bubble.get("type").number() == Some(USER_BUBBLE) || bubble.get("type").word() == "user"
}

pub fn bubble_author(bubble: Json) -> Author {
    if !is_prompt_bubble(bubble) {
        Author::Model
    } else if bubble.get("isSimulatedMsg").is_true() {
        Author::Client
    } else {
        Author::User
    }
}

/// Who wrote a message, by its role. For the role "user", [`prompt_author`] says who wrote each text.
pub fn message_author(message: Json) -> Option<Author> {
    match message.get("role").word() {
        "tool" => Some(Author::Tool),
        "user" | "assistant" if is_summary(message) => Some(Author::Summary),
        "user" => Some(Author::User),
        "assistant" => Some(Author::Model),
        "system" => Some(Author::Client),
        _ => None,
    }
}

pub fn prompt_author(text: &str) -> Author {
    let is_typed = text.contains(&format!("<{QUERY_TAG}>")) || !text.trim_start().starts_with('<');
    if is_typed { Author::User } else { Author::Client }
}

/// Whether a message stands in for earlier ones, which the model no longer sees.
pub fn is_summary(message: Json) -> bool {
    if message.get("providerOptions").get("cursor").get("isSummary").is_true() {
        return true;
    }
    if message.get("role").word() != "user" {
        return false;
    }
    let text = text_of(content_of(message));
    SUMMARY_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}
