//! What `afterrun save --list` and `--prune` say.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::base::text::{ago, count, operands, size};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};
use crate::rescue::TIME_IN_NAME;

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RescueList {
    /// Those on each remote and then the stored ones, the newest first.
    pub(super) rescues: Vec<ListedRescue>,
    /// The remotes that did not answer.
    pub(super) doubts: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ListedRescue {
    name: String,
    /// As `afterrun restore` takes it: a file, or REMOTE#REF.
    source: String,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    saved_at: Option<Timestamp>,
    /// Of a file.
    bytes: Option<u64>,
    /// Null if all that it holds is also elsewhere.
    pub(super) why_keep: Option<String>,
    pub(super) fate: RescueFate,
    /// Why it was not removed.
    pub(super) failure: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RescueFate {
    Kept,
    ToBeRemoved,
    Removed,
    NotRemoved,
}

impl ListedRescue {
    pub(super) fn new(name: &str, source: String, bytes: Option<u64>, why_keep: Option<String>) -> Self {
        let time = name.splitn(3, '-').take(2).collect::<Vec<_>>().join("-");
        let saved_at = DateTime::strptime(TIME_IN_NAME, time).and_then(|time| TimeZone::UTC.to_timestamp(time)).ok();
        Self { name: name.to_owned(), source, saved_at, bytes, why_keep, fate: RescueFate::Kept, failure: None }
    }

    /// By its name, its source, its full ref or its file's name.
    pub(super) fn is_called(&self, name: &str) -> bool {
        let before = self.source.strip_suffix(name);
        self.name == name || before.is_some_and(|before| before.is_empty() || before.ends_with(['/', '#']))
    }

    fn row(&self) -> Row {
        let (tone, label) = match (self.fate, &self.why_keep) {
            (RescueFate::Kept, None) => (Tone::Plain, "spare"),
            (RescueFate::Kept, Some(_)) => (Tone::Plain, "keep"),
            (RescueFate::ToBeRemoved, None) => (Tone::Plain, "remove"),
            (RescueFate::ToBeRemoved, Some(_)) => (Tone::Bad, "remove"),
            (RescueFate::Removed, _) => (Tone::Good, "removed"),
            (RescueFate::NotRemoved, _) => (Tone::Bad, "not removed"),
        };
        let why = self.failure.as_deref().or(self.why_keep.as_deref()).unwrap_or("all that it holds is also elsewhere");
        let facts = [self.saved_at.map(|time| ago(time, Timestamp::now())), self.bytes.map(size), Some(why.to_owned())];
        Row::new(tone, label, &self.source).detail(facts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

impl RescueList {
    fn with_fate(&self, fate: RescueFate) -> usize {
        self.rescues.iter().filter(|rescue| rescue.fate == fate).count()
    }
}

impl Report for RescueList {
    const SCHEMA: &'static str = "afterrun/rescues/v1";

    fn document(&self) -> Document {
        let rescues = |number| count(number, "rescue", "rescues");
        let kept = || self.rescues.iter().filter(|rescue| rescue.fate == RescueFate::Kept);
        let spare = kept().filter(|rescue| rescue.why_keep.is_none()).count();
        let fates = [RescueFate::ToBeRemoved, RescueFate::NotRemoved, RescueFate::Removed];
        let headline = match fates.map(|fate| self.with_fate(fate)) {
            _ if self.rescues.is_empty() => "No rescue was found.".to_owned(),
            [0, 0, 0] => format!("{}, {spare} spare.", rescues(self.rescues.len())),
            [0, 0, removed] => format!("Removed {}.", rescues(removed)),
            [0, failed, _] => format!("NOT REMOVED: {}.", rescues(failed)),
            [planned, ..] => format!("This would remove {} for good.", rescues(planned)),
        };
        let mut next = Vec::new();
        if let Some(first) = kept().next() {
            next.push(NextStep::new(
                format!("afterrun restore {} NEW_DIR", operands(&[&first.source])),
                "get one back",
            ));
        }
        if spare > 0 {
            next.push(NextStep::new("afterrun save --prune", "remove the spare ones"));
        }
        let doubts = self.doubts.iter().map(|doubt| Row::new(Tone::Unsure, "cannot tell", doubt));
        let sections = vec![Section::new("", self.rescues.iter().map(ListedRescue::row).chain(doubts))];
        let tone = if self.with_fate(RescueFate::NotRemoved) > 0 { Tone::Bad } else { Tone::Plain };
        Document { sections, next, ..Document::new(tone, headline) }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        if self.with_fate(RescueFate::ToBeRemoved) + self.with_fate(RescueFate::NotRemoved) > 0 {
            Outcome::Findings
        } else if self.doubts.is_empty() {
            Outcome::Clean
        } else {
            Outcome::CouldNotTell
        }
    }
}
