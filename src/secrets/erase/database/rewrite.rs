//! The one way in which a database is changed: locked throughout, edited in one transaction, and then purged.
//!
//! Every step is a transaction of SQLite's own, so a kill or a full disk loses nothing.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::errors::explain;
use super::{checks, purge};
use crate::base::path::PathExt;
use crate::formats::sqlite::{self, Database};

/// Long enough for a passing reader.
const PATIENCE: Duration = Duration::from_millis(500);

/// SQLite has one folder for the temporary files of the whole process.
static TEMPORARY_FOLDER: Mutex<()> = Mutex::new(());

/// If `edit` fails, no row has changed.
pub fn rewrite(path: &Path, edit: impl FnOnce(&Database) -> io::Result<u64>) -> io::Result<u64> {
    let _turn = TEMPORARY_FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
    let path = &path.real()?;
    checks::require_rewritable(path)?;
    let modified = last_written(path);
    let database = Database::over(lock(path).map_err(explain)?, path);
    let outcome = edit_and_purge(&database, edit);
    let released = database.connection.pragma_update(None, "temp_store_directory", "");
    drop(database);
    if let Some(time) = modified {
        // Only a file's owner may set its time, and the work is done without it.
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(time));
    }
    outcome.and_then(|count| released.map(|()| count).map_err(explain))
}

/// The log's time counts, because its rows move into the database.
fn last_written(path: &Path) -> Option<SystemTime> {
    let files = sqlite::files_of(path).into_iter().filter_map(|file| file.metadata().ok());
    files.filter(|file| file.len() > 0).filter_map(|file| file.modified().ok()).max()
}

/// The lock is held until the connection closes. It cannot be had while a client has the database's log open.
fn lock(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    sqlite::distrust_schema(&connection)?;
    // The text of a search index is edited in the table behind it, which keeps its row ids.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, false)?;
    connection.execute_batch(
        "PRAGMA locking_mode = exclusive; PRAGMA foreign_keys = off; PRAGMA ignore_check_constraints = on;
         PRAGMA secure_delete = on; PRAGMA synchronous = full; PRAGMA journal_size_limit = 0;
         PRAGMA cell_size_check = on; PRAGMA cache_size = -16384; BEGIN EXCLUSIVE; COMMIT;",
    )?;
    // Temporary files go beside the database, where the space was checked. SQLite unlinks each as it opens it.
    match path.parent().and_then(Path::to_str) {
        Some(folder) => connection.pragma_update(None, "temp_store_directory", folder)?,
        None => connection.pragma_update(None, "temp_store", "memory")?,
    }
    Ok(connection)
}

fn edit_and_purge(database: &Database, edit: impl FnOnce(&Database) -> io::Result<u64>) -> io::Result<u64> {
    let transaction = database.connection.unchecked_transaction().map_err(explain)?;
    let count = edit(database)?;
    purge::prepare(database)?;
    transaction.commit().map_err(explain)?;
    purge::finish(database).map(|()| count)
}
