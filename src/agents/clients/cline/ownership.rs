//! The rows that belong to a session of Cline's. Schedules and tasks outlive the sessions that they start.

use crate::agents::ownership::{OwnedRows, Ownership, OwnershipQuery, QueryKind};

pub static OWNERSHIP: Ownership = Ownership {
    tables: &[
        OwnedRows::by("hub_events", "session_id"),
        OwnedRows::by("hub_runs", "session_id"),
        OwnedRows::by("session_search", "session_id"),
        OwnedRows::by("indexed_sessions", "session_id"),
        OwnedRows::by("subagent_spawn_queue", "root_session_id"),
        OwnedRows::by("sessions", "session_id"),
    ],
    queries: &[OwnershipQuery {
        table: "sessions",
        sql: "SELECT session_id AS session, parent_session_id AS parent FROM sessions WHERE is_subagent",
        gives: QueryKind::Parents,
    }],
    ..Ownership::BY_PATH
};
