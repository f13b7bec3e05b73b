//! ASCII text written as UTF-16 among other text. PowerShell appends it to files of any encoding, and a shell prints it
//! with a NUL beside each letter.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::decode::{Layer, is_text};
use super::finding::Finding;
use super::window::Windows;

/// Shorter runs are chance, and too short for a secret and what marks it.
const SHORTEST: usize = 12;
/// A longer run is cut at its next line end, which bounds the memory that decoding takes.
const LONG: usize = 32 * 1024;
/// Room for a letter and a NUL, each escaped a few times over.
const ESCAPED_GAP: usize = 32;

/// What `search` finds in the runs, be their NULs raw or escaped as JSON.
pub fn find(raw: &[u8], search: impl Fn(&[u8]) -> Vec<Finding>) -> Vec<Finding> {
    static ESCAPED_NUL: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u0000"));
    let in_runs = |text: &[u8]| {
        let layers = runs(text).into_iter().map(|run| Layer::narrowed(text, run));
        layers.flat_map(|layer| layer.traced(search(&layer.text))).collect::<Vec<_>>()
    };
    let (mut findings, mut windows) = (in_runs(raw), Windows::new(raw));
    ESCAPED_NUL.find_iter(raw).for_each(|at| windows.cover(at, ESCAPED_GAP, ESCAPED_GAP));
    for layer in windows.into_ranges().into_iter().map(|window| Layer::unescaped(raw, window)) {
        findings.extend(layer.traced(in_runs(&layer.text)));
    }
    findings
}

/// Each run, from its first letter to its last. Every other byte of it is a NUL.
fn runs(text: &[u8]) -> Vec<Range<usize>> {
    let (mut runs, mut from) = (Vec::new(), 0);
    while let Some(nul) = text.get(from..).and_then(|rest| memchr::memchr(0, rest)).map(|index| from + index) {
        let start = if nul > from && is_text(text[nul - 1]) { nul - 1 } else { nul + 1 };
        let letters = letters_at(text, start);
        if letters >= SHORTEST {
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
