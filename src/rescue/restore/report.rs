//! What `afterrun restore` says.

use std::path::Path;

use serde::Serialize;

use crate::base::text::{ago, count, shell_quote, short_id};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};
use crate::rescue::manifest::Manifest;

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RestoreReport {
    folder: String,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    saved_at: Option<jiff::Timestamp>,
    branch: Option<String>,
    commit: Option<String>,
    stashes: usize,
    pub(super) worktrees: Vec<String>,
    pub(super) repositories: Vec<String>,
    /// The folders that hold outside files and the session.
    pub(super) extras: Vec<String>,
    /// Lines of an unfinished operation that could have run a program.
    pub(super) dropped: Vec<String>,
    /// What the rescue named and no remote could give.
    pub(super) lost: Vec<String>,
}

impl RestoreReport {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.display().to_string(), ..Self::default() }
    }

    pub(super) fn describe(&mut self, manifest: &Manifest) {
        (self.saved_at, self.stashes) = (manifest.saved_at, manifest.stashes.len());
        if let Some(first) = manifest.worktrees.first() {
            (self.branch, self.commit) = (first.branch.clone(), first.commit.clone());
        }
    }
}

impl Report for RestoreReport {
    const SCHEMA: &'static str = "afterrun/restore/v1";

    fn document(&self) -> Document {
        let position = self.branch.as_deref().or(self.commit.as_deref().map(short_id)).unwrap_or("no branch");
        let headline = match self.lost.len() {
            0 => format!("Restored to {}, on {position}.", self.folder),
            lost => format!("RESTORED ALL BUT {} to {}.", count(lost, "THING", "THINGS"), self.folder),
        };
        let lists = [
            (&self.lost, Tone::Bad, "missing"),
            (&self.worktrees, Tone::Plain, "worktree"),
            (&self.repositories, Tone::Plain, "repository"),
            (&self.extras, Tone::Plain, "more files"),
        ];
        let rows = lists
            .into_iter()
            .flat_map(|(items, tone, label)| items.iter().map(move |item| Row::new(tone, label, item)));
        let dropped = self.dropped.iter().map(|line| Row::new(Tone::Plain, "", line));
        Document {
            context: self.saved_at.map(|time| format!("Rescue saved {}", ago(time, jiff::Timestamp::now()))),
            sections: vec![
                Section::new("", rows),
                Section::new("Taken out of the unfinished operation, so that nothing runs", dropped),
            ],
            next: vec![NextStep::new(
                format!("git -C {} status", shell_quote(&self.folder)),
                "see where the work stands",
            )],
            ..Document::new(self.outcome(false).tone(), headline)
        }
    }

    fn outcome(&self, strict: bool) -> Outcome {
        if self.lost.is_empty() && (!strict || self.dropped.is_empty()) { Outcome::Clean } else { Outcome::Findings }
    }
}
