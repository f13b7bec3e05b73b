//! Whether git tracks a history, now or in the past.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{ExposureKind, Repair, Store, escaped};
use crate::agents::HistoryFolder;
use crate::base::disk;
use crate::base::host::{Host, real_path};
use crate::base::path::PathExt;
use crate::base::text::count;
use crate::formats::edit::SettingChange;
use crate::git::{GitFailure, Repository, holds_repository, is_git_dir, path_from};

const DEADLINE: Duration = Duration::from_secs(10);

/// The git folders whose worktree is the home folder by convention, and which no search upward finds.
pub fn dotfiles(host: &Host) -> Vec<PathBuf> {
    let Some(home) = host.home() else { return Vec::new() };
    let parents = ["", ".config", ".local/share", ".local/share/yadm", ".config/yadm", ".config/vcsh/repo.d"];
    let folders = parents.iter().flat_map(|parent| disk::list(&home.join(parent)).unwrap_or_default());
    folders.filter(|folder| !folder.ends_with(".git") && is_git_dir(folder)).collect()
}

pub fn check(host: &Host, history_folder: &HistoryFolder, dotfiles: &[PathBuf], store: &mut Store) {
    // With nothing on disk, only the project that we stand in is worth a walk through its history.
    if history_folder.files.is_empty()
        && history_folder.is_project
        && !real_path(host.cwd()).starts_with(real_path(&history_folder.root))
    {
        return;
    }
    let (root, home) = (real_path(&history_folder.root), host.home().map(|home| real_path(&home)).unwrap_or_default());
    // A link may put one folder of the store into a repository of its own.
    let linked =
        history_folder.tops().into_iter().filter(|top| top.is_dir() && (top.is_symlink() || holds_repository(top)));
    let parts = linked.map(|top| (real_path(&top), top.strip_prefix(&history_folder.root).unwrap_or(&top).to_owned()));
    for (folder, within) in [(root.clone(), PathBuf::new())].into_iter().chain(parts) {
        let is_root = within.as_os_str().is_empty();
        // Those around the root are asked once, about the root.
        let is_new = |top: &&Path| is_root || *top == folder || !root.starts_with(top);
        let around = folder.ancestors().filter(|top| holds_repository(top)).filter(is_new).map(|top| (top, top));
        let bare = dotfiles.iter().filter(|_| is_root && folder.starts_with(&home));
        for (place, worktree) in around.chain(bare.map(|git_dir| (git_dir.as_path(), home.as_path()))) {
            let prefix = folder.strip_prefix(worktree).unwrap_or(&folder);
            let checked = match Repository::discover(host, place) {
                Ok(Some(repository)) => {
                    let repository = &repository.with_deadline(Some(DEADLINE));
                    let tracked_history = TrackedHistory { repository, history_folder, prefix, within: &within };
                    tracked_history.check(place, store).map_err(|failure| failure.to_string())
                }
                Ok(None) => Ok(()),
                Err(error) => Err(error.cause),
            };
            if let Err(reason) = checked {
                store.unknown.push(format!("whether {} tracks it: {reason}", place.display()));
            }
        }
    }
}

struct TrackedHistory<'a> {
    repository: &'a Repository,
    history_folder: &'a HistoryFolder,
    /// From the worktree to a folder of the store.
    prefix: &'a Path,
    /// From the store's root to that folder.
    within: &'a Path,
}

impl TrackedHistory<'_> {
    /// The history files among those that a command lists.
    fn listed(&self, args: &[&str]) -> Result<Vec<PathBuf>, GitFailure> {
        let globs = if self.within.as_os_str().is_empty() { self.history_folder.globs() } else { vec!["*".to_owned()] };
        let prefix = escaped(&self.prefix.slashed().to_string_lossy());
        let pathspecs = globs.iter().map(|glob| match glob.as_str() {
            "*" => format!(":(top){prefix}*"),
            _ if prefix.is_empty() => format!(":(top){glob}"),
            _ => format!(":(top){}/{glob}", prefix.trim_end_matches('/')),
        });
        let listing =
            self.repository.git(args).env("GIT_LITERAL_PATHSPECS", "0").args(["--"]).args(pathspecs).bytes()?;
        let is_history = |path: &PathBuf| {
            path.strip_prefix(self.prefix).is_ok_and(|rest| self.history_folder.is_history(&self.within.join(rest)))
        };
        let mut paths: Vec<_> = listing
            .split(|&byte| byte == 0)
            .map(|path| path_from(path.trim_ascii_start()))
            .filter(is_history)
            .collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    fn check(&self, place: &Path, store: &mut Store) -> Result<(), GitFailure> {
        let now = self.listed(&["ls-files", "-z", "--full-name"])?;
        let ever = if now.is_empty() {
            self.listed(&["log", "--all", "--full-history", "--no-renames", "--name-only", "-z", "--format="])?
        } else {
            Vec::new()
        };
        let (to, place) = (format!("the repository {}", disk::name(place)), place.display());
        let rewrite = "rewrite that repository's history, or revoke the secrets; its remotes may have copies";
        if !now.is_empty() {
            let detail = format!("{place} tracks {}", count(now.len(), "file", "files"));
            store.expose(
                ExposureKind::TrackedByGit,
                to,
                detail,
                Some(format!("`git rm --cached` them, then {rewrite}")),
            );
        } else if !ever.is_empty() {
            let detail = format!("{place} has {} in old commits", count(ever.len(), "file", "files"));
            store.expose(ExposureKind::TrackedByGit, to, detail, Some(rewrite.into()));
        }
        let is_loose = !self.history_folder.files.is_empty()
            && !self.repository.is_bare()
            && !self.listed(&["ls-files", "-z", "--others", "--exclude-standard"])?.is_empty();
        if is_loose && now.is_empty() {
            store.notes.push(format!("{place} does not ignore it, so `git add -A` would commit it"));
        }
        if is_loose || !now.is_empty() {
            store.repairs.extend(self.ignore_entries());
        }
        Ok(())
    }

    fn ignore_entries(&self) -> Vec<Repair> {
        let (file, folder) =
            (self.repository.common_dir().join("info/exclude"), self.history_folder.root.join(self.within));
        let entry = |top: &PathBuf| {
            let path = self.prefix.join(top.strip_prefix(&folder).ok()?);
            let pattern = escaped(path.slashed().to_string_lossy().trim_end_matches('/'));
            (!pattern.is_empty()).then(|| Repair::Edit(file.clone(), SettingChange::Line(format!("/{pattern}"))))
        };
        self.history_folder.tops().iter().filter_map(entry).collect()
    }
}
