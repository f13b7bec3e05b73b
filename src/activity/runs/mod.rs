//! One run of tests, a build or a check.

pub(super) mod candidates;
mod compare;
mod markers;
pub(super) mod output;
mod result;
mod share;
pub mod target;
mod task_steps;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use jiff::Timestamp;

pub use self::result::RunResult;
use crate::shell::runners::{Language, Purpose, Tally};

/// A place in the session: an event, and a call within it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment {
    pub event: usize,
    pub call: usize,
}

/// One run of a check. A call that serves several purposes is a run for each.
#[derive(Debug, Clone)]
pub struct Run {
    pub purpose: Purpose,
    /// What the call was for: `cargo test` also builds.
    pub main_purpose: Purpose,
    pub tool: String,
    pub is_task: bool,
    /// It is a task whose output shows which programs it started.
    pub names_its_tools: bool,
    pub selection: Vec<String>,
    /// The packages of a workspace that it is confined to, in lower case.
    pub packages: Vec<String>,
    /// The languages whose source files it reads. Empty if that is not known.
    pub languages: Vec<Language>,
    pub folder: Option<PathBuf>,
    /// When it began.
    pub at: Moment,
    /// The last event that began before its result came.
    pub known_at: usize,
    /// It ran while the work was stashed or on another branch, and this event brought the work back.
    pub detour_end: Option<usize>,
    pub began: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub line: Option<usize>,
    /// The command, shortened for a line of evidence.
    pub label: String,
    /// The command that repeats it from where the session began.
    pub rerun: String,
    /// In lower case: its command and folder, the commands that it started, and its summary lines.
    pub words: String,
    pub outcome: RunResult,
    /// The transcript is damaged, and holds no result of it.
    pub may_have_lost_result: bool,
    pub tallies: Vec<Tally>,
    pub counts_may_be_cut: bool,
    pub warning: Option<String>,
}

impl Run {
    pub fn has_passed(&self) -> bool {
        matches!(self.outcome, RunResult::Passed(_))
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, RunResult::Failed(_))
    }

    pub fn is_subset(&self) -> bool {
        !self.selection.is_empty()
    }

    pub fn is_incidental(&self) -> bool {
        self.purpose != self.main_purpose
    }

    pub fn program(&self) -> &str {
        self.tool.split(' ').next().unwrap_or_default()
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn total(&self) -> Option<Tally> {
        self.tallies.iter().copied().reduce(|sum, tally| sum + tally).filter(|total| total.passed > 0)
    }

    /// Whether that many tests passed: in all, in one suite, or without the doctests or subtests.
    pub fn counted(&self, number: u64) -> bool {
        let mut tallies = self.tallies.iter().copied().chain(self.total());
        tallies.any(|tally| {
            [0, tally.doctests, tally.subtests].iter().any(|apart| tally.passed.saturating_sub(*apart) == number)
        })
    }

    /// Takes what a later look at its log adds. A look that shows less, such as a `grep`, undoes nothing.
    pub fn learn_from(&mut self, look: Self) {
        let is_undecided = !self.has_passed() && !self.has_failed();
        let adds_counts = self.has_passed() && self.total().is_none() && !look.tallies.is_empty();
        if is_undecided || adds_counts || look.has_failed() {
            let known_at = if is_undecided { look.known_at } else { self.known_at };
            *self = Self { known_at, detour_end: self.detour_end, ..look };
        }
    }
}
