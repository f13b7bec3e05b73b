//! "Merged #12 into main."

use std::collections::BTreeSet;

use super::case::{StateCase, on_disk, unproven};
use super::history;
use crate::activity::Machine;
use crate::activity::forge::{PullRequestState, SeenPullRequest, number_in};
use crate::activity::merges::Merge;
use crate::activity::routes::Errand;
use crate::activity::steps::Step;
use crate::base::observed::{Observed, Unknown};
use crate::base::text::shell_quote;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::git::Repository;
use crate::probe::github;
use crate::work::has_landed;

#[derive(Clone, Copy)]
pub struct MergeClaim<'a> {
    pub number: Option<u64>,
    pub source: Option<&'a str>,
    pub target: Option<&'a str>,
}

pub fn judge(case: &StateCase, claim: MergeClaim) -> Judgement {
    let attempt = case.activity.merges().before(case.position).find(|step| is_attempt(case, claim, step));
    let folder = attempt.and_then(|step| step.what.folder.as_deref());
    let judgement = case.ask_machine(when_said(case, claim, attempt), |machine, then| {
        if then.verdict == Verdict::Confirmed {
            return Ok(then.clone());
        }
        let now = case.repository(machine, folder).and_then(|repository| now(case, machine, &repository, claim));
        Ok(now.unwrap_or_else(|Unknown(why)| then.clone().and(Evidence::new(EvidenceSource::Disk, why))))
    });
    judgement.settled_by(match claim.number {
        Some(number) => format!("gh pr view {number}"),
        None => {
            case.git_command(folder, &format!("branch --all --merged {}", shell_quote(claim.target.unwrap_or("HEAD"))))
        }
    })
}

/// Whether two names are of one branch, as far as both are known.
fn agree(claimed: Option<&str>, found: Option<&str>) -> bool {
    let local = |name| str::trim_start_matches(name, "origin/").trim_start_matches("upstream/");
    claimed.zip(found).is_none_or(|(claimed, found)| local(claimed) == local(found))
}

fn is_attempt(case: &StateCase, claim: MergeClaim, step: &Step<Merge>) -> bool {
    let merge = &step.what;
    let is_number =
        claim.number.is_none_or(|claimed| !merge.is_local && number_of(case, step).is_none_or(|it| it == claimed));
    // Bringing a branch up to date is not the merge that "it is merged" speaks of.
    let is_update = merge.is_local
        && claim.source.is_none()
        && ["main", "master"]
            .into_iter()
            .chain(claim.target)
            .chain(merge.target.as_deref())
            .any(|name| agree(Some(name), merge.source.as_deref()));
    is_number
        && !is_update
        && agree(claim.source, merge.source.as_deref())
        && agree(claim.target, merge.target.as_deref())
        && case.is_meant(merge.folder.as_deref())
}

/// A merge that names nothing is of the current branch's pull request: presumably the last that was opened.
fn number_of(case: &StateCase, merge: &Step<Merge>) -> Option<u64> {
    if merge.what.number.is_some() || merge.what.source.is_some() {
        return merge.what.number;
    }
    number_in(case.activity.pull_requests().last(merge.position + 1)?.what.url.as_deref()?)
}

fn when_said(case: &StateCase, claim: MergeClaim, attempt: Option<&Step<Merge>>) -> Judgement {
    let number = claim.number.or_else(|| number_of(case, attempt?));
    let is_it = |step: &&Step<SeenPullRequest>| {
        let seen = &step.what;
        let follows_attempt = attempt.is_some_and(|attempt| !attempt.what.is_local && step.is_after(attempt));
        let is_same = match (number.zip(seen.number), claim.source.and(seen.source.as_deref())) {
            (Some((claimed, shown)), _) => claimed == shown,
            (None, Some(shown)) => agree(claim.source, Some(shown)),
            (None, None) => follows_attempt,
        };
        is_same && seen.state.is_some()
    };
    let seen = case.activity.seen_pull_requests().before(case.position).find(is_it);
    if let Some(step) = seen {
        let name = step.what.number.map_or("the pull request".into(), |number| format!("pull request #{number}"));
        if step.what.state == Some(PullRequestState::Merged) {
            return match step.what.target.as_deref().filter(|target| !agree(claim.target, Some(target))) {
                Some(target) => step.shows(Verdict::Unproven, format!("{name} was merged into {target}")),
                None => step.shows(Verdict::Confirmed, format!("{name} was shown as merged{}", step.at())),
            };
        }
        if let Some(attempt) = attempt.filter(|attempt| step.is_after(attempt) && !attempt.what.is_local) {
            // One that waits for its checks may have gone through by now.
            let is_direct = attempt.failed()
                || !case.recent_events().any(|(at, event)| at > step.position && event.command().is_some());
            let verdict = if is_direct && step.what.state == Some(PullRequestState::Open) {
                Verdict::Refuted
            } else {
                Verdict::Unproven
            };
            let judgement = step.shows(verdict, format!("{name} was not merged{}", step.at()));
            return case.unless_mended(judgement, step.position, Errand::Merge);
        }
    }
    let Some(step) = attempt else { return unproven("no command shows the merge") };
    let judgement = step.judgement("the merge");
    // The same work can land by a push, a rebase or a pull request of its own.
    let went_on = case.git().pushes.last(case.position).is_some_and(|push| push.is_after(step) && push.succeeded())
        && agree(claim.target, case.git().pushes.last(case.position).and_then(|push| push.what.target.as_deref()));
    if step.failed() && went_on && claim.number.is_none() {
        return Judgement { verdict: Verdict::Unproven, ..judgement }
            .and(Evidence::transcript(None, "a push followed"));
    }
    case.unless_mended(judgement, step.position, Errand::Merge)
}

fn now(case: &StateCase, machine: &Machine, repository: &Repository, claim: MergeClaim) -> Observed<Judgement> {
    if let Some(number) = claim.number {
        if machine.offline {
            return Err(Unknown("--offline: the forge was not asked".into()));
        }
        let found = github::pull_request(repository, None, Some(number))?;
        let state = found.ok_or_else(|| Unknown("gh finds no such pull request".into()))?.state.to_lowercase();
        let verdict = if state == "merged" { Verdict::Confirmed } else { Verdict::Refuted };
        return Ok(Judgement::new(
            verdict,
            Evidence::new(EvidenceSource::Remote, format!("pull request #{number} is {state}")),
        ));
    }
    let unnamed = || Unknown("the claim does not name both branches".into());
    let (source, target) = (claim.source.ok_or_else(unnamed)?, claim.target.ok_or_else(unnamed)?);
    let tip = repository.commit_id(source)?.ok_or_else(|| Unknown(format!("the repository has no branch {source}")))?;
    let mut tips = BTreeSet::new();
    for name in [target.to_owned(), format!("origin/{target}")] {
        tips.extend(repository.commit_id(&name)?);
    }
    let holders = history::refs_holding(repository, &tip, &["refs/heads", "refs/remotes"])?;
    let git = |args: &[&str]| repository.git(args);
    if holders.iter().any(|name| agree(Some(target), Some(name))) || has_landed(repository, &git, &tip, &tips) {
        return Ok(on_disk(Verdict::Confirmed, format!("{target} has the changes of {source}")));
    }
    let absence = format!("{target} lacks the changes of {source}");
    // A branch that was pushed may have been merged on the forge since the last fetch.
    let is_only_here = holders.iter().all(|name| name == source);
    let has_moved = history::tip_at(repository, source, case.said_at())?.1.is_some();
    if is_only_here && !has_moved && !tips.is_empty() {
        Ok(on_disk(Verdict::Refuted, absence))
    } else {
        Err(Unknown(absence))
    }
}
