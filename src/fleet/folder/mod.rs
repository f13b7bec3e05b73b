//! A folder of reports as the source of a picture.

mod file;
mod store;

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use self::file::FileFlaw;
use self::store::ReportStore;
use super::picture::{DamagedReport, FleetCriteria, FleetPicture, FleetTally};
use crate::base::error::{Error, Result};
use crate::base::path::PathExt;

/// How deep folders may lie inside the one that was named.
const MAX_DEPTH: usize = 8;

/// `source` is the folder as the user wrote it. It may also be one file.
pub fn picture(folder: &Path, source: String, criteria: &FleetCriteria) -> Result<FleetPicture> {
    let mut tally = FleetTally::new(criteria);
    load(folder, &source, criteria, &mut tally)?;
    Ok(tally.finish(source, Vec::new()))
}

fn load(folder: &Path, source: &str, criteria: &FleetCriteria, tally: &mut FleetTally) -> Result<()> {
    let database = rusqlite::Connection::open_in_memory().map_err(unloadable)?;
    let mut store = ReportStore::new(&database, criteria.latest_credible()).map_err(unloadable)?;
    let mut buffer = Vec::new();
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(folder).max_depth(MAX_DEPTH + 1).into_iter().filter_entry(is_visible) {
        let (path, flaw) = match entry {
            Ok(entry) if entry.file_type().is_dir() && entry.depth() <= MAX_DEPTH => continue,
            Ok(entry) if entry.file_type().is_dir() => {
                (entry.into_path(), Some(format!("it is a folder more than {MAX_DEPTH} deep").into()))
            }
            Ok(entry) if entry.depth() == 0 && folder.is_dir() => continue,
            Ok(entry) => {
                let (reports, flaw) = file::read(entry.path(), &mut buffer);
                reports.into_iter().try_for_each(|report| store.insert(report)).map_err(unloadable)?;
                (entry.into_path(), flaw)
            }
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let cause = error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into());
                if path == folder {
                    return Err(Error::io("read", folder, &cause));
                }
                (path, Some(file::unreadable(&cause).into()))
            }
        };
        if let Some(FileFlaw { reason, sender }) = flaw {
            let inside = path.strip_prefix(folder).ok().filter(|inside| !inside.as_os_str().is_empty());
            let file = inside.map_or_else(|| source.to_owned(), |inside| inside.slashed().display().to_string());
            tally.add_damaged(DamagedReport { file, reason }, sender);
        }
    }
    store.hand_over(tally).map_err(unloadable)
}

fn unloadable(error: rusqlite::Error) -> Error {
    let cause = error.sqlite_error().map(|error| format!(": {error}")).unwrap_or_default();
    Error::new(format!("cannot load the reports into SQLite{cause}"), "move old reports out of the folder")
}
