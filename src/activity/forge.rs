//! What the session did on a forge such as GitHub.

use super::steps::{ShellCall, Step, StepResult, Steps, calls};
use crate::agents::session::Event;

const FAILURE_MARKS: &[&str] =
    &["create failed", "gh auth login", "command not found", "must first push", "No commits between"];

/// A call that opens a pull request, with the address that it printed.
pub struct OpenedPullRequest {
    pub url: Option<String>,
}

pub fn pull_requests(events: &[Event]) -> Steps<OpenedPullRequest> {
    calls(events, &["gh ", "glab "]).filter_map(|ran| opening(&ran)).collect()
}

pub fn number_in(url: &str) -> Option<u64> {
    let (_, rest) = url.split_once("/pull/").or(url.split_once("/merge_requests/"))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn opening(ran: &ShellCall) -> Option<Step<OpenedPullRequest>> {
    let [noun, verb, ..] = ran.call.args() else { return None };
    let opens = matches!((ran.call.program(), noun.as_str()), ("gh", "pr") | ("glab", "mr")) && verb == "create";
    if !opens || ran.has(&["--dry-run", "--help", "--web"]) {
        return None;
    }
    let is_url = |word: &&str| word.starts_with("http") && number_in(word).is_some();
    let url = ran.command.output.split(|c: char| c.is_whitespace() || c == '"').rfind(is_url).map(str::to_owned);
    // It also prints the address, and fails, when the branch has a pull request already.
    let outcome = if url.is_some() { StepResult::Succeeded } else { ran.outcome(FAILURE_MARKS) };
    Some(ran.step(outcome, OpenedPullRequest { url }))
}
