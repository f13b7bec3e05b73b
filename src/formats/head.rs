//! The first bytes of a file, by which its format is told whatever its name.

use std::io::{self, Read};
use std::path::Path;

use super::{file, sqlite};

/// Enough for the mark with which a database begins.
pub const SHORT: u64 = 16;

/// Up to `length` bytes of the content, decompressed.
pub fn read(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    take(file::open(path)?, length)
}

/// A compressed database is none, since it cannot be opened.
pub fn is_database(path: &Path) -> io::Result<bool> {
    Ok(sqlite::is_database(&take(file::open_regular(path)?, SHORT)?))
}

fn take(source: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(length).read_to_end(&mut head)?;
    Ok(head)
}
