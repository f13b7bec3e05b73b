//! Writing a rescue's files, whose paths may be hostile, so that none leaves its folder or enters a git folder.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::base::host::system;
use crate::git::{GitFailure, Repository, each_object, mode, path_from};
use crate::rescue::safe_path::check;

/// A file in a git tree.
pub struct TreeEntry {
    pub path: PathBuf,
    pub mode: String,
    pub id: String,
}

impl TreeEntry {
    /// Those in a commit or a tree.
    pub fn all(repository: &Repository, tree: &str) -> Result<Vec<Self>, GitFailure> {
        let listing = repository.git(["ls-tree", "-r", "-z", "--full-tree", tree]).bytes()?;
        let parse = |record: &[u8]| {
            let (header, path) = record.split_at(memchr::memchr(b'\t', record)?);
            let [mode, _, id] = *str::from_utf8(header).ok()?.split(' ').collect::<Vec<_>>() else { return None };
            Some(Self { path: path_from(&path[1..]), mode: mode.to_owned(), id: id.to_owned() })
        };
        Ok(listing.split(|&byte| byte == 0).filter_map(parse).collect())
    }

    /// Those of `all` under `folder`, with their paths from there.
    pub fn under(all: &[Self], folder: impl AsRef<Path>) -> Vec<Self> {
        let inside = |entry: &Self| {
            let path = entry.path.strip_prefix(&folder).ok()?.to_owned();
            Some(Self { path, mode: entry.mode.clone(), id: entry.id.clone() })
        };
        all.iter().filter_map(inside).collect()
    }
}

/// Writes each under `root`, in place of what is there. With `is_private`, only the user can read them.
pub fn write_all(
    repository: &Repository,
    root: &Path,
    entries: &[TreeEntry],
    is_private: bool,
) -> Result<(), GitFailure> {
    let entries: Vec<_> = entries.iter().filter(|entry| entry.mode != mode::GITLINK).collect();
    let ids = entries.iter().map(|entry| entry.id.as_str());
    each_object(repository.git(["cat-file"]), ids, repository.git_dir(), &mut |position, _, content| {
        let Some(entry) = entries.get(position) else { return Ok(()) };
        let path = clear(root, &entry.path)?;
        if entry.mode == mode::LINK {
            let mut target = Vec::new();
            content.take(1 << 16).read_to_end(&mut target)?;
            return system::link(&path_from(&target), &path);
        }
        let bits = if entry.mode == mode::PROGRAM { 0o777 } else { 0o666 };
        io::copy(content, &mut system::create_new(&path, if is_private { bits & 0o700 } else { bits })?).map(drop)
    })
}

/// Makes room for a file at `path`, and returns its place.
pub fn clear(root: &Path, path: &Path) -> io::Result<PathBuf> {
    check(path)?;
    let place = make_folder(root, path.parent().unwrap_or(Path::new("")))?.join(path.file_name().unwrap_or_default());
    match place.symlink_metadata() {
        Ok(found) if found.is_dir() => system::remove_folder(&place)?,
        Ok(_) => unlink(&place)?,
        Err(_) => {}
    }
    Ok(place)
}

/// Makes every part of `path` a real folder, never a link.
pub fn make_folder(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut place = root.to_owned();
    for part in path {
        check(part.as_ref())?;
        place.push(part);
        match place.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) => unlink(&place).and_then(|()| fs::create_dir(&place))?,
            Err(_) => fs::create_dir(&place)?,
        }
    }
    Ok(place)
}

/// Windows removes a junction, or a link to a folder, as it does an empty folder.
fn unlink(place: &Path) -> io::Result<()> {
    fs::remove_file(place).or_else(|error| fs::remove_dir(place).map_err(|_| error))
}

/// The place of `path`, if it is there and no link leads to it.
pub fn existing(root: &Path, path: &Path) -> Option<PathBuf> {
    check(path).ok()?;
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    let is_direct = folders.all(|folder| !root.join(folder).is_symlink());
    Some(root.join(path)).filter(|place| is_direct && place.symlink_metadata().is_ok())
}

/// Removes a file, and the folders that this leaves empty.
pub fn remove(root: &Path, path: &Path) {
    if let Some(place) = existing(root, path) {
        // What stays is a folder that a later file needs.
        let _ = fs::remove_file(&place).or_else(|_| fs::remove_dir(&place));
        let _ = place.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
    }
}
