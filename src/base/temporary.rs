//! Temporary files and folders that a later run can clear after a kill.
//!
//! Each has a name of one shape, and is marked while in use. The mark ends with the process, however that ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use crate::base::disk;
use crate::base::host::{self, system};

const RANDOM_LENGTH: usize = 16;
const SUFFIX: &str = ".tmp";
/// Of a folder in the temp folder.
pub const SCRATCH_PREFIX: &str = "afterrun-";
/// Of a file that is being written beside its destination.
const DRAFT_PREFIX: &str = ".afterrun-";
/// In a scratch folder, the path of a folder in which its owner has a draft.
const DRAFT_NOTE: &str = "afterrun-draft-in";

/// A private folder that is removed when dropped.
pub struct TemporaryFolder {
    folder: PathBuf,
    _lock: Option<File>,
}

/// A temporary file or folder whose owner is gone. No other run touches it while this exists.
pub struct Leftover {
    pub path: PathBuf,
    _lock: File,
}

impl TemporaryFolder {
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        loop {
            let folder = system::create_temporary_folder(&mut builder(prefix), parent)?;
            // Where folders cannot be marked, none is ever taken for a leftover.
            let mark = system::mark_folder_in_use(folder.path());
            // Another run may have claimed or cleared it before it was marked.
            let is_claimed = mark.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::ResourceBusy);
            if !is_claimed && folder.path().exists() {
                return Ok(Self { folder: folder.keep(), _lock: mark.ok() });
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Has [`clear_leftovers`] look into `folder` too, if this one is left over.
    pub fn note_draft_in(&self, folder: &Path) -> io::Result<()> {
        fs::write(self.path().join(DRAFT_NOTE), folder.as_os_str().as_encoded_bytes())
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        // What cannot be removed stays for the next run.
        let _ = system::remove_folder(&self.folder);
    }
}

/// A file with mode 600 that is removed when dropped.
pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        let draft = builder(DRAFT_PREFIX).make_in(folder, |path| system::create_new(path, 0o600))?;
        system::mark_file_in_use(draft.as_file());
        if draft.path().exists() {
            return Ok(draft);
        }
    }
}

fn builder(prefix: &str) -> Builder<'_, 'static> {
    let mut builder = Builder::new();
    builder.prefix(prefix).rand_bytes(RANDOM_LENGTH).suffix(SUFFIX);
    builder
}

impl Leftover {
    pub fn all_in(folder: &Path, prefix: &str) -> Vec<Self> {
        let mut paths = disk::list(folder).unwrap_or_default();
        paths.retain(|path| is_ours(path, prefix));
        paths.into_iter().filter_map(Self::claim).collect()
    }

    fn claim(path: PathBuf) -> Option<Self> {
        Some(Self { _lock: system::claim_unused(&path)?, path })
    }

    /// What cannot be removed stays for the next run.
    pub fn remove(self) {
        let _ = fs::remove_file(&self.path).or_else(|_| system::remove_folder(&self.path));
    }
}

fn is_ours(path: &Path, prefix: &str) -> bool {
    let random = disk::name(path).strip_prefix(prefix).and_then(|rest| rest.strip_suffix(SUFFIX)).unwrap_or_default();
    let is_private = || {
        let found = path.symlink_metadata().ok().filter(|found| !found.is_symlink());
        found.is_some_and(|found| system::permissions(&found).is_none_or(|bits| bits & 0o077 == 0))
    };
    random.len() == RANDOM_LENGTH
        && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && is_private()
        && !host::is_another_users(path)
}

/// Removes the scratch folders and drafts that killed runs left in `folder`.
pub fn clear_leftovers(folder: &Path) {
    for scratch in Leftover::all_in(folder, SCRATCH_PREFIX) {
        if let Ok(Some(noted)) = disk::read(&scratch.path.join(DRAFT_NOTE)) {
            clear_drafts(system::os_string(&noted).as_ref());
        }
        scratch.remove();
    }
    clear_drafts(folder);
}

fn clear_drafts(folder: &Path) {
    Leftover::all_in(folder, DRAFT_PREFIX).into_iter().for_each(Leftover::remove);
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_ours_and_out_of_use_is_cleared() {
        let root = tempfile::tempdir().unwrap();
        let (root, beside) = (root.path(), root.path().join("afterrun-notes"));
        fs::create_dir(&beside).unwrap();
        let in_use = (TemporaryFolder::new(root, SCRATCH_PREFIX).unwrap(), draft_in(root).unwrap());
        let mut killed = std::mem::ManuallyDrop::new(TemporaryFolder::new(root, SCRATCH_PREFIX).unwrap());
        killed.note_draft_in(&beside).unwrap();
        let (killed, lock) = (killed.path().to_owned(), killed._lock.take().unwrap());
        let (file, draft) = draft_in(&beside).unwrap().keep().unwrap();
        // A child that another test is starting may hold a copy of each for a moment.
        lock.unlock().and(file.unlock()).unwrap();
        let link = root.join("afterrun-0123456789abcdef.tmp");
        system::link(&beside, &link).unwrap();
        clear_leftovers(root);
        assert!(!killed.exists() && !draft.exists());
        assert!(in_use.0.path().exists() && in_use.1.path().exists() && link.exists());
    }
}
