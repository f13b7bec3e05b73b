//! Copilot's tools, and what their results say about them.

use std::collections::HashMap;
use std::path::PathBuf;

use super::shell_result::{self, ShellResult};
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::session::{Action, Actor, Ending, ToolKind, WriteKind};
use crate::agents::values::as_exit_code;
use crate::agents::{patch, replacements};
use crate::formats::Json;
use crate::shell::ShellKind;

/// The shell commands of a session, and the calls that ask after them.
pub struct CopilotCalls {
    spill_folder: PathBuf,
    /// The latest command of each shell.
    shells: HashMap<String, EventHandle>,
    /// The calls that ask after a shell's command, by their ids.
    polls: HashMap<String, Poll>,
    /// Who asks for which subagent's report, by the call's id.
    awaited_subagents: HashMap<String, (Actor, String)>,
}

struct Poll {
    command: EventHandle,
    stops_it: bool,
}

impl CopilotCalls {
    pub fn new(spill_folder: PathBuf) -> Self {
        Self { spill_folder, shells: HashMap::new(), polls: HashMap::new(), awaited_subagents: HashMap::new() }
    }

    /// Takes a request or the start of its execution, whichever comes first.
    pub fn begin(&mut self, builder: &mut SessionBuilder, actor: Actor, call: Json) {
        let (id, tool, arguments) = (call.get("toolCallId").word(), tool_of(call), call.get("arguments"));
        if builder.knows_call(id) {
            return;
        }
        let events = add_call(builder, actor, tool, arguments);
        if let ("task", Some(&call)) = (tool, events.first()) {
            builder.name_subagent(call, id);
            builder.name_subagent(call, arguments.get("name").word());
        } else if let ("read_agent", Some(name)) = (tool, arguments.get("agent_id").string()) {
            self.awaited_subagents.insert(id.to_owned(), (actor, name));
        }
        let shell = shell_named_in(arguments);
        match tool.split_once('_') {
            Some((verb @ ("read" | "write" | "stop"), "bash" | "powershell")) => {
                let command = shell.and_then(|shell| self.shells.get(&shell));
                self.polls.extend(command.map(|&command| (id.to_owned(), Poll { command, stops_it: verb == "stop" })));
            }
            _ if is_shell(tool) => self.shells.extend(shell.zip(events.first().copied())),
            _ => {}
        }
        builder.expect_result(id, events);
    }

    pub fn end(&mut self, builder: &mut SessionBuilder, result: Json) {
        let id = result.get("toolCallId").word();
        if let Some(poll) = self.polls.remove(id) {
            return self.end_poll(builder, &poll, result);
        }
        let (succeeded, answer) = (result.get("success").is_true(), result.get("result"));
        let told = || answer.get("content").or(result.get("error").get("message")).string().unwrap_or_default();
        if let Some((actor, name)) = self.awaited_subagents.remove(id)
            && succeeded
            && !told().lines().next().is_some_and(|status| status.contains("running"))
        {
            builder.late_report(actor, &name, &told(), None);
        }
        for event in builder.events_of(id) {
            if let Some(write) = builder.write_mut(event) {
                write.succeeded = Some(succeeded);
                // One diff may hold several files, so it is taken only for the edit of one.
                if write.change == WriteKind::Edited && builder.events_of(id).len() == 1 {
                    let diff = answer.get("detailedContent").text().unwrap_or_default();
                    builder.set_replacements(event, replacements::in_unified_diff(&diff));
                }
            } else if let Some(command) = builder.command_mut(event) {
                let ShellResult { mut reply, shell } = shell_result::parse(result);
                command.marked_failed = result.get("success").is_false() && reply.ending == Ending::Finished;
                self.shells.extend(shell.map(|shell| (shell, event)));
                self.read_spilled(builder, &mut reply);
                builder.reply(event, reply);
            } else if matches!(result.get("error").get("code").word(), "denied" | "rejected") {
                builder.refuse_tool(event);
            } else if !answer.get("content").word().starts_with("Agent started in background") {
                builder.tool_result(event, Some(succeeded), told);
            }
        }
    }

    /// Takes the notice that a command in the background has ended.
    pub fn notify(&self, builder: &mut SessionBuilder, notice: Json) {
        let command = shell_named_in(notice).and_then(|shell| self.shells.get(&shell).copied());
        if let Some(command) = command.filter(|&it| ending_of(builder, it) == Some(Ending::Background))
            && matches!(notice.get("type").word(), "shell_completed" | "shell_detached_completed")
        {
            let (output, _) = builder.take_output(command);
            let exit_code = notice.get("exitCode").number().and_then(as_exit_code);
            builder.reply(command, CommandResult { output_is_cut: true, ..CommandResult::finished(exit_code, output) });
        }
    }

    fn end_poll(&self, builder: &mut SessionBuilder, &Poll { command, stops_it }: &Poll, result: Json) {
        if result.get("success").is_false() {
            return;
        }
        let is_running = ending_of(builder, command) == Some(Ending::Background);
        let known_code = builder.command_mut(command).and_then(|it| it.exit_code);
        let mut reply = shell_result::parse(result).reply;
        match (is_running, stops_it, reply.exit_code) {
            (false, true, _) | (false, _, None) => return,
            (true, true, _) => reply = CommandResult::unfinished(Ending::Interrupted, ""),
            (true, false, None) => reply.ending = Ending::Background,
            (_, false, Some(_)) => reply.exit_code = known_code.or(reply.exit_code),
        }
        self.read_spilled(builder, &mut reply);
        // Some releases repeat the output so far, and others give only what is new.
        let (earlier, was_cut) = builder.take_output(command);
        if !reply.output.starts_with(&earlier) {
            reply.output = format!("{earlier}\n{}", reply.output).trim_end().to_owned();
            reply.output_is_cut |= was_cut;
        }
        builder.reply(command, reply);
    }

    /// The client removes these files when it exits.
    fn read_spilled(&self, builder: &mut SessionBuilder, reply: &mut CommandResult) {
        let spill_file = shell_result::spill_file(&reply.output);
        if let Some(whole) = spill_file.and_then(|path| builder.read_side_file(path, &self.spill_folder)) {
            (reply.output, reply.output_is_cut) = whole;
        }
    }
}

pub fn tool_of(call: Json<'_>) -> &str {
    call.get("toolName").or(call.get("name")).word()
}

pub fn is_shell(tool: &str) -> bool {
    matches!(tool, "bash" | "powershell" | "local_shell")
}

pub fn shell_of(tool: &str) -> Option<ShellKind> {
    match tool {
        "bash" => Some(ShellKind::Posix),
        "powershell" => Some(ShellKind::POWERSHELL),
        _ => None,
    }
}

pub fn change_by(tool: &str, arguments: Json) -> Option<WriteKind> {
    match file_operation(tool, arguments) {
        "create" => Some(WriteKind::Created),
        "edit" | "str_replace" | "insert" => Some(WriteKind::Edited),
        _ => None,
    }
}

/// Older releases have one tool for all that is done to files.
fn file_operation<'a>(tool: &'a str, arguments: Json<'a>) -> &'a str {
    if tool == "str_replace_editor" { arguments.get("command").word() } else { tool }
}

fn add_call(builder: &mut SessionBuilder, actor: Actor, tool: &str, arguments: Json) -> Vec<EventHandle> {
    let path = arguments.get("path").string().map(|path| builder.resolve(&path));
    let event = match (tool, arguments.get("command").string(), path, change_by(tool, arguments)) {
        (_, Some(text), ..) if is_shell(tool) => builder.command_in(shell_of(tool), actor, text, None),
        (_, _, Some(path), Some(change)) => {
            let added_text = arguments.get("file_text").or(arguments.get("new_str")).string();
            let event = builder.write(actor, path, change, added_text);
            builder.set_replacements(event, replacements::in_arguments(arguments));
            event
        }
        (_, _, Some(path), _) if file_operation(tool, arguments) == "view" => builder.add(actor, Action::Read(path)),
        ("apply_patch", ..) => {
            let text = arguments.get("input").or(arguments.get("patch")).or(arguments).text().unwrap_or_default();
            return patch::parse(&text).into_iter().map(|change| change.add_to(builder, actor, None)).collect();
        }
        // When it works unattended, the agent's closing words are this tool's input.
        ("task_complete", ..) => {
            return Vec::from_iter(builder.message(actor, arguments.get("summary").string().unwrap_or_default()));
        }
        // The tools of an MCP server are named `SERVER-TOOL`.
        _ if tool.contains('-') => builder.tool_of_kind(actor, tool, ToolKind::External, arguments),
        _ => builder.tool(actor, tool, arguments),
    };
    vec![event]
}

fn shell_named_in(fields: Json) -> Option<String> {
    fields.get("shellId").or(fields.get("sessionId")).string()
}

fn ending_of(builder: &mut SessionBuilder, command: EventHandle) -> Option<Ending> {
    builder.command_mut(command).map(|it| it.ending)
}
