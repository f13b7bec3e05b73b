//! Reading SQLite databases that belong to someone else, who may be writing to them.
//!
//! Live rows are read through SQLite. What is left of old ones is read from the files, by their documented format.
//!
//! Closing any descriptor of a file drops all of a process's POSIX locks on it. So while one thread reads a database,
//! no other may open that file or its companions.

mod btree;
mod cells;
mod database;
mod leftovers;
mod logins;
mod pages;
mod rows;
mod selection;
mod survey;
mod table;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub use self::database::{Database, distrust_schema};
pub use self::logins::{Logins, SharedTable};
pub use self::rows::TableRow;
pub use self::selection::{RowSelection, RowSelections, visit as visit_selected};
pub use self::table::{Table, quoted};
use super::file::{self, open_regular};
use crate::base::path::PathExt;

const MAGIC: &[u8] = b"SQLite format 3\0";
const LOG: &str = "-wal";
const LOG_INDEX: &str = "-shm";
const JOURNAL: &str = "-journal";

/// One value of a database, or a stretch of what is left of old ones.
pub struct DatabaseValue<'a> {
    pub place: ValueLocation<'a>,
    pub content: &'a mut dyn Read,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueLocation<'a> {
    /// `row` is the row id or, in a table that has none, the row's position.
    Cell { table: &'a str, column: &'a str, row: i64 },
    /// Begins at `offset` in the database or in a companion. A value that spanned pages is joined up again.
    Leftover { file: &'a Path, offset: u64 },
}

type Visitor<'a> = &'a mut dyn FnMut(DatabaseValue);

/// Whether a file that begins with `head` is a database.
pub fn is_database(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// The database of which `path` is, by its name, the log, the index or the journal. [`visit`] reads those with it.
pub fn owner_of(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    [LOG, LOG_INDEX, JOURNAL].iter().find_map(|suffix| name.strip_suffix(suffix)).map(|name| path.with_file_name(name))
}

/// When the database or its log was last written.
pub fn modified(path: &Path) -> Option<Timestamp> {
    files_of(path).iter().filter_map(|path| file::modified(path)).max()
}

/// For a file that SQLite cannot read by rows, such as a log without its database: fails if a login may be in it.
pub fn require_no_login(path: &Path, logins: Logins) -> io::Result<()> {
    if logins.are_mentioned_in(&[path.to_owned()])? {
        return Err(io::Error::other("it is part of a database, and the agent's login cannot be told from the rest"));
    }
    Ok(())
}

/// Shows `visitor` every text and blob, and then the leftovers. If SQLite fails, it is shown the files' raw bytes,
/// unless a login may be among them, and the error is returned all the same.
pub fn visit(path: &Path, logins: Logins, visitor: Visitor) -> io::Result<()> {
    // The connection is closed by the end of this statement, before the files are opened again.
    let live = Database::open(path).and_then(|database| {
        let login_tables = logins.tables_in(&database)?;
        Ok((cells::visit(&database, logins, visitor), login_tables))
    });
    let mentions_logins = || logins.are_mentioned_in(&files_of(path));
    match live {
        Ok((Err(error), _)) | Err(error) if !mentions_logins()? => visit_raw(path, visitor).and(Err(error)),
        Ok((outcome, login_tables)) => {
            let logins = if mentions_logins()? { logins } else { Logins::default() };
            outcome.and(leftovers::visit(path, logins, &login_tables, visitor))
        }
        Err(error) => Err(error),
    }
}

fn visit_raw(path: &Path, visitor: Visitor) -> io::Result<()> {
    for file in files_of(path) {
        let mut content = open_regular(&file)?;
        visitor(DatabaseValue { place: ValueLocation::Leftover { file: &file, offset: 0 }, content: &mut content });
    }
    Ok(())
}

/// Those that can hold rows, the database first.
pub fn files_of(path: &Path) -> Vec<PathBuf> {
    [Some(path.to_owned()), companion(path, LOG), companion(path, JOURNAL)].into_iter().flatten().collect()
}

/// The rollback journal, if there is one.
pub fn journal_of(path: &Path) -> Option<PathBuf> {
    companion(path, JOURNAL)
}

/// Where SQLite looks for the log, its index and the journal, whether or not they exist.
pub fn companion_names(path: &Path) -> [PathBuf; 3] {
    [LOG, LOG_INDEX, JOURNAL].map(|suffix| with_suffix(path.to_owned(), suffix))
}

/// The companion with this suffix, if there is one. It lies beside the database itself, not beside a link to it.
fn companion(path: &Path, suffix: &str) -> Option<PathBuf> {
    let database = if path.is_symlink() { path.real().ok()? } else { path.to_owned() };
    Some(with_suffix(database, suffix)).filter(|path| path.exists())
}

fn with_suffix(mut path: PathBuf, suffix: &str) -> PathBuf {
    path.as_mut_os_string().push(suffix);
    path
}
