//! Who wrote each part of a Cline record. Only a conversation is an original: all else repeats it.

use super::calls::{self, Request};
use super::thread::{is_injected, is_summary};
use crate::agents::values::time_in;
use crate::agents::{Call, Cell, Entry, Holds, Record, Source};
use crate::formats::Json;

pub fn entry(record: &Record) -> Option<Entry> {
    let root = record.json;
    if let Some(cell) = record.cell {
        return in_cell(cell);
    }
    let (key, value) = record.field_of(root);
    let entry = match key.word() {
        "messages" if record.file.holds == Holds::Transcript => return Some(in_conversation(record, value)),
        "prompt" => Entry::echo_of(Source::User),
        "metadata" if record.is_in(value.get("title")) => Entry::echo_of(Source::User),
        "system_prompt" | "metadata" => Entry::echo_of(Source::Environment),
        // The log of events for hooks.
        "tool_result" if record.is_in(value.get("output")) => Entry::echo_of(Source::ToolOutput),
        "tool_call" | "turn" => Entry::echo_of(Source::Agent),
        _ => return None,
    };
    let time = time_in(root.get("ts"));
    Some(Entry { time, session: root.get("sessionContext").get("rootSessionId").string(), ..entry })
}

fn in_conversation(record: &Record, messages: Json) -> Entry {
    let message = record.item_of(messages);
    let block = calls::each(message.get("content")).find(|&block| record.is_in(block)).unwrap_or_default();
    let entry = match block.get("type").word() {
        _ if is_summary(message) || !block.exists() => Entry::echo_of(Source::Unknown),
        "tool_use" => in_call(record, block),
        "tool_result" => in_result(record, messages, block),
        // The client reads a file that the person mentions.
        "file" => {
            let call = Call::on_file("read_files", block.get("path").string());
            Entry { call: Some(call), ..Entry::by(Source::ToolOutput) }
        }
        _ if is_injected(message, block.get("text").or(block).word()) => Entry::by(Source::Environment),
        _ if message.get("role").word() == "user" && record.json.get("agent").word() == "lead" => {
            Entry::by(Source::User)
        }
        _ => Entry::by(Source::Agent),
    };
    Entry { time: message.get("ts").epoch_milliseconds(), ..entry }
}

fn in_call(record: &Record, block: Json) -> Entry {
    let input = block.get("input");
    let index = input.get("commands").items().position(|command| record.is_in(command));
    let entry = Entry::of_input(record.is_in(input.get("old_text")));
    Entry { call: Some(call_in(block, index)), ..entry }
}

fn in_result(record: &Record, messages: Json, block: Json) -> Entry {
    let blocks = messages.items().flat_map(|message| message.get("content").items());
    // Some providers use an id again, so the nearest call counts.
    let earlier = blocks.take_while(|&it| !record.is_in(it));
    let call = earlier.filter(|it| it.get("id").word() == block.get("tool_use_id").word()).last().unwrap_or_default();
    if call.get("name").word() == "ask_question" {
        return Entry::by(Source::User);
    }
    let index = block.get("content").items().position(|outcome| record.is_in(outcome));
    Entry { call: call.exists().then(|| call_in(call, index)), ..Entry::by(Source::ToolOutput) }
}

/// The request at `index` of a call, or its only one.
fn call_in(block: Json, index: Option<usize>) -> Call {
    let requests = calls::requests(block);
    let index = index.or((requests.len() == 1).then_some(0));
    let (file, command) = match index.and_then(|index| requests.into_iter().nth(index)) {
        Some(Request::Command(text)) => (None, Some(text)),
        Some(Request::Read(path)) => (Some(path), None),
        Some(Request::Write(change)) => (Some(change.path), None),
        _ => (None, None),
    };
    Call { tool: block.get("name").string().unwrap_or_default(), file, command }
}

fn in_cell(Cell { table, column, row }: Cell) -> Option<Entry> {
    let (source, session) = match (table, column) {
        ("sessions", _) if row.text("is_subagent") == Some("1") => (Source::Agent, row.text("parent_session_id")),
        ("sessions" | "indexed_sessions", "prompt" | "metadata_json" | "title") => {
            (Source::User, row.text("session_id"))
        }
        // The search index keeps its columns by number: the session first, the role fourth.
        ("session_search_content", _) => match row.text("c3")? {
            "assistant" => (Source::Agent, row.text("c0")),
            _ if row.text(column)?.starts_with("tool_result") => (Source::ToolOutput, row.text("c0")),
            _ => (Source::User, row.text("c0")),
        },
        _ => (Source::Unknown, row.text("session_id")),
    };
    Some(Entry { session: session.map(str::to_owned), ..Entry::echo_of(source) })
}
