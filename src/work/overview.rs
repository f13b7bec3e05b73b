//! Many repositories, a line each.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::report::WorkVerdict;
use super::writers::{KnownSessions, Writers};
use super::{JUJUTSU_WITHOUT_GIT, WorkOptions, WorkReport, assess, search, shown_from};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::base::text::{count, shell_quote, some_of};
use crate::git::{Repository, jujutsu, side_by_side};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};

/// The report on several repositories.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Overview {
    /// The worst of them.
    verdict: WorkVerdict,
    repositories: Vec<WorkReport>,
    /// Folders that could not be judged.
    errors: Vec<Unjudged>,
    #[serde(skip)]
    cwd: PathBuf,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Unjudged {
    path: String,
    reason: String,
}

impl Overview {
    /// Judges the repository that each folder lies in or, if `recursive`, those under it.
    pub fn of(
        host: &Host,
        folders: &[PathBuf],
        recursive: bool,
        deadline: Option<Duration>,
        options: &WorkOptions,
    ) -> Result<Self> {
        let (mut places, mut errors) = (Vec::new(), Vec::new());
        for folder in folders.iter().map(|folder| host.cwd().join(folder)) {
            let folder = folder.real().map_err(|error| Error::io("open", &folder, &error))?;
            let found = if recursive { search::repositories(&folder) } else { search::FoundRepositories::default() };
            errors.extend(found.unreadable.iter().map(|path| Unjudged::new(path, "cannot look inside it".into())));
            let around = jujutsu::workspace_without_git_around(&folder).map(Path::to_owned);
            let workspaces: BTreeSet<_> = found.workspaces.into_iter().chain(around).collect();
            // One that holds its own git folder is reported with that.
            let unfound = workspaces.iter().filter(|it| !found.repositories.contains(&it.join(jujutsu::OWN_GIT_DIR)));
            errors.extend(unfound.map(|path| Unjudged::new(path, JUJUTSU_WITHOUT_GIT.into())));
            let has_found_nothing = found.repositories.is_empty() && workspaces.is_empty();
            places.extend(if has_found_nothing { vec![folder] } else { found.repositories });
        }
        // The worktrees of one repository are judged together.
        let (mut opened, mut seen) = (Vec::new(), HashSet::new());
        for place in places {
            match Repository::discover(host, &place) {
                Ok(Some(found)) if seen.insert(found.common_dir().to_owned()) => {
                    opened.push(found.with_deadline(deadline))
                }
                Ok(Some(_)) => {}
                Ok(None) => errors.push(Unjudged::new(&place, "no git repository is there".into())),
                Err(error) => errors.push(Unjudged::new(&place, error.cause)),
            }
        }
        let known = KnownSessions::default();
        let reports = side_by_side(opened, options.offline, |repository| {
            Ok(assess(&repository, options)?.with_writers(Writers::of(&repository, &known, None)))
        });
        let mut repositories = reports.into_iter().collect::<Result<Vec<_>>>()?;
        repositories
            .sort_by(|a, b| b.open_verdict().cmp(&a.open_verdict()).then_with(|| a.repository.cmp(&b.repository)));
        let verdicts =
            repositories.iter().map(|report| report.verdict).chain(errors.iter().map(|_| WorkVerdict::Unknown));
        Ok(Self {
            verdict: verdicts.max().unwrap_or(WorkVerdict::Unknown),
            repositories,
            errors,
            cwd: host.cwd().to_owned(),
        })
    }

    fn shown(&self, path: &str) -> String {
        shown_from(path.as_ref(), &self.cwd)
    }

    fn row(&self, report: &WorkReport) -> Row {
        let (label, why) = match report.open_verdict() {
            WorkVerdict::Shipped if report.verdict == WorkVerdict::AtRisk => ("set aside", report.headline()),
            WorkVerdict::AtRisk => {
                let labels: Vec<_> = report.risks.iter().map(|risk| risk.row.label.clone()).collect();
                ("at risk", some_of(&labels))
            }
            WorkVerdict::Unknown => {
                let reason = report.doubts.first().map(|doubt| doubt.reason.as_str());
                ("unknown", reason.unwrap_or("nothing at risk as of the last fetch").to_owned())
            }
            WorkVerdict::Shipped if report.on_another_machine => ("shipped", "on another machine".to_owned()),
            WorkVerdict::Shipped => ("shipped", report.headline()),
        };
        Row::new(report.tone(), label, format!("{}: {why}", self.shown(&report.repository)))
    }

    fn headline(&self) -> (Tone, String) {
        let all = count(self.repositories.len(), "repository", "repositories");
        let with = |verdict| self.repositories.iter().filter(|report| report.open_verdict() == verdict).count();
        let open = self.repositories.iter().map(WorkReport::open_verdict);
        match open.chain(self.errors.iter().map(|_| WorkVerdict::Unknown)).max().unwrap_or(self.verdict) {
            WorkVerdict::Shipped if self.verdict == WorkVerdict::AtRisk => {
                (Tone::Plain, format!("In {all}, only what you set aside is at risk."))
            }
            WorkVerdict::AtRisk => {
                (Tone::Bad, format!("NOT SAFE TO CLOSE: work is at risk in {} of {all}.", with(WorkVerdict::AtRisk)))
            }
            WorkVerdict::Unknown => {
                let folders = count(with(WorkVerdict::Unknown) + self.errors.len(), "folder", "folders");
                (Tone::Unsure, format!("CANNOT TELL for {folders}."))
            }
            WorkVerdict::Shipped if self.repositories.iter().all(|report| report.on_another_machine) => {
                (Tone::Good, format!("Safe to close: everything in {all} is on another machine."))
            }
            WorkVerdict::Shipped => (Tone::Plain, format!("{all} shipped, but not everything is on another machine.")),
        }
    }
}

impl Unjudged {
    fn new(path: &Path, reason: String) -> Self {
        Self { path: path.display().to_string(), reason }
    }
}

impl Report for Overview {
    const SCHEMA: &'static str = "afterrun/work-overview/v1";

    fn document(&self) -> Document {
        let (tone, headline) = self.headline();
        let error_row = |error: &Unjudged| {
            Row::new(Tone::Unsure, "unknown", format!("{}: {}", self.shown(&error.path), error.reason))
        };
        let rows = self.repositories.iter().map(|report| self.row(report)).chain(self.errors.iter().map(error_row));
        let worst = self.repositories.first().filter(|report| report.open_verdict() != WorkVerdict::Shipped);
        let look = |report: &WorkReport| {
            NextStep::new(format!("afterrun work {}", shell_quote(&report.repository)), "see the details")
        };
        Document {
            sections: vec![Section::new("", rows)],
            next: worst.map(look).into_iter().collect(),
            ..Document::new(tone, headline)
        }
    }

    fn outcome(&self, strict: bool) -> Outcome {
        let outcomes = self.repositories.iter().map(|report| report.outcome(strict));
        outcomes.chain(self.errors.iter().map(|_| Outcome::CouldNotTell)).max().unwrap_or(Outcome::CouldNotTell)
    }
}
