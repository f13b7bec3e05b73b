//! ASCII text written as UTF-16 among other text. PowerShell appends it to files of any encoding, and a shell prints it
//! with a NUL beside each letter.

use std::ops::Range;

use super::decode::is_text;

/// Shorter runs are chance, and too short for a secret and what marks it.
const SHORTEST: usize = 12;
/// A longer run is cut at its next line end, which bounds the memory that decoding takes.
const LONG: usize = 32 * 1024;

/// Each run, from its first letter to its last. Every other byte of it is a NUL.
pub fn runs(text: &[u8]) -> Vec<Range<usize>> {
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
