//! The part of a receipt that comes from git.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::format::{GitState, StashEntry};
use super::places::spelled;
use super::{ReceiptOptions, ReceiptTaker, file};
use crate::base::observed::{Observed, Unknown};
use crate::git::{BlobVersion, Content, ContentOptions, Repository};
use crate::work::{self, WorkVerdict};

pub(super) fn read(taker: &ReceiptTaker, repository: &Repository) -> Observed<GitState> {
    let content = content(repository, taker.options.hashes_everything)?;
    let subject = |commit: &String| repository.git(["log", "-1", "--format=%s", commit, "--"]).text();
    let upstream = |branch: &String| {
        repository.git(["for-each-ref", "--format=%(upstream:short)", &format!("refs/heads/{branch}")]).text()
    };
    let mut remotes = BTreeMap::new();
    for remote in repository.remotes() {
        let shown = |text: &str| taker.places.shown(text);
        remotes.entry(shown(&remote.name)).or_insert_with(|| shown(&remote.shown_url()));
    }
    let stashes = repository.stashes()?.into_iter();
    Ok(GitState {
        subject: content.commit.as_ref().map(subject).transpose()?,
        upstream: content.branch.as_ref().map(upstream).transpose()?.filter(|name| !name.is_empty()),
        remotes,
        work_verdict: work_verdict(repository, taker.options).into(),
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
    let listed = |versions: BTreeMap<PathBuf, BlobVersion>| {
        versions.into_iter().map(|(path, version)| (spelled(&path), version.into())).collect()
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

fn work_verdict(repository: &Repository, options: &ReceiptOptions) -> Observed<String> {
    let (offline, current_only) = (options.offline, options.current_work_only);
    let report = work::assess(repository, &work::WorkOptions { offline, current_only, ..work::WorkOptions::default() });
    let verdict = match report.map_err(|error| Unknown(error.cause))?.verdict {
        WorkVerdict::Shipped => "shipped",
        WorkVerdict::Unknown => "unknown",
        WorkVerdict::AtRisk => "at_risk",
    };
    Ok(verdict.to_owned())
}
