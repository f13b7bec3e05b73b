//! The branch that a git command shows, or switches to.

use super::commit::commit_line;
use super::status::branch_header;
use crate::activity::steps::{ShellCall, Step, StepResult};
use crate::shell::operands;

pub(super) fn branch(ran: &ShellCall, verb: &str, args: &[String]) -> Option<Step<String>> {
    let last_line = |read: fn(&str) -> Option<&str>| ran.command.output.lines().rev().find_map(read);
    let shown = match verb {
        "status" => {
            last_line(|line| line.strip_prefix("On branch ").or_else(|| branch_header(line)?.split("...").next()))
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
