//! Whether one run does what another did.

use super::Run;

impl Run {
    pub fn is_repeat_of(&self, other: &Self) -> bool {
        self.tool == other.tool && self.folder == other.folder && self.selection == other.selection
    }

    /// Whether this run did again all that `earlier` did.
    pub fn replaces(&self, earlier: &Self) -> bool {
        let is_same_suite = self.program() == earlier.program() || self.is_task || earlier.is_task;
        let is_same_place = match (&self.folder, &earlier.folder) {
            // A run at the top that found no tests was merely started in the wrong place.
            (Some(own), Some(other)) => other.starts_with(own) || own.starts_with(other) && earlier.total().is_none(),
            _ => true,
        };
        let within = |word: &String| earlier.selection.iter().any(|narrower| narrower.starts_with(word));
        // `npm test` does not run what `npm run test:e2e` does.
        let is_other_task = earlier.is_task
            && earlier.tool != self.tool
            && earlier.selection.iter().any(|word| earlier.tool.ends_with(word));
        let is_as_wide = !self.is_subset() || self.selection.iter().any(within);
        is_same_suite && is_same_place && is_as_wide && !is_other_task
    }
}
