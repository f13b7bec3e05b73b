//! Turns the lines of a session, or of a subagent, into events.

use std::path::Path;

use crate::agents::SessionBuilder;
use crate::agents::clients::genai::{self, CallResponse};
use crate::agents::session::Actor;
use crate::formats::Json;

pub fn parts_of(line: Json) -> Json {
    line.get("message").get("parts")
}

/// Whether a line of the type "user" is the person's.
pub fn is_typed(line: Json) -> bool {
    let is_marked_so = match line.get("provenance").word() {
        "" => !matches!(line.get("subtype").word(), "notification" | "cron"),
        provenance => provenance == "real_user",
    };
    is_marked_so && !line.get("isSidechain").is_true()
}

/// `temp` is the client's folder `tmp`, in which long output is kept.
pub fn add_line(builder: &mut SessionBuilder, line: Json, actor: Actor, temp: Option<&Path>) {
    if !line.get("uuid").exists() {
        return;
    }
    builder.at(line.get("timestamp").time());
    builder.move_to(line.get("cwd"));
    let session = &mut builder.session;
    session.client_version = session.client_version.take().or_else(|| line.get("version").string());
    session.start_branch = session.start_branch.take().or_else(|| line.get("gitBranch").string());
    let parts = parts_of(line);
    match line.get("type").word() {
        "user" => genai::add_prompt(builder, if is_typed(line) { Actor::User } else { Actor::Client }, parts),
        "assistant" => {
            builder.message(actor, genai::prose(parts));
            for call in parts.items().map(|part| part.get("functionCall")).filter(|call| call.exists()) {
                genai::add_call(builder, actor, call);
            }
        }
        "tool_result" => {
            let details = line.get("toolCallResult");
            let (status, display) = (details.get("status").word(), details.get("resultDisplay"));
            for result in parts.items().map(|part| part.get("functionResponse")).filter(|result| result.exists()) {
                let id = result.get("id").or(details.get("callId")).word();
                CallResponse { response: result.get("response"), status, display }.record(builder, id, temp);
            }
        }
        _ => {
            let summary = line.get("systemPayload").get("compressedHistory").items().next().unwrap_or_default();
            builder.message(Actor::Client, genai::prose(summary.get("parts")));
        }
    }
}
