//! Finds the runs in one command, and gives each its share of the output.

use std::cell::LazyCell;
use std::path::Path;

use super::output::{CommandOutput, is_echo};
use super::result::RunFacts;
use super::{Moment, Run};
use crate::activity::edits::relevance;
use crate::agents::session::{Ending, Session};
use crate::base::text::{excerpt, shell_quote};
use crate::shell::runners::{self, Invocation, ProjectTasks, Purpose, Reported, ResultLine};
use crate::shell::{self, Call, Link};

const LABEL_LIMIT: usize = 60;

/// A call that may have been a run.
#[derive(Clone)]
pub struct RunCandidate<'a> {
    pub at: Moment,
    pub call: &'a Call,
    pub invocation: Invocation,
    pub status: Option<i32>,
    /// The files that hold its output, as written.
    pub logs: Vec<&'a str>,
}

/// The command that shows a run's output: its own, or a later one that prints its log.
pub struct ShownOutput<'a, 'p> {
    pub printed: &'p CommandOutput<'a>,
    pub event: usize,
    pub filters: &'a [Call],
    pub is_hidden: bool,
}

pub fn in_command<'a>(printed: &CommandOutput<'a>, event: usize) -> Vec<RunCandidate<'a>> {
    let calls = printed.calls();
    let shows_files = LazyCell::new(|| calls.iter().any(displays_text));
    let candidates = calls.iter().enumerate().filter_map(|(index, call)| {
        let invocation = printed.invocations[index].as_ref()?;
        // Only the output could make a run of it, and that may be a file's content or a pipe's.
        if invocation.purposes.is_empty() && (call.link == Link::Pipe || *shows_files && call.redirects.is_empty()) {
            return None;
        }
        let filters = printed.filters(index);
        let teed =
            filters.iter().filter(|filter| filter.program() == "tee").flat_map(|tee| shell::operands(tee.args(), &[]));
        let redirected = std::iter::once(call).chain(filters).flat_map(|call| &call.redirects).map(String::as_str);
        // A client that moves a command to the background says where the output goes.
        let notice = Some(&printed.command.output).filter(|_| printed.command.ending == Ending::Background);
        let announced = notice.and_then(|notice| notice.split_whitespace().find(|word| word.starts_with('/')));
        let logs = redirected.chain(teed).chain(announced).filter(|file| *file != "/dev/null").collect();
        let (at, invocation) = (Moment { event, call: index }, invocation.clone());
        Some(RunCandidate { at, call, invocation, status: printed.status(index), logs })
    });
    candidates.collect()
}

fn displays_text(call: &Call) -> bool {
    let is_history =
        call.program() == "git" && call.args().iter().any(|arg| matches!(arg.as_str(), "log" | "show" | "diff"));
    let is_remote = matches!(call.program(), "gh" | "glab" | "curl");
    call.link != Link::Pipe && call.redirects.is_empty() && (is_history || is_remote || !call.words_read().is_empty())
}

impl RunCandidate<'_> {
    /// Whether the file is this run's log. An unknown script may as well be generating code.
    pub fn logs_to(&self, word: &str) -> bool {
        self.logs.contains(&word) && (!self.invocation.purposes.is_empty() || relevance::is_data(Path::new(word)))
    }

    /// `company` holds all the candidates that share the output, this one included.
    pub fn runs(&self, session: &Session, showing: &ShownOutput, company: &[RunCandidate]) -> Vec<Run> {
        let command = showing.printed.command;
        let readings = if showing.is_hidden { Vec::new() } else { self.share(showing.printed, company) };
        let is_alone = company.iter().all(|other| other.at == self.at || other.invocation.purposes.is_empty());
        let started = if self.invocation.is_task && is_alone {
            started_by_task(&command.output, showing.printed.tasks)
        } else {
            Vec::new()
        };
        let status = self.status.or_else(|| self.status_by_successor(showing.printed, company));
        let purposes = self.purposes(&readings, &started, status, is_alone);
        let runs = purposes.into_iter().map(|purpose| {
            let (invocation, filters, is_hidden) = (&self.invocation, showing.filters, showing.is_hidden);
            // A hook's failure is not told apart from git's own.
            let status = status.filter(|status| *status == 0 || self.call.program() != "git");
            let facts = RunFacts {
                invocation,
                purpose,
                status,
                shown_by: command,
                filters,
                readings: &readings,
                is_alone,
                is_hidden,
            };
            self.run(session, showing, &facts, &started)
        });
        runs.collect()
    }

    fn run(&self, session: &Session, showing: &ShownOutput, facts: &RunFacts, started: &[Invocation]) -> Run {
        let (command, invocation) = (facts.shown_by, &self.invocation);
        let tallies = facts.tallies();
        let mut selection = invocation.selection.clone();
        if selection.is_empty() && tallies.iter().any(|tally| tally.deselected > 0) && invocation.is_task {
            selection.push(invocation.tool.clone());
        }
        let started: Vec<_> =
            started.iter().filter(|tool| !tool.is_task && tool.purposes.contains(&facts.purpose)).collect();
        let folder = self.relative_folder(session.cwd.as_deref());
        let mut words = vec![self.call.text.as_str(), folder.as_deref().unwrap_or_default()];
        words.extend(started.iter().map(|tool| tool.tool.as_str()));
        words.extend(facts.readings.iter().flat_map(|reading| [reading.tools, reading.line.as_str()]).take(40));
        let event = &session.events[self.at.event];
        let known_at = command.result_after_events.map_or(showing.event, |events| events.saturating_sub(1));
        Run {
            purpose: facts.purpose,
            main_purpose: invocation.purposes.first().copied().unwrap_or(facts.purpose),
            tool: invocation.tool.clone(),
            is_task: invocation.is_task,
            names_its_tools: !started.is_empty(),
            selection,
            languages: Vec::new(),
            folder: invocation.folder.clone(),
            at: self.at,
            known_at,
            detour_end: None,
            began: event.time,
            ended: command.ended.or_else(|| session.events.get(known_at + 1)?.time).or(event.time),
            line: event.line,
            label: excerpt(&self.call.text, LABEL_LIMIT),
            words: words.join(" ").to_lowercase(),
            rerun: match (self.call.program(), folder) {
                ("git", _) => "git hook run pre-commit".to_owned(),
                (_, Some(folder)) => format!("cd {} && {}", shell_quote(&folder), self.call.text),
                (_, None) => self.call.text.clone(),
            },
            outcome: facts.outcome(),
            may_have_lost_result: command.ending == Ending::Unrecorded && session.damaged_lines > 0,
            counts_may_be_cut: facts.counts_may_be_cut(),
            warning: (facts.purpose != Purpose::Test && facts.is_alone)
                .then(|| first_warning(&command.output))
                .flatten(),
            tallies,
        }
    }

    fn relative_folder(&self, root: Option<&Path>) -> Option<String> {
        let folder = self.call.cwd.as_deref()?;
        let relative = root.and_then(|root| folder.strip_prefix(root).ok()).unwrap_or(folder);
        Some(relative.display().to_string()).filter(|text| !text.is_empty())
    }

    /// The readings that no other call has a better claim to.
    fn share<'r>(&self, printed: &'r CommandOutput, company: &[RunCandidate]) -> Vec<&'r ResultLine> {
        let claim_to = |candidate: &RunCandidate, reading: &ResultLine| {
            let Invocation { tool, purposes, is_task, .. } = &candidate.invocation;
            let serves = purposes.contains(&reading.purpose);
            match (reading.is_from(tool), is_task) {
                (true, _) if purposes.first() == Some(&reading.purpose) => 4,
                (true, _) if serves => 3,
                (_, true) if serves => 2,
                _ => u8::from(serves),
            }
        };
        let is_ours = |reading: &&ResultLine| {
            let compiles_too = reading.purpose == Purpose::Build && reading.is_from(&self.invocation.tool);
            compiles_too && self.status.is_some()
                || company.iter().all(|other| claim_to(other, reading) <= claim_to(self, reading))
        };
        let mut readings: Vec<_> = printed.readings().iter().filter(is_ours).collect();
        // The same runner twice, with a summary each: they are in order.
        let twins: Vec<_> = company.iter().filter(|other| other.invocation.tool == self.invocation.tool).collect();
        let is_summary = |reading: &&ResultLine| matches!(reading.finding, Reported::Counts(_));
        let summaries: Vec<_> = readings.iter().copied().filter(is_summary).collect();
        if twins.len() > 1 && twins.len() == summaries.len() {
            readings = twins
                .iter()
                .zip(summaries)
                .filter(|(twin, _)| twin.at == self.at)
                .map(|(_, summary)| summary)
                .collect();
        }
        readings
    }

    /// In `a && b`, anything that `b` printed shows that `a` succeeded.
    fn status_by_successor(&self, printed: &CommandOutput, company: &[RunCandidate]) -> Option<i32> {
        let after = printed.calls().get(self.at.call + 1..).filter(|_| company.len() > 1)?;
        let chained = after.iter().take_while(|call| call.link == Link::And).count();
        let mut successors =
            company.iter().filter(|other| other.at > self.at && other.at.call <= self.at.call + chained);
        let own = self.share(printed, company);
        let is_not_ours = |reading: &&ResultLine| !own.iter().any(|ours| std::ptr::eq(*ours, *reading));
        let has_started = |other: &RunCandidate| {
            let script = other.invocation.tool.split(' ').nth(1).filter(|_| other.invocation.is_task);
            let is_banner =
                |line: &str| line.starts_with("> ") && line.contains('@') && line.split(' ').nth(2) == script;
            other.share(printed, company).iter().any(is_not_ours)
                || script.is_some() && printed.command.output.lines().any(is_banner)
        };
        successors.any(has_started).then_some(0)
    }

    fn purposes(
        &self,
        readings: &[&ResultLine],
        started: &[Invocation],
        status: Option<i32>,
        is_alone: bool,
    ) -> Vec<Purpose> {
        let mut purposes = self.invocation.purposes.clone();
        if !self.invocation.is_task || !is_alone {
            return purposes;
        }
        // A command that a task printed is known to have passed only if the task did.
        let passed = started.iter().filter(|tool| status == Some(0) && !tool.always_succeeds);
        let done = passed.flat_map(|tool| {
            let is_thorough = |purpose: &Purpose| *purpose == Purpose::Types || tool.purposes.first() == Some(purpose);
            tool.purposes.iter().copied().filter(is_thorough)
        });
        let shown: Vec<_> = readings.iter().map(|reading| reading.purpose).chain(done).collect();
        if self.invocation.is_ambiguous
            && !shown.contains(&Purpose::Test)
            && shown.iter().any(|purpose| *purpose != Purpose::Build)
        {
            purposes.clear();
        }
        for purpose in shown {
            if !purposes.contains(&purpose) {
                purposes.push(purpose);
            }
        }
        purposes
    }
}

/// The known runners among the commands that a task printed.
fn started_by_task(output: &str, tasks: &ProjectTasks) -> Vec<Invocation> {
    let scripts = runners::echoed_commands(output).map(|line| shell::parse(line, None));
    let calls = scripts.flat_map(|script| script.calls).filter(|call| call.success_shows && !is_echo(call));
    calls.filter_map(|call| runners::identify(&call, tasks)).filter(|tool| !tool.is_task).collect()
}

fn first_warning(output: &str) -> Option<String> {
    let is_warning = |line: &&str| {
        let line = line.trim_start();
        line.starts_with("warning: ") || line.contains(": warning") || line.contains("  warning  ")
    };
    output.contains("warning").then(|| output.lines().find(is_warning))?.map(|line| excerpt(line, LABEL_LIMIT))
}
