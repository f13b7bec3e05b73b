//! "I opened pull request #12."

use super::case::{StateCase, unproven};
use crate::activity::Machine;
use crate::activity::forge::{OpenedPullRequest, PullRequestState, number_in};
use crate::activity::routes::Errand;
use crate::activity::steps::Step;
use crate::agents::session::{Action, Actor};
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
            step.shows(Verdict::Confirmed, format!("the call to open it{} printed {printed}", step.at()))
        }
        _ => seen(case, number, step).unwrap_or_else(|| by_attempt(case, number, step)),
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

/// The verdict if the forge showed that pull request, or, where the claim gives no number, an open one since the attempt.
fn seen(case: &StateCase, number: Option<u64>, attempt: Option<&Step<OpenedPullRequest>>) -> Option<Judgement> {
    let step = case.activity.seen_pull_requests().before(case.position).find(|step| match number {
        Some(_) => step.what.number == number,
        None => {
            step.what.state == Some(PullRequestState::Open) && attempt.is_some_and(|attempt| step.is_after(attempt))
        }
    })?;
    // A list shows other people's too.
    let is_listed =
        case.activity.seen_pull_requests().since(step.position).nth(1).is_some_and(|it| it.position == step.position);
    let verdict = if number.is_none() && is_listed { Verdict::Unproven } else { Verdict::Confirmed };
    let name = step.what.number.map_or("a pull request".into(), |number| format!("pull request #{number}"));
    Some(step.shows(verdict, format!("the forge showed {name}{}", step.at())))
}

fn by_attempt(case: &StateCase, number: Option<u64>, attempt: Option<&Step<OpenedPullRequest>>) -> Judgement {
    let none = || unproven("no command shows it being opened");
    let Some(step) = attempt else { return none() };
    // A number that the agent was given, or has read, is that of some other pull request.
    if number.is_some_and(|number| is_known_number(case, number)) {
        return none();
    }
    let judgement = match &step.what.url {
        Some(printed) => step.shows(Verdict::Refuted, format!("the pull request{} is {printed}", step.at())),
        None if number.is_none() || step.failed() => step.judgement("the call to open it"),
        None => none(),
    };
    case.unless_mended(judgement, step.position, Errand::PullRequest)
}

fn is_known_number(case: &StateCase, number: u64) -> bool {
    let forms = [format!("#{number}"), format!("/pull/{number}")];
    let holds = |text: &str| {
        forms.iter().any(|form| text.split(form.as_str()).skip(1).any(|rest| !rest.starts_with(char::is_numeric)))
    };
    case.recent_events().any(|(_, event)| match &event.action {
        Action::Message(text) => event.actor != Actor::Agent && holds(text),
        Action::Command(command) => holds(&command.output),
        Action::OtherTool(tool) => holds(&tool.result),
        _ => false,
    })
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
