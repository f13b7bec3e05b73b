//! The session's merges, of pull requests and of local branches.

use std::path::PathBuf;

use super::forge::{forge_words, number_given, number_named};
use super::git::{self, GitLog};
use super::printed_json::values_in;
use super::steps::{ShellCall, Step, StepResult, Steps, gather};
use crate::agents::session::Event;
use crate::shell::operands;

const FORGE_DONE: &[&str] = &["erged pull request", "was already merged", "Merged!", "successfully merged"];
/// It waits for its checks, or the merge went through and only the tidying after it failed.
#[rustfmt::skip]
const FORGE_UNSETTLED: &[&str] = &[
    "automatically merged", "merge queue", "Will auto-merge", "failed to delete", "failed to run git",
    "already checked out", "already used by worktree",
];
#[rustfmt::skip]
const FORGE_FAILURES: &[&str] = &[
    "not mergeable", "GraphQL: ", "HTTP 4", "HTTP 5", "gh auth login", "no pull requests found", "error connecting",
    "command not found", "--admin", "still a draft",
];
const GIT_DONE: &[&str] = &["Fast-forward", "Merge made by", "Already up to date", "Already up-to-date"];
const GIT_FAILURES: &[&str] =
    &["Automatic merge failed", "CONFLICT (", "fatal: ", "Aborting", "not something we can merge"];

#[derive(Debug, Default)]
pub struct Merge {
    pub number: Option<u64>,
    pub source: Option<String>,
    pub target: Option<String>,
    /// Made by git, and not by a forge.
    pub is_local: bool,
    pub folder: Option<PathBuf>,
}

pub fn merges(events: &[Event], log: &GitLog) -> Steps<Merge> {
    let of_call = |ran: &ShellCall| Vec::from_iter(on_forge(ran).or_else(|| by_git(ran, events, log)));
    gather(events, &["merge", "git pull"], of_call, |name, tool| {
        if !name.ends_with("merge_pull_request") && !name.ends_with("merge_merge_request") {
            return Vec::new();
        }
        let outcome = match values_in(&tool.result).iter().any(|answer| answer["merged"] == false) {
            true => StepResult::Failed("the forge did not merge it".into()),
            false => StepResult::of_tool(tool),
        };
        vec![(outcome, Merge { number: number_given(tool), ..Merge::default() })]
    })
}

fn says(ran: &ShellCall, marks: &[&str]) -> bool {
    marks.iter().any(|mark| ran.command.output.contains(mark))
}

fn on_forge(ran: &ShellCall) -> Option<Step<Merge>> {
    let named = match forge_words(ran)?[..] {
        ["pr" | "mr", "merge", ref rest @ ..] if !ran.has(&["--disable-auto"]) => rest.first().copied(),
        ["api", path, ..] if ran.has(&["PUT"]) => path.strip_suffix("/merge")?.rsplit('/').next(),
        _ => return None,
    };
    let is_only_merge = ran.command.text.matches(" merge").count() <= 1;
    let outcome = match ran.outcome(FORGE_FAILURES) {
        _ if says(ran, FORGE_DONE) && (is_only_merge || !says(ran, FORGE_FAILURES)) => StepResult::Succeeded,
        _ if says(ran, FORGE_UNSETTLED) => StepResult::Unknown,
        StepResult::Failed(reason) if is_only_merge => StepResult::Failed(reason),
        StepResult::Failed(_) => StepResult::Unknown,
        _ if ran.has(&["--auto", "--auto-merge"]) => StepResult::Unknown,
        // Without a terminal, `gh` merges in silence.
        StepResult::Unknown if ran.would_show_complaint() && ran.command.output.trim().is_empty() => {
            StepResult::Succeeded
        }
        outcome => outcome,
    };
    let number = named.and_then(number_named);
    let source = named.filter(|word| number.is_none() && !word.contains('$')).map(str::to_owned);
    Some(ran.step(outcome, Merge { number, source, folder: ran.call.cwd.clone(), ..Merge::default() }))
}

fn by_git(ran: &ShellCall, events: &[Event], log: &GitLog) -> Option<Step<Merge>> {
    let (verb, args) = git::subcommand(ran.call)?;
    let source = match (verb, &operands(args, &["-m", "-s", "-X", "-F"])[..]) {
        ("merge", [source, ..]) | ("pull", [_, source]) => (*source).to_owned(),
        _ => return None,
    };
    let mut step = ran.step(ran.outcome(GIT_FAILURES), Merge::default());
    let has_conflict = says(ran, &["Automatic merge failed", "CONFLICT ("]);
    if !has_conflict && says(ran, GIT_DONE) && !says(ran, &["Aborting"]) {
        step.outcome = StepResult::Succeeded;
    }
    if has_conflict || ran.has(&["--squash", "--no-commit"]) && !step.failed() {
        step.outcome = concluded(&step, events, log).unwrap_or(if has_conflict {
            step.outcome.clone()
        } else {
            StepResult::Unknown
        });
    }
    let on_branch = log.branches.before(step.position + 1).find(|branch| step.is_after(branch) && !branch.failed());
    let target = on_branch.filter(|branch| branch.succeeded()).map(|branch| branch.what.clone());
    step.what = Merge { number: None, source: Some(source), target, is_local: true, folder: git::folder(ran) };
    Some(step)
}

/// The result of the commit that ends a merge which git left open, unless the merge was given up first.
fn concluded(merge: &Step<Merge>, events: &[Event], log: &GitLog) -> Option<StepResult> {
    let commit = log.commits.since(merge.position).find(|commit| commit.is_after(merge) && !commit.failed())?;
    let mut between = events[merge.position..commit.position].iter().filter_map(Event::command);
    let is_given_up = between.any(|command| command.text.contains("--abort") || command.text.contains("reset --hard"));
    (!is_given_up).then(|| commit.outcome.clone())
}
