//! The walk that turns a repository, its worktrees and the repositories inside them into rescues.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::base::Base;
use super::capture::{Capture, Publication, RescueDraft};
use super::commit::Rescue;
use super::contents::{Contents, NeededRemote};
use super::{OnProgress, SaveRequest, failed, history, includes, inspection, worktree};
use crate::base::error::{Error, Result};
use crate::base::host::interrupt;
use crate::base::text::short_id;
use crate::detect::storable;
use crate::git::{GitFailure, Remote, RemoteLocation, Repository, ScratchRepository, holds_repository, mode};
use crate::receipts::receipt::spelled;
use crate::rescue::manifest::{self, InnerRepository};
use crate::work::{self, RescueMark};

const MESSAGE: &str =
    "Rescue made by afterrun\n\nIts first parent holds the files. `afterrun restore` rebuilds the rest.\n";

pub fn capture<'r>(
    request: &SaveRequest<'r>,
    publication: Option<&Publication>,
    progress: OnProgress,
) -> Result<(Rescue<'r>, Contents)> {
    let mut walk = RepositoryWalk { capture: Capture::new(request, publication, progress), seen: HashSet::new() };
    let rescue = walk.repository(request.repository, &BTreeSet::new())?;
    Ok((rescue, walk.capture.contents))
}

struct RepositoryWalk<'a> {
    capture: Capture<'a>,
    /// Worktrees and git folders, so that each is captured once.
    seen: HashSet<PathBuf>,
}

impl RepositoryWalk<'_> {
    /// `named` are commits that the repository around this one points to.
    fn repository<'r>(&mut self, repository: &'r Repository, named: &BTreeSet<String>) -> Result<Rescue<'r>> {
        let is_outermost = self.seen.is_empty();
        self.seen.extend([repository.root(), repository.common_dir()].map(Path::to_owned));
        let target = self.capture.publication.filter(|_| is_outermost).map(|publication| publication.remote);
        let base = if self.capture.request.is_full { Base::default() } else { Base::of(repository, target) };
        let mut draft = RescueDraft::new(repository, &base).map_err(failed)?;
        let others = self.other_worktrees(repository, &mut draft).map_err(failed)?;
        let worktrees: Vec<_> = [repository].into_iter().chain(&others).collect();
        for opened in &worktrees {
            worktree::capture(&mut self.capture, opened, repository.root(), &mut draft).map_err(failed)?;
        }
        history::capture(&mut self.capture, repository, named, &base, &mut draft).map_err(failed)?;
        if is_outermost {
            includes::capture(&mut self.capture, &worktrees, &mut draft).map_err(failed)?;
        }
        for (number, opened) in worktrees.into_iter().enumerate() {
            self.inner_repositories(opened, number, &mut draft)?;
        }
        let rescue = self.finish(repository, draft, &base).map_err(failed)?;
        if let Some(Publication { known_secrets, .. }) = self.capture.publication {
            let leaks = inspection::search(&rescue, known_secrets, &|path| self.capture.named(repository, path));
            self.capture.contents.secrets.extend(leaks.map_err(failed)?);
        }
        Ok(rescue)
    }

    /// Whether a worktree, or a repository in an ignored folder, is part of the work to be saved.
    fn is_wanted(&self, folder: &Path, repository: &Repository) -> bool {
        self.capture.narrowed_to().is_none_or(|current| {
            // One around ours holds our files, and so only seems to have been written in.
            !repository.root().starts_with(folder) && current.files_written.iter().any(|file| file.starts_with(folder))
        })
    }

    fn other_worktrees(
        &mut self,
        repository: &Repository,
        draft: &mut RescueDraft,
    ) -> Result<Vec<Repository>, GitFailure> {
        let mut opened = Vec::new();
        for other in repository.other_worktrees()? {
            if !self.seen.insert(other.path.clone()) || !self.is_wanted(&other.path, repository) {
                continue;
            }
            match repository.open(&other.path) {
                Ok(worktree) => opened.push(worktree),
                Err(error) => {
                    if other.is_locked || other.path.exists() {
                        self.capture.leave_out(&other.path, error.cause);
                    }
                    if let Some(id) = other.head.detached() {
                        draft.keep_unnamed(id);
                    }
                }
            }
        }
        // An outer one must be rebuilt before one inside it.
        opened.sort_by(|a, b| a.root().cmp(b.root()));
        for worktree in &opened {
            self.capture.contents.worktrees.push(self.capture.shown(worktree.root()));
        }
        Ok(opened)
    }

    /// The folder of each repository to be saved with `parent`, and the commits that `parent` needs of it.
    fn places_inside(&self, parent: &Repository) -> Result<Vec<(PathBuf, BTreeSet<String>)>, GitFailure> {
        let (changes, mut places) = (parent.changes()?, Vec::new());
        for gitlink in changes.gitlinks.iter().filter(|it| holds_repository(&parent.root().join(&it.path))) {
            places.push((parent.root().join(&gitlink.path), work::commits_named(parent, gitlink)?));
        }
        let is_untracked = |root: &Path| changes.nested.iter().any(|path| parent.root().join(path) == root);
        let others = work::repositories_inside(parent, changes).into_iter().map(|(_, root)| root);
        let others = others.filter(|root| is_untracked(root) || self.is_wanted(root, parent));
        places.extend(others.map(|root| (root, BTreeSet::new())));
        Ok(places)
    }

    fn inner_repositories(&mut self, parent: &Repository, worktree: usize, draft: &mut RescueDraft) -> Result<()> {
        for (place, named) in self.places_inside(parent).map_err(failed)? {
            if self.seen.contains(&place) {
                continue;
            }
            let opened = parent.open(&place);
            let root = match &opened {
                // A submodule's git folder may still have its checkout, which is then where it belongs.
                Ok(inner) if inner.root().starts_with(parent.root()) => inner.root().to_owned(),
                _ => place,
            };
            if !self.seen.insert(root.clone()) {
                continue;
            }
            let modules = parent.git_dir().join("modules");
            let path = root.strip_prefix(&modules).or_else(|_| root.strip_prefix(parent.root())).unwrap_or(&root);
            let entry = InnerRepository { worktree, path: spelled(path), is_in_modules: root.starts_with(&modules) };
            // A broken clone in an ignored folder must not cost the user all the rest.
            let before = self.capture.contents.clone();
            match opened.and_then(|inner| self.inner(&inner, &named, draft)) {
                Ok(()) => draft.manifest.inner.push(entry),
                Err(error) if interrupt::is_requested() => return Err(error),
                Err(error) => {
                    self.capture.contents = before;
                    self.capture.leave_out(&root, error.cause);
                }
            }
        }
        Ok(())
    }

    fn inner(&mut self, inner: &Repository, named: &BTreeSet<String>, outer: &mut RescueDraft) -> Result<()> {
        let is_silent = || inner.survey().answers.iter().any(|answer| answer.refs.is_err());
        if self.capture.narrowed_to().is_some() && is_silent() {
            return Err(Error::new("its remote did not answer, so all its history would be published", "add --all"));
        }
        let rescue = self.repository(inner, named)?;
        let (bundle, _) = rescue.write_temporary()?;
        let ids = outer.scratch.add_files(&[bundle]).map_err(failed)?;
        outer.tree.put(format!("inner/{}.bundle", outer.manifest.inner.len()), mode::FILE, &ids.concat());
        self.capture.contents.repositories.push(self.capture.shown(inner.root()));
        Ok(())
    }

    /// Commits the draft, and accounts for its history.
    fn finish<'r>(
        &mut self,
        repository: &'r Repository,
        draft: RescueDraft<'r>,
        base: &Base,
    ) -> Result<Rescue<'r>, GitFailure> {
        let RescueDraft { scratch, author, mut manifest, mut tree, tips, tagged } = draft;
        let unreached: HashSet<_> = base.unreached(repository, &tips)?.into_iter().collect();
        self.capture.contents.commits += unreached.len();
        // Not those that a remote has now, which it may lose.
        self.capture.contents.marks.extend(unreached.iter().map(|id| RescueMark::object(repository, id)));
        let mut branches = Vec::new();
        for (name, id) in manifest.refs.iter().filter(|(_, id)| unreached.contains(*id)) {
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                self.capture.contents.refs.push(self.capture.named(repository, branch));
                branches.push((id.clone(), name.clone()));
            }
        }

        manifest.base_remotes = base.answers.iter().map(|answer| answer.remote.portable_url()).collect();
        tree.write(manifest::FILE, mode::FILE, &serde_json::to_vec_pretty(&manifest).map_err(std::io::Error::from)?);
        let snapshots = manifest.worktrees.iter().filter_map(|it| it.files.as_ref().or(it.commit.as_ref()));
        let new_tips = tips.iter().filter(|id| unreached.contains(*id));
        let mut seen = HashSet::new();
        let parents: Vec<_> =
            snapshots.chain(new_tips).chain(&tagged).map(String::as_str).filter(|id| seen.insert(*id)).collect();
        let commit = tree.commit(&scratch, &author, MESSAGE, None, &parents)?;

        let known = base.commits(scratch.git(["cat-file"]))?;
        let walked = scratch.git(["rev-list", "--boundary", "--stdin"]).input_range([&commit], known).lines()?;
        let boundary: Vec<_> = walked.iter().filter_map(|line| Some(line.strip_prefix('-')?.to_owned())).collect();
        let mut cut_off_parents = Vec::new();
        for id in manifest.shallow.iter().filter(|id| walked.contains(id)) {
            cut_off_parents.extend(recorded_parents(&scratch, id)?);
        }
        if !boundary.is_empty() {
            self.capture.contents.needs.extend(base.answers.iter().map(|answer| needed(&answer.remote)));
        } else if manifest.is_partial {
            self.capture.contents.needs.extend(repository.remotes().iter().map(needed));
        }
        let name = unique_name(manifest.worktrees.first().and_then(|first| first.branch.as_deref()), &commit);
        let is_partial = manifest.is_partial;
        Ok(Rescue { repository, scratch, commit, name, boundary, cut_off_parents, branches, is_partial })
    }
}

/// Those that the commit itself names. In a shallow clone, every other command hides them.
fn recorded_parents(scratch: &ScratchRepository, commit: &str) -> Result<Vec<String>, GitFailure> {
    let header = scratch.git(["cat-file", "commit", commit]).lines()?.into_iter().take_while(|line| !line.is_empty());
    Ok(header.filter_map(|line| Some(line.strip_prefix("parent ")?.to_owned())).collect())
}

fn needed(remote: &Remote) -> NeededRemote {
    NeededRemote { url: remote.portable_url(), is_on_this_machine: remote.place != RemoteLocation::AnotherMachine }
}

/// No two rescues have the same, so a push never moves a ref.
fn unique_name(branch: Option<&str>, commit: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
    // Once it is cut and respelt, the redactor would not know a token in it.
    let branch: String = storable(branch.unwrap_or("detached")).chars().take(60).map(plain).collect();
    format!("{}-{}-{}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), branch.trim_matches('-'), short_id(commit))
}
