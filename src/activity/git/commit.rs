//! What a commit did, by its own output or by what git showed afterwards.

use super::{Commit, folder, is_git, is_id, unless_reported};
use crate::activity::steps::{ShellCall, Step, StepResult};
use crate::shell::operands;

const COMMIT_FAILURES: &[&str] = &[
    "Aborting commit",
    "Please tell me who you are",
    "hook failed",
    "script failed",
    "- hook id:",
    "FAILED: git commit",
    "/index.lock'",
    "cannot lock ref 'HEAD'",
    "failed to write commit object",
    "Committing is not possible",
    "insufficient permission for adding an object",
];
const NOTHING_STAGED: &[&str] = &["no changes added to commit", "nothing added to commit"];

/// The branch and id in `[main (root-commit) 3c1e9aa] Subject`.
pub(super) fn commit_line(line: &str) -> Option<(&str, &str)> {
    let (inside, _) = line.trim_start().strip_prefix('[')?.split_once("] ")?;
    let (branch, id) = (inside.split_once(' ')?.0, inside.rsplit_once(' ')?.1);
    is_id(id).then_some((branch, id))
}

pub(super) fn commit(ran: &ShellCall) -> Step<Commit> {
    let (output, folder) = (&ran.command.output, folder(ran));
    if let Some((branch, id)) = output.lines().rev().find_map(commit_line) {
        let branch = (branch != "detached").then(|| branch.to_owned());
        return ran.step(StepResult::Succeeded, Commit { id: Some(id.to_owned()), branch, folder, subject: None });
    }
    let shows_status = ran.command.script().calls.iter().any(|call| is_git(call, "status"));
    // `git status` prints the same words.
    let marks = [COMMIT_FAILURES, if shows_status { &[] } else { NOTHING_STAGED }].concat();
    let outcome = match unless_reported(ran, &marks) {
        // All was committed already, so an earlier commit decides.
        StepResult::Failed(_) if output.contains("nothing to commit") => StepResult::Unknown,
        outcome => outcome,
    };
    ran.step(outcome, Commit { folder, subject: subject(ran), ..Commit::default() })
}

/// The first line of the message. An amended commit shares it with the one that it replaces, so that tells nothing.
fn subject(ran: &ShellCall) -> Option<String> {
    if ran.has(&["--amend"]) {
        return None;
    }
    let is_option =
        |arg: &str| arg == "--message" || arg.starts_with('-') && !arg.starts_with("--") && arg.ends_with('m');
    let given = ran.argv().windows(2).find(|pair| is_option(&pair[0])).map(|pair| &pair[1]);
    let mut lines = given.or(ran.call.input.as_ref())?.lines().map(str::trim);
    lines.find(|line| !line.is_empty() && !line.starts_with("$(") && !line.starts_with('@')).map(str::to_owned)
}

/// The id of the commit that a log lists under `subject`. A long subject may be cut short.
pub(super) fn listed_under<'a>(output: &'a str, subject: &str) -> Option<&'a str> {
    const COMPARED_CHARACTERS: usize = 50;
    let start = subject.char_indices().nth(COMPARED_CHARACTERS).map_or(subject, |(end, _)| &subject[..end]);
    let mut heading = None;
    for line in output.lines().map(str::trim_end) {
        if let Some(rest) = line.strip_prefix("commit ") {
            heading = rest.split(' ').next().filter(|id| is_id(id));
        } else if let Some((before, after)) = line.split_once(start)
            && (after.is_empty() || start != subject)
        {
            let id = if before == "    " { heading } else { before.split(' ').find(|word| is_id(word)) };
            if id.is_some() {
                return id;
            }
        }
    }
    None
}

/// The id that a call prints for HEAD, if no other call can have printed it.
pub(super) fn shown_head<'a>(ran: &ShellCall<'a>, verb: &str, args: &[String]) -> Option<&'a str> {
    let names = operands(args, &["-n"]);
    let is_of_head = names == ["HEAD"] || names.is_empty() && verb != "rev-parse";
    let is_reordered =
        args.iter().any(|arg| ["--all", "--reverse", "--grep", "--author"].iter().any(|it| arg.starts_with(it)));
    let calls = &ran.command.script().calls;
    let printers = calls.iter().filter(|call| ["log", "show", "rev-parse"].iter().any(|verb| is_git(call, verb)));
    if !is_of_head || is_reordered || printers.count() > 1 {
        return None;
    }
    let mut first_words =
        ran.command.output.lines().filter_map(|line| line.trim_start_matches("commit ").split(' ').next());
    first_words.find(|word| is_id(word))
}
