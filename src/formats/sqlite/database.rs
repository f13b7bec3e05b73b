//! A connection that changes no file, creates none, and runs nothing that the schema defines.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};

use super::{JOURNAL, LOG, LOG_INDEX, companion, is_database};
use crate::base::host::system;
use crate::formats::file::open_regular;

/// How long to wait for a writer.
const PATIENCE: Duration = Duration::from_secs(1);

/// A read-only connection to an SQLite database. No transaction outlasts a call, so holding one open keeps no writer
/// waiting.
pub struct Database {
    pub connection: Connection,
    path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenMode {
    /// With SQLite's own locks, beside a client that may be running.
    Shared,
    /// A log that has no index, and so no client: the index is built in memory.
    Unindexed,
    /// The main file alone. Otherwise SQLite would create a log, or insist on rolling a journal back.
    Immutable,
}

impl Database {
    pub fn open(path: &Path) -> io::Result<Self> {
        let absolute = std::path::absolute(path)?;
        let connection =
            connect(&absolute, OpenMode::suited_to(&absolute)?).or_else(|error| match error.sqlite_error() {
                Some(cause) if cause.extended_code.get() == ffi::SQLITE_READONLY_ROLLBACK => {
                    connect(&absolute, OpenMode::Immutable)
                }
                _ => Err(error),
            });
        Ok(Self::over(connection.map_err(explain)?, path))
    }

    /// For a caller that has set up a connection of its own, to write with.
    pub fn over(connection: Connection, path: &Path) -> Self {
        Self { connection, path: path.to_owned() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn has_table(&self, name: &str) -> io::Result<bool> {
        Ok(self.table_names()?.iter().any(|table| table == name))
    }

    /// The tables that store rows: no views or virtual tables, but the shadow tables behind those.
    pub fn table_names(&self) -> io::Result<Vec<String>> {
        let query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE 'CREATE TABLE%'";
        self.select(query, |row| row.get(0)).map_err(explain)
    }

    pub fn select<T>(
        &self,
        query: &str,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.connection.prepare(query)?.query_map([], read)?.collect()
    }
}

impl OpenMode {
    fn suited_to(path: &Path) -> io::Result<Self> {
        let mut header = Vec::new();
        open_regular(path)?.take(20).read_to_end(&mut header)?;
        // Even a read-only connection deletes the log and the journal of an empty file.
        if !is_database(&header) {
            return Err(io::Error::other("it does not begin like a database"));
        }
        let companions = [LOG, LOG_INDEX, JOURNAL].map(|suffix| companion(path, suffix));
        if companions.iter().flatten().any(|companion| !companion.is_file()) {
            return Err(io::Error::other("its log or journal is not a regular file"));
        }
        let uses_log = header.get(19) == Some(&2);
        Ok(match companions {
            [Some(_), None, _] => Self::Unindexed,
            [None, ..] if uses_log => Self::Immutable,
            _ => Self::Shared,
        })
    }

    fn parameter(self) -> &'static str {
        match self {
            Self::Shared => "readonly_shm=1",
            Self::Unindexed if system::IS_WINDOWS => "vfs=win32-none",
            Self::Unindexed => "vfs=unix-none",
            Self::Immutable => "immutable=1",
        }
    }
}

fn connect(path: &Path, access: OpenMode) -> rusqlite::Result<Connection> {
    let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{path}?{}", access.parameter()), flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    distrust_schema(&connection)?;
    if access == OpenMode::Unindexed {
        // This takes no lock, since the file system layer in use has none.
        connection.pragma_update(None, "locking_mode", "exclusive")?;
    }
    // A sort that spilled would write secrets to the temp folder.
    connection.pragma_update(None, "temp_store", "memory")?;
    connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(connection)
}

/// Keeps the schema's views and triggers from running.
pub fn distrust_schema(connection: &Connection) -> rusqlite::Result<()> {
    for (setting, value) in [
        (DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true),
        (DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false),
        (DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false),
        (DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false),
        (DbConfig::SQLITE_DBCONFIG_DQS_DML, false),
    ] {
        connection.set_db_config(setting, value)?;
    }
    Ok(())
}

/// SQLite's own messages can quote the schema, so they are not passed on.
pub(super) fn explain(error: rusqlite::Error) -> io::Error {
    io::Error::other(match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "another program has the database locked".into(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => "the database is damaged".into(),
        Some(ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => "the database or its log cannot be opened".into(),
        _ => match error.sqlite_error() {
            Some(cause) => format!("SQLite could not read it (error {})", cause.extended_code),
            None => "SQLite could not read it".to_owned(),
        },
    })
}
