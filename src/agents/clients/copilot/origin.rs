//! Who wrote each part of a Copilot record.

use super::{calls, events};
use crate::agents::{Call, Cell, Entry, Holds, Record, Source};
use crate::formats::Json;

pub fn entry(record: &Record) -> Option<Entry> {
    if let Some(cell) = record.cell {
        return Some(in_cell(cell));
    }
    let json = record.json;
    match (record.file.holds, record.field_of(json)) {
        (Holds::Transcript, (key, data)) if key.word() == "data" => {
            Some(Entry { time: json.get("timestamp").time(), ..in_event(record, json, data) })
        }
        (_, (key, snapshots)) if key.word() == "snapshots" => {
            record.is_in(record.item_of(snapshots).get("userMessage")).then(|| Entry::echo_of(Source::User))
        }
        _ => None,
    }
}

pub fn follow(event: Json, id: &str) -> Option<Entry> {
    let data = event.get("data");
    let mut requests = data.get("toolRequests").items().chain([data]);
    let request = requests.find(|it| it.get("toolCallId").word() == id && it.get("arguments").exists())?;
    let call = call_in(request);
    let typed = call.command.as_deref().filter(|_| event.get("type").word() == "tool.user_requested").map(Call::typed);
    Some(Entry { time: event.get("timestamp").time(), call: typed.or(Some(call)), ..Entry::default() })
}

fn in_event(record: &Record, event: Json, data: Json) -> Entry {
    let (key, value) = record.field_of(data);
    match (event.get("type").word(), key.word()) {
        ("user.message", "content") if events::is_typed(event) => Entry::by(Source::User),
        ("user.message", "content") if events::is_subagents(event) => Entry::by(Source::Agent),
        ("user.message", "attachments") => Entry::by(Source::User),
        ("user.message", "content") | ("system.message" | "skill.invoked" | "session.start", _) => {
            Entry::by(Source::Environment)
        }
        ("assistant.message", "toolRequests") => in_request(record, record.item_of(value)),
        ("tool.execution_start", _) => in_request(record, data),
        ("assistant.message" | "assistant.reasoning" | "session.task_complete", _) => Entry::by(Source::Agent),
        ("tool.user_requested", _) => Entry::by(Source::User),
        ("tool.execution_complete", _) if carries_answer(data) => Entry::by(Source::User),
        ("tool.execution_complete" | "tool.execution_partial_result" | "system.notification", _) => {
            Entry { call_id: data.get("toolCallId").string(), ..Entry::by(Source::ToolOutput) }
        }
        ("session.compaction_complete", _) => Entry::echo_of(Source::Unknown),
        _ => Entry::echo_of(Source::Environment),
    }
}

fn in_request(record: &Record, request: Json) -> Entry {
    let entry = Entry::of_input(record.is_in(request.get("arguments").get("old_str")));
    Entry { call: Some(call_in(request)), ..entry }
}

/// Whether a result is the person's answer to a question, or reason for refusing.
fn carries_answer(result: Json) -> bool {
    let content = result.get("result").get("content").word();
    ["User responded: ", "User selected: "].iter().any(|opening| content.starts_with(opening))
        || result.get("error").get("message").word().contains("User feedback: ")
}

fn call_in(request: Json) -> Call {
    let (tool, arguments) = (calls::tool_of(request), request.get("arguments"));
    let command = arguments.get("command").string().filter(|_| calls::is_shell(tool));
    Call { tool: tool.to_owned(), file: arguments.get("path").string(), command }
}

/// The databases only repeat the transcripts.
fn in_cell(Cell { table, column, row }: Cell) -> Entry {
    let source = match (table, column) {
        ("turns", "user_message") | ("sessions", "summary") => Source::User,
        ("turns", "assistant_response") | ("checkpoints" | "todos", _) | (_, "command") => Source::Agent,
        (_, "output") => Source::ToolOutput,
        _ => Source::Unknown,
    };
    let session = row.text(if table == "sessions" { "id" } else { "session_id" }).map(str::to_owned);
    let time = row.text("timestamp").and_then(|time| time.parse().ok());
    Entry { session, time, ..Entry::echo_of(source) }
}
