//! Who wrote each part of a Kimi Code record.

use super::classify::JournalRecord;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    if record.file.holds != HistoryKind::Transcript {
        return None;
    }
    let line = record.json;
    let provenance = match JournalRecord::of(line) {
        JournalRecord::Message(author, _) => author.provenance(),
        JournalRecord::TypedCommand(_) => Provenance::by(OriginKind::User),
        JournalRecord::TypedOutput(_) => Provenance::by(OriginKind::ToolOutput),
        JournalRecord::Part(_) => Provenance::by(OriginKind::Agent),
        JournalRecord::Call(call) => {
            // `display` shows an edit as the file before and after.
            let is_quoted = record.is_in(call.get("args").get("old_string")) || record.is_in(call.get("display"));
            Provenance { call: Some(call_in(call)), ..Provenance::of_input(is_quoted) }
        }
        JournalRecord::Result(answer) => {
            Provenance { call_id: answer.get("toolCallId").string(), ..Provenance::by(OriginKind::ToolOutput) }
        }
        JournalRecord::Other if record.is_in(line.get("outputTail")) && line.get("info").get("command").exists() => {
            let call_id = line.get("info").get("parentToolCallId").string();
            Provenance { call_id, ..Provenance::by(OriginKind::ToolOutput) }
        }
        JournalRecord::Other if record.is_in(line.get("systemPrompt")) => Provenance::by(OriginKind::Environment),
        JournalRecord::Other => Provenance::echo_of(OriginKind::Unknown),
    };
    Some(Provenance { time: line.get("time").epoch_milliseconds(), ..provenance })
}

pub fn follow(line: Json, id: &str) -> Option<Provenance> {
    let mut provenance = Provenance { time: line.get("time").epoch_milliseconds(), ..Provenance::default() };
    match JournalRecord::of(line) {
        JournalRecord::Call(call) if call.get("toolCallId").word() == id => provenance.call = Some(call_in(call)),
        JournalRecord::Result(answer) if answer.get("result").get("output").word().contains(id) => {
            provenance.call_id = answer.get("toolCallId").string();
        }
        _ if line.get("entry").get("key").word().ends_with(id) => {
            provenance.call = Some(OriginCall::on_file("Edit", line.get("path").string()));
        }
        _ => return None,
    }
    Some(provenance)
}

fn call_in(call: Json) -> OriginCall {
    let (tool, arguments) = (call.get("name").word().to_owned(), call.get("args"));
    OriginCall { tool, file: arguments.get("path").string(), command: arguments.get("command").string() }
}
