//! Turning bytes into text.

use std::borrow::Cow;

/// The text in `bytes`: UTF-8, unless a byte order mark says UTF-16. The mark is dropped, and what is malformed becomes
/// U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn has_utf16_bom(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

/// What follows any byte order mark. It is for text whose offsets in its file still matter, which [`decode`] loses.
pub fn strip_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mark_chooses_the_encoding_and_is_dropped() {
        let marked = "\u{feff}é😀";
        let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
        for bytes in ["é😀".into(), marked.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(decode(&bytes), "é😀");
        }
        assert_eq!(decode(b"a\xffb"), "a\u{fffd}b");
    }
}
