//! Who wrote each part of a message, of a conversation, of a checkpoint and of the log of prompts.

use super::classify::{injected_by, message_author};
use super::conversation::{calls_in, messages_in, response_to};
use super::{ATTACHED_FILES, OWN_COMMAND_RESULT, file_in, own_command};
use crate::agents::author::Author;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordSite};
use crate::formats::Json;

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    let json = record.json;
    if record.file.holds == HistoryKind::PromptHistory {
        let prompt = record.item_of(json);
        let (time, session) = (prompt.get("timestamp").time(), prompt.get("sessionId").string());
        return prompt.exists().then(|| Provenance { time, session, ..Provenance::by(OriginKind::User) });
    }
    if let Some(message) = messages_in(json).find(|&message| record.is_in(message)) {
        let provenance = in_message(record, message);
        let time = provenance.time.or(message.get("timestamp").time());
        return Some(Provenance { time, is_echo: provenance.is_echo || json.get("$set").exists(), ..provenance });
    }
    let turn = record.item_of(json.get("clientHistory").or(json.get("history")).or(json));
    let author = if turn.get("role").text()? == "model" { Author::Model } else { Author::User };
    Some(Provenance { is_echo: true, ..in_parts(record, turn.get("parts"), author) })
}

/// The call that has this id, or whose result names a file after it.
pub fn follow(record: Json, id: &str) -> Option<Provenance> {
    let call = calls_in(record).find(|&call| call.get("id").word() == id || mentions(response_to(call), id))?;
    Some(Provenance { call: Some(call_in(call)), time: call.get("timestamp").time(), ..Provenance::default() })
}

pub fn mentions(response: Json, name: &str) -> bool {
    response.get("output").or(response.get("error")).word().contains(name)
}

fn in_message(record: &RecordSite, message: Json) -> Provenance {
    let (key, value) = record.field_of(message);
    match (key.word(), message_author(message)) {
        ("toolCalls", _) => in_call(record, record.item_of(value)),
        ("thoughts", _) => Provenance::by(OriginKind::Agent),
        (_, Author::Client) => Provenance::echo_of(OriginKind::Environment),
        (_, author) => in_parts(record, value, author),
    }
}

fn in_call(record: &RecordSite, call: Json) -> Provenance {
    let provenance = match record.field_of(call).0.word() {
        "result" | "resultDisplay" => {
            Provenance { time: call.get("timestamp").time(), ..Provenance::by(OriginKind::ToolOutput) }
        }
        "args" => Provenance::of_input(record.is_in(call.get("args").get("old_string"))),
        _ => Provenance::echo_of(OriginKind::Unknown),
    };
    Provenance { call: Some(call_in(call)), ..provenance }
}

/// `content` is a string or a list of parts, and `author` is whose it is by its role.
pub fn in_parts(record: &RecordSite, content: Json, author: Author) -> Provenance {
    let part = record.item_of(content).or(content);
    let (call, result, text) = (part.get("functionCall"), part.get("functionResponse"), part.get("text").or(part));
    if call.exists() {
        in_call(record, call)
    } else if result.get("name").word().starts_with("ask_user") {
        Provenance::by(OriginKind::User)
    } else if result.exists() {
        Provenance { call_id: result.get("id").string(), ..Provenance::by(OriginKind::ToolOutput) }
    } else if let Some(injector) = injected_by(text.word()) {
        injector.provenance()
    } else {
        let call = printed_by(content.written_before(record.rest).unwrap_or_default(), text);
        let author = if call.is_some() { Author::Tool } else { author };
        Provenance { call, ..author.provenance() }
    }
}

/// What put the text that follows `before` in a prompt, if it was not typed.
fn printed_by(before: &str, text: Json) -> Option<OriginCall> {
    if let Some((_, files)) = before.split_once(ATTACHED_FILES) {
        let heading = files.rsplit_once("Content from ").and_then(|(_, rest)| rest.split_once(r":\n"));
        let file = heading.map(|(file, _)| file.trim_start_matches('@').to_owned());
        return Some(OriginCall::on_file("read_many_files", file));
    }
    if !before.contains(OWN_COMMAND_RESULT) {
        return None;
    }
    own_command(&text.text()?).map(|(command, _)| OriginCall::typed(command))
}

pub fn call_in(call: Json) -> OriginCall {
    let (tool, args) = (call.get("name").word().to_owned(), call.get("args"));
    OriginCall { tool, file: file_in(args), command: args.get("command").string() }
}
