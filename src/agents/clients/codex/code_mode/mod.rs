//! In code mode the model calls tools from JavaScript, and sees only what its script prints. Where the client keeps no
//! record of its own of those calls, they are worked out from the script, and their answers from what it printed.

mod functions;
mod printed;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod value;

use self::printed::PrintedFact;
use self::value::{JsValue, TextPiece};
use super::tool_output::ToolOutput;
use crate::agents::session::Ending;
use crate::agents::text_of;
use crate::formats::Json;

const ACTING_TOOLS: [&str; 4] = ["exec_command", "shell_command", "write_stdin", "apply_patch"];
const RUNNING: &str = "Script running with cell ID ";
const CUT_WARNING: &str = "Warning: truncated output";

/// What a script will do, as far as its text shows.
#[derive(Default)]
pub struct ScriptPlan {
    pub calls: Vec<ScriptCall>,
    /// It also runs commands, or applies patches, that cannot be made out.
    pub has_unreadable_calls: bool,
    prints: Vec<PrintedForm>,
}

/// A script's call of a tool that runs commands or changes files.
pub struct ScriptCall {
    pub request: ScriptRequest,
    /// Whether it is made depends on an earlier answer.
    pub is_conditional: bool,
    /// The script asks after it again, and may print only some of the answers.
    is_polled: bool,
    wait_milliseconds: i64,
}

/// What a [`ScriptCall`] asks for.
#[derive(PartialEq)]
pub enum ScriptRequest {
    Command {
        text: String,
        folder: Option<String>,
    },
    /// News of a process that an earlier script left running.
    Poll(i32),
    Patch(String),
}

/// The form of what one call of `text` prints, or of what several print in any order.
#[derive(Clone)]
struct PrintedForm {
    choices: Vec<Vec<TextPiece>>,
    is_optional: bool,
    repeats: bool,
}

/// What a script has printed, over the call that began it and those that waited for it.
#[derive(Default)]
pub struct ScriptOutput {
    prints: Vec<String>,
    /// The client ran the prints together, as it does when it cuts them.
    is_merged: bool,
    is_cut: bool,
    pub milliseconds: i64,
    /// The id by which to wait for it, while it runs.
    pub cell: Option<String>,
    pub is_completed: bool,
    pub error: String,
}

impl ScriptOutput {
    /// Takes one answer: a header, and then the prints as blocks of their own or as one text.
    pub fn add(&mut self, answer: Json) {
        let mut blocks: Vec<_> =
            answer.items().filter_map(|block| block.get("text").text()).map(String::from).collect();
        let first = if blocks.is_empty() { text_of(answer) } else { blocks.remove(0) };
        let (header, rest) = first.split_once("Output:\n").unwrap_or((&first, ""));
        self.cell = header.strip_prefix(RUNNING).and_then(|rest| rest.lines().next()).map(str::to_owned);
        self.is_completed = header.starts_with("Script completed");
        let seconds = header.split_once("Wall time ").and_then(|(_, rest)| rest.split(' ').next()?.parse::<f64>().ok());
        self.milliseconds = self.milliseconds.saturating_add((seconds.unwrap_or(0.0) * 1000.0) as i64);
        if !rest.is_empty() {
            self.is_merged = true;
            blocks.insert(0, rest.to_owned());
        }
        if header.starts_with("Script failed")
            && let Some((printed, error)) =
                blocks.pop().as_deref().map(|it| it.rsplit_once("Script error:").unwrap_or(("", it)))
        {
            error.clone_into(&mut self.error);
            blocks.extend(printed.strip_suffix('\n').map(str::to_owned));
        }
        if let [only] = blocks.as_mut_slice()
            && only.starts_with(CUT_WARNING)
            && let Some((_, rest)) = only.split_once("\n\n")
        {
            (*only, self.is_merged, self.is_cut) = (rest.to_owned(), true, true);
        }
        self.prints.append(&mut blocks);
    }

    pub fn text(&self) -> String {
        self.prints.join("\n") + &self.error
    }
}

impl ScriptPlan {
    pub fn of(script: &str) -> Self {
        let mut plan = trace::plan_of(script).unwrap_or_default();
        plan.has_unreadable_calls |= plan.calls.is_empty() && ACTING_TOOLS.iter().any(|tool| script.contains(tool));
        plan
    }

    /// The answer to each call, where the script printed one. `None` if what it printed cannot be told apart.
    pub fn answers(&self, output: &ScriptOutput) -> Option<Vec<Option<ToolOutput>>> {
        let terminator = if output.is_merged { '\n' } else { '\0' };
        let mut text = String::new();
        for print in &output.prints {
            text.push_str(&print.replace('\0', " "));
            text.push(terminator);
        }
        let read = |text| printed::facts(&self.prints, text, terminator, !output.is_completed);
        // An empty print may leave no block.
        let facts = read(&text).or_else(|| text.is_empty().then(|| read("\0"))?)?;
        let answer =
            |index| self.answer(index, facts.iter().filter(|(call, _)| *call == index).map(|(_, it)| it), output);
        Some((0..self.calls.len()).map(answer).collect())
    }

    fn answer<'f>(
        &self,
        index: usize,
        facts: impl Iterator<Item = &'f PrintedFact>,
        output: &ScriptOutput,
    ) -> Option<ToolOutput> {
        let call = &self.calls[index];
        let (mut printed, mut exit_code, mut process, mut is_partial) = (None::<String>, None, None, call.is_polled);
        for fact in facts {
            match fact {
                PrintedFact::Framed(text) => return Some(ToolOutput::parse(text)),
                PrintedFact::Output { text, is_cut } => {
                    if call.is_polled || printed.is_none() {
                        printed.get_or_insert_default().push_str(text);
                    }
                    is_partial |= is_cut;
                }
                &PrintedFact::ExitCode(code) => exit_code = Some(code),
                &PrintedFact::Process(id) => process = Some(id),
            }
        }
        if printed.is_none() && exit_code.or(process).is_none() {
            return None;
        }
        let mut answer = ToolOutput::new(exit_code, process, printed.as_deref().unwrap_or_default());
        answer.reply.output_is_cut |= is_partial || printed.is_none() || (output.is_cut && exit_code.is_none());
        // The client's clock is rounded to a tenth of a second.
        let may_still_run = output.milliseconds.saturating_add(100) >= call.wait_milliseconds;
        if exit_code.is_none() && may_still_run && (call.is_polled || !self.prints_process(index)) {
            answer.reply.ending = Ending::Background;
        }
        Some(answer)
    }

    /// Whether the script would have said so, had the call left its command running.
    fn prints_process(&self, call: usize) -> bool {
        let mut pieces = self.prints.iter().flat_map(|form| &form.choices).flatten();
        pieces
            .any(|piece| matches!(piece, TextPiece::Process(it) | TextPiece::Json(JsValue::Result(it)) if *it == call))
    }
}

/// The commands that a script may run.
pub fn commands(script: &str) -> Vec<String> {
    let text =
        |call: ScriptCall| if let ScriptRequest::Command { text, .. } = call.request { Some(text) } else { None };
    ScriptPlan::of(script).calls.into_iter().filter_map(text).collect()
}

/// The patches that a script may apply.
pub fn patches(script: &str) -> Vec<String> {
    let text = |call: ScriptCall| if let ScriptRequest::Patch(text) = call.request { Some(text) } else { None };
    ScriptPlan::of(script).calls.into_iter().filter_map(text).collect()
}
