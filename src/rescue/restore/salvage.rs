//! Turns a rescue whose base is gone into one that needs none, and says what that has cost.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files::TreeEntry;
use super::mend::MendedObjects;
use super::unpacked::Unpacked;
use crate::base::text::some_of;
use crate::git::{GitFailure, Repository, missing_among};
use crate::rescue::manifest::{self, Manifest, list};

/// `held` are the trees, commits and tags that the rescue brought. Returns it with a line for each thing that is lost.
pub fn salvage(
    repository: Repository,
    mut manifest: Manifest,
    commit: &str,
    held: &[String],
) -> Result<(Unpacked, Vec<String>), GitFailure> {
    let (mended, mut lost) = (MendedObjects::make(&repository, held)?, Vec::new());
    let mut gone: Vec<_> = mended.lost_paths(commit).into_iter().filter(|path| is_users_file(path)).collect();
    for files in manifest.worktrees.iter().filter_map(|worktree| worktree.files.as_ref()) {
        gone.extend(mended.lost_paths(files));
    }
    if !gone.is_empty() {
        let names = BTreeSet::from_iter(gone.iter().map(|path| path.display().to_string()));
        lost.push(format!("files whose content only that history had: {}", some_of(&Vec::from_iter(names))));
    }
    let mut entries = TreeEntry::all(&repository, mended.new_id(commit))?;
    let dropped: Vec<_> = entries.extract_if(.., |entry| may_name_what_is_lost(&entry.path)).collect();
    if dropped.iter().any(|entry| entry.path.iter().nth(2).is_some_and(|part| part == "git")) {
        lost.push("the unfinished operation; its commits are on branches that begin with rescued-".to_owned());
        give_branches_to_unnamed(&mut manifest, &mended.parents(commit));
    }
    // Without its first parent, git would not take it for a stash.
    for (number, stash) in std::mem::take(&mut manifest.stashes).into_iter().enumerate() {
        if mended.new_id(&stash.id) == stash.id && held.contains(&stash.id) {
            manifest.stashes.push(stash);
        } else {
            lost.push(format!("stash@{{{number}}} as a stash; it is the branch rescued-stash-{number}"));
            manifest.refs.insert(format!("refs/heads/rescued-stash-{number}"), stash.id);
        }
    }
    rename_objects(&repository, &mut manifest, &mended)?;
    Ok((Unpacked { repository, manifest, entries }, lost))
}

/// Among the paths of a rescue's own tree.
fn is_users_file(path: &Path) -> bool {
    path.starts_with("outside") || path.iter().nth(2).is_some_and(|part| part == "ignored")
}

/// An operation's files name commits, and the lists name entries of the index.
fn may_name_what_is_lost(path: &Path) -> bool {
    let own: PathBuf = path.iter().skip(2).collect();
    let is_kept = ["ignored", list::PERMISSIONS, "git/info"].iter().any(|kept| own.starts_with(kept));
    path.starts_with("worktrees") && !is_kept
}

/// Those of `tips` that only an operation kept, such as its autostash.
fn give_branches_to_unnamed(manifest: &mut Manifest, tips: &[&str]) {
    let of_worktrees = manifest.worktrees.iter().flat_map(|it| [&it.commit, &it.files]).flatten();
    let of_stashes = manifest.stashes.iter().map(|stash| &stash.id);
    let named: BTreeSet<_> = manifest.refs.values().chain(of_worktrees).chain(of_stashes).cloned().collect();
    for &id in tips.iter().filter(|id| !named.contains(**id)) {
        manifest.refs.insert(format!("refs/heads/{}", manifest::branch_for(id)), id.to_owned());
    }
}

/// A shared ref to what is missing stays, to be reported when the refs are made.
fn rename_objects(repository: &Repository, manifest: &mut Manifest, mended: &MendedObjects) -> Result<(), GitFailure> {
    let rename = |id: &mut String| *id = mended.new_id(id).to_owned();
    manifest.refs.values_mut().for_each(rename);
    for worktree in &mut manifest.worktrees {
        let ids = [&mut worktree.commit, &mut worktree.index, &mut worktree.files].into_iter().flatten();
        ids.chain(worktree.refs.values_mut()).for_each(rename);
        let missing =
            missing_among(repository.git(["cat-file"]), worktree.commit.iter().chain(worktree.refs.values()))?;
        worktree.commit.take_if(|id| missing.contains(id));
        worktree.refs.retain(|_, id| !missing.contains(id));
    }
    Ok(())
}
