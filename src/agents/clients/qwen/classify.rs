//! Who wrote a line of a Qwen Code session.

use crate::agents::author::Author;
use crate::formats::Json;

/// `None` for a line that holds no message, such as a summary or telemetry.
pub fn line_author(line: Json) -> Option<Author> {
    match line.get("type").word() {
        "user" if line.get("isSidechain").is_true() => Some(Author::OtherAgent),
        "user" if is_marked_as_typed(line) => Some(Author::User),
        "user" => Some(Author::Client),
        "assistant" => Some(Author::Model),
        "tool_result" => Some(Author::Tool),
        _ => None,
    }
}

fn is_marked_as_typed(line: Json) -> bool {
    match line.get("provenance").word() {
        "" => !matches!(line.get("subtype").word(), "notification" | "cron"),
        provenance => provenance == "real_user",
    }
}
