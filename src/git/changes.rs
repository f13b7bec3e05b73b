//! What differs between HEAD, the index and the files, including what `git status` hides and less what it imagines.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::command::{path_from, quoted};
use super::index::{Index, IndexRecord};
use super::mode::{self, GITLINK, LINK, PROGRAM};
use super::status::{self, OnDisk, StatusEntry};
use super::{GitFailure, Repository, blob, holds_repository, lfs};

/// The differences between HEAD, the index and the worktree. Paths are relative to the repository's root.
#[derive(Debug, Default)]
pub struct Changes {
    pub staged: Vec<PathBuf>,
    /// Edited, deleted, unmerged, or added with `--intent-to-add`.
    pub modified: Vec<PathBuf>,
    /// Those of `modified` that were added with `--intent-to-add`.
    pub intended: Vec<PathBuf>,
    pub untracked: Vec<PathBuf>,
    /// Edited behind an assume-unchanged or skip-worktree bit.
    pub hidden: Vec<PathBuf>,
    /// Touched, and only a content filter, which we do not run, could tell whether they changed.
    pub unverified: Vec<PathBuf>,
    /// Folders that git could not open.
    pub unreadable: Vec<PathBuf>,
    /// Files, and folders that are ignored as a whole.
    pub ignored: Vec<PathBuf>,
    /// Submodules that are not at the commit that the index names.
    pub moved_gitlinks: Vec<PathBuf>,
    /// Every pointer to another repository's commit, changed or not.
    pub gitlinks: Vec<IndexEntry>,
    /// Repositories in the worktree, other than gitlinks and those in ignored folders.
    pub nested: Vec<PathBuf>,
    /// What `ls-files --stage -v -z` printed.
    listing: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexEntry {
    pub path: PathBuf,
    pub id: String,
}

impl Changes {
    pub(super) fn read(repository: &Repository) -> Result<Self, GitFailure> {
        let mut changes = Self::default();
        if repository.is_bare() {
            return Ok(changes);
        }
        let suspects = changes.read_status(repository)?;
        let edited = changes.confirm(repository, suspects)?;
        changes.modified.extend(edited);
        changes.modified.sort();
        let suspects = changes.read_index(repository)?;
        let edited = changes.confirm(repository, suspects)?;
        changes.hidden.extend(edited);
        Ok(changes)
    }

    pub fn index(&self) -> Index<'_> {
        Index { records: IndexRecord::all(&self.listing).collect() }
    }

    /// The paths in the index whose last part `is_wanted`.
    pub fn tracked(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = PathBuf> {
        fn name(path: &[u8]) -> Option<&str> {
            str::from_utf8(path.rsplit(|&byte| byte == b'/').next()?).ok()
        }
        IndexRecord::all(&self.listing)
            .filter(move |record| name(record.path).is_some_and(&is_wanted))
            .map(|record| path_from(record.path))
    }

    /// Returns the files whose content may differ.
    fn read_status(&mut self, repository: &Repository) -> Result<Vec<IndexEntry>, GitFailure> {
        let mut suspects = Vec::new();
        for entry in status::read(repository)? {
            match entry {
                StatusEntry::Unmerged(path) => self.modified.push(path),
                StatusEntry::Untracked(path) => self.untracked.push(path),
                StatusEntry::UntrackedRepository(path) => self.nested.push(path),
                StatusEntry::Ignored(path) => self.ignored.push(path),
                StatusEntry::Unreadable(path) => self.unreadable.push(path),
                StatusEntry::Tracked(file) => {
                    self.staged.extend(file.is_staged.then(|| file.path.clone()));
                    match file.on_disk {
                        OnDisk::Same => {}
                        // Git takes a pipe or a device for an edited file, and would wait on it to hash it.
                        OnDisk::Suspect if !repository.root().join(&file.path).is_file() => {
                            self.modified.push(file.path)
                        }
                        OnDisk::Suspect => suspects.push(IndexEntry { path: file.path, id: file.index_id }),
                        OnDisk::Moved => self.moved_gitlinks.push(file.path),
                        OnDisk::Intended => {
                            self.intended.push(file.path.clone());
                            self.modified.push(file.path);
                        }
                        OnDisk::Different => self.modified.push(file.path),
                    }
                }
            }
        }
        Ok(suspects)
    }

    /// Returns the files that git was told not to look at.
    fn read_index(&mut self, repository: &Repository) -> Result<Vec<IndexEntry>, GitFailure> {
        let listing = repository.git(["ls-files", "--stage", "-v", "-z"]).bytes()?;
        let (mut suspects, mut folders) = (Vec::new(), HashSet::new());
        for record in IndexRecord::all(&listing) {
            let IndexRecord { mode, id, path, .. } = record;
            for slash in memchr::memrchr_iter(b'/', path) {
                if !folders.insert(&path[..slash]) {
                    break;
                }
            }
            let entry = || IndexEntry { path: path_from(path), id: String::from_utf8_lossy(id).into_owned() };
            if mode == GITLINK.as_bytes() {
                self.gitlinks.push(entry());
            } else if record.skips_worktree() || record.is_assumed_unchanged() {
                let entry = entry();
                match repository.root().join(&entry.path).symlink_metadata() {
                    // Outside a sparse checkout.
                    Err(_) if record.skips_worktree() => {}
                    Ok(metadata) if metadata.is_symlink() && mode == LINK.as_bytes() => {
                        self.hidden.extend((!link_matches(repository, &entry)?).then_some(entry.path));
                    }
                    Ok(metadata) if metadata.is_file() && mode_matches(repository, mode, &metadata) => {
                        suspects.push(entry);
                    }
                    _ => self.hidden.push(entry.path),
                }
            }
        }
        // Git says nothing of a `.git` in a folder whose files it tracks.
        let folders = folders.into_iter().map(path_from);
        self.nested.extend(folders.filter(|folder| holds_repository(&repository.root().join(folder))));
        self.nested.sort();
        self.listing = listing;
        Ok(suspects)
    }

    /// The suspects that git would store as another blob. Those that it cannot tell become `unverified`.
    fn confirm(&mut self, repository: &Repository, suspects: Vec<IndexEntry>) -> Result<Vec<PathBuf>, GitFailure> {
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        let paths = || suspects.iter().map(|suspect| suspect.path.as_path());
        let ids = repository.git(["hash-object", "--stdin-paths"]).input_lines(paths().map(quoted)).lines()?;
        let filters = blob::filters(repository, paths())?;
        let mut edited = Vec::new();
        for (index, IndexEntry { path, id }) in suspects.into_iter().enumerate() {
            let filter = filters.get(index).map_or("", String::as_str);
            if ids.get(index) == Some(&id) || (filter == "lfs" && lfs::points_to(repository, &id, &path)?) {
                continue;
            } else if filter != "lfs" && blob::is_configured(repository, filter) {
                self.unverified.push(path);
            } else {
                edited.push(path);
            }
        }
        Ok(edited)
    }
}

fn link_matches(repository: &Repository, entry: &IndexEntry) -> Result<bool, GitFailure> {
    let stored = path_from(&repository.git(["cat-file", "blob", &entry.id]).bytes()?);
    Ok(Path::read_link(&repository.root().join(&entry.path)).is_ok_and(|target| target == stored))
}

fn mode_matches(repository: &Repository, recorded: &[u8], file: &Metadata) -> bool {
    mode::is_program(file).is_none_or(|is_program| is_program == (recorded == PROGRAM.as_bytes()))
        || repository.config().flag("core.filemode") == Some(false)
}
