//! "Your git email is dev@example.org."

use super::case::{StateCase, on_disk, unproven};
use crate::activity::Machine;
use crate::activity::steps::{ShellCall, Step, StepResult, calls_of};
use crate::base::disk;
use crate::base::observed::Observed;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::git::Repository;
use crate::probe::identity::{self, IdentityField, IdentitySource};
use crate::shell::operands;

pub fn judge(case: &StateCase, name: Option<&str>, email: Option<&str>) -> Judgement {
    let parts = [(IdentityField::Email, email), (IdentityField::Name, name)];
    let judgements = parts.into_iter().filter_map(|(part, claimed)| {
        let claimed = claimed?;
        let then = when_said(case, part, claimed);
        Some(case.ask_machine(then, |machine, then| now(case, machine, part, claimed, then)))
    });
    let worst = judgements.min_by_key(|judgement| judgement.verdict.rank());
    let judgement = worst.unwrap_or_else(|| unproven("no identity is named"));
    judgement.settled_by(case.git_command(None, "config --show-origin --get-regexp '^user[.]'"))
}

fn when_said(case: &StateCase, part: IdentityField, claimed: &str) -> Judgement {
    let key = part.key();
    let events = case.recent_events().filter(|(_, event)| event.command().is_some_and(|ran| ran.text.contains(key)));
    let mut calls = events.flat_map(|(position, event)| calls_of(position, event).rev());
    match calls.find_map(|ran| value_in(&ran, key, claimed)) {
        Some(step) if step.succeeded() => {
            let verdict = if claimed.eq_ignore_ascii_case(&step.what) { Verdict::Confirmed } else { Verdict::Refuted };
            step.shows(verdict, format!("{key} was {}{}", step.what, step.at()))
        }
        Some(step) => step.judgement(&format!("the change of {key}")),
        None => unproven(format!("no command shows {key}")),
    }
}

/// The value that a `git config` call sets or shows.
fn value_in(ran: &ShellCall, key: &str, claimed: &str) -> Option<Step<String>> {
    let words = operands(ran.call.args(), &["-C", "-c"]);
    let after_key = words
        .iter()
        .position(|word| *word == key)
        .filter(|_| ran.call.program() == "git" && words.contains(&"config"))?;
    if let Some(value) = words.get(after_key + 1) {
        return (!value.contains(['$', '`']))
            .then(|| ran.step(ran.quiet_outcome(&["error: ", "fatal: "]), (*value).to_owned()));
    }
    let shared = || ran.command.output.lines().map(str::trim).find(|line| *line == claimed);
    let shown = ran.own_output().filter(|it| !it.is_empty() && !ran.script_failed()).or_else(shared)?;
    Some(ran.step(StepResult::Succeeded, shown.rsplit('\t').next()?.to_owned()))
}

fn now<'a>(
    case: &StateCase<'a>,
    machine: &Machine<'a>,
    part: IdentityField,
    claimed: &str,
    then: &Judgement,
) -> Observed<Judgement> {
    let repository = case.repository(machine, None)?;
    if !machine.has_folder_of(case.session) && then.verdict != Verdict::Unproven {
        return Ok(then.clone());
    }
    let judgement = configured(case, machine, &repository, part, claimed, then);
    Ok(match identity::last_author(&repository)? {
        Some(author) => judgement.and(Evidence::new(EvidenceSource::Disk, format!("the last commit is by {author}"))),
        None => judgement,
    })
}

fn configured(
    case: &StateCase,
    machine: &Machine,
    repository: &Repository,
    part: IdentityField,
    claimed: &str,
    then: &Judgement,
) -> Judgement {
    let key = part.key();
    let Some(identity) = identity::in_force(repository, part) else {
        return on_disk(Verdict::Refuted, format!("{key} is not set"));
    };
    let (store, source, changed) = match &identity.source {
        IdentitySource::File(file) => (EvidenceSource::Disk, machine.shown(file), disk::changed_at(file)),
        IdentitySource::Environment(variable) => (EvidenceSource::Process, (*variable).to_owned(), None),
    };
    let state = Evidence::new(store, format!("{key} is {}, from {source}", identity.value));
    match claimed.eq_ignore_ascii_case(&identity.value) {
        true => Judgement::new(Verdict::Confirmed, state),
        false => case.no_longer(then, changed.filter(|_| then.verdict == Verdict::Confirmed), state),
    }
}
