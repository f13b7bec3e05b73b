//! Who wrote each part of a Cline record. Only a conversation is an original: all else repeats it.

use super::calls::{self, ToolRequest};
use super::classify::{BlockKind, is_summary, text_author};
use crate::agents::author::Author;
use crate::agents::values::time_in;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordCell, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    let root = record.json;
    if let Some(cell) = record.cell {
        return in_cell(cell);
    }
    let (key, value) = record.field_of(root);
    let provenance = match key.word() {
        "messages" if record.file.holds == HistoryKind::Transcript => return Some(in_conversation(record, value)),
        "prompt" => Provenance::echo_of(OriginKind::User),
        "metadata" if record.is_in(value.get("title")) => Provenance::echo_of(OriginKind::User),
        "system_prompt" | "metadata" => Provenance::echo_of(OriginKind::Environment),
        // The log of events for hooks.
        "tool_result" if record.is_in(value.get("output")) => Provenance::echo_of(OriginKind::ToolOutput),
        "tool_call" | "turn" => Provenance::echo_of(OriginKind::Agent),
        _ => return None,
    };
    let time = time_in(root.get("ts"));
    Some(Provenance { time, session: root.get("sessionContext").get("rootSessionId").string(), ..provenance })
}

fn in_conversation(record: &RecordSite, messages: Json) -> Provenance {
    let message = record.item_of(messages);
    let block = calls::each(message.get("content")).find(|&block| record.is_in(block)).unwrap_or_default();
    let provenance = match BlockKind::of(block) {
        _ if is_summary(message) || !block.exists() => Provenance::echo_of(OriginKind::Unknown),
        BlockKind::Call => in_call(record, block),
        BlockKind::CallResult => in_result(record, messages, block),
        BlockKind::File => {
            let call = OriginCall::on_file("read_files", block.get("path").string());
            Provenance { call: Some(call), ..Provenance::by(OriginKind::ToolOutput) }
        }
        BlockKind::Text | BlockKind::Other => match text_author(message, block.get("text").or(block).word()) {
            Author::User if record.json.get("agent").word() != "lead" => Author::OtherAgent.provenance(),
            author => author.provenance(),
        },
    };
    Provenance { time: message.get("ts").epoch_milliseconds(), ..provenance }
}

fn in_call(record: &RecordSite, block: Json) -> Provenance {
    let input = block.get("input");
    let index = input.get("commands").items().position(|command| record.is_in(command));
    let provenance = Provenance::of_input(record.is_in(input.get("old_text")));
    Provenance { call: Some(call_in(block, index)), ..provenance }
}

fn in_result(record: &RecordSite, messages: Json, block: Json) -> Provenance {
    let blocks = messages.items().flat_map(|message| message.get("content").items());
    // Some providers use an id again, so the nearest call counts.
    let earlier = blocks.take_while(|&it| !record.is_in(it));
    let call = earlier.filter(|it| it.get("id").word() == block.get("tool_use_id").word()).last().unwrap_or_default();
    if call.get("name").word() == "ask_question" {
        return Provenance::by(OriginKind::User);
    }
    let index = block.get("content").items().position(|outcome| record.is_in(outcome));
    Provenance { call: call.exists().then(|| call_in(call, index)), ..Provenance::by(OriginKind::ToolOutput) }
}

/// The request at `index` of a call, or its only one.
fn call_in(block: Json, index: Option<usize>) -> OriginCall {
    let requests = calls::requests(block);
    let index = index.or((requests.len() == 1).then_some(0));
    let (file, command) = match index.and_then(|index| requests.into_iter().nth(index)) {
        Some(ToolRequest::Command(text)) => (None, Some(text)),
        Some(ToolRequest::Read(path)) => (Some(path), None),
        Some(ToolRequest::Write(change)) => (Some(change.path), None),
        _ => (None, None),
    };
    OriginCall { tool: block.get("name").string().unwrap_or_default(), file, command }
}

fn in_cell(RecordCell { table, column, row }: RecordCell) -> Option<Provenance> {
    let (source, session) = match (table, column) {
        ("sessions", _) if row.text("is_subagent") == Some("1") => (OriginKind::Agent, row.text("parent_session_id")),
        ("sessions" | "indexed_sessions", "prompt" | "metadata_json" | "title") => {
            (OriginKind::User, row.text("session_id"))
        }
        // The search index keeps its columns by number: the session first, the role fourth.
        ("session_search_content", _) => match row.text("c3")? {
            "assistant" => (OriginKind::Agent, row.text("c0")),
            _ if row.text(column)?.starts_with("tool_result") => (OriginKind::ToolOutput, row.text("c0")),
            _ => (OriginKind::User, row.text("c0")),
        },
        _ => (OriginKind::Unknown, row.text("session_id")),
    };
    Some(Provenance { session: session.map(str::to_owned), ..Provenance::echo_of(source) })
}
