//! The agent's sessions have files of their own. The editor's share blobs and lists, and cannot be taken out.

use super::editor::TABLE;
use crate::agents::ownership::{Ownership, OwnershipQuery, QueryKind};

pub static OWNERSHIP: Ownership = Ownership {
    queries: &[OwnershipQuery {
        table: TABLE,
        sql: "SELECT substr(key, 14) AS session FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'",
        gives: QueryKind::Inseparable,
    }],
    ..Ownership::BY_PATH
};
