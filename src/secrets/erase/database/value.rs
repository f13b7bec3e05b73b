//! Erasing from one value, which may be compressed or written in hexadecimal.

use std::collections::HashSet;
use std::io::{self, Read};

use memchr::memmem;

use super::FindInValue;
use crate::base::text::from_hex;
use crate::formats::file::ZSTD_MAGIC;
use crate::formats::protobuf;
use crate::secrets::erase::overwrite;

/// The most that a value is decompressed to.
pub const MAX_LENGTH: u64 = 512 << 20;
/// A shorter part of a secret, such as its vendor's prefix, gives nothing away and may be an ordinary word.
const MIN_WORD_LENGTH: usize = 8;
const NUMBER_DIGITS: usize = 6;

/// An eraser of secrets in database values, which remembers what it erased.
pub struct Eraser<'a> {
    find: &'a FindInValue<'a>,
    /// What was erased so far, in lower case.
    erased: HashSet<Vec<u8>>,
}

/// A value with its secrets overwritten, and how many copies it held.
pub struct Erased {
    pub bytes: Vec<u8>,
    pub copies: u64,
}

impl<'a> Eraser<'a> {
    pub fn new(find: &'a FindInValue<'a>) -> Self {
        Self { find, erased: HashSet::new() }
    }

    /// `None` if there is nothing to erase. The last marker ends in `number`, if one is given.
    pub fn erase(&mut self, value: &[u8], column: Option<&str>, number: Option<u32>) -> io::Result<Option<Erased>> {
        if let Some(content) = decompress(value)? {
            let Some(erased) = self.erase_plain(&content, column, number) else { return Ok(None) };
            return Ok(Some(Erased { bytes: zstd::encode_all(erased.bytes.as_slice(), 0)?, ..erased }));
        }
        let in_hex = from_hex(value).and_then(|content| self.erase_plain(&content, column, number));
        let in_hex = in_hex.map(|erased| Erased { bytes: to_hex(&erased.bytes, value), ..erased });
        Ok(in_hex.or_else(|| self.erase_plain(value, column, number)))
    }

    /// Whether a word of a search index is a secret, or part of one that was erased.
    pub fn knows(&self, word: &[u8]) -> bool {
        let is_part = || self.erased.iter().any(|secret| memmem::find(secret, word).is_some());
        self.erased.contains(word)
            || (word.len() >= MIN_WORD_LENGTH && is_part())
            || !(self.find)(word, None).is_empty()
    }

    fn erase_plain(&mut self, content: &[u8], column: Option<&str>, number: Option<u32>) -> Option<Erased> {
        let found = (self.find)(protobuf::without_frames(content).as_deref().unwrap_or(content), column);
        if found.is_empty() {
            return None;
        }
        self.erased.extend(found.iter().filter_map(|it| content.get(it.clone())).map(<[u8]>::to_ascii_lowercase));
        let mut bytes = content.to_vec();
        let copies = overwrite(&mut bytes, &|_| found.clone());
        if let Some(number) = number {
            let marker = bytes.iter_mut().zip(content).rev().filter(|(new, old)| new != old);
            marker.zip(format!("{number:0NUMBER_DIGITS$}").bytes().rev()).for_each(|((new, _), digit)| *new = digit);
        }
        (copies > 0).then_some(Erased { bytes, copies })
    }
}

/// `None` for a value that is not compressed, or is damaged and so can only be taken as it stands.
pub fn decompress(value: &[u8]) -> io::Result<Option<Vec<u8>>> {
    if !value.starts_with(&ZSTD_MAGIC) {
        return Ok(None);
    }
    let mut content = Vec::new();
    match zstd::Decoder::with_buffer(value)?.take(MAX_LENGTH).read_to_end(&mut content) {
        Ok(length) if length as u64 == MAX_LENGTH => {
            Err(io::Error::other(format!("a value decompresses to {} MiB or more", MAX_LENGTH >> 20)))
        }
        outcome => Ok(outcome.ok().map(|_| content)),
    }
}

/// In the letter case of `original`.
fn to_hex(bytes: &[u8], original: &[u8]) -> Vec<u8> {
    let digits = if original.iter().any(u8::is_ascii_uppercase) { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|half| digits[usize::from(half)]).collect()
}
