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

pub use crate::formats::file::MAX_DECOMPRESSED_BYTES;
use chunk::Chunk;
pub use coverage::{Coverage, Gap};
pub use format::{FileFormat, Utf16Reader, sniff};
pub use found::{Container, FileTally, FoundSecret, Spot};
use input::Input;
pub use ledger::unite;
use ledger::{Collector, FoundBy};
pub use original::MIN_SOUGHT_LENGTH;
use original::SoughtValue;
pub use read::blank_field;
pub use walk::walk;

use crate::agents::ClientFolders;
use crate::detect::{Finding, OwnField};
use crate::formats::sqlite::RowSelections;

/// Among the files of a scan, this path stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// A function that tells whether an allowlist excuses a finding, given its file.
pub type IsAllowed<'a> = dyn Fn(&Finding, &Path) -> bool + Sync + 'a;

/// A function that gives the secrets in a part of a file, in the order of the text.
pub type FindSecrets<'a> = dyn Fn(&[u8], &Path) -> Vec<Finding> + Sync + 'a;

pub struct ScanRequest<'a> {
    pub detect: &'a FindSecrets<'a>,
    /// Values known to be secret, which are reported wherever they stand.
    pub needles: &'a [Finding],
    pub is_allowed: &'a IsAllowed<'a>,
    /// Says which rows of a database are an agent's login, and must not be read.
    pub stores: &'a ClientFolders,
    /// Of the databases named here, only these rows are read.
    pub rows: &'a RowSelections,
}

/// The progress of a scan, in bytes on disk. Both passes count, so the total is twice the files' size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ScanProgress {
    pub done: u64,
    pub total: u64,
}

/// The result of a scan: its secrets and its coverage.
#[derive(Debug, Default)]
pub struct Scan {
    /// In the order of their first spots.
    pub secrets: Vec<FoundSecret>,
    pub coverage: Coverage,
}

/// Searches `files`. `progress` is called now and then, on the calling thread.
pub fn run(files: &[PathBuf], search: &ScanRequest, progress: &mut dyn FnMut(ScanProgress)) -> Scan {
    let mut coverage = Coverage::default();
    let inputs = input::distinct(files, search.rows, &mut coverage);
    let size = inputs.iter().fold(0_u64, |size, input| size.saturating_add(input.size));
    let mut report = |done| progress(ScanProgress { done, total: size.saturating_mul(2) });

    let mut ledger = Collector::default();
    for needle in search.needles {
        ledger.know(SoughtValue::needle(needle));
    }
    coverage.add(search.pass(&inputs, search.detect, FoundBy::Detection, &mut ledger, &mut report));
    if let Some(copies) = ledger.fold() {
        let mut report = |done| report(size.saturating_add(done));
        let again = search.pass(&inputs, &|bytes, _| copies.find(bytes), FoundBy::Value, &mut ledger, &mut report);
        coverage.add(Coverage { unreadable: again.unreadable, ..Coverage::default() });
    }
    Scan { secrets: ledger.into_found(), coverage }
}

impl ScanRequest<'_> {
    fn pass(
        &self,
        inputs: &[Input],
        find: &FindSecrets,
        met_by: FoundBy,
        ledger: &mut Collector,
        progress: &mut dyn FnMut(u64),
    ) -> Coverage {
        let ledger = Mutex::new(ledger);
        let search = |chunk: &Chunk| {
            let mut findings = find(&chunk.bytes, &chunk.source.path);
            findings.retain(|finding| {
                chunk.own.contains(&finding.span().start) && !(self.is_allowed)(finding, &chunk.source.path)
            });
            if matches!(met_by, FoundBy::Value) {
                let column = chunk.source.container.column();
                findings.retain(|copy| OwnField::holding(copy, &chunk.bytes, column) != Some(OwnField::SameWord));
            }
            for (finding, spot) in chunk.locate(findings) {
                ledger.lock().unwrap_or_else(PoisonError::into_inner).record(finding, spot, met_by);
            }
        };
        pass::run(inputs, self.stores, &search, progress)
    }
}
