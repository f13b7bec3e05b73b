//! What belongs to a session of OpenCode's, where paths do not tell.

use std::io;

use crate::agents::ownership::{Answer, OwnedRows, Ownership, Query, Tie};
use crate::agents::{HistoryFile, Holds};
use crate::formats::document;

pub static OWNERSHIP: Ownership = Ownership {
    ties,
    tables: &[
        OwnedRows::by("event", "aggregate_id"),
        OwnedRows::by("event_sequence", "aggregate_id"),
        OwnedRows::by("part", "session_id"),
        OwnedRows::by("message", "session_id"),
        OwnedRows::by("session_context_epoch", "session_id"),
        OwnedRows::by("session_input", "session_id"),
        OwnedRows::by("session_message", "session_id"),
        OwnedRows::by("todo", "session_id"),
        OwnedRows::by("session", "id"),
    ],
    queries: &[
        Query {
            table: "session",
            sql: "SELECT id AS session, parent_id AS parent FROM session",
            gives: Answer::Parents,
        },
        Query {
            table: "part",
            sql: "SELECT session_id AS session, data AS text FROM part WHERE instr(data, 'tool-output')",
            gives: Answer::Mentions,
        },
    ],
    index: None,
};

/// In the stores of files, a part names its session, and a session its parent.
fn ties(file: &HistoryFile) -> io::Result<Vec<Tie>> {
    if !matches!(file.holds, Holds::Transcript | Holds::Other) {
        return Ok(Vec::new());
    }
    document::peek(&file.path, |root| match root.get("sessionID").string() {
        Some(session) => vec![Tie::PartOf(session)],
        None if root.get("title").exists() => {
            let own = root.get("id").string().map(Tie::PartOf);
            own.into_iter().chain(root.get("parentID").string().map(Tie::ChildOf)).collect()
        }
        None => Vec::new(),
    })
}
