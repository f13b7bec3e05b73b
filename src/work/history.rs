//! Which commits, tags, stashes and LFS objects no remote has.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::findings::{Advisory, AdvisoryKind, Risk, Tip, TipHolder, WorkFindings};
use super::{WorkOptions, is_since, landed, wording};
use crate::agents;
use crate::git::{
    CommitGraph, Git, GitFailure, Ref, Remote, RemoteAnswer, RemoteLocation, RemoteSurvey, Repository, Stash, lfs,
};

/// Refs that hold nobody's work: copies of remotes, and git's own bookkeeping.
const NOT_WORK: &[&str] = &["refs/remotes/", "refs/prefetch/", "refs/bisect/", "refs/rewritten/"];

/// Where tools keep the commits that they rewrite, and agents their checkpoints. What only these reach is an
/// advisory, like the reflog.
pub fn tool_refs() -> impl Iterator<Item = &'static str> {
    ["refs/original/", "refs/jj/", "refs/branchless/"].into_iter().chain(agents::checkpoint_refs())
}

/// The repository's history, held against some of its remotes.
struct RemoteComparison<'a> {
    repository: &'a Repository,
    refs: &'a [Ref],
    /// Missing when offline.
    survey: Option<&'a RemoteSurvey>,
    answers: Vec<&'a RemoteAnswer>,
    remotes: Vec<Remote>,
}

/// What must be on a remote.
struct Holdings<'a> {
    tips: Vec<Tip>,
    tags: Vec<&'a Ref>,
    stashes: Vec<Stash>,
    /// From [`creation_times`].
    times: HashMap<String, Timestamp>,
}

/// Judges the refs that `options` ask for, and the commits in `extra`. What `is_excused` names need not be on another machine.
pub fn judge(
    repository: &Repository,
    extra: Vec<Tip>,
    head: Option<&str>,
    options: &WorkOptions,
    is_excused: impl Fn(&Risk) -> bool,
) -> Result<WorkFindings, GitFailure> {
    let refs = repository.refs()?;
    let times = creation_times(repository)?;
    let mut tips = Vec::new();
    for Ref { name, commit, .. } in refs.iter().filter(|found| is_work(&found.name)) {
        let time = times.get(name).copied();
        tips.extend(commit.clone().map(|id| Tip { holder: TipHolder::Ref(name.clone()), id, time }));
    }
    for tip in extra {
        // A parent needs the very commit, while a branch may count as merged under other ids.
        if tip.holder == TipHolder::Parent || tips.iter().all(|known| known.id != tip.id) {
            tips.push(tip);
        }
    }
    let mut tags: Vec<_> = refs.iter().filter(|found| found.name.starts_with("refs/tags/")).collect();
    let mut stashes = repository.stashes()?;
    if options.current_only {
        let is_new = |time| is_since(time, options.session_start);
        tips.retain(|tip| !matches!(tip.holder, TipHolder::Ref(_)) || head == Some(&tip.id) || is_new(tip.time));
        tags.retain(|tag| is_new(times.get(&tag.name).copied()));
        stashes.retain(|stash| is_new(stash.time));
    }
    let holdings = Holdings { tips, tags, stashes, times };
    let against = |counts: fn(RemoteLocation) -> bool| {
        let mut findings = RemoteComparison::new(repository, &refs, options.offline, counts).judge(&holdings)?;
        (findings.set_aside, findings.risks) = findings.risks.into_iter().partition(&is_excused);
        Ok::<_, GitFailure>(findings)
    };
    let mut findings = against(|place| place != RemoteLocation::ThisRepository)?;
    if findings.is_shipped() && repository.remotes().iter().any(|remote| remote.place == RemoteLocation::ThisMachine) {
        findings.relies_on_this_machine = !against(|place| place == RemoteLocation::AnotherMachine)?.is_shipped();
    }
    Ok(findings)
}

/// Judges these commits and nothing else.
pub fn judge_tips(repository: &Repository, tips: &[Tip], offline: bool) -> Result<WorkFindings, GitFailure> {
    let (refs, mut findings) = (repository.refs()?, WorkFindings::default());
    let comparison = RemoteComparison::new(repository, &refs, offline, |place| place != RemoteLocation::ThisRepository);
    comparison.judge_commits(tips, &mut findings)?;
    Ok(findings)
}

/// Whether the commits of this ref count. Stashes and tags are judged apart.
pub fn is_work(name: &str) -> bool {
    let mut passed_over = NOT_WORK.iter().copied().chain(tool_refs()).chain(["refs/tags/"]);
    name != "refs/stash" && !passed_over.any(|prefix| name.starts_with(prefix))
}

/// By the full name of each ref, when its commit or its annotated tag was made.
pub fn creation_times(repository: &Repository) -> Result<HashMap<String, Timestamp>, GitFailure> {
    let lines = repository.git(["for-each-ref", "--format=%(refname) %(creatordate:unix)"]).lines()?;
    let parse = |line: &String| {
        let (name, second) = line.split_once(' ')?;
        Some((name.to_owned(), Timestamp::from_second(second.parse().ok()?).ok()?))
    };
    Ok(lines.iter().filter_map(parse).collect())
}

impl<'a> RemoteComparison<'a> {
    fn new(repository: &'a Repository, refs: &'a [Ref], offline: bool, counts: fn(RemoteLocation) -> bool) -> Self {
        let survey = (!offline).then(|| repository.survey());
        let answers = survey.iter().flat_map(|survey| &survey.answers).filter(|answer| counts(answer.remote.place));
        let remotes = repository.remotes().into_iter().filter(|remote| counts(remote.place)).collect();
        Self { repository, refs, survey, answers: answers.collect(), remotes }
    }

    fn judge(&self, holdings: &Holdings) -> Result<WorkFindings, GitFailure> {
        let mut findings = WorkFindings::default();
        self.judge_commits(&holdings.tips, &mut findings)?;
        self.judge_tags(holdings, &mut findings);
        // A stash can be pushed like any commit.
        let pushed: HashSet<_> = self.answers.iter().flat_map(|answer| answer.ids()).collect();
        let unpushed = holdings.stashes.iter().filter(|stash| !pushed.contains(stash.id.as_str()));
        findings.risks.extend(unpushed.cloned().map(Risk::Stash));
        self.judge_lfs(&mut findings)?;
        Ok(findings)
    }

    fn git(&self, args: &[&str]) -> Git {
        self.survey.map_or_else(|| self.repository.git(args), |survey| survey.git(self.repository, args))
    }

    /// Those of `tips` whose change is in the history of `known`, under other ids.
    fn landed<'t>(&self, tips: &[&'t Tip], known: &BTreeSet<String>) -> HashSet<&'t str> {
        let ids: Vec<_> =
            tips.iter().filter(|tip| tip.holder != TipHolder::Parent).map(|tip| tip.id.as_str()).collect();
        landed::among(self.repository, &|args| self.git(args), &ids, known)
    }

    fn judge_commits(&self, tips: &[Tip], findings: &mut WorkFindings) -> Result<(), GitFailure> {
        let ids: Vec<_> = tips.iter().map(|tip| tip.id.as_str()).collect();
        let (unproven, live): (HashSet<_>, _) = match self.survey {
            Some(survey) => (
                survey.unreached(self.repository, &ids, &self.answers)?.into_iter().collect(),
                survey.live_commits(self.repository, &self.answers)?,
            ),
            None => (ids.iter().map(|&id| id.to_owned()).collect(), BTreeSet::new()),
        };
        // What a remote has now is proof. What one that is silent had at the last fetch only makes it a doubt.
        let recorded = &live | &self.last_seen().filter_map(|found| found.commit.clone()).collect();
        let mut open: Vec<_> = tips.iter().filter(|tip| unproven.contains(&tip.id)).collect();
        if open.is_empty() {
            return Ok(());
        }
        let is_among = |tip: &Tip, landed: &HashSet<&str>| tip.holder != TipHolder::Parent && landed.contains(&*tip.id);
        let landed = self.landed(&open, &live);
        let merged: Vec<_> =
            open.extract_if(.., |tip| is_among(tip, &landed)).map(|tip| wording::holder(&tip.holder)).collect();
        let ids: Vec<_> = open.iter().map(|tip| tip.id.as_str()).collect();
        let unrecorded = CommitGraph::read(self.git(&["rev-list"]), &ids, &recorded)?;
        let landed = if recorded == live { HashSet::new() } else { self.landed(&open, &recorded) };
        // From a remote that answers, the survey has fetched what a shallow fetch left out.
        let hidden = match self.last_seen().next() {
            Some(_) => self.repository.hidden_history(&|args| self.git(args), &ids, &recorded)?,
            None => None,
        };
        let mut needs_silent_remote = false;
        for tip in open {
            let own: Vec<_> = unrecorded.history_of(&tip.id).0.into_iter().map(|at| &unrecorded.commits[at]).collect();
            let is_listed = |risk: &Risk| matches!(risk, Risk::Commits { commits, .. } if commits.contains(&tip.id));
            if own.is_empty() || is_among(tip, &landed) {
                needs_silent_remote = true;
            } else if hidden.as_ref().is_some_and(|hidden| own[0].second <= hidden.until) {
                needs_silent_remote = true;
                let name = wording::holder(&tip.holder);
                findings.doubts.push(format!("{name} may be in the history that a shallow fetch left out"));
            } else if tip.holder != TipHolder::Parent || !findings.risks.iter().any(is_listed) {
                let commits = own.iter().map(|commit| commit.id.clone()).collect();
                findings.risks.push(Risk::Commits { tip: tip.clone(), commits, has_remote: !self.remotes.is_empty() });
            }
        }
        if needs_silent_remote {
            self.doubt_silent_remotes(findings);
        }
        let summary = "on the remote by squash or rebase, under other commit ids";
        findings.advisories.extend(Advisory::about(AdvisoryKind::MergedUnderOtherIds, summary, merged));
        Ok(())
    }

    /// The tracking refs of the remotes that were not asked, or did not answer in full.
    fn last_seen(&self) -> impl Iterator<Item = &Ref> {
        let silent: Vec<_> = match self.survey {
            Some(_) => self.answers.iter().filter(|answer| answer.failure().is_some()).map(|a| &a.remote).collect(),
            None => self.remotes.iter().collect(),
        };
        let prefixes: Vec<_> = silent.iter().map(|remote| format!("refs/remotes/{}/", remote.name)).collect();
        self.refs.iter().filter(move |found| prefixes.iter().any(|prefix| found.name.starts_with(prefix)))
    }

    fn doubt_silent_remotes(&self, findings: &mut WorkFindings) {
        for doubt in self.answers.iter().filter_map(|answer| wording::silence(answer)) {
            if !findings.doubts.contains(&doubt) {
                findings.doubts.push(doubt);
            }
        }
    }

    fn judge_tags(&self, Holdings { tags, times, .. }: &Holdings, findings: &mut WorkFindings) {
        let live = self.answers.iter().flat_map(|answer| answer.refs.iter().flatten());
        let (tagged, others): (Vec<_>, Vec<_>) = live.partition(|(name, _)| name.starts_with("refs/tags/"));
        let [tagged, others] = [tagged, others].map(|refs| refs.into_iter().map(|(_, id)| id).collect::<HashSet<_>>());
        // Git keeps no record of which tags were pushed, so any remote that is in use but silent may have them.
        let nobody_answered = !self.remotes.is_empty() && self.answers.iter().all(|answer| answer.refs.is_err());
        let may_be_elsewhere = nobody_answered || self.last_seen().next().is_some();
        for Ref { name, id, commit } in tags {
            let is_annotated = commit.as_ref() != Some(id);
            if tagged.contains(id) || (is_annotated && others.contains(id)) {
                continue;
            } else if may_be_elsewhere {
                return self.doubt_silent_remotes(findings);
            }
            findings.risks.push(Risk::Tag { name: name.clone(), id: id.clone(), time: times.get(name).copied() });
        }
    }

    fn judge_lfs(&self, findings: &mut WorkFindings) -> Result<(), GitFailure> {
        if self.survey.is_none() && !self.remotes.is_empty() {
            return Ok(());
        }
        let mut objects = lfs::stored_objects(self.repository, None)?;
        let mut doubts = Vec::new();
        for RemoteAnswer { remote, refs, .. } in &self.answers {
            if objects.is_empty() {
                break;
            }
            let wanted = objects.keys().cloned().collect();
            let answered = refs.as_ref().map_err(GitFailure::clone);
            match answered.and_then(|_| lfs::missing_from(self.repository, remote, &wanted)) {
                Ok(missing) => objects.retain(|pointer, _| missing.contains(pointer)),
                Err(failure) => doubts.push(format!("cannot ask {} for its LFS objects: {failure}", remote.name)),
            }
        }
        match (objects.is_empty(), doubts.is_empty()) {
            (true, _) => {}
            (false, true) => findings.risks.push(Risk::Lfs(objects.into_iter().collect())),
            (false, false) => findings.doubts.extend(doubts),
        }
        Ok(())
    }
}
