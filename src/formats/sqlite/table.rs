//! What it takes to select from a table whose schema is not known beforehand.

use super::Database;

const ROW_ID_NAMES: [&str; 3] = ["rowid", "_rowid_", "oid"];
/// In `table_xinfo`, marks a column that is computed as it is read.
const COMPUTED: u8 = 2;

/// A table's name, columns and key.
pub struct Table {
    pub name: String,
    /// Those that are stored, in order.
    pub columns: Vec<String>,
    /// Those that SQLite computes from the others.
    pub generated: Vec<String>,
    /// Expressions that order the rows and tell them apart.
    pub key: Vec<String>,
    pub has_row_ids: bool,
    /// Whether SQLite can hand out a value bit by bit.
    pub can_stream: bool,
}

struct Column {
    name: String,
    /// From 1, or 0 outside the primary key.
    place_in_key: u32,
    generation: u8,
}

impl Table {
    pub fn describe(database: &Database, name: &str) -> rusqlite::Result<Self> {
        let columns = database.select(&format!("PRAGMA table_xinfo({})", quoted(name)), |row| {
            Ok(Column { name: row.get("name")?, place_in_key: row.get("pk")?, generation: row.get("hidden")? })
        })?;
        let row_id = ROW_ID_NAMES
            .into_iter()
            .find(|id| columns.iter().all(|column| !column.name.eq_ignore_ascii_case(id)))
            .filter(|id| database.connection.prepare(&format!("SELECT {id} FROM {}", quoted(name))).is_ok());
        let mut primary_key: Vec<_> = columns.iter().filter(|column| column.place_in_key > 0).collect();
        primary_key.sort_by_key(|column| column.place_in_key);
        Ok(Self {
            name: name.to_owned(),
            key: match row_id {
                Some(id) => vec![id.to_owned()],
                None => primary_key.iter().map(|column| quoted(&column.name)).collect(),
            },
            has_row_ids: row_id.is_some(),
            can_stream: row_id.is_some() && columns.iter().all(|column| column.generation == 0),
            generated: columns.iter().filter(|it| it.generation != 0).map(|it| it.name.clone()).collect(),
            columns: columns.into_iter().filter(|it| it.generation != COMPUTED).map(|it| it.name).collect(),
        })
    }

    /// A query for all its columns, each as text.
    pub fn select_all(&self) -> String {
        let columns: Vec<_> = self.columns.iter().map(|column| format!("CAST({} AS TEXT)", quoted(column))).collect();
        format!("SELECT {} FROM {}", columns.join(", "), quoted(&self.name))
    }

    pub fn key_list(&self) -> String {
        self.key.join(", ")
    }
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
