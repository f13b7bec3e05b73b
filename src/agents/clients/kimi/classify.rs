//! What a Kimi Code record holds, and who wrote a message.

use crate::agents::author::Author;
use crate::formats::Json;

/// The kind of one record of a journal, with the part of it that matters.
#[derive(Clone, Copy)]
pub enum JournalRecord<'a> {
    /// A whole message: a prompt, what the client adds, or any message of a session that was imported.
    Message(Author, Json<'a>),
    /// A command that the person ran.
    TypedCommand(Json<'a>),
    TypedOutput(Json<'a>),
    /// The model's words or its reasoning.
    Part(Json<'a>),
    Call(Json<'a>),
    Result(Json<'a>),
    Other,
}

impl<'a> JournalRecord<'a> {
    pub fn of(line: Json<'a>) -> Self {
        let (message, event) = (line.get("message"), line.get("event"));
        match (line.get("type").word(), event.get("type").word(), message.get("origin").get("phase").word()) {
            ("context.append_message", _, "input") => Self::TypedCommand(message),
            ("context.append_message", _, "output") => Self::TypedOutput(message),
            ("context.append_message", ..) => Self::Message(author(message), message),
            ("context.append_loop_event", "content.part", _) => Self::Part(event.get("part")),
            ("context.append_loop_event", "tool.call", _) => Self::Call(event),
            ("context.append_loop_event", "tool.result", _) => Self::Result(event),
            _ => Self::Other,
        }
    }
}

fn author(message: Json) -> Author {
    let origin = message.get("origin");
    match (message.get("role").word(), origin.get("kind").word()) {
        (_, "compaction_summary") => Author::Summary,
        ("assistant", _) => Author::Model,
        ("tool", _) | (_, "task" | "background_task") => Author::Tool,
        ("user", "" | "user") => Author::User,
        ("user", _) if origin.get("trigger").word() == "user-slash" => Author::User,
        ("user", _) if origin.get("name").word() == "subagent" => Author::OtherAgent,
        _ => Author::Client,
    }
}
