//! Lists the files in and under the paths that a user names.

use std::collections::{HashSet, VecDeque};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::STANDARD_INPUT;
use super::coverage::{Coverage, Gap};
use crate::base::host::real_path;
use crate::base::host::system::{self, Inode};
use crate::base::path::PathExt;

/// The identity of a file or folder, which all its names share.
#[derive(PartialEq, Eq, Hash)]
pub enum FileIdentity {
    Inode(Inode),
    RealPath(PathBuf),
}

impl FileIdentity {
    pub fn of(path: &Path, metadata: &Metadata) -> Self {
        system::details(path, metadata).inode.map_or_else(|| Self::RealPath(real_path(path)), Self::Inode)
    }
}

/// The files, hidden ones too, and what was left out on the way, to be added to the scan's coverage.
pub fn walk(paths: &[PathBuf], is_login: &dyn Fn(&Path) -> bool) -> (Vec<PathBuf>, Coverage) {
    let (mut files, mut coverage) = (Vec::new(), Coverage::default());
    let mut pending = VecDeque::new();
    for path in paths {
        match path.metadata() {
            _ if *path == *STANDARD_INPUT => files.push(path.clone()),
            Ok(metadata) if metadata.is_file() || metadata.is_dir() => pending.push_back(path.clone()),
            // What was asked for by name is never passed over as if it held nothing.
            Ok(_) => coverage.unreadable.push(Gap::new(path, "it is not a regular file: pipe it in, and name `-`")),
            Err(error) => coverage.unreadable.push(Gap::new(path, error.to_string())),
        }
    }
    let mut seen = HashSet::new();
    while let Some(path) = pending.pop_front() {
        match path.metadata() {
            Ok(metadata) if !seen.insert(FileIdentity::of(&path, &metadata)) => {}
            Ok(metadata) if metadata.is_dir() => {
                if let Err(error) = queue_entries(&path, &mut pending) {
                    coverage.record_failure(&path, &error);
                }
            }
            Ok(metadata) if !metadata.is_file() => coverage.skipped.push(Gap::new(&path, "it is not a regular file")),
            Ok(_) if is_login(&path) || path.real().is_ok_and(|real| is_login(&real)) => {
                coverage.skipped.push(Gap::new(&path, "it holds an agent's own login"));
            }
            Ok(_) => files.push(path),
            Err(error) if path.is_symlink() && error.kind() != io::ErrorKind::PermissionDenied => {
                coverage.skipped.push(Gap::new(&path, "it is a link that leads nowhere"));
            }
            Err(error) => coverage.record_failure(&path, &error),
        }
    }
    (files, coverage)
}

/// Links wait until last, so that a file goes by its real name if the walk comes to that.
fn queue_entries(folder: &Path, pending: &mut VecDeque<PathBuf>) -> io::Result<()> {
    let mut entries = folder.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(std::fs::DirEntry::file_name);
    for entry in entries.iter().rev() {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            pending.push_back(entry.path());
        } else {
            pending.push_front(entry.path());
        }
    }
    Ok(())
}
