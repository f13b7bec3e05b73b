//! What an exit status says about the calls that led to it.

use std::collections::BTreeSet;

/// Stands among the suspects for a cause that is no call.
const UNKNOWN_CAUSE: usize = usize::MAX;

/// The calls, by index, of which the exit status of a piece of script says something.
#[derive(Default, Clone, PartialEq, Eq)]
pub struct ExitStatusMeaning {
    /// These succeeded if it is 0.
    pub proves: BTreeSet<usize>,
    /// One of these failed if it is not.
    pub suspects: BTreeSet<usize>,
}

impl ExitStatusMeaning {
    /// A status that says nothing, whatever it is.
    pub fn unknown() -> Self {
        Self { proves: BTreeSet::new(), suspects: [UNKNOWN_CAUSE].into() }
    }

    pub fn add(&mut self, other: Self) {
        self.proves.extend(other.proves);
        self.suspects.extend(other.suspects);
    }

    /// A status that is 0 only if both are.
    pub fn and(&self, other: &Self) -> Self {
        Self { proves: &self.proves | &other.proves, suspects: &self.suspects | &other.suspects }
    }

    /// A status that is one of the two.
    pub fn or(&self, other: &Self) -> Self {
        Self { proves: &self.proves & &other.proves, suspects: &self.suspects | &other.suspects }
    }

    /// For a piece that may not have run.
    pub fn conditional(self) -> Self {
        Self { proves: BTreeSet::new(), ..self }
    }

    /// Whether it cannot be 0 unless `other` is.
    pub fn shows_failure_of(&self, other: &Self) -> bool {
        other.suspects.is_subset(&self.proves)
    }

    pub fn has_unknown_cause(&self) -> bool {
        self.suspects.contains(&UNKNOWN_CAUSE)
    }
}
