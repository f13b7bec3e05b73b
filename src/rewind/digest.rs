//! A digest that changes whenever a snapshot would, and that costs little more than `git status`.

use std::path::Path;
use std::time::Instant;

use sha2::{Digest, Sha256};

use crate::base::host::system;
use crate::base::text::hex;
use crate::git::{GitFailure, Repository, holds_repository, operation};
use crate::rescue::save::TIME_FOR_INNER;

pub fn of(repository: &Repository) -> Result<String, GitFailure> {
    let mut hasher = Sha256::new();
    add(&mut hasher, repository, Instant::now())?;
    Ok(hex(&hasher.finalize()))
}

fn add(hasher: &mut Sha256, repository: &Repository, began: Instant) -> Result<(), GitFailure> {
    let (root, changes) = (repository.root(), repository.changes()?);
    let refs = repository.git(["show-ref"]).optional()?;
    let shared = (root, repository.head()?, refs, repository.stashes()?, operation::files(repository)?);
    hasher.update(format!("{shared:?}"));
    if !changes.staged.is_empty() {
        let index = changes.index();
        for entry in changes.staged.iter().flat_map(|path| index.entries(path)) {
            hasher.update([entry.mode, entry.id, entry.stage].concat());
        }
    }
    let lists = [
        &changes.staged,
        &changes.modified,
        &changes.intended,
        &changes.untracked,
        &changes.hidden,
        &changes.unverified,
    ];
    for paths in lists {
        hasher.update(b"\0");
        for path in paths {
            hasher.update(format!("{path:?} {}", signature(&root.join(path))));
        }
    }
    for path in changes.gitlinks.iter().map(|gitlink| &gitlink.path).chain(&changes.nested) {
        let place = root.join(path);
        hasher.update(place.as_os_str().as_encoded_bytes());
        // One that cannot be read is named as left out by the snapshot, and another worktree is no part of it.
        if began.elapsed() < TIME_FOR_INNER
            && holds_repository(&place)
            && let Ok(inner) = repository.open(&place)
            && inner.root() == place
            && inner.common_dir() != repository.common_dir()
        {
            let _ = add(hasher, &inner, began);
        }
    }
    Ok(())
}

/// As git does, this trusts a file whose size and times are the same. `cp -p` sets all of them but that of the last change.
fn signature(file: &Path) -> String {
    let Ok(found) = file.symlink_metadata() else { return String::new() };
    let times = (found.modified().ok(), found.created().ok(), system::details(file, &found).changed);
    format!("{:?}", (found.len(), times, found.permissions()))
}
