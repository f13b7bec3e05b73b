//! The content id: one hash for all that `git add --all` would store, worked out without storing anything.
//!
//! It is the SHA-256 of what `git ls-tree -r -z` prints for a commit with that content.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::changes::Changes;
use super::command::{Git, GitFailure, path_from, quoted, records};
use super::index::Index;
use super::mode::{self, FILE, GITLINK, GONE, LINK, PROGRAM};
use super::{Repository, blob, holds_repository};
use crate::base::text::hex;

/// The uncommitted files of a worktree, and one id for all its content. Paths are relative to the root, with `/`.
pub struct Content {
    /// Or why it cannot be told.
    pub id: Result<String, String>,
    pub staged: BTreeMap<PathBuf, BlobVersion>,
    pub modified: BTreeMap<PathBuf, BlobVersion>,
    pub untracked: BTreeMap<PathBuf, BlobVersion>,
}

/// A file's mode and blob id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BlobVersion {
    /// As git writes it.
    pub mode: String,
    /// Empty for a deleted file. For an inner repository with changes: its commit, `+`, and its content id.
    pub id: Result<String, String>,
}

#[derive(Clone, Copy)]
pub struct ContentOptions<'a> {
    /// Read every file, and not only those whose size or time has changed.
    pub hashes_everything: bool,
    /// Whether to pass over an untracked file, given by its absolute path.
    pub is_left_out: &'a dyn Fn(&Path) -> bool,
}

/// A function that gives for each file its id, or why it has none.
pub type Hasher<'a> = &'a mut dyn FnMut(&[PathBuf]) -> Result<Vec<Result<String, String>>, GitFailure>;

impl BlobVersion {
    fn new(mode: &str, id: Result<String, String>) -> Self {
        Self { mode: mode.to_owned(), id }
    }

    fn gone() -> Self {
        Self::new(GONE, Ok(String::new()))
    }

    fn in_index(index: &Index, path: &Path) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let record = index.entries(path).first();
        record.map_or_else(Self::gone, |record| Self { mode: text(record.mode), id: Ok(text(record.id)) })
    }
}

impl Content {
    pub fn read(repository: &Repository, options: ContentOptions) -> Result<Self, GitFailure> {
        let changes = repository.changes()?;
        let index = changes.index();
        let edited = changes.modified.iter().chain(&changes.hidden).chain(&changes.unverified);
        let edited: BTreeSet<_> = edited.cloned().collect();
        let mut doubted: BTreeSet<_> = changes.gitlinks.iter().map(|gitlink| gitlink.path.clone()).collect();
        if options.hashes_everything {
            let is_on_disk = |path: &PathBuf| repository.root().join(path).symlink_metadata().is_ok();
            doubted.extend(index.records.iter().map(|record| path_from(record.path)).filter(is_on_disk));
        }
        let disk = WorktreeReader { repository, index: &index, options };
        let hash = &mut |files: &[PathBuf]| blob::of_files(repository, files);
        let mut modified = disk.versions(&edited | &doubted, hash)?;
        modified.retain(|path, version| edited.contains(path) || *version != BlobVersion::in_index(&index, path));
        let untracked = disk.versions(disk.new_paths(changes)?, hash)?;
        let staged = changes.staged.iter().map(|path| (path.clone(), BlobVersion::in_index(&index, path))).collect();
        let id = match changes.unreadable.first() {
            Some(folder) => Err(format!("cannot look inside {}", folder.display())),
            None => index.id_with(modified.iter().chain(&untracked)),
        };
        Ok(Self { id, staged, modified, untracked })
    }

    /// These paths byte for byte, with no filter or line-ending rule.
    pub fn unfiltered(
        repository: &Repository,
        paths: impl IntoIterator<Item = PathBuf>,
    ) -> Result<BTreeMap<PathBuf, BlobVersion>, GitFailure> {
        Self::unfiltered_with(repository, paths, &mut |files| {
            let hash = repository.git(["hash-object", "--no-filters", "--stdin-paths"]);
            let ids = hash.input_lines(files.iter().map(|file| quoted(file))).lines()?;
            Ok(ids.into_iter().map(Ok).collect())
        })
    }

    /// Like [`Self::unfiltered`], with the ids that `hash` gives. It is given absolute paths.
    pub fn unfiltered_with(
        repository: &Repository,
        paths: impl IntoIterator<Item = PathBuf>,
        hash: Hasher,
    ) -> Result<BTreeMap<PathBuf, BlobVersion>, GitFailure> {
        let options = ContentOptions { hashes_everything: false, is_left_out: &|_| false };
        let disk = WorktreeReader { repository, index: &repository.changes()?.index(), options };
        disk.versions(paths.into_iter().collect(), &mut |files| {
            hash(&files.iter().map(|file| repository.root().join(file)).collect::<Vec<_>>())
        })
    }

    /// `ls_tree` is a `git ls-tree` without options.
    pub fn id_of_commit(ls_tree: Git, commit: &str) -> Result<String, GitFailure> {
        Ok(hex(&Sha256::digest(ls_tree.args(["-r", "-z", "--full-tree", commit]).bytes()?)))
    }

    /// Each path at which two commits differ, with its version in each.
    pub fn between(
        repository: &Repository,
        commits: [&str; 2],
    ) -> Result<Vec<(PathBuf, [BlobVersion; 2])>, GitFailure> {
        let diff = repository.git(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"]);
        let listing = diff.args(["--end-of-options"]).args(commits).args(["--"]).bytes()?;
        let fields: Vec<_> = records(&listing).collect();
        let version = |mode: &str, id: &str| match mode {
            GONE => BlobVersion::gone(),
            _ => BlobVersion::new(mode, Ok(id.to_owned())),
        };
        let parse = |[header, path]: &[&[u8]; 2]| {
            let header = str::from_utf8(header).ok()?.strip_prefix(':')?;
            let [old_mode, new_mode, old_id, new_id, _] = *header.split(' ').collect::<Vec<_>>() else { return None };
            Some((path_from(path), [version(old_mode, old_id), version(new_mode, new_id)]))
        };
        Ok(fields.as_chunks().0.iter().filter_map(parse).collect())
    }
}

impl Index<'_> {
    /// The content id of the index, with `changed` in place of its own entries.
    fn id_with<'v>(&self, changed: impl Iterator<Item = (&'v PathBuf, &'v BlobVersion)>) -> Result<String, String> {
        let mut replacements = BTreeMap::new();
        for (path, BlobVersion { mode, id }) in changed {
            let id = id.as_ref().map_err(|reason| format!("{}: {reason}", path.display()))?;
            replacements.insert(bytes(path), (mode.as_bytes(), id.as_bytes()));
        }
        let kept = self.records.iter().filter(|record| !replacements.contains_key(record.path));
        let mut entries: Vec<_> = kept.map(|record| (record.path, (record.mode, record.id))).collect();
        entries.extend(replacements.into_iter().filter(|(_, (mode, _))| *mode != GONE.as_bytes()));
        entries.sort_by_key(|(path, _)| *path);
        let mut hasher = Sha256::new();
        for (path, (mode, id)) in entries {
            let kind: &[u8] = if mode == GITLINK.as_bytes() { b" commit " } else { b" blob " };
            [mode, kind, id, b"\t", path, b"\0"].into_iter().for_each(|piece| hasher.update(piece));
        }
        Ok(hex(&hasher.finalize()))
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// A reader of the versions of files as they are in the worktree.
struct WorktreeReader<'a> {
    repository: &'a Repository,
    index: &'a Index<'a>,
    options: ContentOptions<'a>,
}

impl WorktreeReader<'_> {
    fn new_paths(&self, changes: &Changes) -> Result<BTreeSet<PathBuf>, GitFailure> {
        let root = self.repository.root();
        let files = changes.untracked.iter().filter(|path| !(self.options.is_left_out)(&root.join(path)));
        let mut nested: Vec<_> = changes.nested.iter().filter(|folder| !self.index.has_files_in(folder)).collect();
        if !nested.is_empty() {
            // Another worktree is another try, and no part of this one.
            let worktrees = self.repository.other_worktrees()?;
            nested.retain(|folder| worktrees.iter().all(|worktree| worktree.path != root.join(folder)));
        }
        Ok(files.chain(nested).cloned().collect())
    }

    /// `hash` is given paths from the root.
    fn versions(&self, paths: BTreeSet<PathBuf>, hash: Hasher) -> Result<BTreeMap<PathBuf, BlobVersion>, GitFailure> {
        let (mut versions, mut files) = (BTreeMap::new(), Vec::new());
        for path in paths {
            let place = self.repository.root().join(&path);
            let recorded = BlobVersion::in_index(self.index, &path);
            let version = match place.symlink_metadata() {
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                    BlobVersion::gone()
                }
                Err(error) => BlobVersion { id: Err(error.kind().to_string()), ..recorded },
                Ok(_) if self.lies_behind_link(&path) => BlobVersion::gone(),
                Ok(found) if found.is_symlink() => BlobVersion::new(LINK, blob::of_link(self.repository, &place)),
                Ok(_) if holds_repository(&place) => BlobVersion::new(GITLINK, self.inner_id(&place)),
                Ok(found) if found.is_dir() && recorded.mode == GITLINK => recorded,
                Ok(found) if found.is_dir() => BlobVersion::gone(),
                Ok(found) if !found.is_file() => BlobVersion::new(FILE, Err("not a regular file".into())),
                Ok(found) => {
                    // One file that git cannot open would stop it hashing the rest.
                    let opened = File::open(&place).map(|_| String::new()).map_err(|error| error.kind().to_string());
                    files.extend(opened.is_ok().then(|| path.clone()));
                    BlobVersion::new(self.mode(&found, &recorded.mode), opened)
                }
            };
            versions.insert(path, version);
        }
        for (path, id) in files.iter().zip(hash(&files)?) {
            versions.entry(path.clone()).and_modify(|version| version.id = id);
        }
        Ok(versions)
    }

    fn lies_behind_link(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| self.repository.root().join(folder).is_symlink())
    }

    fn mode(&self, file: &Metadata, recorded: &str) -> &'static str {
        let is_off = |key| self.repository.config().flag(key) == Some(false);
        let is_program = mode::is_program(file).filter(|_| !is_off("core.filemode")).unwrap_or(recorded == PROGRAM);
        match recorded {
            LINK if is_off("core.symlinks") => LINK,
            _ if is_program => PROGRAM,
            _ => FILE,
        }
    }

    fn inner_id(&self, folder: &Path) -> Result<String, String> {
        let inner = self.repository.open(folder).map_err(|error| error.cause)?;
        let failed = |failure: GitFailure| failure.to_string();
        let commit = inner.head().map_err(failed)?.commit.unwrap_or_default();
        let content = Content::read(&inner, self.options).map_err(failed)?;
        let is_clean = content.staged.is_empty() && content.modified.is_empty() && content.untracked.is_empty();
        if is_clean && !commit.is_empty() {
            content.id.map(|_| commit)
        } else {
            Ok(format!("{commit}+{}", content.id?))
        }
    }
}
