//! Finding the file that an agent means. It often gives a bare name, or a path from some other folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::case::StateCase;
use crate::activity::Machine;
use crate::activity::named_path::{NamedPath, portable};
use crate::base::disk;
use crate::base::observed::{Observed, Unknown};

const MAX_ENTRIES: usize = 200_000;

/// The project's files and folders, by name.
pub struct ProjectFiles {
    by_name: HashMap<String, Vec<PathBuf>>,
    is_complete: bool,
}

pub enum FileMatch {
    /// Where the session, or the claim itself, puts it.
    Exact(PathBuf),
    /// Only by its name, or by a pattern.
    Namesakes(Vec<PathBuf>),
    /// With the place where it was expected.
    Missing(PathBuf),
}

impl FileMatch {
    /// The files that were found.
    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Exact(path) => std::slice::from_ref(path),
            Self::Namesakes(paths) => paths,
            Self::Missing(_) => &[],
        }
    }
}

impl ProjectFiles {
    fn of(root: &Path) -> Self {
        let mut listing = Self { by_name: HashMap::new(), is_complete: true };
        let walk = walkdir::WalkDir::new(root).min_depth(1).into_iter();
        for (count, entry) in walk.filter_entry(|entry| !disk::is_generated(entry.path())).enumerate() {
            match entry {
                Ok(entry) if count < MAX_ENTRIES => {
                    listing.by_name.entry(disk::name(entry.path()).to_owned()).or_default().push(entry.into_path());
                }
                Ok(_) => return Self { is_complete: false, ..listing },
                Err(_) => listing.is_complete = false,
            }
        }
        listing
    }

    fn find(&self, pattern: &str) -> Vec<PathBuf> {
        let name = pattern.rsplit('/').next().unwrap_or(pattern);
        let (by_name, by_path) = (NamedPath::new(name), NamedPath::new(pattern));
        let mut paths: Vec<_> = match name.contains('*') {
            true => {
                self.by_name.iter().filter(|(key, _)| by_name.matches(key)).flat_map(|(_, it)| it.clone()).collect()
            }
            false => self.by_name.get(name).cloned().unwrap_or_default(),
        };
        paths.retain(|path| by_path.matches(&portable(&path.to_string_lossy())));
        paths.sort();
        paths
    }
}

/// The top of the project that the session worked in.
pub fn project_root(case: &StateCase, machine: &Machine) -> PathBuf {
    let folder = case.local_folder(machine, None);
    machine.repository_at(&folder).map_or(folder, |repository| repository.root().to_owned())
}

/// Looks for `path`. `known` is where the transcript shows it, if it does.
pub fn locate(case: &StateCase, machine: &Machine, path: &str, known: Option<&Path>) -> Observed<FileMatch> {
    let elsewhere = || Unknown(format!("{path} lies on the machine that recorded the session"));
    let local = |path: &Path| machine.local_path(case.session, path).ok_or_else(elsewhere);
    if path.contains(['$', '{', '<', '…', '?']) || path.contains("...") {
        return Err(Unknown(format!("{path} does not name one file")));
    }
    let root = project_root(case, machine);
    let is_anchored = path.starts_with(['/', '~']) || path.get(1..3) == Some(":/");
    let mut candidates = match known {
        Some(known) => vec![local(known)?],
        None if is_anchored => vec![local(path.as_ref())?],
        None => [case.shell_folder(), None].map(|folder| case.local_folder(machine, folder).join(path)).to_vec(),
    };
    // The folder of a known file may have been a worktree, merged and removed since.
    let may_be_worktree = |path: &Path| {
        path.strip_prefix(&root).map_or(true, |inside| inside.to_string_lossy().contains("worktree"))
            || case.is_mentioned_since(0, "git worktree")
    };
    let is_removed = |path: &PathBuf| path.parent().is_some_and(|folder| !folder.exists()) && may_be_worktree(path);
    let searches = known.is_none() || candidates.iter().all(is_removed);
    candidates.extend(searches.then(|| root.join(path.trim_start_matches('/'))));
    for candidate in &candidates {
        if disk::metadata(candidate)?.is_some() {
            return Ok(FileMatch::Exact(candidate.clone()));
        }
    }
    let expected = candidates.swap_remove(0);
    let mut namesakes = Vec::new();
    if let Some(folder) = expected.parent().filter(|_| path.contains('*')) {
        namesakes = disk::list(folder)?;
        let named = NamedPath::new(disk::name(&expected));
        namesakes.retain(|entry| named.matches(disk::name(entry)));
    }
    if namesakes.is_empty() && searches && !is_anchored {
        let listing = case.cache.listing.get_or_init(|| ProjectFiles::of(&root));
        namesakes = listing.find(path);
        if namesakes.is_empty() && !listing.is_complete {
            return Err(Unknown(format!("{path} was not found, but not every folder could be searched")));
        }
    }
    Ok(if namesakes.is_empty() { FileMatch::Missing(expected) } else { FileMatch::Namesakes(namesakes) })
}
