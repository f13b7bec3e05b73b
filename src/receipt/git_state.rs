//! The part of a receipt that comes from git.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::format::{Fact, FileVersion, GitState, StashEntry};
use super::places::spelled;
use super::{Observer, file};
use crate::git::{Content, ContentOptions, Repository, Version, is_object_id};
use crate::probe::{Observed, Unknown};
use crate::work::{self, Verdict};

pub(super) fn read(observer: &Observer, repository: &Repository) -> Observed<GitState> {
    let content = content(repository, observer.options.hashes_everything)?;
    let subject = |commit: &String| repository.git(["log", "-1", "--format=%s", commit, "--"]).text();
    let upstream = |branch: &String| {
        repository.git(["for-each-ref", "--format=%(upstream:short)", &format!("refs/heads/{branch}")]).text()
    };
    let mut remotes = BTreeMap::new();
    for remote in repository.remotes() {
        let shown = |text: &str| observer.places.shown(text);
        remotes.entry(shown(&remote.name)).or_insert_with(|| shown(&remote.shown_url()));
    }
    let stashes = repository.stashes()?.into_iter();
    Ok(GitState {
        subject: content.commit.as_ref().map(subject).transpose()?,
        upstream: content.branch.as_ref().map(upstream).transpose()?.filter(|name| !name.is_empty()),
        remotes,
        work_verdict: work_verdict(repository, observer.options.offline).into(),
        stashes: stashes.map(|stash| StashEntry { commit: stash.id, subject: stash.message }).collect(),
        ..content
    })
}

/// The commit, the branch, the uncommitted files and the content id, and nothing else.
pub fn content_now(repository: &Repository) -> Observed<GitState> {
    content(repository, false)
}

fn content(repository: &Repository, hashes_everything: bool) -> Observed<GitState> {
    if repository.is_bare() {
        return Err(Unknown("a bare repository has no working tree".into()));
    }
    let head = repository.head()?;
    let content = Content::read(repository, ContentOptions { hashes_everything, is_left_out: &file::is_ours })?;
    let listed = |versions: BTreeMap<PathBuf, Version>| {
        versions.into_iter().map(|(path, version)| (spelled(&path), file_version(version))).collect()
    };
    Ok(GitState {
        commit: head.commit,
        branch: head.branch,
        staged: listed(content.staged),
        modified: listed(content.modified),
        untracked: listed(content.untracked),
        content_id: content.id.map_err(Unknown).into(),
        ..GitState::default()
    })
}

fn file_version(Version { mode, id }: Version) -> FileVersion {
    FileVersion { mode, hash: id.map_or_else(Fact::Unknown, Fact::Known) }
}

fn work_verdict(repository: &Repository, offline: bool) -> Observed<String> {
    let report = work::assess(repository, &work::Options { offline, ..work::Options::default() });
    let verdict = match report.map_err(|error| Unknown(error.cause))?.verdict {
        Verdict::Shipped => "shipped",
        Verdict::Unknown => "unknown",
        Verdict::AtRisk => "at_risk",
    };
    Ok(verdict.to_owned())
}

/// The files in which two states are known to differ.
pub struct Changed {
    /// With its version in each state. `None` stands for the version in that state's commit.
    pub files: BTreeMap<String, [Option<FileVersion>; 2]>,
    /// False if other files may differ too.
    pub is_complete: bool,
}

/// Across two commits, it takes a repository that has both to name every file.
pub fn changed_files(states: [&GitState; 2], repository: Option<&Repository>) -> Changed {
    if states[0].content_id.known().is_some() && states[0].content_id == states[1].content_id {
        return Changed { files: BTreeMap::new(), is_complete: true };
    }
    let committed = between_commits(states, repository);
    let uncommitted = states.map(GitState::uncommitted);
    let mut paths: BTreeSet<&str> = uncommitted.iter().flat_map(BTreeMap::keys).copied().collect();
    paths.extend(committed.iter().flat_map(BTreeMap::keys).map(String::as_str));
    let mut changed = Changed { files: BTreeMap::new(), is_complete: committed.is_some() };
    for path in paths {
        let in_commit = |side: usize| Some(&committed.as_ref()?.get(path)?[side]);
        let versions = [0, 1].map(|side| uncommitted[side].get(path).copied().or_else(|| in_commit(side)));
        let is_unknown = |version: &Option<&FileVersion>| match version {
            Some(version) => version.hash.known().is_none(),
            None => committed.is_none(),
        };
        if versions.iter().any(is_unknown) {
            changed.is_complete = false;
        } else if versions[0] != versions[1] {
            changed.files.insert(path.to_owned(), versions.map(Option::<&FileVersion>::cloned));
        }
    }
    changed
}

fn between_commits(
    states: [&GitState; 2],
    repository: Option<&Repository>,
) -> Option<BTreeMap<String, [FileVersion; 2]>> {
    if states[0].commit == states[1].commit {
        return Some(BTreeMap::new());
    }
    let [a, b] = states.map(|state| state.commit.as_deref().filter(|commit| is_object_id(commit)));
    let files = Content::between(repository?, [a?, b?]).ok()?;
    Some(files.into_iter().map(|(path, versions)| (spelled(&path), versions.map(file_version))).collect())
}
