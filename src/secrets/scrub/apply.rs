//! Makes a plan's edits, in an order that lets a later scrub finish the job.
//!
//! A value may be recognisable only by the context of one copy, and no value is ever stored. So the bare copies go
//! first, in all files, and the telling ones last. Wherever that is cut short, what remains can be found again.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::finder::{Secrets, touches};
use super::obstacles::{self, Obstacles, obstacle};
use super::plan::{ScrubPlan, ScrubTarget};
use crate::agents::{self, HistoryFile, Obstacle, Overwrite, SignedThinking};
use crate::base::path::PathExt;
use crate::detect::Secret;
use crate::secrets::erase;

/// The files that the plan meant to edit and that were left, in whole or in part, each with the reason.
pub type SkippedFiles = BTreeMap<PathBuf, Obstacle>;

impl<'a> ScrubPlan<'a> {
    pub fn apply(&self) -> SkippedFiles {
        // A client may have started while the user read the plan.
        let (obstacles, mut skipped) = (Obstacles::new(self.host()), SkippedFiles::new());
        let mut targets: Vec<_> = self.targets.iter().filter(|target| target.erasable() > 0).collect();
        // Editing a database also clears its deleted rows, which may be all that tells of a value.
        targets.sort_by_key(|target| target.is_database);
        let edit = |target: &ScrubTarget, spared: &Secrets, skipped: &mut SkippedFiles| {
            let attempt = || self.edit(target, spared, &obstacles).err().map(|error| obstacles::failure(&error));
            if let Some(obstacle) = target.obstacle_now(&obstacles).or_else(attempt) {
                skipped.insert(target.path.clone(), obstacle);
            }
        };
        for target in targets.iter().filter(|it| it.tallies.iter().any(|(_, tally)| tally.copies > tally.detectable)) {
            edit(target, &target.detectable_secrets(), &mut skipped);
        }
        targets.retain(|target| !target.detectable_secrets().is_empty() && !skipped.contains_key(&target.path));
        let mut stranded: HashMap<_, _> = self.stranded(&self.left(&skipped)).into_iter().collect();
        for target in targets {
            let detectable = target.detectable_secrets();
            let clues: HashMap<_, _> = stranded.extract_if(|secret, _| detectable.contains(secret)).collect();
            edit(target, &clues.keys().copied().collect(), &mut skipped);
            if let Some(other) = clues.values().min() {
                let reason = format!("without this copy, the one left in {} could not be found again", other.display());
                skipped.entry(target.path.clone()).or_insert(obstacle(reason, "deal with that file, and scrub again"));
            }
        }
        skipped
    }

    /// The files whose copies outlast this scrub.
    pub fn left(&self, skipped: &SkippedFiles) -> Vec<&ScrubTarget<'a>> {
        self.targets.iter().filter(|it| it.obstacle.is_some() || skipped.contains_key(&it.path)).collect()
    }

    /// The values that a search of `left` and of the files outside the selection would miss, each with a file there
    /// from which a later scrub could erase a bare copy.
    pub fn stranded<'t>(&'t self, left: &[&'t ScrubTarget<'a>]) -> Vec<(&'a Secret, &'t Path)> {
        let mut findable: Secrets = left.iter().flat_map(|target| target.detectable_secrets()).collect();
        findable.extend(self.searcher.needles.findings.iter().map(|needle| &needle.secret));
        let for_now = left.iter().filter(|target| target.file.is_some_and(|file| file.uneditable().is_none()));
        let bare = for_now.flat_map(|&target| target.tallies.iter().map(|&(secret, _)| (secret, &*target.path)));
        bare.chain(self.bare_outside.iter().copied()).filter(|(secret, _)| !findable.contains(secret)).collect()
    }

    fn edit(&self, target: &ScrubTarget, spared: &Secrets, obstacles: &Obstacles) -> io::Result<u64> {
        let path = target.path.real()?;
        let erasure =
            |records: &[u8], column: Option<&str>| self.erasure(records, &target.path, target.file, column, spared);
        if !target.is_database {
            return edit_file(&path, &|records| erasure(records, None));
        }
        let sealed = target.file.map_or(&[][..], HistoryFile::sealed_rows);
        let kept: Vec<_> = sealed.iter().map(|it| (it.table, it.key_prefix)).collect();
        let logins = obstacles.stores.logins_in(&target.path);
        erase::in_database(&path, logins, &kept, &|value, column| erasure(value, column).ranges)
    }

    /// What can be done just now to some whole records of `path`, or to its cell in `column`.
    pub fn erasure(
        &self,
        records: &[u8],
        path: &Path,
        file: Option<&HistoryFile>,
        column: Option<&str>,
        spared: &Secrets,
    ) -> Erasure {
        let (mut copies, mut withdrawals) = (self.finder.copies_in(records, path, column, spared), Vec::new());
        if !copies.is_empty() {
            let protected = agents::protected(file, records);
            copies.retain(|copy| !protected.opaque.iter().any(|range| touches(copy, range)));
            for SignedThinking { text, withdrawal } in protected.thinking {
                // Thinking that is withdrawn already, or cannot be, is edited like any other text.
                let is_kept = self.choice.keeps_signed_thinking;
                if !is_kept && withdrawal.is_none() {
                    continue;
                }
                let holds_copy = copies.extract_if(.., |copy| touches(copy, &text)).count() > 0;
                if holds_copy && !is_kept {
                    withdrawals.extend(withdrawal.map(|Overwrite { at, bytes }| (at, bytes)));
                }
            }
        }
        Erasure { ranges: copies.concat(), withdrawals }
    }
}

/// The changes that a scrub makes to one piece of text.
pub struct Erasure {
    /// Without the copies in thinking that has yet to be withdrawn.
    pub ranges: Vec<Range<usize>>,
    withdrawals: Vec<erase::Patch>,
}

/// Thinking is edited only once its withdrawal is on disk, so no kill leaves a block that would be sent and refused.
fn edit_file(path: &Path, erasure: &(dyn Fn(&[u8]) -> Erasure + Sync)) -> io::Result<u64> {
    let is_waiting = AtomicBool::new(false);
    let find = |records: &[u8]| {
        let Erasure { ranges, withdrawals } = erasure(records);
        is_waiting.fetch_or(!withdrawals.is_empty(), Ordering::Relaxed);
        ranges
    };
    let first = erase::in_file(path, &find);
    if !is_waiting.load(Ordering::Relaxed) {
        return first;
    }
    erase::patch_file(path, &|records| erasure(records).withdrawals)?;
    Ok(first.unwrap_or(0) + erase::in_file(path, &find)?)
}
