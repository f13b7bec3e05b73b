//! Writes edits into the file itself, so that a client which holds it open loses nothing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::edit::{self, MarkerEdit};
use super::target::{self, LockedFile};

/// Longer than any value. A kill can divide a write between two pages, so writes are kept short.
const MAX_WRITE_LENGTH: u64 = 32 << 10;

/// All rows of a value go in one write, so that a kill leaves it whole or gone. The writes go from the end to the
/// start, because a value is recognised by what precedes it: a key's header, or the start of a base64 text.
pub fn write(target: &LockedFile, mut file: &File, edits: &[MarkerEdit]) -> io::Result<()> {
    target::require_within_size_limit(edits.last().map_or(0, MarkerEdit::end))?;
    let modified = target.metadata.modified()?;
    // Only the owner may set the time, so find that out first.
    file.set_modified(modified)?;
    let outcome = batches(edits).try_for_each(|batch| {
        target.require_unchanged()?;
        let written = write_at_once(&mut file, batch);
        written.and(file.set_modified(modified))
    });
    outcome.and(file.sync_all())
}

/// The edits that are written together, last first.
pub(super) fn batches(mut edits: &[MarkerEdit]) -> impl Iterator<Item = &[MarkerEdit]> {
    std::iter::from_fn(move || {
        let end = edits.last()?.end();
        let first = edits.iter().rposition(|edit| !edit.continues || end - edit.start > MAX_WRITE_LENGTH);
        edits.split_off(first.unwrap_or(0)..)
    })
}

pub(super) fn write_at_once(file: &mut (impl Read + Write + Seek), batch: &[MarkerEdit]) -> io::Result<()> {
    let Some((start, end)) = batch.first().zip(batch.last()).map(|(first, last)| (first.start, last.end())) else {
        return Ok(());
    };
    let mut original = vec![0; (end - start) as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut original)?;
    let mut edited = original.clone();
    edit::apply(batch, &mut edited, start);
    file.seek(SeekFrom::Start(start))?;
    let written = file.write(&edited)?;
    if written < edited.len() {
        // A file system that copies on write has run out of room. Half a value could not be found again.
        file.seek(SeekFrom::Start(start))?;
        file.write_all(&original[..written])?;
        return Err(io::ErrorKind::StorageFull.into());
    }
    Ok(())
}
