//! Who wrote each part of a Copilot record.

use super::{calls, events};
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordCell, RecordSite};
use crate::formats::Json;

pub fn entry(record: &RecordSite) -> Option<Provenance> {
    if let Some(cell) = record.cell {
        return Some(in_cell(cell));
    }
    let json = record.json;
    match (record.file.holds, record.field_of(json)) {
        (HistoryKind::Transcript, (key, data)) if key.word() == "data" => {
            Some(Provenance { time: json.get("timestamp").time(), ..in_event(record, json, data) })
        }
        (_, (key, snapshots)) if key.word() == "snapshots" => {
            record.is_in(record.item_of(snapshots).get("userMessage")).then(|| Provenance::echo_of(OriginKind::User))
        }
        _ => None,
    }
}

pub fn follow(event: Json, id: &str) -> Option<Provenance> {
    let data = event.get("data");
    let mut requests = data.get("toolRequests").items().chain([data]);
    let request = requests.find(|it| it.get("toolCallId").word() == id && it.get("arguments").exists())?;
    let call = call_in(request);
    let typed =
        call.command.as_deref().filter(|_| event.get("type").word() == "tool.user_requested").map(OriginCall::typed);
    Some(Provenance { time: event.get("timestamp").time(), call: typed.or(Some(call)), ..Provenance::default() })
}

fn in_event(record: &RecordSite, event: Json, data: Json) -> Provenance {
    let (key, value) = record.field_of(data);
    match (event.get("type").word(), key.word()) {
        ("user.message", "content") if events::is_typed(event) => Provenance::by(OriginKind::User),
        ("user.message", "content") if events::is_subagents(event) => Provenance::by(OriginKind::Agent),
        ("user.message", "attachments") => Provenance::by(OriginKind::User),
        ("user.message", "content") | ("system.message" | "skill.invoked" | "session.start", _) => {
            Provenance::by(OriginKind::Environment)
        }
        ("assistant.message", "toolRequests") => in_request(record, record.item_of(value)),
        ("tool.execution_start", _) => in_request(record, data),
        ("assistant.message" | "assistant.reasoning" | "session.task_complete", _) => Provenance::by(OriginKind::Agent),
        ("tool.user_requested", _) => Provenance::by(OriginKind::User),
        ("tool.execution_complete", _) if carries_answer(data) => Provenance::by(OriginKind::User),
        ("tool.execution_complete" | "tool.execution_partial_result" | "system.notification", _) => {
            Provenance { call_id: data.get("toolCallId").string(), ..Provenance::by(OriginKind::ToolOutput) }
        }
        ("session.compaction_complete", _) => Provenance::echo_of(OriginKind::Unknown),
        _ => Provenance::echo_of(OriginKind::Environment),
    }
}

fn in_request(record: &RecordSite, request: Json) -> Provenance {
    let entry = Provenance::of_input(record.is_in(request.get("arguments").get("old_str")));
    Provenance { call: Some(call_in(request)), ..entry }
}

/// Whether a result is the person's answer to a question, or reason for refusing.
fn carries_answer(result: Json) -> bool {
    let content = result.get("result").get("content").word();
    ["User responded: ", "User selected: "].iter().any(|opening| content.starts_with(opening))
        || result.get("error").get("message").word().contains("User feedback: ")
}

fn call_in(request: Json) -> OriginCall {
    let (tool, arguments) = (calls::tool_of(request), request.get("arguments"));
    let command = arguments.get("command").string().filter(|_| calls::is_shell(tool));
    OriginCall { tool: tool.to_owned(), file: arguments.get("path").string(), command }
}

/// The databases only repeat the transcripts.
fn in_cell(RecordCell { table, column, row }: RecordCell) -> Provenance {
    let source = match (table, column) {
        ("turns", "user_message") | ("sessions", "summary") => OriginKind::User,
        ("turns", "assistant_response") | ("checkpoints" | "todos", _) | (_, "command") => OriginKind::Agent,
        (_, "output") => OriginKind::ToolOutput,
        _ => OriginKind::Unknown,
    };
    let session = row.text(if table == "sessions" { "id" } else { "session_id" }).map(str::to_owned);
    let time = row.text("timestamp").and_then(|time| time.parse().ok());
    Provenance { session, time, ..Provenance::echo_of(source) }
}
