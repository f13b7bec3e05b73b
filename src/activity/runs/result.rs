//! How one run ended, from its exit status where that survived, and from its output.

use super::candidates::RunCandidate;
use super::share::SharedOutput;
use crate::agents::session::{Command, Ending};
use crate::base::text::excerpt;
use crate::shell::runners::{self, Invocation, Purpose, Reported, ResultLine, Tally};
use crate::shell::{Call, Link};

/// The last is Ctrl-C on Windows.
const KILLED: [i32; 5] = [124, 130, 137, 143, 0xC000_013A_u32.cast_signed()];
/// The last two are cmd's, and that of Windows for a missing library.
const NOT_STARTED: [i32; 4] = [126, 127, 9009, 0xC000_0135_u32.cast_signed()];
const LINE_LIMIT: usize = 90;
/// Filters that let the last lines through.
const KEEP_THE_END: &[&str] = &["tail", "cat", "tee"];

/// The result of a run. Each variant holds the words that follow the command in a line of evidence.
#[derive(Debug, Clone)]
pub enum RunResult {
    Passed(String),
    Failed(String),
    Unknown(String),
}

/// The facts from which one run's result is worked out.
pub struct RunFacts<'c, 'a> {
    pub candidate: &'a RunCandidate<'c>,
    pub shared: SharedOutput<'c, 'a>,
    pub purpose: Purpose,
    pub status: Option<i32>,
    /// The command that showed its output.
    pub shown_by: &'a Command,
    /// The part of the output that can be this run's.
    pub text: &'a str,
    /// The calls that the output passed on its way.
    pub filters: &'a [Call],
    /// The lines of the output that can be this run's, whatever their purpose.
    pub readings: &'a [&'a ResultLine],
    /// No other runner shares the output.
    pub is_alone: bool,
    /// The output went to a file, and was not shown.
    pub is_hidden: bool,
}

impl RunFacts<'_, '_> {
    fn invocation(&self) -> &Invocation {
        &self.candidate.invocation
    }

    pub fn outcome(&self) -> RunResult {
        let quoted = |reading: &ResultLine| excerpt(&reading.line, LINE_LIMIT);
        if let Some(failure) = self.failure() {
            return RunResult::Failed(format!("failed: {}", quoted(failure)));
        }
        if let Some(file) = self.listed_file() {
            return RunResult::Failed(format!("lists {}", quoted(file)));
        }
        if let Some(reason) = self.incomplete() {
            return RunResult::Unknown(reason);
        }
        let success = self.success();
        if success.is_none()
            && self.status != Some(0)
            && let Some(line) = runners::never_started(self.text)
        {
            return RunResult::Unknown(format!("never started: {}", excerpt(line, LINE_LIMIT)));
        }
        if let Some(failure) = self.failure_despite_status() {
            return RunResult::Unknown(format!("exited 0, although it printed: {}", quoted(failure)));
        }
        let task_failure = || {
            let failure = self.last_said(Reported::TaskFailed)?;
            (self.invocation().is_task && self.is_alone).then_some(&failure.line)
        };
        match (self.status, success) {
            (Some(0), Some(summary)) if !self.invocation().always_succeeds => {
                RunResult::Passed(format!("passed: {summary}"))
            }
            (Some(0), None) if !self.invocation().always_succeeds => RunResult::Passed("exited 0".to_owned()),
            (Some(status), _) if NOT_STARTED.contains(&status) => RunResult::Unknown("never started".to_owned()),
            // The client gave no code, so the 1 is ours.
            (Some(1), success) if self.shown_by.exit_code.is_none() => self.blame("failed".to_owned(), success),
            (Some(status @ (..0 | 1..)), success) => self.blame(format!("exited {status}"), success),
            (_, success) => match task_failure() {
                Some(line) => self.blame(format!("failed: {}", excerpt(line, LINE_LIMIT)), success),
                None => self.without_status(success),
            },
        }
    }

    /// The readings that speak of this run's purpose.
    fn own(&self) -> impl DoubleEndedIterator<Item = &ResultLine> {
        // What a compiler or linter says holds for whatever it was started for: tsc's for a build, cargo's for clippy.
        let reads_code = |purpose| !matches!(purpose, Purpose::Test | Purpose::Umbrella);
        let Invocation { tool, is_task, purposes, .. } = self.invocation();
        let is_compiler = !is_task && reads_code(self.purpose) && purposes.first().is_some_and(|it| reads_code(*it));
        self.readings.iter().copied().filter(move |reading| {
            let carries_over = is_compiler && reads_code(reading.purpose) && (self.is_main() || reading.is_success());
            reading.is_result() && (reading.purpose == self.purpose || carries_over && reading.is_from(tool))
        })
    }

    fn last_said(&self, finding: Reported) -> Option<&ResultLine> {
        self.readings.iter().copied().rfind(|reading| reading.finding == finding)
    }

    fn is_main(&self) -> bool {
        self.purpose == Purpose::Umbrella || self.invocation().purposes.first() == Some(&self.purpose)
    }

    /// Whether all that it printed is in view.
    pub fn is_whole(&self) -> bool {
        self.filters.iter().all(|filter| matches!(filter.program(), "tee" | "cat"))
            && !self.is_hidden
            && !self.shown_by.output_is_cut
            && !self.is_discarded()
    }

    fn is_discarded(&self) -> bool {
        self.candidate.call.redirects.iter().any(|file| file == "/dev/null")
    }

    fn failure(&self) -> Option<&ResultLine> {
        let is_tally = |reading: &&ResultLine| matches!(reading.finding, Reported::Counts(_));
        let Invocation { is_task, always_succeeds, .. } = *self.invocation();
        if self.status == Some(0) && !always_succeeds {
            // Passing tests may print anything, but a task can swallow the status of the runner in it.
            let last_tally = self.own().rfind(is_tally).filter(|reading| reading.is_failure());
            let last = self.own().next_back().filter(|reading| reading.is_failure());
            let is_its_verdict = is_task && (self.is_main() || self.purpose == Purpose::Test);
            return if self.is_alone { last_tally.or(last.filter(|_| is_its_verdict)) } else { None };
        }
        let failures = || self.own().filter(|reading| reading.is_failure());
        failures().rfind(is_tally).or_else(|| failures().next()).or_else(|| {
            // Code that does not compile fails its tests and its lint too.
            let compiles = |reading: &&ResultLine| matches!(reading.purpose, Purpose::Build | Purpose::Types);
            let is_exposed =
                self.is_alone && self.is_main() && (self.purpose == Purpose::Build || self.own().next().is_none());
            self.readings.iter().copied().filter(compiles).find(|reading| reading.is_failure() && is_exposed)
        })
    }

    /// A failure that exit 0 leaves in doubt: it may have been retried, expected, or overlooked by a script.
    fn failure_despite_status(&self) -> Option<&ResultLine> {
        let Invocation { is_task, .. } = *self.invocation();
        if self.status != Some(0) || !self.is_alone && !is_task {
            return None;
        }
        let failed_suite = self.own().find(|it| it.is_failure() && matches!(it.finding, Reported::Counts(_)));
        let last = self.own().next_back().filter(|reading| reading.is_failure());
        // The tests of a test runner print failed summaries of their own.
        failed_suite.filter(|_| is_task).or(last)
    }

    /// A file that a formatter such as `gofmt -l` names, where `ls` or git cannot have.
    fn listed_file(&self) -> Option<&ResultLine> {
        let Invocation { tool, rewrites, .. } = self.invocation();
        let section = self.shared.section(self.candidate);
        let is_listed =
            |it: &&ResultLine| it.finding == Reported::Listed && it.is_from(tool) && section.contains(&it.row);
        let file = self.readings.iter().copied().find(is_listed)?;
        (!rewrites && self.shared.bystanders(self.candidate).is_empty()).then_some(file)
    }

    /// Why the check cannot be said to have run to its end.
    fn incomplete(&self) -> Option<String> {
        let reason = if self.was_stopped() {
            "was stopped before it finished"
        } else if self.ran_no_tests() {
            "shows no test that ran"
        } else if let Some(idle) = self.idle_line() {
            return Some(format!("ran nothing: {}", excerpt(&idle.line, LINE_LIMIT)));
        } else if self.own().next().is_some() {
            return None;
        } else if self.invocation().is_task && runners::is_placeholder(self.text) {
            "only prints a message"
        } else if (self.purpose, self.status) != (Purpose::Test, Some(0)) || !self.is_whole() {
            return None;
        } else if self.last_said(Reported::Banner).is_some() && !self.text.contains("truncated") {
            "ended before its summary"
        } else if self.invocation().needs_summary {
            "exits 0 even when there are no tests, and shows none"
        } else {
            return None;
        };
        Some(reason.to_owned())
    }

    /// The counts, one for each suite that reported some.
    pub fn tallies(&self) -> Vec<Tally> {
        runners::tallies(self.own())
    }

    /// An interrupted pytest still prints the count of the tests that it got through.
    fn was_stopped(&self) -> bool {
        // The shell's "Terminated" may be about a server that the tests started.
        let is_final = |cut: &ResultLine| match cut.purpose {
            Purpose::Umbrella => self.status != Some(0) && !self.own().any(|it| it.is_success() && !it.is_partial),
            purpose => purpose == self.purpose,
        };
        self.shown_by.ending == Ending::Interrupted
            || self.status.is_some_and(|status| KILLED.contains(&status))
            || self.last_said(Reported::CutShort).is_some_and(is_final)
    }

    fn ran_no_tests(&self) -> bool {
        let has_counts = self.own().any(|reading| matches!(reading.finding, Reported::Counts(_)));
        let shows_a_test = |reading: &ResultLine| match reading.finding {
            // "0 fail" is no pass after "0 pass".
            Reported::Success => !(reading.is_partial && has_counts),
            Reported::OneTestPassed => true,
            _ => reading.is_success(),
        };
        if self.purpose != Purpose::Test || self.own().any(shows_a_test) {
            return false;
        }
        let found_none = self.own().any(|reading| reading.finding == Reported::NothingRan);
        self.own().any(|reading| matches!(reading.finding, Reported::Counts(_)) && !reading.is_failure())
            || found_none && self.last_said(Reported::Progress).is_none()
    }

    /// The line with which a task runner or a linter says that it found nothing to do.
    fn idle_line(&self) -> Option<&ResultLine> {
        let is_idle = |reading: &&ResultLine| match reading.finding {
            Reported::NothingRan => reading.purpose != Purpose::Test,
            // A build that is up to date has succeeded.
            Reported::UpToDate => self.purpose != Purpose::Build,
            _ => false,
        };
        let idle = self.readings.iter().copied().find(is_idle)?;
        let is_ours = |reading: &&&ResultLine| self.purpose == Purpose::Umbrella || reading.purpose == self.purpose;
        let did_some = self.readings.iter().filter(is_ours).any(|reading| reading.is_success());
        let applies =
            if idle.purpose == Purpose::Umbrella { !did_some } else { self.own().any(|own| own.row == idle.row) };
        applies.then_some(idle)
    }

    /// The output's own word for success.
    fn success(&self) -> Option<String> {
        let counted: Vec<_> = self.tallies().into_iter().filter(|tally| tally.passed > 0).collect();
        if counted.len() > 1 {
            return Some(format!("{} tests in all", counted.iter().map(|tally| tally.passed).sum::<u64>()));
        }
        let is_success = |reading: &&ResultLine| reading.is_success();
        // Gradle and Maven end with one verdict on all their goals.
        let is_last_word = self.last_said(Reported::TaskFailed).is_none()
            && self.filters.iter().all(|filter| KEEP_THE_END.contains(&filter.program()));
        let is_overall = |reading: &&ResultLine| {
            let is_built = reading.purpose == Purpose::Build && reading.is_success() && !reading.is_partial;
            self.invocation().is_task
                && reading.is_from(&self.invocation().tool)
                && (is_built || reading.finding == Reported::TaskPassed && is_last_word)
        };
        let count = self.own().filter(is_success).rfind(|reading| matches!(reading.finding, Reported::Counts(_)));
        let summary =
            count.or_else(|| self.own().rfind(is_success)).or_else(|| self.readings.iter().copied().rfind(is_overall));
        let ran_tests = self.readings.iter().any(|reading| {
            matches!(reading.finding, Reported::Counts(_)) || reading.purpose == Purpose::Test && is_success(reading)
        });
        let has_compiled = self.purpose == Purpose::Build && !self.is_main() && ran_tests;
        summary
            .map(|reading| excerpt(&reading.line, LINE_LIMIT))
            .or_else(|| has_compiled.then(|| "it compiled, since its tests ran".to_owned()))
    }

    /// The call failed, and no line of this purpose says so.
    fn blame(&self, failure: String, success: Option<String>) -> RunResult {
        let other_failed = self.readings.iter().any(|reading| reading.is_failure());
        let has_other_steps = self.invocation().is_task || !self.is_main();
        // Tests that all pass may still miss a threshold of "Coverage" or "coverage".
        let measures_coverage = || self.shown_by.output.contains("overage");
        match success {
            Some(summary) if other_failed && !self.is_main() => RunResult::Passed(format!("passed: {summary}")),
            Some(summary) if has_other_steps || measures_coverage() => {
                RunResult::Unknown(format!("{failure}, although it printed: {summary}"))
            }
            None if !self.is_main() => RunResult::Unknown(format!("{failure}, perhaps in another step")),
            _ => RunResult::Failed(failure),
        }
    }

    fn without_status(&self, success: Option<String>) -> RunResult {
        let command = self.shown_by;
        let unknown = |reason: &str| RunResult::Unknown(reason.to_owned());
        match success {
            Some(_) if self.may_hide_failures() => unknown("was filtered in a way that could hide a failure"),
            Some(summary) => RunResult::Passed(format!("passed: {summary}")),
            None if self.is_silent_success() => RunResult::Passed("printed no problem".to_owned()),
            None if self.ended_without_complaint() => RunResult::Passed("reported no failure".to_owned()),
            None if !command.store_keeps_results => unknown("was called, but this store keeps no results"),
            None if command.ending == Ending::Background => {
                unknown("was started in the background; no result followed")
            }
            None if command.exit_code.is_none() && command.output.is_empty() => {
                unknown("has neither output nor exit status in the transcript")
            }
            None if self.is_hidden => unknown("wrote to a file, and its result was never read"),
            None if command.exit_code.is_none() => {
                unknown("has no exit status in the transcript, and printed no summary")
            }
            None => unknown("printed no summary, and the exit status is another command's"),
        }
    }

    /// Whether it was waited for, and its last words passed only these filters.
    fn is_heard_out(&self, filters: &[&str]) -> bool {
        let is_closed = self.shared.section(self.candidate).end != usize::MAX;
        let call = self.candidate.call;
        self.purpose != Purpose::Test
            && self.shown_by.ending == Ending::Finished
            && (self.shown_by.exit_code == Some(0) || is_closed || self.status == Some(0))
            && !self.is_hidden
            && !self.is_discarded()
            && !call.in_background
            && call.link != Link::Or
            && !self.filters.iter().any(|filter| !filter.redirects.is_empty() || !filters.contains(&filter.program()))
    }

    /// Compilers and linters say nothing when all is well.
    fn is_silent_success(&self) -> bool {
        (self.is_main() || !self.invocation().is_task)
            && self.is_heard_out(&["tail", "head", "cat", "tee"])
            && self.shared.was_silent(self.candidate)
    }

    /// make, pnpm and their like end with a line of their own when a task fails, which `tail` keeps.
    fn ended_without_complaint(&self) -> bool {
        const ALARMS: [&str; 6] = ["err", "fail", "exit", "not found", "cannot", "***"];
        let is_alarming = |line: &str| ALARMS.iter().any(|word| line.to_lowercase().contains(word));
        let last = self.text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        let is_summary = self.readings.iter().any(|reading| reading.is_success() && last.contains(&reading.line));
        self.invocation().reports_failure
            && self.is_main()
            && self.is_alone
            && !self.shared.is_log
            && !self.shown_by.output_is_cut
            && self.is_heard_out(KEEP_THE_END)
            && !self.candidate.call.text.contains("timeout ")
            && self.shared.bystanders(self.candidate).is_empty()
            && !self.readings.iter().any(|reading| reading.is_failure())
            && (is_summary || !is_alarming(last))
    }

    /// Whether only some suites' lines got through. A failure is reported last, so `tail` keeps it.
    fn may_hide_failures(&self) -> bool {
        let is_partial = self.own().any(|reading| reading.is_partial);
        let is_unfinished = self.shown_by.ending != Ending::Finished
            || self.shown_by.exit_code.is_some_and(|code| KILLED.contains(&code));
        let hides = |filter: &Call| {
            let pattern = filter.args().join(" ").to_lowercase();
            match filter.program() {
                "head" => self.text.lines().count() >= head_limit(&pattern),
                "grep" | "egrep" | "rg" if filter.args().iter().any(|arg| arg.starts_with("-v")) => {
                    pattern.contains("fail")
                }
                // Playwright lists its failures before the count of its passes, below the last empty line.
                "tail" if self.own().any(|reading| reading.is_from("playwright")) => {
                    !self.text.trim_end().lines().any(|line| line.trim().is_empty())
                }
                "grep" | "egrep" | "rg" => {
                    let keeps_failures =
                        ["fail", "test result", "tests", "examples"].iter().any(|word| pattern.contains(word))
                            || self.purpose != Purpose::Test && pattern.contains("error");
                    !keeps_failures || pattern.ends_with(": ok")
                }
                _ => false,
            }
        };
        is_partial && (is_unfinished || self.filters.iter().any(hides))
    }

    pub fn counts_may_be_cut(&self) -> bool {
        let is_cut =
            self.shown_by.output_is_cut || self.filters.iter().any(|filter| !matches!(filter.program(), "tee" | "cat"));
        let sums_suites =
            self.own().any(|reading| ["cargo", "go", "dotnet", "mvn"].iter().any(|tool| reading.is_from(tool)));
        is_cut && sums_suites
    }
}

fn head_limit(args: &str) -> usize {
    args.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok()).unwrap_or(10)
}
