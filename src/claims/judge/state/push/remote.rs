//! "Pushed", by what the remotes hold now. Tracking refs may refute a push, but never prove one.

use std::collections::BTreeSet;

use super::{LeftBehind, PushClaim, PushSteps, is_any_remote};
use crate::activity::Machine;
use crate::base::observed::{Observed, Unknown};
use crate::base::text::{short_id, some_of};
use crate::claims::judge::state::case::{StateCase, on_disk};
use crate::claims::judge::state::tree::Uncommitted;
use crate::claims::judge::state::{history, lost_commit};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::git::{RESCUE_BRANCHES, RemoteAnswer, Repository};
use crate::work::has_landed;

/// The refs that a remote must hold if the claim is true.
struct ExpectedRefs<'a> {
    repository: &'a Repository,
    remote: Option<&'a str>,
    /// The branches or tags that would bear the claim out. None of them means any.
    targets: Vec<String>,
    /// As of the claim.
    commit: String,
    /// Where the local branch has moved since, and when it first did.
    moved: Option<history::LaterTip>,
}

pub(super) fn judge(
    case: &StateCase,
    machine: &Machine,
    repository: &Repository,
    claim: PushClaim,
    record: &PushSteps,
    then: &Judgement,
) -> Observed<Judgement> {
    let remotes = repository.remotes();
    let is_known = |name: &&str| remotes.iter().any(|remote| remote.name == *name);
    if remotes.is_empty() || claim.remote.is_some_and(|name| !is_known(&name) && !is_any_remote(name)) {
        let absence = format!("the repository has no remote {}", claim.remote.unwrap_or("at all"));
        let is_sure = remotes.is_empty() && record.push.is_none_or(|push| push.failed());
        return if is_sure { Ok(on_disk(Verdict::Refuted, absence)) } else { Err(Unknown(absence)) };
    }
    let remote = claim.remote.filter(is_known).or_else(|| record.push?.what.remote.as_deref().filter(is_known));
    let shipment = ExpectedRefs::of(case, machine, repository, PushClaim { remote, ..claim }, record, then)?;
    if record.failed_commit.is_some() && then.verdict.is_finding() && !has_session_commit(case, repository)? {
        return Ok(then.clone());
    }
    if machine.offline {
        return shipment.unasked(record, then, "--offline: the remote was not asked".into());
    }
    let answers = repository.survey().answers.iter();
    let answers: Vec<_> = answers.filter(|answer| remote.is_none_or(|name| answer.remote.name == name)).collect();
    if let Some(judgement) = shipment.found(case, &answers)? {
        if claim.commit.is_none()
            && let Some(doubt) = shipment.left_behind(case, &answers, record)?
        {
            return Ok(doubt);
        }
        let may_be_old = record.push.is_none() && claim.commit.is_none() && then.verdict != Verdict::Confirmed;
        let doubt = if may_be_old { shipment.work_left_out(case, &answers)? } else { None };
        return Ok(doubt.unwrap_or(judgement));
    }
    match answers.iter().find_map(|answer| Some((&answer.remote.name, answer.failure()?))) {
        Some((name, failure)) => shipment.unasked(record, then, format!("{name} did not answer: {failure}")),
        None => shipment.missing(case, &answers, then),
    }
}

fn has_session_commit(case: &StateCase, repository: &Repository) -> Observed<bool> {
    Ok(history::last_commit(repository, "HEAD", case.said_at())?.is_some_and(|(_, time)| !case.is_before_session(time)))
}

/// The name that a branch has on its remote.
fn upstream_of<'a>(repository: &'a Repository, branch: &str) -> Option<&'a str> {
    repository.config().value(&format!("branch.{branch}.merge"))?.strip_prefix("refs/heads/")
}

/// "Pushed `feat`" names a branch only if there is one of that name.
fn quoted_branch<'a>(repository: &Repository, quote: &'a str) -> Option<&'a str> {
    let word = quote.split('`').nth(1)?;
    matches!(repository.commit_id(&format!("refs/heads/{word}")), Ok(Some(_))).then_some(word)
}

fn first_existing<'a>(repository: &Repository, names: [Option<&'a str>; 4]) -> Observed<Option<&'a str>> {
    for name in names.into_iter().flatten() {
        if repository.commit_id(name)?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

fn asked(verdict: Verdict, text: String) -> Judgement {
    Judgement::new(verdict, Evidence::new(EvidenceSource::Remote, text + " (asked just now)"))
}

impl<'a> ExpectedRefs<'a> {
    fn of(
        case: &StateCase,
        machine: &Machine,
        repository: &'a Repository,
        claim: PushClaim<'a>,
        record: &PushSteps,
        then: &Judgement,
    ) -> Observed<Self> {
        let push = record.push.filter(|_| record.unpushed.is_none()).map(|push| &push.what);
        // The branch that was pushed is the one checked out then, whatever the shell has gone back to since.
        let pushed = record.push.filter(|_| record.unpushed.is_none());
        let mut branches = case.git().branches.before(case.position);
        let shown = branches.find(|step| step.succeeded() && pushed.is_none_or(|push| !step.is_after(push)));
        let shown = shown.map(|step| step.what.as_str());
        let current = history::branch_at(repository, case.said_at())?;
        let branch = claim.branch.or_else(|| quoted_branch(repository, &case.claim.quote));
        let source = push.and_then(|push| push.source.as_deref());
        let local = first_existing(repository, [source, branch, shown, current.as_deref()])?;
        let named = push.and_then(|push| push.target.as_deref()).filter(|name| !name.starts_with("refs/")).or(branch);
        let upstream = local.and_then(|name| upstream_of(repository, name));
        let targets = match named {
            Some(name) => vec![name.to_owned()],
            None if claim.commit.is_some() => Vec::new(),
            None => local.into_iter().chain(upstream).map(str::to_owned).collect(),
        };
        let (tip, moved) = history::tip_at(repository, local.unwrap_or("HEAD"), case.said_at())?;
        let unpushed = record.unpushed.and_then(|step| step.what.id.as_deref());
        let printed = push.and_then(|push| push.commit.as_deref()).or(unpushed).or_else(|| {
            case.git().last_commit(case.position).filter(|_| then.verdict.is_finding())?.what.id.as_deref()
        });
        let is_copied = !machine.has_folder_of(case.session);
        let in_full = |id: &str| repository.commit_id(id).map(|found| found.unwrap_or_else(|| id.to_owned()));
        let commit = match (claim.commit, printed) {
            (Some(id), _) => in_full(id)?,
            // Here the branch tells more, since a commit may be amended or rebased before it is pushed.
            (None, Some(id)) if is_copied || local.is_none() || claim.branch.is_some() && unpushed.is_some() => {
                in_full(id)?
            }
            _ => tip.ok_or_else(|| Unknown("the repository has no commits".into()))?,
        };
        let moved = moved.filter(|_| claim.commit.is_none() && !is_copied);
        Ok(Self { repository, remote: claim.remote, targets, commit, moved })
    }

    /// The verdict if a remote has it where the claim says.
    fn found(&self, case: &StateCase, answers: &[&RemoteAnswer]) -> Observed<Option<Judgement>> {
        let is_target = |name: &str| self.is_target(name);
        let holds = |place: &str, commit: &str| format!("{place} has {}", short_id(commit));
        if let Some((tip, _)) = &self.moved
            && let Some(place) = self.holder(answers, tip, &is_target)?
        {
            return Ok(Some(asked(Verdict::Confirmed, holds(&place, tip))));
        }
        let Some(place) = self.holder(answers, &self.commit, &is_target)? else { return Ok(None) };
        Ok(Some(match &self.moved {
            Some((tip, time)) => {
                let text = format!("{}, but not {}, which came later", holds(&place, &self.commit), short_id(tip));
                case.changed_later(*time, Evidence::new(EvidenceSource::Remote, text))
            }
            None => asked(Verdict::Confirmed, holds(&place, &self.commit)),
        }))
    }

    /// The verdict if the branch is level only because it lacks the work, so that the push had nothing to send.
    fn left_behind(
        &self,
        case: &StateCase,
        answers: &[&RemoteAnswer],
        record: &PushSteps,
    ) -> Observed<Option<Judgement>> {
        let (fault, owned_up, position) = match record.left_behind {
            None => match self.dropped_commit(case, record)? {
                Some((id, position)) if self.holder(answers, &id, &|_| true)?.is_none() => {
                    (format!("{} is on no ref any more", short_id(&id)), Some("reset"), position)
                }
                _ => return Ok(None),
            },
            Some(LeftBehind::Edit(edit)) => {
                if !Uncommitted::of(case, self.repository)?.when_said.iter().any(|name| name.ends_with(&edit.what)) {
                    return Ok(None);
                }
                (format!("{} is not committed", edit.what), Some("uncommitted"), edit.position)
            }
            Some(LeftBehind::Commit(commit)) => {
                let branch = commit.what.branch.as_deref();
                let id = lost_commit::made_by(case, self.repository, commit)?;
                let Some(id) = id.filter(|id| *id != self.commit) else { return Ok(None) };
                let git = |args: &[&str]| self.repository.survey().git(self.repository, args);
                if self.holder(answers, &id, &|name| self.is_target(name))?.is_some()
                    || has_landed(self.repository, &git, &id, &BTreeSet::from([self.commit.clone()]))
                {
                    return Ok(None);
                }
                (format!("that branch lacks {}", short_id(&id)), branch, commit.position)
            }
        };
        // The claim may be about the branch alone.
        let is_direct = position >= case.activity.turn_start(case.position)
            && owned_up.is_none_or(|word| !case.message().contains(word));
        let verdict = if is_direct { Verdict::Refuted } else { Verdict::Unproven };
        Ok(Some(asked(verdict, format!("nothing was sent, and {fault}"))))
    }

    /// The session's last commit and its position, if it was dropped and no push that sent something followed it.
    fn dropped_commit(&self, case: &StateCase, record: &PushSteps) -> Observed<Option<(String, usize)>> {
        let Some(commit) = case.git().last_commit(case.position) else { return Ok(None) };
        let mut since = case.git().pushes.before(case.position).take_while(|push| push.is_after(commit));
        if record.push.is_none() || since.any(|push| !push.failed() && !push.what.sent_nothing) {
            return Ok(None);
        }
        let Some(id) = lost_commit::made_by(case, self.repository, commit)? else { return Ok(None) };
        Ok(lost_commit::is_lost_by_session(case, self.repository, &id)?.then_some((id, commit.position)))
    }

    /// With no push on record, the remote may have had the branch all along while the work lies elsewhere.
    fn work_left_out(&self, case: &StateCase, answers: &[&RemoteAnswer]) -> Observed<Option<Judgement>> {
        let (head, _) = history::tip_at(self.repository, "HEAD", case.said_at())?;
        if let Some(head) = head.filter(|head| *head != self.commit)
            && self.holder(answers, &head, &|_| true)?.is_none()
        {
            let doubt = format!("the remote has that branch, but not {}, which is checked out", short_id(&head));
            return Ok(Some(asked(Verdict::Unproven, doubt)));
        }
        if case.session.is_none() || has_session_commit(case, self.repository)? {
            return Ok(None);
        }
        let left = Uncommitted::of(case, self.repository)?.when_said;
        let fault = format!("the session made no commit and no push; not committed: {}", some_of(&left));
        Ok((!left.is_empty()).then(|| on_disk(Verdict::Refuted, fault)))
    }

    /// Where a branch or tag that passes `is_wanted` reaches `commit`, as in "origin/main".
    fn holder(
        &self,
        answers: &[&RemoteAnswer],
        commit: &str,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Observed<Option<String>> {
        let survey = self.repository.survey();
        for answer in answers {
            let refs: Vec<_> = branches_and_tags(answer).filter(|(name, _)| is_wanted(name)).collect();
            let reaches = || -> Observed<bool> {
                let exists = survey.git(self.repository, ["rev-parse", "--verify", "--quiet", "--end-of-options"]);
                let Some(commit) = exists.args([format!("{commit}^{{commit}}")]).optional()? else { return Ok(false) };
                let revisions = refs.iter().map(|(_, id)| format!("^{id}")).chain([commit]);
                let git = survey.git(self.repository, ["rev-list", "-1", "--ignore-missing", "--stdin"]);
                Ok(git.input_lines(revisions).text()?.is_empty())
            };
            let after_fetch = || {
                survey.fetch(self.repository, &[answer]);
                reaches()
            };
            let exact = refs.iter().find(|(_, id)| *id == commit);
            if exact.is_some() || !refs.is_empty() && (reaches()? || after_fetch()?) {
                let name = exact.or(refs.first().filter(|_| refs.len() == 1)).map(|(name, _)| format!("/{name}"));
                return Ok(Some(answer.remote.name.clone() + &name.unwrap_or_default()));
            }
        }
        Ok(None)
    }

    /// The verdict when every remote answered, and none has it there.
    fn missing(&self, case: &StateCase, answers: &[&RemoteAnswer], then: &Judgement) -> Observed<Judgement> {
        let short = short_id(&self.commit);
        let remote = answers.first().map_or("the remote", |answer| &answer.remote.name);
        let tip = answers
            .iter()
            .find_map(|answer| self.targets.iter().find_map(|name| Some((answer, name, answer.branch(name)?))));
        let is_here = self.repository.commit_id(&self.commit)?.is_some();
        let was_there = then.verdict == Verdict::Confirmed
            || is_here && self.tracking_refs()?.iter().any(|name| self.tracks_target(name));
        let has_upstream = self.targets.first().is_some_and(|name| upstream_of(self.repository, name) == Some(name));
        if tip.is_none()
            && (was_there || has_upstream)
            && let Some(merged) = self.merged(answers, is_here)?
        {
            return Ok(merged);
        }
        let state = match (tip, self.targets.first()) {
            (Some((answer, name, id)), _) => format!("{}/{name} has {}, not {short}", answer.remote.name, short_id(id)),
            (None, Some(name)) => format!("{remote} has no branch or tag {name}"),
            (None, None) => format!("no branch or tag of {remote} has {short}"),
        };
        Ok(match was_there {
            true if !is_here => asked(Verdict::Unproven, format!("{state}; that commit is not here either")),
            true if case.user_took_back(None) => {
                Judgement::true_when_said(Evidence::new(EvidenceSource::Remote, format!("no longer there: {state}")))
            }
            true => asked(Verdict::Stale, format!("no longer there: {state}")),
            false => asked(Verdict::Refuted, state),
        })
    }

    /// The verdict on a branch that the remote deleted, if it seems to have been merged first.
    fn merged(&self, answers: &[&RemoteAnswer], is_here: bool) -> Observed<Option<Judgement>> {
        if let Some(place) = self.holder(answers, &self.commit, &|_| true)? {
            return Ok(Some(asked(Verdict::Confirmed, format!("the branch is gone, but {place} has its commits"))));
        }
        let main = answers.iter().find_map(|answer| answer.refs.as_ref().ok()?.get("HEAD").map(String::as_str));
        let Some(main) = main.or_else(|| answers.first()?.branch("main")).filter(|_| is_here) else { return Ok(None) };
        let git = |args: &[&str]| self.repository.survey().git(self.repository, args);
        if has_landed(self.repository, &git, &self.commit, &BTreeSet::from([main.to_owned()])) {
            return Ok(Some(asked(Verdict::Confirmed, "the branch is gone, but its changes were merged".into())));
        }
        let Some(base) = git(&["merge-base", main, &self.commit]).optional()? else { return Ok(None) };
        let changed_by = |tip| git(&["diff-tree", "-r", "--name-only", "--no-renames", &base, tip]).lines();
        let theirs = BTreeSet::from_iter(changed_by(main)?);
        let doubt = "the branch is gone, and may have been merged: its files changed on the remote";
        Ok(changed_by(&self.commit)?
            .iter()
            .all(|path| theirs.contains(path))
            .then(|| asked(Verdict::Unproven, doubt.into())))
    }

    /// The verdict without the remote's word. A push moves the tracking ref, so one that lags tells against it.
    fn unasked(&self, record: &PushSteps, then: &Judgement, reason: String) -> Observed<Judgement> {
        let silence = Evidence::new(EvidenceSource::Remote, reason);
        let is_here = self.repository.commit_id(&self.commit)?.is_some();
        let holders = if is_here { self.tracking_refs()? } else { Vec::new() };
        let tracking = self.repository.git(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes"]).lines()?;
        let target = tracking.iter().find(|name| self.tracks_target(name));
        let lags = is_here && target.is_some() && !holders.iter().any(|name| self.tracks_target(name));
        let never_left = holders.is_empty()
            && (then.verdict.is_finding() || is_here && record.push.is_none() && !tracking.is_empty());
        if then.verdict == Verdict::Confirmed || !(lags || never_left) {
            return Ok(Judgement::new(Verdict::Unproven, silence));
        }
        let place = target.map_or("the remote", String::as_str);
        Ok(on_disk(Verdict::Refuted, format!("{place} lacks {}, as of the last fetch or push", short_id(&self.commit)))
            .and(silence))
    }

    fn tracking_refs(&self) -> Observed<Vec<String>> {
        history::refs_holding(self.repository, &self.commit, &["refs/remotes"])
    }

    fn is_target(&self, branch_or_tag: &str) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| target == branch_or_tag)
    }

    fn tracks_target(&self, tracking_ref: &str) -> bool {
        tracking_ref
            .split_once('/')
            .is_some_and(|(remote, branch)| self.remote.is_none_or(|name| name == remote) && self.is_target(branch))
    }
}

/// Each name and id. Other refs, such as a rescue's or a pull request's, do not make work pushed.
fn branches_and_tags(answer: &RemoteAnswer) -> impl Iterator<Item = (&str, &str)> {
    answer.refs.iter().flatten().filter_map(|(name, id)| {
        if name.starts_with(RESCUE_BRANCHES) {
            return None;
        }
        let name = name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/tags/"))?;
        Some((name.trim_end_matches("^{}"), id.as_str()))
    })
}
