//! The opening of a session: the stretch in which it only looked around.

use super::Activity;
use super::git::subcommand;
use super::routes;
use super::steps::{Step, StepResult, calls_of};
use crate::agents::session::{Action, Ending};
use crate::shell::{Call, is_looking_cmdlet};

#[rustfmt::skip]
const READERS: &[&str] = &[
    "cd", "pwd", "ls", "tree", "cat", "head", "tail", "nl", "wc", "grep", "rg", "find", "fd", "sed", "sort", "echo",
    "printf", "which", "true", "date", "jq",
];
#[rustfmt::skip]
const GIT_READERS: &[&str] = &[
    "status", "log", "diff", "show", "branch", "remote", "rev-parse", "ls-files", "grep", "blame", "fetch", "config",
];

impl Activity<'_> {
    /// The first step that can have changed what `git status` shows.
    pub fn first_change(&self) -> Option<Step<()>> {
        self.events().iter().enumerate().find_map(|(position, event)| {
            let changes = match &event.action {
                Action::Command(command) if command.ending == Ending::Denied => false,
                Action::Command(command) if !command.script().is_opaque => {
                    let ran = calls_of(position, event).find(|ran| !only_reads(ran.call))?;
                    return Some(ran.step(StepResult::Unknown, ()));
                }
                Action::Command(_) => true,
                Action::Write(write) => write.succeeded != Some(false),
                _ => routes::may_have_written(event, None),
            };
            changes.then(|| Step::of_event(position, event, StepResult::Unknown, ()))
        })
    }
}

/// Whether a call surely changes no file.
pub fn only_reads(call: &Call) -> bool {
    let is_reader = match subcommand(call) {
        Some((verb, _)) => GIT_READERS.contains(&verb),
        None => READERS.contains(&call.program()) || is_looking_cmdlet(call.program()),
    };
    let acts = call.args().iter().any(|arg| arg.starts_with("-exec") || arg.starts_with("--exec") || arg == "-delete");
    is_reader && !acts && call.words_written().is_empty()
}
