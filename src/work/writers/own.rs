//! Whether one session's writes are part of a change, whoever else has been at the file since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::change::{self, PresentChange};
use super::touch::FileTouch;
use crate::activity::{Activity, Machine};
use crate::base::path::PathExt;
use crate::git::Repository;

/// A session's writes to some files of one worktree. All paths are from its root.
pub struct OwnWrites<'a> {
    repository: &'a Repository,
    touches: Vec<FileTouch>,
    ended: Option<Timestamp>,
}

impl<'a> OwnWrites<'a> {
    pub fn of(repository: &'a Repository, activity: &Activity, machine: &Machine, files: &BTreeSet<&Path>) -> Self {
        let place = |recorded: &Path| {
            let path = machine.local_path(activity.session, recorded)?;
            let real = path.real_place();
            files.contains(real.strip_prefix(repository.root()).ok()?).then_some(real)
        };
        let touches = activity.session.map(|session| FileTouch::all_of(session, activity, place));
        Self { repository, touches: touches.unwrap_or_default(), ended: activity.session.and_then(|it| it.ended) }
    }

    /// For each of these files that is uncommitted, whether its change holds one of the writes.
    pub fn in_worktree(&self, files: &BTreeSet<&Path>) -> Vec<(PathBuf, bool)> {
        let mut changes = if files.is_empty() { Vec::new() } else { PresentChange::all_in(self.repository) };
        changes.retain(|change| files.contains(change.path.as_path()));
        change::compare_texts(self.repository, &mut changes, |_| true);
        changes.into_iter().filter_map(|change| Some((change.path.clone(), self.are_in(&change)?))).collect()
    }

    /// Those of these commits and stashes, each with one of its files, in which that file holds none of the writes.
    pub fn lacking_from(&self, places: &[(&str, &Path)]) -> Vec<(String, PathBuf)> {
        let changes = PresentChange::committed(self.repository, places);
        let lacking = changes.into_iter().filter(|(_, change)| self.are_in(change) == Some(false));
        lacking.map(|(id, change)| (id.to_owned(), change.path)).collect()
    }

    /// `None` if no write to that file is known, or if only times could rule one out and they are too loose for that.
    fn are_in(&self, change: &PresentChange) -> Option<bool> {
        let path = self.repository.root().join(&change.path);
        let touches: Vec<_> = self.touches.iter().filter(|touch| touch.path == path).map(|touch| (0, touch)).collect();
        // Some clients give a whole turn one time, or none.
        let is_after_session = self.ended.is_some() && change.written > self.ended;
        let can_rule_out = |touch: &FileTouch| change.can_compare(touch) || touch.span.is_some() && is_after_session;
        let is_sure = !touches.is_empty() && touches.iter().all(|(_, touch)| can_rule_out(touch));
        let stands = !change.writers(&path, touches).is_empty();
        (stands || is_sure).then_some(stands)
    }
}
