//! What was learnt from files, kept until one of them changes.
//!
//! A cache only saves time. One that is missing, damaged, unwritable or from another build is an empty one.

mod stamp;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::stamp::FileStamp;
use crate::base::error::{Error, Result};
use crate::base::fs::AtomicFile;
use crate::base::host::{self, Host, system};
use crate::base::{disk, state};
use crate::detect::Redactor;

const FOLDER: &str = "cache";
const FORMAT: u32 = 1;
/// Of one cache. Past it, the entries that were learnt longest ago go.
const MAX_BYTES: usize = 8 << 20;

/// One file of values, each under a key such as `agents::FoundSession::key`.
pub struct Cache<T> {
    path: Option<PathBuf>,
    entries: BTreeMap<String, CacheEntry<T>>,
    has_changed: bool,
}

/// A value that is fit to be stored, with the state of the files that it was learnt from.
#[derive(Serialize, Deserialize)]
pub struct CacheEntry<T> {
    learnt: SystemTime,
    files: Vec<FileStamp>,
    value: T,
}

impl<T: Serialize> CacheEntry<T> {
    /// `began` is a moment before the first of `files` was read. They may include folders, and files that are missing.
    ///
    /// `None` if one of them has changed since, or if `redactor` would mask any text in the entry.
    pub fn new(value: T, files: &[PathBuf], began: SystemTime, redactor: &Redactor) -> Option<Self> {
        let files = files.iter().map(|path| FileStamp::settled_before(path, began)).collect::<Option<_>>()?;
        let entry = Self { learnt: began, files, value };
        is_masked(&serde_json::to_value(&entry).ok()?, redactor).then_some(entry)
    }
}

fn is_masked(value: &Value, redactor: &Redactor) -> bool {
    match value {
        Value::String(text) => redactor.redact(text) == text.as_str(),
        Value::Array(items) => items.iter().all(|item| is_masked(item, redactor)),
        Value::Object(fields) => fields.values().all(|field| is_masked(field, redactor)),
        _ => true,
    }
}

impl<T: Serialize + DeserializeOwned> Cache<T> {
    pub fn open(host: &Host, name: &str) -> Self {
        let path = state::folder(host).map(|folder| folder.join(FOLDER).join(name));
        let entries = path.as_deref().and_then(read).unwrap_or_default();
        Self { path, entries, has_changed: false }
    }

    /// The value, unless a file that it was learnt from has changed.
    pub fn get(&self, key: &str) -> Option<&T> {
        let entry = self.entries.get(key)?;
        entry.files.iter().all(FileStamp::holds).then_some(&entry.value)
    }

    /// `None` forgets the key.
    pub fn set(&mut self, key: &str, entry: Option<CacheEntry<T>>) {
        self.has_changed |= self.entries.remove(key).is_some() || entry.is_some();
        self.entries.extend(entry.map(|entry| (key.to_owned(), entry)));
    }

    /// Forgets the other keys, such as those of sessions that were deleted.
    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let before = self.entries.len();
        self.entries.retain(|key, _| is_wanted(key));
        self.has_changed |= self.entries.len() < before;
    }

    /// Writes it, if it has changed. Of two runs that save at once, the later wins.
    pub fn save(self) {
        if let Some(path) = self.path.as_deref().filter(|_| self.has_changed) {
            let _ = self.write(path);
        }
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.learnt));
        let mut body = Vec::new();
        // A file that was erased from or deleted during this run must not come back through it.
        for entry in entries.iter().filter(|(_, entry)| entry.files.iter().all(FileStamp::holds)) {
            let line = serde_json::to_vec(entry)?;
            if body.len() + line.len() < MAX_BYTES {
                body.extend(line);
                body.push(b'\n');
            }
        }
        write_lines(path, &body)
    }
}

/// Takes out of every cache the entries that hold a value which `redactor` has learnt since they were stored.
pub fn forget_secrets(host: &Host, redactor: &Redactor) {
    let Some(folder) = state::folder(host).map(|folder| folder.join(FOLDER)) else { return };
    for path in disk::list(&folder).unwrap_or_default() {
        let Ok(Some(text)) = disk::read_text(&path) else { continue };
        if redactor.knows_part_of(&text) {
            // Another build's entries must not come under this one's header.
            let lines = lines_of(text.as_bytes()).unwrap_or_default().split_inclusive('\n');
            let kept: String = lines.filter(|line| !redactor.knows_part_of(line)).collect();
            let _ = write_lines(&path, kept.as_bytes()).or_else(|_| std::fs::remove_file(&path));
        }
    }
}

/// A short text that changes with `value`, for what an entry rests on besides its files.
pub fn digest(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish().to_string()
}

/// Deletes every cache.
pub fn clear(host: &Host) -> Result<()> {
    let Some(folder) = state::folder(host).map(|folder| folder.join(FOLDER)) else { return Ok(()) };
    match system::remove_folder(&folder) {
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(Error::io("delete", &folder, &error))
        }
        _ => Ok(()),
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<BTreeMap<String, CacheEntry<T>>> {
    let bytes = disk::read(path).ok()??;
    let lines = serde_json::Deserializer::from_str(lines_of(&bytes)?);
    lines.into_iter::<(String, CacheEntry<T>)>().map(std::result::Result::ok).collect()
}

/// The entries of a file, one on a line, if this build wrote it and it is whole.
fn lines_of(file: &[u8]) -> Option<&str> {
    let (first_line, body) = file.split_at(memchr::memchr(b'\n', file)? + 1);
    std::str::from_utf8(body).ok().filter(|_| first_line == header(body).as_bytes())
}

fn write_lines(path: &Path, body: &[u8]) -> io::Result<()> {
    state::make_private_folder(path.parent().unwrap_or(path))?;
    let draft = AtomicFile::create(path)?;
    draft.file().write_all(header(body).as_bytes())?;
    draft.file().write_all(body)?;
    draft.commit_unsynced()
}

/// The first line. It names the program's own file too, since two builds of one version may judge differently.
fn header(body: &[u8]) -> String {
    let program = host::own_path().ok().and_then(|path| serde_json::to_vec(&FileStamp::of(&path)).ok());
    let (build, checksum) = (crc32fast::hash(&program.unwrap_or_default()), crc32fast::hash(body));
    let release = env!("CARGO_PKG_VERSION");
    format!("{{\"version\":{FORMAT},\"afterrun\":\"{release}\",\"build\":{build},\"checksum\":{checksum}}}\n")
}
