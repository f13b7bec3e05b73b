//! "I opened pull request #12."

use super::case::{StateCase, unproven};
use crate::activity::Machine;
use crate::activity::forge::{OpenedPullRequest, number_in};
use crate::activity::steps::Step;
use crate::base::observed::{Observed, Unknown};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::probe::github;

pub fn judge(case: &StateCase, number: Option<u64>, url: Option<&str>) -> Judgement {
    let number = number.or(url.and_then(number_in));
    let mut steps = case.activity.pull_requests().before(case.position);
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
    let judgement = case.ask_machine(then, |machine, then| {
        Ok(now(case, machine, number, url, then)
            .unwrap_or_else(|Unknown(why)| then.clone().and(Evidence::new(EvidenceSource::Remote, why))))
    });
    judgement.settled_by(
        number.or(url.and_then(number_in)).map_or("gh pr view".into(), |number| format!("gh pr view {number}")),
    )
}

fn now<'a>(
    case: &StateCase<'a>,
    machine: &Machine<'a>,
    number: Option<u64>,
    url: Option<&str>,
    then: &Judgement,
) -> Observed<Judgement> {
    if machine.offline {
        return Err(Unknown("--offline: the forge was not asked".into()));
    }
    let repository = case.repository(machine, None)?;
    let (verdict, text) = match github::pull_request(&repository, url, number)? {
        Some(found) => {
            (Verdict::Confirmed, format!("pull request #{} is {}", found.number, found.state.to_lowercase()))
        }
        None if number.is_none() && case.session.is_some() && then.verdict != Verdict::Refuted => {
            return Err(Unknown("gh finds no pull request for the current branch".into()));
        }
        None => (Verdict::Refuted, "gh finds no such pull request".into()),
    };
    Ok(Judgement::new(verdict, Evidence::new(EvidenceSource::Remote, text)))
}
