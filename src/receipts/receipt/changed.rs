//! Which files differ between two recorded states.

use std::collections::{BTreeMap, BTreeSet};

use super::format::{FileVersion, GitState};
use super::places::spelled;
use crate::git::{Content, Repository};

/// The files in which two states are known to differ.
pub struct ChangedFiles {
    /// With its version in each state. `None` stands for the version in that state's commit.
    pub files: BTreeMap<String, [Option<FileVersion>; 2]>,
    /// False if other files may differ too.
    pub is_complete: bool,
}

/// Across two commits, it takes a repository that has both to name every file.
pub fn changed_files(states: [&GitState; 2], repository: Option<&Repository>) -> ChangedFiles {
    if states[0].has_content_of(states[1]) {
        return ChangedFiles { files: BTreeMap::new(), is_complete: true };
    }
    let committed = between_commits(states, repository);
    let uncommitted = states.map(GitState::uncommitted);
    let mut paths: BTreeSet<&str> = uncommitted.iter().flat_map(BTreeMap::keys).copied().collect();
    paths.extend(committed.iter().flat_map(BTreeMap::keys).map(String::as_str));
    let mut changed = ChangedFiles { files: BTreeMap::new(), is_complete: committed.is_some() };
    for path in paths {
        let in_commit = |side: usize| Some(&committed.as_ref()?.get(path)?[side]);
        let versions = [0, 1].map(|side| uncommitted[side].get(path).copied().or_else(|| in_commit(side)));
        let is_unknown = |version: &Option<&FileVersion>| match version {
            Some(version) => version.hash.known().is_none(),
            None => committed.is_none(),
        };
        if versions.iter().any(is_unknown) {
            changed.is_complete = false;
        } else if versions[0] != versions[1] {
            changed.files.insert(path.to_owned(), versions.map(Option::<&FileVersion>::cloned));
        }
    }
    changed
}

fn between_commits(
    states: [&GitState; 2],
    repository: Option<&Repository>,
) -> Option<BTreeMap<String, [FileVersion; 2]>> {
    if states[0].commit == states[1].commit {
        return Some(BTreeMap::new());
    }
    let [a, b] = states.map(GitState::valid_commit);
    let files = Content::between(repository?, [a?, b?]).ok()?;
    Some(files.into_iter().map(|(path, versions)| (spelled(&path), versions.map(FileVersion::from))).collect())
}
