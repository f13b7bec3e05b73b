//! The rows that belong to a session of Copilot's.

use crate::agents::ownership::{OwnedRows, Ownership};

pub static OWNERSHIP: Ownership = Ownership {
    tables: &[
        OwnedRows::by("assistant_usage_events", "session_id"),
        OwnedRows::by("checkpoints", "session_id"),
        OwnedRows::by("forge_trajectory_events", "session_id"),
        OwnedRows::by("search_index", "session_id"),
        OwnedRows::by("session_files", "session_id"),
        OwnedRows::by("session_refs", "session_id"),
        OwnedRows::by("turns", "session_id"),
        OwnedRows::by("sessions", "id"),
    ],
    ..Ownership::BY_PATH
};
