//! What can be told from git's own files, without running it.

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::command::path_from;

/// Whether `folder` has a `.git` that is meant as one. Some tools leave empty ones as markers.
pub fn holds_repository(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.metadata().is_ok_and(|metadata| match metadata.is_dir() {
        true => ["objects", "HEAD"].iter().any(|name| dot_git.join(name).try_exists().unwrap_or(true)),
        false => metadata.is_file() && metadata.len() > 0,
    })
}

/// The nearest folder, at or above `folder`, that holds a repository.
pub fn root_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| holds_repository(folder))
}

/// Whether `folder` is itself a git folder, such as a bare repository.
pub fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}

/// Where the worktree that a folder under `.git/worktrees` describes was last seen.
pub(super) fn linked_worktree(git_dir: &Path) -> Option<PathBuf> {
    let pointer = read_small(&git_dir.join("gitdir"))?;
    git_dir.join(path_from(pointer.trim_ascii_end())).parent().map(Path::to_owned)
}

/// One of git's own small files. Anything else in its place, such as a FIFO, is not opened.
pub(super) fn read_small(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() < 1 << 24)?;
    std::fs::read(path).ok()
}

/// Whether the repository whose root is `folder` may have refs that begin with `prefix`. It starts no program, so it
/// can be asked about every project.
pub fn may_have_refs(folder: &Path, prefix: &str) -> bool {
    let shared = common_dir(folder);
    let has = |name| shared.join(name).exists();
    let is_packed = || read_small(&shared.join("packed-refs")).map(|it| memmem::find(&it, prefix.as_bytes()).is_some());
    has(prefix) || has("reftable") || has("packed-refs") && is_packed().unwrap_or(true)
}

/// The settings file of the repository around `folder`, as it is written.
pub fn own_config(folder: &Path) -> Option<Vec<u8>> {
    read_small(&common_dir(root_around(folder)?).join("config"))
}

/// Where the `.git` in `folder` leads.
pub(super) fn git_dir_of(folder: &Path) -> PathBuf {
    follow(folder, ".git", "gitdir: ").unwrap_or_else(|| folder.join(".git"))
}

/// The path that a file in `base` holds after `label`.
fn follow(base: &Path, file: &str, label: &str) -> Option<PathBuf> {
    Some(base.join(path_from(read_small(&base.join(file))?.trim_ascii_end().strip_prefix(label.as_bytes())?)))
}

/// The git folder that the worktrees of the repository whose root is `folder` share.
fn common_dir(folder: &Path) -> PathBuf {
    let git_dir = git_dir_of(folder);
    follow(&git_dir, "commondir", "").unwrap_or(git_dir)
}
