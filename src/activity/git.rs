//! What the session's git commands did and showed.

mod branch;
mod commit;
mod push;
mod status;

use std::collections::HashMap;
use std::path::PathBuf;

pub use self::status::summary_entry;
use super::routes::{self, Errand};
use super::steps::{ShellCall, Step, StepResult, Steps, argv_of, calls_of};
use crate::agents::session::{Actor, Ending, Event};
use crate::base::text::short_id;
use crate::shell::{Call, after_options, program_name};

#[derive(Default)]
pub struct GitLog {
    pub commits: Steps<Commit>,
    pub pushes: Steps<Push>,
    pub statuses: Steps<SeenStatus>,
    /// The branch that the main agent's shell was on. A step that did not succeed may have left it.
    pub branches: Steps<String>,
    /// Where the main agent's git commands ran.
    pub folders: Steps<Option<PathBuf>>,
    /// Commands other than `commit` that change what `git status` shows, by their verb.
    pub tree_changes: Steps<String>,
    /// Calls of `git diff HEAD` that printed nothing.
    pub empty_diffs: Steps<()>,
    pub remote_tips: Steps<RemoteTip>,
    /// By abbreviated id.
    first_shown: HashMap<String, usize>,
    /// The commit last known to be checked out, and where.
    head: Option<(String, Option<PathBuf>)>,
}

#[derive(Debug, Default)]
pub struct Commit {
    pub id: Option<String>,
    pub branch: Option<String>,
    pub folder: Option<PathBuf>,
    /// The first line of its message, kept where git printed no id.
    subject: Option<String>,
}

/// The commit at which git showed a remote's branch or tag.
#[derive(Debug)]
pub struct RemoteTip {
    pub branch: String,
    pub commit: String,
}

/// One ref of one `git push`.
#[derive(Debug, Default, Clone)]
pub struct Push {
    pub remote: Option<String>,
    pub source: Option<String>,
    pub target: Option<String>,
    pub commit: Option<String>,
    pub folder: Option<PathBuf>,
    /// Git said that the remote was up to date.
    pub sent_nothing: bool,
}

#[derive(Debug)]
pub struct SeenStatus {
    /// As git printed them: relative, with a closing `/` for a folder.
    pub dirty: Vec<String>,
    /// The entries are from the repository's root, and not from the folder that git ran in.
    pub is_from_root: bool,
    /// No uncommitted file is left out.
    pub is_whole: bool,
    /// Whether the branch was ahead of its upstream, if git said.
    pub is_ahead: Option<bool>,
    pub folder: Option<PathBuf>,
}

/// Whether two ids, each perhaps abbreviated, name one commit.
pub fn is_same_commit(a: &str, b: &str) -> bool {
    a.bytes().zip(b.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}

impl GitLog {
    pub fn of(events: &[Event]) -> Self {
        let mut log = Self::default();
        for (position, event) in events.iter().enumerate() {
            let Some(command) = event.command() else { continue };
            let counts = (log.commits.0.len(), log.pushes.0.len());
            if command.text.contains("git") {
                for ran in calls_of(position, event) {
                    if let Some((verb, args)) = subcommand(ran.call) {
                        log.add(&ran, verb, args);
                    }
                }
            }
            if counts.0 == log.commits.0.len()
                && let Some(ran) = routes::script_for(position, event, Errand::Commit)
            {
                log.commits.0.extend(Some(commit::commit(&ran)).filter(|step| step.what.id.is_some()));
            }
            if counts.1 == log.pushes.0.len()
                && let Some(ran) = routes::script_for(position, event, Errand::Push)
            {
                log.pushes.0.extend(push::reported_pushes(&ran));
            }
            // A command that cannot be parsed is still the newest attempt.
            let is_unread = |words: &str| {
                command.ending != Ending::Denied && command.text.contains(words) && command.script().is_opaque
            };
            if counts.0 == log.commits.0.len() && is_unread("git commit") {
                log.commits.0.push(Step::of_event(position, event, StepResult::Unknown, Commit::default()));
            }
            if counts.1 == log.pushes.0.len() && is_unread("git push") {
                log.pushes.0.push(Step::of_event(position, event, StepResult::Unknown, Push::default()));
            }
        }
        log
    }

    fn add(&mut self, ran: &ShellCall, verb: &str, args: &[String]) {
        // Calls of one kind share the output, so it is read once, for the last.
        let is_last = !ran.later_calls().iter().any(|call| is_git(call, verb));
        match verb {
            _ if ran.has(&["--dry-run", "--help"]) => {}
            "commit" if is_last => self.add_commit(commit::commit(ran)),
            "push" => self.pushes.0.extend(push::pushes(ran, args, is_last)),
            "status" if is_last => self.statuses.0.extend(status::status(ran, args)),
            "diff" if ran.has(&["HEAD"]) && ran.own_output() == Some("") && !ran.script_failed() => {
                self.empty_diffs.0.push(ran.step(StepResult::Succeeded, ()));
            }
            "log" | "show" | "rev-parse" | "ls-remote" | "worktree" if is_last => self.add_listing(ran, verb, args),
            "cherry-pick" | "revert" | "rebase" | "merge" | "stash" | "reset" | "restore" | "checkout" | "clean" => {
                self.head = None;
                self.tree_changes.0.push(ran.step(StepResult::Unknown, verb.to_owned()));
                self.commits.0.extend(Some(commit::commit(ran)).filter(|step| step.what.id.is_some()));
            }
            "switch" | "pull" => self.head = None,
            _ => {}
        }
        if ran.event.actor != Actor::Subagent && ran.command.ending != Ending::Denied {
            self.branches.0.extend(branch::branch(ran, verb, args));
            if matches!(verb, "commit" | "push" | "status" | "checkout" | "switch" | "config" | "add" | "merge") {
                self.folders.0.push(ran.step(StepResult::Unknown, folder(ran)));
            }
        }
    }

    fn add_commit(&mut self, step: Step<Commit>) {
        if step.succeeded() {
            self.head = step.what.id.clone().map(|id| (id, step.what.folder.clone()));
        }
        if let Some(id) = &step.what.id {
            self.first_shown.entry(short_id(id).to_owned()).or_insert(step.position);
        }
        self.commits.0.push(step);
    }

    /// Reads a list of commits. It may show the last one, which said nothing itself, or seemed to fail.
    fn add_listing(&mut self, ran: &ShellCall, verb: &str, args: &[String]) {
        let output = &ran.command.output;
        let head = if matches!(verb, "ls-remote" | "worktree") { None } else { commit::shown_head(ran, verb, args) };
        if let Some(last) = self.commits.0.last_mut().filter(|last| last.what.id.is_none()) {
            let is_new = |id: &&str| self.first_shown.get(short_id(id)).is_none_or(|&seen| seen >= last.position);
            let by_subject = last.what.subject.as_deref().and_then(|subject| commit::listed_under(output, subject));
            let was_elsewhere = |id: &&str| {
                self.head.as_ref().is_some_and(|(old, place)| !is_same_commit(old, id) && *place == folder(ran))
            };
            if let Some(id) = by_subject.or(head.filter(was_elsewhere)).filter(is_new) {
                // Some other commit may have moved HEAD since the failure.
                if by_subject.is_none() && last.failed() {
                    last.outcome = StepResult::Unknown;
                } else {
                    (last.outcome, last.what.id) = (StepResult::Succeeded, Some(id.to_owned()));
                }
            }
        }
        if let Some(id) = head {
            self.head = Some((id.to_owned(), folder(ran)));
        }
        for line in output.lines() {
            let first_word = line.trim_start_matches("commit ").split([' ', '\t']).next().unwrap_or_default();
            if is_id(first_word) {
                let position = ran.position;
                self.first_shown.entry(short_id(first_word).to_owned()).or_insert(position);
                self.remote_tips.0.extend(push::remote_tip(line, verb).map(|tip| ran.step(StepResult::Succeeded, tip)));
            }
        }
    }

    /// The position at which git first printed `id` as a commit.
    pub fn first_shown(&self, id: &str) -> Option<usize> {
        self.first_shown.get(&short_id(id).to_lowercase()).copied()
    }

    /// The last commit that was made before `position`.
    pub fn last_commit(&self, position: usize) -> Option<&Step<Commit>> {
        self.commits.before(position).find(|step| step.succeeded())
    }
}

/// The verb of a call to git, and its arguments.
pub fn subcommand(call: &Call) -> Option<(&str, &[String])> {
    let (program, args) = argv_of(call).split_first()?;
    let (verb, args) = after_options(args, &["-C", "-c", "--git-dir", "--work-tree"]).split_first()?;
    (program_name(program) == "git").then_some((verb.as_str(), args))
}

fn is_git(call: &Call, verb: &str) -> bool {
    subcommand(call).is_some_and(|(found, _)| found == verb)
}

/// The folder that a call to git worked in.
pub fn folder(ran: &ShellCall) -> Option<PathBuf> {
    match ran.argv() {
        [_, option, folder, ..] if option == "-C" => ran.call.resolve(folder),
        _ => ran.call.cwd.clone(),
    }
}

pub fn is_id(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A call that reports its work, in a failed script that holds no such report, failed or never ran.
fn unless_reported(ran: &ShellCall, failure_marks: &[&str]) -> StepResult {
    let would_report =
        !ran.has(&["-q", "--quiet", "-qm", "-qam", "-qu"]) && !ran.command.searchable_text().contains("/dev/null");
    let is_missing = would_report && !ran.command.output_is_cut && ran.call.redirects.is_empty();
    match ran.outcome(failure_marks) {
        StepResult::Unknown if is_missing && ran.script_failed() && ran.call.success_shows => ran.failure_by_status(),
        outcome => outcome,
    }
}
