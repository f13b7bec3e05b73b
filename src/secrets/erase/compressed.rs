//! Replaces a zstd file, which cannot be edited in place, with an erased one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::plan::ErasePlan;
use super::target::{self, LockedFile};
use crate::base::host::system;

pub fn replace(target: LockedFile, plan: &ErasePlan) -> io::Result<()> {
    // A file that may not be written is not replaced either.
    target.writable()?;
    target::require_within_size_limit(target.metadata.len())?;
    let (path, draft) = (target.path, draft_of(target.path));
    let outcome = write_draft(&draft, |file| fill(file, &target, plan))
        .and_then(|()| system::copy_permissions(path, &draft))
        .and_then(|()| target.replace_with(&draft));
    if outcome.is_err() {
        remove_leftover(path)?;
    } else if let Ok(folder) = File::open(draft.with_file_name(".")) {
        // Not every system syncs a folder, and either name's content is sound.
        let _ = folder.sync_all();
    }
    outcome
}

/// Removes the draft that a killed run left beside `path`.
pub fn remove_leftover(path: &Path) -> io::Result<()> {
    let draft = draft_of(path);
    if draft.symlink_metadata().is_ok() { fs::remove_file(draft) } else { Ok(()) }
}

/// A name that no client takes for a session's.
pub(super) fn draft_of(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    path.with_file_name(format!(".afterrun-{:08x}.tmp", crc32fast::hash(name)))
}

/// A draft holds the secrets that are not being erased. Where it can, it gets its name only once it is complete.
fn write_draft(draft: &Path, fill: impl Fn(&File) -> io::Result<()>) -> io::Result<()> {
    if system::create_whole(draft, &fill)? {
        return Ok(());
    }
    fill(&system::create_new(draft, 0o600)?)
}

fn fill(draft: &File, target: &LockedFile, plan: &ErasePlan) -> io::Result<()> {
    let mut encoder = zstd::Encoder::new(draft, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    encoder.include_checksum(true)?;
    // Any other length is then an error.
    encoder.set_pledged_src_size(Some(plan.length))?;
    plan.write(&target.file, &mut encoder)?;
    encoder.finish()?;
    system::copy_owner(&target.metadata, draft)?;
    draft.set_modified(target.metadata.modified()?)?;
    draft.sync_all()
}
