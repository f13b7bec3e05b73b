//! String literals: where one ends, and what it spells.

use std::borrow::Cow;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use memchr::memchr;

const WIDTH: usize = 64;
/// Keys and ids end within this many words of 8 bytes, which is too soon to pay for a call.
const SHORT_WORDS: usize = 6;

/// The length of the literal that `text` begins with, quotes included.
#[inline(always)]
pub fn length(text: &[u8]) -> Option<usize> {
    static LEVEL: LazyLock<Level> = LazyLock::new(Level::new);
    for (index, word) in text.get(1..)?.as_chunks::<8>().0.iter().take(SHORT_WORDS).enumerate() {
        let quotes = first_of(b'"', *word);
        if quotes != 0 {
            let at = 1 + index * 8 + quotes.trailing_zeros() as usize / 8;
            if text[at - 1] != b'\\' {
                return Some(at + 1);
            }
            break;
        }
    }
    dispatch!(*LEVEL, simd => length_with(simd, text))
}

/// The lowest bit that is set lies in the first byte of `word` that equals `byte`.
#[inline(always)]
fn first_of(byte: u8, word: [u8; 8]) -> u64 {
    let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([byte; 8]);
    differences.wrapping_sub(u64::from_le_bytes([1; 8])) & !differences & u64::from_le_bytes([0x80; 8])
}

#[inline(always)]
fn length_with<S: Simd>(simd: S, text: &[u8]) -> Option<usize> {
    let is_unescaped = |at: usize| text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
    let mut offset = 1;
    while let Some(block) = text.get(offset..offset + WIDTH) {
        let block = u8x64::from_slice(simd, block);
        let (quotes, backslashes) = (block.simd_eq(b'"').to_bitmask(), block.simd_eq(b'\\').to_bitmask());
        // Source code is full of quotes after exactly one backslash, and those need no closer look.
        let mut candidates = quotes & (!(backslashes << 1) | backslashes << 2 | 0b10);
        while candidates != 0 {
            let at = offset + candidates.trailing_zeros() as usize;
            if is_unescaped(at) {
                return Some(at + 1);
            }
            candidates &= candidates - 1;
        }
        offset += WIDTH;
    }
    (offset..text.len()).find(|&at| text[at] == b'"' && is_unescaped(at)).map(|at| at + 1)
}

/// Decodes the inside of a string literal. What stands for no character becomes U+FFFD.
pub fn unescape(mut rest: &str) -> Cow<'_, str> {
    let mut text = String::new();
    while let Some((plain, escape)) = memchr(b'\\', rest.as_bytes()).and_then(|at| rest.split_at_checked(at)) {
        text.reserve(rest.len());
        text.push_str(plain);
        let (character, after) = first_escape(escape);
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
        rest = after;
    }
    if text.is_empty() { Cow::Borrowed(rest) } else { Cow::Owned(text + rest) }
}

fn first_escape(text: &str) -> (Option<char>, &str) {
    if let Some((unit, rest)) = utf16_unit(text) {
        return match utf16_unit(rest) {
            Some((low @ 0xdc00..0xe000, rest)) if (0xd800..0xdc00).contains(&unit) => {
                (char::decode_utf16([unit, low]).next().and_then(Result::ok), rest)
            }
            _ => (char::from_u32(unit.into()), rest),
        };
    }
    let mut characters = text.chars();
    let character = characters.nth(1).map(|letter| match letter {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'b' => '\u{8}',
        'f' => '\u{c}',
        other => other,
    });
    (character, characters.as_str())
}

fn utf16_unit(text: &str) -> Option<(u16, &str)> {
    let (digits, rest) = text.strip_prefix("\\u")?.split_at_checked(4)?;
    Some((u16::from_str_radix(digits, 16).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_escapes_cost_one_character() {
        assert_eq!(unescape(r"a\n\ud83d\ude00 \ud83d \ude00\\"), "a\n😀 \u{fffd} \u{fffd}\\");
    }

    #[test]
    fn the_closing_quote_is_found_wherever_a_block_ends() {
        for (before, backslashes) in (0..2 * WIDTH).flat_map(|before| (0..5).map(move |count| (before, count))) {
            let first = format!("\"{}{}\"", "a".repeat(before), "\\".repeat(backslashes));
            let expected = first.len() + if backslashes % 2 == 0 { 0 } else { 2 };
            for after in ["", &" ".repeat(WIDTH)] {
                assert_eq!(length(format!("{first}b\"{after}").as_bytes()), Some(expected), "{first}");
            }
        }
        assert_eq!(length(br#""open\""#), None);
    }
}
