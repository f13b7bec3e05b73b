//! The marker, and where it may go without breaking the text around it.

use std::iter;
use std::ops::Range;

use memchr::{memchr_iter, memchr2_iter, memmem};
use serde::de::IgnoredAny;

use super::Patch;

/// Capitals mean nothing in JSON, base64, URLs, YAML, Markdown or a shell, and cannot pass for a row of a key.
const WORD: &[u8] = b"SCRUBBED";
/// More than ever stands between two rows of one value.
const MAX_GAP_WIDTH: usize = 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A marker to be written over a secret, at an offset.
#[derive(Debug)]
pub struct MarkerEdit {
    pub start: u64,
    pub marker: Vec<u8>,
    /// It may be a further row of the value that the edit before it erases.
    pub continues: bool,
}

impl MarkerEdit {
    pub fn end(&self) -> u64 {
        self.start + self.marker.len() as u64
    }

    /// Whether it could change JSON's structure, for text whose records cannot be parsed.
    pub fn touches_syntax(&self, text: &[u8]) -> bool {
        let (before, value) = text[..self.end() as usize].split_at(self.start as usize);
        before.ends_with(b"\\") || value.ends_with(b"\\") || value.contains(&b'"')
    }
}

/// The edits that erase `ranges`, in order and without overlaps. Line ends stay.
pub fn at(text: &[u8], ranges: Vec<Range<usize>>) -> Vec<MarkerEdit> {
    let mut edits: Vec<MarkerEdit> = Vec::new();
    for row in merged(text, ranges).into_iter().flat_map(|range| rows(text, range)) {
        let marker = marker(&text[..row.start], &text[row.clone()]);
        if marker != text[row.clone()] {
            let gap = edits.last().map(|last| &text[last.end() as usize..row.start]);
            let continues = gap.is_some_and(|gap| gap.len() <= MAX_GAP_WIDTH && memmem::find(gap, b"}\n{\"").is_none());
            edits.push(MarkerEdit { start: row.start as u64, marker, continues });
        }
    }
    edits
}

/// The edits that put each run of bytes at its offset. The runs must not overlap.
pub fn patches(text: &[u8], mut runs: Vec<Patch>) -> Vec<MarkerEdit> {
    runs.retain(|(at, bytes)| text.get(*at..at + bytes.len()).is_some_and(|old| old != bytes));
    runs.sort_unstable();
    runs.dedup();
    runs.into_iter().map(|(at, marker)| MarkerEdit { start: at as u64, marker, continues: false }).collect()
}

fn marker(before: &[u8], value: &[u8]) -> Vec<u8> {
    // A JSON number must stay one.
    if value.iter().all(u8::is_ascii_digit) && before.trim_ascii_end().ends_with(b"\":") {
        return vec![b'9'; value.len()];
    }
    let word = if value.len() < WORD.len() { &[] } else { WORD };
    word.iter().copied().chain(iter::repeat(b'X')).take(value.len()).collect()
}

/// Sorts and joins the ranges, and widens them to whole characters.
fn merged(text: &[u8], mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty() && range.end <= text.len());
    ranges.sort_unstable_by_key(|range| range.start);
    let characters = if ranges.is_empty() { None } else { str::from_utf8(text).ok() };
    let mut merged: Vec<Range<usize>> = Vec::new();
    for mut range in ranges {
        if let Some(characters) = characters {
            range = characters.floor_char_boundary(range.start)..characters.ceil_char_boundary(range.end);
        }
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

fn rows(text: &[u8], Range { start, end }: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let ends = memchr2_iter(b'\n', b'\r', &text[start..end]).map(move |index| start + index).chain([end]);
    ends.scan(start, |next, end| Some(std::mem::replace(next, end + 1)..end))
}

/// Carries out the edits, or parts of them, that fall in `bytes`, which stand at `offset`.
pub fn apply(edits: &[MarkerEdit], bytes: &mut [u8], offset: u64) {
    let end = offset + bytes.len() as u64;
    let first = edits.partition_point(|edit| edit.end() <= offset);
    for edit in edits[first..].iter().take_while(|edit| edit.start < end) {
        let shared = edit.start.max(offset)..edit.end().min(end);
        let counted_from = |origin: u64| (shared.start - origin) as usize..(shared.end - origin) as usize;
        bytes[counted_from(offset)].copy_from_slice(&edit.marker[counted_from(edit.start)]);
    }
}

/// Drops the edits of each JSON record or document that would no longer parse.
pub fn keeping_json(text: &[u8], mut edits: Vec<MarkerEdit>) -> Vec<MarkerEdit> {
    if edits.is_empty() {
        return edits;
    }
    let mut is_harmful = vec![false; edits.len()];
    for record in records(text) {
        let first = edits.partition_point(|edit| edit.end() <= record.start as u64);
        let own = first..edits.partition_point(|edit| edit.start < record.end as u64);
        if !own.is_empty() {
            let mut edited = text[record.clone()].to_vec();
            apply(&edits, &mut edited, record.start as u64);
            if serde_json::from_slice::<IgnoredAny>(&edited).is_err() {
                is_harmful[own].fill(true);
            }
        }
    }
    let mut is_harmful = is_harmful.into_iter();
    edits.retain(|_| is_harmful.next() == Some(false));
    edits
}

/// The JSON objects, arrays and strings that begin a line or follow each other, however many lines they take.
fn records(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    iter::from_fn(move || {
        loop {
            let rest = text[at..].trim_ascii_start();
            let start = text.len() - rest.len();
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
            let lines = match b"{[\"".contains(rest.first()?).then(|| values.next()).flatten() {
                Some(Ok(_)) => {
                    at = start + values.byte_offset();
                    return Some(start..at);
                }
                // A record that is cut off fails in the next line, which may be a sound one.
                Some(Err(error)) => error.line().saturating_sub(3),
                None => 0,
            };
            at = start + memchr_iter(b'\n', rest).nth(lines)? + 1;
        }
    })
}
