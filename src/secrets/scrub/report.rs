//! What may be shown of a scrub. These types are the JSON of `afterrun scrub`, and hold no value.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::apply::SkippedFiles;
use super::obstacles::obstacle;
use super::plan::{ChosenSecret, ScrubPlan, ScrubTarget};
use crate::agents::Obstacle;
use crate::secrets::{self, MarkStatus, ReportedCoverage};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ScrubReport {
    /// `false` for a plan, after which nothing has changed.
    pub applied: bool,
    pub secrets: Vec<SecretEntry>,
    pub files: Vec<FileEntry>,
    /// Fingerprints that were asked for and not found.
    pub not_found: Vec<String>,
    /// That of the last search.
    pub coverage: ReportedCoverage,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SecretEntry {
    pub fingerprint: String,
    pub rule: &'static str,
    pub title: &'static str,
    pub preview: String,
    pub status: MarkStatus,
    pub revoke_url: Option<&'static str>,
    /// Before the scrub.
    pub copies: u64,
    /// What the last search found.
    pub remaining: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FileEntry {
    pub path: String,
    pub file_kind: &'static str,
    pub agent: Option<&'static str>,
    pub session: Option<String>,
    pub copies: u64,
    /// How many of the copies to be erased stand in signed thinking.
    pub in_signed_thinking: u64,
    pub remaining: u64,
    /// The copies that are, or will be, left.
    pub left: Vec<CopiesLeft>,
}

/// The copies that a scrub left in a file, with the reason and advice.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CopiesLeft {
    pub copies: u64,
    pub reason: String,
    pub advice: String,
}

impl ScrubReport {
    pub fn of_plan(plan: &ScrubPlan, notes: Vec<String>, not_found: Vec<String>) -> Self {
        Self {
            applied: false,
            secrets: secrets(plan, plan),
            files: plan.targets.iter().map(FileEntry::of).collect(),
            not_found,
            coverage: ReportedCoverage::of(plan.inventory),
            notes,
        }
    }

    /// `rest` comes from a search after `plan` was applied, and alone says what remains.
    pub fn of_result(
        plan: &ScrubPlan,
        skipped: &SkippedFiles,
        rest: &ScrubPlan,
        mut notes: Vec<String>,
        not_found: Vec<String>,
    ) -> Self {
        let is_bare = |it: &&ChosenSecret| it.found.tallies.iter().all(|tally| tally.detectable == 0);
        notes.extend(rest.secrets.iter().filter(is_bare).map(|ChosenSecret { fingerprint, .. }| {
            format!("nothing marks what is left of {fingerprint} as a secret, so a later search may miss it: revoke it")
        }));
        let erased = |target| FileEntry { remaining: 0, left: Vec::new(), ..FileEntry::of(target) };
        let mut files: BTreeMap<_, _> = plan.targets.iter().map(|target| (&target.path, erased(target))).collect();
        for target in &rest.targets {
            let file = files.entry(&target.path).or_insert_with(|| FileEntry { copies: 0, ..erased(target) });
            (file.remaining, file.left) = (target.copies(), left_in(target));
            if target.erasable() > 0 {
                let unexplained =
                    obstacle("the search afterwards found it there", "scrub again, or delete the session");
                file.left.push(CopiesLeft::of(skipped.get(&target.path).unwrap_or(&unexplained), target.erasable()));
            }
        }
        Self {
            applied: true,
            secrets: secrets(plan, rest),
            files: files.into_values().collect(),
            not_found,
            coverage: ReportedCoverage::of(rest.inventory),
            notes,
        }
    }
}

/// Those of `plan`, and those that turned up only in `rest`.
pub fn secrets(plan: &ScrubPlan, rest: &ScrubPlan) -> Vec<SecretEntry> {
    let copies_in = |plan: &ScrubPlan| -> HashMap<_, _> {
        plan.secrets.iter().map(|it| (it.fingerprint.clone(), it.found.copies)).collect()
    };
    let (before, after, mut seen) = (copies_in(plan), copies_in(rest), HashSet::new());
    let entry = |ChosenSecret { found, fingerprint, status }: &ChosenSecret| SecretEntry {
        fingerprint: fingerprint.clone(),
        rule: found.rule.id,
        title: found.rule.title,
        preview: found.finding().preview(),
        status: *status,
        revoke_url: found.rule.revoke,
        copies: before.get(fingerprint).copied().unwrap_or(0),
        remaining: after.get(fingerprint).copied().unwrap_or(0),
    };
    plan.secrets.iter().chain(&rest.secrets).filter(|it| seen.insert(&it.fingerprint)).map(entry).collect()
}

impl FileEntry {
    fn of(target: &ScrubTarget) -> Self {
        Self {
            path: target.path.display().to_string(),
            file_kind: target.file.map_or("file", |file| secrets::file_kind(file.holds)),
            agent: target.file.map(|file| file.agent.id),
            session: target.file.and_then(|file| file.session.clone()),
            copies: target.copies(),
            in_signed_thinking: target.survey.in_signed_thinking,
            remaining: target.copies(),
            left: left_in(target),
        }
    }

    /// How many copies are, or will be, erased.
    pub fn erased(&self) -> u64 {
        self.copies.saturating_sub(self.left.iter().map(|left| left.copies).sum())
    }
}

fn left_in(target: &ScrubTarget) -> Vec<CopiesLeft> {
    let whole = target.obstacle.iter().map(|obstacle| CopiesLeft::of(obstacle, target.copies()));
    whole.chain(target.survey.untouchable.iter().map(|(obstacle, &copies)| CopiesLeft::of(obstacle, copies))).collect()
}

impl CopiesLeft {
    fn of(Obstacle { reason, advice }: &Obstacle, copies: u64) -> Self {
        Self { copies, reason: reason.clone(), advice: advice.clone() }
    }
}
