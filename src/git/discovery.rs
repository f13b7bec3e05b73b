//! Finding the repository that a folder lies in.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::command::{Git, GitFailure, path_from};
use super::layout::{git_dir_of, holds_repository, is_git_dir, linked_worktree, root_around};
use super::{Config, LOCAL_DEADLINE, Repository};
use crate::base::error::{Error, Result};
use crate::base::host::{Host, real_path};
use crate::base::path::PathExt;
use crate::base::text::shell_quote;

impl Repository {
    /// The repository that `folder` lies in. `None` means that there is none; one that git refuses is an error.
    pub fn discover(host: &Host, folder: &Path) -> Result<Option<Self>> {
        let folder = host.cwd().join(folder);
        let folder = folder.read_dir().and_then(|_| folder.real()).map_err(|e| Error::io("open", &folder, &e))?;
        let program = Git::program(host)?;
        let found = Self::locate(host, &program, &folder)?;
        // Git walks past a damaged `.git` in silence, and answers for the repository around it or for none.
        if let Some(nearest) = root_around(&folder)
            && found.as_ref().is_none_or(|found| !found.root.starts_with(nearest))
        {
            let git = Git::new(host, &program, nearest, LOCAL_DEADLINE);
            git.args(["rev-parse", "--resolve-git-dir", ".git"]).bytes().map_err(|_| {
                let cause =
                    format!("{} is damaged, or points to a repository that is gone", nearest.join(".git").display());
                Error::new(cause, "copy the folder somewhere safe, then repair it")
            })?;
        }
        Ok(found)
    }

    /// Like [`Self::discover`], for a command that can do nothing without one.
    pub fn require(host: &Host, folder: &Path, next_step: &str) -> Result<Self> {
        Self::discover(host, folder)?.ok_or_else(|| {
            let folder: PathBuf = host.cwd().join(folder).components().collect();
            Error::new(format!("{} is not in a git repository", folder.display()), next_step)
        })
    }

    /// Another repository or worktree, whose root is exactly `folder`, with this one's host and deadline.
    pub fn open(&self, folder: &Path) -> Result<Self> {
        let is_at_folder = |found: &Self| {
            folder.real().is_ok_and(|at| at == found.root || at == found.git_dir || found.folder_apart == Some(at))
        };
        let found = Self::discover(&self.host, folder)?.filter(is_at_folder).ok_or_else(|| {
            Error::new(format!("git does not take {} for a repository", folder.display()), "run `git status` there")
        })?;
        Ok(Self { asked_since: self.asked_since.clone(), ..found.with_deadline(self.deadline) })
    }

    fn locate(host: &Host, program: &Path, folder: &Path) -> Result<Option<Self>> {
        let git = |folder: &Path| Git::new(host, program, folder, LOCAL_DEADLINE);
        let rev_parse = || git(folder).hardened().args(["rev-parse", "--path-format=absolute"]);
        // Git for Windows has its own spelling of a path, and git on a Mac its own of an accent.
        let place = |printed: &[u8]| real_path(&path_from(printed));
        let ask = |question: &str| {
            let output = rev_parse().args([question]).bytes()?;
            Ok::<_, GitFailure>(place(output.strip_suffix(b"\n").unwrap_or(&output)))
        };
        // Where a path holds a line break, or git refuses, each question is asked again by itself.
        let both = rev_parse().args(["--git-dir", "--show-toplevel"]).bytes().unwrap_or_default();
        let (git_dir, top) = match both.split(|&byte| byte == b'\n').collect::<Vec<_>>()[..] {
            [git_dir, top, []] => (Some(place(git_dir)), Some(place(top))),
            _ => (None, None),
        };
        let git_dir = match git_dir.map_or_else(|| ask("--git-dir"), Ok) {
            Err(GitFailure::Exited { message, .. }) if message.starts_with("not a git repository (or any") => {
                return Ok(None);
            }
            // After `git rm`, a submodule's git folder still names the worktree that it had.
            Err(GitFailure::Exited { message, .. }) if message.starts_with("cannot chdir to") && is_git_dir(folder) => {
                let config = Config::read(git(folder).pinned(folder, folder))?;
                return Ok(Some(Self::new(host, program, None, folder.to_owned(), folder.to_owned(), config)));
            }
            other => other.map_err(|failure| refusal(folder, &failure))?,
        };
        // An older git echoes the option that it does not know. It would also ignore all our overrides.
        if git_dir.to_string_lossy().starts_with("--path-format") {
            return Err(Error::new(format!("{} is too old", program.display()), "install git 2.31 or later"));
        }
        let common_dir = if git_dir.join("commondir").exists() { ask("--git-common-dir")? } else { git_dir.clone() };
        let top = match top.map_or_else(|| ask("--show-toplevel"), Ok) {
            Err(GitFailure::Exited { message, .. }) if message.contains("must be run in a work tree") => None,
            other => Some(other?),
        };
        let leads_here = |folder: &Path| git_dir_of(folder).real().is_ok_and(|found| found == git_dir);
        let holder = root_around(folder).filter(|holder| leads_here(holder));
        let is_stray = match &top {
            // `core.bare` is set, but only a checkout has an index.
            None => git_dir.join("index").exists() || git_dir != common_dir,
            // `core.worktree` names a folder that is gone, or is another checkout.
            Some(top) => !top.exists() || (holds_repository(top) && !leads_here(top)),
        };
        let overruled = if is_stray { holder.map(Path::to_owned) } else { None };
        let is_pinned = overruled.is_some() || !top.as_deref().is_some_and(leads_here);
        let top = overruled.or(top);
        let root = top.as_ref().unwrap_or(&git_dir);
        let config = Config::read(git(root).pinned(&git_dir, root))?;
        // From inside a git folder, the files that belong to it must not be overlooked.
        if top.is_none()
            && let Some(worktree) = worktree_of(&git_dir, &config)
            && !worktree.starts_with(&git_dir)
            && worktree != folder
        {
            return Self::locate(host, program, &worktree);
        }
        let folder_apart = holder.filter(|holder| holder != root).map(Path::to_owned);
        Ok(Some(Self { is_pinned, folder_apart, ..Self::new(host, program, top, git_dir, common_dir, config) }))
    }

    fn new(
        host: &Host,
        program: &Path,
        top: Option<PathBuf>,
        git_dir: PathBuf,
        common_dir: PathBuf,
        config: Config,
    ) -> Self {
        Self {
            host: host.clone(),
            program: program.to_owned(),
            is_bare: top.is_none(),
            is_pinned: true,
            folder_apart: None,
            root: top.unwrap_or_else(|| git_dir.clone()),
            git_dir,
            common_dir,
            config,
            deadline: None,
            changes: OnceLock::new(),
            survey: OnceLock::new(),
            asked_since: OnceLock::new(),
        }
    }
}

fn worktree_of(git_dir: &Path, config: &Config) -> Option<PathBuf> {
    if git_dir.ends_with(".git") && config.flag("core.bare") != Some(true) {
        return git_dir.parent().map(Path::to_owned);
    }
    linked_worktree(git_dir).filter(|worktree| holds_repository(worktree))
}

fn refusal(folder: &Path, failure: &GitFailure) -> Error {
    let cause = format!("git cannot read {}: {failure}", folder.display());
    if !cause.contains("dubious ownership") {
        return Error::new(cause, "run `git status` there and fix what it reports");
    }
    let root = root_around(folder).unwrap_or(folder).to_string_lossy();
    let trust = format!("git config --global --add safe.directory {}", shell_quote(&root));
    Error::new(cause, format!("run as its owner or, if you trust it: {trust}"))
}
