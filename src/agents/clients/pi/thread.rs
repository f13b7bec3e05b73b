//! Turns pi's records into events.

use std::path::Path;

use super::classify::{MessageKind, message_in};
use super::{edits_in, file_in, is_header, spill_of};
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::copies::{Fidelity, Kept};
use crate::agents::existing_files::ExistingFiles;
use crate::agents::session::{Action, Actor, Ending, ToolKind, WriteKind};
use crate::agents::values::as_exit_code;
use crate::agents::{number_after, recorded_path, replacements, text_of};
use crate::formats::Json;
use crate::shell::ShellKind;

/// On Windows too, where it needs Git Bash.
const SHELL: Option<ShellKind> = Some(ShellKind::Posix);

/// Any other tool is an extension's.
const OWN_TOOLS: [&str; 7] = ["bash", "read", "write", "edit", "grep", "find", "ls"];

/// `temp` is the folder in which long output is kept.
pub fn add_line(builder: &mut SessionBuilder, line: Json, temp: &Path, existing_files: &mut ExistingFiles) {
    builder.at(line.get("timestamp").time());
    if is_header(line) {
        builder.move_to(line.get("cwd"));
    } else if line.get("type").word() == "session_info" {
        builder.name_session(line.get("name").string());
    }
    let message = message_in(line);
    let content = message.get("content");
    match MessageKind::of(line) {
        MessageKind::Prompt => drop(builder.message(Actor::User, text_of(content))),
        MessageKind::Reply => {
            builder.message(Actor::Agent, text_of(content));
            for call in content.items().filter(|block| block.get("type").word() == "toolCall") {
                let event = add_call(builder, call);
                builder.expect_result(call.get("id").word(), [event]);
            }
        }
        MessageKind::ToolResult => {
            add_nested_calls(builder, message, existing_files);
            for event in builder.events_of(message.get("toolCallId").word()) {
                add_result(builder, event, message, temp);
                if !message.get("isError").is_true() {
                    existing_files.note(builder, event);
                    builder.keep(event, || read_in(message));
                }
            }
        }
        MessageKind::ShellCommand => {
            let event =
                builder.command_in(SHELL, Actor::User, message.get("command").string().unwrap_or_default(), None);
            let output = message.get("output").string().unwrap_or_default();
            let reply = match message.get("cancelled").is_true() {
                true => CommandResult::unfinished(Ending::Interrupted, output),
                false => CommandResult::finished(message.get("exitCode").number().and_then(as_exit_code), output),
            };
            reply_in_full(builder, event, reply, message, temp);
        }
        MessageKind::Extension | MessageKind::Other => {
            builder.message(Actor::Client, text_of(message.get("summary").or(content)));
        }
    }
}

/// The text that a read gave, unless it ends with a note on what was left out.
fn read_in(result: Json) -> Option<Kept> {
    let text = Some(text_of(result.get("content"))).filter(|_| result.get("toolName").word() == "read")?;
    let is_part = text.lines().next_back().is_some_and(|line| line.starts_with('[') && line.contains("offset="));
    (!is_part && !result.get("details").exists()).then_some(Kept::Text(text, Fidelity::Displayed))
}

fn add_call(builder: &mut SessionBuilder, call: Json) -> EventHandle {
    let (name, arguments) = (call.get("name").word(), call.get("arguments"));
    let file = file_in(arguments).map(|file| builder.resolve(&file));
    match (name, arguments.get("command").string(), file) {
        ("bash", Some(command), _) => builder.command_in(SHELL, Actor::Agent, command, None),
        ("read", _, Some(file)) => builder.add(Actor::Agent, Action::Read(file)),
        ("powershell", Some(command), _) => {
            builder.command_in(Some(ShellKind::POWERSHELL), Actor::Agent, command, None)
        }
        ("write", _, Some(file)) => {
            builder.write(Actor::Agent, file, WriteKind::Created, arguments.get("content").string())
        }
        ("edit", _, Some(file)) => {
            let added: Vec<_> = edits_in(arguments).filter_map(|edit| edit.get("newText").text()).collect();
            let event = builder.write(Actor::Agent, file, WriteKind::Edited, Some(added.join("\n")));
            builder.set_replacements(event, replacements::in_arguments(arguments));
            event
        }
        _ => builder.tool_of_kind(Actor::Agent, name, ToolKind::among(&OWN_TOOLS, name, arguments), arguments),
    }
}

/// The calls that a tool made itself, as a script does. Their results are not stored.
fn add_nested_calls(builder: &mut SessionBuilder, result: Json, existing_files: &mut ExistingFiles) {
    for call in result.get("nestedCalls").get("calls").items() {
        let (event, status) = (add_call(builder, call), call.get("status").word());
        if let Some(write) = builder.write_mut(event) {
            write.succeeded = matches!(status, "ok" | "error").then_some(status == "ok");
        } else if let Some(command) = builder.command_mut(event) {
            command.store_keeps_results = false;
        }
        if status == "ok" {
            existing_files.note(builder, event);
        }
    }
}

fn add_result(builder: &mut SessionBuilder, event: EventHandle, message: Json, temp: &Path) {
    let is_error = message.get("isError");
    if let Some(write) = builder.write_mut(event) {
        write.succeeded = Some(!is_error.is_true());
    } else if builder.command_mut(event).is_some() {
        reply_in_full(builder, event, shell_reply(&text_of(message.get("content")), is_error), message, temp);
    } else {
        builder.tool_result(event, Some(!is_error.is_true()), || text_of(message.get("content")));
    }
}

/// Every exit code but 0 makes the result an error, whose last line gives the code.
fn shell_reply(text: &str, is_error: Json) -> CommandResult {
    let text = text.trim_end();
    let (output, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
    if !is_error.is_true() && !text.starts_with("Command failed") {
        CommandResult::finished(is_error.is_false().then_some(0), text)
    } else if last_line.starts_with("Command exited with code ") {
        CommandResult::finished(number_after(last_line, "code "), output.trim_end())
    } else if last_line.starts_with("Command ") || last_line.ends_with("aborted") {
        CommandResult::unfinished(Ending::Interrupted, output.trim_end())
    } else {
        // An extension that blocks a call gives a reason in its own words.
        CommandResult::unfinished(Ending::Denied, text)
    }
}

fn reply_in_full(
    builder: &mut SessionBuilder,
    event: EventHandle,
    mut reply: CommandResult,
    message: Json,
    temp: &Path,
) {
    if let Some(spill) = spill_of(message).map(|path| recorded_path::resolve(&path, None)) {
        let name = spill.file_name().filter(|name| name.to_string_lossy().starts_with("pi-"));
        let whole = name.and_then(|name| builder.read_side_file(&temp.join(name), temp));
        (reply.output, reply.output_is_cut) = whole.unwrap_or((reply.output, true));
    }
    builder.reply(event, reply);
}
