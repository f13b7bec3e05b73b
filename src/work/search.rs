//! Finding repositories and files on disk. Symbolic links are not followed.

use std::path::{Path, PathBuf};

use crate::git::{holds_repository, is_git_dir, jujutsu};

#[derive(Default)]
pub struct FoundRepositories {
    /// The outermost ones, bare or not.
    pub repositories: Vec<PathBuf>,
    /// Jujutsu's, which have no `.git`.
    pub workspaces: Vec<PathBuf>,
    pub unreadable: Vec<PathBuf>,
}

/// The repositories at or under `folder`.
pub fn repositories(folder: &Path) -> FoundRepositories {
    let mut found = FoundRepositories::default();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        let Ok(entries) = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>) else {
            found.unreadable.push(folder);
            continue;
        };
        let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
        if (has(".git") && holds_repository(&folder)) || (has("HEAD") && is_git_dir(&folder)) {
            found.repositories.push(folder);
        } else {
            if has(".jj") && jujutsu::is_workspace_without_git(&folder) {
                found.workspaces.push(folder);
            }
            let folders = entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            pending.extend(folders.map(|entry| entry.path()));
        }
    }
    found.repositories.sort();
    found
}

/// Everything but folders under `folder`, relative to it. What cannot be read is listed too.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder).min_depth(1).into_iter().filter_map(|entry| match entry {
        Ok(entry) => (!entry.file_type().is_dir()).then(|| entry.into_path()),
        Err(error) => error.path().map(Path::to_owned),
    });
    paths.filter_map(|path| Some(path.strip_prefix(folder).ok()?.to_owned())).collect()
}

/// Whether this is a real folder, not a link to one.
pub fn is_folder(path: &Path) -> bool {
    // A trailing slash would make the system follow a link.
    path.components().as_path().symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
