//! Which check a command in the prose runs, by the table of runners.

use super::check_name::{is_tool, kind_of_noun};
use super::words;
use crate::claims::{ClaimKind, Subject, TestScope};
use crate::shell::runners::{self, Invocation, ProjectTasks, Purpose};
use crate::shell::{self, Call, program_name};

/// The commands that count as checks.
#[derive(Clone, Copy)]
pub enum KnownCommands<'a> {
    /// The known runners, and the tasks that a project's settings name.
    Of(&'a ProjectTasks),
    /// Every command, since some project's settings could name it.
    Any,
}

impl KnownCommands<'_> {
    /// The claim that `text`, which stood in backticks, passed.
    pub fn check(self, text: &str) -> Option<Subject> {
        let Self::Of(tasks) = self else { return Some(passed(ClaimKind::TestsPass, None, &[])) };
        let text = text.trim_start_matches("$ ");
        let is_task = tasks.0.iter().any(|(_, command)| command == text);
        let first = text.split(' ').next()?;
        let is_name = !is_task && first == text && !text.starts_with("./") && !text.ends_with(".sh");
        // Only a plain word may still be a task runner, such as `tox`: `buildTree` is a function.
        if is_name && (by_name(text).is_some() || !text.bytes().all(|byte| byte.is_ascii_lowercase())) {
            return by_name(text);
        }
        let is_prose = first.starts_with(char::is_uppercase) && !first.contains(['=', '-']) && !is_tool(first);
        if !is_task && (is_prose || first.contains(['(', '{', '<'])) {
            return None;
        }
        let script = shell::parse_mentioned(text);
        let mut checks = script.calls.iter().filter_map(|call| of_call(call, runners::identify(call, tasks)?, text));
        let first = checks.next()?;
        if is_name && first.kind() == ClaimKind::ChecksPass {
            return None;
        }
        let is_mixed = checks.any(|check| check.kind() != first.kind());
        Some(if is_mixed { Subject::ChecksPass { command: Some(text.to_owned()) } } else { first })
    }

    /// The same for a runner and its subcommand in plain words: "go vet", "npm run lint".
    pub fn bare_check(self, argv: &[&str]) -> Option<Subject> {
        let no_tasks = ProjectTasks::default();
        let call = Call { argv: argv.iter().map(|word| (*word).to_owned()).collect(), ..Call::default() };
        let invocation = runners::identify(&call, if let Self::Of(tasks) = self { tasks } else { &no_tasks })?;
        if !invocation.tool.contains(' ') {
            return None;
        }
        of_call(&call, invocation, &argv.join(" ")).filter(is_surely_a_check)
    }
}

/// False for a task whose name does not say that it checks anything: `npm run dev`.
pub fn is_surely_a_check(subject: &Subject) -> bool {
    let Subject::ChecksPass { command: Some(command) } = subject else { return true };
    let mut parts = command.split(|c: char| !c.is_alphanumeric());
    parts.any(|part| words::is_checks_noun(part) || words::is_ci(part) || kind_of_noun(part).is_some())
        || command.contains("&&")
}

fn of_call(call: &Call, invocation: Invocation, text: &str) -> Option<Subject> {
    let kind = match invocation.purposes.first() {
        _ if call.program() == "git" => return None,
        Some(purpose) if !invocation.is_ambiguous => kind_of_purpose(*purpose),
        _ => ClaimKind::ChecksPass,
    };
    if kind == ClaimKind::ChecksPass {
        return Some(Subject::ChecksPass { command: Some(text.to_owned()) });
    }
    let tool = invocation.tool.split(' ').map(program_name).find(|name| is_tool(name));
    Some(passed(kind, tool, &invocation.selection))
}

/// A tool, or a task without its runner: `mypy`, `test:unit`, `check`.
fn by_name(name: &str) -> Option<Subject> {
    let (task, variant) = name.split_once(':').map_or((name, None), |(task, _)| (task, Some(name.to_owned())));
    if words::is_checks_noun(task) {
        return Some(Subject::ChecksPass { command: Some(name.to_owned()) });
    }
    if let Some(kind) = kind_of_noun(task) {
        return Some(passed(kind, None, variant.as_slice()));
    }
    let name = program_name(name);
    if name == "run" || name.len() <= 1 {
        return None;
    }
    Some(passed(kind_of_program(name)?, Some(name), &[]))
}

/// The check that a program's bare name stands for. "`tsc` is clean" is said of a type check, with or without output.
pub fn kind_of_program(name: &str) -> Option<ClaimKind> {
    match runners::purposes_of(name) {
        [Purpose::Build, Purpose::Types] if !words::is_everyday_word(name) => Some(ClaimKind::LintOk),
        purposes => purposes.first().copied().map(kind_of_purpose),
    }
}

fn kind_of_purpose(purpose: Purpose) -> ClaimKind {
    match purpose {
        Purpose::Test => ClaimKind::TestsPass,
        Purpose::Build => ClaimKind::BuildOk,
        Purpose::Lint | Purpose::Types | Purpose::Format => ClaimKind::LintOk,
        Purpose::Umbrella => ClaimKind::ChecksPass,
    }
}

fn passed(kind: ClaimKind, tool: Option<&str>, selection: &[String]) -> Subject {
    let tool = tool.map(str::to_owned);
    match kind {
        ClaimKind::TestsPass => {
            let scope = if selection.is_empty() { TestScope::Unstated } else { TestScope::Part(selection.join(" ")) };
            Subject::TestsPass { scope, count: None, tool }
        }
        ClaimKind::BuildOk => Subject::BuildOk { tool },
        ClaimKind::LintOk => Subject::LintOk { tool },
        _ => Subject::ChecksPass { command: tool },
    }
}
