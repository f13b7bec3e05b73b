//! The report on one worktree: what would be lost if its folder were removed?

use serde::Serialize;

use super::findings::{Advisory, AdvisoryKind, Tip, TipHolder};
use super::report::Doubt;
use super::rescued::Rescued;
use super::{ReportedRisk, SetAside, WorkOptions, WorkReport, findings_in, history, inspect};
use crate::base::error::Result;
use crate::base::state;
use crate::base::text::count;
use crate::git::{Head, Repository};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};

/// The answer for one worktree.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorktreeReport {
    worktree: String,
    branch: Option<String>,
    /// Whether it is the main worktree or holds the git folder, so that the whole repository was judged.
    holds_repository: bool,
    verdict: RemovalVerdict,
    /// Whether a remote has the branch's commits. Null without a branch, or when that could not be told.
    branch_pushed: Option<bool>,
    locked: bool,
    risks: Vec<ReportedRisk>,
    doubts: Vec<Doubt>,
    advisories: Vec<Advisory>,
    #[serde(skip)]
    context: String,
    #[serde(skip)]
    notes: Vec<Row>,
    #[serde(skip)]
    next: Vec<NextStep>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum RemovalVerdict {
    Removable,
    Unknown,
    AtRisk,
}

impl WorktreeReport {
    pub fn of(repository: &Repository, offline: bool) -> Result<Self> {
        let options = WorkOptions { offline, ..WorkOptions::default() };
        let holds_repository =
            repository.git_dir() == repository.common_dir() || repository.common_dir().starts_with(repository.root());
        let mut findings = if holds_repository {
            findings_in(repository, &options)?
        } else {
            let set_aside: SetAside = state::load(repository.host())?;
            let rescued = if offline { Rescued::default() } else { Rescued::of(repository)? };
            inspect::linked_worktree(repository, &options, &set_aside, &rescued)
        };
        if holds_repository && offline {
            findings.doubts.push(inspect::NO_REMOTE_ASKED.into());
        }
        // Setting work aside does not make a copy of it.
        findings.risks.append(&mut findings.set_aside);
        findings.advisories.retain(|advisory| advisory.kind != AdvisoryKind::SetAside);
        let verdict = match (findings.risks.is_empty(), findings.doubts.is_empty()) {
            (false, _) => RemovalVerdict::AtRisk,
            (true, false) => RemovalVerdict::Unknown,
            (true, true) => RemovalVerdict::Removable,
        };
        let head = repository.head().unwrap_or_default();
        let report = WorkReport::new(repository, &options, &findings);
        Ok(Self {
            worktree: repository.root().display().to_string(),
            holds_repository,
            verdict,
            branch_pushed: is_pushed(repository, &head, offline),
            branch: head.branch,
            locked: repository.git_dir().join("locked").exists(),
            context: report.context(),
            notes: report.advisory_rows(),
            advisories: findings.advisories,
            risks: report.risks,
            doubts: report.doubts,
            next: report.next,
        })
    }

    fn headline(&self) -> (Tone, String) {
        let is_ignored = |kind| matches!(kind, AdvisoryKind::IgnoredEnv | AdvisoryKind::IgnoredFiles);
        match self.verdict {
            RemovalVerdict::AtRisk => {
                let things = count(self.risks.len(), "thing", "things");
                (Tone::Bad, format!("DO NOT REMOVE this worktree: {things} would be lost."))
            }
            RemovalVerdict::Unknown => (Tone::Unsure, "CANNOT TELL whether this worktree can be removed.".into()),
            RemovalVerdict::Removable if self.advisories.iter().any(|advisory| is_ignored(advisory.kind)) => {
                (Tone::Plain, "This worktree can be removed, if you do not need its ignored files.".into())
            }
            RemovalVerdict::Removable => (Tone::Good, "This worktree can be removed.".into()),
        }
    }

    fn own_notes(&self) -> impl Iterator<Item = Row> {
        let branch = self.branch.as_ref().map(|branch| {
            let stays = if self.holds_repository { "" } else { ", and stays in the repository" };
            match self.branch_pushed {
                Some(true) => format!("the branch {branch} is pushed{stays}"),
                Some(false) => format!("the branch {branch} is not pushed{stays}"),
                None => format!("the branch {branch} may not be pushed{stays}"),
            }
        });
        let whole = self.holds_repository.then(|| "it holds the repository, so all of that was judged".to_owned());
        let locked = self.locked.then(|| "it is locked, so something may still be using it".to_owned());
        [whole, branch, locked].into_iter().flatten().map(|note| Row::new(Tone::Plain, "note", note))
    }
}

fn is_pushed(repository: &Repository, head: &Head, offline: bool) -> Option<bool> {
    let holder = TipHolder::Ref(format!("refs/heads/{}", head.branch.as_ref()?));
    let tip = Tip { holder, id: head.commit.clone()?, time: None };
    let findings = history::judge_tips(repository, &[tip], offline).ok()?;
    if !findings.risks.is_empty() {
        return Some(false);
    }
    (findings.doubts.is_empty() && !offline).then_some(true)
}

impl Report for WorktreeReport {
    const SCHEMA: &'static str = "afterrun/worktree/v1";

    fn document(&self) -> Document {
        let (tone, headline) = self.headline();
        let doubts = self.doubts.iter().map(|doubt| Row::new(Tone::Unsure, "unknown", &doubt.reason));
        Document {
            context: Some(self.context.clone()),
            sections: vec![
                Section::new("Would be lost", self.risks.iter().map(|risk| risk.row.clone())),
                Section::new("Could not tell", doubts),
                Section::new("", self.own_notes().chain(self.notes.iter().cloned())),
            ],
            next: self.next.clone(),
            caveats: vec!["That its ignored files exist elsewhere, or that the machine can go."],
            ..Document::new(tone, headline)
        }
    }

    fn outcome(&self, strict: bool) -> Outcome {
        match self.verdict {
            _ if strict && !self.advisories.is_empty() => Outcome::Findings,
            RemovalVerdict::AtRisk => Outcome::Findings,
            RemovalVerdict::Unknown => Outcome::CouldNotTell,
            RemovalVerdict::Removable => Outcome::Clean,
        }
    }
}
