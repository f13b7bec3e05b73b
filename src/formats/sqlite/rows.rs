//! Looking up whole rows.

use std::io;

use rusqlite::types::ValueRef;
use rusqlite::{OptionalExtension, ToSql, params_from_iter};

use super::database::{Database, explain};
use super::table::{Table, quoted};

/// A row's values by column, numbers written out. Nulls are left out.
#[derive(Default)]
pub struct TableRow(Vec<(String, Vec<u8>)>);

impl TableRow {
    pub(super) fn new(columns: &[String], row: &rusqlite::Row) -> Self {
        let values = columns.iter().enumerate().filter_map(|(index, column)| {
            let value = match row.get_ref(index).ok()? {
                ValueRef::Text(value) | ValueRef::Blob(value) => value.to_vec(),
                ValueRef::Integer(value) => value.to_string().into_bytes(),
                ValueRef::Real(value) => value.to_string().into_bytes(),
                ValueRef::Null => return None,
            };
            Some((column.clone(), value))
        });
        Self(values.collect())
    }

    pub fn values(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(column, value)| (column.as_str(), value.as_slice()))
    }

    pub fn bytes(&self, column: &str) -> Option<&[u8]> {
        self.0.iter().find(|(name, _)| name == column).map(|(_, value)| value.as_slice())
    }

    pub fn text(&self, column: &str) -> Option<&str> {
        str::from_utf8(self.bytes(column)?).ok()
    }
}

impl Database {
    /// The row that a [`Place::Cell`](super::Place::Cell) names.
    pub fn row(&self, table: &str, row: i64) -> io::Result<Option<TableRow>> {
        self.first_row(table, &row, |table| match table.has_row_ids {
            true => format!("WHERE {} = ?1", table.key_list()),
            false => format!("ORDER BY {} LIMIT 1 OFFSET ?1", table.key_list()),
        })
    }

    /// The first row whose `column` is `key`.
    pub fn find(&self, table: &str, column: &str, key: &str) -> io::Result<Option<TableRow>> {
        self.first_row(table, &key, |_| format!("WHERE {} = ?1", quoted(column)))
    }

    fn first_row(
        &self,
        name: &str,
        key: &dyn ToSql,
        clause: impl Fn(&Table) -> String,
    ) -> io::Result<Option<TableRow>> {
        if !self.has_table(name)? {
            return Ok(None);
        }
        let table = Table::describe(self, name).map_err(explain)?;
        let query = format!("{} {}", table.select_all(), clause(&table));
        self.connection
            .query_row(&query, [key], |row| Ok(TableRow::new(&table.columns, row)))
            .optional()
            .map_err(explain)
    }

    /// All the rows that a query gives, at once: for listings, not for content.
    pub fn query(&self, query: &str, values: &[&str]) -> io::Result<Vec<TableRow>> {
        let mut statement = self.connection.prepare(query).map_err(explain)?;
        let columns: Vec<_> = statement.column_names().map(str::to_owned).collect();
        let rows = statement.query_map(params_from_iter(values), |row| Ok(TableRow::new(&columns, row)));
        rows.and_then(Iterator::collect).map_err(explain)
    }
}
