//! The hidden folder in which everything is built, and where each part of it goes in the end.

use std::path::{Path, PathBuf};

use super::RestoreReport;
use crate::base::host::Host;

/// The folders in which a restore is built, and to which it then moves.
pub struct RestoreTarget<'a> {
    pub host: &'a Host,
    pub staging: &'a Path,
    pub main: PendingMove,
    /// For those that lay outside the repository.
    pub worktrees: PendingMove,
    /// URLs that may have the history which the rescue leaves out.
    pub more_remotes: &'a [String],
    pub report: RestoreReport,
}

/// A folder that is being built, and its final place.
pub struct PendingMove {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl<'a> RestoreTarget<'a> {
    pub fn new(host: &'a Host, staging: &'a Path, destination: &Path, more_remotes: &'a [String]) -> Self {
        let main = PendingMove { from: staging.join("main"), to: destination.to_owned() };
        let worktrees =
            PendingMove { from: staging.join("worktrees"), to: destination.with_added_extension("worktrees") };
        Self { host, staging, main, worktrees, more_remotes, report: RestoreReport::new(destination) }
    }

    pub fn final_place(&self, built: &Path) -> PathBuf {
        let moved = |PendingMove { from, to }: &PendingMove| Some(to.join(built.strip_prefix(from).ok()?));
        moved(&self.main).or_else(|| moved(&self.worktrees)).unwrap_or_else(|| built.to_owned()).components().collect()
    }

    pub fn shown(&self, built: &Path) -> String {
        self.final_place(built).display().to_string()
    }
}
