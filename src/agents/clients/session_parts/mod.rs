//! The format that one client and its fork share: sessions made of messages, and messages of parts, each a JSON object.
//!
//! They are rows of one database or, in older releases, files under `storage`. An export is one document. A subagent is
//! a session with a parent.

mod classify;
mod copies;
mod database;
mod export;
mod files;
pub mod origin;
pub mod ownership;
mod parts;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::agents::{Catalog, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat, folders};
use crate::base::error::Error;
use crate::base::host::Host;
use crate::formats::head::is_database;
use crate::formats::sqlite::Logins;

pub const DATA_HOME: (&str, &str) = ("XDG_DATA_HOME", ".local/share");

pub const LOGINS: Logins =
    Logins { tables: &["account", "account_state", "control_account", "credential", "session_share"], ..Logins::NONE };

/// What is particular to one of the clients.
pub struct PartFormat {
    /// The name of its data folder, with which those of its databases begin.
    pub folder: &'static str,
    /// The variable that names another database.
    pub database_variable: &'static str,
    /// The first numbers of its releases, which alone tell whose a copy or an export is.
    pub major_versions: RangeInclusive<u32>,
    /// Its own tools that run no commands, beyond those that both have.
    pub more_tools: &'static [&'static str],
    /// Its own tables with rows that belong to a session, each with the clause that selects them.
    pub more_rows: &'static [(&'static str, &'static str)],
}

/// One of the three forms of a session.
enum PartStorage {
    Database,
    Files,
    Export,
}

impl PartFormat {
    /// The data folder that is in use.
    pub fn data(&self, host: &Host) -> Option<PathBuf> {
        let (variable, usual) = DATA_HOME;
        Some(folders::in_use(host, variable, usual)?.join(self.folder))
    }

    /// A relative path starts at the data folder.
    pub fn chosen_database(&self, host: &Host) -> Option<PathBuf> {
        Some(self.data(host).unwrap_or_default().join(host.var(self.database_variable)?)).filter(|path| path.is_file())
    }

    /// Each release channel has its own.
    fn databases(&self, host: &Host, catalog: &mut Catalog) -> Vec<PathBuf> {
        let mut files = self.data(host).map(|data| catalog.files(&data, 1)).unwrap_or_default();
        files.retain(|path| {
            let name = path.file_name().map(OsStr::to_string_lossy).unwrap_or_default();
            name.starts_with(self.folder) && name.ends_with(".db")
        });
        self.chosen_database(host).into_iter().chain(files).collect()
    }

    /// A version that is missing or is no number, as that of a build from source, counts as 0.
    fn has_release(&self, version: &str) -> bool {
        let major = version.split('.').next().and_then(|number| number.parse().ok());
        self.major_versions.contains(&major.unwrap_or(0))
    }
}

impl PartStorage {
    fn of(path: &Path) -> io::Result<Self> {
        if is_database(path)? {
            return Ok(Self::Database);
        }
        Ok(if export::is_export(path)? { Self::Export } else { Self::Files })
    }
}

impl TranscriptFormat for PartFormat {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        let mut sessions = Vec::new();
        for path in self.databases(host, catalog) {
            match database::sessions(&path) {
                Ok(found) => sessions.extend(found),
                Err(error) => catalog.warnings.push(Error::io("read", &path, &error).cause),
            }
        }
        sessions.extend(self.data(host).map(|data| files::sessions(&data, catalog)).unwrap_or_default());
        // The client leaves the old files behind when it moves their sessions into a database.
        let mut seen = HashSet::new();
        catalog.sessions.extend(sessions.into_iter().filter(|stored| seen.insert(stored.id.clone())));
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        if is_database(path)? { database::sessions_if_ours(self, path) } else { files::session_in(self, path) }
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        match PartStorage::of(&stored.path)? {
            PartStorage::Database => database::opening(stored),
            PartStorage::Files => files::opening(stored),
            PartStorage::Export => export::opening(stored).map(Some),
        }
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        if is_database(&stored.path)? { database::closing(stored) } else { files::closing(stored) }
    }

    fn read(&self, _host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        match PartStorage::of(&stored.path)? {
            PartStorage::Database => database::read(self, stored, builder),
            PartStorage::Files => files::read(self, stored, builder),
            PartStorage::Export => export::read(self, stored, builder),
        }
    }
}
