//! The text with which `Execute` answers. Its last line gives the exit code, and its error flag does not: a command
//! that timed out is no error.

use crate::agents::builder::CommandResult;
use crate::agents::session::Ending;
use crate::agents::values::as_exit_code;

const EXIT_LINE: &str = "[Process exited with code ";
const SPILL_LINE: &str = "Full command output saved to: ";
const FAILURES: [&str; 3] = ["Command failed (exit code: ", "Command not found.", "Command not executable."];
const STOPS: [&str; 2] = ["Command timed out after ", "Command terminated by signal"];
const REFUSALS: [&str; 3] = ["Tool cancelled:", "Execute call rejected", "Failed to start background process"];

pub fn parse(text: &str, is_error: bool) -> CommandResult {
    let text = without_reminders(text);
    let text = text.strip_prefix("Error: ").filter(|_| is_error).unwrap_or(text);
    let begins_with = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let (before, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
    let code =
        last_line.strip_prefix(EXIT_LINE).and_then(|rest| rest.strip_suffix(']')?.parse().ok()).and_then(as_exit_code);
    let output = if code.is_some() { before.trim_end() } else { text };
    let mut reply = if begins_with(&STOPS) {
        CommandResult::unfinished(Ending::Interrupted, text)
    } else if is_error && begins_with(&FAILURES) {
        CommandResult::finished(code, output.split_once('\n').map_or("", |(_, rest)| rest))
    } else if is_error {
        CommandResult::unfinished(if begins_with(&REFUSALS) { Ending::Denied } else { Ending::Interrupted }, output)
    } else if text.starts_with("Background process ")
        && text.contains("\nOutput: ")
        && !last_line.starts_with(EXIT_LINE)
    {
        CommandResult::unfinished(Ending::Background, "")
    } else {
        CommandResult::finished(code, if output == "Command completed successfully" { "" } else { output })
    };
    reply.output_is_cut = spill_in(&reply.output).is_some();
    reply
}

/// The file that holds all of an output of which the transcript has the two ends.
pub fn spill_in(output: &str) -> Option<&str> {
    let line = output.lines().next_back()?.strip_prefix(SPILL_LINE)?;
    Some(line.rsplit_once(" (").map_or(line, |(path, _size)| path))
}

/// The client puts its notes to the model after a result.
fn without_reminders(text: &str) -> &str {
    let mut text = text.trim_end();
    while text.ends_with("</system-reminder>")
        && let Some((before, _)) = text.rsplit_once("<system-reminder>")
    {
        text = before.trim_end();
    }
    text
}
