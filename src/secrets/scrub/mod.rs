//! Erases the secrets that a search found, and keeps the history.
//!
//! A plan says what is to be erased and what must be left. A second plan, made from a search after the first was
//! applied, is what remains. [`ScrubJob`] erases in place, [`DeletionJob`] also removes sessions, and [`CleanCopy`] leaves
//! the original alone.

mod apply;
mod copy;
mod delete;
mod finder;
mod job;
mod obstacles;
mod plan;
mod report;
mod screen;
mod survey;

#[cfg(test)]
pub use copy::CopyReport;
pub use copy::{CleanCopy, copy_transcripts};
#[cfg(test)]
pub use delete::report::DeletionReport;
pub use delete::{DeletionFilter, DeletionJob};
pub use job::{ScrubJob, ScrubSearch};
pub use plan::ScrubOptions;
