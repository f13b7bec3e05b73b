//! Who wrote each part of a record. Only a part is an original: events, titles and diffs repeat it.

use super::classify::{PartKind, message_author};
use super::{database, parts};
use crate::agents::author::Author;
use crate::agents::values::time_in_column;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordCell, RecordSite, patch};
use crate::formats::Json;
use crate::formats::sqlite::TableRow;

/// Bounds the way up from a subagent to the session that began it.
const MAX_SUBAGENT_DEPTH: usize = 8;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    let json = record.json;
    let Some(RecordCell { table, row, .. }) = record.cell else {
        let provenance = match record.file.holds {
            HistoryKind::PromptHistory => Provenance::echo_of(OriginKind::User),
            _ if json.get("info").is_object() => return Some(in_export(record)),
            _ if json.get("messageID").exists() => in_part(record, json, None),
            _ => in_diff(record, json.get("summary").get("diffs").or(json))?,
        };
        return Some(Provenance { session: json.get("sessionID").string(), ..provenance });
    };
    let provenance = match table {
        "part" => in_part(record, json, row.text("message_id")),
        "event" if json.get("part").exists() => {
            let provenance = in_part(record, json.get("part"), Some(json.get("part").get("messageID").word()));
            Provenance { is_echo: true, time: provenance.time.or(json.get("time").epoch_milliseconds()), ..provenance }
        }
        "event" | "message" => {
            let diffs = json.get("info").or(json).get("summary").get("diffs");
            in_diff(record, diffs).unwrap_or(Provenance::echo_of(OriginKind::Unknown))
        }
        "session_input" => Provenance::echo_of(OriginKind::User),
        "todo" => Provenance::echo_of(OriginKind::Agent),
        _ => Provenance::echo_of(OriginKind::Unknown),
    };
    let session = row.text(if table == "session" { "id" } else { "session_id" }).or(row.text("aggregate_id"));
    // A diff hangs on the prompt that led to it, whose time is not its own.
    let time = provenance.time.or_else(|| time_in_column(row, "time_created").filter(|_| table == "part"));
    Some(Provenance { time, session: session.map(|id| first_ancestor(record, id)), ..provenance })
}

fn in_export(record: &RecordSite) -> Provenance {
    let message = record.item_of(record.json.get("messages"));
    let (info, part) = (message.get("info"), record.item_of(message.get("parts")));
    let provenance = match PartKind::of(part) {
        PartKind::Text => Provenance { time: parts::started(part), ..message_author(info).provenance() },
        PartKind::Other => {
            let in_diff = in_diff(record, info.get("summary").get("diffs"));
            return in_diff.unwrap_or(Provenance::echo_of(OriginKind::Unknown));
        }
        _ => in_part(record, part, None),
    };
    Provenance { time: provenance.time.or(info.get("time").get("created").epoch_milliseconds()), ..provenance }
}

fn in_part(record: &RecordSite, part: Json, message_id: Option<&str>) -> Provenance {
    let provenance = match PartKind::of(part) {
        PartKind::Call => return in_call(record, part),
        PartKind::Text => text_author(record, part, message_id).provenance(),
        PartKind::FileContent => Provenance::by(OriginKind::ToolOutput),
        PartKind::UserCallNote | PartKind::Injected => Provenance::by(OriginKind::Environment),
        PartKind::Reasoning => Provenance::by(OriginKind::Agent),
        PartKind::Attachment => Provenance::by(OriginKind::User),
        PartKind::Other => Provenance::echo_of(OriginKind::Unknown),
    };
    Provenance { time: parts::started(part), ..provenance }
}

fn text_author(record: &RecordSite, part: Json, message_id: Option<&str>) -> Author {
    if let Some(id) = message_id
        && let Some(row) = find(record, "message", id)
        && let Some(author) = database::with_data(&row, message_author)
    {
        let is_delegated = row.text("session_id").is_some_and(|id| parent(record, id).is_some());
        return if author == Author::User && is_delegated { Author::OtherAgent } else { author };
    }
    // Only what the model streams has a time of its own.
    if parts::started(part).is_some() { Author::Model } else { Author::User }
}

fn in_call(record: &RecordSite, part: Json) -> Provenance {
    let (state, changes) = (part.get("state"), parts::changes(part));
    let input = state.get("input");
    let is_quoted = [input, record.item_of(input.get("edits"))].iter().any(|edit| record.is_in(edit.get("oldString")));
    let provenance = match record.field_of(state).0.word() {
        "input" => Provenance::of_input(is_quoted),
        "raw" | "title" => Provenance::echo_of(OriginKind::Agent),
        _ if part.get("tool").word() == "question" => Provenance::by(OriginKind::User),
        "metadata" if !changes.is_empty() => Provenance::echo_of(line_author(record, state)),
        _ => Provenance::by(OriginKind::ToolOutput),
    };
    let ended = state.get("time").get("end").epoch_milliseconds().filter(|_| provenance.source != OriginKind::Agent);
    let file = match changes.as_slice() {
        [only] => Some(only.path.clone()),
        _ => input.get("filePath").string(),
    };
    let call = OriginCall {
        tool: part.get("tool").string().unwrap_or_default(),
        file,
        command: input.get("command").string(),
    };
    Provenance { time: ended.or(parts::started(part)), call: Some(call), ..provenance }
}

/// The client's account of what the agent changed: a patch, or each file before and after.
fn in_diff(record: &RecordSite, diffs: Json) -> Option<Provenance> {
    let diff = record.item_of(diffs);
    let call = OriginCall::on_file("edit", Some(diff.get("file").string()?));
    let source = if record.is_in(diff.get("after")) { OriginKind::Agent } else { line_author(record, diff) };
    Some(Provenance { call: Some(call), ..Provenance::echo_of(source) })
}

/// In a patch somewhere in `value`, an added line is the agent's and any other was in the file before.
fn line_author(record: &RecordSite, value: Json) -> OriginKind {
    if value.written_before(record.rest).is_some_and(patch::is_in_added_line) {
        OriginKind::Agent
    } else {
        OriginKind::ToolOutput
    }
}

fn first_ancestor(record: &RecordSite, id: &str) -> String {
    let ancestors = std::iter::successors(Some(id.to_owned()), |id| parent(record, id));
    ancestors.take(MAX_SUBAGENT_DEPTH).last().unwrap_or_default()
}

fn parent(record: &RecordSite, session: &str) -> Option<String> {
    find(record, "session", session)?.text("parent_id").map(str::to_owned)
}

fn find(record: &RecordSite, table: &str, id: &str) -> Option<TableRow> {
    record.database?.find(table, "id", id).ok()?
}
