//! How a command went. No field holds the exit code: it follows from an error flag and the wording of the result.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::recorded_path;
use crate::agents::session::Ending;
use crate::agents::values::as_exit_code;
use crate::formats::Json;
use crate::shell::{ExitRule, ShellKind};

const INTERRUPTIONS: [&str; 4] =
    ["[Request interrupted", "Command timed out", "Command was aborted", "Command was interrupted"];
const REFUSALS: [&str; 9] = [
    "The user doesn't want to",
    "Permission to use ",
    "Permission for this ",
    "Permission prompt was aborted",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
    "Bash operation blocked",
    "<tool_use_error>",
];
/// The client does not flag an exit code of 1 from these.
const EXCUSED_PROGRAMS: [&str; 6] = ["grep", "rg", "find", "diff", "test", "["];

/// The shell behind a tool. On Windows, `Bash` is Git Bash.
pub fn shell_of(tool: &str) -> ShellKind {
    if tool == "PowerShell" { ShellKind::PowerShell(ExitRule::LastProgram) } else { ShellKind::Posix }
}

/// The recorded result of one call of the shell tool.
pub struct BashResult<'a> {
    pub record: Json<'a>,
    /// `toolUseResult`, which subagents' records lack.
    pub details: Json<'a>,
    pub is_error: bool,
    /// What the model saw.
    pub text: String,
}

impl BashResult<'_> {
    /// The exit code and output of a command that failed.
    pub fn failure(&self) -> Option<(i32, &str)> {
        let text = self.text.strip_prefix("Error: ").unwrap_or(&self.text);
        let rest = text.strip_prefix("Exit code ").filter(|_| self.is_error)?;
        let (code, output) = rest.split_once('\n').unwrap_or((rest, ""));
        Some((as_exit_code(code.trim().parse().ok()?)?, output))
    }

    /// The id and the output file of a command that went to the background.
    pub fn background_task(&self) -> Option<(String, Option<PathBuf>)> {
        let first_line =
            Some(&self.text).filter(|text| text.starts_with("Command ")).and_then(|text| text.lines().next());
        let notice = first_line.filter(|line| line.contains("background"));
        let id = self.details.get("backgroundTaskId").or(self.details.get("shellId")).string().or_else(|| {
            let (_, rest) = notice.filter(|_| !self.is_error)?.split_once("ID: ")?;
            rest.split(['.', ')', ' ']).next().map(str::to_owned)
        })?;
        let file = self.details.get("backgroundOutputPath").string().or_else(|| {
            let (_, rest) = notice?.split_once("written to: ")?;
            rest.split_inclusive(".output").next().map(str::to_owned)
        });
        Some((id, file.map(PathBuf::from)))
    }

    pub fn apply(self, builder: &mut SessionBuilder, event: EventHandle, project: &Path, states_exit_codes: bool) {
        let ending = self.ending(states_exit_codes);
        let Some(command) = builder.command_mut(event) else { return };
        command.marked_failed = self.is_error && ending == Ending::Finished;
        let (exit_code, shown) = match self.failure() {
            Some((code, output)) => (Some(code), output),
            None if ending == Ending::Background => (None, ""),
            None if ending == Ending::Finished && !self.is_error => (self.unflagged_code(&command.text), &*self.text),
            None => (None, &*self.text),
        };
        let (output, output_is_cut) = if shown.starts_with("<persisted-output>") {
            self.spill_file(project).and_then(|path| builder.read_side_file(&path, project)).unwrap_or_else(|| {
                let preview = self.details.get("stdout").text().unwrap_or(shown.into());
                (preview.rsplit_once('\n').map_or("", |(lines, _)| lines).to_owned(), true)
            })
        } else {
            let (output, is_cut) = (without_framing(shown), is_truncated(shown));
            (if output.len() == self.text.len() { self.text } else { output.to_owned() }, is_cut)
        };
        builder.reply(event, CommandResult { ending, exit_code, output, output_is_cut });
    }

    fn ending(&self, states_exit_codes: bool) -> Ending {
        let failure = self.failure();
        let text = failure.map_or(&*self.text, |(_, output)| output).trim_start();
        let is_flagged = |openings: &[&str]| self.is_error && openings.iter().any(|opening| text.starts_with(opening));
        if self.background_task().is_some() {
            Ending::Background
        } else if self.record.get("toolCallEnded").word() == "stopped_during_run"
            || self.details.get("interrupted").is_true()
            || is_flagged(&INTERRUPTIONS)
        {
            Ending::Interrupted
        } else if self.is_error
            && failure.is_none()
            // A hook refuses in words of its own, and only the missing code gives it away.
            && (states_exit_codes || self.record.get("toolDenialKind").exists() || is_flagged(&REFUSALS))
        {
            Ending::Denied
        } else {
            Ending::Finished
        }
    }

    fn unflagged_code(&self, command: &str) -> Option<i32> {
        if self.details.is_object() {
            return Some(self.details.get("returnCodeInterpretation").exists().into());
        }
        let last_program =
            command.trim_end().rsplit(['|', ';', '\n']).next()?.rsplit("&&").next()?.split_whitespace().next();
        let found_matches = matches!(last_program, Some("grep" | "rg")) && !without_framing(&self.text).is_empty();
        (found_matches || last_program.is_none_or(|program| !EXCUSED_PROGRAMS.contains(&program))).then_some(0)
    }

    /// Looked for beside the transcript, wherever that has been moved.
    fn spill_file(&self, project: &Path) -> Option<PathBuf> {
        let named = || Some(self.text.split_once("saved to: ")?.1.lines().next()?.to_owned());
        let recorded = recorded_path::resolve(&self.details.get("persistedOutputPath").string().or_else(named)?, None);
        let folder = recorded.parent().filter(|folder| folder.ends_with("tool-results"))?;
        Some(project.join(folder.parent()?.file_name()?).join("tool-results").join(recorded.file_name()?))
    }
}

fn without_framing(mut text: &str) -> &str {
    if text.trim_end().ends_with("</system-reminder>") {
        text = text.rsplit_once("<system-reminder>").map_or(text, |(output, _)| output.trim_end());
    }
    let (earlier, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
    let is_notice = last_line.starts_with("Shell cwd was reset to ")
        || matches!(last_line, "(Bash completed with no output)" | "(PowerShell completed with no output)");
    if is_notice { earlier } else { text }
}

pub fn is_truncated(text: &str) -> bool {
    static MARK: LazyLock<Finder> = LazyLock::new(|| Finder::new(" truncated] ..."));
    MARK.find(text.as_bytes()).is_some() || text.starts_with("[Truncated")
}
