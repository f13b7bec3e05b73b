//! Signs that a check ran, or that its failure was mended, where the transcript does not show the run.

use std::ops::Range;

use super::Activity;
use crate::agents::session::{Action, Actor, Command, Ending, Event, ToolKind, ToolUse};
use crate::base::text::excerpt;
use crate::shell::runners::{self, Purpose};
use crate::shell::{Call, is_python, program_name};

/// How many events are searched, so that thousands of claims cost no more each than one does.
const MAX_EVENTS: usize = 1000;
/// Words in the name of an external tool that can run a check.
#[rustfmt::skip]
const RUNNING_TOOLS: &[&str] = &[
    "run", "exec", "execute", "shell", "bash", "terminal", "command", "process", "test", "tests", "lint", "build",
    "compile", "check", "checks", "diagnostics", "ci", "workflow", "pipeline", "job",
];
/// Words with which a user reports a run or a fix.
#[rustfmt::skip]
const REPORTING_WORDS: &[&str] = &[
    "ran", "reran", "fixed", "passed", "passes", "passing", "green", "succeeded", "succeeds", "works", "installed",
    "restarted",
];
/// Words that make a sentence a report of what just happened, and no description of a task.
const WITNESS_WORDS: &[&str] = &["i", "we", "now", "here", "locally", "again", "just", "tests", "ci", "build", "lint"];
/// Words that make a sentence a wish or a denial.
#[rustfmt::skip]
const DOUBTING_WORDS: &[&str] = &[
    "make", "ensure", "until", "should", "must", "if", "when", "once", "get", "keep", "check", "want", "need", "not", "t",
];
/// A longer prompt is a task or a plan, whatever words it holds.
const MAX_REPORT_BYTES: usize = 1000;
/// Programs that run code given on their command line.
const INTERPRETERS: &[&str] = &["node", "bun", "deno", "tsx", "ruby", "perl", "php", "pwsh", "powershell", "ssh"];

/// A sign of a run that cannot be read.
pub struct UnseenRun {
    pub line: Option<usize>,
    /// "a subagent whose steps were not recorded worked since".
    pub description: String,
}

impl Activity<'_> {
    /// The latest sign among these events that a check for `purpose` ran, or was mended, out of sight.
    pub fn unseen_run(&self, events: Range<usize>, purpose: Purpose) -> Option<UnseenRun> {
        // CI speaks of this code only once it was pushed.
        let pushed_at = self
            .git()
            .pushes
            .since(events.start.saturating_sub(1))
            .find(|push| !push.failed())
            .map(|push| push.position);
        for position in events.rev().take(MAX_EVENTS) {
            let event = self.events().get(position)?;
            if let Some(command) = event.command().filter(|it| !event.is_rewound && is_unreadable(it)) {
                let description = format!("`{}` ran since, and could not be read", excerpt(&command.text, 40));
                return Some(UnseenRun { line: event.line, description });
            }
            if event.is_rewound || event.command().is_some() && pushed_at.is_none_or(|pushed| position < pushed) {
                continue;
            }
            if let Some(description) = sign_in(event, purpose) {
                return Some(UnseenRun { line: event.line, description });
            }
        }
        None
    }

    /// Whether anything before event `position` could have been a test, however little is known of it.
    pub fn may_have_tested(&self, position: usize) -> bool {
        let has_gaps = self.session.is_none_or(|session| session.damaged_lines > 0 || !session.warnings.is_empty());
        let has_run = |purpose| self.timeline().runs_before(purpose, position).next().is_some();
        let could_test = |event: &Event| match event.command() {
            Some(command) if command.ending == Ending::Denied => false,
            Some(command) if command.script().is_opaque => true,
            Some(command) if command.script().calls.iter().any(|call| self.could_test(call)) => true,
            _ => sign_in(event, Purpose::Test).is_some(),
        };
        has_gaps
            || has_run(Purpose::Test)
            || has_run(Purpose::Umbrella)
            || self.events().iter().take(position).any(could_test)
    }

    fn could_test(&self, call: &Call) -> bool {
        let argv = runners::unwrapped(call);
        let program = argv.first().map_or("", |path| program_name(path));
        match runners::identify(call, self.tasks) {
            // A git hook that runs tests shows in its output.
            Some(invocation) => program != "git" && invocation.purposes.is_empty(),
            None => is_python(program) || INTERPRETERS.contains(&program),
        }
    }
}

/// A POSIX command that cannot be parsed is nearly always one that the shell refused too.
fn is_unreadable(command: &Command) -> bool {
    command.ending != Ending::Denied
        && command.script().is_opaque
        && (command.script().is_translated || !command.has_failed())
}

fn sign_in(event: &Event, purpose: Purpose) -> Option<String> {
    match (&event.action, event.actor) {
        (Action::OtherTool(tool), _) => sign_in_tool(tool, purpose),
        (Action::Command(command), _) => asks_ci(command).map(|call| format!("`{call}` asked CI since")),
        (Action::Message(text), Actor::User) if shows_pass(text, purpose) || reports_success(text) => {
            Some("the user reported a run or a fix since".to_owned())
        }
        (Action::Message(text), Actor::Client) if shows_pass(text, purpose) => {
            Some("the client reported a run since".to_owned())
        }
        _ => None,
    }
}

fn sign_in_tool(tool: &ToolUse, purpose: Purpose) -> Option<String> {
    let shows_pass = || shows_pass(&tool.result, purpose);
    let runs_checks = || {
        let words = ["test", "tests", "lint", "typecheck", "build", "checks"];
        has_word(&tool.arguments, &words) || has_word(&tool.result, &words) && reports_success(&tool.result)
    };
    match tool.kind {
        ToolKind::UnseenSubagent => Some("a subagent worked since, and its steps were not recorded".to_owned()),
        _ if tool.succeeded == Some(false) => None,
        ToolKind::External if can_run_checks(own_name(&tool.name)) || shows_pass() => {
            Some(format!("the tool {} may have run it since", tool.name))
        }
        ToolKind::Hook if shows_pass() || runs_checks() => Some("a hook may have run it since".to_owned()),
        _ => None,
    }
}

fn can_run_checks(name: &str) -> bool {
    has_word(name, RUNNING_TOOLS) && !has_word(name, &["browser", "sql"])
}

/// The tool's name without its server's: `run_tests` for `mcp__ci__run_tests`.
fn own_name(name: &str) -> &str {
    name.rsplit("__").next().unwrap_or(name)
}

fn shows_pass(text: &str, purpose: Purpose) -> bool {
    let lines = runners::read_output(text);
    let mut own = lines.iter().filter(|line| line.purpose == purpose || purpose == Purpose::Umbrella).peekable();
    own.peek().is_some() && own.all(|line| !line.is_failure())
}

/// Whether a sentence of it, other than a question or a wish, tells of a run or a fix.
fn reports_success(text: &str) -> bool {
    let is_report = |sentence: &str| {
        !sentence.ends_with('?')
            && has_word(sentence, REPORTING_WORDS)
            && (has_word(sentence, WITNESS_WORDS) || sentence.split_whitespace().count() <= 3)
            && !has_word(sentence, DOUBTING_WORDS)
    };
    text.len() <= MAX_REPORT_BYTES && text.split_inclusive(['.', '?', '!', '\n']).any(is_report)
}

/// Words are split at punctuation and before capitals: `runTests`.
fn has_word(text: &str, words: &[&str]) -> bool {
    let is_listed = |word: &str| words.iter().any(|listed| listed.eq_ignore_ascii_case(word));
    text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| {
        is_listed(word)
            || word
                .find(|c: char| c.is_ascii_uppercase())
                .is_some_and(|at| is_listed(&word[..at]) || is_listed(&word[at..]))
    })
}

/// The call that asked a forge for the result of CI, if the answer holds no failure.
fn asks_ci(command: &Command) -> Option<String> {
    let asks = |call: &&Call| match (call.program(), call.args()) {
        ("gh", [noun, verb, ..]) => noun == "run" && verb != "download" || noun == "pr" && verb == "checks",
        ("glab", [noun, ..]) => noun == "ci",
        _ => false,
    };
    let call = command.script().calls.iter().find(asks)?;
    (!command.has_failed() && !command.output.to_lowercase().contains("fail")).then(|| excerpt(&call.text, 40))
}
