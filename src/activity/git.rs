//! What the session's git commands did and showed.

use std::path::PathBuf;

use super::steps::{ShellCall, Step, StepResult, Steps, calls};
use crate::agents::session::{Actor, Ending, Event};
use crate::shell::{Call, Link, after_options, operands};

const COMMIT_FAILURES: &[&str] =
    &["Aborting commit", "Please tell me who you are", "hook failed", "script failed", "- hook id:"];
const NOTHING_STAGED: &[&str] = &["no changes added to commit", "nothing added to commit"];
const PUSH_FAILURES: &[&str] = &["failed to push", "fatal: ", "Permission denied", "and the repository exists"];
const DIRTY_HEADINGS: &[&str] =
    &["Changes not staged", "Changes to be committed", "Untracked files:", "Unmerged paths"];

#[derive(Default)]
pub struct GitLog {
    pub commits: Steps<Commit>,
    pub pushes: Steps<Push>,
    pub statuses: Steps<SeenStatus>,
    /// The branch that the main agent's shell was on. A step that did not succeed may have left it.
    pub branches: Steps<String>,
    /// Where the main agent's git commands ran.
    pub folders: Steps<Option<PathBuf>>,
    /// Commands other than `commit` that change what `git status` shows.
    pub tree_changes: Steps<()>,
}

#[derive(Debug, Default)]
pub struct Commit {
    pub id: Option<String>,
    pub branch: Option<String>,
    pub folder: Option<PathBuf>,
}

/// One ref of one `git push`.
#[derive(Debug, Default, Clone)]
pub struct Push {
    pub remote: Option<String>,
    pub source: Option<String>,
    pub target: Option<String>,
    pub commit: Option<String>,
    pub folder: Option<PathBuf>,
}

#[derive(Debug)]
pub struct SeenStatus {
    /// As git printed them: relative, with a closing `/` for a folder.
    pub dirty: Vec<String>,
    /// Whether the branch was ahead of its upstream, if git said.
    pub is_ahead: Option<bool>,
}

/// Whether two ids, each perhaps abbreviated, name one commit.
pub fn is_same_commit(a: &str, b: &str) -> bool {
    a.bytes().zip(b.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}

impl GitLog {
    pub fn of(events: &[Event]) -> Self {
        let mut log = Self::default();
        for ran in calls(events, &["git"]) {
            if let Some((verb, args)) = subcommand(ran.call) {
                log.add(&ran, verb, args);
            }
        }
        log
    }

    fn add(&mut self, ran: &ShellCall, verb: &str, args: &[String]) {
        // Calls of one kind share the output, so it is read once, for the last.
        let is_last = !ran.later_calls().iter().any(|call| is_git(call, verb));
        match verb {
            _ if ran.has(&["--dry-run", "--help"]) => {}
            "commit" if is_last => self.commits.0.push(commit(ran)),
            "push" => self.pushes.0.extend(pushes(ran, args, is_last)),
            "status" if is_last => self.statuses.0.extend(status(ran, args)),
            "cherry-pick" | "revert" | "rebase" | "merge" | "stash" | "reset" | "restore" | "checkout" | "clean" => {
                self.tree_changes.0.push(ran.step(StepResult::Unknown, ()));
                self.commits.0.extend(Some(commit(ran)).filter(|step| step.what.id.is_some()));
            }
            _ => {}
        }
        if ran.event.actor != Actor::Subagent && ran.command.ending != Ending::Denied {
            self.branches.0.extend(branch(ran, verb, args));
            if matches!(verb, "commit" | "push" | "status" | "checkout" | "switch" | "config" | "add" | "merge") {
                self.folders.0.push(ran.step(StepResult::Unknown, folder(ran.call)));
            }
        }
    }

    /// The last commit that was made before `position`.
    pub fn last_commit(&self, position: usize) -> Option<&Step<Commit>> {
        self.commits.before(position).find(|step| step.succeeded())
    }
}

fn subcommand(call: &Call) -> Option<(&str, &[String])> {
    let (verb, args) = after_options(call.args(), &["-C", "-c", "--git-dir", "--work-tree"]).split_first()?;
    (call.program() == "git").then_some((verb.as_str(), args))
}

fn is_git(call: &Call, verb: &str) -> bool {
    subcommand(call).is_some_and(|(found, _)| found == verb)
}

fn folder(call: &Call) -> Option<PathBuf> {
    match call.args() {
        [option, folder, ..] if option == "-C" => call.resolve(folder),
        _ => call.cwd.clone(),
    }
}

fn is_id(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The branch and id in `[main (root-commit) 3c1e9aa] Subject`.
fn commit_line(line: &str) -> Option<(&str, &str)> {
    let (inside, _) = line.trim_start().strip_prefix('[')?.split_once("] ")?;
    let (branch, id) = (inside.split_once(' ')?.0, inside.rsplit_once(' ')?.1);
    is_id(id).then_some((branch, id))
}

/// A call that reports its work, in a failed script that holds no such report, failed or never ran.
fn unless_reported(ran: &ShellCall, failure_marks: &[&str]) -> StepResult {
    let would_report = !ran.has(&["-q", "--quiet", "-qm", "-qam", "-qu"]) && !ran.command.text.contains("/dev/null");
    let is_missing = would_report && !ran.command.output_is_cut && ran.call.redirects.is_empty();
    match ran.outcome(failure_marks) {
        StepResult::Unknown if is_missing && ran.script_failed() && ran.call.success_shows => ran.failure_by_status(),
        outcome => outcome,
    }
}

fn commit(ran: &ShellCall) -> Step<Commit> {
    let (output, folder) = (&ran.command.output, folder(ran.call));
    if let Some((branch, id)) = output.lines().rev().find_map(commit_line) {
        let branch = (branch != "detached").then(|| branch.to_owned());
        return ran.step(StepResult::Succeeded, Commit { id: Some(id.to_owned()), branch, folder });
    }
    let shows_status = ran.command.script().calls.iter().any(|call| is_git(call, "status"));
    // `git status` prints the same words.
    let marks = [COMMIT_FAILURES, if shows_status { &[] } else { NOTHING_STAGED }].concat();
    let outcome = match unless_reported(ran, &marks) {
        // All was committed already, so an earlier commit decides.
        StepResult::Failed(_) if output.contains("nothing to commit") => StepResult::Unknown,
        outcome => outcome,
    };
    ran.step(outcome, Commit { folder, ..Commit::default() })
}

fn pushes(ran: &ShellCall, args: &[String], reads_output: bool) -> Vec<Step<Push>> {
    let words = operands(args, &["-o", "--push-option"]);
    let literal = |word: &str| (!word.contains(['$', '`']) && word != "HEAD").then(|| word.to_owned());
    let branch = |word: &str| literal(word.trim_start_matches('+').trim_start_matches("refs/heads/"));
    let push = |source: &str, target: &str| Push {
        remote: words.first().copied().and_then(literal),
        source: branch(source),
        target: branch(target),
        commit: None,
        folder: folder(ran.call),
    };
    let refspec = words.get(1).copied().unwrap_or("HEAD");
    let (source, target) = refspec.split_once(':').unwrap_or((refspec, refspec));
    if ran.has(&["-n", "-d", "--delete"]) || source.is_empty() {
        return Vec::new();
    }
    let output = &ran.command.output;
    let reported = |line: RefLine| {
        let outcome = if line.is_rejected { ran.failure(line.text) } else { StepResult::Succeeded };
        ran.step(outcome, Push { commit: line.commit.map(str::to_owned), ..push(line.source, line.target) })
    };
    let steps: Vec<_> = ref_lines(output).map(reported).collect();
    if !steps.is_empty() {
        return if reads_output { steps } else { Vec::new() };
    }
    let is_done = ["Everything up-to-date", "Create a pull request for"].iter().any(|mark| output.contains(mark));
    let outcome = if is_done { StepResult::Succeeded } else { unless_reported(ran, PUSH_FAILURES) };
    vec![ran.step(outcome, push(source, target))]
}

struct RefLine<'a> {
    text: &'a str,
    source: &'a str,
    target: &'a str,
    commit: Option<&'a str>,
    is_rejected: bool,
}

/// The lines of a push such as `91d7f3e..3c1e9aa  main -> main`. A fetch prints the like, under "From".
fn ref_lines(output: &str) -> impl Iterator<Item = RefLine<'_>> {
    let mut is_fetch = false;
    output.lines().filter_map(move |text| {
        is_fetch = text.starts_with("From ") || is_fetch && !text.starts_with("To ");
        let (left, right) = text.split_once(" -> ").filter(|_| !is_fetch)?;
        let (summary, source) = left.trim().rsplit_once(' ').unwrap_or(("", left.trim()));
        let target = right.split(' ').next()?;
        let commit = summary.trim().rsplit_once("..").map(|(_, id)| id).filter(|id| is_id(id));
        let is_rejected = summary.starts_with("! [");
        let is_update = commit.is_some() || summary.starts_with("* [new") || summary.is_empty() && source == target;
        // A tag that is there already says nothing about the branch.
        let counts = is_update || is_rejected && !right.contains("already exists");
        (counts && !target.starts_with("origin/")).then_some(RefLine { text, source, target, commit, is_rejected })
    })
}

fn status(ran: &ShellCall, args: &[String]) -> Option<Step<SeenStatus>> {
    let output = ran.command.output.as_str();
    let is_short =
        args.iter().any(|arg| matches!(arg.as_str(), "--short" | "--porcelain" | "--porcelain=v1" | "-s" | "-sb"));
    let dirty = if is_short { short_listing(ran)? } else { long_listing(output)? };
    let is_partial = !operands(args, &[]).is_empty() || ran.has(&["-uno", "--untracked-files=no"]);
    let says = |marks: &[&str]| marks.iter().any(|mark| output.contains(mark));
    let is_level = says(&["branch is up to date with", "branch is up-to-date with"]);
    let is_ahead = says(&["branch is ahead of", "' have diverged", " [ahead "]);
    let status = SeenStatus { is_ahead: (is_ahead != is_level).then_some(is_ahead), dirty };
    (!is_partial || !status.dirty.is_empty()).then(|| ran.step(StepResult::Succeeded, status))
}

fn long_listing(output: &str) -> Option<Vec<String>> {
    let clean = output.rfind("working tree clean").or_else(|| output.rfind("working directory clean"));
    let rest = &output[clean.unwrap_or(0)..];
    let Some(start) = DIRTY_HEADINGS.iter().filter_map(|heading| rest.find(heading)).min() else {
        return clean.map(|_| Vec::new());
    };
    let entries = rest[start..].lines().filter_map(|line| line.strip_prefix('\t'));
    let paths: Vec<_> = entries.map(|entry| path_in(entry.split_once(":  ").map_or(entry, |(_, path)| path))).collect();
    (!paths.is_empty()).then_some(paths)
}

fn short_listing(ran: &ShellCall) -> Option<Vec<String>> {
    let entry = |line: &str| {
        let (code, path) = line.trim_start().split_once(' ')?;
        ((1..=2).contains(&code.len()) && code.chars().all(|c| "MADRCUT?".contains(c))).then(|| path_in(path))
    };
    let dirty: Vec<_> = ran.command.output.lines().filter_map(entry).collect();
    let is_piped = ran.later_calls().first().is_some_and(|next| next.link == Link::Pipe);
    let is_whole = !is_piped && ran.call.redirects.is_empty() && !ran.command.output_is_cut;
    let is_only_status = !ran.earlier_calls().iter().any(|call| is_git(call, "status"));
    let shows_clean = is_whole && ran.quiet_outcome(&["fatal: "]) == StepResult::Succeeded;
    let is_reliable = if dirty.is_empty() { shows_clean } else { is_only_status };
    is_reliable.then_some(dirty)
}

fn path_in(entry: &str) -> String {
    entry.rsplit(" -> ").next().unwrap_or(entry).trim().trim_matches('"').to_owned()
}

fn branch(ran: &ShellCall, verb: &str, args: &[String]) -> Option<Step<String>> {
    let last_line = |read: fn(&str) -> Option<&str>| ran.command.output.lines().rev().find_map(read);
    let shown = match verb {
        "status" => {
            last_line(|line| line.strip_prefix("On branch ").or_else(|| line.strip_prefix("## ")?.split("...").next()))
        }
        "commit" => last_line(|line| Some(commit_line(line)?.0)),
        "branch" | "rev-parse" if ran.has(&["--show-current"]) || args == ["--abbrev-ref", "HEAD"] => {
            ran.own_output().filter(|_| !ran.script_failed())
        }
        "branch" => last_line(|line| line.strip_prefix("* ")?.split(' ').next()),
        "checkout" | "switch" if !ran.has(&["--"]) => {
            let switched = last_line(|line| {
                let is_switch = ["Switched to ", "Already on ", "Reset branch "].iter().any(|it| line.starts_with(it));
                line.split('\'').nth(1).filter(|_| is_switch)
            });
            if switched.is_none() {
                return unreported_switch(ran, verb, args);
            }
            switched
        }
        _ => None,
    };
    let name = shown.filter(|name| !name.is_empty() && !name.contains(char::is_whitespace))?;
    Some(ran.step(StepResult::Succeeded, name.to_owned()))
}

fn unreported_switch(ran: &ShellCall, verb: &str, args: &[String]) -> Option<Step<String>> {
    let name = *operands(args, &[]).first()?;
    // A plain `git checkout NAME` may restore a file.
    let is_branch = (verb == "switch" || ran.has(&["-b", "-B"])) && !name.contains(['$', '`']);
    let outcome = match ran.outcome(&["fatal: ", "error: "]) {
        StepResult::Succeeded if !is_branch => StepResult::Unknown,
        outcome => outcome,
    };
    Some(ran.step(outcome, name.to_owned()))
}
