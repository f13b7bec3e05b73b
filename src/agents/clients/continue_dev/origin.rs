//! Who wrote each part of a Continue session.

use super::tools::ToolCall;
use crate::agents::{Call, Entry, Holds, Record, Source};
use crate::formats::Json;

pub fn entry(record: &Record) -> Option<Entry> {
    let root = record.json;
    if record.file.holds == Holds::PromptHistory {
        let time = record.item_of(root).get("timestamp").epoch_milliseconds();
        return Some(Entry { time, ..Entry::echo_of(Source::User) });
    }
    let history = Some(root.get("history")).filter(|&history| record.is_in(history))?;
    Some(Entry { session: root.get("sessionId").string(), ..in_item(record, history, record.item_of(history)) })
}

fn in_item(record: &Record, history: Json, item: Json) -> Entry {
    if let Some(call) = ToolCall::all_in(item).find(|call| record.is_in(call.state)) {
        return in_call(record, call);
    }
    let message = item.get("message");
    let is_summary = item.get("conversationSummary").text().is_some_and(|it| message.get("content").text() == Some(it));
    match (record.field_of(item).0.word(), message.get("role").word()) {
        _ if is_summary => Entry::echo_of(Source::Unknown),
        // The call's state says the same, and more.
        ("message", _) if record.is_in(message.get("toolCalls")) && ToolCall::all_in(item).next().is_some() => {
            Entry::echo_of(Source::Unknown)
        }
        ("message" | "contextItems", "tool") => {
            let mut calls = history.items().flat_map(ToolCall::all_in);
            let call = calls.find(|call| call.id() == message.get("toolCallId").word());
            Entry { call: call.map(ToolCall::describe), ..Entry::by(Source::ToolOutput) }
        }
        ("message" | "editorState", "user") => Entry::by(Source::User),
        ("message" | "reasoning", "assistant" | "thinking") => Entry::by(Source::Agent),
        ("contextItems", _) => in_attachment(record.item_of(item.get("contextItems"))),
        ("message" | "appliedRules", _) => Entry::by(Source::Environment),
        _ => Entry::echo_of(Source::Unknown),
    }
}

fn in_call(record: &Record, call: ToolCall) -> Entry {
    let arguments = call.arguments();
    let replaced = record.item_of(arguments.get("edits")).or(arguments).get("old_string");
    let entry = match record.field_of(call.state).0.word() {
        "output" => Entry::by(Source::ToolOutput),
        // The text that an edit replaces stood in the file before.
        "parsedArgs" if record.is_in(replaced) => Entry::by(Source::ToolOutput),
        "parsedArgs" => Entry::by(if call.is_users() { Source::User } else { Source::Agent }),
        _ => Entry::echo_of(Source::Unknown),
    };
    Entry { call: Some(call.describe()), ..entry }
}

/// The client reads a file that the person mentions.
fn in_attachment(attachment: Json) -> Entry {
    let file = attachment.get("uri").get("value").string();
    let call = file.map(|file| Call::on_file("Read", Some(file)));
    Entry { call, ..Entry::by(Source::ToolOutput) }
}
