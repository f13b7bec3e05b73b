//! What the agents' stores hold, as far as their listings show.

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::folders;
use crate::base::error::Error;
use crate::base::path::normalize;
use crate::formats::file;

/// The location and id of a session that has not been read yet.
#[derive(Debug, Clone)]
pub struct StoredSession {
    pub path: PathBuf,
    /// Also tells apart the sessions of a file that holds several.
    pub id: String,
    /// No record is later than this.
    pub modified: Option<Timestamp>,
    /// Where it began, if the listing of its store tells.
    pub folder: Option<PathBuf>,
}

impl StoredSession {
    pub fn file(path: &Path, id: &str) -> Self {
        Self { path: path.to_owned(), id: id.to_owned(), modified: file::modified(path), folder: None }
    }
}

/// The sessions found on disk so far.
#[derive(Default)]
pub struct Catalog {
    pub sessions: Vec<StoredSession>,
    /// What could not be listed.
    pub warnings: Vec<String>,
}

impl Catalog {
    /// What lies directly in `folder`. A missing one is just empty.
    pub fn entries(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.note_broken_link(folder, folder);
        folders::all_children(folder).unwrap_or_else(|error| {
            self.warnings.push(Error::io("list", folder, &error).cause);
            Vec::new()
        })
    }

    /// The JSONL files down to `depth` levels below `root`, plain or compressed, each with its name less the
    /// extensions. Of a file that is there in both forms, only the plain one. A missing `root` is just empty.
    pub fn jsonl_files(&mut self, root: &Path, depth: usize) -> Vec<(PathBuf, String)> {
        let with_stem = |path: PathBuf| {
            let is_twin = path.extension().is_some_and(|it| it == "zst") && path.with_extension("").is_file();
            let stem = jsonl_stem(&path).filter(|_| !is_twin)?.to_owned();
            Some((path, stem))
        };
        let mut files: Vec<_> = self.files(root, depth).into_iter().filter_map(with_stem).collect();
        files.sort_by(|a, b| a.1.cmp(&b.1));
        files
    }

    /// All the files down to `depth` levels below `root`, in the order of their paths.
    pub fn files(&mut self, root: &Path, depth: usize) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in WalkDir::new(root).min_depth(1).max_depth(depth).follow_links(true) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => match (error.path().unwrap_or(root), error.io_error()) {
                    (path, Some(cause)) if cause.kind() == io::ErrorKind::NotFound => self.note_broken_link(path, root),
                    (path, Some(cause)) => self.warnings.push(Error::io("list", path, cause).cause),
                    (_, None) => {}
                },
            }
        }
        files.sort();
        files
    }

    /// Warns if `path` is missing because a link leads out of `store` to nothing: sessions that were moved to a disk
    /// which is not there now still exist.
    fn note_broken_link(&mut self, path: &Path, store: &Path) {
        let Some(link) = path.ancestors().find(|above| above.symlink_metadata().is_ok()) else { return };
        let Some(target) = link.read_link().ok().filter(|_| !link.exists()) else { return };
        let target = normalize(&link.parent().unwrap_or(link).join(target));
        let warning = format!("{} is a link to {}, which is not there", link.display(), target.display());
        if !target.starts_with(store) && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

pub fn jsonl_stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl")
}
