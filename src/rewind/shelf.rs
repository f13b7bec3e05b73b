//! Where snapshots are kept, and for how long. Each session has a folder, with a log and its bundles.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agents::session::AgentName;
use crate::base::disk;
use crate::base::error::Result;
use crate::base::host::{Host, system};
use crate::base::state::{self, State};
use crate::base::suggest;
use crate::base::text::{count, size};
use crate::receipts::baseline;
use crate::receipts::receipt::format::{Fact, GitState};

pub const MAX_DAYS: i64 = 14;
pub const MAX_BYTES: u64 = 500_000_000;
const EXTENSION: &str = "bundle";

/// The moments at which a session's hooks looked at the project.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SnapshotLog {
    /// Oldest first.
    pub moments: Vec<SnapshotMoment>,
    /// The commits whose history the first snapshot has. Later ones of the same worktree leave that out.
    pub held: Vec<String>,
}

impl State for SnapshotLog {
    const FILE: &'static str = "snapshots.json";
    const VERSION: u32 = 1;
}

/// One look at the project. Those between which nothing changed share a bundle.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SnapshotMoment {
    pub time: Timestamp,
    /// Otherwise the client was starting, or resuming.
    pub is_prompt: bool,
    /// Of the worktree.
    pub root: String,
    pub digest: String,
    /// Its number. That of the first is 0.
    pub bundle: usize,
    pub builds_on_first: bool,
    /// Only at a first prompt that found the project changed since the baseline was taken. Masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<Fact<Option<GitState>>>,
}

/// How many snapshots are kept, and where.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct KeptSnapshots {
    pub folder: String,
    pub count: usize,
    pub bytes: u64,
}

pub(super) struct SnapshotFile {
    pub path: PathBuf,
    bytes: u64,
}

pub fn folder(host: &Host) -> Result<PathBuf> {
    Ok(state::required_folder(host)?.join("snapshots"))
}

pub(super) fn session_folder(host: &Host, agent: AgentName, id: &str) -> Result<PathBuf> {
    Ok(folder(host)?.join(baseline::session_folder(host, agent, id)?.file_name().unwrap_or_default()))
}

pub(super) fn bundle_path(session_folder: &Path, number: usize) -> PathBuf {
    session_folder.join(format!("{number:05}.{EXTENSION}"))
}

pub(super) fn sessions(host: &Host) -> Vec<PathBuf> {
    folder(host).ok().and_then(|shelf| disk::list(&shelf).ok()).unwrap_or_default()
}

/// Oldest first.
pub(super) fn bundles_in(session_folder: &Path) -> Vec<SnapshotFile> {
    let paths = disk::list(session_folder).unwrap_or_default().into_iter();
    let bundles = paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION));
    bundles.filter_map(|path| Some(SnapshotFile { bytes: path.metadata().ok()?.len(), path })).collect()
}

/// Removes the sessions that are too old, and then the least recent until the rest fits. Of the most recent, the first
/// and the last snapshot always stay.
pub fn prune(host: &Host) {
    let oldest_kept = Timestamp::now() - SignedDuration::from_hours(24 * MAX_DAYS);
    let mut folders: Vec<_> = sessions(host).into_iter().map(|folder| (disk::changed_at(&folder), folder)).collect();
    folders.sort();
    let mut total = 0;
    for (rank, (changed, folder)) in folders.iter().rev().enumerate() {
        let bundles = bundles_in(folder);
        total += bundles.iter().map(|bundle| bundle.bytes).sum::<u64>();
        // Another hook may be removing the same ones.
        if changed.is_some_and(|time| time < oldest_kept) || rank > 0 && total > MAX_BYTES {
            let _ = system::remove_folder(folder);
        } else if let [_, between @ .., _] = bundles.as_slice() {
            for bundle in between {
                if total > MAX_BYTES && fs::remove_file(&bundle.path).is_ok() {
                    total -= bundle.bytes;
                }
            }
        }
    }
}

impl KeptSnapshots {
    /// `None` if there are none.
    pub fn of(host: &Host) -> Option<Self> {
        let bundles: Vec<_> = sessions(host).iter().flat_map(|folder| bundles_in(folder)).collect();
        let (folder, bytes) = (folder(host).ok()?.display().to_string(), bundles.iter().map(|it| it.bytes).sum());
        (!bundles.is_empty()).then_some(Self { folder, count: bundles.len(), bytes })
    }

    /// "3 snapshots, 12 kB".
    pub fn amount(&self) -> String {
        format!("{}, {}", count(self.count, "snapshot", "snapshots"), size(self.bytes))
    }

    /// The command that removes them all.
    pub fn removal(&self) -> String {
        suggest::shell().remove_folder(&self.folder)
    }
}
