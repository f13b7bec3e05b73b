//! Work that git does not see, because of how the repository is laid out.

use std::path::{Path, PathBuf};

use super::findings::{Advisory, AdvisoryKind, Tip, TipHolder, WorkFindings};
use super::{is_disposable, shown_from};
use crate::base::text::some_of;
use crate::git::{Repository, holds_repository, is_git_dir, jujutsu};

pub const JUJUTSU_WITHOUT_GIT: &str =
    "git cannot see the files of a Jujutsu workspace that has no .git; run `jj status` and `jj log` there";

/// The commits that only Jujutsu knows to be work.
pub fn jujutsu_tips(repository: &Repository, findings: &mut WorkFindings) -> Vec<Tip> {
    let work = findings.checked("what Jujutsu holds", jujutsu::work(repository)).unwrap_or_default();
    findings.doubts.extend(work.has_unseen_files.then(|| JUJUTSU_WITHOUT_GIT.to_owned()));
    work.heads.into_iter().map(|(id, time)| Tip { holder: TipHolder::Jujutsu, id, time }).collect()
}

/// Names the files in [`Repository::folder_apart`], and returns the repositories there.
pub fn beside_git_folder(repository: &Repository, has_worktrees: bool, findings: &mut WorkFindings) -> Vec<PathBuf> {
    let Some(folder) = repository.folder_apart() else { return Vec::new() };
    let (mut repositories, mut files) = (Vec::new(), Vec::new());
    let is_passed_over = |path: &Path| {
        path == repository.git_dir()
            || path == repository.root()
            || path.strip_prefix(folder).is_ok_and(|inside| inside == ".git" || is_disposable(inside))
    };
    let mut walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|it| !is_passed_over(it.path()));
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() => files.push(shown_from(entry.path(), folder)),
            Ok(entry) if holds_repository(entry.path()) || is_git_dir(entry.path()) => {
                walk.skip_current_dir();
                repositories.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => files.extend(error.path().map(|path| shown_from(path, folder))),
        }
    }
    files.sort();
    repositories.sort();
    if repository.is_bare() && has_worktrees {
        findings.advisories.extend(Advisory::about(AdvisoryKind::IgnoredFiles, "files in no worktree", files));
    } else if !files.is_empty() {
        let setting = if repository.is_bare() { "core.bare" } else { "core.worktree" };
        findings.doubts.push(format!("{setting} keeps git from seeing {} in {}", some_of(&files), folder.display()));
    }
    repositories
}
