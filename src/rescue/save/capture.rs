//! What the parts of a capture share: the account so far, and the rescue that is being made.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::base::Base;
use super::contents::{Contents, LeftOut};
use super::import::{self, TreeChanges};
use super::inspection::KnownSecrets;
use super::snapshot::SnapshotRun;
use super::{Disclosure, OnProgress, SaveRequest, sensitive};
use crate::base::host::real_path;
use crate::base::path::PathExt;
use crate::git::{GitFailure, Remote, Repository, ScratchRepository};
use crate::rescue::manifest::{self, Manifest};
use crate::work::session::SessionScope;

/// Files are stored in batches of about this size, between which the progress bar moves.
const BATCH_BYTES: u64 = 32 << 20;

/// The settings that only a rescue for a remote has, since a remote may be public.
pub struct Publication<'a> {
    /// Only what this one has is left out.
    pub remote: &'a Remote,
    pub disclosure: Disclosure,
    pub known_secrets: KnownSecrets,
}

/// The state of one save, shared by all the repositories in it.
pub struct Capture<'a> {
    pub request: &'a SaveRequest<'a>,
    pub publication: Option<&'a Publication<'a>>,
    pub snapshot: Option<SnapshotRun<'a>>,
    pub contents: Contents,
    progress: OnProgress<'a>,
    bytes_read: u64,
}

/// The rescue of one repository, in the making.
pub struct RescueDraft<'r> {
    pub scratch: ScratchRepository<'r>,
    pub author: String,
    pub manifest: Manifest,
    pub tree: TreeChanges,
    /// The commits that it must keep.
    pub tips: BTreeSet<String>,
    /// Those that it keeps whatever a remote has, and does not count as work.
    pub kept: BTreeSet<String>,
    /// The ids of the rescues in its tree.
    pub inner_bundles: Vec<String>,
}

impl<'a> Capture<'a> {
    pub fn new(request: &'a SaveRequest, publication: Option<&'a Publication>, progress: OnProgress<'a>) -> Self {
        Self { request, publication, snapshot: None, contents: Contents::default(), progress, bytes_read: 0 }
    }

    /// Without one, everything is captured.
    pub fn narrowed_to(&self) -> Option<&'a SessionScope> {
        self.publication.is_some_and(|it| !it.disclosure.is_everything).then_some(&self.request.scope)
    }

    /// From the root of the outermost repository, if it lies inside.
    pub fn shown(&self, path: &Path) -> String {
        let inside = path.strip_prefix(self.request.root()).ok();
        inside.filter(|inside| !inside.as_os_str().is_empty()).unwrap_or(path).slashed().display().to_string()
    }

    /// `name`, with the repository that it is in unless that is the outermost.
    pub fn named(&self, repository: &Repository, name: &str) -> String {
        if repository.root() == self.request.repository.root() {
            name.to_owned()
        } else {
            format!("{name} in {}", self.shown(repository.root()))
        }
    }

    pub fn leave_out(&mut self, path: &Path, reason: impl Into<String>) {
        self.contents.left_out.push(LeftOut { path: self.shown(path), reason: reason.into() });
    }

    /// Whether `repository` has the whole home folder for its worktree, and the user did not ask for it to be saved. Of what
    /// such a one does not track, only the session's files are taken.
    pub fn is_around_home(&self, repository: &Repository) -> bool {
        let home = repository.host().home().map(|home| real_path(&home));
        (self.snapshot.is_some() || repository.common_dir() != self.request.repository.common_dir())
            && home.is_some_and(|home| home.starts_with(repository.root()))
    }

    /// Whether files that may hold secrets are kept back.
    pub fn is_guarded(&self) -> bool {
        self.publication.is_some_and(|it| !it.disclosure.allows_secrets)
    }

    /// Whether `path` must not be published, in which case it is named as left out. `content` is the file that has its
    /// bytes.
    pub fn withholds(&mut self, path: &Path, content: &Path) -> bool {
        if !self.is_guarded() {
            return false;
        }
        let reason = sensitive::reason(self.shown(path).as_ref(), &sensitive::start_of(content));
        reason.inspect(|reason| self.leave_out(path, format!("{reason}; see --allow-secrets"))).is_some()
    }

    /// For each file, by its absolute path, its id or why it is left out.
    pub fn store(
        &mut self,
        scratch: &ScratchRepository,
        files: &[PathBuf],
    ) -> Result<Vec<Result<String, String>>, GitFailure> {
        let sizes: Vec<_> = files.iter().map(|file| self.size_of(file)).collect();
        let total = self.bytes_read + sizes.iter().flatten().sum::<u64>();
        let (mut ids, mut batch, mut batch_start) = (Vec::new(), Vec::new(), self.bytes_read);
        let mut readable =
            files.iter().zip(&sizes).filter_map(|(file, size)| Some((file, size.as_ref().ok()?))).peekable();
        while let Some((file, size)) = readable.next() {
            batch.push(file.clone());
            self.bytes_read += size;
            if self.bytes_read - batch_start >= BATCH_BYTES || readable.peek().is_none() {
                ids.extend(scratch.add_files(&std::mem::take(&mut batch))?);
                batch_start = self.bytes_read;
                (self.progress)(self.bytes_read, total);
            }
        }
        let mut ids = ids.into_iter();
        Ok(sizes
            .into_iter()
            .map(|size| size.and_then(|_| ids.next().ok_or_else(|| "git gave no id".to_owned())))
            .collect())
    }

    /// Or why the file cannot be stored.
    fn size_of(&self, file: &Path) -> Result<u64, String> {
        match file.metadata().map_err(|error| error.kind().to_string())? {
            found if !found.is_file() => Err("not a regular file".to_owned()),
            found if found.len() > self.request.max_file_bytes => {
                Err(format!("it has {} MiB; raise --max-file-size", found.len().div_ceil(1 << 20)))
            }
            found => File::open(file).map(|_| found.len()).map_err(|error| error.kind().to_string()),
        }
    }
}

impl<'r> RescueDraft<'r> {
    pub fn new(repository: &'r Repository, base: &Base) -> Result<Self, GitFailure> {
        Ok(Self {
            scratch: ScratchRepository::beside(repository, !base.answers.is_empty())?,
            author: import::author(repository),
            manifest: Manifest {
                afterrun_version: env!("CARGO_PKG_VERSION").to_owned(),
                saved_at: Some(Timestamp::now()),
                ..Manifest::default()
            },
            tree: TreeChanges::default(),
            tips: BTreeSet::new(),
            kept: BTreeSet::new(),
            inner_bundles: Vec::new(),
        })
    }

    /// Keeps a commit of the session's that is on no ref, on a new branch.
    pub fn keep_orphan(&mut self, id: &str) {
        let branch = manifest::branch_for(id);
        self.manifest.refs.entry(format!("refs/heads/{branch}")).or_insert_with(|| id.to_owned());
        self.manifest.orphans.push(branch);
        self.tips.insert(id.to_owned());
    }

    /// Keeps a commit that no ref would, under a ref of its own.
    pub fn keep_unnamed(&mut self, id: &str) {
        self.manifest.refs.insert(format!("refs/rescued/{id}"), id.to_owned());
        self.tips.insert(id.to_owned());
    }
}
