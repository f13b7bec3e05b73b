//! Rebuilding a rescue in a new folder. Nothing in the rescue is trusted.

mod files;
mod operation;
mod rebuild;
mod remotes;
mod report;
mod site;
mod unpacked;
mod worktree;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use self::report::RestoreReport;
use self::site::{PendingMove, RestoreTarget};
use crate::base::error::{Error, Result};
use crate::base::host::Host;

pub enum RescueSource {
    File(PathBuf),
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
    let exists = require_empty(folder)?;
    let unwritable = |error| Error::io("write", folder, &error);
    let parent =
        if exists { folder } else { folder.ancestors().skip(1).find(|above| above.exists()).unwrap_or(folder) };
    let real_parent = parent.canonicalize().map_err(unwritable)?;
    let folder: PathBuf = real_parent.join(folder.strip_prefix(parent).unwrap_or(folder)).components().collect();
    let staging = tempfile::Builder::new().prefix(".afterrun-restore-").tempdir_in(&real_parent).map_err(unwritable)?;
    let mut site = RestoreTarget::new(host, staging.path(), &folder, more_remotes);
    let main = site.main.from.clone();
    fs::create_dir(&main).map_err(|error| Error::io("write", &main, &error))?;
    rebuild::repository(&mut site, source, &main, 0)?;
    if site.worktrees.from.exists() {
        require_empty(&site.worktrees.to)?;
        move_folder(&site.worktrees).map_err(|error| Error::io("write", &site.worktrees.to, &error))?;
    }
    // One that exists may be a mount point, or somebody's current folder.
    let moved = if exists { move_entries(&site.main) } else { move_folder(&site.main) };
    moved.map_err(unwritable)?;
    Ok(site.report)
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

fn move_folder(PendingMove { from, to }: &PendingMove) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}

fn move_entries(PendingMove { from, to }: &PendingMove) -> io::Result<()> {
    for entry in from.read_dir()? {
        let name = entry?.file_name();
        fs::rename(from.join(&name), to.join(&name))?;
    }
    Ok(())
}

fn unusable(why: impl Display) -> Error {
    let next_step = "nothing was left behind; the manual shows how to open it with plain git";
    Error::new(format!("cannot restore the rescue: {why}"), next_step)
}
