//! How a command went, from the text that frames its output.
//!
//! Older releases write every field of the frame. Newer ones leave out what is unremarkable, such as an exit code of 0.

use std::path::Path;

use super::CallResponse;
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::session::Ending;
use crate::agents::values::as_exit_code;
use crate::agents::{number_after, recorded_path};

/// How a result begins whose middle was dropped, and what comes before the name of the file that has it all.
const CUT: [(&str, &str); 2] =
    [("Output too large.", "For full output see: "), ("Tool output was too large", "has been saved to: ")];
const LAST_FIELD: &str = "\nProcess Group PGID: ";
const STOPPED: [&str; 3] = ["Command was cancelled", "Command was automatically cancelled", "Command timed out"];
const DETACHED: [&str; 3] = ["Command moved to background", "Command is running in background", "Background "];
/// What the first line of an error says, in lower case, if the command never began.
const REFUSALS: [&str; 10] = [
    "denied",
    "did not allow",
    "not allowed",
    "declined",
    "rejected",
    "blocked",
    "not found in registry",
    "params",
    "workspace",
    "before it could start",
];

pub fn apply(outcome: CallResponse, builder: &mut SessionBuilder, event: EventHandle, temp: Option<&Path>) {
    let Some(was_detached) = builder.command_mut(event).map(|it| it.ending == Ending::Background) else { return };
    let told = outcome.text();
    let label = CUT.iter().find(|(opening, _)| told.starts_with(opening)).map(|(_, label)| label);
    let whole = label.and_then(|label| spilled(builder, told.split_once(label)?.1.lines().next()?, temp?));
    let (text, output_is_cut) = whole.unwrap_or((told, label.is_some()));

    let mut reply = parse(outcome, &text);
    // That is the code of the shell that sent it to the background.
    if was_detached && reply.ending == Ending::Finished && reply.exit_code.is_none_or(|code| code == 0) {
        (reply.ending, reply.exit_code) = (Ending::Background, None);
    }
    if let Some(command) = builder.command_mut(event) {
        command.marked_failed = outcome.is_error() && reply.ending == Ending::Finished;
    }
    builder.reply(event, CommandResult { output_is_cut, ..reply });
}

/// `text` is what the model was told.
pub fn parse(outcome: CallResponse, text: &str) -> CommandResult {
    let mut reply =
        unframed(outcome, text).or_else(|| framed(text)).unwrap_or_else(|| CommandResult::finished(None, text));
    if let Some(code) =
        outcome.display.get("exitCode").number().and_then(as_exit_code).filter(|_| reply.ending == Ending::Finished)
    {
        reply.exit_code = Some(code);
    }
    // A command that could not be started has no code either.
    reply.exit_code = reply.exit_code.filter(|&code| code != 0 || !outcome.is_error());
    reply
}

/// The store may have moved since `recorded` was written.
fn spilled(builder: &mut SessionBuilder, recorded: &str, temp: &Path) -> Option<(String, bool)> {
    let recorded = recorded_path::resolve(recorded.trim(), None);
    builder.read_side_file(&temp.join(recorded.to_str()?.rsplit_once("/tmp/")?.1), temp)
}

/// The result of a command that did not run to its end.
fn unframed(outcome: CallResponse, text: &str) -> Option<CommandResult> {
    let first_line = text.trim_start_matches("<untrusted_context>\n").lines().next().unwrap_or_default();
    let begins_with = |openings: &[&str]| openings.iter().any(|opening| first_line.starts_with(opening));
    let is_refusal = REFUSALS.iter().any(|words| first_line.to_lowercase().contains(words));
    let ending = if begins_with(&["Command: ", "Output: "]) && outcome.status != "cancelled" {
        return None;
    } else if is_refusal && outcome.is_error() {
        Ending::Denied
    } else if begins_with(&STOPPED) || outcome.status == "cancelled" {
        Ending::Interrupted
    } else if begins_with(&DETACHED) {
        Ending::Background
    } else {
        return None;
    };
    Some(CommandResult::unfinished(ending, text))
}

fn framed(text: &str) -> Option<CommandResult> {
    let is_whole_frame = text.starts_with("Command: ") || text.contains("\nDirectory: ");
    let start = ["Output: ", "Stdout: "].iter().filter_map(|label| after_label(text, label)).max_by_key(|it| it.len());
    // Of long output, only the end may be left.
    let body = start
        .or_else(|| text.contains(LAST_FIELD).then_some(text))?
        .trim_end()
        .trim_end_matches("\n</untrusted_context>");
    let closed = body.rsplit_once(LAST_FIELD).map(|(body, _)| body);
    let mut body = closed.unwrap_or(body);
    let [_, signal, code] = ["Background PIDs: ", "Signal: ", "Exit Code: "].map(|label| take_field(&mut body, label));
    let output = body.trim_end_matches("\nError: (none)").trim_end_matches("\nStderr: (empty)");
    let output = output.strip_prefix("(empty)").unwrap_or(output);
    if signal.is_some_and(|signal| !matches!(signal, "(none)" | "0")) {
        return Some(CommandResult::unfinished(Ending::Interrupted, output));
    }
    let implied = (closed.is_some() && !is_whole_frame).then_some(0);
    Some(CommandResult::finished(code.map_or(implied, |code| as_exit_code(code.parse().ok()?)), output))
}

/// What follows the first `label` that begins a line.
fn after_label<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.strip_prefix(label).or_else(|| Some(text.split_once(&format!("\n{label}"))?.1))
}

/// Takes the last line off `body`, if it has this label.
fn take_field<'a>(body: &mut &'a str, label: &str) -> Option<&'a str> {
    let (before, line) = body.rsplit_once('\n')?;
    line.strip_prefix(label).inspect(|_| *body = before)
}

/// For a command that the person ran, the client puts a line about trouble before the output.
pub fn of_own_command(text: &str) -> CommandResult {
    let (first_line, output) = text.split_once('\n').unwrap_or((text, ""));
    if first_line.starts_with("Command exited with code ") {
        CommandResult::finished(number_after(first_line, "code "), output)
    } else if first_line.starts_with("Command was cancelled") || first_line.starts_with("Command terminated by") {
        CommandResult::unfinished(Ending::Interrupted, output)
    } else {
        CommandResult::finished(None, text)
    }
}
