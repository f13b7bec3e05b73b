//! Tells a file's format from its first bytes, and turns the formats that hide text into plain streams.

use std::io::{self, Cursor, Read};

use crate::formats::sqlite;

const HEAD: usize = 32;

/// Compressed formats that are not opened, by the bytes they begin with.
const SEALED: &[(&[u8], &str)] = &[
    (b"\x1f\x8b\x08", "gzip"),
    (b"PK\x03\x04", "zip"),
    (b"\xfd7zXZ\0", "xz"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"\x04\x22\x4d\x18", "LZ4"),
    (b"mozLz40\0", "LZ4"),
    (b"\xff\x06\0\0sNaPpY", "Snappy"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Plain,
    Zstd,
    Database,
    Utf16 { big_endian: bool },
    Sealed(&'static str),
}

impl FileFormat {
    fn of(head: &[u8]) -> Self {
        let is_ascii_at = |index: usize| {
            let mut units = head.as_chunks::<2>().0.iter();
            head.len() == HEAD && units.all(|unit| (b'\t'..=b'~').contains(&unit[index]) && unit[1 - index] == 0)
        };
        match head {
            // The second is a skippable frame, with which parallel compressors begin.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Self::Sealed("bzip2"),
            _ if sqlite::is_database(head) => Self::Database,
            _ if head.starts_with(b"\xff\xfe") || is_ascii_at(0) => Self::Utf16 { big_endian: false },
            _ if head.starts_with(b"\xfe\xff") || is_ascii_at(1) => Self::Utf16 { big_endian: true },
            _ => SEALED
                .iter()
                .find(|(magic, _)| head.starts_with(magic))
                .map_or(Self::Plain, |(_, name)| Self::Sealed(name)),
        }
    }
}

/// The format of `content`, and the content again from its start.
pub fn sniff<R: Read>(content: R) -> io::Result<(FileFormat, impl Read)> {
    judge_head(content, FileFormat::of)
}

/// The form of a value in a database.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueFormat {
    Plain,
    Zstd,
    /// It begins with hex digits, and may go on so.
    Hex,
}

/// Like [`sniff`], for a value in a database.
pub fn sniff_value<R: Read>(content: R) -> io::Result<(ValueFormat, impl Read)> {
    judge_head(content, |head| match FileFormat::of(head) {
        FileFormat::Zstd => ValueFormat::Zstd,
        _ if head.iter().all(u8::is_ascii_hexdigit) => ValueFormat::Hex,
        _ => ValueFormat::Plain,
    })
}

fn judge_head<R: Read, T>(mut content: R, judge: fn(&[u8]) -> T) -> io::Result<(T, impl Read)> {
    let mut head = Vec::with_capacity(HEAD);
    content.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
    Ok((judge(&head), Cursor::new(head).chain(content)))
}

/// A reader of UTF-16 as UTF-8, one character for each unit, so that erasing can map offsets back. Each half of a
/// surrogate pair becomes U+FFFD, which no secret holds.
pub struct Utf16Reader<R> {
    units: R,
    big_endian: bool,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> Utf16Reader<R> {
    const BATCH: u64 = 64 * 1024;

    pub fn new(units: R, big_endian: bool) -> Self {
        Self { units, big_endian, decoded: Cursor::default() }
    }
}

impl<R: Read> Read for Utf16Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            let mut bytes = Vec::new();
            self.units.by_ref().take(Self::BATCH).read_to_end(&mut bytes)?;
            let unit = if self.big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let character = |&pair| char::from_u32(unit(pair).into()).unwrap_or(char::REPLACEMENT_CHARACTER);
            let text: String = bytes.as_chunks().0.iter().map(character).collect();
            self.decoded = Cursor::new(text.into_bytes());
        }
        self.decoded.read(buffer)
    }
}
