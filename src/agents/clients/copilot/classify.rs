//! What kind of event a Copilot record is, and who wrote it.

use crate::agents::author::Author;
use crate::formats::Json;

/// The kind of one line of a session's log of events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    SessionStart,
    /// A `user.message`. Skills, reminders and subagents' tasks arrive as one too.
    Prompt(Author),
    /// The system prompt, or a skill's text.
    Instructions,
    Reply,
    /// Reasoning, or the model's note that it is done.
    ModelNote,
    /// A command that the person ran.
    UserCall,
    CallStarted,
    CallProgress,
    CallEnded,
    Notification,
    Summary,
    Error,
    Other,
}

impl EventKind {
    pub fn of(event: Json) -> Self {
        match event.get("type").word() {
            "session.start" => Self::SessionStart,
            "user.message" => Self::Prompt(prompt_author(event)),
            "system.message" | "skill.invoked" => Self::Instructions,
            "assistant.message" => Self::Reply,
            "assistant.reasoning" | "session.task_complete" => Self::ModelNote,
            "tool.user_requested" => Self::UserCall,
            "tool.execution_start" => Self::CallStarted,
            "tool.execution_partial_result" => Self::CallProgress,
            "tool.execution_complete" => Self::CallEnded,
            "system.notification" => Self::Notification,
            "session.compaction_complete" => Self::Summary,
            "session.error" => Self::Error,
            _ => Self::Other,
        }
    }
}

pub fn is_from_subagent(event: Json) -> bool {
    event.get("agentId").exists() || event.get("data").get("parentToolCallId").exists()
}

fn prompt_author(event: Json) -> Author {
    let data = event.get("data");
    if is_from_subagent(event) {
        Author::OtherAgent
    } else if data.get("isAutopilotContinuation").is_true() || !matches!(data.get("source").word(), "" | "user") {
        Author::Client
    } else {
        Author::User
    }
}
