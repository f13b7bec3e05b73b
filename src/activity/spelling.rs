//! One spelling for all paths in a session's project.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::base::path::{self, PathExt, is_local};

/// The session's own spelling of its folder, to which other spellings are brought.
pub struct ProjectSpelling<'a> {
    folder: Option<&'a Path>,
    follows_links: bool,
    real_folder: OnceCell<Option<PathBuf>>,
}

impl<'a> ProjectSpelling<'a> {
    /// With `follows_links`, the disk is asked about paths that seem to lie outside `folder`.
    pub fn new(folder: Option<&'a Path>, follows_links: bool) -> Self {
        Self { folder, follows_links, real_folder: OnceCell::new() }
    }

    pub fn of(&self, path: PathBuf) -> PathBuf {
        let Some(folder) = self.folder.filter(|folder| !path.starts_with(folder)) else { return path };
        let path = path::respelled(&path, folder).unwrap_or(path);
        self.through_links(&path, folder).unwrap_or(path)
    }

    /// The same for an entry that is made or removed. If it is a link, what it leads to stays as it was.
    pub fn of_entry(&self, path: PathBuf) -> PathBuf {
        match path.parent().zip(path.file_name()).filter(|_| self.follows_links && is_local(&path) && path.is_symlink())
        {
            Some((folder, name)) => path::normalize(&self.of(folder.to_owned()).join(name)),
            None => self.of(path),
        }
    }

    fn through_links(&self, path: &Path, folder: &Path) -> Option<PathBuf> {
        if !self.follows_links || !is_local(path) || !is_local(folder) || path.starts_with(folder) {
            return None;
        }
        let real_folder = self.real_folder.get_or_init(|| folder.real().ok()).as_ref()?;
        // The file may be gone, and its folder too.
        let real = path.ancestors().find_map(|above| Some(above.real().ok()?.join(path.strip_prefix(above).ok()?)))?;
        Some(path::normalize(&folder.join(real.strip_prefix(real_folder).ok()?)))
    }
}
