//! The hidden folder in which a restore is built, the moves out of it, and taking back what a killed restore left.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::site::PendingMove;
use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::host::system;
use crate::base::temporary::{Leftover, TemporaryFolder};

const PREFIX: &str = ".afterrun-restore-";
/// Written before the first move: the inode number of all that is to be moved, one a line.
const JOURNAL: &str = "moving";

pub fn create(parent: &Path) -> io::Result<TemporaryFolder> {
    TemporaryFolder::new(parent, PREFIX)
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
            for path in &moved {
                // What stays makes the folder not empty, which is then reported.
                let _ = fs::rename(path, staging.path.join(format!("back-{}", inode_of(path).unwrap_or_default())));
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
    Some(system::inode(&path.symlink_metadata().ok()?)?.number.to_string())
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
