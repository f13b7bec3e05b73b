//! The user's projects, in which some clients keep their history.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{Catalog, readers};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::git;

/// The folders in which sessions began, as recorded: they may be gone, or on another machine.
pub fn project_folders(host: &Host) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for (_, format) in readers() {
        let mut catalog = Catalog::default();
        format.discover(host, &mut catalog);
        folders.extend(catalog.sessions.iter().filter_map(|stored| format.opening(stored).ok()??.cwd));
    }
    folders
}

/// Every folder that is known to belong to a project: from the current one, and from where any session began.
pub(super) fn all(host: &Host) -> Vec<PathBuf> {
    with_sessions_in(host, &project_folders(host))
}

/// The same, given the [`project_folders`].
pub(super) fn with_sessions_in(host: &Host, folders: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    around(std::iter::once(host.cwd()).chain(folders.iter().map(PathBuf::as_path)))
}

/// Each of `folders` that exists, and those above it up to its repository's root. None comes twice.
pub(super) fn around<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Vec<PathBuf> {
    let (mut projects, mut seen) = (Vec::new(), HashSet::new());
    for folder in folders.into_iter().filter(|folder| folder.is_absolute() && folder.is_dir()) {
        let depth = folder.ancestors().position(git::holds_repository).unwrap_or(0);
        let is_new = |folder: &&Path| folder.real().is_ok_and(|real| seen.insert(real));
        projects.extend(folder.ancestors().take(depth + 1).filter(is_new).map(Path::to_owned));
    }
    projects
}
