//! Who wrote each block of a Droid message.

use crate::agents::author::Author;
use crate::formats::Json;

/// How the texts begin that the client stores under the role "user".
const CLIENT_TEXTS: [&str; 4] =
    ["<system-reminder>", "<system-notification>", "Request interrupted by user", "Request cancelled by user"];

/// `block` is one of the message's, or its whole content if that is a string.
pub fn author(message: Json, block: Json) -> Author {
    let text = block.get("text").or(block).word().trim_start_matches("\\n");
    // What the person types and the model answers is shown to both.
    let is_shown_to_one = matches!(message.get("visibility").word(), "llm_only" | "user_only");
    match message.get("role").word() {
        _ if block.get("type").word() == "tool_result" => Author::Tool,
        _ if is_shown_to_one => Author::Client,
        "assistant" => Author::Model,
        "user" if is_mentioned_file(text) => Author::Tool,
        "user" if !CLIENT_TEXTS.iter().any(|start| text.starts_with(start)) => Author::User,
        _ => Author::Client,
    }
}

/// The client adds the text of a file that a prompt names with `@`.
fn is_mentioned_file(text: &str) -> bool {
    let heading = text.strip_prefix("Contents of ").and_then(|rest| rest.split_once("):\\n"));
    heading.is_some_and(|(heading, _)| heading.contains(" (lines "))
}

/// Whether a text of the user's is the JSON in which the client keeps a command that they ran, with its result.
pub fn is_typed_command(text: &str) -> bool {
    text.starts_with(r#"{"type":"bash_result""#)
}
