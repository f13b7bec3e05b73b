//! Capturing a repository as one commit, without writing to it, and getting that commit into a file or to a remote.

mod base;
mod capture;
mod commit;
mod contents;
mod file;
mod finish;
mod history;
mod import;
mod includes;
mod inspection;
mod push;
mod report;
mod sensitive;
mod snapshot;
mod walk;
mod worktree;

use std::path::{Path, PathBuf};

pub use self::base::HistoryExtent;
pub use self::file::{to_file, to_stream};
pub use self::inspection::KnownSecrets;
pub use self::push::{PreparedPush, silence_of, target};
pub use self::report::SaveReport;
pub use self::snapshot::{TIME_FOR_INNER, to_snapshot};
use crate::base::error::{Error, Result};
use crate::base::host::{Host, interrupt, real_path};
use crate::base::path::PathExt;
use crate::git::{Git, GitFailure, Repository};
use crate::work;
use crate::work::session::SessionScope;

/// The user's choice of what to save, wherever it is to go.
pub struct SaveRequest<'a> {
    pub repository: &'a Repository,
    /// The current folder is in no repository, and `repository` is an empty one from [`stand_in`].
    pub is_plain_folder: bool,
    pub extent: HistoryExtent,
    pub max_file_bytes: u64,
    /// Ignored and outside files and folders, by their real paths.
    pub includes: Vec<PathBuf>,
    /// A file takes all of it. A push takes none, but tells current work by it.
    pub scope: SessionScope,
    /// Scrubbed copies of a session, each with its name.
    pub session_files: Vec<(String, PathBuf)>,
}

/// The user's choice of what a push may publish.
#[derive(Clone, Copy)]
pub struct Disclosure {
    /// Not only the current work.
    pub is_everything: bool,
    pub allows_secrets: bool,
}

/// A callback that takes the bytes read so far and in all.
type OnProgress<'a> = &'a dyn Fn(u64, u64);

/// Makes an empty repository in `folder`, to carry work that lies in none.
pub fn stand_in(host: &Host, folder: &Path) -> Result<Repository> {
    Git::in_folder(host, folder)?.args(["init", "--quiet", "--template="]).bytes().map_err(failed)?;
    Repository::require(host, folder, "set TMPDIR to another folder")
}

impl SaveRequest<'_> {
    /// The folder that `restore` rebuilds as the new one.
    fn root(&self) -> &Path {
        if self.is_plain_folder { self.repository.host().cwd() } else { self.repository.root() }
    }

    fn is_included(&self, file: &Path) -> bool {
        self.includes.iter().any(|include| file.starts_with(include))
    }

    /// Includes the session's loose files, but for those outside the repository that are secret by name.
    pub fn include_loose_files(&mut self) {
        let is_secret = |file: &Path| {
            !file.starts_with(self.repository.root())
                && [file, &real_path(file)].into_iter().any(sensitive::is_secret_by_name)
        };
        self.includes.extend(self.scope.loose_files.iter().filter(|file| !is_secret(file)).cloned());
    }

    /// Takes them out of the scope, which a push reports as still at risk.
    pub fn forget_included_loose_files(&mut self) {
        self.scope.loose_files.retain(|file| !self.includes.iter().any(|include| file.starts_with(include)));
    }

    /// The ignored and outside files that the session wrote, and that are not included.
    pub fn offered(&self) -> Vec<PathBuf> {
        let mut unseen = work::unseen_by_git(self.repository, &self.scope.files_written);
        let others = &self.scope.other_repositories;
        unseen.retain(|file| !self.is_included(file) && others.iter().all(|it| !it.files_written.contains(file)));
        Vec::from_iter(unseen)
    }

    /// Those files as the user would type them.
    pub fn offered_names(&self) -> Vec<String> {
        let cwd = self.repository.host().cwd();
        self.offered()
            .iter()
            .map(|file| file.strip_prefix(cwd).unwrap_or(file).slashed().display().to_string())
            .collect()
    }
}

fn failed(failure: GitFailure) -> Error {
    if interrupt::is_requested() {
        return Error::new("it was interrupted, and nothing was saved", "run it again");
    }
    let next =
        "fix that and try again; a full temp folder needs TMPDIR set to another, and a damaged repository a plain copy";
    Error::new(format!("cannot make the rescue: {failure}"), next)
}
