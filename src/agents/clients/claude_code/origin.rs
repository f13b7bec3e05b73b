//! Who wrote each part of a Claude Code record.

use jiff::Timestamp;

use super::classify::{UserText, reply_author};
use crate::agents::author::Author;
use crate::agents::values::time_in;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordSite, tagged};
use crate::formats::Json;

/// How a tool's result begins that carries the person's words.
const ANSWERS: [&str; 2] = ["User has answered", "The user doesn't want to proceed"];

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    let line = record.json;
    let provenance = if record.file.holds == HistoryKind::PromptHistory {
        Provenance::by(OriginKind::User)
    } else {
        in_line(record, line)?
    };
    Some(Provenance {
        time: time_of(line),
        session: line.get("sessionId").or(line.get("session_id")).string(),
        ..provenance
    })
}

pub fn follow(line: Json, id: &str) -> Option<Provenance> {
    let content = line.get("message").get("content");
    let block = |key: &str| content.items().find(|block| block.get(key).word() == id);
    let mut provenance =
        Provenance { time: time_of(line), session: line.get("sessionId").string(), ..Provenance::default() };
    if let Some(block) = block("id") {
        provenance.call = Some(call_in(block));
    } else if line.get("uuid").word() == id {
        provenance.call = Some(OriginCall::typed(tagged(&content.text()?, "bash-input")?));
    } else if let Some(file) = file_backed_up_as(line, id) {
        provenance.call = Some(OriginCall::on_file("Edit", Some(file)));
    } else if !line.get("pastedContents").exists() {
        // The first result that names a side file is that of the call which made it.
        provenance.call_id = Some(content.items().find_map(|block| block.get("tool_use_id").string())?);
    }
    Some(provenance)
}

fn in_line(record: &RecordSite, line: Json) -> Option<Provenance> {
    let (key, value) = record.field_of(line);
    Some(match (line.get("type").word(), key.word()) {
        ("assistant", "message") if reply_author(line) == Author::Client => Author::Client.provenance(),
        ("assistant", "message") => in_reply(record, record.item_of(value.get("content"))),
        ("user", "message") => in_message(record, line, value.get("content")),
        ("user", "toolUseResult" | "tool_use_result") => in_details(record, line, value),
        ("attachment", "attachment") => in_attachment(record, value),
        ("progress", "data") if value.get("message").is_object() => {
            Provenance { is_echo: true, ..in_line(record, value.get("message"))? }
        }
        ("progress", "data") if value.get("type").word() == "bash_progress" => {
            Provenance { call_id: line.get("parentToolUseID").string(), ..Provenance::by(OriginKind::ToolOutput) }
        }
        ("queue-operation", "content") | ("last-prompt", "lastPrompt") => {
            Provenance { is_echo: true, ..in_text(record, line, value) }
        }
        ("call-started", "input") => Provenance { call: Some(call_in(line)), ..Provenance::echo_of(OriginKind::Agent) },
        ("declined-call", "call") => {
            Provenance { call: Some(call_in(value)), ..Provenance::echo_of(OriginKind::Agent) }
        }
        ("system", "content") if line.get("subtype").word() == "local_command" => in_text(record, line, value),
        ("system", _) | (_, "cwd" | "gitBranch") => Provenance::echo_of(OriginKind::Environment),
        _ => Provenance::echo_of(OriginKind::Unknown),
    })
}

fn in_reply(record: &RecordSite, block: Json) -> Provenance {
    let input = block.get("input");
    let call = input.exists().then(|| call_in(block));
    let is_quoted = [input, record.item_of(input.get("edits"))].iter().any(|edit| record.is_in(edit.get("old_string")));
    // A tool that the service runs itself answers within the reply.
    let is_result = block.get("type").word().ends_with("tool_result");
    let provenance = if is_result { Provenance::by(OriginKind::ToolOutput) } else { Provenance::of_input(is_quoted) };
    Provenance { call, ..provenance }
}

fn in_message(record: &RecordSite, line: Json, content: Json) -> Provenance {
    let block = record.item_of(content);
    if block.get("type").word() != "tool_result" {
        return in_text(record, line, block.get("text").or(content));
    }
    if ANSWERS.iter().any(|opening| block.get("content").word().starts_with(opening)) {
        return Provenance::by(OriginKind::User);
    }
    Provenance { call_id: block.get("tool_use_id").string(), ..Provenance::by(OriginKind::ToolOutput) }
}

/// The client's fuller copy of a result, which also repeats the call's input.
fn in_details(record: &RecordSite, line: Json, details: Json) -> Provenance {
    let call_id = line.get("message").get("content").items().find_map(|block| block.get("tool_use_id").string());
    let provenance = match record.field_of(details).0.word() {
        "answers" => return Provenance::by(OriginKind::User),
        "newString" | "newTodos" | "oldTodos" | "prompt" | "plan" | "command" => Provenance::echo_of(OriginKind::Agent),
        "content" if matches!(details.get("type").word(), "create" | "update") => {
            Provenance::echo_of(OriginKind::Agent)
        }
        _ => Provenance::by(OriginKind::ToolOutput),
    };
    Provenance { call_id, ..provenance }
}

fn in_attachment(record: &RecordSite, attachment: Json) -> Provenance {
    match attachment.get("type").word() {
        "queued_command" => {
            let prompt = attachment.get("prompt");
            in_text(record, attachment, record.item_of(prompt).get("text").or(prompt))
        }
        // The client reads a file that the person mentions, and again one that has changed.
        "file" | "edited_text_file" | "already_read_file" => {
            let call = OriginCall::on_file("Read", attachment.get("filename").string());
            Provenance { call: Some(call), ..Provenance::by(OriginKind::ToolOutput) }
        }
        "nested_memory" | "instructions" | "session_context" | "selected_lines_in_ide" => {
            Provenance::by(OriginKind::Environment)
        }
        _ => Provenance::echo_of(OriginKind::Environment),
    }
}

/// Text with the role "user". `line` holds the marks that the client put on it.
fn in_text(record: &RecordSite, line: Json, text: Json) -> Provenance {
    let before = text.written_before(record.rest).unwrap_or_default();
    let is_in_reminder = before.rfind("<system-reminder>") > before.rfind("</system-reminder>");
    // A reminder can stand anywhere in a prompt, and covers only what is between its tags.
    let kind = match UserText::of(text.word()) {
        kind @ (UserText::ShellOutput | UserText::Injected(_)) => kind,
        _ if is_in_reminder => UserText::Reminder,
        _ => UserText::Plain,
    };
    let author = kind.author(line);
    let mut provenance = author.provenance();
    if author == Author::Tool {
        provenance.call_id = tagged(text.word(), "tool-use-id").map(str::to_owned).or(line.get("parentUuid").string());
    }
    provenance
}

fn call_in(block: Json) -> OriginCall {
    let input = block.get("input");
    OriginCall {
        tool: block.get("name").string().unwrap_or_default(),
        file: input.get("file_path").or(input.get("notebook_path")).or(input.get("path")).string(),
        command: input.get("command").string(),
    }
}

fn file_backed_up_as(line: Json, name: &str) -> Option<String> {
    let listed = line.get("snapshot").get("trackedFileBackups").fields();
    let mut backups = listed.chain([(line.get("trackingPath"), line.get("backup"))]);
    backups.find(|(_, backup)| backup.get("backupFileName").word() == name)?.0.string()
}

/// The prompt history counts milliseconds.
fn time_of(line: Json) -> Option<Timestamp> {
    time_in(line.get("timestamp").or(line.get("snapshot").get("timestamp")))
}
