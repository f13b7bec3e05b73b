//! "Pushed to origin/main". This file goes by the transcript, and `remote` by what the remotes hold now.

mod remote;

use std::path::Path;

use super::case::{StateCase, may_share_repository, unproven};
use super::tree::own_files;
use crate::activity::git::{Commit, Push, is_same_commit};
use crate::activity::routes::Errand;
use crate::activity::steps::Step;
use crate::base::text::{operands, short_id};
use crate::claims::{Judgement, Verdict};

/// Words for "the remote", unless the repository has one of that name.
const ANY_REMOTE: [&str; 5] = ["remote", "upstream", "github", "gitlab", "bitbucket"];

#[derive(Clone, Copy)]
pub struct PushClaim<'a> {
    pub remote: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub commit: Option<&'a str>,
}

/// The steps of the session that a claim rests on.
struct PushSteps<'a> {
    /// The last push that fits the claim.
    push: Option<&'a Step<Push>>,
    /// A commit that the claim takes in, and that followed that push.
    unpushed: Option<&'a Step<Commit>>,
    /// The commit that the push was meant to carry, if it failed.
    failed_commit: Option<&'a Step<Commit>>,
    /// The work that the push cannot have carried, as it sent nothing.
    left_behind: Option<LeftBehind<'a>>,
}

#[derive(Clone, Copy)]
enum LeftBehind<'a> {
    /// On another branch.
    Commit(&'a Step<Commit>),
    /// In no commit.
    Edit(&'a Step<String>),
}

pub fn judge(case: &StateCase, claim: PushClaim) -> Judgement {
    let record = PushSteps::of(case, claim);
    let folder = match record.unpushed {
        Some(commit) => commit.what.folder.as_deref(),
        None => record.push.and_then(|push| push.what.folder.as_deref()),
    };
    let judgement = case.ask_machine(when_said(case, claim, &record), |machine, then| {
        remote::judge(case, machine, &*case.repository(machine, folder)?, claim, &record, then)
    });
    let pushed = record.push.map(|push| &push.what);
    let remote = pushed.and_then(|push| push.remote.as_deref()).or(claim.remote.filter(|name| !is_any_remote(name)));
    let branch = claim.branch.or(pushed.and_then(|push| push.target.as_deref()));
    let words = [remote.unwrap_or("origin")].into_iter().chain(branch);
    judgement.settled_by(case.git_command(folder, &format!("ls-remote {}", operands(&Vec::from_iter(words)))))
}

fn is_any_remote(name: &str) -> bool {
    ANY_REMOTE.iter().any(|word| word.eq_ignore_ascii_case(name))
}

/// Whether two names agree, as far as both are known.
fn agree(claimed: Option<&str>, found: Option<&String>) -> bool {
    claimed.zip(found).is_none_or(|(claimed, found)| claimed == found)
}

impl LeftBehind<'_> {
    fn state(self) -> String {
        match self {
            Self::Commit(commit) => match &commit.what.branch {
                Some(branch) => format!("the commit{} is on {branch}", commit.at()),
                None => format!("the commit{} may be on another branch", commit.at()),
            },
            Self::Edit(edit) => format!("no commit followed the edit of {}", edit.what),
        }
    }
}

impl<'a> PushSteps<'a> {
    fn of(case: &StateCase<'a>, claim: PushClaim) -> Self {
        let (git, position) = (case.git(), case.position);
        let is_claimed = |commit: &&Step<Commit>| {
            claim.commit.zip(commit.what.id.as_deref()).is_some_and(|(a, b)| is_same_commit(a, b))
        };
        let made_in = git.commits.before(position).find(is_claimed).and_then(|commit| commit.what.folder.as_deref());
        let is_there = |folder: Option<&Path>| case.is_meant(folder) && may_share_repository(made_in, folder);
        let push = git.pushes.before(position).filter(|push| is_there(push.what.folder.as_deref())).find(
            |Step { what: push, .. }| {
                let is_branch = agree(claim.branch, push.target.as_ref())
                    || claim.branch == push.source.as_deref() && claim.branch.is_some();
                is_branch && agree(claim.remote.filter(|name| !is_any_remote(name)), push.remote.as_ref())
            },
        );
        let is_meant = |commit: &&Step<Commit>| match (claim.commit, &commit.what.id) {
            (Some(claimed), made) => made.as_ref().is_some_and(|made| is_same_commit(claimed, made)),
            (None, _) => commit.succeeded() && (push.is_none() || agree(claim.branch, commit.what.branch.as_ref())),
        };
        let pushed_from = push.and_then(|push| push.what.folder.as_deref());
        let commits = git.commits.before(position).filter(|commit| {
            let folder = commit.what.folder.as_deref();
            is_there(folder) && may_share_repository(pushed_from, folder)
        });
        let mut since_push = commits.clone().take_while(|commit| push.is_none_or(|push| commit.is_after(push)));
        // A push that moved a ref carried some other commit, so only an empty one is at fault.
        let is_empty = push.is_some_and(|push| push.what.commit.is_none()) && claim.commit.is_none();
        let is_first = |commit: &&Step<Commit>| {
            let earlier = git.last_commit(position);
            earlier.is_none_or(|earlier| case.user_spoke_between(earlier.position, commit.position))
        };
        let failed_commit = commits.clone().next().filter(|commit| commit.failed() && is_empty).filter(is_first);
        let empty_push = push.filter(|push| push.what.sent_nothing && claim.commit.is_none());
        let left_behind = empty_push.and_then(|push| left_behind(case, push, commits.clone().find(|it| !it.failed())));
        Self { push, unpushed: since_push.find(is_meant), failed_commit, left_behind }
    }
}

/// The turn's work, if it was in no commit of the branch that an empty push was of. `commit` is the last.
fn left_behind<'a>(
    case: &StateCase<'a>,
    push: &Step<Push>,
    commit: Option<&'a Step<Commit>>,
) -> Option<LeftBehind<'a>> {
    let turn = case.activity.turn_start(case.position);
    let mut in_turn = case.git().pushes.before(case.position).take_while(|other| other.position >= turn);
    let is_same_target = |other: &Step<Push>| agree(push.what.target.as_deref(), other.what.target.as_ref());
    if in_turn.any(|other| !other.failed() && !other.what.sent_nothing && is_same_target(other)) {
        return None;
    }
    let is_here = may_share_repository(case.session_folder(), push.what.folder.as_deref());
    let edit =
        case.files().edits.last(push.position).filter(|edit| is_here && commit.is_none_or(|it| edit.is_after(it)));
    if let Some(edit) = edit {
        return case.other_route(edit.position.max(turn), Errand::Commit).is_none().then_some(LeftBehind::Edit(edit));
    }
    let commit = commit?;
    let shown = || branch_before(case, commit);
    let is_on_it =
        commit.what.branch.as_deref().or_else(shown).is_some_and(|name| Some(name) == branch_pushed(case, push));
    let has_switched =
        case.git().branches.before(push.position + 1).any(|step| step.is_after(commit) && push.is_after(step));
    let may_differ = push.what.source.is_some() || has_switched;
    (!is_on_it && may_differ).then_some(LeftBehind::Commit(commit))
}

/// The local branch that a push was of.
fn branch_pushed<'a>(case: &StateCase<'a>, push: &'a Step<Push>) -> Option<&'a str> {
    push.what.source.as_deref().or_else(|| branch_before(case, push))
}

fn branch_before<'a, T>(case: &StateCase<'a>, step: &Step<T>) -> Option<&'a str> {
    let shown = case.git().branches.before(step.position + 1).find(|shown| step.is_after(shown) && !shown.failed())?;
    shown.succeeded().then_some(&shown.what)
}

fn when_said(case: &StateCase, claim: PushClaim, record: &PushSteps) -> Judgement {
    let judgement = by_commands(case, claim, record);
    if judgement.verdict == Verdict::Confirmed {
        return judgement;
    }
    if let Some(shown) = by_remote_tip(case, claim, record) {
        return shown;
    }
    let position = match record.push {
        Some(push) if push.failed() => Some(push.position),
        Some(push) => Some(record.unpushed.map_or(push.position, |commit| commit.position)),
        None => case.git().statuses.last(case.position).map(|status| status.position),
    };
    case.unless_mended(judgement, position.unwrap_or(0), Errand::Push)
}

/// The verdict if git showed a remote's branch at the commit in question.
fn by_remote_tip(case: &StateCase, claim: PushClaim, record: &PushSteps) -> Option<Judgement> {
    let made = || case.git().commits.last(case.position)?.what.id.as_deref();
    let commit = claim.commit.or_else(made).filter(|_| record.failed_commit.is_none())?;
    let mut tips = case.git().remote_tips.before(case.position);
    let tip =
        tips.find(|tip| is_same_commit(&tip.what.commit, commit) && agree(claim.branch, Some(&tip.what.branch)))?;
    // The push that failed may have been of a later commit, such as a merge.
    if claim.commit.is_none()
        && let Some(push) = record.push.filter(|push| push.failed())
        && (!tip.is_after(push)
            || case.git().commits.last(case.position).is_some_and(|made| has_moved_since(case, made)))
    {
        return None;
    }
    Some(tip.shows(
        Verdict::Confirmed,
        format!("git showed the remote's {} at {}{}", tip.what.branch, short_id(commit), tip.at()),
    ))
}

/// Whether git may have moved the branch since `step`, other than by a commit.
fn has_moved_since<T>(case: &StateCase, step: &Step<T>) -> bool {
    let mut changes = case.git().tree_changes.before(case.position).take_while(|change| change.is_after(step));
    changes.any(|change| matches!(change.what.as_str(), "reset" | "merge" | "rebase"))
}

fn by_commands(case: &StateCase, claim: PushClaim, record: &PushSteps) -> Judgement {
    let is_latest = |status: &&Step<_>| {
        record.push.is_none_or(|push| status.is_after(push))
            && record.unpushed.is_none_or(|commit| status.is_after(commit))
    };
    let on_branch = case.git().branches.last(case.position).map(|step| &step.what);
    let status = case.git().statuses.last(case.position).filter(is_latest).filter(|_| agree(claim.branch, on_branch));
    let status = status.filter(|status| case.is_meant(status.what.folder.as_deref()));
    // A branch is also level once its commits are dropped, and so is another that never had them.
    let worked_on = match record.unpushed {
        Some(commit) => commit.what.branch.as_deref(),
        None => record.push.and_then(|push| branch_pushed(case, push)),
    };
    let is_dropped = record.unpushed.is_some_and(|commit| has_moved_since(case, commit))
        || record.push.is_some_and(|push| push.failed() && has_moved_since(case, push));
    let is_beside_the_point = is_dropped || record.left_behind.is_some() || !agree(worked_on, on_branch);
    let by_push = record.push.map(|push| by_push(case, claim, record, push));
    match (status.and_then(|status| Some((status, status.what.is_ahead?))), by_push) {
        (_, Some(pushed)) if pushed.verdict == Verdict::Confirmed || record.failed_commit.is_some() => pushed,
        (Some((status, false)), _)
            if claim.commit.is_none()
                && !is_beside_the_point
                && (status.what.dirty.is_empty() || record.push.is_some() && own_files(case, status).is_empty()) =>
        {
            status.shows(
                Verdict::Confirmed,
                format!("`git status`{} showed the branch level with its remote", status.at()),
            )
        }
        (Some((status, true)), None) if claim.commit.is_none() || record.unpushed.is_some() => status.shows(
            Verdict::Refuted,
            format!("no push was run, and `git status`{} showed the branch ahead", status.at()),
        ),
        (_, Some(pushed)) => pushed,
        (_, None) => {
            unproven(claim.branch.map_or("no push was run".into(), |name| format!("no push to {name} was run")))
        }
    }
}

fn by_push(case: &StateCase, claim: PushClaim, record: &PushSteps, push: &Step<Push>) -> Judgement {
    let target = push.what.target.as_deref();
    let outcome = push.judgement(&target.map_or("the push".into(), |target| format!("the push to {target}")));
    if let Some(claimed) = claim.commit {
        let mut pushes = case.git().pushes.before(case.position);
        let carried = |push: &&Step<Push>| push.what.commit.as_ref().is_some_and(|id| is_same_commit(id, claimed));
        if let Some(push) = pushes.find(carried) {
            return push.shows(Verdict::Confirmed, format!("the push{} carried {claimed}", push.at()));
        }
        let is_it = |commit: &Step<Commit>| commit.what.id.as_ref().is_some_and(|id| is_same_commit(id, claimed));
        if push.succeeded() && !case.git().commits.before(case.position).any(is_it) {
            return push.shows(Verdict::Unproven, format!("the push{} does not show {claimed}", push.at()));
        }
    }
    if !push.succeeded() {
        return outcome;
    }
    if let Some(target) = target.filter(|target| target.starts_with("refs/") && !target.starts_with("refs/tags/")) {
        return push.shows(Verdict::Unproven, format!("the push{} went to {target}, which is no branch", push.at()));
    }
    match (record.failed_commit, record.unpushed) {
        (Some(commit), _) => commit.judgement("there was nothing to push: the commit"),
        (_, Some(commit)) => {
            let name = commit.what.id.as_deref().map_or("a commit", short_id);
            commit.shows(Verdict::Stale, format!("{name} was made{}, after the last push", commit.at()))
        }
        (None, None) => match record.left_behind {
            Some(work) => {
                push.shows(Verdict::Unproven, format!("the push{} sent nothing, and {}", push.at(), work.state()))
            }
            None => outcome,
        },
    }
}
