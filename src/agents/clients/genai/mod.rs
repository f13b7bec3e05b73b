//! What clients have in common that descend from one code base: messages as lists of `parts`, the same tools, and a
//! file format, [`conversation`].

mod classify;
pub mod conversation;
pub mod hooks;
pub mod origin;
mod shell_result;

use std::path::{Path, PathBuf};

use crate::agents::builder::{CommandResult, EventHandle};
use crate::agents::copies::{Fidelity, Kept};
use crate::agents::session::{Action, Actor, Ending, WriteKind};
use crate::agents::{SessionBuilder, replacements};
use crate::formats::Json;

/// The client appends the files that a prompt mentions, after this line.
const ATTACHED_FILES: &str = "--- Content from referenced files ---";
const OWN_COMMAND: &str = "I ran the following shell command:";
const OWN_COMMAND_RESULT: &str = "This produced the following result:";
/// How the answer to a read begins, if it is not all of the file.
const PARTIAL_READS: [&str; 5] = ["IMPORTANT: The file", "Showing lines", "[File ", "Cannot display", "Binary content"];

/// The text of a string or of a list of parts, without reasoning.
pub fn prose(content: Json) -> String {
    let spoken = content.items().filter(|part| !part.get("thought").is_true());
    content.string().unwrap_or_else(|| spoken.filter_map(|part| part.get("text").or(part).text()).collect())
}

/// Adds a message with the role "user". It is `author`'s unless its text shows otherwise.
pub fn add_prompt(builder: &mut SessionBuilder, author: Actor, content: Json) {
    let texts = content.string().into_iter().chain(content.items().filter_map(|it| it.get("text").or(it).string()));
    let (injected, typed): (Vec<_>, Vec<_>) = texts.partition(|text| classify::injected_by(text).is_some());
    builder.message(Actor::Client, injected.join("\n"));
    let text = typed.join("\n");
    if let Some((command, output)) = own_command(&text) {
        let event = builder.command(Actor::User, command.to_owned(), None);
        builder.reply(event, shell_result::of_own_command(output));
    } else {
        let words = text.split(ATTACHED_FILES).next().unwrap_or_default();
        builder.message(author, words.trim_end().to_owned());
    }
}

/// A command that the person ran from the prompt, and its output.
fn own_command(text: &str) -> Option<(&str, &str)> {
    let (command, output) = text.strip_prefix(OWN_COMMAND)?.split_once(OWN_COMMAND_RESULT)?;
    Some((unfenced(command)?, unfenced(output)?))
}

fn unfenced(block: &str) -> Option<&str> {
    Some(block.trim().split_once('\n')?.1.strip_suffix("```")?.trim_end())
}

fn file_in(args: Json) -> Option<String> {
    args.get("file_path").or(args.get("absolute_path")).or(args.get("path")).string()
}

fn change_by(call: Json) -> Option<WriteKind> {
    match call.get("name").word() {
        "write_file" => Some(WriteKind::Created),
        "replace" | "edit" => Some(WriteKind::Edited),
        _ => None,
    }
}

fn folder_in(args: Json) -> Option<String> {
    args.get("dir_path").or(args.get("directory")).string()
}

/// The file that a call writes, or the folder in which it runs a command, as recorded.
pub fn place_of(call: Json) -> Option<String> {
    let args = call.get("args");
    match call.get("name").word() {
        "run_shell_command" => folder_in(args),
        _ => change_by(call).and_then(|_| file_in(args)),
    }
}

/// Adds a call, which has an `id`, a `name` and `args`, and expects its result.
pub fn add_call(builder: &mut SessionBuilder, actor: Actor, call: Json) {
    let (name, args) = (call.get("name").word(), call.get("args"));
    let file = file_in(args).map(|file| builder.resolve(&file));
    let event = match (name, args.get("command").string(), file, change_by(call)) {
        ("run_shell_command", Some(command), ..) => {
            let event = builder.command(actor, command, folder_in(args).as_deref());
            if args.get("is_background").is_true() {
                builder.reply(event, CommandResult::unfinished(Ending::Background, ""));
            }
            event
        }
        (_, _, Some(file), Some(change)) => {
            let event = builder.write(actor, file, change, args.get("content").or(args.get("new_string")).string());
            builder.set_replacements(event, replacements::in_arguments(args));
            event
        }
        ("read_file", _, Some(file), _) => builder.add(actor, Action::Read(file)),
        _ => builder.tool(actor, name, args),
    };
    builder.expect_result(call.get("id").word(), [event]);
}

/// The result of a tool call.
#[derive(Clone, Copy)]
pub struct CallResponse<'a> {
    /// What the model was told: an `output` or an `error`.
    pub response: Json<'a>,
    /// "success" only means that the tool did its job, whatever the exit code.
    pub status: &'a str,
    /// What the person was shown.
    pub display: Json<'a>,
}

impl CallResponse<'_> {
    /// Records it for the call `id`, unless that has a result: later copies may have been shortened for the model.
    /// Long output is looked for below `temp`, the client's folder `tmp`.
    pub fn record(self, builder: &mut SessionBuilder, id: &str, temp: Option<&Path>) {
        if !self.response.exists() && !matches!(self.status, "success" | "error" | "cancelled") {
            return;
        }
        for event in builder.events_of(id) {
            self.apply(builder, event, temp);
        }
        builder.expect_result(id, []);
    }

    fn apply(self, builder: &mut SessionBuilder, event: EventHandle, temp: Option<&Path>) {
        builder.tool_result(event, Some(!self.is_error()), || self.text());
        let is_read = builder.event(event).is_some_and(|event| matches!(event.action, Action::Read(_)));
        builder.keep(event, || self.copy(is_read));
        let Some(write) = builder.write_mut(event) else { return shell_result::apply(self, builder, event, temp) };
        write.succeeded = Some(!self.is_error());
        if self.text().starts_with("Successfully overwrote") {
            write.change = WriteKind::Edited;
        } else if self.text().starts_with("Created new file") {
            write.change = WriteKind::Created;
        }
        if let Some(before) = self.display.get("originalContent").string()
            && let Some(after) = self.display.get("newContent").text()
        {
            write.change = WriteKind::Edited;
            builder.set_replacements(event, replacements::between(&before, &after));
        }
    }

    /// The file as the call found it.
    fn copy(self, is_read: bool) -> Option<Kept> {
        let told = self.response.get("output").string().filter(|_| !self.is_error())?;
        if is_read {
            // The person is shown nothing of a text that was read whole.
            let is_whole = self.display.text().is_none_or(|note| note.is_empty())
                && !PARTIAL_READS.iter().any(|start| told.trim_start().starts_with(start));
            return is_whole.then_some(Kept::Text(told, Fidelity::Displayed));
        }
        if told.starts_with("Successfully created") || told.starts_with("Created new file") {
            return Some(Kept::Absent);
        }
        Some(Kept::Text(self.display.get("originalContent").string()?, Fidelity::Decoded))
    }

    fn is_error(self) -> bool {
        let is_marked = self.response.get("error").exists() || matches!(self.status, "error" | "cancelled");
        is_marked && self.masked_text().is_none()
    }

    /// The result, if our hook has masked it.
    fn masked_text(self) -> Option<String> {
        hooks::replaced(&self.response.get("error").text()?).map(str::to_owned)
    }

    fn text(self) -> String {
        let told = self.response.get("output").or(self.response.get("error")).or(self.display);
        self.masked_text().or_else(|| told.string()).unwrap_or_default()
    }
}

/// The nearest folder above `path` that has this name.
pub fn folder_above(path: &Path, name: &str) -> Option<PathBuf> {
    path.ancestors().skip(1).find(|folder| folder.ends_with(name)).map(Path::to_owned)
}
