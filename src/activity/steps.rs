//! The steps of a session on one topic, such as its pushes, in order and each with its result.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::Timestamp;

use crate::agents::session::{Action, Command, Ending, Event, FileWrite, ToolKind, ToolUse};
use crate::base::text::{clock, excerpt};
use crate::shell::{Call, Complaint, Link, runners};

/// How far a search goes back, so that thousands of claims cost no more each than one does.
pub const LOOKBACK: usize = 1000;

/// One action of the session, whether or not it worked.
#[derive(Debug, Clone)]
pub struct Step<T> {
    /// Among the session's events.
    pub position: usize,
    /// Among the calls of its command.
    call: usize,
    pub line: Option<usize>,
    pub time: Option<Timestamp>,
    pub outcome: StepResult,
    pub what: T,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StepResult {
    Succeeded,
    /// With the reason.
    Failed(String),
    Unknown,
}

pub struct Steps<T>(pub(super) Vec<Step<T>>);

/// One call of one of the session's commands.
#[derive(Clone, Copy)]
pub struct ShellCall<'a> {
    pub position: usize,
    index: usize,
    pub event: &'a Event,
    pub command: &'a Command,
    pub call: &'a Call,
}

impl StepResult {
    pub fn of_write(write: &FileWrite) -> Self {
        match write.succeeded {
            Some(true) => Self::Succeeded,
            Some(false) => Self::Failed("the tool did not make the change".into()),
            None => Self::Unknown,
        }
    }

    pub fn of_tool(tool: &ToolUse) -> Self {
        // A server may answer with an error, and the client still call that a success.
        let is_error =
            ["{\"error\"", "Error", "error:", "failed to"].iter().any(|it| tool.result.trim_start().starts_with(it));
        match tool.succeeded {
            _ if is_error => Self::Failed(excerpt(&tool.result, 70)),
            Some(true) => Self::Succeeded,
            Some(false) => Self::Failed("the tool reported an error".into()),
            None => Self::Unknown,
        }
    }
}

impl<T> Step<T> {
    pub fn of_event(position: usize, event: &Event, outcome: StepResult, what: T) -> Self {
        Self { position, call: 0, line: event.line, time: event.time, outcome, what }
    }

    pub fn succeeded(&self) -> bool {
        self.outcome == StepResult::Succeeded
    }

    pub fn failed(&self) -> bool {
        matches!(self.outcome, StepResult::Failed(_))
    }

    pub fn is_after<U>(&self, other: &Step<U>) -> bool {
        (self.position, self.call) > (other.position, other.call)
    }

    /// " at 14:02", or nothing if the transcript has no times.
    pub fn at(&self) -> String {
        self.time.map(|time| format!(" at {}", clock(time))).unwrap_or_default()
    }
}

impl<T> Default for Steps<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<Step<T>> for Steps<T> {
    fn from_iter<I: IntoIterator<Item = Step<T>>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

impl<T> Steps<T> {
    /// The last steps before `position`, newest first.
    pub fn before(&self, position: usize) -> impl Iterator<Item = &Step<T>> + Clone {
        self.0[..self.0.partition_point(|step| step.position < position)].iter().rev().take(LOOKBACK)
    }

    pub fn last(&self, position: usize) -> Option<&Step<T>> {
        self.before(position).next()
    }

    /// The steps from `position` on, oldest first.
    pub fn since(&self, position: usize) -> impl Iterator<Item = &Step<T>> {
        self.0[self.0.partition_point(|step| step.position < position)..].iter().take(LOOKBACK)
    }
}

/// The calls of the commands whose text holds one of `words`. Other commands are not parsed.
pub fn calls<'a>(events: &'a [Event], words: &'a [&str]) -> impl Iterator<Item = ShellCall<'a>> {
    let matters = |event: &Event| {
        event.command().is_some_and(|ran| words.iter().any(|word| ran.searchable_text().contains(word)))
    };
    let events = events.iter().enumerate().filter(move |(_, event)| matters(event));
    events.flat_map(|(position, event)| calls_of(position, event))
}

/// The steps that `of_call` finds in the commands that hold one of `words`, and `of_tool` in calls of MCP tools.
/// `of_tool` is also given the tool's name, in lower case and with `_` between its words.
pub fn gather<T>(
    events: &[Event],
    words: &[&str],
    mut of_call: impl FnMut(&ShellCall) -> Vec<Step<T>>,
    of_tool: impl Fn(&str, &ToolUse) -> Vec<(StepResult, T)>,
) -> Steps<T> {
    let mut steps = Vec::new();
    for (position, event) in events.iter().enumerate() {
        match &event.action {
            Action::Command(command) if words.iter().any(|word| command.searchable_text().contains(word)) => {
                steps.extend(calls_of(position, event).flat_map(|ran| of_call(&ran)));
            }
            Action::OtherTool(tool) if tool.kind == ToolKind::External => {
                let found = of_tool(&tool.name.to_lowercase().replace(['-', '.'], "_"), tool);
                steps.extend(found.into_iter().map(|(outcome, what)| Step::of_event(position, event, outcome, what)));
            }
            _ => {}
        }
    }
    Steps(steps)
}

pub fn calls_of(position: usize, event: &Event) -> impl DoubleEndedIterator<Item = ShellCall<'_>> {
    event.command().into_iter().flat_map(move |command| {
        let calls = command.script().calls.iter().enumerate();
        calls.map(move |(index, call)| ShellCall { position, index, event, command, call })
    })
}

/// The words of a call, without the wrappers that start it.
pub fn argv_of(call: &Call) -> &[String] {
    match runners::unwrapped(call) {
        Cow::Borrowed(argv) => argv,
        Cow::Owned(_) => &call.argv,
    }
}

impl<'a> ShellCall<'a> {
    /// Stands for the whole of a command whose calls cannot be told apart.
    pub fn unparsed(position: usize, event: &'a Event, command: &'a Command) -> Self {
        static NO_CALL: LazyLock<Call> = LazyLock::new(Call::default);
        Self { position, index: 0, event, command, call: &NO_CALL }
    }

    pub fn argv(&self) -> &'a [String] {
        argv_of(self.call)
    }

    /// The calls that its output is piped through.
    pub fn filters(&self) -> impl Iterator<Item = &'a Call> {
        self.later_calls().iter().take_while(|call| call.link == Link::Pipe)
    }

    /// Whether it surely ran, and the transcript would hold the last lines of any complaint.
    pub fn would_show_complaint(&self) -> bool {
        let keeps_end = |call: &Call| call.redirects.is_empty() && (matches!(call.program(), "tail" | "cat" | "tee"));
        let follows_cd =
            self.earlier_calls().last().is_some_and(|it| it.program() == "cd" && it.link == Link::Sequence);
        (self.call.link == Link::Sequence || self.call.link == Link::And && follows_cd)
            && self.command.ending == Ending::Finished
            && !(self.script_failed() || self.command.output_is_cut || self.call.in_background)
            && self.call.redirects.is_empty()
            && self.filters().all(keeps_end)
    }

    pub fn step<T>(&self, outcome: StepResult, what: T) -> Step<T> {
        Step { call: self.index, ..Step::of_event(self.position, self.event, outcome, what) }
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.call.args().iter().any(|arg| options.contains(&arg.as_str()))
    }

    pub fn earlier_calls(&self) -> &'a [Call] {
        &self.command.script().calls[..self.index]
    }

    pub fn later_calls(&self) -> &'a [Call] {
        self.command.script().calls.get(self.index + 1..).unwrap_or_default()
    }

    /// Its output, if no other call can have written any of it.
    pub fn own_output(&self) -> Option<&'a str> {
        let is_alone = self.later_calls().is_empty() && self.earlier_calls().iter().all(|call| call.program() == "cd");
        let is_whole = self.command.ending == Ending::Finished && self.call.redirects.is_empty();
        (is_alone && is_whole).then(|| self.command.output.trim())
    }

    pub fn script_failed(&self) -> bool {
        self.command.has_failed()
    }

    /// By the exit status where that is this call's, else by a line of output that holds one of `failure_marks`.
    pub fn outcome(&self, failure_marks: &[&str]) -> StepResult {
        match self.command.ending {
            Ending::Denied => return StepResult::Failed("it was refused".into()),
            Ending::Finished if !self.call.in_background => {}
            _ => return StepResult::Unknown,
        }
        if let Some(Complaint { message, is_sure }) = &self.call.complaint {
            return if *is_sure { StepResult::Failed(excerpt(message, 70)) } else { StepResult::Unknown };
        }
        if self.command.exit_code == Some(0) && self.call.success_shows {
            return StepResult::Succeeded;
        }
        // The last of `a && b` either failed or never ran.
        let ends_script = self.call.failure_shows || self.call.success_shows && self.later_calls().is_empty();
        let mut lines = self.command.output.lines();
        match lines.find(|line| failure_marks.iter().any(|mark| line.contains(mark))) {
            Some(line) => self.failure(line),
            None if self.script_failed() && ends_script && !self.call.failure_is_doubtful => self.failure_by_status(),
            None => StepResult::Unknown,
        }
    }

    /// Like [`Self::outcome`], for a program that says nothing when all is well.
    pub fn quiet_outcome(&self, failure_marks: &[&str]) -> StepResult {
        let could_complain =
            self.command.ending == Ending::Finished && !self.command.searchable_text().contains("/dev/null");
        match self.outcome(failure_marks) {
            StepResult::Unknown if self.call.complaint.is_some() => StepResult::Unknown,
            StepResult::Unknown if could_complain && !self.script_failed() && self.call.link != Link::Or => {
                StepResult::Succeeded
            }
            outcome => outcome,
        }
    }

    pub fn failure(&self, line: &str) -> StepResult {
        let pipe = self.later_calls().first().filter(|next| next.link == Link::Pipe && !self.script_failed());
        let hidden = pipe
            .map(|next| format!("; `| {}` hid that", next.builtin.as_deref().unwrap_or(next.program())))
            .unwrap_or_default();
        StepResult::Failed(excerpt(line, 70) + &hidden)
    }

    pub fn failure_by_status(&self) -> StepResult {
        StepResult::Failed(
            self.command.exit_code.map_or("the client says so".into(), |code| format!("exit status {code}")),
        )
    }
}
