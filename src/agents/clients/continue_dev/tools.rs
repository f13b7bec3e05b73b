//! Continue's tool calls. The CLI names its tools like `Bash`, and the editor extensions like `run_terminal_command`.

use crate::agents::builder::{CommandResult, SessionBuilder};
use crate::agents::replacements;
use crate::agents::session::{Action, Actor, Ending, WriteKind};
use crate::agents::values::as_exit_code;
use crate::agents::{OriginCall, number_after};
use crate::formats::Json;

/// A call, with how far it got and what it gave.
#[derive(Clone, Copy)]
pub struct ToolCallState<'a> {
    pub state: Json<'a>,
}

impl<'a> ToolCallState<'a> {
    /// Older releases made one call in a reply.
    pub fn all_in(item: Json<'a>) -> impl Iterator<Item = Self> {
        let only = Some(item.get("toolCallState")).filter(|it| it.exists() && !item.get("toolCallStates").exists());
        item.get("toolCallStates").items().chain(only).map(|state| Self { state })
    }

    pub fn id(self) -> &'a str {
        self.state.get("toolCallId").word()
    }

    /// Whether the person ran it from the prompt, which the CLI stores as a call of the model's.
    pub fn is_user_command(self) -> bool {
        self.id().starts_with("shell-")
    }

    fn tool(self) -> &'a str {
        self.state.get("toolCall").get("function").get("name").word().trim_start_matches("builtin_")
    }

    pub fn arguments(self) -> Json<'a> {
        self.state.get("parsedArgs")
    }

    pub fn file(self) -> Option<String> {
        self.arguments().get("filepath").or(self.arguments().get("file_path")).string()
    }

    fn command(self) -> Option<String> {
        self.arguments().get("command").string().filter(|_| matches!(self.tool(), "Bash" | "run_terminal_command"))
    }

    pub fn change(self) -> Option<WriteKind> {
        match self.tool() {
            "Write" if self.output().starts_with("Successfully wrote") => Some(WriteKind::Edited),
            "Write" | "create_new_file" => Some(WriteKind::Created),
            "Edit" | "MultiEdit" | "multi_edit" | "edit_existing_file" => Some(WriteKind::Edited),
            "single_find_and_replace" | "search_and_replace_in_file" => Some(WriteKind::Edited),
            _ => None,
        }
    }

    pub fn describe(self) -> OriginCall {
        match self.command() {
            Some(command) if self.is_user_command() => OriginCall::typed(&command),
            command => OriginCall { tool: self.tool().to_owned(), file: self.file(), command },
        }
    }

    pub fn add_to(self, builder: &mut SessionBuilder) {
        let actor = if self.is_user_command() { Actor::User } else { Actor::Agent };
        let status = self.state.get("status").word();
        let succeeded = matches!(status, "done" | "errored" | "canceled").then_some(status == "done");
        match (self.command(), self.file().map(|file| builder.resolve(&file)), self.change()) {
            (Some(text), ..) => {
                let (event, reply) = (builder.command(actor, text, None), self.reply());
                if let Some(command) = builder.command_mut(event) {
                    command.marked_failed = status == "errored" && reply.ending == Ending::Finished;
                }
                builder.reply(event, reply);
            }
            (_, Some(path), Some(change)) => {
                let event = builder.write(actor, path, change, self.added_text());
                builder.set_replacements(event, replacements::in_arguments(self.arguments()));
                if let Some(write) = builder.write_mut(event) {
                    write.succeeded = succeeded;
                }
            }
            (_, Some(path), _)
                if status == "done" && matches!(self.tool(), "Read" | "read_file" | "read_file_range") =>
            {
                builder.add(actor, Action::Read(path));
            }
            _ => {
                let event = builder.tool(actor, self.tool(), self.arguments());
                builder.tool_result(event, succeeded, || self.output());
            }
        }
    }

    fn added_text(self) -> Option<String> {
        let added =
            |edit: Json| ["content", "contents", "new_string", "changes"].iter().find_map(|it| edit.get(it).string());
        let edits = self.arguments().get("edits").items().filter_map(added);
        added(self.arguments()).or_else(|| edits.reduce(|all, next| all + "\n" + &next))
    }

    fn output(self) -> String {
        self.state.get("output").items().filter_map(|item| item.get("content").text()).collect::<Vec<_>>().join("\n")
    }

    fn reply(self) -> CommandResult {
        let output = self.output();
        let editors_note = self.state.get("output").items().next().unwrap_or_default().get("status").word();
        match self.state.get("status").word() {
            "canceled" if output.is_empty() || output.contains("by user") || output.contains("security policy") => {
                CommandResult::unfinished(Ending::Denied, output)
            }
            "canceled" => CommandResult::unfinished(Ending::Interrupted, output),
            "errored" => failure(&output),
            "done" if editors_note.is_empty() => cli_reply(output),
            "done" if editors_note.contains("background") => CommandResult::unfinished(Ending::Background, output),
            "done" if editors_note == "Command completed" => CommandResult::finished(Some(0), output),
            "done" => CommandResult::finished(number_after(editors_note, "exit code "), output),
            _ => CommandResult::unfinished(Ending::Unrecorded, output),
        }
    }
}

/// Of a command that failed, the CLI keeps only standard error.
fn failure(text: &str) -> CommandResult {
    match text.split_once("Error (exit code ").and_then(|(_, rest)| rest.split_once("): ")) {
        Some(("null", errors)) => CommandResult::unfinished(Ending::Interrupted, errors),
        Some((code, errors)) => CommandResult {
            output_is_cut: true,
            ..CommandResult::finished(code.parse().ok().and_then(as_exit_code), errors)
        },
        None => CommandResult::finished(None, text),
    }
}

/// The CLI calls a command that fails "done" unless it also writes to standard error, which a failing pytest does not.
/// So the exit code stays missing.
fn cli_reply(output: String) -> CommandResult {
    let ending = match &output {
        text if text.starts_with("Command moved to background") => Ending::Background,
        text if text.starts_with("Failed to move to background") => Ending::Background,
        text if text.contains("\n[Command timed out after ") => Ending::Interrupted,
        _ => Ending::Finished,
    };
    let output_is_cut = output.starts_with("(previous ") || output.contains("\n[Output truncated");
    CommandResult { ending, exit_code: None, output: output.replacen("\nStderr: ", "\n", 1), output_is_cut }
}
