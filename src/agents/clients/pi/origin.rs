//! Who wrote each part of a pi record.

use super::{edits_in, file_in, spill_of};
use crate::agents::{Call, Entry, Record, Source};
use crate::formats::Json;

pub fn entry(record: &Record) -> Option<Entry> {
    let message = record.json.get("message");
    let content = message.get("content");
    let entry = match message.get("role").word() {
        "user" => in_prompt(record, record.item_of(content).get("text").or(content)),
        "assistant" => in_reply(record, record.item_of(content)),
        "toolResult" => Entry { call_id: message.get("toolCallId").string(), ..Entry::by(Source::ToolOutput) },
        "bashExecution" if record.is_in(message.get("command")) => Entry::by(Source::User),
        "bashExecution" => Entry { call: own_command(message), ..Entry::by(Source::ToolOutput) },
        "custom" | "hookMessage" => Entry::by(Source::Environment),
        _ if record.json.get("type").word() == "custom_message" => Entry::by(Source::Environment),
        _ => Entry::echo_of(Source::Unknown),
    };
    Some(Entry { time: record.json.get("timestamp").time(), ..entry })
}

pub fn follow(line: Json, id: &str) -> Option<Entry> {
    let message = line.get("message");
    let mut entry = Entry { time: line.get("timestamp").time(), ..Entry::default() };
    if let Some(call) = message.get("content").items().find(|block| block.get("id").word() == id) {
        entry.call = Some(call_in(call));
    } else {
        spill_of(message).filter(|path| path.contains(id))?;
        (entry.call, entry.call_id) = (own_command(message), message.get("toolCallId").string());
    }
    Some(entry)
}

/// The client puts the files named on its command line into the prompt.
fn in_prompt(record: &Record, text: Json) -> Entry {
    let before = text.written_before(record.rest).unwrap_or_default();
    let Some((_, file)) = before.rsplit_once(r#"<file name=\""#).filter(|(_, file)| !file.contains("</file>")) else {
        return Entry::by(Source::User);
    };
    let file = file.split_once(r#"\">"#).map(|(name, _)| name.to_owned());
    Entry { call: Some(Call::on_file("read", file)), ..Entry::by(Source::ToolOutput) }
}

fn in_reply(record: &Record, block: Json) -> Entry {
    let arguments = block.get("arguments");
    let entry = Entry::of_input(edits_in(arguments).any(|edit| record.is_in(edit.get("oldText"))));
    Entry { call: arguments.exists().then(|| call_in(block)), ..entry }
}

fn own_command(message: Json) -> Option<Call> {
    message.get("command").text().map(|command| Call::typed(&command))
}

fn call_in(call: Json) -> Call {
    let (tool, arguments) = (call.get("name").word().to_owned(), call.get("arguments"));
    Call { tool, file: file_in(arguments), command: arguments.get("command").string() }
}
