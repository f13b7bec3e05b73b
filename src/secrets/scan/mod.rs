//! From files to every distinct secret in them, with each copy's place and an account of what was read.
//!
//! The first pass detects secrets by their shape or context. The second looks for those values, and for the needles,
//! where nothing marks them.

mod chunk;
mod coverage;
mod format;
mod found;
mod input;
mod ledger;
mod original;
mod pass;
mod read;
#[cfg(test)]
mod tests;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use crate::formats::file::MOST_DECOMPRESSED;
use chunk::Chunk;
pub use coverage::{Coverage, Gap};
pub use format::{Format, Utf16, sniff};
pub use found::{Container, Found, Spot, Tally};
use input::Input;
pub use ledger::unite;
use ledger::{Ledger, MetBy};
pub use original::SHORTEST_SOUGHT;
use original::Value;
pub use walk::walk;

use crate::agents::Stores;
use crate::detect::{Finding, Rule, Secret};
use crate::formats::sqlite::Selections;

/// Among the files of a scan, this path stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// Whether an allowlist excuses a finding, given its file.
pub type IsAllowed<'a> = dyn Fn(&Finding, &Path) -> bool + Sync + 'a;

/// The secrets in a part of a file, in the order of the text.
pub type Find<'a> = dyn Fn(&[u8], &Path) -> Vec<Finding> + Sync + 'a;

pub struct Search<'a> {
    pub detect: &'a Find<'a>,
    /// Values known to be secret, which are reported wherever they stand.
    pub needles: &'a [(&'static Rule, Secret)],
    pub is_allowed: &'a IsAllowed<'a>,
    /// Says which rows of a database are an agent's login, and must not be read.
    pub stores: &'a Stores,
    /// Of the databases named here, only these rows are read.
    pub rows: &'a Selections,
}

/// Bytes on disk. Both passes count, so the total is twice the files' size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

#[derive(Debug, Default)]
pub struct Scan {
    /// In the order of their first spots.
    pub secrets: Vec<Found>,
    pub coverage: Coverage,
}

/// Searches `files`. `progress` is called now and then, on the calling thread.
pub fn run(files: &[PathBuf], search: &Search, progress: &mut dyn FnMut(Progress)) -> Scan {
    let mut coverage = Coverage::default();
    let inputs = input::distinct(files, search.rows, &mut coverage);
    let size = inputs.iter().fold(0_u64, |size, input| size.saturating_add(input.size));
    let mut report = |done| progress(Progress { done, total: size.saturating_mul(2) });

    let mut ledger = Ledger::default();
    for (rule, secret) in search.needles {
        ledger.know(Value { rule, secret: secret.clone(), is_whole: true, is_needle: true });
    }
    coverage.add(search.pass(&inputs, search.detect, MetBy::Detection, &mut ledger, &mut report));
    if let Some(copies) = ledger.fold() {
        let mut report = |done| report(size.saturating_add(done));
        let again = search.pass(&inputs, &|bytes, _| copies.find(bytes), MetBy::Value, &mut ledger, &mut report);
        coverage.add(Coverage { unreadable: again.unreadable, ..Coverage::default() });
    }
    Scan { secrets: ledger.into_found(), coverage }
}

impl Search<'_> {
    fn pass(
        &self,
        inputs: &[Input],
        find: &Find,
        met_by: MetBy,
        ledger: &mut Ledger,
        progress: &mut dyn FnMut(u64),
    ) -> Coverage {
        let ledger = Mutex::new(ledger);
        let search = |chunk: &Chunk| {
            let mut findings = find(&chunk.bytes, &chunk.source.path);
            findings.retain(|finding| {
                chunk.own.contains(&finding.span().start) && !(self.is_allowed)(finding, &chunk.source.path)
            });
            for (finding, spot) in chunk.locate(findings) {
                ledger.lock().unwrap_or_else(PoisonError::into_inner).record(finding, spot, met_by);
            }
        };
        pass::run(inputs, self.stores, &search, progress)
    }
}
