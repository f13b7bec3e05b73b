//! The files that were uncommitted before the session began, by its baseline or else by its opening `git status`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::activity::git::SeenStatus;
use crate::activity::named_path::portable;
use crate::activity::steps::Step;
use crate::activity::{Activity, Machine};
use crate::base::disk;
use crate::base::path::PathExt;
use crate::git::Repository;
use crate::receipts::{baseline, receipt};
use crate::work;

/// What is on record of one repository's uncommitted files, as of the session's start.
#[derive(Default)]
pub struct PriorChanges(HashMap<PathBuf, AtStart>);

/// How a file that is uncommitted now stood when the session began.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtStart {
    /// As it is now.
    Same,
    /// Uncommitted too, and it may have changed since.
    Dirty,
    /// Committed, or not there.
    Clean,
}

impl PriorChanges {
    pub fn of(repository: &Repository, activity: &Activity, machine: &Machine) -> Self {
        by_baseline(repository, activity, machine)
            .or_else(|| by_status(repository, activity, machine))
            .unwrap_or_default()
    }

    /// `path` is from the repository's root. `None` where nothing records it.
    pub fn at_start(&self, path: &Path) -> Option<AtStart> {
        self.0.get(path).copied()
    }

    /// The files that the session found uncommitted and left alone, from the repository's root.
    pub fn untouched(self) -> HashSet<PathBuf> {
        self.0.into_iter().filter(|(_, state)| *state == AtStart::Same).map(|(path, _)| path).collect()
    }
}

/// Where a folder of the session lies below the repository's root, if it is in that repository.
fn place_in(repository: &Repository, activity: &Activity, machine: &Machine, folder: &Path) -> Option<PathBuf> {
    let local = machine.local_path(activity.session, folder)?.real().ok()?;
    if machine.repository_at(&local).ok()?.root() != repository.root() {
        return None;
    }
    Some(local.strip_prefix(repository.root()).ok()?.to_owned())
}

fn by_baseline(repository: &Repository, activity: &Activity, machine: &Machine) -> Option<PriorChanges> {
    let session = activity.session?;
    let baseline = baseline::of(machine.host, session)?;
    place_in(repository, activity, machine, session.cwd.as_deref()?)?;
    // One that was taken when the session was resumed holds the session's own work.
    let first_change = activity.first_change().and_then(|step| step.time);
    if first_change.zip(baseline.taken_at).is_some_and(|(changed, taken)| changed < taken) {
        return None;
    }
    let (before, now) = (baseline.git()?.uncommitted(), receipt::content_now(repository).ok()?);
    let states = now.uncommitted().into_iter().map(|(path, version)| {
        let state = match before.get(path) {
            Some(old) if *old == version && version.hash.known().is_some() => AtStart::Same,
            Some(_) => AtStart::Dirty,
            None => AtStart::Clean,
        };
        (path.into(), state)
    });
    Some(PriorChanges(states.collect()))
}

fn by_status(repository: &Repository, activity: &Activity, machine: &Machine) -> Option<PriorChanges> {
    let (session, first_change) = (activity.session?, activity.first_change());
    let is_opening = |status: &&Step<SeenStatus>| first_change.as_ref().is_none_or(|change| change.is_after(status));
    let (status, place) = activity.git().statuses.since(0).take_while(is_opening).find_map(|status| {
        let folder = status.what.folder.as_deref().or(session.cwd.as_deref())?;
        Some((&status.what, place_in(repository, activity, machine, folder)?))
    })?;
    let base = if status.is_from_root { Path::new("") } else { &place };
    let listed: HashSet<_> = status.dirty.iter().map(|entry| joined(base, entry)).collect();
    let changes = repository.changes().ok()?;
    let mut states = HashMap::new();
    for path in changes.staged.iter().chain(&changes.modified).chain(&changes.untracked) {
        let Some(entry) = path.ancestors().find(|entry| listed.contains(*entry)) else {
            if status.is_whole {
                states.insert(path.clone(), AtStart::Clean);
            }
            continue;
        };
        let name = portable(&path.to_string_lossy());
        let is_written = activity.files().before(usize::MAX, &name).any(|step| !step.failed());
        // A status lists a new folder without its files, so it does not show that this one was there.
        let may_be_new =
            entry != path && work::is_since(disk::changed_at(&repository.root().join(path)), session.started);
        states.insert(path.clone(), if is_written || may_be_new { AtStart::Dirty } else { AtStart::Same });
    }
    Some(PriorChanges(states))
}

/// The path of an entry that git printed in `folder`.
fn joined(folder: &Path, entry: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in entry.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = path.pop(),
            _ => path.push(part),
        }
    }
    path
}
