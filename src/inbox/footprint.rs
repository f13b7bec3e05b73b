//! What a session made, and when: enough to tell its work from anyone else's without its transcript.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::activity::{Activity, Machine};
use crate::agents::session::{Action, Actor, Ending, Event, Session};
use crate::base::disk;
use crate::base::path::PathExt;
use crate::shell::Call;

/// File systems take their times from a coarse clock.
const SLACK_MILLISECONDS: i64 = 20;

/// Paths are local and absolute, and times are Unix milliseconds. Of a session whose folder is gone it holds only the
/// commits.
#[derive(Default, Serialize, Deserialize)]
pub struct Footprint {
    /// The ids that git printed, which may be abbreviated.
    pub commits: Vec<String>,
    /// The files that it wrote or removed by name, each with the last time that it did.
    pub files: BTreeMap<String, i64>,
    /// Of those that are uncommitted and that someone else changed last: whether its writes are still in them.
    pub still_in: Vec<(PathBuf, bool)>,
    /// The unshipped commits and stashes that change one of them without holding its writes, with the path from the root.
    pub not_in: BTreeSet<(String, PathBuf)>,
    /// When its commands and edits ran.
    pub working: TimeSpans,
    /// When those that commit did.
    pub committing: TimeSpans,
    /// The worktrees of other repositories in which it worked.
    pub other_roots: Vec<String>,
}

/// Stretches of time, in order and apart.
#[derive(Default, Serialize, Deserialize)]
pub struct TimeSpans(Vec<(i64, i64)>);

impl TimeSpans {
    fn of(spans: impl Iterator<Item = (i64, i64)>) -> Self {
        let mut spans: Vec<_> = spans.map(|(from, to)| (from, to.max(from))).collect();
        spans.sort_unstable();
        spans.dedup_by(|later, kept| {
            let meets = later.0 <= kept.1;
            if meets {
                kept.1 = kept.1.max(later.1);
            }
            meets
        });
        Self(spans)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contain(&self, time: Timestamp) -> bool {
        self.meet(time.as_millisecond() - SLACK_MILLISECONDS, time.as_millisecond() + SLACK_MILLISECONDS)
    }

    /// For a time of git's, which keeps whole seconds.
    pub fn contain_second(&self, second: i64) -> bool {
        let start = second.saturating_mul(1000);
        self.meet(start, start.saturating_add(999))
    }

    fn meet(&self, from: i64, to: i64) -> bool {
        self.0.get(self.0.partition_point(|span| span.1 < from)).is_some_and(|span| span.0 <= to)
    }
}

impl Footprint {
    pub fn of(session: &Session, activity: &Activity, machine: Option<&Machine>) -> Self {
        let commits = || activity.git().commits.before(usize::MAX).filter(|step| !step.failed());
        let ids = commits().filter_map(|step| step.what.id.clone());
        let mut footprint = Self { commits: ids.collect(), ..Self::default() };
        let Some(machine) = machine else { return footprint };
        footprint.committing = TimeSpans::of(commits().filter_map(|step| span_of(session, step.position)));
        footprint.working = TimeSpans::of((0..session.events.len()).filter_map(|at| span_of(session, at)));
        let ended = session.ended.or_else(|| disk::changed_at(&session.path));
        for (position, event) in session.events.iter().enumerate() {
            let span = span_of(session, position);
            // What cannot be dated may be as late as the session's end.
            let time = span.map(|(from, _)| from).or(ended.map(Timestamp::as_millisecond)).unwrap_or_default();
            for path in written_by(event).iter().filter_map(|path| machine.local_path(Some(session), path)) {
                footprint.files.insert(path.real_place().to_string_lossy().into_owned(), time);
            }
        }
        footprint
    }

    /// When it last wrote `path`, or a folder around it.
    pub fn wrote(&self, path: &Path) -> Option<i64> {
        path.ancestors().find_map(|path| self.files.get(path.to_str()?)).copied()
    }
}

fn written_by(event: &Event) -> Vec<PathBuf> {
    match &event.action {
        Action::Write(write) if write.succeeded != Some(false) => vec![write.path.clone()],
        Action::Command(command) if command.ending != Ending::Denied => {
            let named = command.script().calls.iter().flat_map(Call::files_written);
            let recorded = command.changes.iter().flat_map(|changes| &changes.files).map(|write| write.path.clone());
            // `cp a.py src` names a folder whose other files are not the session's. Its own are known by their times.
            named.filter(|path| !path.is_dir()).chain(recorded).collect()
        }
        _ => Vec::new(),
    }
}

/// A command in the background counts only while it starts: the user goes on working beside it.
fn span_of(session: &Session, position: usize) -> Option<(i64, i64)> {
    let event = session.events.get(position)?;
    let ended = match &event.action {
        Action::Command(command) if command.ending != Ending::Denied => {
            command.ended.filter(|_| command.result_after_events.is_none())
        }
        Action::Write(write) if write.succeeded != Some(false) => None,
        _ => return None,
    };
    let next = session.events.get(position + 1).filter(|next| next.actor != Actor::User).and_then(|next| next.time);
    Some((event.time?.as_millisecond(), ended.or(next).or(event.time)?.as_millisecond()))
}
