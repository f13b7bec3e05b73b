//! The project as it is today, and what its files' times say about the moment.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use walkdir::WalkDir;

use super::TargetMoment;
use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::host::{Host, real_path, system};
use crate::base::path::inside;
use crate::base::text::some_of;
use crate::git::{Repository, path_from};
use crate::rescue::restore::files;
use crate::rescue::safe_path;

/// A folder outside git that has more is taken for no project.
const MAX_PLAIN_FILES: usize = 20_000;

pub struct PresentProject {
    /// As the transcript spells it.
    pub recorded_root: PathBuf,
    /// Missing if it is gone.
    pub root: Option<PathBuf>,
    pub repository: Option<Repository>,
    /// Those that are tracked, or untracked and not ignored.
    pub files: BTreeSet<PathBuf>,
    /// Those that a sparse checkout leaves out.
    pub left_out: BTreeSet<PathBuf>,
    pub doubts: Vec<String>,
    time: Option<Timestamp>,
}

/// What is at a path today.
pub enum PresentFile {
    /// Nothing about it has changed since the moment.
    Untouched(PathBuf),
    /// Its content is older than the moment, but it has been moved, copied or given other permissions since.
    Handled(PathBuf),
    Changed {
        place: PathBuf,
        at: Option<Timestamp>,
        is_older: bool,
    },
    /// With whether its folder shows that it was not there then either.
    Absent {
        was_absent: bool,
    },
}

impl PresentProject {
    pub fn find(host: &Host, moment: TargetMoment) -> Result<Self> {
        let Some(cwd) = &moment.session.cwd else {
            return Err(Error::new("the session does not say in which folder it ran", "run this in that folder"));
        };
        let (recorded_root, root, repository) = if cwd.is_absolute() && cwd.is_dir() {
            let repository = Repository::discover(host, cwd)?.filter(|found| !found.is_bare());
            let root = repository.as_ref().map_or_else(|| real_path(cwd), |found| found.root().to_owned());
            let spelled = cwd.ancestors().find(|folder| real_path(folder) == root).unwrap_or(&root);
            (spelled.to_owned(), Some(root), repository)
        } else {
            match moved_project(host, moment, cwd)? {
                Some((recorded, here)) => (recorded, Some(here.root().to_owned()), Some(here)),
                None => (cwd.clone(), None, None),
            }
        };
        let mut project = Self {
            recorded_root,
            root,
            repository,
            files: BTreeSet::new(),
            left_out: BTreeSet::new(),
            doubts: Vec::new(),
            time: moment.time,
        };
        project.list_files(host)?;
        Ok(project)
    }

    fn list_files(&mut self, host: &Host) -> Result<()> {
        let Some(root) = &self.root else {
            self.doubts.push(format!("what else was in {}, which is gone", self.recorded_root.display()));
            return Ok(());
        };
        let mut is_too_wide = host.home().is_some_and(|home| real_path(&home).starts_with(root));
        let (mut untracked, mut unread) = (Vec::new(), Vec::new());
        if let Some(repository) = &self.repository {
            let changes = repository.changes()?;
            self.files.extend(changes.tracked(|_| true));
            let sparse = changes.index().records.into_iter().filter(|record| record.skips_worktree());
            self.left_out.extend(sparse.map(|record| path_from(record.path)));
            untracked.clone_from(&changes.untracked);
            let inner = changes.gitlinks.iter().map(|link| &link.path).chain(&changes.nested);
            unread.extend(inner.chain(&changes.unreadable).cloned());
        } else if !is_too_wide {
            let (entries, mut folders) = (WalkDir::new(root).min_depth(1).into_iter(), 0);
            for entry in entries.filter_entry(|entry| !disk::is_generated(entry.path())).take(MAX_PLAIN_FILES) {
                match entry {
                    Ok(entry) if entry.file_type().is_dir() => folders += 1,
                    Ok(entry) => untracked.extend(entry.path().strip_prefix(root).map(Path::to_owned)),
                    Err(error) => unread.extend(error.path().map(Path::to_owned)),
                }
            }
            is_too_wide = untracked.len() + unread.len() + folders == MAX_PLAIN_FILES;
        }
        if is_too_wide {
            self.doubts.push(format!("what else was in {}, which is too large a place to copy", root.display()));
        } else {
            self.files.extend(untracked);
        }
        if !unread.is_empty() {
            let names: Vec<_> = unread.iter().map(|path| path.display().to_string()).collect();
            self.doubts
                .push(format!("what was in these inner repositories or unreadable folders: {}", some_of(&names)));
        }
        Ok(())
    }

    /// A recorded path from the root, if it lies in the project and is safe to write.
    pub fn inside(&self, recorded: &Path) -> Option<PathBuf> {
        let mut roots = [&self.recorded_root].into_iter().chain(&self.root);
        let path = roots.find_map(|root| inside(recorded, root))?;
        let is_name = |part: &std::ffi::OsStr| part.len() <= 255 && !part.as_encoded_bytes().contains(&0);
        (safe_path::check(path).is_ok() && path.iter().all(is_name) && path.as_os_str().len() < 2048)
            .then(|| path.to_owned())
    }

    pub fn shows_untracked_files(&self) -> bool {
        let setting = self.repository.as_ref().and_then(|it| it.config().value("status.showuntrackedfiles"));
        matches!(setting, None | Some("normal" | "all"))
    }

    pub fn look_at(&self, path: &Path) -> PresentFile {
        let Some(root) = &self.root else { return PresentFile::Absent { was_absent: false } };
        let found = files::existing(root, path).and_then(|place| Some((place.symlink_metadata().ok()?, place)));
        let Some((metadata, place)) = found.filter(|(found, _)| found.is_file() || found.is_symlink()) else {
            let nearest =
                root.join(path).ancestors().skip(1).find(|it| it.symlink_metadata().is_ok()).map(Path::to_owned);
            let is_readable = disk::metadata(&root.join(path)).is_ok();
            return PresentFile::Absent { was_absent: is_readable && nearest.is_some_and(|it| self.is_untouched(&it)) };
        };
        let at = modified(&metadata);
        if !self.is_before(at) {
            let born = metadata.created().ok().and_then(|time| Timestamp::try_from(time).ok());
            return PresentFile::Changed { place, at, is_older: self.is_before(born) };
        }
        // Renaming a folder leaves no mark on the files in it.
        let was_renamed = |folder: &Path| {
            let has_other_change = |it| system::details(folder, &it).changed > modified_at(&it);
            !self.is_untouched(folder) && folder.symlink_metadata().is_ok_and(has_other_change)
        };
        match self.is_untouched(&place) && !place.ancestors().skip(1).take_while(|it| it != root).any(was_renamed) {
            true => PresentFile::Untouched(place),
            false => PresentFile::Handled(place),
        }
    }

    /// Whether a name has come or gone since the moment, in the root or in a folder of these files.
    pub fn has_folder_changed(&self, paths: &BTreeSet<PathBuf>) -> bool {
        let Some(root) = &self.root else { return false };
        let folders: BTreeSet<_> =
            paths.iter().flat_map(|path| path.ancestors().skip(1)).chain([Path::new("")]).collect();
        folders.iter().any(|folder| !self.is_as_then(&root.join(folder)))
    }

    /// Whether the entry at `place`, or the folder that lacks it, has not been written since the moment.
    pub fn is_as_then(&self, place: &Path) -> bool {
        let nearest = place.ancestors().find_map(|place| place.symlink_metadata().ok());
        nearest.is_some_and(|metadata| self.is_before(modified(&metadata)))
    }

    fn is_untouched(&self, place: &Path) -> bool {
        let Ok(metadata) = place.symlink_metadata() else { return false };
        let changed = system::details(place, &metadata).changed;
        self.is_before(modified(&metadata)) && changed.is_none_or(|time| self.is_before(Some(time)))
    }

    fn is_before(&self, time: Option<Timestamp>) -> bool {
        time.zip(self.time).is_some_and(|(time, moment)| time < moment)
    }
}

/// The repository that the user is in and its recorded root, if it has the recorded name or commit.
fn moved_project(host: &Host, moment: TargetMoment, cwd: &Path) -> Result<Option<(PathBuf, Repository)>> {
    let Some(here) = Repository::discover(host, host.cwd())?.filter(|found| !found.is_bare()) else { return Ok(None) };
    let namesake = cwd.ancestors().find(|folder| folder.file_name() == here.root().file_name());
    let has_commit = moment.session.start_commit.as_ref().is_some_and(|id| matches!(here.commit_id(id), Ok(Some(_))));
    Ok(namesake.or(has_commit.then_some(cwd)).map(|recorded| (recorded.to_owned(), here)))
}

fn modified_at(metadata: &Metadata) -> Option<Timestamp> {
    Timestamp::try_from(metadata.modified().ok()?).ok()
}

/// The latest that it can have been written: some file systems round down, by up to two seconds.
fn modified(metadata: &Metadata) -> Option<Timestamp> {
    let time = modified_at(metadata)?;
    if time.subsec_nanosecond() == 0 { time.checked_add(SignedDuration::from_secs(2)).ok() } else { Some(time) }
}
