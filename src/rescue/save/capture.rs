//! What the parts of a capture share: the account so far, and the rescue that is being made.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::base::Base;
use super::contents::{Contents, LeftOut};
use super::import::{self, TreeChanges};
use super::inspection::KnownSecrets;
use super::{CurrentWork, Disclosure, OnProgress, SaveRequest};
use crate::git::{GitFailure, Remote, Repository, ScratchRepository};
use crate::rescue::manifest::{self, Manifest};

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
    /// Those under a tag that no remote has. They are kept even if a branch there has them now.
    pub tagged: BTreeSet<String>,
}

impl<'a> Capture<'a> {
    pub fn new(request: &'a SaveRequest, publication: Option<&'a Publication>, progress: OnProgress<'a>) -> Self {
        Self { request, publication, contents: Contents::default(), progress, bytes_read: 0 }
    }

    /// Without one, everything is captured.
    pub fn narrowed_to(&self) -> Option<&'a CurrentWork> {
        self.publication.filter(|it| !it.disclosure.is_everything).map(|_| &self.request.current)
    }

    /// From the root of the outermost repository, if it lies inside.
    pub fn shown(&self, path: &Path) -> String {
        let inside = path.strip_prefix(self.request.repository.root()).ok();
        inside.filter(|inside| !inside.as_os_str().is_empty()).unwrap_or(path).display().to_string()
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
                version: manifest::VERSION,
                afterrun_version: env!("CARGO_PKG_VERSION").to_owned(),
                saved_at: Some(Timestamp::now()),
                ..Manifest::default()
            },
            tree: TreeChanges::default(),
            tips: BTreeSet::new(),
            tagged: BTreeSet::new(),
        })
    }

    /// Keeps a commit that no ref would, under a ref of its own.
    pub fn keep_unnamed(&mut self, id: &str) {
        self.manifest.refs.insert(format!("refs/rescued/{id}"), id.to_owned());
        self.tips.insert(id.to_owned());
    }
}
