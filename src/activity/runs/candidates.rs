//! Finds the runs in one command, and gives each its share of the output.

use std::cell::LazyCell;
use std::path::Path;

use super::output::CommandOutput;
use super::result::RunFacts;
use super::share::SharedOutput;
use super::task_steps::TaskSteps;
use super::{Moment, Run, RunResult, target};
use crate::activity::edits::relevance;
use crate::agents::session::{Ending, Session};
use crate::base::text::excerpt;
use crate::shell::runners::{Invocation, Language, Purpose, ResultLine};
use crate::shell::{self, Call, Link, ShellKind};

const LABEL_LIMIT: usize = 60;
/// How many failures, and how many other results, a run keeps the words of.
const KEPT_LINES: usize = 30;
const NOTHING_TO_COMMIT: &[&str] = &["nothing to commit", "nothing added to commit", "no changes added to commit"];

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

impl<'a> RunCandidate<'a> {
    /// Whether the file is this run's log. An unknown script may as well be generating code.
    pub fn logs_to(&self, word: &str) -> bool {
        self.logs.contains(&word) && (!self.invocation.purposes.is_empty() || relevance::is_data(Path::new(word)))
    }

    /// `company` holds all the candidates that share the output, this one included.
    pub fn runs(&self, session: &Session, showing: &ShownOutput<'a, '_>, company: &[RunCandidate<'a>]) -> Vec<Run> {
        let (printed, invocation) = (showing.printed, &self.invocation);
        let is_log = !printed.calls().get(self.at.call).is_some_and(|call| std::ptr::eq(call, self.call));
        let shared = SharedOutput { printed, company, is_log };
        let readings = if showing.is_hidden { Vec::new() } else { shared.readings(self) };
        if invocation.purposes.is_empty() && readings.is_empty() && self.status != Some(0) && !self.is_hook() {
            return Vec::new();
        }
        let text = shared.lines(self).map(|(_, line)| line).collect::<Vec<_>>().join("\n");
        let status = self.own_status(shared, &text);
        let steps = if showing.is_hidden { TaskSteps::default() } else { self.steps(shared, &text, &readings) };
        let mut runs = Vec::new();
        for purpose in self.purposes(steps.purposes(status == Some(0))) {
            // A task that is named for building or linting has failed at that, whichever step of it failed.
            let is_step = purpose == Purpose::Test || invocation.purposes.first() != Some(&purpose);
            let has_passed = is_step && purpose != Purpose::Umbrella && steps.has_passed(purpose);
            let facts = RunFacts {
                candidate: self,
                shared,
                purpose,
                status: if has_passed { Some(0) } else { status },
                shown_by: printed.command,
                text: &text,
                filters: showing.filters,
                readings: &readings,
                is_alone: shared.neighbours(self).is_empty(),
                is_hidden: showing.is_hidden,
            };
            runs.push(self.run(session, showing, &facts, &steps));
        }
        fail_umbrella_with_its_steps(&mut runs, status);
        runs
    }

    /// Whether it is a git command, whose checks are those of its hooks.
    fn is_hook(&self) -> bool {
        self.invocation.tool.starts_with("git ")
    }

    fn own_status(&self, shared: SharedOutput<'a, '_>, text: &str) -> Option<i32> {
        let status = self.status.or_else(|| shared.status_by_successor(self));
        if !self.is_hook() {
            return status;
        }
        // A hook's failure is not told apart from git's own, but a commit that was made has passed its hooks.
        // So has one that found nothing to commit, unless those words are from `git status`.
        let is_empty = |line: &str| {
            NOTHING_TO_COMMIT.iter().any(|start| line.starts_with(start))
                && shared.bystanders(self).iter().all(|call| call.args().first().is_some_and(|verb| verb == "add"))
        };
        let is_past_hooks =
            self.invocation.tool == "git commit" && text.lines().any(|line| announces_commit(line) || is_empty(line));
        (status == Some(0) || is_past_hooks).then_some(0)
    }

    /// What a task started, as far as the output cannot be another task's or a file's.
    fn steps<'r>(&self, shared: SharedOutput<'a, '_>, text: &str, readings: &[&'r ResultLine]) -> TaskSteps<'r> {
        if !self.invocation.is_task {
            return TaskSteps::default();
        }
        let is_only_task = !shared.neighbours(self).iter().any(|other| other.invocation.is_task);
        let is_beside_file = self.call.redirects.is_empty() && shared.bystanders(self).into_iter().any(displays_text);
        let takes_all = !is_beside_file && (is_only_task || self.invocation.purposes.contains(&Purpose::Umbrella));
        let is_its_own = |reading: &&ResultLine| takes_all || self.invocation.purposes.contains(&reading.purpose);
        let readings: Vec<_> = readings.iter().copied().filter(is_its_own).collect();
        let echoing = if is_only_task && !is_beside_file { text } else { "" };
        TaskSteps::of(&self.invocation, echoing, shared.section(self).start, &readings, shared.printed.tasks)
    }

    /// Those of its name, and those that its steps show.
    fn purposes(&self, shown: Vec<Purpose>) -> Vec<Purpose> {
        let mut purposes = self.invocation.purposes.clone();
        if self.invocation.is_ambiguous
            && !shown.contains(&Purpose::Test)
            && shown.iter().any(|purpose| *purpose != Purpose::Build)
        {
            purposes.retain(|purpose| *purpose != Purpose::Test);
        }
        let checks = shown.iter().filter(|purpose| **purpose != Purpose::Build).count();
        let is_hook = self.is_hook() && !shown.is_empty();
        let is_bundle = purposes.is_empty() && (checks > 1 || is_hook);
        for purpose in shown.into_iter().chain(is_bundle.then_some(Purpose::Umbrella)) {
            // A step of unknown kind does not make `npm test` stand for all checks.
            let is_stray = purpose == Purpose::Umbrella && !self.invocation.purposes.is_empty();
            if !purposes.contains(&purpose) && !is_stray {
                purposes.push(purpose);
            }
        }
        purposes
    }

    fn main_purpose(&self, purpose: Purpose) -> Purpose {
        match self.invocation.purposes.first() {
            Some(&first) if first != Purpose::Umbrella && purpose != Purpose::Umbrella => first,
            _ => purpose,
        }
    }

    fn languages(&self, facts: &RunFacts, steps: &TaskSteps) -> Vec<Language> {
        // The end of a bundle's output shows only its last step.
        if facts.purpose == Purpose::Umbrella && self.invocation.is_task && !facts.is_whole() {
            return Vec::new();
        }
        let mut languages = Vec::new();
        for language in self.invocation.languages.iter().copied().chain(steps.languages(facts.purpose)) {
            if !languages.contains(&language) {
                languages.push(language);
            }
        }
        languages
    }

    fn run(&self, session: &Session, showing: &ShownOutput, facts: &RunFacts, steps: &TaskSteps) -> Run {
        let (command, invocation) = (facts.shown_by, &self.invocation);
        let tallies = facts.tallies();
        let mut selection = invocation.selection.clone();
        if facts.purpose == Purpose::Umbrella {
            selection.extend_from_slice(&invocation.partial_bundles);
        }
        if selection.is_empty() && tallies.iter().any(|tally| tally.deselected > 0) {
            selection.push(invocation.tool.clone());
        }
        let started: Vec<_> = steps.tools(facts.purpose).map(|tool| tool.tool.as_str()).collect();
        let folder = self.relative_folder(session.cwd.as_deref());
        let below_root = invocation.folder.as_deref().and_then(|it| it.strip_prefix(session.cwd.as_ref()?).ok());
        let mut words = vec![self.call.text.as_str(), folder.as_deref().unwrap_or_default()];
        words.extend(&started);
        let results = facts.readings.iter().filter(|reading| reading.is_result());
        let (failures, others): (Vec<&ResultLine>, Vec<_>) = results.partition(|reading| reading.is_failure());
        for reading in failures.iter().take(KEPT_LINES).chain(others.iter().take(KEPT_LINES)) {
            words.extend(reading.tools);
            words.push(&reading.line);
        }
        let event = &session.events[self.at.event];
        let known_at = command.result_after_events.map_or(showing.event, |events| events.saturating_sub(1));
        Run {
            purpose: facts.purpose,
            main_purpose: self.main_purpose(facts.purpose),
            tool: invocation.tool.clone(),
            is_task: invocation.is_task,
            names_its_tools: !started.is_empty(),
            selection,
            packages: target::packages(&self.call.argv, below_root),
            languages: self.languages(facts, steps),
            folder: invocation.folder.clone(),
            at: self.at,
            known_at,
            detour_end: None,
            began: event.time,
            ended: command.ended.or_else(|| session.events.get(known_at + 1)?.time).or(event.time),
            line: event.line,
            label: excerpt(&self.call.text, LABEL_LIMIT),
            words: words.join(" ").to_lowercase(),
            rerun: match (self.is_hook(), folder) {
                (true, _) => "git hook run pre-commit".to_owned(),
                (_, Some(folder)) => {
                    event.command().map_or(ShellKind::Posix, |it| it.shell).in_folder(&folder, &self.call.text)
                }
                (_, None) => self.call.text.clone(),
            },
            outcome: facts.outcome(),
            may_have_lost_result: command.ending == Ending::Unrecorded && session.damaged_lines > 0,
            counts_may_be_cut: facts.counts_may_be_cut(),
            warning: (facts.purpose != Purpose::Test && facts.is_alone).then(|| first_warning(facts.text)).flatten(),
            tallies,
        }
    }

    fn relative_folder(&self, root: Option<&Path>) -> Option<String> {
        let folder = self.call.cwd.as_deref()?;
        let relative = root.and_then(|root| folder.strip_prefix(root).ok()).unwrap_or(folder);
        Some(relative.display().to_string()).filter(|text| !text.is_empty())
    }
}

/// "[main 1a2b3c4] Round the tax".
fn announces_commit(line: &str) -> bool {
    let inside = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let id = inside.and_then(|(inside, _)| inside.rsplit_once(' '));
    id.is_some_and(|(_, id)| id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// A bundle has not passed if one of its steps failed, though it may exit 0.
fn fail_umbrella_with_its_steps(runs: &mut [Run], status: Option<i32>) {
    let Some(failure) = runs.iter().find(|run| run.has_failed() && run.purpose != Purpose::Umbrella) else { return };
    let outcome = match failure.outcome.clone() {
        RunResult::Failed(words) if status == Some(0) && failure.purpose != Purpose::Test => {
            RunResult::Unknown(format!("exited 0, although a step {words}"))
        }
        outcome => outcome,
    };
    for umbrella in runs.iter_mut().filter(|run| run.purpose == Purpose::Umbrella) {
        umbrella.outcome = outcome.clone();
    }
}

fn first_warning(output: &str) -> Option<String> {
    let is_warning = |line: &&str| {
        let line = line.trim_start();
        line.starts_with("warning: ") || line.contains(": warning") || line.contains("  warning  ")
    };
    output.contains("warning").then(|| output.lines().find(is_warning))?.map(|line| excerpt(line, LABEL_LIMIT))
}
