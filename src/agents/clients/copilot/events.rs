//! Turns Copilot's events into a session's.

use std::path::PathBuf;

use super::calls::CopilotCalls;
use super::classify::{EventKind, is_from_subagent};
use crate::agents::session::Actor;
use crate::agents::{SessionBuilder, recorded_path};
use crate::formats::Json;

pub fn read(builder: &mut SessionBuilder, calls: &mut CopilotCalls, event: Json) {
    builder.at(event.get("timestamp").time());
    let data = event.get("data");
    let speaker = if is_from_subagent(event) { Actor::Subagent } else { Actor::Agent };
    let say = |builder: &mut SessionBuilder, actor, field| {
        builder.message(actor, data.get(field).string().unwrap_or_default());
    };
    if speaker == Actor::Agent
        && let Some(folder) = folder_in(event)
    {
        builder.session.cwd.get_or_insert_with(|| folder.clone());
        builder.cwd = Some(folder);
    }
    if speaker == Actor::Subagent && matches!(EventKind::of(event), EventKind::Reply | EventKind::CallStarted) {
        builder.saw_subagent(data.get("parentToolCallId").word());
        builder.saw_subagent(event.get("agentId").word());
    }
    match EventKind::of(event) {
        EventKind::SessionStart => {
            let (session, context) = (&mut builder.session, data.get("context"));
            session.client_version = data.get("copilotVersion").string();
            session.start_branch = context.get("branch").string().filter(|branch| branch != "HEAD");
            session.start_commit = context.get("headCommit").string();
        }
        EventKind::Prompt(author) => say(builder, author.actor(speaker), "content"),
        EventKind::Reply => {
            say(builder, speaker, "content");
            // A request that is refused may never start.
            for request in data.get("toolRequests").items() {
                calls.begin(builder, speaker, request);
            }
        }
        EventKind::UserCall => calls.begin(builder, Actor::User, data),
        EventKind::CallStarted => calls.begin(builder, speaker, data),
        EventKind::CallEnded => calls.end(builder, data),
        EventKind::Notification => {
            calls.notify(builder, data.get("kind"));
            say(builder, Actor::Client, "content");
        }
        EventKind::Summary => say(builder, Actor::Client, "summaryContent"),
        EventKind::Error => say(builder, Actor::Client, "message"),
        _ if event.get("type").word() == "subagent.started" => {
            for call in builder.events_of(data.get("toolCallId").word()) {
                builder.name_subagent(call, event.get("agentId").word());
            }
        }
        _ if event.get("type").word() == "hook.end" => {
            let (output, success) = (data.get("output"), data.get("success"));
            let printed = [data.get("error").get("message"), output.get("reason"), output.get("additionalContext")];
            let printed = printed.iter().find_map(|it| it.text()).unwrap_or_default();
            builder.hook(data.get("hookType").word(), "", &printed, success.exists().then(|| success.is_true()));
        }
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
