//! What is kept of a command's output: hashes, and the lines that report results.

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

use crate::base::observed::Unknown;
use crate::base::text::hex;
use crate::receipts::receipt::PathAliases;
use crate::receipts::receipt::format::{OutputDigest, TestCounts};
use crate::shell::runners::{self, ResultLine, Tally};

/// Output is worked through in pieces of about this size, so that memory stays bounded.
const BATCH: usize = 1 << 20;
const MAX_READINGS: usize = 100_000;
/// What differs between two runs that did the same: dates, times of day, and durations.
const UNSTEADY: &str = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.,]*(Z|[+-]\d\d:?\d\d)?)?|\b\d+:\d\d:\d\d([.,]\d+)?|\b(\d+m ?)?\d+([.,]\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b|duration_ms:? [\d.]+";

/// The output streams of a command, or why they were not seen.
pub type Streams = Result<Vec<Stream>, Unknown>;

/// The size, digests and result lines of one output stream.
#[derive(Default)]
pub struct Stream {
    bytes: u64,
    exact: Sha256,
    /// The sum of each line's hash, so that their order does not count: test runners finish in any order.
    steady: u128,
    pending: Vec<u8>,
    readings: Vec<ResultLine>,
}

impl Stream {
    pub fn take(&mut self, bytes: &[u8], places: &PathAliases) {
        self.bytes += bytes.len() as u64;
        self.exact.update(bytes);
        self.pending.extend_from_slice(bytes);
        while self.pending.len() >= BATCH {
            let end = memchr::memrchr(b'\n', &self.pending[..BATCH]).map_or(BATCH, |at| at + 1);
            self.work_through(end, places);
        }
    }

    pub fn finish(mut self, places: &PathAliases) -> Self {
        self.work_through(self.pending.len(), places);
        self
    }

    fn work_through(&mut self, end: usize, places: &PathAliases) {
        static UNSTEADY_PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(UNSTEADY).ok());
        let text = String::from_utf8_lossy(&self.pending[..end]).into_owned();
        self.pending.drain(..end);
        self.readings.extend(runners::read_output(&text));
        self.readings.drain(..self.readings.len().saturating_sub(MAX_READINGS));
        let text = places.neutral(&anstream::adapter::strip_str(&text).to_string());
        let text = UNSTEADY_PARTS.as_ref().map_or(text.as_str().into(), |parts| parts.replace_all(&text, ""));
        for line in text.lines() {
            // A progress bar redraws its line, and a banner is padded to fit the duration in it.
            let line = line.rsplit('\r').next().unwrap_or(line).trim_matches([' ', '=']);
            let hash = Sha256::digest(line).first_chunk().copied().map_or(0, u128::from_be_bytes);
            self.steady = self.steady.wrapping_add(hash);
        }
    }
}

/// `streams` is standard output and standard error, or the two as one.
pub fn digest(streams: &[Stream]) -> OutputDigest {
    let exact = |stream: &Stream| hex(&stream.exact.clone().finalize());
    let steady = streams.iter().fold(0, |sum: u128, stream| sum.wrapping_add(stream.steady));
    OutputDigest {
        bytes: streams.iter().map(|stream| stream.bytes).sum(),
        sha256: streams.first().map(exact).unwrap_or_default(),
        stderr_sha256: streams.get(1).map(exact),
        steady_sha256: hex(&Sha256::digest(steady.to_be_bytes())),
    }
}

pub fn test_counts(streams: &[Stream]) -> Option<TestCounts> {
    let tallies = runners::tallies(streams.iter().flat_map(|stream| &stream.readings));
    let Tally { passed, failed, skipped, .. } = tallies.into_iter().reduce(|sum, tally| sum + tally)?;
    Some(TestCounts { passed, failed, skipped })
}

pub fn summary(streams: &[Stream]) -> String {
    crate::receipts::receipt::ledger::summary(streams.iter().flat_map(|stream| &stream.readings))
}
