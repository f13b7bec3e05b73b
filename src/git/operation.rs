//! An unfinished merge, rebase or the like, and the files in which git keeps it.

use std::collections::BTreeMap;

use super::{GitFailure, Repository};

/// What an unfinished operation leaves in the git folder. The first that is there names it.
const MARKERS: &[(&str, &str)] = &[
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("rebase-merge", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("MERGE_AUTOSTASH", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];
/// With reftable, these are refs and not files.
const REFS: &[&str] = &[
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "ORIG_HEAD",
    "MERGE_AUTOSTASH",
    "BISECT_HEAD",
    "BISECT_EXPECTED_REV",
];
const FILES: &[&str] = &[
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "SQUASH_MSG",
    "BISECT_LOG",
    "BISECT_START",
    "BISECT_TERMS",
    "BISECT_NAMES",
    "BISECT_ANCESTORS_OK",
    "BISECT_FIRST_PARENT",
];
const FOLDERS: &[&str] = &["rebase-apply", "rebase-merge", "sequencer"];

/// By the name of its git command.
pub fn in_progress(repository: &Repository) -> Result<Option<&'static str>, GitFailure> {
    for &(marker, operation) in MARKERS {
        if repository.git_dir().join(marker).exists() || as_ref(repository, marker)?.is_some() {
            return Ok(Some(operation));
        }
    }
    Ok(None)
}

/// The content of each, by its path in the git folder. Empty if no operation is in progress.
pub fn files(repository: &Repository) -> Result<BTreeMap<String, Vec<u8>>, GitFailure> {
    let mut files = BTreeMap::new();
    if in_progress(repository)?.is_none() {
        return Ok(files);
    }
    let mut names: Vec<_> = REFS.iter().chain(FILES).map(|&name| name.to_owned()).collect();
    for folder in FOLDERS {
        let entries = repository.git_dir().join(folder).read_dir().into_iter().flatten().flatten();
        names.extend(entries.map(|entry| format!("{folder}/{}", entry.file_name().display())));
    }
    for name in names {
        let path = repository.git_dir().join(&name);
        if path.is_file() {
            let unreadable = |error| GitFailure::Io(format!("cannot read {}: {error}", path.display()));
            files.insert(name, std::fs::read(&path).map_err(unreadable)?);
        } else if let Some(id) = as_ref(repository, &name)? {
            files.insert(name, format!("{id}\n").into_bytes());
        }
    }
    Ok(files)
}

/// Whether [`files`] could have given this name.
pub fn is_state_file(name: &str) -> bool {
    match name.split_once('/') {
        Some((folder, file)) => FOLDERS.contains(&folder) && !file.contains('/'),
        None => REFS.contains(&name) || FILES.contains(&name),
    }
}

fn as_ref(repository: &Repository, name: &str) -> Result<Option<String>, GitFailure> {
    let has_reftable = repository.config().value("extensions.refstorage") == Some("reftable");
    if has_reftable && REFS.contains(&name) { repository.commit_id(name) } else { Ok(None) }
}
