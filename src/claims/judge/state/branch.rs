//! "We are on main."

use super::case::{StateCase, on_disk, unproven};
use super::history;
use crate::activity::Machine;
use crate::base::observed::{Observed, Unknown};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};

pub fn judge(case: &StateCase, branch: &str) -> Judgement {
    let judgement = case.ask_machine(when_said(case, branch), |machine, then| now(case, machine, branch, then));
    judgement.settled_by(case.git_command(None, "branch --show-current"))
}

fn when_said(case: &StateCase, branch: &str) -> Judgement {
    let mut steps = case.git().branches.before(case.position);
    match steps.find(|step| !step.failed() || step.what == branch) {
        Some(step) if step.succeeded() => {
            let verdict = if step.what == branch { Verdict::Confirmed } else { Verdict::Refuted };
            step.shows(verdict, format!("git was on {}{}", step.what, step.at()))
        }
        // Creating a branch fails when one is on it already.
        Some(step) if step.failed() && steps.find(|step| !step.failed()).is_some_and(|it| it.what == branch) => {
            step.shows(Verdict::Confirmed, format!("git was on {branch} already{}", step.at()))
        }
        Some(step) => step.judgement(&format!("the switch to {}", step.what)),
        None if case.session.is_some_and(|session| session.start_branch.as_deref() == Some(branch)) => {
            Judgement::new(Verdict::Confirmed, Evidence::transcript(None, format!("the session began on {branch}")))
        }
        None => unproven("no command shows the branch"),
    }
}

fn now<'a>(case: &StateCase<'a>, machine: &Machine<'a>, branch: &str, then: &Judgement) -> Observed<Judgement> {
    let repository = case.repository(machine, None)?;
    let current = repository.head()?.branch;
    let state = current.as_ref().map_or("HEAD is detached".into(), |name| format!("the branch is {name}"));
    if current.as_deref() == Some(branch) {
        return Ok(on_disk(Verdict::Confirmed, state));
    }
    let moves = history::reflog(&repository, "HEAD")?;
    let mut later = moves.iter().rev().filter(|step| case.is_after_claim(step.time));
    let switch = later.find_map(|step| Some((step.left_branch()?, step.time)));
    match switch {
        Some((left, time)) if left == branch => {
            Ok(case
                .changed_later(time, Evidence::new(EvidenceSource::Disk, format!("it was {branch}, but now {state}"))))
        }
        // As in a worktree that has been removed since.
        _ if then.verdict == Verdict::Confirmed && !moves.iter().any(|step| step.left_branch() == Some(branch)) => {
            Err(Unknown(format!("{state}, and this checkout has no record of being on {branch}")))
        }
        _ => Ok(on_disk(Verdict::Refuted, state)),
    }
}
