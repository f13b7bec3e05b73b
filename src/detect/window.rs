//! The stretches of raw text that are worth decoding.

use std::ops::Range;

/// How far an edge moves in search of a break between words.
const MAX_WORD_LENGTH: usize = 32 * 1024;
/// Neighbours are joined up to this size, which bounds the memory that decoding takes.
const MAX_BYTES: usize = 256 * 1024;

/// The byte ranges of a text that are to be decoded and searched.
pub struct Windows<'a> {
    raw: &'a [u8],
    ranges: Vec<Range<usize>>,
}

impl<'a> Windows<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        Self { raw, ranges: Vec::new() }
    }

    /// Covers the surroundings of `at`, widened so that no word or escape is cut. Positions must come in order.
    pub fn cover(&mut self, at: usize, before: usize, after: usize) {
        let (start, end) = (at.saturating_sub(before), self.raw.len().min(at + after));
        match self.ranges.last_mut() {
            Some(last) if end <= last.end && start >= last.start => {}
            Some(last) if start <= last.end && last.len() < MAX_BYTES => {
                if start < last.start {
                    last.start = break_before(self.raw, start);
                }
                if end > last.end {
                    last.end = break_after(self.raw, end);
                }
            }
            _ => self.ranges.push(break_before(self.raw, start)..break_after(self.raw, end)),
        }
    }

    pub fn into_ranges(self) -> Vec<Range<usize>> {
        self.ranges
    }
}

fn break_before(raw: &[u8], at: usize) -> usize {
    let limit = at.saturating_sub(MAX_WORD_LENGTH);
    memchr::memrchr3(b' ', b'\n', b'"', &raw[limit..at]).map_or(limit, |index| limit + index + 1)
}

fn break_after(raw: &[u8], at: usize) -> usize {
    let limit = raw.len().min(at + MAX_WORD_LENGTH);
    memchr::memchr3(b' ', b'\n', b'"', &raw[at..limit]).map_or(limit, |index| at + index + 1)
}
