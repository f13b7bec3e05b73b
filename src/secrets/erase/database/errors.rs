//! Why a database could not be rewritten, in our own words.

use std::io::{self, ErrorKind};

use rusqlite::ErrorCode;

pub fn in_use() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, "another program has the database open")
}

pub fn read_only() -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, "the database or its folder is read-only")
}

/// SQLite's own messages can quote the schema, so they are not passed on.
pub fn explain(error: rusqlite::Error) -> io::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => in_use(),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => read_only(),
        Some(ErrorCode::DiskFull) => io::Error::new(ErrorKind::StorageFull, "the disk is full"),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => io::Error::other("the database is damaged"),
        Some(ErrorCode::ConstraintViolation) => io::Error::other("two rows would get the same key"),
        _ => io::Error::other(match error.sqlite_error() {
            Some(cause) => format!("SQLite could not rewrite it (error {})", cause.extended_code),
            None => "SQLite could not rewrite it".to_owned(),
        }),
    }
}
