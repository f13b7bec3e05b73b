//! What every command hands back: data for scripts, a document for people, and an outcome for the exit status.

mod annotation;
mod document;
pub mod render;

pub use annotation::{Annotation, Annotations, Level, Location};
pub use document::{Document, NextStep, Row, Section, TimelineRow, Tone, capped};

/// The result of a command. Its serialised form is the JSON that scripts rely on: add fields, but rename and remove
/// none. Use strings for paths, since not every path is UTF-8.
pub trait Report: serde::Serialize {
    /// Such as `afterrun/work/v1`.
    const SCHEMA: &'static str;

    fn document(&self) -> Document;

    /// With `strict`, advisories count as findings.
    fn outcome(&self, strict: bool) -> Outcome;
}

/// A report whose findings lie in files, and so can be written as SARIF.
pub trait Annotated: Report {
    fn annotations(&self) -> Annotations;
}

/// The verdict that sets the exit status. The greater of two outcomes is that of both together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Clean,
    CouldNotTell,
    Findings,
}

impl Outcome {
    pub fn tone(self) -> Tone {
        match self {
            Self::Clean => Tone::Good,
            Self::CouldNotTell => Tone::Unsure,
            Self::Findings => Tone::Bad,
        }
    }

    pub fn exit_status(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Findings => 1,
            Self::CouldNotTell => 3,
        }
    }
}
