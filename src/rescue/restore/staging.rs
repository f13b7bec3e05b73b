//! The hidden folder in which a restore is built, the moves out of it, and taking back what a killed restore left.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::require_free;
use super::site::PendingMove;
use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::host::system;
use crate::base::path::PathExt;
use crate::base::temporary::{Leftover, TemporaryFolder};

const PREFIX: &str = ".afterrun-restore-";
/// Written before the first move: the inode number of all that is to be moved, one a line.
const JOURNAL: &str = "moving";

/// Makes the hidden folder for `folder`, which must be new or empty: in it if it exists, and else above it. Also returns
/// the real path of `folder`.
pub fn begin(folder: &Path) -> Result<(TemporaryFolder, PathBuf)> {
    let exists = require_free(folder)?;
    let unwritable = |error| Error::io("write", folder, &error);
    let parent =
        if exists { folder } else { folder.ancestors().skip(1).find(|above| above.exists()).unwrap_or(folder) };
    let real_parent = parent.real().map_err(unwritable)?;
    let real = real_parent.join(folder.strip_prefix(parent).unwrap_or(folder)).components().collect();
    Ok((TemporaryFolder::new(&real_parent, PREFIX).map_err(unwritable)?, real))
}

/// The moves that put the new folder in its place. One that exists may be a mount point, or somebody's current folder,
/// so it is filled and not replaced.
pub fn moves_of(staging: &Path, main: PendingMove) -> Result<Vec<PendingMove>> {
    if staging.parent() != Some(&main.to) {
        return Ok(vec![main]);
    }
    let move_of = |entry: io::Result<fs::DirEntry>| {
        entry.map(|entry| PendingMove { from: entry.path(), to: main.to.join(entry.file_name()) })
    };
    let moves = main.from.read_dir().and_then(|entries| entries.map(move_of).collect());
    moves.map_err(|error| Error::io("write", &main.to, &error))
}

/// Has `fill` build `folder` in a hidden place, so that a failure leaves nothing. It is given that place, and another
/// for its own use.
pub fn build_aside<T>(folder: &Path, fill: impl FnOnce(&Path, &Path) -> Result<T>) -> Result<T> {
    let (staging, to) = begin(folder)?;
    let from = staging.path().join("main");
    fs::create_dir(&from).map_err(|error| Error::io("write", &from, &error))?;
    let built = fill(&from, &staging.path().join("scratch"))?;
    move_out(staging.path(), &moves_of(staging.path(), PendingMove { from, to })?)?;
    Ok(built)
}

/// Removes what killed restores left in and above `folder`, and what they had moved to `destinations`, unless that has
/// been changed since.
pub fn clear_killed(folder: &Path, destinations: &[PathBuf]) {
    for staging in folder.ancestors().flat_map(|place| Leftover::all_in(place, PREFIX)) {
        let journal = staging.path.join(JOURNAL);
        let (Ok(Some(numbers)), Some(began)) = (disk::read_text(&journal), disk::changed_at(&journal)) else {
            staging.remove();
            continue;
        };
        let mut moved = disk::list(folder).unwrap_or_default();
        moved.extend_from_slice(destinations);
        moved.retain(|path| inode_of(path).is_some_and(|inode| numbers.lines().any(|number| number == inode)));
        let is_unchanged = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
            entry.is_ok_and(|entry| disk::changed_at(entry.path()).is_some_and(|time| time <= began))
        };
        if moved.iter().flat_map(|path| WalkDir::new(path).follow_root_links(false)).all(is_unchanged) {
            // Windows moves nothing straight into a folder that is claimed.
            let back = staging.path.join("back");
            let _ = fs::create_dir(&back);
            for path in &moved {
                // What stays makes the folder not empty, which is then reported.
                let _ = fs::rename(path, back.join(inode_of(path).unwrap_or_default()));
            }
        }
        // One that was moving to another folder is needed for the retry there.
        if !moved.is_empty() || staging.path.parent() == Some(folder) || has_moved_nothing(&staging.path, &numbers) {
            staging.remove();
        }
    }
}

fn has_moved_nothing(staging: &Path, numbers: &str) -> bool {
    let still_there = WalkDir::new(staging).max_depth(2).into_iter().flatten().filter_map(|it| inode_of(it.path()));
    let still_there: Vec<_> = still_there.collect();
    numbers.lines().all(|number| still_there.iter().any(|inode| inode == number))
}

fn inode_of(path: &Path) -> Option<String> {
    Some(system::details(path, &path.symlink_metadata().ok()?).inode?.number.to_string())
}

/// Makes the moves, in order.
pub fn move_out(staging: &Path, moves: &[PendingMove]) -> Result<()> {
    let numbers: Vec<_> = moves.iter().filter_map(|it| inode_of(&it.from)).collect();
    fs::write(staging.join(JOURNAL), numbers.join("\n")).map_err(|error| Error::io("write in", staging, &error))?;
    for PendingMove { from, to } in moves {
        let moved = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(from, to));
        moved.map_err(|error| Error::io("write", to, &error))?;
    }
    Ok(())
}
