//! Reading a git repository without writing to it, and without running any program that its configuration names.

mod blob;
mod changes;
mod command;
mod committed;
mod config;
mod content;
mod discovery;
mod graph;
mod ids;
mod index;
pub mod jujutsu;
mod layout;
pub mod lfs;
pub mod mode;
mod objects;
pub mod operation;
mod own_host;
pub mod patches;
mod refs;
mod remote;
mod scratch;
mod shallow;
mod side_by_side;
mod status;
mod survey;
mod times;
mod transport;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

pub use self::changes::{Changes, IndexEntry};
pub use self::command::{Git, GitFailure, UNHURRIED, path_bytes, path_from, quoted};
pub use self::committed::CommittedFile;
pub use self::config::Config;
pub use self::content::{BlobVersion, Content, ContentOptions};
pub use self::graph::{Ancestry, CommitGraph};
pub use self::ids::{commits_among, each_object, is_object_id, missing_among};
pub use self::index::{Index, IndexRecord};
pub use self::layout::{holds_repository, is_git_dir, may_have_refs, own_config, root_around};
pub use self::objects::{Object, Objects};
pub use self::refs::{Head, Ref, Stash, Worktree};
pub use self::remote::{Remote, RemoteLocation, without_credentials, without_password};
pub use self::scratch::ScratchRepository;
pub use self::side_by_side::side_by_side;
pub use self::survey::{RemoteAnswer, RemoteSurvey};
use crate::base::host::Host;

/// Where rescues go on a remote, and their name in a bundle.
pub const RESCUE_REFS: &str = "refs/rescue/";
/// Where a rescue goes on a remote that takes nothing but branches.
pub const RESCUE_BRANCHES: &str = "refs/heads/afterrun-rescue/";

const LOCAL_DEADLINE: Duration = Duration::from_secs(120);
const REMOTE_DEADLINE: Duration = Duration::from_secs(15);

/// One worktree of a repository, or a bare repository. It remembers the state of the files and what the remotes said,
/// so share one value between the parts of a report.
pub struct Repository {
    host: Host,
    program: PathBuf,
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    is_bare: bool,
    /// Whether git must be told the git folder and the root, because it would not find both from the root.
    is_pinned: bool,
    folder_apart: Option<PathBuf>,
    config: Config,
    deadline: Option<Duration>,
    /// The start of a deadline that its remotes share with those of other repositories.
    asked_since: OnceLock<Instant>,
    changes: OnceLock<Result<Changes, GitFailure>>,
    survey: OnceLock<RemoteSurvey>,
}

impl Repository {
    /// Replaces the time that each git command is given, remote or local.
    pub fn with_deadline(mut self, deadline: Option<Duration>) -> Self {
        self.deadline = deadline;
        self
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The top of the worktree, or the folder of a bare repository.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub fn is_bare(&self) -> bool {
        self.is_bare
    }

    /// The folder whose `.git` leads here, if it is not the worktree, so that git does not look at its files.
    pub fn folder_apart(&self) -> Option<&Path> {
        self.folder_apart.as_deref()
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn is_sha256(&self) -> bool {
        self.config.value("extensions.objectformat") == Some("sha256")
    }

    /// A git command in the root, which cannot reach a remote.
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let git = Git::new(&self.host, &self.program, &self.root, self.deadline.unwrap_or(LOCAL_DEADLINE)).hardened();
        let git = if self.is_pinned { git.pinned(&self.git_dir, &self.root) } else { git };
        // The user's own filters go too: that of LFS writes into the repository.
        self.config.filter_keys().into_iter().fold(git, |git, key| git.setting(key, "")).args(args)
    }

    /// A git command for another git folder, with the time that a remote is given.
    fn git_in(&self, git_dir: &Path) -> Git {
        Git::new(&self.host, &self.program, git_dir, self.patience()).hardened().env("GIT_DIR", git_dir)
    }

    /// What differs between HEAD, the index and the files. Read once.
    pub fn changes(&self) -> Result<&Changes, GitFailure> {
        self.changes.get_or_init(|| Changes::read(self)).as_ref().map_err(GitFailure::clone)
    }

    /// What the remotes hold now. They are asked once, at the first call.
    pub fn survey(&self) -> &RemoteSurvey {
        self.survey.get_or_init(|| RemoteSurvey::take(self))
    }
}
