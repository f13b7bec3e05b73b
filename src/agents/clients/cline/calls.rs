//! What a tool call asks for. One call can run several commands, or read several files.

use crate::agents::patch::{self, FileChange};
use crate::agents::replacements;
use crate::agents::session::WriteKind;
use crate::base::quote::Shell;
use crate::formats::Json;

/// One thing that a call asks for. A call can hold several.
pub enum ToolRequest {
    Command(String),
    Read(String),
    Write(FileChange),
    /// The closing message, which an unattended agent must hand to a tool.
    Say(String),
    Other(String),
}

/// In the order of their results. None for a block that is no call.
pub fn requests(block: Json) -> Vec<ToolRequest> {
    if block.get("type").word() != "tool_use" {
        return Vec::new();
    }
    let (tool, input) = (block.get("name").word(), block.get("input"));
    let requests: Vec<_> = match tool {
        "run_commands" => each(input.get("commands").or(input)).filter_map(command).map(ToolRequest::Command).collect(),
        "read_files" => {
            let files = each(input.get("files").or(input.get("file_paths")).or(input.get("paths")).or(input));
            files.filter_map(|file| file.get("path").or(file).string()).map(ToolRequest::Read).collect()
        }
        "editor" => edit(input).map(ToolRequest::Write).into_iter().collect(),
        "apply_patch" => {
            let changes = patch::parse(&input.get("input").or(input).text().unwrap_or_default());
            changes.into_iter().map(ToolRequest::Write).collect()
        }
        "submit_and_exit" | "attempt_completion" => {
            input.get("summary").or(input.get("result")).string().map(ToolRequest::Say).into_iter().collect()
        }
        _ => Vec::new(),
    };
    if requests.is_empty() { vec![ToolRequest::Other(tool.to_owned())] } else { requests }
}

/// The client takes one value wherever it takes a list.
pub fn each(value: Json) -> impl Iterator<Item = Json> {
    value.items().chain(value.items().next().is_none().then_some(value))
}

/// A command line, or a program and its arguments.
fn command(value: Json) -> Option<String> {
    let program = value.get("command").or(value.get("cmd")).or(value).string()?;
    let arguments = value.get("args").items().filter_map(Json::text);
    Some(arguments.fold(program, |line, argument| format!("{line} {}", Shell::Posix.quote(&argument))))
}

fn edit(input: Json) -> Option<FileChange> {
    let is_edit = input.get("old_text").exists() || input.get("insert_line").exists();
    let change = if is_edit { WriteKind::Edited } else { WriteKind::Created };
    let (added_text, replacements) = (input.get("new_text").string(), replacements::in_arguments(input));
    Some(FileChange { path: input.get("path").string()?, change, added_text, replacements })
}
