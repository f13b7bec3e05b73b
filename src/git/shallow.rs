//! Where a shallow clone's history is cut off. A cut can hide that a remote has one of our commits.

use std::collections::BTreeSet;
use std::path::Path;

use super::layout::read_small;
use super::patches::MakeGit;
use super::{CommitGraph, GitFailure, Repository};

/// How much older than its parent a commit may claim to be, in seconds.
const CLOCK_SKEW: i64 = 86_400;

/// The stretch of a remote's history that is cut off and may hold commits of ours, in Unix time.
pub struct HiddenHistory {
    pub since: i64,
    pub until: i64,
}

/// The commits whose parents are cut off, in the repository with this git folder.
pub(super) fn cuts(git_dir: &Path) -> BTreeSet<String> {
    let listing = read_small(&git_dir.join("shallow")).unwrap_or_default();
    String::from_utf8_lossy(&listing).lines().map(str::to_owned).collect()
}

impl Repository {
    /// What is cut off from the history of `known`, and could hold commits of `tips` that it does not seem to reach.
    pub fn hidden_history(
        &self,
        git: MakeGit,
        tips: &[&str],
        known: &BTreeSet<String>,
    ) -> Result<Option<HiddenHistory>, GitFailure> {
        let cuts = cuts(self.common_dir());
        if cuts.is_empty() {
            return Ok(None);
        }
        let unreached = CommitGraph::read(git(&["rev-list"]), tips, known)?;
        let Some(oldest) = unreached.listed().iter().rev().min_by_key(|commit| commit.second) else { return Ok(None) };
        // A cut that our oldest commit builds on hides only what is older still.
        let theirs = CommitGraph::read(git(&["rev-list"]), known, [&oldest.id])?;
        let cut_off = theirs.listed().iter().filter(|commit| commit.parents.is_empty() && cuts.contains(&commit.id));
        let since = (oldest.second - CLOCK_SKEW).max(1);
        let until = cut_off.map(|commit| commit.second).filter(|&second| second >= since).max();
        Ok(until.map(|until| HiddenHistory { since, until }))
    }
}
