//! What a command's result shows of each of its calls.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use super::markers::Markers;
use crate::agents::session::{Command, Ending};
use crate::shell::runners::{self, Invocation, ProjectTasks, ResultLine};
use crate::shell::{Call, Link};

/// A command whose output is read at most once.
pub struct CommandOutput<'a> {
    pub command: &'a Command,
    pub tasks: &'a ProjectTasks,
    /// What each call starts.
    pub invocations: Vec<Option<Invocation>>,
    readings: OnceCell<Vec<ResultLine>>,
    text: OnceCell<Cow<'a, str>>,
    markers: OnceCell<Markers>,
}

impl<'a> CommandOutput<'a> {
    pub fn of(command: &'a Command, tasks: &'a ProjectTasks) -> Self {
        let invocations = command.script().calls.iter().map(|call| runners::identify(call, tasks)).collect();
        Self { command, tasks, invocations, readings: OnceCell::new(), text: OnceCell::new(), markers: OnceCell::new() }
    }

    pub fn calls(&self) -> &'a [Call] {
        &self.command.script().calls
    }

    /// The output without its colours.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| runners::without_colours(&self.command.output))
    }

    fn markers(&self) -> &Markers {
        self.markers.get_or_init(|| Markers::of(self.calls(), self.text()))
    }

    /// The lines of the output between the last `echo` before call `index` and the first after it.
    pub fn section(&self, index: usize) -> Range<usize> {
        self.markers().sections[index].clone()
    }

    /// The calls that start only if call `index` succeeds.
    pub fn chained_after(&self, index: usize) -> Range<usize> {
        let (call, filters) = (&self.calls()[index], self.filters(index).len());
        let first = index + 1 + filters;
        if filters > 0 && !call.pipefail || call.link == Link::Or {
            return first..first;
        }
        first..first + self.calls()[first..].iter().take_while(|it| matches!(it.link, Link::And | Link::Pipe)).count()
    }

    pub fn readings(&self) -> &[ResultLine] {
        self.readings.get_or_init(|| {
            let mut readings = runners::read_lines(self.text());
            let is_echoed = |line: &str| self.calls().iter().any(|call| is_echo(call) && call.text.contains(line));
            readings.retain(|reading| !is_echoed(&reading.line));
            readings
        })
    }

    /// The calls that the output of call `index` is piped through.
    pub fn filters(&self, index: usize) -> &'a [Call] {
        let rest = self.calls().get(index + 1..).unwrap_or_default();
        &rest[..rest.iter().take_while(|call| call.link == Link::Pipe).count()]
    }

    /// The exit status of call `index`, if anything shows it.
    pub fn status(&self, index: usize) -> Option<i32> {
        let call = self.calls().get(index)?;
        // A failure that came without its code counts as the usual one.
        let exit_code = self.command.exit_code.or(self.command.marked_failed.then_some(1));
        match exit_code.filter(|_| self.command.ending == Ending::Finished) {
            _ if call.in_background || call.complaint.is_some() => None,
            Some(0) if call.success_shows => Some(0),
            Some(code @ (..0 | 1..)) if call.failure_shows || self.is_last_to_start(index) => Some(code),
            _ => self.echoed_status(call, index),
        }
    }

    /// Whether the `echo` just before it was printed, and nothing that can fail comes after it.
    fn is_last_to_start(&self, index: usize) -> bool {
        self.calls()[index].success_shows
            && !self.calls()[index].failure_is_doubtful
            && self.calls()[index + 1..].iter().all(is_echo)
            && self.markers().rows[..index].last().is_some_and(Option::is_some)
    }

    /// Reads `; echo $?` and `&& echo OK || echo FAILED`.
    fn echoed_status(&self, call: &Call, index: usize) -> Option<i32> {
        let filters = self.filters(index).len();
        let after = self.calls().get(index + 1 + filters..)?;
        let is_own_status = filters == 0 || call.pipefail;
        let next = after.first()?;
        let variable = ["${PIPESTATUS[0]}", "${pipestatus[1]}", "$?"].into_iter().find(|name| mentions(next, name));
        if self.markers().rows[self.chained_after(index)].iter().any(Option::is_some) {
            return Some(0);
        }
        if let Some(variable) = variable.filter(|name| is_own_status || *name != "$?") {
            // After `a && b`, a failure may be either's.
            let may_be_earlier = call.link == Link::And && index > 0 && self.calls()[index - 1].program() != "cd";
            return self.printed_number(after, variable).filter(|status| *status == 0 || !may_be_earlier);
        }
        let was_printed = |echo: &Call| {
            let text = echo.args().join(" ");
            is_echo(echo) && !text.is_empty() && self.command.output.lines().any(|line| line.trim() == text.trim())
        };
        if !is_own_status {
            None
        } else {
            let fallback = after.iter().find(|later| later.link != Link::And || !is_echo(later))?;
            (fallback.link == Link::Or && call.link != Link::And && was_printed(fallback)).then_some(1)
        }
    }

    fn printed_number(&self, after: &[Call], variable: &str) -> Option<i32> {
        // `rc=$?; echo "exit $rc"`
        let saved = after.first()?.assignments.first().map(|(name, _)| format!("${name}"));
        let variable = saved.as_deref().unwrap_or(variable);
        let echo = after.iter().find(|call| is_echo(call) && mentions(call, variable) && !call.has_outer_status)?;
        let template = echo.args().join(" ");
        let (before, behind) = template.split_once(variable)?;
        let number =
            |line: &str| line.trim().strip_prefix(before.trim())?.strip_suffix(behind.trim())?.trim().parse().ok();
        let twins: Vec<_> = self.calls().iter().filter(|call| call.argv == echo.argv).collect();
        let numbers: Vec<i32> = self.command.output.lines().filter_map(number).collect();
        let place = twins.iter().position(|twin| std::ptr::eq(*twin, echo))?;
        numbers.get(place).copied().filter(|_| numbers.len() == twins.len())
    }
}

/// PowerShell's `$LASTEXITCODE` is `$?` only among the words.
fn mentions(call: &Call, variable: &str) -> bool {
    let values = call.assignments.iter().map(|(_, value)| value);
    call.argv.iter().chain(values).any(|word| word.contains(variable))
}

pub fn is_echo(call: &Call) -> bool {
    matches!(call.program(), "echo" | "printf")
}
