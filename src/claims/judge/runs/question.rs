//! What a claim asks of the runs.

use crate::activity::runs::Run;
use crate::activity::runs::target::END_TO_END;
use crate::claims::{Claim, Subject, TestScope, Verdict};
use crate::shell;
use crate::shell::runners::{self, Invocation, ProjectTasks, Purpose};

/// Words that point at tests without naming them.
#[rustfmt::skip]
const VAGUE: &[&str] = &[
    "the", "a", "an", "all", "both", "my", "our", "its", "their", "these", "those", "this", "that", "and", "of",
    "in", "for", "new", "newly", "added", "existing", "same", "other", "remaining", "related", "relevant",
    "affected", "focused", "targeted", "updated", "changed", "touched", "modified", "previously", "failing",
    "original", "unit", "test", "tests", "spec", "specs", "file", "files", "suite", "suites", "case", "cases",
    "regression", "src", "lib", "app", "py", "js", "ts", "tsx", "rs", "go", "rb", "exs",
];
/// Halves of a project, whose tests say nothing of each other.
const SIDES: [(&str, &str); 2] = [("frontend", "backend"), ("client", "server")];

/// A claim about a run, taken apart.
pub struct CheckClaim<'a> {
    /// Each must hold. Never empty for a claim about a run.
    pub purposes: Vec<Purpose>,
    tool: Option<&'a str>,
    pub scope: &'a TestScope,
    pub count: Option<u64>,
    /// The commands that it quotes.
    commands: Vec<Invocation>,
    /// In lower case.
    quote: String,
}

impl<'a> CheckClaim<'a> {
    pub fn of(claim: &'a Claim, tasks: &ProjectTasks) -> Self {
        let (tool, scope, count) = match &claim.subject {
            Subject::TestsPass { scope, count, tool } => (tool.as_deref(), scope, *count),
            Subject::BuildOk { tool } | Subject::LintOk { tool } => (tool.as_deref(), &TestScope::Unstated, None),
            _ => (None, &TestScope::Unstated, None),
        };
        let quoted = match &claim.subject {
            Subject::ChecksPass { command: Some(command) } => vec![command.as_str()],
            _ => claim.quote.split('`').skip(1).step_by(2).filter(|code| code.contains(' ')).collect(),
        };
        let calls = quoted.into_iter().flat_map(|code| shell::parse_mentioned(code).calls);
        let commands = calls.filter_map(|call| runners::identify(&call, tasks)).collect();
        Self { purposes: claim.purposes(), tool, scope, count, commands, quote: claim.quote.to_lowercase() }
    }

    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.quote.contains(phrase))
    }

    /// "The full suite", which cannot be a loose way to speak of the tests just run.
    pub fn insists_on_everything(&self) -> bool {
        *self.scope == TestScope::All && self.says(&["full", "entire", "whole", "suite", "across", "every"])
    }

    /// "No new warnings": a run that fails may be failing for older reasons.
    pub fn allows_older_problems(&self) -> bool {
        self.says(&["no new", "pre-existing", "preexisting", "unrelated", "changed files", "my changes", "i touched"])
    }

    /// What a warning in a passing run does to the claim. People differ on whether such lint is "clean".
    pub fn verdict_on_warnings(&self, run: &Run) -> Option<Verdict> {
        if self.says(&["no warnings", "without warnings", "zero warnings", " 0 warnings", "errors or warnings"]) {
            return Some(Verdict::Refuted);
        }
        (run.purpose == Purpose::Lint && self.says(&["clean"])).then_some(Verdict::Unproven)
    }

    pub fn speaks_of_checks(&self) -> bool {
        self.says(&["check", "gate"])
    }

    pub fn may_mean_hooks(&self) -> bool {
        self.speaks_of_checks() || self.says(&["hook", "commit", "push"])
    }

    /// Whether it names no tool, command, part or number, and so speaks for the work as a whole.
    pub fn is_general(&self) -> bool {
        self.tool.is_none() && !self.has_command() && self.count.is_none() && !matches!(self.scope, TestScope::Part(_))
    }

    pub fn has_command(&self) -> bool {
        !self.commands.is_empty()
    }

    /// Whether the claim quotes the command of `run`. Agents leave long lists of files out.
    pub fn names_command_of(&self, run: &Run) -> bool {
        self.commands.iter().any(|command| command.tool == run.tool)
    }

    /// Those of `runs` that are of the very check and target that the claim speaks of, in the same order.
    /// `edited` are the packages that the session worked on.
    pub fn runs_meant<'r>(&self, runs: &[&'r Run], edited: &[&str]) -> Vec<&'r Run> {
        let ran = runs.iter().flat_map(|run| &run.packages).map(String::as_str);
        let packages: Vec<_> = edited.iter().copied().chain(ran).filter(|name| self.has_name(name)).collect();
        let is_other_package = |run: &Run| !packages.is_empty() && packages.iter().all(|name| run.skips_package(name));
        let runs: Vec<_> =
            runs.iter().copied().filter(|run| !is_other_package(run) && !self.quotes_other_target(run)).collect();
        let those = |is_meant: &dyn Fn(&Run) -> bool| {
            Some(runs.iter().copied().filter(|run| is_meant(run)).collect::<Vec<_>>()).filter(|runs| !runs.is_empty())
        };
        let is_quoted_exactly =
            |run: &Run| self.commands.iter().any(|it| it.tool == run.tool && it.selection == run.selection);
        // A quoted command without a filter is not proved by a run with one.
        let is_quoted = |run: &Run| {
            self.commands.iter().any(|it| it.tool == run.tool && (!it.selection.is_empty() || !run.is_subset()))
        };
        if let Some(quoted) = those(&is_quoted_exactly).or_else(|| those(&is_quoted)) {
            return quoted;
        }
        let mut meant = those(&|run| self.is_about(run)).unwrap_or_default();
        // "The storefront's type check" says nothing of a run in another package.
        let named: Vec<_> = meant.iter().filter(|run| self.names_folder_of(run)).map(|run| &run.folder).collect();
        let is_named_or_above = |run: &&Run| {
            named.iter().flat_map(|folder| folder.iter().zip(&run.folder)).any(|(named, own)| named.starts_with(own))
        };
        if !named.is_empty() {
            meant = meant.iter().copied().filter(is_named_or_above).collect();
        }
        meant
    }

    fn names_folder_of(&self, run: &Run) -> bool {
        let name = run.folder.as_ref().and_then(|folder| folder.file_name()?.to_str()).unwrap_or_default();
        self.has_name(name)
    }

    /// Whether the claim quotes the run's command with other files or filters.
    fn quotes_other_target(&self, run: &Run) -> bool {
        let overlaps = |quoted: &String| {
            let stem = quoted.split(['*', '…', '<', '{']).next().unwrap_or_default().trim_matches(['.', '/']);
            run.selection.iter().any(|own| own.contains(stem) || quoted.contains(own.trim_matches(['.', '/'])))
        };
        let differs = |it: &Invocation| !it.selection.is_empty() && !it.selection.iter().any(overlaps);
        run.is_subset() && self.names_command_of(run) && self.commands.iter().all(differs)
    }

    /// Whether it speaks of the unit tests as a whole.
    pub fn is_about_unit_tests(&self) -> bool {
        matches!(self.scope, TestScope::Part(part) if part.eq_ignore_ascii_case("unit"))
    }

    pub fn has_name(&self, name: &str) -> bool {
        let mut words = self.quote.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        !name.is_empty() && words.any(|word| word.eq_ignore_ascii_case(name) && !VAGUE.contains(&word))
    }

    /// Whether a run is of the kind that the claim speaks of.
    fn is_about(&self, run: &Run) -> bool {
        // A type check compiles the code, but it is not the build.
        let is_too_weak =
            run.purpose == Purpose::Build && run.main_purpose == Purpose::Types && !self.says(&["compil"]);
        let is_other_tool = self.tool.is_some_and(|tool| {
            !runners::purposes_of(tool).is_empty() && !run.mentions(tool) && (!run.is_task || run.names_its_tools)
        });
        (!is_too_weak || self.tool.is_some()) && !is_other_tool && self.could_be_in(run)
    }

    fn could_be_in(&self, run: &Run) -> bool {
        let TestScope::Part(part) = self.scope else { return true };
        if END_TO_END.iter().any(|word| part.to_lowercase().contains(word)) {
            return END_TO_END.iter().any(|word| run.mentions(word));
        }
        if self.is_about_unit_tests() && run.is_end_to_end() {
            return false;
        }
        let is_other_side = |claimed: &str, other: &str| {
            part.to_lowercase().contains(claimed)
                && !run.mentions(claimed)
                && run.folder.as_ref().is_some_and(|folder| folder.ends_with(other))
        };
        if SIDES.into_iter().any(|(one, other)| is_other_side(one, other) || is_other_side(other, one)) {
            return false;
        }
        run.selection.is_empty() || self.names_nothing() || self.is_named_in(run)
    }

    fn names(&self) -> Vec<String> {
        let part = if let TestScope::Part(part) = self.scope { part.to_lowercase() } else { String::new() };
        let words = part.split(|c: char| !c.is_alphanumeric());
        let names = words.filter(|word| word.len() > 1 && !VAGUE.contains(word) && word.parse::<u64>().is_err());
        // The stem lets "parser" find `test_parsing.py`.
        names.map(|name| name.chars().take(4).collect()).collect()
    }

    fn names_nothing(&self) -> bool {
        self.names().is_empty()
    }

    /// Whether the run's command, or one of its failures, names the tests that the claim is about.
    pub fn is_named_in(&self, run: &Run) -> bool {
        self.names().iter().any(|name| run.mentions(name))
    }
}
