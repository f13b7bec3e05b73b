//! What the result of a shell tool says. Its `success` only tells whether the command could be started.

use std::path::Path;

use crate::agents::builder::CommandResult;
use crate::agents::number_after;
use crate::agents::session::Ending;
use crate::agents::values::as_exit_code;
use crate::formats::Json;

const SPILL_NOTICE: &str = "Output too large to read at once";

/// The result of one call of a shell tool.
pub struct ShellResult {
    pub reply: CommandResult,
    /// The shell in which the command still runs.
    pub shell: Option<String>,
}

pub fn parse(result: Json) -> ShellResult {
    let error = result.get("error");
    let text = result.get("result").get("content").or(error.get("message")).or(error).text().unwrap_or_default();
    let (output, status) = split_status(&text);
    let (ending, stated_code) = status_in(&text);
    let exit_code = result.get("shellExecution").get("exitCode").number().and_then(as_exit_code).or(stated_code);
    let ending = match error.get("code").word() {
        _ if exit_code.is_some() => Ending::Finished,
        "denied" | "rejected" => Ending::Denied,
        "aborted" | "cancelled" | "timeout" => Ending::Interrupted,
        _ => ending,
    };
    let shell = status.split_once("Id: ").and_then(|(_, rest)| rest.split([' ', '>']).next());
    let output_is_cut = output.starts_with(SPILL_NOTICE) || output.contains("<output too long");
    ShellResult {
        reply: CommandResult { ending, exit_code, output: output.to_owned(), output_is_cut },
        shell: shell.filter(|_| ending == Ending::Background).map(str::to_owned),
    }
}

/// How the command ended and with which code, by what the model was told.
pub fn status_in(text: &str) -> (Ending, Option<i32>) {
    let (_, status) = split_status(text);
    let exit_code = number_after(status, "with exit code ");
    let ending = match status {
        _ if exit_code.is_some() || status.is_empty() => Ending::Finished,
        _ if status.contains("still running") || status.contains("background") => Ending::Background,
        _ => Ending::Interrupted,
    };
    (ending, exit_code)
}

/// The file that holds all of an output, of which `output` is the preview.
pub fn spill_file(output: &str) -> Option<&Path> {
    let (_, path) = output.strip_prefix(SPILL_NOTICE)?.lines().next()?.split_once("Saved to: ")?;
    Some(Path::new(path))
        .filter(|path| path.file_name().is_some_and(|it| it.to_string_lossy().contains("copilot-tool")))
}

/// Parts the output from the line that the client ends it with, if any.
fn split_status(text: &str) -> (&str, &str) {
    let text = text.trim_end();
    let (output, last) = text.rsplit_once('\n').unwrap_or(("", text));
    let is_status = ["<exited ", "<shellId: ", "<command "].iter().any(|opening| last.starts_with(opening));
    if is_status && last.ends_with('>') { (output, last) } else { (text, "") }
}
