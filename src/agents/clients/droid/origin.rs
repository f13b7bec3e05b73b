//! Who wrote each part of a Droid record.

use super::classify::{author, is_typed_command};
use super::{blocks_of, thread};
use crate::agents::author::Author;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordSite, patch};
use crate::formats::{Json, Parsed};

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    if record.file.holds != HistoryKind::Transcript {
        return None;
    }
    let message = record.json.get("message");
    let content = message.get("content");
    let block = record.item_of(content).or(content);
    let provenance = match author(message, block) {
        // Titles, summaries and a second copy of the reasoning repeat what stands elsewhere.
        _ if !record.is_in(content) => Provenance::echo_of(OriginKind::Unknown),
        Author::Tool => Provenance { call_id: block.get("tool_use_id").string(), ..Author::Tool.provenance() },
        Author::Model if block.get("input").exists() => in_call(record, block),
        Author::User => in_typed_command(record, block.get("text").or(block)).unwrap_or(Author::User.provenance()),
        writer => writer.provenance(),
    };
    Some(Provenance { time: record.json.get("timestamp").time(), ..provenance })
}

pub fn follow(line: Json, id: &str) -> Option<Provenance> {
    let mut provenance = Provenance { time: line.get("timestamp").time(), ..Provenance::default() };
    if let Some(call) = blocks_of(line).find(|block| block.get("id").word() == id) {
        provenance.call = Some(call_in(call));
    } else {
        let mut results = blocks_of(line).filter(|block| block.get("content").word().contains(id));
        provenance.call_id = Some(results.find_map(|result| result.get("tool_use_id").string())?);
    }
    Some(provenance)
}

fn in_call(record: &RecordSite, call: Json) -> Provenance {
    let input = call.get("input");
    let patch = input.get("input").or(input.get("patch")).written_before(record.rest);
    let is_old_line = call.get("name").word() == "ApplyPatch" && patch.is_some_and(|it| !patch::is_in_added_line(it));
    let provenance = Provenance::of_input(is_old_line || record.is_in(input.get("old_str")));
    Provenance { call: Some(call_in(call)), ..provenance }
}

/// For a place in the output of a command that the person ran.
fn in_typed_command(record: &RecordSite, text: Json) -> Option<Provenance> {
    let result = text.text().filter(|text| is_typed_command(text))?;
    text.written_before(record.rest).filter(|before| before.contains(r#"\"stdout\":"#))?;
    let command = Parsed::whole(&result)?.root().get("command").string()?;
    Some(Provenance { call: Some(OriginCall::typed(&command)), ..Author::Tool.provenance() })
}

fn call_in(call: Json) -> OriginCall {
    let input = call.get("input");
    let file = input.get("file_path").string().or_else(|| match thread::changes(call).as_slice() {
        [only] => Some(only.path.clone()),
        _ => None,
    });
    OriginCall { tool: call.get("name").word().to_owned(), file, command: input.get("command").string() }
}
