//! Who wrote each part of a Claude Code record.

use jiff::Timestamp;

use super::thread::is_injected;
use crate::agents::values::time_in;
use crate::agents::{Call, Entry, Holds, Record, Source, tagged};
use crate::formats::Json;

/// How text begins that has the role "user" and was not typed, with where it comes from. `Unknown` repeats something.
const UNTYPED_TEXT: [(&str, Source); 9] = [
    ("<bash-stdout>", Source::ToolOutput),
    ("<bash-stderr>", Source::ToolOutput),
    ("<local-command-std", Source::ToolOutput),
    ("<task-notification>", Source::ToolOutput),
    ("<bash-notification>", Source::ToolOutput),
    ("<teammate-message", Source::Agent),
    ("<user-prompt-submit-hook>", Source::Environment),
    ("<ide_", Source::Environment),
    ("This session is being continued from", Source::Unknown),
];

/// How a tool's result begins that carries the person's words.
const ANSWERS: [&str; 2] = ["User has answered", "The user doesn't want to proceed"];

pub fn entry(record: &Record) -> Option<Entry> {
    let line = record.json;
    let entry =
        if record.file.holds == Holds::PromptHistory { Entry::by(Source::User) } else { in_line(record, line)? };
    Some(Entry { time: time_of(line), session: line.get("sessionId").or(line.get("session_id")).string(), ..entry })
}

pub fn follow(line: Json, id: &str) -> Option<Entry> {
    let content = line.get("message").get("content");
    let block = |key: &str| content.items().find(|block| block.get(key).word() == id);
    let mut entry = Entry { time: time_of(line), session: line.get("sessionId").string(), ..Entry::default() };
    if let Some(block) = block("id") {
        entry.call = Some(call_in(block));
    } else if line.get("uuid").word() == id {
        entry.call = Some(Call::typed(tagged(&content.text()?, "bash-input")?));
    } else if let Some(file) = file_backed_up_as(line, id) {
        entry.call = Some(Call::on_file("Edit", Some(file)));
    } else if !line.get("pastedContents").exists() {
        // The first result that names a side file is that of the call which made it.
        entry.call_id = Some(content.items().find_map(|block| block.get("tool_use_id").string())?);
    }
    Some(entry)
}

fn in_line(record: &Record, line: Json) -> Option<Entry> {
    let (key, value) = record.field_of(line);
    Some(match (line.get("type").word(), key.word()) {
        ("assistant", "message") => in_reply(record, record.item_of(value.get("content"))),
        ("user", "message") => in_message(record, line, value.get("content")),
        ("user", "toolUseResult" | "tool_use_result") => in_details(record, line, value),
        ("attachment", "attachment") => in_attachment(record, value),
        ("progress", "data") if value.get("message").is_object() => {
            Entry { is_echo: true, ..in_line(record, value.get("message"))? }
        }
        ("progress", "data") if value.get("type").word() == "bash_progress" => {
            Entry { call_id: line.get("parentToolUseID").string(), ..Entry::by(Source::ToolOutput) }
        }
        ("queue-operation", "content") | ("last-prompt", "lastPrompt") => {
            Entry { is_echo: true, ..in_text(record, line, value) }
        }
        ("call-started", "input") => Entry { call: Some(call_in(line)), ..Entry::echo_of(Source::Agent) },
        ("declined-call", "call") => Entry { call: Some(call_in(value)), ..Entry::echo_of(Source::Agent) },
        ("system", "content") if line.get("subtype").word() == "local_command" => in_text(record, line, value),
        ("system", _) | (_, "cwd" | "gitBranch") => Entry::echo_of(Source::Environment),
        _ => Entry::echo_of(Source::Unknown),
    })
}

fn in_reply(record: &Record, block: Json) -> Entry {
    let input = block.get("input");
    let call = input.exists().then(|| call_in(block));
    let is_quoted = [input, record.item_of(input.get("edits"))].iter().any(|edit| record.is_in(edit.get("old_string")));
    // A tool that the service runs itself answers within the reply.
    let is_result = block.get("type").word().ends_with("tool_result");
    let entry = if is_result { Entry::by(Source::ToolOutput) } else { Entry::of_input(is_quoted) };
    Entry { call, ..entry }
}

fn in_message(record: &Record, line: Json, content: Json) -> Entry {
    let block = record.item_of(content);
    if block.get("type").word() != "tool_result" {
        return in_text(record, line, block.get("text").or(content));
    }
    if ANSWERS.iter().any(|opening| block.get("content").word().starts_with(opening)) {
        return Entry::by(Source::User);
    }
    Entry { call_id: block.get("tool_use_id").string(), ..Entry::by(Source::ToolOutput) }
}

/// The client's fuller copy of a result, which also repeats the call's input.
fn in_details(record: &Record, line: Json, details: Json) -> Entry {
    let call_id = line.get("message").get("content").items().find_map(|block| block.get("tool_use_id").string());
    let entry = match record.field_of(details).0.word() {
        "answers" => return Entry::by(Source::User),
        "newString" | "newTodos" | "oldTodos" | "prompt" | "plan" | "command" => Entry::echo_of(Source::Agent),
        "content" if matches!(details.get("type").word(), "create" | "update") => Entry::echo_of(Source::Agent),
        _ => Entry::by(Source::ToolOutput),
    };
    Entry { call_id, ..entry }
}

fn in_attachment(record: &Record, attachment: Json) -> Entry {
    match attachment.get("type").word() {
        "queued_command" => {
            let prompt = attachment.get("prompt");
            in_text(record, attachment, record.item_of(prompt).get("text").or(prompt))
        }
        // The client reads a file that the person mentions, and again one that has changed.
        "file" | "edited_text_file" | "already_read_file" => {
            let call = Call::on_file("Read", attachment.get("filename").string());
            Entry { call: Some(call), ..Entry::by(Source::ToolOutput) }
        }
        "nested_memory" | "instructions" | "session_context" | "selected_lines_in_ide" => {
            Entry::by(Source::Environment)
        }
        _ => Entry::echo_of(Source::Environment),
    }
}

/// Text with the role "user". `line` holds the marks that the client put on it.
fn in_text(record: &Record, line: Json, text: Json) -> Entry {
    let before = text.written_before(record.rest).unwrap_or_default();
    let is_reminder = before.rfind("<system-reminder>") > before.rfind("</system-reminder>");
    let untyped = UNTYPED_TEXT.iter().find(|(opening, _)| text.word().trim_start().starts_with(opening));
    match untyped.map(|&(_, source)| source) {
        _ if line.get("isCompactSummary").is_true() => Entry::echo_of(Source::Unknown),
        Some(Source::Unknown) => Entry::echo_of(Source::Unknown),
        Some(Source::ToolOutput) => {
            let call_id = tagged(text.word(), "tool-use-id").map(str::to_owned).or(line.get("parentUuid").string());
            Entry { call_id, ..Entry::by(Source::ToolOutput) }
        }
        Some(source) => Entry::by(source),
        None if is_reminder || is_injected(line) => Entry::by(Source::Environment),
        None if line.get("isSidechain").is_true() || line.get("parent_tool_use_id").exists() => {
            Entry::by(Source::Agent)
        }
        None => Entry::by(Source::User),
    }
}

fn call_in(block: Json) -> Call {
    let input = block.get("input");
    Call {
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
