//! Looking at files, with "not there" kept apart from "could not look".

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::base::encoding;
use crate::base::observed::{Observed, Unknown};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Folders that tools fill, which hold nothing that anyone wrote.
const GENERATED: [&str; 8] = [".git", "node_modules", "target", "vendor", "__pycache__", ".venv", "venv", ".tox"];

/// Of the entry itself, so that a broken link is there.
pub fn metadata(path: &Path) -> Observed<Option<Metadata>> {
    unless_missing(path, path.symlink_metadata())
}

/// The content of a regular file.
pub fn read(path: &Path) -> Observed<Option<Vec<u8>>> {
    match unless_missing(path, path.metadata())? {
        None => Ok(None),
        Some(found) if !found.is_file() => Err(Unknown(format!("{} is not a regular file", path.display()))),
        Some(found) if found.len() > MAX_FILE_BYTES => Err(Unknown(format!("{} is too large to read", path.display()))),
        Some(_) => unless_missing(path, fs::read(path)),
    }
}

pub fn read_text(path: &Path) -> Observed<Option<String>> {
    Ok(read(path)?.map(|bytes| encoding::decode(&bytes).into_owned()))
}

/// The entries of a folder, sorted. A missing folder has none.
pub fn list(folder: &Path) -> Observed<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = unless_missing(folder, entries)?.unwrap_or_default();
    paths.sort();
    Ok(paths)
}

/// When the entry last changed. For a missing one, the latest that it can have gone: when its folder last changed.
pub fn changed_at(path: &Path) -> Option<Timestamp> {
    let nearest = path.ancestors().find_map(|path| path.symlink_metadata().ok())?;
    Timestamp::try_from(nearest.modified().ok()?).ok()
}

pub fn is_generated(path: &Path) -> bool {
    GENERATED.contains(&name(path))
}

/// The last part of a path, or nothing if that is not text.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn unless_missing<T>(path: &Path, result: io::Result<T>) -> Observed<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Unknown(format!("cannot read {}: {}", path.display(), error.kind()))),
    }
}
