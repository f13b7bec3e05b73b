//! Who wrote each part of a Copilot record.

use super::calls;
use super::classify::EventKind;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordCell, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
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
    let mut call = call_in(request);
    if EventKind::of(event) == EventKind::UserCall
        && let Some(command) = &call.command
    {
        call = OriginCall::typed(command);
    }
    Some(Provenance { time: event.get("timestamp").time(), call: Some(call), ..Provenance::default() })
}

fn in_event(record: &RecordSite, event: Json, data: Json) -> Provenance {
    let (key, value) = record.field_of(data);
    match (EventKind::of(event), key.word()) {
        (EventKind::Prompt(author), "content") => author.provenance(),
        (EventKind::Prompt(_), "attachments") => Provenance::by(OriginKind::User),
        (EventKind::Instructions | EventKind::SessionStart, _) => Provenance::by(OriginKind::Environment),
        (EventKind::Reply, "toolRequests") => in_request(record, record.item_of(value)),
        (EventKind::CallStarted, _) => in_request(record, data),
        (EventKind::Reply | EventKind::ModelNote, _) => Provenance::by(OriginKind::Agent),
        (EventKind::UserCall, _) => Provenance::by(OriginKind::User),
        (EventKind::CallEnded, _) if carries_answer(data) => Provenance::by(OriginKind::User),
        (EventKind::CallEnded | EventKind::CallProgress | EventKind::Notification, _) => {
            Provenance { call_id: data.get("toolCallId").string(), ..Provenance::by(OriginKind::ToolOutput) }
        }
        (EventKind::Summary, _) => Provenance::echo_of(OriginKind::Unknown),
        _ => Provenance::echo_of(OriginKind::Environment),
    }
}

fn in_request(record: &RecordSite, request: Json) -> Provenance {
    let provenance = Provenance::of_input(record.is_in(request.get("arguments").get("old_str")));
    Provenance { call: Some(call_in(request)), ..provenance }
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
