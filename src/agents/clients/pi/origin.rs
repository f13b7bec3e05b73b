//! Who wrote each part of a pi record.

use super::classify::{MessageKind, message_in};
use super::{edits_in, file_in, spill_of};
use crate::agents::{OriginCall, OriginKind, Provenance, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    let message = message_in(record.json);
    let content = message.get("content");
    let provenance = match MessageKind::of(record.json) {
        MessageKind::Prompt => in_prompt(record, record.item_of(content).get("text").or(content)),
        MessageKind::Reply => in_reply(record, record.item_of(content)),
        MessageKind::ToolResult => {
            Provenance { call_id: message.get("toolCallId").string(), ..Provenance::by(OriginKind::ToolOutput) }
        }
        MessageKind::ShellCommand if record.is_in(message.get("command")) => Provenance::by(OriginKind::User),
        MessageKind::ShellCommand => {
            Provenance { call: own_command(message), ..Provenance::by(OriginKind::ToolOutput) }
        }
        MessageKind::Extension => Provenance::by(OriginKind::Environment),
        MessageKind::Other => Provenance::echo_of(OriginKind::Unknown),
    };
    Some(Provenance { time: record.json.get("timestamp").time(), ..provenance })
}

pub fn follow(line: Json, id: &str) -> Option<Provenance> {
    let message = line.get("message");
    let mut provenance = Provenance { time: line.get("timestamp").time(), ..Provenance::default() };
    if let Some(call) = message.get("content").items().find(|block| block.get("id").word() == id) {
        provenance.call = Some(call_in(call));
    } else {
        spill_of(message).filter(|path| path.contains(id))?;
        (provenance.call, provenance.call_id) = (own_command(message), message.get("toolCallId").string());
    }
    Some(provenance)
}

/// The client puts the files named on its command line into the prompt.
fn in_prompt(record: &RecordSite, text: Json) -> Provenance {
    let before = text.written_before(record.rest).unwrap_or_default();
    let Some((_, file)) = before.rsplit_once(r#"<file name=\""#).filter(|(_, file)| !file.contains("</file>")) else {
        return Provenance::by(OriginKind::User);
    };
    let file = file.split_once(r#"\">"#).map(|(name, _)| name.to_owned());
    Provenance { call: Some(OriginCall::on_file("read", file)), ..Provenance::by(OriginKind::ToolOutput) }
}

fn in_reply(record: &RecordSite, block: Json) -> Provenance {
    let arguments = block.get("arguments");
    let provenance = Provenance::of_input(edits_in(arguments).any(|edit| record.is_in(edit.get("oldText"))));
    Provenance { call: arguments.exists().then(|| call_in(block)), ..provenance }
}

fn own_command(message: Json) -> Option<OriginCall> {
    message.get("command").text().map(|command| OriginCall::typed(&command))
}

fn call_in(call: Json) -> OriginCall {
    let (tool, arguments) = (call.get("name").word().to_owned(), call.get("arguments"));
    OriginCall { tool, file: file_in(arguments), command: arguments.get("command").string() }
}
