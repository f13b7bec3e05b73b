//! Who wrote a message, or one part of it.

use crate::agents::author::Author;
use crate::formats::Json;

/// How text begins that has the role "user" and was not typed.
const OPENINGS: [(&str, Author); 7] = [
    ("<session_context>", Author::Client),
    ("<hook_context>", Author::Client),
    ("<system-reminder>", Author::Client),
    ("<task-notification>", Author::Client),
    ("Here is the user's editor context", Author::Client),
    ("System: ", Author::Client),
    ("<state_snapshot>", Author::Summary),
];

/// Who wrote a message of a conversation, by its type. The model's have the client's name for a type.
pub fn message_author(message: Json) -> Author {
    match message.get("type").word() {
        "user" => Author::User,
        "" | "info" | "warning" | "error" => Author::Client,
        _ => Author::Model,
    }
}

pub fn is_reply(message: Json) -> bool {
    message_author(message) == Author::Model
}

/// Who wrote a part that the client put into a message. `None` for the words of the message's own author.
pub fn injected_by(text: &str) -> Option<Author> {
    let text = text.trim_start();
    OPENINGS.iter().find(|(opening, _)| text.starts_with(opening)).map(|&(_, author)| author)
}
