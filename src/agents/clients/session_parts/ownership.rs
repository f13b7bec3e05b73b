//! What belongs to a session, where paths do not tell.

use std::io;

use crate::agents::ownership::{FileRelation, Ownership, OwnershipQuery, QueryKind};
use crate::agents::{HistoryFile, HistoryKind};
use crate::formats::document;

/// The tables whose rows belong to a session, after a client's own. Each is given with the column that names it.
macro_rules! tables {
    ($(($table:literal, $column:literal)),*) => {{
        use crate::agents::ownership::OwnedRows;
        &[
            $(OwnedRows::by($table, $column),)*
            OwnedRows::by("event", "aggregate_id"),
            OwnedRows::by("event_sequence", "aggregate_id"),
            OwnedRows::by("part", "session_id"),
            OwnedRows::by("message", "session_id"),
            OwnedRows::by("session_context_epoch", "session_id"),
            OwnedRows::by("session_input", "session_id"),
            OwnedRows::by("session_message", "session_id"),
            OwnedRows::by("todo", "session_id"),
            OwnedRows::by("session", "id"),
        ]
    }};
}
pub(in crate::agents::clients) use tables;

pub const OWNERSHIP: Ownership = Ownership {
    relations,
    tables: tables![],
    queries: &[
        OwnershipQuery {
            table: "session",
            sql: "SELECT id AS session, parent_id AS parent FROM session",
            gives: QueryKind::Parents,
        },
        OwnershipQuery {
            table: "part",
            sql: "SELECT session_id AS session, data AS text FROM part WHERE instr(data, 'tool-output')",
            gives: QueryKind::Mentions,
        },
    ],
    index: None,
};

/// In the stores of files, a part names its session, and a session its parent.
pub fn relations(file: &HistoryFile) -> io::Result<Vec<FileRelation>> {
    if !matches!(file.holds, HistoryKind::Transcript | HistoryKind::Other) {
        return Ok(Vec::new());
    }
    document::peek(&file.path, |root| match root.get("sessionID").string() {
        Some(session) => vec![FileRelation::PartOf(session)],
        None if root.get("title").exists() => {
            let own = root.get("id").string().map(FileRelation::PartOf);
            own.into_iter().chain(root.get("parentID").string().map(FileRelation::ChildOf)).collect()
        }
        None => Vec::new(),
    })
}
