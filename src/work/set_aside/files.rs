//! Files that are set aside. Each is known by a hash of its place and content, so that a later edit counts again.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::base::error::Result;
use crate::base::path::{PathExt, normalize};
use crate::base::text::hex;
use crate::formats::file;
use crate::git::{Changes, Repository};
use crate::work::search::is_folder;

/// The full paths that `name` may mean: from the current folder, and from the root.
pub fn places(repository: &Repository, name: &str) -> [PathBuf; 2] {
    [repository.host().cwd(), repository.root()].map(|base| normalize(&base.join(name)).real_place())
}

/// The uncommitted files at or below `name`. Else the file itself, if this repository would not carry it.
pub fn named(repository: &Repository, name: &str) -> Result<Vec<PathBuf>> {
    let (root, changes) = (repository.root(), repository.changes()?);
    let all = [&changes.staged, &changes.modified, &changes.untracked, &changes.hidden];
    let all: BTreeSet<_> = all.into_iter().flatten().map(|path| root.join(path)).collect();
    for place in places(repository, name).into_iter().filter(|_| !name.is_empty()) {
        let below: Vec<_> = all.iter().filter(|path| path.starts_with(&place) && !is_folder(path)).cloned().collect();
        if !below.is_empty() {
            return Ok(below);
        }
        if place.is_file() && place.strip_prefix(root).ok().is_none_or(|path| changes.index().entries(path).is_empty())
        {
            return Ok(vec![place]);
        }
    }
    Ok(Vec::new())
}

/// The maker of the hashes for one repository's files.
pub struct FileMarks<'a> {
    /// The index's entry for each staged file, by its full path.
    staged: HashMap<PathBuf, Vec<&'a [u8]>>,
}

impl<'a> FileMarks<'a> {
    pub fn of(repository: Option<&'a Repository>) -> Self {
        let read = |repository: &'a Repository| {
            let changes: &Changes = repository.changes().ok().filter(|changes| !changes.staged.is_empty())?;
            let index = changes.index();
            let entry =
                |path: &PathBuf| (repository.root().join(path), index.entries(path).iter().map(|it| it.id).collect());
            Some(changes.staged.iter().map(entry).collect())
        };
        Self { staged: repository.and_then(read).unwrap_or_default() }
    }

    /// It is stored, so what goes into it must not change.
    pub fn of_file(&self, path: &Path) -> io::Result<String> {
        let mut hasher = Sha256::new_with_prefix([path.as_os_str().as_encoded_bytes(), b"\0"].concat());
        self.staged.get(path).into_iter().flatten().for_each(|id| hasher.update(id));
        match path.symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                hasher.update(b"\0gone")
            }
            Ok(metadata) if metadata.is_symlink() => {
                hasher.update([b"\0link", path.read_link()?.as_os_str().as_encoded_bytes()].concat());
            }
            _ => {
                hasher.update(b"\0file");
                let (mut content, mut buffer) = (file::open_regular(path)?, vec![0; 64 << 10]);
                while let length @ 1.. = content.read(&mut buffer)? {
                    hasher.update(&buffer[..length]);
                }
            }
        }
        Ok(hex(&hasher.finalize()[..20]))
    }
}
