//! The result of `Bash`. Every exit code but 0 makes it an error, whose last line gives the code.

use crate::agents::builder::CommandResult;
use crate::agents::session::Ending;
use crate::agents::{number_after, text_of};
use crate::formats::Json;

const SPILLED: &str = "Tool output exceeded ";
/// Follows an output that was short enough once its long lines had been cut.
const LINES_CUT: &str = "\n[Per-line truncation occurred;";
const FAILED: &str = "Command failed with exit code: ";
const REFUSALS: [&str; 3] = ["Tool \"Bash\" was ", "Aborted before command started", "Invalid args"];

pub fn parse(result: Json) -> CommandResult {
    let (text, is_error) = (text_of(result.get("output")), result.get("isError").is_true());
    let output_is_cut = text.starts_with(SPILLED) || result.get("truncated").is_true();
    if !is_error && let Some(output) = before_background(&text) {
        return CommandResult { output_is_cut, ..CommandResult::unfinished(Ending::Background, output) };
    }
    let notes = text.rsplit_once(LINES_CUT).or_else(|| text.rsplit_once("\ntask_id: "));
    let text = notes.filter(|_| output_is_cut).map_or(&*text, |(before, _)| before).trim_end();
    let (before, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
    let reply = if !result.get("output").exists() {
        CommandResult::unfinished(Ending::Unrecorded, "")
    } else if !is_error {
        CommandResult::finished(Some(0), text.trim_end_matches("Command executed successfully.").trim_end())
    } else if last_line.starts_with(FAILED) {
        let is_silent = before.starts_with("Process exited with code ") && !before.contains('\n');
        with_code(number_after(last_line, FAILED), if is_silent { "" } else { before.trim_end() })
    } else if REFUSALS.iter().any(|start| text.starts_with(start)) {
        CommandResult::unfinished(Ending::Denied, text)
    } else {
        CommandResult::unfinished(Ending::Interrupted, text)
    };
    CommandResult { output_is_cut, ..reply }
}

/// What a command had printed, if it has gone on in the background.
fn before_background(text: &str) -> Option<&str> {
    let text = if text.starts_with(SPILLED) { text.split_once("\n[preview: ")?.1.split_once('\n')?.1 } else { text };
    let is_task = text.starts_with("task_id: ") && text.contains("\nstatus: ");
    is_task.then(|| text.split_once("foreground_output:\n").map_or("", |(_, output)| output.trim_end()))
}

/// A command that a signal ended has the code -1, or none.
pub fn with_code(code: Option<i32>, output: &str) -> CommandResult {
    match code {
        Some(0..) => CommandResult::finished(code, output),
        _ => CommandResult::unfinished(Ending::Interrupted, output),
    }
}

/// The file that holds all of an output of which the result has the two ends, from the agent's folder on.
pub fn spill_of(result: Json) -> Option<String> {
    let text = text_of(result.get("output"));
    let note = if text.starts_with(SPILLED) { &*text } else { text.rsplit_once(LINES_CUT)?.1 };
    let path = note.lines().find_map(|line| line.strip_prefix("output_path: "))?.replace('\\', "/");
    Some(path.rsplit_once("/agents/")?.1.split_once('/')?.1.to_owned())
}
