//! ASCII text written as UTF-16 among other text. PowerShell appends it to files of any encoding, and a shell prints it
//! with a NUL beside each letter.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use memchr::memmem;

use super::decode::{DecodedText, is_text};
use super::finding::Finding;
use super::window::Windows;

/// Shorter runs are chance, and too short for a secret and what marks it.
const MIN_LENGTH: usize = 12;
/// A longer run is cut at its next line end, which bounds the memory that decoding takes.
const LONG: usize = 32 * 1024;
pub const ESCAPED_NUL: &[u8] = br"\u0000";
/// Room for a letter and a NUL, each escaped a few times over.
const ESCAPED_GAP: usize = 32;

/// What `search` finds in the runs, be their NULs raw or escaped as JSON.
pub fn find(raw: &[u8], search: impl Fn(&[u8]) -> Vec<Finding>) -> Vec<Finding> {
    if !may_be_in(raw) {
        return Vec::new();
    }
    let in_runs = |text: &[u8]| {
        let decoded_runs = runs(text).into_iter().map(|run| DecodedText::narrowed(text, run));
        decoded_runs.flat_map(|decoded| decoded.traced(search(&decoded.text))).collect::<Vec<_>>()
    };
    let (mut findings, mut windows) = (in_runs(raw), Windows::new(raw));
    memmem::find_iter(raw, ESCAPED_NUL).for_each(|at| windows.cover(at, ESCAPED_GAP, ESCAPED_GAP));
    for decoded in windows.into_ranges().into_iter().map(|window| DecodedText::unescaped(raw, window)) {
        findings.extend(decoded.traced(in_runs(&decoded.text)));
    }
    findings
}

/// A NUL, or what looks like an escaped one. Nearly all text has neither, and one pass shows that.
fn may_be_in(raw: &[u8]) -> bool {
    static LEVEL: LazyLock<Level> = LazyLock::new(Level::new);
    dispatch!(*LEVEL, simd => may_be_in_with(simd, raw))
}

#[inline(always)]
fn may_be_in_with<S: Simd>(simd: S, mut raw: &[u8]) -> bool {
    const LAST: usize = ESCAPED_NUL.len() - 1;
    let mut least = u8x64::splat(simd, u8::MAX);
    while let Some(bytes) = raw.first_chunk::<{ 64 + LAST }>() {
        // Zero where `u0?00` stands. No other common escape has these digits.
        let mut difference = u8x64::splat(simd, 0);
        for at in [1, 2, 4, LAST] {
            difference |= u8x64::from_slice(simd, &bytes[at..at + 64]) ^ ESCAPED_NUL[at];
        }
        least = least.min(u8x64::from_slice(simd, &bytes[..64])).min(difference);
        raw = &raw[64..];
    }
    least.simd_eq(0).any_true() || raw.contains(&0) || raw.windows(ESCAPED_NUL.len()).any(|it| it == ESCAPED_NUL)
}

/// Each run, from its first letter to its last. Every other byte of it is a NUL.
fn runs(text: &[u8]) -> Vec<Range<usize>> {
    let (mut runs, mut from) = (Vec::new(), 0);
    while let Some(nul) = text.get(from..).and_then(|rest| memchr::memchr(0, rest)).map(|index| from + index) {
        let start = if nul > from && is_text(text[nul - 1]) { nul - 1 } else { nul + 1 };
        let letters = letters_at(text, start);
        if letters >= MIN_LENGTH {
            runs.push(start..start + 2 * letters - 1);
        }
        from = start + (2 * letters).saturating_sub(1);
        // Databases hold whole pages of them.
        from += text[from..].iter().take_while(|&&byte| byte == 0).count();
    }
    runs
}

fn letters_at(text: &[u8], start: usize) -> usize {
    let mut letters = 0;
    for unit in text[start..].chunks(2).take_while(|unit| is_text(unit[0])) {
        letters += 1;
        if unit.get(1) != Some(&0) || letters > LONG && unit[0] == b'\n' {
            break;
        }
    }
    letters
}
