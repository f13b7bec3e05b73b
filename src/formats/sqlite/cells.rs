//! Every live text and blob. Rows are copied out in small batches, and no lock is held while those are looked at.

use std::io;
use std::ops::Range;

use rusqlite::types::{Value, ValueRef};
use rusqlite::{MAIN_DB, params_from_iter};

use super::database::explain;
use super::table::{Table, quoted};
use super::{Database, DatabaseValue, Logins, ValueLocation, Visitor};

const BATCH_BYTES: usize = 256 << 10;
const BATCH_ROWS: usize = 2000;
/// A longer value is streamed, not loaded.
const MAX_LOADED_LENGTH: usize = 4 << 20;

#[derive(Default)]
struct CellBatch {
    bytes: Vec<u8>,
    cells: Vec<BatchCell>,
    /// The key of the last row so far. Empty before the first batch.
    last_key: Vec<Value>,
    rows_so_far: i64,
}

struct BatchCell {
    row: i64,
    column: usize,
    /// In the batch's bytes. `None` for a value that is to be streamed.
    range: Option<Range<usize>>,
}

/// A table that cannot be read does not keep the others from being visited.
pub fn visit(database: &Database, logins: Logins, visitor: Visitor) -> io::Result<()> {
    let mut outcome = Ok(());
    for name in database.table_names()?.iter().filter(|name| !logins.has_table(name)) {
        let visited = Table::describe(database, name).and_then(|table| visit_table(database, &table, logins, visitor));
        outcome = outcome.and(visited);
    }
    outcome.map_err(explain)
}

fn visit_table(database: &Database, table: &Table, logins: Logins, visitor: Visitor) -> rusqlite::Result<()> {
    let (select, key) = (selection(table, logins), table.key_list());
    let placeholders = vec!["?"; table.key.len()].join(", ");
    let mut first = database.connection.prepare(&format!("{select} ORDER BY {key}"))?;
    let mut next = database.connection.prepare(&format!("{select} WHERE ({key}) > ({placeholders}) ORDER BY {key}"))?;
    let mut batch = CellBatch::default();
    loop {
        let previous_key = std::mem::take(&mut batch.last_key);
        let statement = if previous_key.is_empty() { &mut first } else { &mut next };
        let filled = batch.fill(table, statement.query(params_from_iter(&previous_key))?);
        batch.show(database, table, visitor)?;
        filled?;
        if batch.last_key.is_empty() {
            return Ok(());
        }
    }
}

/// Selects the key, and then for each column its text or blob, 0 if that is to be streamed, or else null.
fn selection(table: &Table, logins: Logins) -> String {
    let is_login = logins.condition_in(table);
    let limit = if table.can_stream { MAX_LOADED_LENGTH } else { i32::MAX as usize };
    let values = table.columns.iter().map(|column| quoted(column)).map(|it| {
        format!(
            "CASE WHEN typeof({it}) NOT IN ('text', 'blob') OR {is_login} THEN NULL \
             WHEN octet_length({it}) > {limit} THEN 0 ELSE {it} END"
        )
    });
    format!("SELECT {}, {} FROM {}", table.key_list(), values.collect::<Vec<_>>().join(", "), quoted(&table.name))
}

impl CellBatch {
    /// Sets `last_key` if rows may be left.
    fn fill(&mut self, table: &Table, mut rows: rusqlite::Rows) -> rusqlite::Result<()> {
        self.bytes.clear();
        self.cells.clear();
        for count in 1.. {
            let Some(values) = rows.next()? else { break };
            let row = if table.has_row_ids { values.get(0)? } else { self.rows_so_far };
            self.rows_so_far += 1;
            for column in 0..table.columns.len() {
                self.add(row, column, values.get_ref(table.key.len() + column)?);
            }
            if count == BATCH_ROWS || self.bytes.len() >= BATCH_BYTES {
                self.last_key = (0..table.key.len()).map(|index| values.get(index)).collect::<Result<_, _>>()?;
                break;
            }
        }
        Ok(())
    }

    fn add(&mut self, row: i64, column: usize, value: ValueRef) {
        match value {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) if !bytes.is_empty() => {
                let start = self.bytes.len();
                self.bytes.extend_from_slice(bytes);
                self.cells.push(BatchCell { row, column, range: Some(start..self.bytes.len()) });
            }
            ValueRef::Integer(_) => self.cells.push(BatchCell { row, column, range: None }),
            _ => {}
        }
    }

    fn show(&self, database: &Database, table: &Table, visitor: Visitor) -> rusqlite::Result<()> {
        for cell in &self.cells {
            let column = table.columns.get(cell.column).map_or("", String::as_str);
            let place = ValueLocation::Cell { table: &table.name, column, row: cell.row };
            if let Some(mut bytes) = cell.range.clone().and_then(|range| self.bytes.get(range)) {
                visitor(DatabaseValue { place, content: &mut bytes });
            } else {
                let mut blob = database.connection.blob_open(MAIN_DB, table.name.as_str(), column, cell.row, true)?;
                visitor(DatabaseValue { place, content: &mut blob });
            }
        }
        Ok(())
    }
}
