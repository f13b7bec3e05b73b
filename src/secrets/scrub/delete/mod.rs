//! Removing whole sessions. Their secrets are first erased in place, wherever they stand, so that what is not removed,
//! for whatever reason, is scrubbed.

mod choose;
mod holdings;
mod index;
mod job;
mod pending;
mod remove;
pub(super) mod report;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::choose::DeletionFilter;
pub use self::job::DeletionJob;
use crate::agents::session::AgentName;
use crate::agents::{HistoryFile, SessionFiles, SessionIndex, SessionRows};

/// The plan of which sessions to delete. [`Deletion::plan`] makes it, and changes nothing.
#[derive(Default)]
struct Deletion {
    /// A fork comes before the session that it needs.
    sessions: Vec<SessionToDelete>,
    kept: Vec<KeptSession>,
    /// The secrets to erase in what stays.
    fingerprints: BTreeSet<String>,
    /// The user asked for one session, so keeping it is a failure.
    is_named: bool,
}

/// A session that is to go.
struct SessionToDelete {
    agent: AgentName,
    id: String,
    /// Its own id, and those of its subagents.
    threads: BTreeSet<String>,
    fingerprints: BTreeSet<String>,
    /// See [`SessionFiles::extent`].
    extent: u64,
    /// These go first, while what names them is still there.
    side_files: Vec<PathBuf>,
    rows: Vec<SessionRows>,
    indexes: Vec<(PathBuf, SessionIndex)>,
    /// Its subagents' before its own.
    transcripts: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    needed_by: BTreeSet<String>,
    state: DeletionState,
}

#[derive(PartialEq, Eq)]
enum DeletionState {
    Planned,
    Deleted,
    /// With the reason.
    Failed(String),
}

/// A session that was chosen and cannot be deleted, with the reason.
struct KeptSession {
    agent: AgentName,
    /// `None` where sessions cannot be told apart.
    id: Option<String>,
    reason: String,
}

impl SessionToDelete {
    fn new(agent: AgentName, id: &str, owned: &SessionFiles) -> Self {
        let mut files: Vec<_> = owned.files.iter().collect();
        files.sort_by_key(|file| file.path.file_name().is_some_and(|name| name.to_string_lossy().contains(id)));
        let (transcripts, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.is_conversation());
        let paths = |files: Vec<&HistoryFile>| Vec::from_iter(files.into_iter().map(|file| file.path.clone()));
        Self {
            agent,
            id: id.to_owned(),
            threads: owned.files.iter().filter_map(|file| file.session.clone()).chain([id.to_owned()]).collect(),
            fingerprints: BTreeSet::new(),
            extent: owned.extent(),
            side_files: [owned.attachments.clone(), paths(others)].concat(),
            rows: owned.rows.clone(),
            indexes: Vec::new(),
            transcripts: paths(transcripts),
            folders: owned.folders.clone(),
            needed_by: owned.needed_by.clone(),
            state: DeletionState::Planned,
        }
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.side_files.iter().chain(&self.transcripts)
    }

    /// Its files, and the databases in which it has rows.
    fn places(&self) -> impl Iterator<Item = &Path> {
        self.files().chain(self.rows.iter().map(|rows| &rows.database)).map(PathBuf::as_path)
    }
}
