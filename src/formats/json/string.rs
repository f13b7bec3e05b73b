//! String literals: where one ends, and what it spells.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};

/// The length of the literal that `text` begins with, quotes included.
pub fn length(text: &[u8]) -> Option<usize> {
    let is_unescaped = |&at: &usize| text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
    memchr_iter(b'"', text).skip(1).find(is_unescaped).map(|at| at + 1)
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
}
