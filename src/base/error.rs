//! An error that stops a command: the cause, and what to do next.

use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that stops a command, with its cause and the next step. Never build one from a parser's message: those
/// echo their input. Give the position instead.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub cause: String,
    pub next_step: String,
}

impl Error {
    pub fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { cause: cause.into(), next_step: next_step.into() }
    }

    /// `action` completes "cannot …", as in "read".
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        let next_step = match error.kind() {
            io::ErrorKind::NotFound => "check the path",
            io::ErrorKind::PermissionDenied => "check its permissions, or run as its owner",
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some disk space and try again",
            io::ErrorKind::IsADirectory => "name a file, not a folder",
            io::ErrorKind::NotADirectory => "name a folder, not a file",
            io::ErrorKind::ReadOnlyFilesystem => "choose a place that can be written",
            _ => "fix that and try again",
        };
        Self::new(format!("cannot {action} {}: {error}", path.display()), next_step)
    }
}
