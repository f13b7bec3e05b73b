//! What a client declares so that its sessions can be removed whole, beyond what its paths already tell.

use std::io;

use super::HistoryFile;

/// A client's rules for which files and rows belong to which session.
pub(super) struct Ownership {
    /// What the content of one of its files tells.
    pub relations: fn(&HistoryFile) -> io::Result<Vec<FileRelation>>,
    /// The rows of its shared databases that belong to a session. Never logins.
    pub tables: &'static [OwnedRows],
    pub queries: &'static [OwnershipQuery],
    pub index: Option<SessionIndex>,
}

/// A link between a file and a session, found in the file's content.
pub(super) enum FileRelation {
    /// The file, whose path names no session, is part of this one.
    PartOf(String),
    /// The file's session is a subagent of this one.
    ChildOf(String),
    /// Rows and forks name the file's session by this id too.
    KnownAs(String),
    /// The file cannot be read without this session's transcript.
    Needs(String),
    /// The file's session is listed in a store from which it cannot be taken out.
    Inseparable,
    /// A session, which may be unknown, uses the side file of this name.
    Uses { session: String, name: String },
}

/// A table whose rows each belong to one session.
pub(super) struct OwnedRows {
    pub table: &'static str,
    /// A table without it is another database's, or another release's.
    pub column: &'static str,
    /// An expression for the session's id, which depends on that column alone.
    pub owner: &'static str,
}

/// A query about sessions, which is run on each database that has `table`.
pub(super) struct OwnershipQuery {
    pub table: &'static str,
    pub sql: &'static str,
    pub gives: QueryKind,
}

/// The meaning of the rows that an [`OwnershipQuery`] returns.
#[derive(Clone, Copy)]
pub(super) enum QueryKind {
    /// A subagent's `session`, and its `parent`.
    Parents,
    /// A `session`, and `text` of it that may name side files.
    Mentions,
    /// A `session` that cannot be taken out of this database.
    Inseparable,
}

/// A JSON list of sessions, from which the client would go on offering one that is gone.
#[derive(Debug, Clone, Copy)]
pub struct SessionIndex {
    pub file_name: &'static str,
    /// The field that holds the list, unless it is the whole document.
    pub list: Option<&'static str>,
    /// The field of an entry that holds the session's id.
    pub id: &'static str,
}

impl Ownership {
    /// For a client whose paths tell everything.
    pub const BY_PATH: Self = Self { relations: |_| Ok(Vec::new()), tables: &[], queries: &[], index: None };
}

impl OwnedRows {
    pub const fn by(table: &'static str, column: &'static str) -> Self {
        Self { table, column, owner: column }
    }
}
