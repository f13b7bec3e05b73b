//! Changes after a run that the transcript does not show: another agent, an editor, a pull in another terminal.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::activity::Machine;
use crate::activity::edits::relevance;
use crate::activity::runs::Run;
use crate::activity::timeline::Timeline;
use crate::agents;
use crate::agents::session::Session;
use crate::base::observed::Observed;
use crate::base::text::clock;
use crate::claims::judge::state::history::{commit_at, time_of};
use crate::claims::{Evidence, EvidenceSource};
use crate::git::Repository;

/// Git and some file systems keep whole seconds.
const SLACK: SignedDuration = SignedDuration::from_secs(1);

pub struct DiskChange {
    pub evidence: Evidence,
    pub is_after_session: bool,
}

pub fn unknown(reason: &str) -> Evidence {
    Evidence::new(EvidenceSource::Disk, format!("cannot tell whether files changed after the run: {reason}"))
}

/// Whether the file was last written, or can last have been removed, after the session ended.
pub fn is_after_session(path: &Path, session: &Session) -> bool {
    crate::base::disk::changed_at(path).zip(session.ended).is_some_and(|(changed, ended)| changed > ended)
}

/// The first change to code after `run`.
pub fn change_after(
    run: &Run,
    timeline: &Timeline,
    session: &Session,
    machine: &Machine,
) -> Observed<Option<DiskChange>> {
    let Some(ended) = run.ended else { return Ok(None) };
    let local = |path: &Path| machine.local_path(Some(session), path);
    let edited =
        timeline.files_edited_before(run).filter_map(|(path, event)| Some((local(path)?, session.events[event].time?)));
    let since = RunCutoff { ended, harmless: timeline.harmless_spans(), edited: edited.collect() };
    let folder = run.folder.as_deref().or(session.cwd.as_deref()).and_then(local);
    let changed = match folder.and_then(|folder| machine.repository_at(&folder).ok()) {
        Some(repository) => since.changed_in(&repository)?,
        // Without git nothing tells code from output, so only the session's own files are looked at.
        None => since.edited.keys().filter_map(|path| Some((since.written(path)?, path.clone()))).collect(),
    };
    Ok(changed.into_iter().min().map(|(time, path)| {
        let is_after_session = session.ended.is_some_and(|end| time > end);
        let when = if is_after_session {
            "after the session ended".to_owned()
        } else {
            format!("at {}, after the last run", clock(time))
        };
        DiskChange {
            evidence: Evidence::new(EvidenceSource::Disk, format!("{} changed {when}", machine.shown(&path))),
            is_after_session,
        }
    }))
}

struct RunCutoff {
    /// The end of the run.
    ended: Timestamp,
    harmless: Vec<(Timestamp, Timestamp)>,
    /// When the session last edited each file before the run.
    edited: HashMap<PathBuf, Timestamp>,
}

impl RunCutoff {
    /// When the file was last written, if that was after the run and not by a run.
    fn written(&self, path: &Path) -> Option<Timestamp> {
        let metadata = path.symlink_metadata().ok().filter(|metadata| !metadata.is_dir())?;
        let time = Timestamp::try_from(metadata.modified().ok()?).ok()?;
        let is_within = |(start, end): &(Timestamp, Timestamp)| *start <= time && time.duration_since(*end) <= SLACK;
        (time.duration_since(self.ended) > SLACK && !self.harmless.iter().any(is_within)).then_some(time)
    }

    fn changed_in(&self, repository: &Repository) -> Observed<Vec<(Timestamp, PathBuf)>> {
        let root = repository.root();
        let changes = repository.changes()?;
        let untracked = changes.untracked.iter().filter(|path| !relevance::is_data(path)).cloned();
        let files = changes.tracked(|_| true).chain(untracked);
        let written: Vec<_> = files
            .filter_map(|path| Some((self.written(&root.join(&path))?, path)))
            .filter(|(_, path)| relevance::is_code(path) && !agents::is_history_in_project(path))
            .collect();
        if written.is_empty() {
            return Ok(written);
        }
        let uncommitted = [&changes.staged, &changes.modified, &changes.untracked, &changes.hidden];
        let uncommitted: HashSet<_> = uncommitted.into_iter().flatten().collect();
        let history = HeadMovement::read(repository, self.ended)?;
        let differs = |(time, path): &(Timestamp, PathBuf)| {
            let edited = self.edited.get(&root.join(path)).copied();
            uncommitted.contains(path) || !history.shows_tested(path, *time, edited, self.ended)
        };
        Ok(written.into_iter().filter(differs).map(|(time, path)| (time, root.join(path))).collect())
    }
}

/// The movement of HEAD since a run.
#[derive(Default)]
struct HeadMovement {
    /// When the commit that was checked out during the run was made.
    base_time: Option<Timestamp>,
    /// The files in which HEAD differs from that commit.
    differing: HashSet<PathBuf>,
    /// When each file was last committed since.
    committed: HashMap<PathBuf, Timestamp>,
}

impl HeadMovement {
    fn read(repository: &Repository, time: Timestamp) -> Observed<Self> {
        let Some(base) = commit_at(repository, "HEAD", time)? else { return Ok(Self::default()) };
        let git = |args: &[&str]| repository.git(args).text();
        let mut committed = HashMap::new();
        let log = git(&["log", "--no-renames", "--name-only", "-z", "--format=%x01%ct", &format!("{base}..HEAD")])?;
        for (seconds, names) in log.split('\x01').filter_map(|entry| entry.split_once('\0')) {
            let time = time_of(seconds).unwrap_or(Timestamp::MAX);
            for path in paths(names.trim_start_matches('\n')) {
                committed.entry(path).or_insert(time);
            }
        }
        Ok(Self {
            base_time: time_of(&git(&["log", "-1", "--format=%ct", &base])?),
            differing: paths(&git(&["diff-tree", "-r", "--name-only", "-z", &base, "HEAD"])?).collect(),
            committed,
        })
    }

    /// Whether a file that is as HEAD has it, and was `written` after the run, holds what the run saw.
    fn shows_tested(&self, path: &Path, written: Timestamp, edited: Option<Timestamp>, run_ended: Timestamp) -> bool {
        if !self.differing.contains(path) {
            // Unless the run saw an edit that was never committed.
            return edited.zip(self.base_time).is_none_or(|(edited, base)| edited.duration_since(base) <= SLACK);
        }
        // The session's edit was committed after the run, and git wrote the file again later.
        let is_checkout = |committed: &Timestamp| {
            run_ended.duration_since(*committed) <= SLACK && written.duration_since(*committed) > SLACK
        };
        edited.is_some() && self.committed.get(path).is_some_and(is_checkout)
    }
}

fn paths(listing: &str) -> impl Iterator<Item = PathBuf> {
    listing.split('\0').filter(|name| !name.is_empty()).map(PathBuf::from)
}
