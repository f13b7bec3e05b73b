//! Who wrote each part of a Continue session.

use super::classify::MessageKind;
use super::tools::ToolCallState;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    let root = record.json;
    if record.file.holds == HistoryKind::PromptHistory {
        let time = record.item_of(root).get("timestamp").epoch_milliseconds();
        return Some(Provenance { time, ..Provenance::echo_of(OriginKind::User) });
    }
    let history = Some(root.get("history")).filter(|&history| record.is_in(history))?;
    Some(Provenance { session: root.get("sessionId").string(), ..in_item(record, history, record.item_of(history)) })
}

fn in_item(record: &RecordSite, history: Json, item: Json) -> Provenance {
    if let Some(call) = ToolCallState::all_in(item).find(|call| record.is_in(call.state)) {
        return in_call(record, call);
    }
    let message = item.get("message");
    match (record.field_of(item).0.word(), MessageKind::of(item)) {
        (_, MessageKind::Summary) => Provenance::echo_of(OriginKind::Unknown),
        // The call's state says the same, and more.
        ("message", _) if record.is_in(message.get("toolCalls")) && ToolCallState::all_in(item).next().is_some() => {
            Provenance::echo_of(OriginKind::Unknown)
        }
        ("message" | "contextItems", MessageKind::ToolResult) => {
            let mut calls = history.items().flat_map(ToolCallState::all_in);
            let call = calls.find(|call| call.id() == message.get("toolCallId").word());
            Provenance { call: call.map(ToolCallState::describe), ..Provenance::by(OriginKind::ToolOutput) }
        }
        ("message" | "editorState", MessageKind::Prompt) => Provenance::by(OriginKind::User),
        ("message" | "reasoning", MessageKind::Reply | MessageKind::Thinking) => Provenance::by(OriginKind::Agent),
        ("contextItems", _) => in_attachment(record.item_of(item.get("contextItems"))),
        ("message" | "appliedRules", _) => Provenance::by(OriginKind::Environment),
        _ => Provenance::echo_of(OriginKind::Unknown),
    }
}

fn in_call(record: &RecordSite, call: ToolCallState) -> Provenance {
    let arguments = call.arguments();
    let replaced = record.item_of(arguments.get("edits")).or(arguments).get("old_string");
    let provenance = match record.field_of(call.state).0.word() {
        "output" => Provenance::by(OriginKind::ToolOutput),
        // The text that an edit replaces stood in the file before.
        "parsedArgs" if record.is_in(replaced) => Provenance::by(OriginKind::ToolOutput),
        "parsedArgs" => Provenance::by(if call.is_user_command() { OriginKind::User } else { OriginKind::Agent }),
        _ => Provenance::echo_of(OriginKind::Unknown),
    };
    Provenance { call: Some(call.describe()), ..provenance }
}

/// The client reads a file that the person mentions.
fn in_attachment(attachment: Json) -> Provenance {
    let file = attachment.get("uri").get("value").string();
    let call = file.map(|file| OriginCall::on_file("Read", Some(file)));
    Provenance { call, ..Provenance::by(OriginKind::ToolOutput) }
}
