//! Finds a program's rows in a table without reading the table, which each call of a long session would do again.

use std::sync::LazyLock;

use foldhash::HashMap;

type Rows = HashMap<&'static str, Vec<usize>>;
pub type Index = LazyLock<Rows>;

/// `column` holds the space-separated programs of each row.
pub fn by_program(column: impl Iterator<Item = &'static str>) -> Rows {
    let mut rows = Rows::default();
    for (row, programs) in column.enumerate() {
        programs.split(' ').for_each(|program| rows.entry(program).or_default().push(row));
    }
    rows
}
