//! Rebuilding a rescue in a new folder. Nothing in the rescue is trusted.

pub mod files;
mod mend;
pub mod names;
mod operation;
mod rebuild;
mod remotes;
mod report;
mod salvage;
mod site;
mod staging;
mod unpacked;
mod worktree;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use self::report::RestoreReport;
use self::site::{PendingMove, RestoreTarget};
pub use self::staging::build_aside;
pub use self::unpacked::init;
use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::git::Repository;

/// The folder for outside files and the transcript: in the git folder or, where there is none, beside the new one.
const EXTRAS: &str = "rescued";
const TRANSCRIPTS: &str = "session";

pub enum RescueSource {
    File(PathBuf),
    /// One that a hook took, with the earlier one that it builds on and the LFS store of its repository.
    Snapshot {
        bundle: PathBuf,
        first: Option<PathBuf>,
        lfs_store: Option<PathBuf>,
    },
    /// Without a name, the remote's only rescue.
    Remote {
        url: String,
        name: Option<String>,
    },
}

/// `folder` is absolute. `more_remotes` are URLs that may have the history which the rescue leaves out.
///
/// All is built in a hidden folder and then moved, so that a failure leaves nothing.
pub fn restore(host: &Host, source: &RescueSource, folder: &Path, more_remotes: &[String]) -> Result<RestoreReport> {
    let (staging, folder) = staging::begin(folder)?;
    let mut site = RestoreTarget::new(host, staging.path(), &folder, more_remotes);
    if let RescueSource::Snapshot { lfs_store, .. } = source {
        site.lfs_store.clone_from(lfs_store);
    }
    let main = site.main.from.clone();
    fs::create_dir(&main).map_err(|error| Error::io("write", &main, &error))?;
    rebuild::repository(&mut site, source, &main, 0)?;
    let mut moves: Vec<_> = site.beside().into_iter().filter(|it| it.from.exists()).cloned().collect();
    for PendingMove { to, .. } in &moves {
        require_empty(to)?;
    }
    moves.extend(staging::moves_of(staging.path(), site.main.clone())?);
    staging::move_out(staging.path(), &moves)?;
    Ok(site.report)
}

/// The transcripts that came along when the repository, or else the current folder, was restored.
pub fn transcripts(host: &Host, repository: Option<&Repository>) -> Vec<PathBuf> {
    let extras = repository.map_or_else(|| host.cwd().with_added_extension(EXTRAS), |it| it.common_dir().join(EXTRAS));
    disk::list(&extras.join(TRANSCRIPTS)).unwrap_or_default()
}

/// The place for what comes along with `folder`, a restored one, and is none of its files.
pub fn extras_folder(folder: &Path) -> PathBuf {
    let git_dir = folder.join(".git");
    if git_dir.is_dir() { git_dir.join(EXTRAS) } else { folder.with_added_extension(EXTRAS) }
}

/// Fails unless `folder` is new, or empty but for what a killed restore left. Returns whether it exists.
pub fn require_free(folder: &Path) -> Result<bool> {
    staging::clear_killed(folder, &RestoreTarget::destinations(folder));
    require_empty(folder)
}

/// Returns whether it exists.
fn require_empty(folder: &Path) -> Result<bool> {
    match folder.read_dir().map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(true),
        Ok(false) => Err(Error::new(format!("{} is not empty", folder.display()), "name a new folder")),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !folder.is_symlink() => Ok(false),
        Err(error) => Err(Error::io("use", folder, &error)),
    }
}

fn unusable(why: impl Display) -> Error {
    let next_step = "nothing was left behind; the manual shows how to open it with plain git";
    Error::new(format!("cannot restore the rescue: {why}"), next_step)
}
