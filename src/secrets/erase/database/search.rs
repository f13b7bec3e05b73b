//! Full-text indexes, which keep the words of erased and deleted text, in lower case, until they are rebuilt.

use std::io::{self, ErrorKind};
use std::sync::LazyLock;

use regex::Regex;
use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, params_from_iter};

use super::errors::explain;
use super::value::Eraser;
use crate::formats::sqlite::{Database, Logins, quoted};

/// The ends of the names of the tables behind an index.
const PARTS: [&str; 8] = ["_content", "_data", "_idx", "_docsize", "_config", "_segments", "_segdir", "_stat"];
const TEXT_PART: &str = "_content";

static DECLARATION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?is)\busing\s*["'`\[]?fts([345])["'`\]]?\s*(\(.*|$)"#).ok());
static NO_CONTENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?i)[(,]\s*content\s*=\s*(''|""|``|\[\])?\s*[,)]"#).ok());

/// The full-text indexes of a database.
pub struct SearchIndexes(Vec<SearchIndex>);

struct SearchIndex {
    name: String,
    is_fts5: bool,
    /// It keeps no text, and names no table that does.
    is_contentless: bool,
    has_trigrams: bool,
}

/// The index that a table would be part of, going by its name.
pub fn index_behind(table: &str) -> Option<&str> {
    PARTS.iter().find_map(|part| table.strip_suffix(part))
}

impl SearchIndexes {
    pub fn of(database: &Database, logins: Logins) -> io::Result<Self> {
        let query = "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND sql LIKE 'CREATE VIRTUAL%'";
        let tables = database.select(query, |row| Ok((row.get(0)?, row.get::<_, String>(1)?))).map_err(explain)?;
        let indexes = tables.into_iter().filter_map(|(name, sql)| SearchIndex::parse(name, &sql));
        Ok(Self(indexes.filter(|index| !logins.has_table(&index.name)).collect()))
    }

    /// The table or index whose text `table` holds. `None` for an index's own structures, which must not be edited.
    pub fn text_owner<'a>(&self, table: &'a str) -> Option<&'a str> {
        match index_behind(table).filter(|&name| self.0.iter().any(|index| index.name == name)) {
            Some(_) => table.strip_suffix(TEXT_PART),
            None => Some(table),
        }
    }

    /// Without an `eraser`, nothing tells which words of a contentless index must go.
    pub fn rebuild(&self, database: &Database, eraser: Option<&Eraser>) -> io::Result<()> {
        self.0.iter().try_for_each(|index| {
            let rebuilt = match eraser {
                _ if !index.is_contentless => index.command(database, "rebuild"),
                Some(eraser) if index.is_fts5 && !index.has_trigrams => index.refill(database, eraser),
                _ => return Err(index.refusal("it keeps no text to rebuild it from")),
            };
            rebuilt.map_err(|error| match error.sqlite_error_code() {
                Some(ErrorCode::Unknown) => index.refusal("it needs a tokenizer, function or view of its own program"),
                _ => explain(error),
            })
        })
    }
}

impl SearchIndex {
    fn parse(name: String, sql: &str) -> Option<Self> {
        let (_, [version, options]) = DECLARATION.as_ref()?.captures(sql)?.extract();
        Some(Self {
            name,
            is_fts5: version == "5",
            is_contentless: version != "3" && NO_CONTENT.as_ref()?.is_match(options),
            has_trigrams: options.to_ascii_lowercase().contains("trigram"),
        })
    }

    fn refusal(&self, reason: &str) -> io::Error {
        io::Error::new(ErrorKind::Unsupported, format!("the search index {} cannot be rebuilt: {reason}", self.name))
    }

    fn command(&self, database: &Database, command: &str) -> rusqlite::Result<()> {
        let name = quoted(&self.name);
        database.connection.execute(&format!("INSERT INTO {name} ({name}) VALUES (?1)"), [command]).map(drop)
    }

    /// Fills a contentless index again from its own list of words, without those of secrets.
    fn refill(&self, database: &Database, eraser: &Eraser) -> rusqlite::Result<()> {
        let (connection, name) = (&database.connection, quoted(&self.name));
        connection.execute_batch(&format!(
            "CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, {name}, row);
             CREATE VIRTUAL TABLE temp.uses USING fts5vocab(main, {name}, instance);
             CREATE TEMP TABLE unwanted (term PRIMARY KEY);"
        ))?;
        let (mut list, mut has_unwanted) = (connection.prepare("SELECT term FROM temp.terms")?, false);
        let mut terms = list.query([])?;
        while let Some(row) = terms.next()? {
            if matches!(row.get_ref(0)?, ValueRef::Text(term) if eraser.knows(term)) {
                connection.execute("INSERT INTO temp.unwanted VALUES (?1)", [row.get::<_, String>(0)?])?;
                has_unwanted = true;
            }
        }
        if has_unwanted {
            self.reinsert_wanted_words(database)?;
        }
        connection.execute_batch("DROP TABLE temp.terms; DROP TABLE temp.uses; DROP TABLE temp.unwanted")?;
        // The words of deleted rows go when the index's segments are merged.
        self.command(database, "optimize")
    }

    fn reinsert_wanted_words(&self, database: &Database) -> rusqlite::Result<()> {
        let (connection, name) = (&database.connection, quoted(&self.name));
        let columns = database.select(&format!("PRAGMA table_info({name})"), |row| row.get::<_, String>("name"))?;
        let texts = (1..=columns.len()).map(|number| {
            format!(
                "group_concat(iif(term IN temp.unwanted, 'redacted', term), ' ' ORDER BY offset)
                 FILTER (WHERE coalesce(col, ?1) = ?{number})"
            )
        });
        let texts = texts.collect::<Vec<_>>().join(", ");
        let copy = format!("CREATE TEMP TABLE documents AS SELECT doc, {texts} FROM temp.uses GROUP BY doc");
        connection.execute(&copy, params_from_iter(&columns))?;
        self.command(database, "delete-all")?;
        let columns = columns.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ");
        connection.execute_batch(&format!(
            "INSERT INTO main.{name} (rowid, {columns}) SELECT * FROM temp.documents; DROP TABLE temp.documents"
        ))
    }
}
