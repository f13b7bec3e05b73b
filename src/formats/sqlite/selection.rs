//! Some rows of a database that is too large, or too much other people's, to be read whole.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{OptionalExtension, params_from_iter};

use super::database::explain;
use super::table::{Table, quoted};
use super::{Database, DatabaseValue, TableRow, ValueLocation, Visitor};

/// Rows of a table that has row ids.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RowSelection {
    table: &'static str,
    clause: &'static str,
    values: Vec<String>,
}

/// The only rows that matter, for each database.
pub type RowSelections = BTreeMap<PathBuf, Vec<RowSelection>>;

impl RowSelection {
    /// `clause` follows `WHERE`, may end in `ORDER BY`, and names `values` as `?1`, `?2` and so on.
    pub fn new(table: &'static str, clause: &'static str, values: &[&str]) -> Self {
        Self { table, clause, values: values.iter().map(|&value| value.to_owned()).collect() }
    }
}

impl Database {
    /// Visits each row with its id, holding no lock meanwhile. A table that is not there has no rows.
    pub fn visit_rows(&self, selection: &RowSelection, mut visit: impl FnMut(i64, &TableRow)) -> io::Result<()> {
        if !self.has_table(selection.table)? {
            return Ok(());
        }
        self.visit_selected(selection, &mut visit).map_err(explain)
    }

    fn visit_selected(&self, selection: &RowSelection, visit: &mut dyn FnMut(i64, &TableRow)) -> rusqlite::Result<()> {
        let (table, name) = (Table::describe(self, selection.table)?, quoted(selection.table));
        let mut list = self.connection.prepare(&format!("SELECT rowid FROM {name} WHERE {}", selection.clause))?;
        let ids = list.query_map(params_from_iter(&selection.values), |row| row.get(0))?;
        let mut fetch = self.connection.prepare(&format!("{} WHERE rowid = ?1", table.select_all()))?;
        for id in ids.collect::<rusqlite::Result<Vec<i64>>>()? {
            if let Some(row) = fetch.query_row([id], |row| Ok(TableRow::new(&table.columns, row))).optional()? {
                visit(id, &row);
            }
        }
        Ok(())
    }
}

/// Shows `visitor` every value of the selected rows, once each.
pub fn visit(path: &Path, selections: &[RowSelection], visitor: Visitor) -> io::Result<()> {
    let (database, mut seen) = (Database::open(path)?, HashSet::new());
    selections.iter().try_for_each(|selection @ RowSelection { table, .. }| {
        database.visit_rows(selection, |id, row| {
            if seen.insert((table, id)) {
                for (column, mut content) in row.values() {
                    let place = ValueLocation::Cell { table, column, row: id };
                    visitor(DatabaseValue { place, content: &mut content });
                }
            }
        })
    })
}
