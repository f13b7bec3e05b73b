//! Who wrote a part of one of Cursor's records.

use super::classify::{QUERY_TAG, bubble_author, message_author, prompt_author};
use super::{bubble, message, tools};
use crate::agents::author::Author;
use crate::agents::{OriginCall, OriginKind, Provenance, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    match record.cell.and_then(|cell| cell.row.text("key")) {
        Some(key) => in_row(record, key),
        None if record.cell.is_some() => in_message(record, record.json),
        // A transcript repeats a database, which knows more.
        None => in_message(record, record.json).map(|provenance| Provenance { is_echo: true, ..provenance }),
    }
}

/// The editor's keys are `kind:conversation:part`.
fn in_row(record: &RecordSite, key: &str) -> Option<Provenance> {
    let mut parts = key.split(':');
    let (kind, conversation) = (parts.next()?, parts.next());
    let provenance = match kind {
        "bubbleId" => in_bubble(record, record.json),
        "composerData" => in_conversation(record),
        "messageRequestContext" => Provenance::echo_of(OriginKind::Environment),
        "checkpointId" | "codeBlockDiff" | "codeBlockPartialInlineDiffFates" => {
            Provenance::echo_of(OriginKind::ToolOutput)
        }
        "agentKv" => {
            return in_message(record, record.json).map(|provenance| Provenance { is_echo: true, ..provenance });
        }
        "aiService.prompts" | "aiService.generations" => return Some(Provenance::echo_of(OriginKind::User)),
        "workbench.panel.aichat.view.aichat.chatdata" => {
            let tab = record.item_of(record.json.get("tabs"));
            let provenance = in_bubble(record, record.item_of(tab.get("bubbles")));
            return Some(Provenance { session: tab.get("tabId").string(), ..provenance });
        }
        _ if kind.starts_with("composer.content.") => return Some(Provenance::echo_of(OriginKind::ToolOutput)),
        _ if kind.starts_with("terminal.") => return Some(Provenance::echo_of(OriginKind::Environment)),
        _ => return None,
    };
    Some(Provenance { session: conversation.map(str::to_owned), ..provenance })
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
    let author = bubble_author(bubble);
    let (name, value) = record.field_of(bubble);
    let provenance = match name.word() {
        "" => Provenance::echo_of(OriginKind::Unknown),
        "toolFormerData" => in_tool_call(record, value),
        "toolResults" | "interpreterResults" => Provenance::by(OriginKind::ToolOutput),
        "text" | "richText" | "rawText" | "context" | "selections" | "images" => author.provenance(),
        // The editor attaches open files, diffs and terminals to a prompt.
        _ if author == Author::User => Provenance::by(OriginKind::Environment),
        _ => author.provenance(),
    };
    Provenance { time: bubble::time_of(bubble), ..provenance }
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
    let is_result = matches!(block.get("type").word(), "tool-result" | "tool_result");
    let author = if is_result { Author::Tool } else { message_author(message)? };
    Some(match author {
        Author::Tool => with_call(OriginKind::ToolOutput, message::account_in(message::outcome_of(message))),
        Author::Model => with_call(OriginKind::Agent, block.get("args").or(block.get("input"))),
        Author::User => author_in_prompt(record, block.get("text").or(message.get("content"))).provenance(),
        _ => author.provenance(),
    })
}

/// In a text that has the tags for the person's words, all outside them is the client's.
fn author_in_prompt(record: &RecordSite, text: Json) -> Author {
    let Some(before) = text.written_before(record.rest) else { return Author::User };
    let (opening, closing) = (format!("<{QUERY_TAG}>"), format!("</{QUERY_TAG}>"));
    if !text.word().contains(&opening) {
        return prompt_author(text.word());
    }
    if before.rfind(&opening) > before.rfind(&closing) { Author::User } else { Author::Client }
}

/// Each of `arguments` is an object, or one encoded again as a string.
fn call(tool: Json, arguments: &[Json]) -> OriginCall {
    let find = |names: &[&str]| {
        let first_in = |object: Json| names.iter().find_map(|name| object.get(name).string());
        arguments.iter().find_map(|&it| tools::decoded(it, first_in))
    };
    OriginCall { tool: tool.string().unwrap_or_default(), file: find(&tools::FILE), command: find(&["command"]) }
}
