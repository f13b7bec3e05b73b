//! The file to be changed, and the reasons to leave it alone.

use std::fs::{File, Metadata, TryLockError};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::base::host::system::{self, FileDetails, Inode};

/// A regular file, reached by its own name and locked against another scrub.
pub struct LockedFile<'a> {
    pub path: &'a Path,
    pub file: File,
    /// As it was before it was read.
    pub metadata: Metadata,
    stamp: WriteStamp,
}

impl<'a> LockedFile<'a> {
    pub fn open(path: &'a Path) -> io::Result<Self> {
        let file = open_unlinked(path, false)?;
        // Some file systems have no locks, and on Windows this one would keep out our own writes.
        if !system::IS_WINDOWS && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, "another program has locked it"));
        }
        let target = Self { path, metadata: file.metadata()?, stamp: WriteStamp::of(&file)?, file };
        target.require_unchanged()?;
        Ok(target)
    }

    pub fn writable(&self) -> io::Result<File> {
        // The system would let root write all the same.
        if self.metadata.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        let file = open_unlinked(self.path, true)?;
        self.stamp.require(&WriteStamp::of(&file)?)?;
        Ok(file)
    }

    pub fn require_unchanged(&self) -> io::Result<()> {
        let now = self.path.symlink_metadata()?;
        self.stamp.require(&WriteStamp::new(&now, system::details(self.path, &now))?)
    }

    /// Puts `draft` in its place.
    pub fn replace_with(self, draft: &Path) -> io::Result<()> {
        self.require_unchanged()?;
        let path = self.path;
        // Not every file system of Windows replaces a file that is open, and there is no lock to keep.
        let _locked = (!system::IS_WINDOWS).then_some(self);
        system::replace(draft, path)
    }
}

impl Drop for LockedFile<'_> {
    fn drop(&mut self) {
        // Closing is not enough while another thread is starting a program, which shares the lock until it runs.
        let _ = self.file.unlock();
    }
}

fn open_unlinked(path: &Path, is_writable: bool) -> io::Result<File> {
    match path.symlink_metadata()?.file_type() {
        kind if kind.is_symlink() => return Err(io::Error::other("it is a symbolic link")),
        kind if !kind.is_file() => return Err(io::Error::other("it is not a regular file")),
        _ => {}
    }
    // The path may have become a link or a pipe since the check.
    system::opening_without_wait_or_link().read(true).write(is_writable).open(path)
}

/// The metadata that changes when a file is written, replaced or linked.
#[derive(PartialEq)]
pub struct WriteStamp {
    length: u64,
    modified: SystemTime,
    inode: Option<Inode>,
    hard_links: Option<u64>,
}

impl WriteStamp {
    pub fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Self::new(&metadata, system::details_of_open(file, &metadata))
    }

    fn new(metadata: &Metadata, FileDetails { inode, hard_links, .. }: FileDetails) -> io::Result<Self> {
        Ok(Self { length: metadata.len(), modified: metadata.modified()?, inode, hard_links })
    }

    pub fn require(&self, now: &Self) -> io::Result<()> {
        if self == now { Ok(()) } else { Err(io::Error::other("another program is changing it")) }
    }
}

/// Refuses to write up to `end` if the system would answer by killing the process.
pub fn require_within_size_limit(end: u64) -> io::Result<()> {
    match system::file_size_limit() {
        Some(limit) if end > limit => {
            Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than `ulimit -f` allows to write"))
        }
        _ => Ok(()),
    }
}
