//! Follows a thread's tool calls to their results.
//!
//! The model's call says that a command began. The client's own record of it, where there is one, has the whole
//! output and wins over what the model was shown.

mod scripts;

use std::collections::HashMap;
use std::path::Path;

use self::scripts::CodeModeCall;
use super::classify::is_user_command;
use super::rollout::{call_id, command_text, shell_of, with_input};
use super::tool_output::{ToolOutput, is_cut};
use super::unseen_work;
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::patch::{self, FileChange};
use crate::agents::session::{Action, Actor, Ending};
use crate::agents::values::as_exit_code;
use crate::agents::{recorded_path, tagged};
use crate::formats::Json;
use crate::shell::ShellKind;

/// The calls of one rollout that still wait for output or a result.
#[derive(Default)]
pub struct CodexCalls {
    /// The shell of the commands that name none.
    pub shell: Option<ShellKind>,
    /// Commands that have begun and not ended.
    open: Vec<EventHandle>,
    processes: HashMap<i32, EventHandle>,
    scripts: Vec<CodeModeCall>,
    last_user_command: Option<EventHandle>,
}

impl CodexCalls {
    pub fn begin(&mut self, builder: &mut SessionBuilder, call: Json, actor: Actor) {
        let id = call_id(call).word();
        if !builder.knows_call(id) {
            let events = with_input(call, |text, arguments| self.add(builder, actor, call, text, arguments));
            builder.expect_result(id, events);
        }
    }

    /// Returns the events that the call's result will be about.
    fn add(
        &mut self,
        builder: &mut SessionBuilder,
        actor: Actor,
        call: Json,
        text: &str,
        arguments: Json,
    ) -> Vec<EventHandle> {
        let tool = call.get("name").word();
        let recorded = arguments.get("command").or(arguments.get("cmd"));
        match (tool, command_text(recorded)) {
            ("" | "shell" | "container.exec" | "local_shell" | "shell_command" | "exec_command", Some(command)) => {
                let folder = arguments.get("workdir").or(arguments.get("working_directory")).text();
                let shell = shell_of(recorded).or_else(|| ShellKind::of_program(&arguments.get("shell").text()?));
                self.command(builder, actor, shell, command, folder.as_deref())
            }
            ("apply_patch", _) => {
                let patch = arguments.get("input").or(arguments.get("patch")).text();
                add_writes(builder, actor, patch::parse(patch.as_deref().unwrap_or(text)), None)
            }
            ("write_stdin", _) => {
                let process = arguments.get("session_id").number().and_then(|process| self.processes.get(&process));
                process.copied().into_iter().collect()
            }
            ("exec", _) => {
                self.begin_script(builder, actor, call_id(call).word(), text);
                Vec::new()
            }
            ("wait", _) if arguments.get("cell_id").exists() => {
                self.await_script(call_id(call).word(), arguments.get("cell_id"));
                Vec::new()
            }
            _ => {
                vec![match arguments.get("path").text() {
                    Some(image) if tool == "view_image" => builder.add(actor, Action::Read(builder.resolve(&image))),
                    _ => unseen_work::add_call(builder, actor, call, arguments),
                }]
            }
        }
    }

    fn command(
        &mut self,
        builder: &mut SessionBuilder,
        actor: Actor,
        shell: Option<ShellKind>,
        text: String,
        folder: Option<&str>,
    ) -> Vec<EventHandle> {
        if let Some(inner) = patch::shell_invocation(&text) {
            let base = recorded_path::resolve(inner.unwrap_or("."), Some(&builder.resolve(folder.unwrap_or("."))));
            return add_writes(builder, actor, patch::parse(&text), Some(&base));
        }
        let command = builder.command_in(shell.or(self.shell), actor, text, folder);
        self.open.push(command);
        vec![command]
    }

    /// Takes what the model was shown.
    pub fn end(&mut self, builder: &mut SessionBuilder, id: &str, text: &str, actor: Actor) {
        for event in builder.events_of(id) {
            if let Some(write) = builder.write_mut(event) {
                let reply = ToolOutput::parse(text).reply;
                let is_applied = reply.exit_code.map_or_else(|| text.starts_with("Success"), |code| code == 0);
                write.succeeded = write.succeeded.or((reply.ending != Ending::Background).then_some(is_applied));
            } else if self.open.contains(&event) {
                let output = ToolOutput::parse(text);
                let is_running = builder.command_mut(event).is_some_and(|it| it.ending == Ending::Background);
                // A poll that failed or was aborted says nothing about the process.
                if !is_running || output.reply.exit_code.or(output.process).is_some() {
                    self.take_output(builder, event, output);
                }
            } else {
                unseen_work::note_result(builder, actor, event, text);
            }
        }
    }

    fn take_output(
        &mut self,
        builder: &mut SessionBuilder,
        event: EventHandle,
        ToolOutput { mut reply, process }: ToolOutput,
    ) {
        if builder.command_mut(event).is_some_and(|command| command.ending == Ending::Background) {
            let (earlier, is_cut) = builder.take_output(event);
            (reply.output, reply.output_is_cut) = (earlier + &reply.output, is_cut || reply.output_is_cut);
        }
        match process {
            Some(process) => drop(self.processes.insert(process, event)),
            None if reply.ending == Ending::Background => {}
            None => self.open.retain(|&open| open != event),
        }
        builder.reply(event, reply);
    }

    /// Takes the client's own record of a command that ended.
    pub fn executed(&mut self, builder: &mut SessionBuilder, item: Json, speaker: Actor) {
        let Some(text) = command_text(item.get("command")) else { return };
        let (id, is_typed) = (call_id(item).word(), is_user_command(item));
        let event = if builder.knows_call(id) {
            builder.events_of(id).first().copied()
        } else if is_typed {
            Some(builder.command(Actor::User, text.clone(), None))
        } else {
            Some(self.latest_open(builder, &text).unwrap_or_else(|| builder.command(speaker, text.clone(), None)))
        };
        let cwd = item.get("cwd").string().map(|folder| builder.resolve(&folder));
        let Some((event, command)) = event.and_then(|event| Some((event, builder.command_mut(event)?))) else { return };
        // A hook may have rewritten it.
        (command.text, command.cwd) = (text, cwd.or(command.cwd.take()));
        command.shell = shell_of(item.get("command")).unwrap_or(command.shell);
        command.marked_failed = item.get("status").word() == "failed";
        let earlier = builder.take_output(event).0;
        let output = item.get("aggregated_output").string().unwrap_or(earlier);
        let reply = match item.get("status").word() {
            "declined" => CommandResult::unfinished(Ending::Denied, output),
            _ => CommandResult {
                output_is_cut: is_cut(&output),
                ..CommandResult::finished(item.get("exit_code").number().and_then(as_exit_code), output)
            },
        };
        builder.reply(event, reply);
        builder.expect_result(id, [event]);
        self.open.retain(|&open| open != event);
        if is_typed {
            self.last_user_command = Some(event);
        } else {
            self.scripts.iter_mut().for_each(|script| script.has_recorded_commands = true);
        }
    }

    fn latest_open(&self, builder: &mut SessionBuilder, text: &str) -> Option<EventHandle> {
        self.open.iter().copied().rfind(|&event| builder.command_mut(event).is_some_and(|command| command.text == text))
    }

    /// Takes the client's own record of a patch.
    pub fn patched(&mut self, builder: &mut SessionBuilder, item: Json, actor: Actor) {
        let id = call_id(item).word();
        let mut events = builder.events_of(id);
        events.retain(|&event| builder.write_mut(event).is_some());
        if events.is_empty() {
            for change in patch::listed(item.get("changes")) {
                let path = builder.resolve(&change.path);
                events.push(self.planned_write(builder, &path).unwrap_or_else(|| change.add_to(builder, actor, None)));
            }
            self.scripts.iter_mut().for_each(|script| script.has_recorded_patches = true);
        }
        let has_failed = item.get("success").is_false() || matches!(item.get("status").word(), "failed" | "declined");
        for event in events {
            builder.write_mut(event).into_iter().for_each(|write| write.succeeded = Some(!has_failed));
            if !has_failed {
                patch::keep_listed(builder, event, item.get("changes"));
            }
        }
    }

    /// Takes the note in which the model is told of a command that the user ran.
    pub fn user_command(&mut self, builder: &mut SessionBuilder, note: &str) {
        let text = tagged(note, "command").unwrap_or_default().trim();
        let recorded = self.last_user_command.take().and_then(|event| builder.command_mut(event));
        if recorded.is_none_or(|command| command.text.trim() != text) {
            let event = builder.command_in(self.shell, Actor::User, text.to_owned(), None);
            builder.reply(event, ToolOutput::parse(tagged(note, "result").unwrap_or_default().trim_start()).reply);
        }
    }

    /// The user stopped the turn. What had gone to the background runs on.
    pub fn abort(&mut self, builder: &mut SessionBuilder) {
        self.open.retain(|&event| {
            let is_waiting = builder.command_mut(event).is_some_and(|command| command.ending == Ending::Unrecorded);
            if is_waiting {
                builder.reply(event, CommandResult::unfinished(Ending::Interrupted, ""));
            }
            !is_waiting
        });
    }
}

fn add_writes(
    builder: &mut SessionBuilder,
    actor: Actor,
    changes: Vec<FileChange>,
    base: Option<&Path>,
) -> Vec<EventHandle> {
    changes.into_iter().map(|change| change.add_to(builder, actor, base)).collect()
}
