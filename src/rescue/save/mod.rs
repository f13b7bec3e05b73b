//! Capturing a repository as one commit, without writing to it, and getting that commit into a file or to a remote.

mod base;
mod capture;
mod commit;
mod contents;
mod file;
mod history;
mod import;
mod includes;
mod inspection;
mod push;
mod report;
mod walk;
mod worktree;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub use self::file::{to_file, to_stream};
pub use self::push::{PreparedPush, silence_of, target};
pub use self::report::SaveReport;
use crate::activity::Machine;
use crate::agents::session::Session;
use crate::base::error::Error;
use crate::base::host::interrupt;
use crate::git::{GitFailure, Repository};
use crate::work;

/// The user's choice of what to save, wherever it is to go.
pub struct SaveRequest<'a> {
    pub repository: &'a Repository,
    /// Leave out nothing that a remote has.
    pub is_full: bool,
    pub max_file_bytes: u64,
    /// Ignored and outside files and folders, by their real paths.
    pub includes: Vec<PathBuf>,
    pub current: CurrentWork,
    /// Scrubbed copies of a session, each with its name.
    pub session_files: Vec<(String, PathBuf)>,
}

/// The facts that decide what counts as current work, beside this worktree's.
#[derive(Default)]
pub struct CurrentWork {
    session_start: Option<Timestamp>,
    /// By their real paths.
    files_written: Vec<PathBuf>,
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

impl CurrentWork {
    pub fn of(session: &Session, repository: &Repository) -> Self {
        let machine = Machine::new(repository.host(), Some(repository), true);
        let real = |path: &Path| machine.local_path(Some(session), path)?.canonicalize().ok();
        let files_written = session.files_written().iter().filter_map(|path| real(path)).collect();
        Self { session_start: session.started, files_written }
    }
}

impl SaveRequest<'_> {
    /// The ignored and outside files that the session wrote, and that are not included.
    pub fn offered(&self) -> Vec<PathBuf> {
        let unseen = work::unseen_by_git(self.repository, &self.current.files_written).into_iter();
        unseen.filter(|file| !self.includes.iter().any(|include| file.starts_with(include))).collect()
    }

    /// Those files as the user would type them.
    pub fn offered_names(&self) -> Vec<String> {
        let cwd = self.repository.host().cwd();
        self.offered().iter().map(|file| file.strip_prefix(cwd).unwrap_or(file).display().to_string()).collect()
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
