//! Whose the rows of a shared database are.

use std::io;
use std::path::PathBuf;

use super::StoreContents;
use crate::agents::ownership::OwnedRows;
use crate::formats::sqlite::Database;

/// The rows of a table that have `value` in `column`, all of them one thread's.
#[derive(Debug, Clone)]
pub struct SessionRows {
    pub database: PathBuf,
    pub table: &'static str,
    pub column: &'static str,
    pub value: String,
    pub count: usize,
    pub(super) thread: String,
}

/// The rows of one table, thread by thread. None if the database lacks the table or its column.
pub(super) fn by_thread(database: &Database, owned: &OwnedRows) -> io::Result<Vec<SessionRows>> {
    let &OwnedRows { table, column, owner } = owned;
    if database.query("SELECT name FROM pragma_table_info(?1) WHERE name = ?2", &[table, column])?.is_empty() {
        return Ok(Vec::new());
    }
    let query = format!("SELECT {owner} AS thread, {column} AS value, count(*) AS count FROM {table} GROUP BY 2");
    let groups = database.query(&query, &[])?;
    let rows = groups.iter().filter_map(|group| {
        Some(SessionRows {
            database: database.path().to_owned(),
            table,
            column,
            value: group.text("value")?.to_owned(),
            count: group.text("count").and_then(|count| count.parse().ok()).unwrap_or_default(),
            thread: group.text("thread")?.to_owned(),
        })
    });
    Ok(rows.collect())
}

impl StoreContents {
    /// The session that a row of a shared database belongs to, if that can be told.
    pub fn session_of_row(&self, database: &Database, table: &str, row: i64) -> Option<String> {
        let OwnedRows { table, owner, .. } = self.ownership.tables.iter().find(|rows| rows.table == table)?;
        let found = database.query(&format!("SELECT {owner} AS thread FROM {table} WHERE rowid = {row}"), &[]).ok()?;
        Some(self.session_of(found.first()?.text("thread")?).to_owned())
    }
}
