//! Turns Droid's records into events.

use std::path::PathBuf;

use super::classify::{author, is_typed_command};
use super::{is_header, shell_result};
use crate::agents::author::Author;
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::existing_files::ExistingFiles;
use crate::agents::patch::{self, FileChange};
use crate::agents::session::{Action, Actor, Ending, ToolKind, WriteKind};
use crate::agents::values::as_exit_code;
use crate::agents::{replacements, text_of};
use crate::formats::{Json, Parsed};

/// Those that neither run commands nor report on any. `TaskOutput` may, out of the transcript's sight.
#[rustfmt::skip]
const OWN_TOOLS: &[&str] = &[
    "AskUser", "ExitSpecMode", "FetchUrl", "GenerateDroid", "GenerateImage", "Glob", "Grep", "LS", "Read", "Skill",
    "TaskStop", "TodoWrite", "ToolSearch", "UpgradeSessionModel", "WebSearch", "getIdeDiagnostics",
];
/// Stands for the result of a call that has not ended.
const PENDING: &str = "__TOOL_RESULT_PENDING__";
const BACKGROUND_TASK: &str = "Task launched in background.";

/// The reader of a session's records, and of its subagents'.
pub struct DroidThread {
    /// The sessions that were called and are yet to be read.
    pub subagents: Vec<String>,
    /// How many calls of a subagent have no result that names its session, as when they were cancelled.
    pub unnamed_subagents: usize,
    temp: PathBuf,
    existing_files: ExistingFiles,
}

impl DroidThread {
    /// `temp` is the folder in which long output is kept.
    pub fn new(temp: PathBuf) -> Self {
        Self { subagents: Vec::new(), unnamed_subagents: 0, temp, existing_files: ExistingFiles::default() }
    }

    pub fn add_line(&mut self, builder: &mut SessionBuilder, line: Json, agent: Actor) {
        builder.at(line.get("timestamp").time());
        if is_header(line) {
            builder.move_to(line.get("cwd"));
            if agent == Actor::Agent {
                builder.name_session(line.get("sessionTitle").or(line.get("title")).string());
            }
        }
        builder.message(Actor::Client, line.get("summaryText").string().unwrap_or_default());
        let message = line.get("message");
        let content = message.get("content");
        let mut prose = Vec::new();
        for block in content.items().chain(content.text().map(|_| content)) {
            let Some(text) = block.get("text").or(block).text() else { continue };
            match author(message, block) {
                Author::User if is_typed_command(&text) => add_typed_command(builder, &text),
                writer @ (Author::User | Author::Model) => prose.push((writer, text)),
                _ => drop(builder.message(Actor::Client, text.into_owned())),
            }
        }
        if let Some(&(writer, _)) = prose.first() {
            let texts: Vec<_> = prose.into_iter().map(|(_, text)| text).collect();
            builder.message(writer.actor(agent), texts.join("\n"));
        }
        for block in content.items() {
            match block.get("type").word() {
                "tool_use" => {
                    self.unnamed_subagents += usize::from(block.get("name").word() == "Task");
                    let events = add_call(builder, block, author(message, block).actor(agent));
                    builder.expect_result(block.get("id").word(), events);
                }
                "tool_result" => self.add_result(builder, block),
                _ => {}
            }
        }
    }

    fn add_result(&mut self, builder: &mut SessionBuilder, block: Json) {
        let (text, is_error) = (text_of(block.get("content")), block.get("is_error").is_true());
        if text == PENDING {
            return;
        }
        for event in builder.events_of(block.get("tool_use_id").word()) {
            if let Some(write) = builder.write_mut(event) {
                let says_no = Parsed::whole(&text).is_some_and(|it| it.root().get("success").is_false());
                write.succeeded = Some(!is_error && !says_no && !text.starts_with("Error:"));
            } else if builder.command_mut(event).is_some() {
                self.add_output(builder, event, &text, is_error);
            } else if builder.tool_mut(event).is_some_and(|tool| tool.name == "Task") {
                self.add_report(builder, event, &text, is_error);
            } else {
                builder.tool_result(event, Some(!is_error), || text.clone());
            }
            if !is_error {
                self.existing_files.note(builder, event);
            }
        }
    }

    fn add_output(&self, builder: &mut SessionBuilder, event: EventHandle, text: &str, is_error: bool) {
        let mut reply = shell_result::parse(text, is_error);
        if let Some(mut names) = shell_result::spill_in(&reply.output).map(|path| path.rsplit(['/', '\\']))
            && let (Some(file), Some(folder)) = (names.next(), names.next())
            && folder.starts_with("droid-terminal-")
            && let Some(whole) = builder.read_side_file(&self.temp.join(folder).join(file), &self.temp)
        {
            (reply.output, reply.output_is_cut) = whole;
        }
        if let Some(command) = builder.command_mut(event) {
            command.marked_failed = is_error && reply.ending == Ending::Finished;
        }
        builder.reply(event, reply);
    }

    fn add_report(&mut self, builder: &mut SessionBuilder, event: EventHandle, text: &str, is_error: bool) {
        let id = text.lines().take(3).find_map(|line| line.strip_prefix("session_id: "));
        if let Some(id) = id.filter(|id| id.chars().all(|c| c == '-' || c.is_ascii_alphanumeric())) {
            builder.name_subagent(event, id);
            self.subagents.push(id.to_owned());
            self.unnamed_subagents = self.unnamed_subagents.saturating_sub(1);
        }
        if !text.starts_with(BACKGROUND_TASK) {
            let report = text.strip_prefix("session_id: ").and_then(|rest| Some(rest.split_once('\n')?.1));
            builder.tool_result(event, Some(!is_error), || report.unwrap_or(text).trim().to_owned());
        }
    }
}

fn add_call(builder: &mut SessionBuilder, call: Json, actor: Actor) -> Vec<EventHandle> {
    let (name, input, changes) = (call.get("name").word(), call.get("input"), changes(call));
    if !changes.is_empty() {
        return changes.into_iter().map(|change| change.add_to(builder, actor, None)).collect();
    }
    vec![match (name, input.get("command").string(), input.get("file_path").text()) {
        ("Execute", Some(command), _) => builder.command(actor, command, None),
        ("Read", _, Some(path)) => builder.add(actor, Action::Read(builder.resolve(&path))),
        // It calls other tools, of which nothing is recorded.
        ("Script", ..) => builder.tool_of_kind(actor, name, ToolKind::UnseenSubagent, input),
        _ => builder.tool_of_kind(actor, name, ToolKind::among(OWN_TOOLS, name, input), input),
    }]
}

/// What a block does to files, if it is a call.
pub fn changes(call: Json) -> Vec<FileChange> {
    let input = call.get("input");
    let (change, added_text) = match call.get("name").word() {
        "Create" => (WriteKind::Created, input.get("content").string()),
        "Edit" | "MultiEdit" => (WriteKind::Edited, input.get("new_str").string()),
        "ApplyPatch" => return patch::parse(&input.get("input").or(input.get("patch")).text().unwrap_or_default()),
        _ => return Vec::new(),
    };
    let replacements = replacements::in_arguments(input);
    Vec::from_iter(input.get("file_path").string().map(|path| FileChange { path, change, added_text, replacements }))
}

fn add_typed_command(builder: &mut SessionBuilder, text: &str) {
    let Some(parsed) = Parsed::whole(text) else { return };
    let [command, stdout, stderr] =
        parsed.root().pick(["command", "stdout", "stderr"]).map(|field| field.string().unwrap_or_default());
    let event = builder.command(Actor::User, command, None);
    builder.reply(
        event,
        CommandResult::finished(parsed.root().get("exitCode").number().and_then(as_exit_code), stdout + &stderr),
    );
}
