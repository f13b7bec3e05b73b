//! What `afterrun receipt` says about the receipt that it took.

use serde::Serialize;

use super::format::{Fact, Receipt, SCHEMA};
use crate::base::text::{count, operands, short_id};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReceiptReport {
    #[serde(flatten)]
    pub receipt: Receipt,
    pub saved_to: String,
    pub signature: Option<String>,
    /// How `diff` and `verify` can name it.
    #[serde(skip)]
    pub name: String,
}

impl Receipt {
    /// "main at 3c1e9aa, 2 uncommitted files".
    pub fn summary(&self) -> String {
        let Some(git) = self.git() else { return "no git state".to_owned() };
        let commit = git.commit.as_deref().map_or("no commit", short_id);
        let state = match git.uncommitted().len() {
            0 => "clean".to_owned(),
            files => count(files, "uncommitted file", "uncommitted files"),
        };
        format!("{} at {commit}, {state}", git.branch.as_deref().unwrap_or("detached"))
    }
}

impl ReceiptReport {
    /// What keeps this receipt from ever proving that two states are the same.
    fn gaps(&self) -> Vec<Row> {
        let content = match &self.receipt.git {
            Fact::Known(Some(git)) => git.content_id.get().err(),
            Fact::Known(None) => Some("this folder is in no git repository"),
            Fact::Unknown(reason) => Some(reason.as_str()),
        };
        let gaps = [("the content", content), ("the inputs", self.receipt.inputs.get().err())];
        let row =
            |(subject, reason): (&str, Option<&str>)| Some(Row::new(Tone::Unsure, "unknown", subject).detail(reason?));
        gaps.into_iter().filter_map(row).collect()
    }

    fn notes(&self) -> Vec<Row> {
        let tools = self.receipt.runner.known().into_iter().flat_map(|runner| &runner.tools);
        let silent = tools.filter_map(|(name, tool)| {
            let reason = tool.as_ref()?.version.get().err()?;
            Some(Row::new(Tone::Plain, "note", format!("the version of {name} is unknown")).detail(reason))
        });
        let is_idle = self.receipt.inputs.known().is_some_and(|it| !it.watch.is_empty() && it.watched.is_empty());
        silent.chain(is_idle.then(|| Row::new(Tone::Plain, "note", "--watch matched no file"))).collect()
    }
}

impl Report for ReceiptReport {
    const SCHEMA: &'static str = SCHEMA;

    fn document(&self) -> Document {
        let mut rows = vec![Row::new(Tone::Plain, "saved", &self.saved_to)];
        rows.extend(
            self.signature.iter().map(|path| Row::new(Tone::Plain, "signed", path).detail("keep the two together")),
        );
        rows.extend(self.gaps().into_iter().chain(self.notes()));
        let compare =
            NextStep::new(format!("afterrun diff {}", operands(&[&self.name])), "later: see what has changed");
        Document {
            sections: vec![Section::new("", rows)],
            next: vec![compare],
            ..Document::new(self.outcome(false).tone(), format!("Receipt taken: {}.", self.receipt.summary()))
        }
    }

    fn outcome(&self, strict: bool) -> Outcome {
        match (self.gaps().is_empty(), strict && !self.notes().is_empty()) {
            (_, true) => Outcome::Findings,
            (false, _) => Outcome::CouldNotTell,
            (true, _) => Outcome::Clean,
        }
    }
}
