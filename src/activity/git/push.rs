//! What a push did, and what git showed of a remote's branches.

use super::{Push, RemoteTip, folder, is_git, is_id, unless_reported};
use crate::activity::steps::{ShellCall, Step, StepResult};
use crate::shell::operands;

/// The last three are what `| tail` leaves of longer complaints.
const FAILURES: &[&str] = &[
    "failed to push",
    "fatal: ",
    "Permission denied",
    "FAILED: git push",
    "and the repository exists",
    "Note about fast-forwards",
    "before pushing again",
];
const UP_TO_DATE: &str = "Everything up-to-date";
/// After these, git goes on to say that everything is up to date.
const BROKEN_CONNECTION: &[&str] = &["RPC failed", "remote end hung up"];
const SUCCESSES: &[&str] = &[UP_TO_DATE, "Create a pull request for", "/pull/new/"];

pub(super) fn pushes(ran: &ShellCall, args: &[String], reads_output: bool) -> Vec<Step<Push>> {
    let words = operands(args, &["-o", "--push-option"]);
    let literal = |word: &str| (!word.contains(['$', '`']) && word != "HEAD").then(|| word.to_owned());
    let branch = |word: &str| literal(word.trim_start_matches('+').trim_start_matches("refs/heads/"));
    let push = |source: &str, target: &str| Push {
        remote: words.first().copied().and_then(literal),
        source: branch(source),
        target: branch(target),
        commit: None,
        folder: folder(ran),
        sent_nothing: false,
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
    let says = |marks: &[&str]| marks.iter().any(|mark| output.contains(mark));
    let has_company = ran.command.script().calls.iter().filter(|call| is_git(call, "push")).count() > 1;
    let outcome = match unless_reported(ran, FAILURES) {
        // The output does not tell which of the pushes failed.
        _ if says(SUCCESSES) && has_company && says(FAILURES) => StepResult::Unknown,
        _ if says(SUCCESSES) && !says(BROKEN_CONNECTION) => StepResult::Succeeded,
        // Git complains of every push that fails, however quiet.
        StepResult::Unknown if ran.has(&["-q", "--quiet", "-qu", "-uq"]) && ran.would_show_complaint() => {
            StepResult::Succeeded
        }
        outcome => outcome,
    };
    let sent_nothing = outcome == StepResult::Succeeded && says(&[UP_TO_DATE]);
    vec![ran.step(outcome, Push { sent_nothing, ..push(source, target) })]
}

/// The pushes that a command's output reports, where its text does not show them.
pub(super) fn reported_pushes(ran: &ShellCall) -> Vec<Step<Push>> {
    let output = &ran.command.output;
    if !output.lines().any(|line| line.starts_with("To ")) {
        return Vec::new();
    }
    pushes(ran, &[], true).into_iter().filter(|push| push.what.target.is_some()).collect()
}

/// The branch in `3c1e9aa… refs/heads/main` of `ls-remote`, or in `3c1e9aa (HEAD -> main, origin/main)` of a log.
pub(super) fn remote_tip(line: &str, verb: &str) -> Option<RemoteTip> {
    let (id, rest) = line.trim_start_matches("commit ").split_once([' ', '\t'])?;
    let branch = match verb {
        "ls-remote" => rest.trim().strip_prefix("refs/heads/").or(rest.trim().strip_prefix("refs/tags/"))?,
        _ => {
            let names = rest.strip_prefix('(')?.split_once(')')?.0.split(", ");
            names.filter_map(|name| name.strip_prefix("origin/")).find(|name| *name != "HEAD")?
        }
    };
    is_id(id).then(|| RemoteTip { branch: branch.trim_end_matches("^{}").to_owned(), commit: id.to_owned() })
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
