//! What a run covers, and whether it does what another did.

use std::path::Path;

use super::Run;
use crate::base::path::inside;

impl Run {
    pub fn is_repeat_of(&self, other: &Self) -> bool {
        self.tool == other.tool && self.folder == other.folder && self.picks().eq(other.picks())
    }

    /// The words of its selection, with `./tests` spelled as `tests`.
    fn picks(&self) -> impl Iterator<Item = &str> {
        self.selection.iter().map(|word| word.trim_start_matches("./"))
    }

    /// Whether this run did again all that `earlier` did.
    pub fn replaces(&self, earlier: &Self) -> bool {
        let is_same_suite = self.program() == earlier.program() || self.is_task || earlier.is_task;
        let is_same_place = match (&self.folder, &earlier.folder) {
            // A run at the top that found no tests was merely started in the wrong place.
            (Some(own), Some(other)) => {
                inside(other, own).is_some() || inside(own, other).is_some() && earlier.total().is_none()
            }
            _ => true,
        };
        let within = |word: &str| earlier.picks().any(|narrower| narrower.starts_with(word));
        // `npm test` does not run what `npm run test:e2e` does.
        let is_other_task = earlier.is_task
            && earlier.tool != self.tool
            && earlier.selection.iter().any(|word| earlier.tool.ends_with(word));
        let is_as_wide = !self.is_subset() || self.picks().any(within);
        let is_in_reach = self.packages.is_empty() || !self.is_apart_from(earlier);
        is_same_suite && is_same_place && is_in_reach && is_as_wide && !is_other_task
    }

    /// Whether it was given paths, and `path` is under none of them.
    pub fn leaves_out(&self, path: &Path) -> bool {
        let path = path.to_string_lossy().replace('\\', "/");
        let mut given = self.selection.iter().filter(|word| word.contains('/')).peekable();
        let takes_in = |word: &String| {
            let stem = word.split(['*', ':']).next().unwrap_or(word).trim_end_matches("...");
            path.contains(stem.trim_start_matches(['.', '/']).trim_end_matches('/'))
        };
        given.peek().is_some() && !given.any(takes_in)
    }

    /// Whether it was given the file or folder of `path`, and no other filter.
    pub fn runs_all_of(&self, path: &Path) -> bool {
        self.selection.iter().all(|word| word.contains('/') && !word.contains("::")) && !self.leaves_out(path)
    }

    /// Whether its output names a failure. A bare exit status may be that of a wrong option or a sandbox.
    pub fn shows_what_failed(&self) -> bool {
        self.tallies.iter().any(|tally| tally.failed > 0)
            || ["fail", "error", "problem"].iter().any(|it| self.mentions(it))
    }
}
