//! Telling from a file's metadata alone that it has not changed.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::host::system;

/// File systems take their times from a clock that ticks this coarsely.
const TICK: Duration = Duration::from_millis(if system::IS_WINDOWS { 20 } else { 10 });
/// The tick of those that keep whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A file or folder with its identity, size and times, or with the fact that it is missing.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileStamp(PathBuf, Option<[u64; 4]>);

impl FileStamp {
    pub fn of(path: &Path) -> Self {
        Self(path.to_owned(), numbers(path))
    }

    /// `None` if it changed so close to `began`, or since, that what was read then may be older than the stamp.
    pub fn settled_before(path: &Path, began: SystemTime) -> Option<Self> {
        let stamp = Self::of(path);
        let Some([_, _, modified, changed]) = stamp.1 else { return Some(stamp) };
        let latest = Duration::from_nanos(if changed == 0 { modified } else { changed });
        let tick = if latest.subsec_nanos() == 0 { COARSE_TICK } else { TICK };
        (!(began - tick..SystemTime::now() + tick).contains(&(UNIX_EPOCH + latest))).then_some(stamp)
    }

    pub fn holds(&self) -> bool {
        numbers(&self.0) == self.1
    }
}

fn numbers(path: &Path) -> Option<[u64; 4]> {
    let metadata = path.metadata().ok()?;
    let details = system::details(path, &metadata);
    let nanoseconds = |time: Option<Timestamp>| time.and_then(|time| time.as_nanosecond().try_into().ok()).unwrap_or(0);
    let modified = metadata.modified().ok().and_then(|time| time.try_into().ok());
    let identity = details.inode.map_or(0, |inode| (inode.number ^ (inode.number >> 64)) as u64);
    Some([identity, metadata.len(), nanoseconds(modified), nanoseconds(details.changed)])
}
