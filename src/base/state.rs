//! What afterrun remembers between runs: small JSON files, private to the user, in the state folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::fs::write_atomically;
use crate::base::host::{Host, system};

/// The content of one state file. It must serialise as an object, to which a `version` field is added.
pub trait State: Serialize + DeserializeOwned + Default {
    const FILE: &'static str;
    /// Raise it when an older release would misread the file. Every earlier version must still deserialise.
    const VERSION: u32;
}

#[derive(Serialize)]
struct Versioned<'a, S> {
    version: u32,
    #[serde(flatten)]
    state: &'a S,
}

#[derive(Deserialize)]
struct VersionHeader {
    version: u32,
}

/// `$XDG_STATE_HOME/afterrun`, or the platform's equivalent. It may not exist yet.
pub fn folder(host: &Host) -> Option<PathBuf> {
    Some(host.state_home()?.join("afterrun"))
}

/// The stored state, or the default if there is none. This writes nothing.
pub fn load<S: State>(host: &Host) -> Result<S> {
    folder(host).map_or_else(|| Ok(S::default()), |folder| load_in(&folder))
}

pub fn load_in<S: State>(folder: &Path) -> Result<S> {
    read(&folder.join(S::FILE))
}

/// Changes the stored state under a lock. Readers see the old file or the new one, never a part.
pub fn update<S: State, T>(host: &Host, change: impl FnOnce(&mut S) -> Result<T>) -> Result<T> {
    update_in(&required_folder(host)?, change)
}

/// Like [`update`], in a folder below the state folder.
pub fn update_in<S: State, T>(folder: &Path, change: impl FnOnce(&mut S) -> Result<T>) -> Result<T> {
    let _lock = lock_in(folder, "lock", || {})?;
    let path = folder.join(S::FILE);
    let mut state = read(&path)?;
    let answer = change(&mut state)?;
    let bytes = serde_json::to_vec_pretty(&Versioned { version: S::VERSION, state: &state }).map_err(io::Error::from);
    bytes.and_then(|bytes| write_atomically(&path, &bytes)).map_err(|error| Error::io("write", &path, &error))?;
    Ok(answer)
}

fn read<S: State>(path: &Path) -> Result<S> {
    let unusable = |why: &str| Error::new(format!("{} {why}", path.display()), "repair it, or move it away");
    let bytes = match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(S::default());
        }
        Ok(metadata) if !metadata.is_file() => return Err(unusable("is not a regular file")),
        _ => fs::read(path).map_err(|error| Error::io("read", path, &error))?,
    };
    let damaged = |error: serde_json::Error| unusable(&format!("is damaged at line {}", error.line()));
    let VersionHeader { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if version > S::VERSION {
        let cause = format!("{} is from a newer afterrun (format {version})", path.display());
        return Err(Error::new(cause, "upgrade afterrun"));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// Takes the lock called `name`, which lasts until the file is closed, even if we crash.
pub fn lock(host: &Host, name: &str, before_waiting: impl FnOnce()) -> Result<File> {
    lock_in(&required_folder(host)?, name, before_waiting)
}

fn lock_in(folder: &Path, name: &str, before_waiting: impl FnOnce()) -> Result<File> {
    let locked = open_lock(folder, name).and_then(|file| {
        if file.try_lock().is_err() {
            before_waiting();
            file.lock()?;
        }
        Ok(file)
    });
    locked.map_err(|error| Error::io("write in", folder, &error))
}

pub fn required_folder(host: &Host) -> Result<PathBuf> {
    folder(host).ok_or_else(|| Error::new("there is no state folder", "set HOME or XDG_STATE_HOME"))
}

/// Makes a folder, and those above it, that only the user can open.
pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    system::create_private_folders(folder)
}

fn open_lock(folder: &Path, name: &str) -> io::Result<File> {
    make_private_folder(folder)?;
    let path = folder.join(name);
    // It is there already but for the first time, and opening it reports any other trouble as well.
    system::create_new(&path, 0o600).or_else(|_| File::options().read(true).append(true).create(true).open(&path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Serialize, Deserialize)]
    struct Counter {
        count: u32,
    }

    impl State for Counter {
        const FILE: &'static str = "counter.json";
        const VERSION: u32 = 1;
    }

    fn bump(host: &Host) -> Result<()> {
        update(host, |counter: &mut Counter| {
            counter.count += 1;
            Ok(())
        })
    }

    #[test]
    fn concurrent_updates_all_count_and_stay_private() {
        let root = tempfile::tempdir().unwrap();
        let host = Host::isolated(root.path());
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| bump(&host).unwrap()))));
        assert_eq!(load::<Counter>(&host).unwrap().count, 8);
        #[cfg(unix)]
        for (name, mode) in [("", 0o700), (Counter::FILE, 0o600)] {
            let metadata = folder(&host).unwrap().join(name).metadata().unwrap();
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777, mode);
        }
    }

    #[test]
    fn a_newer_or_damaged_file_is_refused_and_kept() {
        let root = tempfile::tempdir().unwrap();
        let host = Host::isolated(root.path());
        bump(&host).unwrap();
        let path = folder(&host).unwrap().join(Counter::FILE);
        for (content, cause) in [(r#"{"version": 2}"#, "newer afterrun"), ("{\n\"vers", "damaged at line 2")] {
            fs::write(&path, content).unwrap();
            assert!(bump(&host).unwrap_err().cause.contains(cause));
            assert_eq!(fs::read_to_string(&path).unwrap(), content);
        }
    }
}
