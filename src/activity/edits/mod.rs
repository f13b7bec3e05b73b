//! Changes to a project's files, and which of them can alter the result of a run.

pub mod bearing;
pub(super) mod log;
pub mod relevance;
pub(super) mod shell;
pub(super) mod weight;

use std::path::PathBuf;

use super::runs::Moment;

/// A change to the project's files.
#[derive(Debug)]
pub struct Edit {
    pub at: Moment,
    pub line: Option<usize>,
    pub target: EditTarget,
    pub weight: Weight,
    /// "src/tax.py changed".
    pub description: String,
    /// The stretch that it is part of, if the files ended that stretch as they began it.
    pub undone: Option<RoundTrip>,
    /// When the session left its committed work, as by going back to main, if this edit is part of that. The work
    /// itself is as it was.
    pub left_work_at: Option<Moment>,
}

/// The files that an edit changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EditTarget {
    File(PathBuf),
    /// Any file in this folder, if the folder is known.
    Folder(Option<PathBuf>),
}

/// The most that an edit changed, lightest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// White space, or whatever a formatter or `lint --fix` does.
    Layout,
    Comment,
    /// A comment that silenced a linter or a type checker was taken out.
    Suppression,
    /// It may have changed code, or nothing.
    Unknown,
    Code,
}

/// A stretch of edits that cancel out: a stash and its pop, a change and its inverse, a file added and removed.
#[derive(Debug, Clone, Copy)]
pub struct RoundTrip {
    pub from: Moment,
    pub to: Moment,
}

impl Edit {
    pub fn file(&self) -> Option<&PathBuf> {
        match &self.target {
            EditTarget::File(path) => Some(path),
            EditTarget::Folder(_) => None,
        }
    }

    /// Whether it makes the files at event `now` differ from those at `then`.
    pub fn separates(&self, then: Moment, now: usize) -> bool {
        let is_undone = self.undone.is_some_and(|trip| then < trip.from && trip.to.event < now);
        then < self.at && self.at.event < now && !is_undone && self.left_work_at.is_none_or(|left| left < then)
    }
}
