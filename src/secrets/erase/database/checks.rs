//! What must hold before a database is written to.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use super::errors::{in_use, read_only};
use crate::base::host::system;
use crate::formats::file::open_regular;
use crate::formats::sqlite;

/// SQLite would follow a link, wait on a pipe, and delete the log of an empty file.
pub fn require_plain_files(path: &Path) -> io::Result<()> {
    let is_plain = |file: &Path| file.symlink_metadata().map_or(true, |it| it.is_file());
    if !is_plain(path) || !sqlite::companion_names(path).iter().all(|file| is_plain(file)) {
        return Err(io::Error::other("it, its log or its journal is a link or not a regular file"));
    }
    let mut head = Vec::new();
    open_regular(path)?.take(100).read_to_end(&mut head)?;
    if !sqlite::is_database(&head) {
        return Err(io::Error::other("it does not begin like a database"));
    }
    Ok(())
}

pub fn require_rewritable(path: &Path) -> io::Result<()> {
    if path.metadata()?.permissions().readonly() {
        return Err(read_only());
    }
    // An idle client holds no lock unless the database has a log.
    if system::holder(path).is_some() {
        return Err(in_use());
    }
    let size = sqlite::files_of(path).iter().filter_map(|file| file.metadata().ok()).map(|it| it.len()).sum();
    require_room(size, system::free_space(path))
}

/// A vacuum writes the database twice: to its own copy, and to the log or journal.
pub fn require_room(size: u64, free: Option<u64>) -> io::Result<()> {
    let needed = size.saturating_mul(2).saturating_add(size / 16);
    let Some(free) = free.filter(|&free| free < needed) else { return Ok(()) };
    let (needed, free) = (needed.div_ceil(1 << 20), free >> 20);
    let message = format!("rewriting the database takes {needed} MiB of free disk space, and there are {free} MiB");
    Err(io::Error::new(ErrorKind::StorageFull, message))
}
