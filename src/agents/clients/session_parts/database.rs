//! Sessions as rows of the tables `session`, `message` and `part`.

use std::io;
use std::path::Path;

use super::PartFormat;
use super::parts::{self, PartReader};
use crate::agents::session::Actor;
use crate::agents::values::time_in_column;
use crate::agents::{SessionBuilder, SessionEnd, SessionStart, StoredSession, recorded_path};
use crate::formats::sqlite::{Database, RowSelection, TableRow};
use crate::formats::{Json, Parsed};

/// Ids hold a clock that wraps around, so they order only what is equally old.
const PARTS_IN_ORDER: &str = "session_id = ?1 \
    ORDER BY (SELECT time_created FROM message WHERE message.id = part.message_id), message_id, time_created, id";
const LAST_PARTS: &str = "session_id = ?1 ORDER BY rowid DESC LIMIT 40";
const DESCENDANTS: &str = "WITH RECURSIVE family (id) AS \
    (SELECT ?1 UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id) \
    SELECT id FROM family WHERE id != ?1";

/// The other tables with rows that belong to a session.
const OTHER_ROWS: [(&str, &str); 4] = [
    ("event", "aggregate_id = ?1"),
    ("session_input", "session_id = ?1"),
    ("session_message", "session_id = ?1"),
    ("todo", "session_id = ?1"),
];

pub fn sessions(path: &Path) -> io::Result<Vec<StoredSession>> {
    listed(&Database::open(path)?)
}

pub fn sessions_if_ours(format: &PartFormat, path: &Path) -> io::Result<Vec<StoredSession>> {
    let database = Database::open(path)?;
    let tables = database.table_names()?;
    let is_ours = ["session", "message", "part"].iter().all(|name| tables.iter().any(|table| table == name));
    if !is_ours {
        return Ok(Vec::new());
    }
    let latest = database.query("SELECT * FROM session ORDER BY time_updated DESC LIMIT 1", &[])?;
    let version = latest.first().and_then(|row| row.text("version"));
    if format.has_release(version.unwrap_or_default()) { listed(&database) } else { Ok(Vec::new()) }
}

fn listed(database: &Database) -> io::Result<Vec<StoredSession>> {
    // A session's own row is not touched during a turn.
    let query = "SELECT id, max(time_updated, coalesce((SELECT time_updated FROM message \
        WHERE session_id = session.id ORDER BY time_created DESC LIMIT 1), 0)) AS time \
        FROM session WHERE parent_id IS NULL";
    let stored = |row: &TableRow| {
        Some(StoredSession {
            path: database.path().to_owned(),
            id: row.text("id")?.to_owned(),
            modified: time_in_column(row, "time"),
            folder: None,
        })
    };
    Ok(database.query(query, &[])?.iter().filter_map(stored).collect())
}

pub fn opening(stored: &StoredSession) -> io::Result<Option<SessionStart>> {
    let database = Database::open(&stored.path)?;
    let has_rows_in = |table| Ok::<_, io::Error>(database.find(table, "session_id", &stored.id)?.is_some());
    // Rows in the second table, which is not read, end in a warning and not in a missing session.
    if !has_rows_in("message")? && !has_rows_in("session_message")? {
        return Ok(None);
    }
    Ok(database.find("session", "id", &stored.id)?.map(|row| SessionStart {
        cwd: row.text("directory").map(|folder| recorded_path::resolve(folder, None)),
        started: time_in_column(&row, "time_created"),
    }))
}

pub fn closing(stored: &StoredSession) -> io::Result<SessionEnd> {
    let mut closing = SessionEnd::default();
    Database::open(&stored.path)?.visit_rows(&RowSelection::new("part", LAST_PARTS, &[&stored.id]), |_, row| {
        closing.ended = closing.ended.max(time_in_column(row, "time_created"));
        closing.places.extend(with_data(row, parts::places).unwrap_or_default());
    })?;
    Ok(closing)
}

pub fn read(format: &PartFormat, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
    let database = Database::open(&stored.path)?;
    read_thread(format, &database, &stored.id, Actor::Agent, builder)?;
    for id in database.query(DESCENDANTS, &[&stored.id])?.iter().filter_map(|row| row.text("id")) {
        builder.begin_thread();
        if let Err(error) = read_thread(format, &database, id, Actor::Subagent, builder) {
            builder.warn_unread(&stored.path, &error);
        }
    }
    Ok(())
}

fn read_thread(
    format: &PartFormat,
    database: &Database,
    id: &str,
    agent: Actor,
    builder: &mut SessionBuilder,
) -> io::Result<()> {
    let mut thread = PartReader::new(format, agent, database.path().parent().unwrap_or(Path::new("")));
    let selection = |table, clause| RowSelection::new(table, clause, &[id]);
    builder.read_rows(database, selection("session", "id = ?1"), |builder, row| {
        parts::begin(builder, row.text("directory"), row.text("version"));
        parts::note_title(builder, agent, row.text("title"));
        if let Some(revert) = row.text("revert").and_then(Parsed::whole) {
            thread.note_revert(revert.root());
        }
    })?;
    builder.read_rows(database, selection("message", "session_id = ?1"), |builder, row| {
        let read = with_data(row, |message| thread.note_message(row.text("id").unwrap_or_default(), message));
        builder.session.damaged_lines += usize::from(read.is_none());
    })?;
    builder.read_rows(database, selection("part", PARTS_IN_ORDER), |builder, row| {
        let message = row.text("message_id").unwrap_or_default();
        let read = with_data(row, |part| thread.add_part(builder, message, part, time_in_column(row, "time_created")));
        builder.session.damaged_lines += usize::from(read.is_none());
    })?;
    thread.finish(builder);
    OTHER_ROWS
        .iter()
        .chain(format.more_rows)
        .for_each(|&(table, clause)| builder.add_rows(database, selection(table, clause)));
    Ok(())
}

/// `None` if the row's JSON is damaged.
pub fn with_data<T>(row: &TableRow, look: impl FnOnce(Json) -> T) -> Option<T> {
    Some(look(Parsed::whole(&String::from_utf8_lossy(row.bytes("data")?))?.root()))
}
