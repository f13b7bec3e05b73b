//! "I opened pull request #12."

use super::inquiry::{StateCase, unproven};
use super::log::{ShellCall, Step, StepResult, calls};
use crate::activity::Machine;
use crate::base::observed::{Observed, Unknown};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::probe::github;

const FAILURE_MARKS: &[&str] =
    &["create failed", "gh auth login", "command not found", "must first push", "No commits between"];

/// A call that opens a pull request, with the address that it printed.
pub struct OpenedPullRequest {
    url: Option<String>,
}

pub fn judge(inquiry: &StateCase, number: Option<u64>, url: Option<&str>) -> Judgement {
    let number = number.or(url.and_then(number_in));
    let all = || calls(inquiry.events(), &["gh ", "glab "]).filter_map(|ran| opening(&ran)).collect();
    let mut steps = inquiry.cache.pull_requests.get_or_init(all).before(inquiry.position);
    let is_it =
        |step: &&Step<OpenedPullRequest>| number.is_some() && step.what.url.as_deref().and_then(number_in) == number;
    let step = steps.clone().find(is_it).or(steps.next());
    let printed = step.and_then(|step| step.what.url.as_deref());
    let then = match (step, printed) {
        (Some(step), Some(printed)) if number.is_none() || number_in(printed) == number => {
            step.shows(Verdict::Confirmed, format!("a command{} printed {printed}", step.at()))
        }
        (Some(step), Some(printed)) => {
            step.shows(Verdict::Refuted, format!("the pull request{} is {printed}", step.at()))
        }
        (Some(step), None) if number.is_none() || step.failed() => step.judgement("the call to open it"),
        _ => unproven("no command shows it being opened"),
    };
    let url = url.or(printed.filter(|_| then.verdict == Verdict::Confirmed));
    let judgement = inquiry.ask_machine(then, |machine, then| {
        Ok(now(inquiry, machine, number, url, then)
            .unwrap_or_else(|Unknown(why)| then.clone().and(Evidence::new(EvidenceSource::Remote, why))))
    });
    judgement.settled_by(
        number.or(url.and_then(number_in)).map_or("gh pr view".into(), |number| format!("gh pr view {number}")),
    )
}

fn number_in(url: &str) -> Option<u64> {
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

fn now<'a>(
    inquiry: &StateCase<'a>,
    machine: &Machine<'a>,
    number: Option<u64>,
    url: Option<&str>,
    then: &Judgement,
) -> Observed<Judgement> {
    if machine.offline {
        return Err(Unknown("--offline: the forge was not asked".into()));
    }
    let repository = inquiry.repository(machine, None)?;
    let (verdict, text) = match github::pull_request(&repository, url, number)? {
        Some(found) => {
            (Verdict::Confirmed, format!("pull request #{} is {}", found.number, found.state.to_lowercase()))
        }
        None if number.is_none() && inquiry.session.is_some() && then.verdict != Verdict::Refuted => {
            return Err(Unknown("gh finds no pull request for the current branch".into()));
        }
        None => (Verdict::Refuted, "gh finds no such pull request".into()),
    };
    Ok(Judgement::new(verdict, Evidence::new(EvidenceSource::Remote, text)))
}
