//! Which commits, tags, stashes and LFS objects no remote has.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::findings::{Advisory, AdvisoryKind, Risk, Tip, TipHolder, WorkFindings};
use super::{landed, wording};
use crate::agents;
use crate::git::{Git, GitFailure, Ref, Remote, RemoteAnswer, RemoteLocation, RemoteSurvey, Repository, lfs};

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

/// Judges every ref, and the commits in `extra`. What `is_excused` names need not be on another machine.
pub fn judge(
    repository: &Repository,
    extra: Vec<Tip>,
    offline: bool,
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
    let against = |counts: fn(RemoteLocation) -> bool| {
        let mut findings = RemoteComparison::new(repository, &refs, offline, counts).judge(&tips, &times)?;
        (findings.set_aside, findings.risks) = findings.risks.into_iter().partition(&is_excused);
        Ok::<_, GitFailure>(findings)
    };
    let mut findings = against(|place| place != RemoteLocation::ThisRepository)?;
    if findings.is_shipped() && repository.remotes().iter().any(|remote| remote.place == RemoteLocation::ThisMachine) {
        findings.relies_on_this_machine = !against(|place| place == RemoteLocation::AnotherMachine)?.is_shipped();
    }
    Ok(findings)
}

/// Whether the commits of this ref count. Stashes and tags are judged apart.
fn is_work(name: &str) -> bool {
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

    fn judge(&self, tips: &[Tip], times: &HashMap<String, Timestamp>) -> Result<WorkFindings, GitFailure> {
        let mut findings = WorkFindings::default();
        self.judge_commits(tips, &mut findings)?;
        self.judge_tags(times, &mut findings);
        for stash in self.repository.stashes()? {
            // A stash can be pushed like any commit.
            if !self.answers.iter().any(|answer| answer.ids().any(|id| id == stash.id)) {
                findings.risks.push(Risk::Stash(stash));
            }
        }
        self.judge_lfs(&mut findings)?;
        Ok(findings)
    }

    fn git(&self, args: &[&str]) -> Git {
        self.survey.map_or_else(|| self.repository.git(args), |survey| survey.git(self.repository, args))
    }

    /// `rev-list` of `tips`, less what `known` reaches.
    fn beyond(&self, tips: &[&str], known: &BTreeSet<String>) -> Result<Vec<String>, GitFailure> {
        self.git(&["rev-list", "--stdin"]).input_range(tips, known).lines()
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
        let unrecorded: HashSet<_> = self.beyond(&ids, &recorded)?.into_iter().collect();
        let (mut merged, mut needs_silent_remote) = (Vec::new(), false);
        for tip in tips.iter().filter(|tip| unproven.contains(&tip.id)) {
            let has_landed_in =
                |known| tip.holder != TipHolder::Parent && landed::has_landed(&|args| self.git(args), &tip.id, known);
            if has_landed_in(&live) {
                merged.push(wording::holder(&tip.holder));
            } else if !unrecorded.contains(&tip.id) || (recorded != live && has_landed_in(&recorded)) {
                needs_silent_remote = true;
            } else {
                let commits = self.beyond(&[&tip.id], &recorded)?;
                let is_listed =
                    |risk: &Risk| matches!(risk, Risk::Commits { commits, .. } if commits.contains(&tip.id));
                if tip.holder != TipHolder::Parent || !findings.risks.iter().any(is_listed) {
                    let has_remote = !self.remotes.is_empty();
                    findings.risks.push(Risk::Commits { tip: tip.clone(), commits, has_remote });
                }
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

    fn judge_tags(&self, times: &HashMap<String, Timestamp>, findings: &mut WorkFindings) {
        let live = self.answers.iter().flat_map(|answer| answer.refs.iter().flatten());
        let (tagged, others): (Vec<_>, Vec<_>) = live.partition(|(name, _)| name.starts_with("refs/tags/"));
        let [tagged, others] = [tagged, others].map(|refs| refs.into_iter().map(|(_, id)| id).collect::<HashSet<_>>());
        // Git keeps no record of which tags were pushed, so any remote that is in use but silent may have them.
        let nobody_answered = !self.remotes.is_empty() && self.answers.iter().all(|answer| answer.refs.is_err());
        let may_be_elsewhere = nobody_answered || self.last_seen().next().is_some();
        for Ref { name, id, commit } in self.refs.iter().filter(|found| found.name.starts_with("refs/tags/")) {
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
