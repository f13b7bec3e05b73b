//! The ways in which a thing can get done out of the transcript's sight: by the user, a subagent, a tool or a script.

use super::steps::{LOOKBACK, ShellCall, Step, StepResult, calls_of};
use crate::agents::session::{Action, Actor, Command, Ending, Event, ToolKind};
use crate::base::text::excerpt;
use crate::shell::{Call, operands, program_name};

/// A kind of thing that gets done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Errand {
    Commit,
    Push,
    PullRequest,
    Merge,
    Ci,
    Deploy,
    Install,
    Write,
}

/// Programs that run a task or script of the project's, or stand in for git.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "make", "just", "task", "mise", "rake", "npm", "pnpm", "yarn", "bun", "deno", "cargo", "sh", "bash", "zsh", "pwsh",
    "powershell", "py", "python", "python3", "node", "tsx", "ruby", "jj", "gt", "sl", "hub", "but", "cz", "lerna",
    "changeset",
];

/// Pieces of commands and inline scripts that write files which the shell's words do not name.
#[rustfmt::skip]
const WRITING: &[&str] = &[
    ".write(", "write_text(", "write_bytes(", "writeFile", "file_put_contents",
    "json.dump(", "xargs sed", "xargs perl", "-exec sed", "git apply", "patch -p",
];

impl Errand {
    /// The words by which the name of a script or tool, or a hook's output, tells that it does this.
    fn words(self) -> &'static [&'static str] {
        match self {
            Self::Commit => &["commit", "committed", "release", "ship", "land", "save"],
            Self::Push => &["push", "pushed", "release", "ship", "land", "publish", "submit", "sync"],
            Self::PullRequest => &["pr", "mr", "pull", "submit", "ship"],
            Self::Merge => &["merge", "merged", "land", "ship"],
            Self::Ci => &["ci", "checks", "workflow", "pipeline", "rerun", "actions"],
            Self::Deploy => &["deploy", "deployed", "deployment", "release", "ship", "publish", "rollout"],
            Self::Install => &["install", "installed", "setup", "bootstrap", "deps"],
            Self::Write => &["write", "edit", "replace", "insert", "patch", "rename", "generate", "gen", "codegen"],
        }
    }

    fn is_named_in(self, text: &str) -> bool {
        let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
        // `pre-commit` and `pre-push` only check.
        !text.contains("pre-") && words.any(|word| self.words().iter().any(|known| known.eq_ignore_ascii_case(word)))
    }
}

/// The last sign that `errand` may have been run unseen, after event `after` and before event `before`.
/// The step holds who may have run it.
pub fn last_between(events: &[Event], after: usize, before: usize, errand: Errand) -> Option<Step<String>> {
    let stretch = events.iter().enumerate().take(before).skip(after + 1);
    stretch.rev().take(LOOKBACK).find_map(|(position, event)| {
        Some(Step::of_event(position, event, StepResult::Unknown, doer(position, event, errand)?))
    })
}

fn doer(position: usize, event: &Event, errand: Errand) -> Option<String> {
    match &event.action {
        Action::Message(_) if event.actor == Actor::User => Some("the user".into()),
        Action::OtherTool(tool) => match tool.kind {
            ToolKind::UnseenSubagent => Some("a subagent".into()),
            ToolKind::Hook if errand.is_named_in(&tool.result) => Some("a hook".into()),
            ToolKind::External if errand.is_named_in(&tool.name) => {
                let has_failed = matches!(StepResult::of_tool(tool), StepResult::Failed(_));
                (!has_failed).then(|| format!("the tool {}", tool.name))
            }
            _ => None,
        },
        Action::Command(command) if !command.has_failed() && command.ending != Ending::Denied => {
            script_for(position, event, errand).map(|_| format!("`{}`", excerpt(&command.text, 40)))
        }
        _ => None,
    }
}

/// Whether an event can have changed files in a way that its words do not show: it is a script that writes, or an
/// unseen subagent. With `name`, the script's text or the subagent's report must hold that name.
pub fn may_have_written(event: &Event, name: Option<&str>) -> bool {
    let names = |text: &str| name.is_none_or(|name| text.contains(name));
    match &event.action {
        _ if event.is_rewound => false,
        Action::Command(command) => {
            command.ending != Ending::Denied
                && command.changes.as_ref().is_none_or(|changes| !changes.is_complete)
                && names(&command.text)
                && (WRITING.iter().any(|code| command.text.contains(code))
                    || hides_writes(command)
                    || script_for(0, event, Errand::Write).is_some_and(|ran| !ran.argv().is_empty()))
        }
        Action::OtherTool(tool) => match tool.kind {
            ToolKind::UnseenSubagent => names(&tool.result),
            ToolKind::External => Errand::Write.is_named_in(&tool.name) && names(&tool.arguments),
            _ => false,
        },
        _ => false,
    }
}

/// Whether PowerShell or cmd was given a file by a variable, or a text that could not be read.
fn hides_writes(command: &Command) -> bool {
    let script = || command.script();
    command.searchable_text().len() > command.text.len()
        && (script().is_opaque || script().calls.iter().any(Call::writes_unnamed_file))
}

/// The call in a command that runs a script or task named after `errand`. A command that cannot be parsed counts
/// if it names the errand anywhere.
pub(super) fn script_for(position: usize, event: &Event, errand: Errand) -> Option<ShellCall<'_>> {
    let command = event.command()?;
    let text = command.text.to_ascii_lowercase();
    if !errand.words().iter().any(|word| text.contains(word)) || text.contains("--dry-run") {
        return None;
    }
    if command.script().is_opaque {
        return errand.is_named_in(&text).then(|| ShellCall::unparsed(position, event, command));
    }
    calls_of(position, event).find(|ran| {
        let Some((path, args)) = ran.argv().split_first() else { return false };
        let program = program_name(path);
        let is_task = |word: &&str| !word.contains(char::is_whitespace) && errand.is_named_in(program_name(word));
        // `npm install` is no script, and is read as what it is.
        let tasks = operands(args, &[]);
        let is_plain = errand == Errand::Install && tasks.first() == Some(&"install") && program != "make";
        errand.is_named_in(program) && program != "install"
            || LAUNCHERS.contains(&program) && !is_plain && tasks.iter().take(2).any(is_task)
    })
}
