//! Ridding a database's files of every old version of its rows.

use std::{fs, io};

use super::errors::explain;
use crate::formats::sqlite::{self, Database, Table, quoted};

const PIN_PREFIX: &str = "afterrun_keeps_row_ids_of_";
const PAGES_IN_FILLER: i64 = 16;

/// The part that belongs in the edit's transaction.
pub fn prepare(database: &Database) -> io::Result<()> {
    for table in database.table_names()? {
        pin_row_ids(database, &table).map_err(explain)?;
    }
    zero_free_pages(database).map_err(explain)
}

pub fn finish(database: &Database) -> io::Result<()> {
    let vacuumed = empty_log(database).and_then(|()| database.connection.execute_batch("VACUUM"));
    vacuumed.and(unpin_row_ids(database)).and(empty_log(database)).map_err(explain)?;
    // Under the lock no journal is in use, and one that a client kept holds old pages.
    let journal = sqlite::journal_of(database.path()).filter(|it| it.metadata().is_ok_and(|it| it.len() > 0));
    journal.map_or(Ok(()), fs::remove_file)
}

/// Free pages can hold copies that no scan finds, such as compressed ones. If they waited for the vacuum, a kill just
/// before it would leave them, and nothing to show that the work is unfinished.
fn zero_free_pages(database: &Database) -> rusqlite::Result<()> {
    let connection = &database.connection;
    let number = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    let (free_pages, length) = (number("freelist_count")?, number("page_size")? * PAGES_IN_FILLER);
    connection.execute_batch("CREATE TABLE afterrun_filler (zeros)")?;
    let mut fill = connection.prepare("INSERT INTO afterrun_filler VALUES (zeroblob(?1))")?;
    for _ in 0..=free_pages / PAGES_IN_FILLER {
        fill.execute([length])?;
    }
    connection.execute_batch("DROP TABLE afterrun_filler")
}

fn empty_log(database: &Database) -> rusqlite::Result<()> {
    database.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

/// A vacuum renumbers the rows of a table that has neither a primary key nor an index. An empty index prevents that.
fn pin_row_ids(database: &Database, name: &str) -> rusqlite::Result<()> {
    let is_unkeyed = "SELECT ?1 NOT LIKE 'sqlite!_%' ESCAPE '!' AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1))
                      AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(?1) WHERE pk)";
    if !database.connection.query_row(is_unkeyed, [name], |row| row.get(0))? {
        return Ok(());
    }
    let Some(column) = Table::describe(database, name)?.columns.first().map(|it| quoted(it)) else { return Ok(()) };
    let pin = quoted(&format!("{PIN_PREFIX}{name}"));
    database.connection.execute_batch(&format!("CREATE INDEX {pin} ON {} ({column}) WHERE 0", quoted(name)))
}

/// This also drops the indexes that an interrupted run left.
fn unpin_row_ids(database: &Database) -> rusqlite::Result<()> {
    let pins = format!("SELECT name FROM sqlite_schema WHERE type = 'index' AND name GLOB '{PIN_PREFIX}*'");
    let pins = database.select(&pins, |row| row.get::<_, String>(0))?;
    pins.iter().try_for_each(|pin| database.connection.execute_batch(&format!("DROP INDEX {}", quoted(pin))))
}
