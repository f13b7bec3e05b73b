//! How one run ended, from its exit status where that survived, and from its output.

use super::output::is_echo;
use crate::agents::session::{Command, Ending};
use crate::base::text::excerpt;
use crate::shell::Call;
use crate::shell::runners::{self, Invocation, Purpose, Reported, ResultLine, Tally};

const KILLED: [i32; 4] = [124, 130, 137, 143];
const NOT_STARTED: [i32; 2] = [126, 127];
const LINE_LIMIT: usize = 90;

/// The result of a run. Each variant holds the words that follow the command in a line of evidence.
#[derive(Debug, Clone)]
pub enum RunResult {
    Passed(String),
    Failed(String),
    Unknown(String),
}

/// The facts from which one run's result is worked out.
pub struct RunFacts<'a> {
    pub invocation: &'a Invocation,
    pub purpose: Purpose,
    pub status: Option<i32>,
    /// The command that showed its output.
    pub shown_by: &'a Command,
    /// The calls that the output passed on its way.
    pub filters: &'a [Call],
    /// The lines of the output that can be this run's, whatever their purpose.
    pub readings: &'a [&'a ResultLine],
    /// No other runner shares the output.
    pub is_alone: bool,
    /// The output went to a file, and was not shown.
    pub is_hidden: bool,
}

impl RunFacts<'_> {
    pub fn outcome(&self) -> RunResult {
        let output = &self.shown_by.output;
        if let Some(failure) = self.failure() {
            return RunResult::Failed(format!("failed: {}", excerpt(&failure.line, LINE_LIMIT)));
        }
        if self.was_stopped() {
            return RunResult::Unknown("was stopped before it finished".to_owned());
        }
        if self.ran_no_tests() {
            return RunResult::Unknown("shows no test that ran".to_owned());
        }
        if self.may_have_done_nothing() {
            return RunResult::Unknown("exits 0 even when there are no tests, and shows none".to_owned());
        }
        if self.invocation.is_task && self.own().next().is_none() && runners::is_placeholder(output) {
            return RunResult::Unknown("only prints a message".to_owned());
        }
        if self.invocation.always_succeeds
            && self.purpose == Purpose::Format
            && let Some(file) = output.lines().find(|line| line.ends_with(".go") && !line.contains(' '))
        {
            return RunResult::Failed(format!("lists {file}"));
        }
        let success = self.success();
        if success.is_none()
            && self.status != Some(0)
            && let Some(line) = runners::never_started(output)
        {
            return RunResult::Unknown(format!("never started: {}", excerpt(line, LINE_LIMIT)));
        }
        let task_failure = || runners::task_failed(output).filter(|_| self.invocation.is_task && self.is_alone);
        match (self.status, success) {
            (Some(0), Some(summary)) => RunResult::Passed(format!("passed: {summary}")),
            (Some(0), None) if !self.invocation.always_succeeds => RunResult::Passed("exited 0".to_owned()),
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
        // What a compiler says holds for whatever it was started for: tsc's for a build, cargo's for clippy.
        let compiles = |purpose| matches!(purpose, Purpose::Build | Purpose::Types | Purpose::Lint);
        let is_compiler = self.is_main() && !self.invocation.is_task && compiles(self.purpose);
        self.readings.iter().copied().filter(move |reading| {
            reading.purpose == self.purpose
                || is_compiler && compiles(reading.purpose) && reading.is_from(&self.invocation.tool)
        })
    }

    fn is_main(&self) -> bool {
        self.invocation.purposes.first() == Some(&self.purpose)
    }

    fn failure(&self) -> Option<&ResultLine> {
        let is_tally = |reading: &&ResultLine| matches!(reading.finding, Reported::Counts(_));
        if self.status == Some(0) && !self.invocation.always_succeeds {
            // Passing tests may print anything, but a task can swallow the status of the runner in it.
            let last = self.own().rfind(|reading| is_tally(reading) || self.purpose != Purpose::Test);
            return last.filter(|reading| reading.is_failure() && self.invocation.is_task);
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

    /// The counts, one for each suite that reported some.
    pub fn tallies(&self) -> Vec<Tally> {
        runners::tallies(self.own())
    }

    /// An interrupted pytest still prints the count of the tests that it got through.
    fn was_stopped(&self) -> bool {
        self.shown_by.ending == Ending::Interrupted
            || self.status.is_some_and(|status| KILLED.contains(&status))
            || self.shown_by.output.contains("! KeyboardInterrupt !")
    }

    fn may_have_done_nothing(&self) -> bool {
        let is_optional = self.invocation.is_task && self.shown_by.text.contains("--if-present");
        let is_in_full = self.filters.is_empty() && !self.is_hidden && !self.shown_by.text.contains("/dev/null");
        (is_optional || self.invocation.tool == "dotnet test")
            && (self.purpose, self.status) == (Purpose::Test, Some(0))
            && is_in_full
            && self.own().next().is_none()
    }

    fn ran_no_tests(&self) -> bool {
        let shows_a_test = |reading: &ResultLine| !matches!(reading.finding, Reported::Counts(Tally { passed: 0, .. }));
        self.own().next().is_some() && !self.own().any(shows_a_test)
    }

    /// The output's own word for success.
    fn success(&self) -> Option<String> {
        let counted: Vec<_> = self.tallies().into_iter().filter(|tally| tally.passed > 0).collect();
        if counted.len() > 1 {
            return Some(format!("{} tests in all", counted.iter().map(|tally| tally.passed).sum::<u64>()));
        }
        let is_success = |reading: &&ResultLine| match reading.finding {
            Reported::Success => true,
            Reported::Counts(tally) => tally.passed > 0,
            Reported::Failure | Reported::OneTestPassed => false,
        };
        // Gradle and Maven end with one verdict on all their goals.
        let is_overall = |reading: &&ResultLine| {
            self.invocation.is_task
                && reading.purpose == Purpose::Build
                && reading.is_from(&self.invocation.tool)
                && !reading.is_partial
        };
        let summary =
            self.own().rfind(is_success).or_else(|| self.readings.iter().copied().filter(is_overall).rfind(is_success));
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
        let has_other_steps = self.invocation.is_task || !self.is_main();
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

    /// Compilers and linters say nothing when all is well.
    fn is_silent_success(&self) -> bool {
        let is_banner =
            |line: &str| line.trim().is_empty() || ["> ", "$ ", "npm warn"].iter().any(|start| line.starts_with(start));
        let calls = &self.shown_by.script().calls;
        let is_own_echo = |line: &str| calls.iter().any(|call| is_echo(call) && call.args().join(" ") == line);
        self.purpose != Purpose::Test
            && self.is_main()
            && !self.is_hidden
            && self.shown_by.exit_code == Some(0)
            && !calls.iter().any(|call| call.in_background || call.redirects.iter().any(|file| file == "/dev/null"))
            && self.filters.iter().all(|filter| matches!(filter.program(), "tail" | "head" | "cat" | "tee"))
            && self.shown_by.output.lines().all(|line| is_banner(line) || is_own_echo(line))
    }

    /// Whether only some suites' lines got through. A failure is reported last, so `tail` keeps it.
    fn may_hide_failures(&self) -> bool {
        let is_partial = self.own().any(|reading| reading.is_partial);
        let is_unfinished = self.shown_by.ending != Ending::Finished
            || self.shown_by.exit_code.is_some_and(|code| KILLED.contains(&code));
        let hides = |filter: &Call| {
            let pattern = filter.args().join(" ").to_lowercase();
            match filter.program() {
                "head" => self.shown_by.output.lines().count() >= head_limit(&pattern),
                "grep" | "egrep" | "rg" if filter.args().iter().any(|arg| arg.starts_with("-v")) => {
                    pattern.contains("fail")
                }
                "grep" | "egrep" | "rg" => {
                    let keeps_failures =
                        ["fail", "test result", "tests", "examples"].iter().any(|word| pattern.contains(word));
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
        // Go's tests are counted line by line, with or without their subtests.
        is_cut && sums_suites || self.own().any(|reading| reading.finding == Reported::OneTestPassed)
    }
}

fn head_limit(args: &str) -> usize {
    args.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok()).unwrap_or(10)
}
