//! Commands that ran in the background. Their results come later: in a notification, when the agent asks, or only in
//! a file in the temp folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::shell_result::is_truncated;
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::session::{Action, Ending};
use crate::agents::values::as_exit_code;
use crate::agents::{number_after, tagged, text_of};
use crate::base::host::Host;
use crate::base::host::system::Os;
use crate::base::path::PathExt;
use crate::formats::{Json, file};

/// The background commands of a session, which wait for their results.
pub struct BackgroundTasks<'a> {
    host: &'a Host,
    commands: HashMap<String, EventHandle>,
    output_files: Vec<(EventHandle, PathBuf)>,
    /// Calls that ask about a command, or stop it, and that command.
    inquiries: Vec<(EventHandle, EventHandle)>,
}

impl<'a> BackgroundTasks<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, commands: HashMap::new(), output_files: Vec::new(), inquiries: Vec::new() }
    }

    pub fn start(&mut self, id: String, command: EventHandle, output_file: Option<PathBuf>) {
        self.commands.insert(id, command);
        self.output_files.extend(output_file.map(|path| (command, path)));
    }

    pub fn note_call(&mut self, call: EventHandle, input: Json) {
        if self.commands.is_empty() {
            return;
        }
        let file_name = input.get("file_path").word().rsplit(['/', '\\']).next();
        let id = input.get("task_id").or(input.get("bash_id")).or(input.get("shell_id")).word();
        let id = file_name.and_then(|name| name.strip_suffix(".output")).unwrap_or(id);
        self.inquiries.extend(self.commands.get(id).map(|&command| (call, command)));
    }

    pub fn note_result(&mut self, builder: &mut SessionBuilder, call: EventHandle, content: Json) {
        let Some(position) = self.inquiries.iter().position(|&(inquiry, _)| inquiry == call) else { return };
        let (_, command) = self.inquiries.swap_remove(position);
        let text = text_of(content);
        match builder.event(call).map(|event| &event.action) {
            Some(Action::Read(_)) => {
                let lines: Vec<_> = text.lines().filter_map(without_line_number).collect();
                // It may have read only a part, so this never replaces more output with less.
                if builder.command_mut(command).is_some_and(|it| it.output.lines().count() <= lines.len()) {
                    take_output_file(builder, command, (lines.join("\n"), true), None);
                }
            }
            Some(Action::OtherTool(tool)) if matches!(tool.name.as_str(), "KillShell" | "KillBash" | "TaskStop") => {
                settle(builder, command, "killed", None);
            }
            _ => take_report(builder, command, &text),
        }
    }

    pub fn notifications(&self, builder: &mut SessionBuilder, text: &str) {
        for notice in text.split("-notification>") {
            let id = tagged(notice, "task-id").or_else(|| tagged(notice, "shell-id"));
            if let (Some(&command), Some(status)) = (id.and_then(|id| self.commands.get(id)), tagged(notice, "status"))
            {
                let exit_code = tagged(notice, "summary").and_then(|summary| number_after(summary, "exit code "));
                settle(builder, command, status, exit_code);
            }
        }
    }

    /// Takes the whole output from the files that are still there.
    pub fn read_output_files(&mut self, builder: &mut SessionBuilder) {
        for (command, path) in std::mem::take(&mut self.output_files) {
            if let Some(output) = self.client_folder(&path).and_then(|folder| builder.read_side_file(&path, folder)) {
                take_output_file(builder, command, output, file::modified(&path));
            }
        }
    }

    /// The `tasks` folder that holds `path`, if that really is in the client's part of the temp folder.
    fn client_folder<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let folder = path.parent().filter(|it| it.ends_with("tasks") && path.extension() == Some("output".as_ref()))?;
        let real = folder.real().ok()?;
        let fixed = (self.host.os() == Os::Mac).then(|| "/tmp".into());
        let bases = [self.host.path_var("CLAUDE_CODE_TMPDIR"), Some(self.host.temp_dir()), fixed];
        let mut inner = bases.iter().flatten().filter_map(|base| real.strip_prefix(base.real().ok()?).ok());
        inner.any(|inner| inner.to_string_lossy().starts_with("claude")).then_some(folder)
    }
}

/// `TaskOutput` gives all the output so far, and `BashOutput` what is new.
fn take_report(builder: &mut SessionBuilder, command: EventHandle, report: &str) {
    let (mut output, mut is_cut) = builder.take_output(command);
    if let Some(all) = tagged(report, "output") {
        (output, is_cut) = (all.trim_start_matches('\n').to_owned(), false);
    } else {
        output.extend(["stdout", "stderr"].iter().filter_map(|tag| tagged(report, tag)));
    }
    is_cut |= is_truncated(&output);
    builder.set_output(command, output, is_cut);
    let exit_code = tagged(report, "exit_code").and_then(|code| code.trim().parse().ok()).and_then(as_exit_code);
    settle(builder, command, tagged(report, "status").unwrap_or_default(), exit_code);
}

fn take_output_file(
    builder: &mut SessionBuilder,
    command: EventHandle,
    (text, is_cut): (String, bool),
    time: Option<jiff::Timestamp>,
) {
    let (earlier, last_line) = text.trim_end().rsplit_once('\n').unwrap_or(("", text.trim_end()));
    let exit_code = last_line
        .strip_prefix("[exited with code ")
        .and_then(|rest| rest.strip_suffix(']')?.parse().ok())
        .and_then(as_exit_code);
    let output = if exit_code.is_some() { earlier } else { &text }.to_owned();
    if exit_code.is_some() && is_running(builder, command) {
        builder.reply_at(
            command,
            CommandResult { output_is_cut: is_cut, ..CommandResult::finished(exit_code, output) },
            time,
        );
    } else {
        builder.set_output(command, output, is_cut);
    }
}

fn settle(builder: &mut SessionBuilder, command: EventHandle, status: &str, exit_code: Option<i32>) {
    let ending = match status {
        "completed" | "failed" => Ending::Finished,
        "killed" | "stopped" => Ending::Interrupted,
        _ => return,
    };
    if is_running(builder, command) {
        let (output, output_is_cut) = builder.take_output(command);
        let output_is_cut = output_is_cut || output.is_empty();
        builder.reply(command, CommandResult { ending, exit_code, output, output_is_cut });
    }
    if let Some(command) = builder.command_mut(command) {
        command.marked_failed |= status == "failed";
    }
}

fn is_running(builder: &mut SessionBuilder, command: EventHandle) -> bool {
    builder.command_mut(command).is_some_and(|command| command.ending == Ending::Background)
}

fn without_line_number(line: &str) -> Option<&str> {
    let (number, text) = line.split_once(['\t', '→'])?;
    number.trim().parse::<usize>().ok().map(|_| text)
}
