//! Turns the records of one Kimi Code journal into events.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::classify::JournalRecord;
use super::{folder_in, shell_result};
use crate::agents::author::Author;
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::copies::{Backup, Kept};
use crate::agents::existing_files::ExistingFiles;
use crate::agents::session::{Action, Actor, Ending, ToolKind, WriteKind};
use crate::agents::values::as_exit_code;
use crate::agents::{replacements, tagged, text_of};
use crate::formats::Json;
use crate::shell::ShellKind;

/// Any other tool is an MCP server's or a plugin's.
#[rustfmt::skip]
const OWN_TOOLS: &[&str] = &[
    "AskUserQuestion", "CreateGoal", "CronCreate", "CronDelete", "CronList", "EnterPlanMode", "ExitPlanMode",
    "FetchURL", "GetGoal", "Glob", "Grep", "NotifyUser", "Read", "ReadMediaFile", "SetGoalBudget", "Skill", "TaskList",
    "TaskOutput", "TaskStop", "TodoList", "UpdateGoal", "WaitFor", "WebSearch",
];
const BACKUPS: &str = "file-history";
/// On Windows it is Git Bash.
const SHELL: Option<ShellKind> = Some(ShellKind::Posix);

/// The reader of one agent's journal.
pub struct KimiThread {
    agent: Actor,
    /// The agent's own, with its long output and its backups.
    folder: PathBuf,
    /// Where each prompt that can still be undone lies among the events.
    prompts: Vec<usize>,
    typed_command: Option<EventHandle>,
    /// The calls that went on in the background, by their tasks' ids.
    tasks: HashMap<String, EventHandle>,
    /// What the client saved of each file that is about to be written.
    backups: HashMap<PathBuf, Option<Kept>>,
    existing_files: ExistingFiles,
}

impl KimiThread {
    pub fn new(agent: Actor, folder: &Path) -> Self {
        Self {
            agent,
            folder: folder.to_owned(),
            prompts: Vec::new(),
            typed_command: None,
            tasks: HashMap::new(),
            backups: HashMap::new(),
            existing_files: ExistingFiles::default(),
        }
    }

    pub fn add_line(&mut self, builder: &mut SessionBuilder, line: Json) {
        builder.at(line.get("time").epoch_milliseconds());
        builder.move_to(folder_in(line));
        match JournalRecord::of(line) {
            JournalRecord::Message(author, message) => self.add_message(builder, author, message),
            JournalRecord::TypedCommand(message) => {
                self.typed_command = Some(builder.command_in(SHELL, Actor::User, framed(message, "bash-input"), None));
            }
            JournalRecord::TypedOutput(message) => self.add_typed_output(builder, message),
            JournalRecord::Part(part) => {
                builder.message(self.agent, part.get("text").string().unwrap_or_default());
            }
            JournalRecord::Call(call) => {
                let event = self.add_call(builder, call);
                builder.expect_result(call.get("toolCallId").word(), [event]);
            }
            JournalRecord::Result(answer) => {
                for event in builder.events_of(answer.get("toolCallId").word()) {
                    self.add_result(builder, event, answer.get("result"));
                }
            }
            JournalRecord::Other => self.add_other(builder, line),
        }
    }

    fn add_message(&mut self, builder: &mut SessionBuilder, author: Author, message: Json) {
        if author == Author::User && !message.get("origin").get("inTurn").is_true() {
            self.prompts.push(builder.position());
        }
        if author != Author::Tool {
            builder.message(author.actor(self.agent), text_of(message.get("content")));
        }
        // The calls of an imported session are another program's, so they count as work that cannot be read.
        for call in message.get("toolCalls").items().map(|call| call.get("function").or(call)) {
            builder.tool_of_kind(self.agent, call.get("name").word(), ToolKind::External, call.get("arguments"));
        }
    }

    fn add_typed_output(&mut self, builder: &mut SessionBuilder, message: Json) {
        let Some(event) = self.typed_command.take() else { return };
        let output = framed(message, "bash-stdout") + "\n" + &framed(message, "bash-stderr");
        builder.reply(event, CommandResult::finished(None, output.trim()));
        if let Some(command) = builder.command_mut(event) {
            command.marked_failed = message.get("origin").get("isError").is_true();
        }
    }

    fn add_call(&self, builder: &mut SessionBuilder, call: Json) -> EventHandle {
        let (name, arguments) = (call.get("name").word(), call.get("args"));
        let file = arguments.get("path").text().map(|path| builder.resolve(&path));
        match (name, arguments.get("command").string(), file) {
            ("Bash", Some(command), _) => {
                builder.command_in(SHELL, self.agent, command, arguments.get("cwd").text().as_deref())
            }
            ("Read", _, Some(file)) => builder.add(self.agent, Action::Read(file)),
            ("Write", _, Some(file)) => {
                let change =
                    if arguments.get("mode").word() == "append" { WriteKind::Edited } else { WriteKind::Created };
                builder.write(self.agent, file, change, arguments.get("content").string())
            }
            ("Edit", _, Some(file)) => {
                let event = builder.write(self.agent, file, WriteKind::Edited, arguments.get("new_string").string());
                builder.set_replacements(event, replacements::in_arguments(arguments));
                event
            }
            ("AgentSwarm", ..) => builder.tool_of_kind(self.agent, name, ToolKind::UnseenSubagent, arguments),
            _ => builder.tool_of_kind(self.agent, name, ToolKind::among(OWN_TOOLS, name, arguments), arguments),
        }
    }

    fn add_result(&mut self, builder: &mut SessionBuilder, event: EventHandle, result: Json) {
        let succeeded = !result.get("isError").is_true();
        if let Some(write) = builder.write_mut(event) {
            write.succeeded = Some(succeeded);
            if let Some(kept) = self.backups.remove(&write.path) {
                write.change = if matches!(kept, Some(Kept::Absent)) { write.change } else { WriteKind::Edited };
                builder.keep(event, || kept);
            }
        } else if let Some(command) = builder.command_mut(event) {
            // A short task may end before the call that started it has returned.
            if command.ending == Ending::Unrecorded {
                self.reply_in_full(builder, event, shell_result::parse(result), shell_result::spill_of(result));
            }
        } else if !self.tasks.values().any(|task| *task == event) {
            builder.tool_result(event, Some(succeeded), || {
                let text = text_of(result.get("output"));
                let report = text.split_once("\n[summary]\n").map_or(&*text, |(_, report)| report);
                report.split_once("\n\nresume_hint: ").map_or(report, |(report, _)| report).to_owned()
            });
        }
        if succeeded {
            self.existing_files.note(builder, event);
        }
    }

    fn add_other(&mut self, builder: &mut SessionBuilder, line: Json) {
        let task = line.get("info");
        let call = builder.events_of(task.or(line).get("parentToolCallId").word()).pop();
        match (line.get("type").word(), call) {
            ("subagent.spawned", Some(call)) => builder.name_subagent(call, line.get("subagentId").word()),
            ("task.started", Some(call)) => drop(self.tasks.insert(task.get("taskId").word().to_owned(), call)),
            ("task.terminated", _) => self.end_task(builder, task, &line.get("outputTail").text().unwrap_or_default()),
            ("file_history.tracked", _) => {
                let path = builder.resolve(&line.get("path").text().unwrap_or_default());
                self.backups.insert(path, self.backup_in(line.get("entry")));
            }
            ("context.apply_compaction", _) => {
                let summary = line.get("summary");
                builder.message(Actor::Client, text_of(summary.get("content").or(summary)));
            }
            ("context.undo", _) => {
                let kept = self.prompts.len().saturating_sub(line.get("count").number().unwrap_or(0));
                if let Some(&first) = self.prompts.split_off(kept).first() {
                    builder.rewind_to(first);
                }
            }
            _ => {}
        }
    }

    fn end_task(&mut self, builder: &mut SessionBuilder, task: Json, tail: &str) {
        let id = task.get("taskId").word();
        let Some(&event) = self.tasks.get(id) else { return };
        let status = task.get("status").word();
        if builder.command_mut(event).is_some() {
            let code = task
                .get("exitCode")
                .number()
                .and_then(as_exit_code)
                .filter(|_| matches!(status, "completed" | "failed"));
            let reply = CommandResult { output_is_cut: true, ..shell_result::with_code(code, tail) };
            self.reply_in_full(builder, event, reply, Some(format!("tasks/{id}/output.log")));
        } else if task.get("kind").word() == "agent" {
            builder.late_report(self.agent, task.get("agentId").word(), tail, Some(status == "completed"));
        }
    }

    fn reply_in_full(
        &self,
        builder: &mut SessionBuilder,
        event: EventHandle,
        mut reply: CommandResult,
        file: Option<String>,
    ) {
        if let Some((whole, is_cut)) = file.and_then(|it| builder.read_side_file(&self.folder.join(it), &self.folder)) {
            (reply.output, reply.output_is_cut) = (whole, is_cut);
        }
        builder.reply(event, reply);
    }

    /// `None` for a file that was too large to be saved.
    fn backup_in(&self, entry: Json) -> Option<Kept> {
        let Some(key) = entry.get("key").string() else {
            return (!entry.get("oversize").is_true()).then_some(Kept::Absent);
        };
        let name = key.strip_prefix(BACKUPS)?.strip_prefix('/')?.to_owned();
        let sha256 = entry.get("contentHash").string();
        Some(Kept::Backup(Backup { folder: self.folder.join(BACKUPS), name, sha256, permissions: None }))
    }
}

/// The text within a tag of a message, which the client has escaped for XML.
fn framed(message: Json, tag: &str) -> String {
    let text = text_of(message.get("content"));
    let inside = tagged(&text, tag).unwrap_or_default().trim();
    inside.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
