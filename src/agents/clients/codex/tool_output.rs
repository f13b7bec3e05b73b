//! The framing around what a tool returned to the model.

use crate::agents::builder::CommandResult;
use crate::agents::number_after;
use crate::agents::session::Ending;
use crate::agents::values::as_exit_code;
use crate::formats::{Json, Parsed};

const HEADERS: [&str; 3] = ["Exit code: ", "Chunk ID: ", "Wall time: "];
const CUT_MARKS: [&str; 5] =
    [" truncated…", " truncated ...]", "[... omitted ", " omitted ...", "Total output lines: "];
/// What the first lines say about a call that never ran.
const REFUSALS: [&str; 6] =
    ["rejected", "Rejected", "blocked by", "unsupported call", "failed to parse", "approval policy"];

/// The result of a command, parsed from the text that the model was given.
pub struct ToolOutput {
    pub reply: CommandResult,
    /// The process is still running, and later calls name it by this.
    pub process: Option<i32>,
}

impl ToolOutput {
    pub fn parse(text: &str) -> Self {
        if let Some(output) = Parsed::whole(text).and_then(|parsed| Self::from_json(parsed.root())) {
            return output;
        }
        if HEADERS.iter().any(|header| text.starts_with(header))
            && let Some((header, output)) = text.split_once("\nOutput:")
        {
            let exit_code = number_after(header, "Exit code: ").or_else(|| number_after(header, "exited with code "));
            let mut parsed =
                Self::new(exit_code, number_after(header, "session ID "), output.strip_prefix('\n').unwrap_or(output));
            parsed.reply.output_is_cut |= is_cut(header);
            return parsed;
        }
        let first_lines: String = text.lines().take(2).collect();
        let says = |words: &[&str]| words.iter().any(|word| first_lines.contains(word));
        let ending = if says(&["aborted", "timed out"]) {
            Ending::Interrupted
        } else if says(&REFUSALS) {
            Ending::Denied
        } else {
            Ending::Finished
        };
        let exit_code =
            number_after(&first_lines, "with exit code ").or_else(|| number_after(&first_lines, "exit_code: "));
        Self { reply: CommandResult { ending, ..CommandResult::finished(exit_code, text) }, process: None }
    }

    fn from_json(json: Json) -> Option<Self> {
        let exit_code = json.get("metadata").or(json).get("exit_code").number().and_then(as_exit_code);
        let (process, output) = (json.get("session_id").number(), json.get("output").text()?);
        exit_code.or(process).map(|_| Self::new(exit_code, process, &output))
    }

    pub fn new(exit_code: Option<i32>, process: Option<i32>, output: &str) -> Self {
        let process = process.filter(|_| exit_code.is_none());
        let ending = match process {
            Some(_) => Ending::Background,
            None if output.starts_with("command timed out") => Ending::Interrupted,
            None => Ending::Finished,
        };
        Self {
            reply: CommandResult { ending, exit_code, output: output.to_owned(), output_is_cut: is_cut(output) },
            process,
        }
    }
}

pub fn is_cut(output: &str) -> bool {
    CUT_MARKS.iter().any(|mark| output.contains(mark))
}
