//! Changes to a project's files, and which of them can alter the result of a run.

pub mod relevance;
pub(super) mod shell;
