//! What the user has settled about secrets, by fingerprint. It holds no values.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::state::{self, State};
use crate::base::text;
use crate::report::{Document, NextStep, Outcome, Report, Tone};

/// The user's verdict on a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum MarkStatus {
    Open,
    Revoked,
    NotASecret,
}

/// The stored verdicts of the user on secrets, by fingerprint.
#[derive(Default, Serialize, Deserialize)]
pub struct Marks {
    marks: BTreeMap<String, Mark>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Mark {
    status: MarkStatus,
    #[cfg_attr(test, schemars(with = "String"))]
    since: Timestamp,
}

impl State for Marks {
    const FILE: &'static str = "secrets.json";
    const VERSION: u32 = 1;
}

impl Marks {
    pub fn status_of(&self, fingerprint: &str) -> MarkStatus {
        self.marks.get(fingerprint).map_or(MarkStatus::Open, |mark| mark.status)
    }
}

/// The marks that one command set.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MarkReport {
    status: MarkStatus,
    fingerprints: Vec<String>,
    /// Those that had this status already.
    unchanged: Vec<String>,
}

pub fn mark(host: &Host, fingerprints: &[String], status: MarkStatus) -> Result<MarkReport> {
    state::update(host, |stored: &mut Marks| {
        let mut unchanged = Vec::new();
        for fingerprint in fingerprints.iter().cloned() {
            match status {
                _ if stored.status_of(&fingerprint) == status => unchanged.push(fingerprint),
                MarkStatus::Open => _ = stored.marks.remove(&fingerprint),
                _ => _ = stored.marks.insert(fingerprint, Mark { status, since: Timestamp::now() }),
            }
        }
        Ok(MarkReport { status, fingerprints: fingerprints.to_vec(), unchanged })
    })
}

impl Report for MarkReport {
    const SCHEMA: &'static str = "afterrun/secrets-mark/v1";

    fn document(&self) -> Document {
        let changed = text::count(self.fingerprints.len() - self.unchanged.len(), "fingerprint", "fingerprints");
        let (mut headline, otherwise) = match self.status {
            MarkStatus::Open => (format!("Unmarked {changed}."), "had no mark"),
            MarkStatus::Revoked => (format!("Marked {changed} as revoked."), "had that mark already"),
            MarkStatus::NotASecret => (format!("Marked {changed} as not a secret."), "had that mark already"),
        };
        if !self.unchanged.is_empty() {
            headline += &format!(" {} {otherwise}.", self.unchanged.join(", "));
        }
        let undo = NextStep::new(format!("afterrun secrets --unmark {}", self.fingerprints.join(",")), "undo this");
        let next = Vec::from_iter((self.status != MarkStatus::Open).then_some(undo));
        Document { next, ..Document::new(Tone::Plain, headline) }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        Outcome::Clean
    }
}
