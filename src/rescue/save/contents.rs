//! The account of what a rescue holds, which its report gives.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::detect::Finding;

/// The account of what a rescue holds and lacks, its inner repositories included.
#[derive(Default, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Contents {
    /// Those that no remote is known to have.
    pub commits: usize,
    pub refs: Vec<String>,
    pub stashes: Vec<String>,
    pub files: Vec<String>,
    pub operations: Vec<String>,
    pub lfs_objects: Vec<String>,
    pub worktrees: Vec<String>,
    pub repositories: Vec<String>,
    pub included: Vec<String>,
    pub left_out: Vec<LeftOut>,
    /// The remotes without which it cannot be restored.
    pub needs: BTreeSet<NeededRemote>,
    pub secrets: Vec<SecretInRescue>,
    /// Files in its commits or stashes that are secret by name or kind, or are archives. They cannot be left out.
    pub unfit_to_publish: Vec<LeftOut>,
    // By these `work` knows what a pushed rescue holds.
    #[serde(skip)]
    pub marks: Vec<String>,
}

/// A path that a rescue lacks, and why.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

/// A remote whose history a rescue builds on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct NeededRemote {
    pub url: String,
    pub is_on_this_machine: bool,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SecretInRescue {
    pub fingerprint: String,
    pub rule: &'static str,
    pub title: &'static str,
    pub place: String,
    #[serde(skip)]
    pub finding: Finding,
}
