//! Turns Copilot's events into a session's.

use std::path::PathBuf;

use super::calls::CopilotCalls;
use crate::agents::session::Actor;
use crate::agents::{SessionBuilder, recorded_path};
use crate::formats::Json;

pub fn read(builder: &mut SessionBuilder, calls: &mut CopilotCalls, event: Json) {
    builder.at(event.get("timestamp").time());
    let data = event.get("data");
    let speaker = if is_subagents(event) { Actor::Subagent } else { Actor::Agent };
    let say = |builder: &mut SessionBuilder, actor, field| {
        builder.message(actor, data.get(field).string().unwrap_or_default());
    };
    if let Some(folder) = folder_in(event).filter(|_| speaker == Actor::Agent) {
        builder.session.cwd.get_or_insert_with(|| folder.clone());
        builder.cwd = Some(folder);
    }
    match event.get("type").word() {
        "session.start" => {
            let (session, context) = (&mut builder.session, data.get("context"));
            session.client_version = data.get("copilotVersion").string();
            session.start_branch = context.get("branch").string().filter(|branch| branch != "HEAD");
            session.start_commit = context.get("headCommit").string();
        }
        "user.message" => say(builder, if is_typed(event) { Actor::User } else { Actor::Client }, "content"),
        "assistant.message" => {
            say(builder, speaker, "content");
            // A request that is refused may never start.
            for request in data.get("toolRequests").items() {
                calls.begin(builder, speaker, request);
            }
        }
        "tool.user_requested" => calls.begin(builder, Actor::User, data),
        "tool.execution_start" => calls.begin(builder, speaker, data),
        "tool.execution_complete" => calls.end(builder, data),
        "system.notification" => {
            calls.notify(builder, data.get("kind"));
            say(builder, Actor::Client, "content");
        }
        "session.compaction_complete" => say(builder, Actor::Client, "summaryContent"),
        "session.error" => say(builder, Actor::Client, "message"),
        _ => {}
    }
}

/// The folder that the session works in from this event on.
pub fn folder_in(event: Json) -> Option<PathBuf> {
    let data = event.get("data");
    let folder = match event.get("type").word() {
        "session.start" | "session.resume" => data.get("context").get("cwd").string(),
        "session.context_changed" => data.get("cwd").string(),
        // All that the oldest releases say about it.
        "session.info" if data.get("infoType").word() == "folder_trust" => {
            Some(data.get("message").text()?.strip_prefix("Folder ")?.rsplit_once(" has been added")?.0.to_owned())
        }
        _ => None,
    };
    folder.map(|folder| recorded_path::resolve(&folder, None))
}

pub fn is_subagents(event: Json) -> bool {
    event.get("agentId").exists() || event.get("data").get("parentToolCallId").exists()
}

/// Whether the person wrote a `user.message`. Skills, reminders and subagents' tasks arrive as one too.
pub fn is_typed(event: Json) -> bool {
    let data = event.get("data");
    !is_subagents(event)
        && !data.get("isAutopilotContinuation").is_true()
        && matches!(data.get("source").word(), "" | "user")
}
