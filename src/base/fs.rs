//! Writing a file whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::base::host::system;
use crate::base::temporary;

/// A file that replaces its destination only when committed. Until then it has a temporary name beside it, and is
/// removed if dropped. It starts with mode 600.
pub struct AtomicFile<'a> {
    temporary: NamedTempFile,
    destination: &'a Path,
}

impl<'a> AtomicFile<'a> {
    /// `destination` is absolute, and its folder exists.
    pub fn create(destination: &'a Path) -> io::Result<Self> {
        let temporary = temporary::draft_in(destination.parent().unwrap_or(destination))?;
        Ok(Self { temporary, destination })
    }

    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    pub fn temporary_path(&self) -> &Path {
        self.temporary.path()
    }

    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.commit_unsynced()
    }

    /// For a file whose loss in a power cut does no harm, and that is written too often to wait for the disk.
    pub fn commit_unsynced(mut self) -> io::Result<()> {
        system::replace(self.temporary.path(), self.destination)?;
        self.temporary.disable_cleanup(true);
        Ok(())
    }
}

/// Writes `bytes` as an [`AtomicFile`].
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = AtomicFile::create(path)?;
    draft.file().write_all(bytes)?;
    draft.commit()
}
