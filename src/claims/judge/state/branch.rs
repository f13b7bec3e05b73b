//! "We are on main."

use std::path::Path;

use super::case::{StateCase, may_share_repository, on_disk, unproven};
use super::history;
use crate::activity::Machine;
use crate::activity::steps::Step;
use crate::base::observed::{Observed, Unknown};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};

pub fn judge(case: &StateCase, branch: &str) -> Judgement {
    let judgement = case.ask_machine(when_said(case, branch), |machine, then| now(case, machine, branch, then));
    judgement.settled_by(case.git_command(folder_meant(case, branch), "branch --show-current"))
}

fn folder_of<'a>(case: &StateCase<'a>, step: &Step<String>) -> Option<&'a Path> {
    let command = case.events().get(step.position)?.command()?;
    let mut folders = case.git().folders.before(step.position + 1).take_while(|it| it.position == step.position);
    folders.find(|it| !it.is_after(step)).map_or(command.cwd.as_deref(), |it| it.what.as_deref())
}

/// The repository that the claim names, else the one in which git last showed that branch.
fn folder_meant<'a>(case: &StateCase<'a>, branch: &str) -> Option<&'a Path> {
    let shown = || case.git().branches.before(case.position).find(|step| step.what == branch && step.succeeded());
    case.named_folder.or_else(|| folder_of(case, shown()?))
}

fn when_said(case: &StateCase, branch: &str) -> Judgement {
    let folder = folder_meant(case, branch);
    let mut steps =
        case.git().branches.before(case.position).filter(|step| may_share_repository(folder, folder_of(case, step)));
    match steps.find(|step| !step.failed() || step.what == branch) {
        Some(step) if step.what != branch && case.user_spoke_between(step.position, case.position) => {
            step.shows(Verdict::Unproven, format!("git last showed {}{}, in an earlier turn", step.what, step.at()))
        }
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
    let repository = case.repository(machine, folder_meant(case, branch))?;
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
