//! The part of a repository's work at risk that the session itself made. The rest is not the agent's to push.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::activity::{Activity, Machine};
use crate::agents::session::{Actor, Session};
use crate::base::disk;
use crate::base::error::Result;
use crate::base::text::some_of;
use crate::claims::PriorChanges;
use crate::work::session::{SessionScope, assess_session};
use crate::work::{ReportedRisk, WorkOptions, WorkReport};

/// A line for each risk that the session made.
pub fn at_risk(activity: &Activity, machine: &Machine) -> Result<Vec<String>> {
    let Some(session) = activity.session else { return Ok(Vec::new()) };
    let scope = SessionScope::of(activity, machine);
    let unjudged = || WorkReport::unjudged(&machine.root, false, String::new());
    let report =
        assess_session(machine, &scope, WorkOptions { current_only: true, ..WorkOptions::default() }, unjudged)?;
    let written = session.files_written().iter().filter_map(|path| machine.local_path(Some(session), path)).collect();
    let prior = machine.repository.map(|repository| PriorChanges::of(repository, activity, machine));
    let already_there = prior.unwrap_or_default().untouched().iter().map(|path| machine.root.join(path)).collect();
    let footprint = Footprint { session, activity, written, already_there };
    Ok(report.risks.iter().filter_map(|risk| footprint.own_part(risk, &machine.root)).collect())
}

/// What a session is known to have touched.
struct Footprint<'a> {
    session: &'a Session,
    activity: &'a Activity<'a>,
    written: Vec<PathBuf>,
    /// The files that it found uncommitted and left as they were.
    already_there: HashSet<PathBuf>,
}

impl Footprint<'_> {
    fn own_part(&self, risk: &ReportedRisk, root: &Path) -> Option<String> {
        if matches!(risk.kind, "loose_file" | "orphaned_commit") {
            return Some(risk.summary.clone());
        }
        if !risk.risks.is_empty() {
            let (folder, inner) = (risk.name.as_deref()?, &risk.risks);
            let own: Vec<_> = inner.iter().filter_map(|risk| self.own_part(risk, folder.as_ref())).collect();
            return (!own.is_empty()).then(|| format!("in {folder}: {}", own.join("; ")));
        }
        if !risk.paths.is_empty() {
            let own: Vec<_> = risk.paths.iter().filter(|path| self.wrote(&root.join(path))).cloned().collect();
            return (!own.is_empty()).then(|| format!("{}: {}", risk.kind.replace('_', " "), some_of(&own)));
        }
        // A stash, a tag or a merge in progress is the session's if it is new and the session used that command.
        let has_used_git = match risk.kind {
            "unpushed_commit" | "no_remote" => self.activity.git().commits.before(usize::MAX).any(|it| !it.failed()),
            "unpushed_tag" => self.ran_git("tag"),
            "stash" => self.ran_git("stash"),
            _ => risk.name.as_deref().is_some_and(|operation| self.ran_git(operation) || self.ran_git("pull")),
        };
        (has_used_git && !risk.older).then(|| risk.summary.clone())
    }

    /// Whether a tool or command of the session named the file, or a command was running when it was written.
    fn wrote(&self, path: &Path) -> bool {
        if self.already_there.contains(path) {
            return false;
        }
        let is_named = self.written.iter().any(|written| written.starts_with(path) || path.starts_with(written));
        is_named
            || disk::changed_at(path).is_some_and(|time| {
                let mut events = self.session.events.iter().filter(|event| event.actor != Actor::User);
                events.any(|event| {
                    let span = event.time.zip(event.command().and_then(|command| command.ended));
                    span.is_some_and(|(began, ended)| began <= time && time <= ended)
                })
            })
    }

    fn ran_git(&self, verb: &str) -> bool {
        let commands = self.session.events.iter().filter_map(|event| event.command());
        let mut calls = commands.flat_map(|command| &command.script().calls);
        calls.any(|call| call.program() == "git" && call.args().iter().any(|arg| arg == verb))
    }
}
