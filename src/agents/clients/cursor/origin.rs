//! Who wrote a part of one of Cursor's records.

use super::{bubble, message, tools};
use crate::agents::{OriginCall, OriginKind, Provenance, RecordSite};
use crate::formats::Json;

pub fn entry(record: &RecordSite) -> Option<Provenance> {
    match record.cell.and_then(|cell| cell.row.text("key")) {
        Some(key) => in_row(record, key),
        None if record.cell.is_some() => in_message(record, record.json),
        // A transcript repeats a database, which knows more.
        None => in_message(record, record.json).map(|entry| Provenance { is_echo: true, ..entry }),
    }
}

/// The editor's keys are `kind:conversation:part`.
fn in_row(record: &RecordSite, key: &str) -> Option<Provenance> {
    let mut parts = key.split(':');
    let (kind, conversation) = (parts.next()?, parts.next());
    let entry = match kind {
        "bubbleId" => in_bubble(record, record.json),
        "composerData" => in_conversation(record),
        "messageRequestContext" => Provenance::echo_of(OriginKind::Environment),
        "checkpointId" | "codeBlockDiff" | "codeBlockPartialInlineDiffFates" => {
            Provenance::echo_of(OriginKind::ToolOutput)
        }
        "agentKv" => return in_message(record, record.json).map(|entry| Provenance { is_echo: true, ..entry }),
        "aiService.prompts" | "aiService.generations" => return Some(Provenance::echo_of(OriginKind::User)),
        "workbench.panel.aichat.view.aichat.chatdata" => {
            let tab = record.item_of(record.json.get("tabs"));
            let entry = in_bubble(record, record.item_of(tab.get("bubbles")));
            return Some(Provenance { session: tab.get("tabId").string(), ..entry });
        }
        _ if kind.starts_with("composer.content.") => return Some(Provenance::echo_of(OriginKind::ToolOutput)),
        _ if kind.starts_with("terminal.") => return Some(Provenance::echo_of(OriginKind::Environment)),
        _ => return None,
    };
    Some(Provenance { session: conversation.map(str::to_owned), ..entry })
}

/// Older conversations hold their bubbles themselves.
fn in_conversation(record: &RecordSite) -> Provenance {
    let (name, value) = record.field_of(record.json);
    match name.word() {
        "conversation" => in_bubble(record, record.item_of(value)),
        "conversationMap" => in_bubble(record, record.field_of(value).1),
        "text" | "richText" => Provenance::echo_of(OriginKind::User),
        "originalFileStates" | "originalModelLines" => Provenance::echo_of(OriginKind::ToolOutput),
        _ => Provenance::echo_of(OriginKind::Unknown),
    }
}

fn in_bubble(record: &RecordSite, bubble: Json) -> Provenance {
    let is_users = bubble::is_users(bubble);
    let (name, value) = record.field_of(bubble);
    let entry = match name.word() {
        "" => Provenance::echo_of(OriginKind::Unknown),
        "toolFormerData" => in_tool_call(record, value),
        "toolResults" | "interpreterResults" => Provenance::by(OriginKind::ToolOutput),
        "text" | "richText" | "rawText" | "context" | "selections" | "images" if is_users => {
            Provenance::by(OriginKind::User)
        }
        // The editor attaches open files, diffs and terminals to a prompt.
        _ if is_users => Provenance::by(OriginKind::Environment),
        _ => Provenance::by(OriginKind::Agent),
    };
    Provenance { time: bubble::time_of(bubble), ..entry }
}

/// A bubble holds the call and its result together.
fn in_tool_call(record: &RecordSite, tool: Json) -> Provenance {
    let is_input = record.is_in(tool.get("rawArgs")) || record.is_in(tool.get("params"));
    let call = call(tool.get("name"), &[tool.get("rawArgs"), tool.get("params")]);
    Provenance { call: Some(call), ..Provenance::by(if is_input { OriginKind::Agent } else { OriginKind::ToolOutput }) }
}

/// A message as it was sent to the model: a blob, or a line of a transcript.
fn in_message(record: &RecordSite, message: Json) -> Option<Provenance> {
    let block = record.item_of(message::content_of(message));
    let tool = block.get("toolName").or(block.get("name"));
    let with_call = |source, arguments| Provenance {
        call: tool.exists().then(|| call(tool, &[arguments])),
        ..Provenance::by(source)
    };
    Some(match (message.get("role").word(), block.get("type").word()) {
        ("tool", _) | (_, "tool-result" | "tool_result") => {
            with_call(OriginKind::ToolOutput, message::account_in(message::outcome_of(message)))
        }
        ("assistant", _) => with_call(OriginKind::Agent, block.get("args").or(block.get("input"))),
        ("user", _) if is_users_own(record, block.get("text").or(message.get("content"))) => {
            Provenance::by(OriginKind::User)
        }
        ("user" | "system", _) => Provenance::by(OriginKind::Environment),
        _ => return None,
    })
}

/// The client wraps the user's words in `<user_query>`, and what it adds in other tags.
fn is_users_own(record: &RecordSite, text: Json) -> bool {
    let Some(before) = text.written_before(record.rest) else { return true };
    let starts_with_tag = before.trim_start_matches('"').starts_with('<');
    match before.rsplit_once("<user_query>") {
        Some((_, inside)) => !inside.contains("</user_query>"),
        None => !starts_with_tag && !text.word().contains("<user_query>"),
    }
}

/// Each of `arguments` is an object, or one encoded again as a string.
fn call(tool: Json, arguments: &[Json]) -> OriginCall {
    let find = |names: &[&str]| {
        let first_in = |object: Json| names.iter().find_map(|name| object.get(name).string());
        arguments.iter().find_map(|&it| tools::decoded(it, first_in))
    };
    OriginCall { tool: tool.string().unwrap_or_default(), file: find(&tools::FILE), command: find(&["command"]) }
}
