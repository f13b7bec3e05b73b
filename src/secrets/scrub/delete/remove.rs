//! Carrying out a deletion, in an order that lets a second run finish what a killed one began.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::choose::{doomed, sort_out};
use super::pending::PendingDeletions;
use super::{Deletion, DeletionState, SessionToDelete, index};
use crate::agents::{self, ClientFolders, LiveClients, StoreContents};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::secrets::erase::{self, MatchingRows};
use crate::secrets::scrub::apply::SkippedFiles;
use crate::secrets::scrub::plan::ScrubPlan;

impl Deletion {
    /// Applies `plan`, and then removes the sessions. One at which a step fails loses nothing further, and neither do
    /// those that it needs.
    pub fn carry_out(&mut self, plan: &ScrubPlan) -> SkippedFiles {
        let host = plan.host();
        // It only helps to resume after a kill, and a full disk must not keep anyone from deleting.
        PendingDeletions::record(host, &self.sessions).ok();
        let skipped = plan.apply();
        self.spare_clues(plan, &skipped);
        self.look_again(host);
        self.take_step(|session| remove_files(&session.side_files));
        self.delete_rows(&ClientFolders::new(host));
        self.take_step(|session| {
            for (path, list) in &session.indexes {
                index::take_out(path, *list, &session.id).map_err(|error| Error::io("edit", path, &error).cause)?;
            }
            remove_files(&session.transcripts)?;
            session.folders.iter().for_each(|folder| remove_if_empty(folder));
            session.state = DeletionState::Deleted;
            Ok(())
        });
        self.confirm_gone(host);
        // The report matters more. A stale entry names a session that is gone.
        PendingDeletions::record(host, &self.sessions).ok();
        skipped
    }

    /// Keeps a session that alone gives away a value of which a bare copy had to be left for a later scrub.
    fn spare_clues(&mut self, plan: &ScrubPlan, skipped: &SkippedFiles) {
        let going: HashSet<&Path> = self.sessions.iter().flat_map(SessionToDelete::places).collect();
        let (doomed, staying): (Vec<_>, Vec<_>) =
            plan.left(skipped).into_iter().partition(|target| going.contains(&*target.path));
        let clues: Vec<_> = doomed.iter().map(|target| (&target.path, target.detectable_secrets())).collect();
        for (secret, left_in) in plan.stranded(&staying) {
            for (clue, _) in clues.iter().filter(|(_, detectable)| detectable.contains(secret)) {
                let reason = format!("without it, a secret left in {} could not be found again", left_in.display());
                self.fail_at(clue, &reason);
            }
        }
    }

    /// A session may have been resumed or forked while the user read the plan.
    fn look_again(&mut self, host: &Host) {
        let live = LiveClients::new(host);
        self.with_each_agent(host, &DeletionState::Planned, |all, mut sessions| {
            let has_grown = |it: &SessionToDelete| all.sessions.get(&it.id).is_some_and(|now| now.extent() > it.extent);
            for session in sessions.extract_if(.., |it| has_grown(it)) {
                session.state = DeletionState::Failed("it was used after the plan was made".to_owned());
            }
            let (going, mut staying) = sort_out(all, sessions.iter().map(|it| it.id.clone()).collect(), &live);
            let mut fresh: BTreeMap<_, _> = doomed(all, &going).into_iter().map(|it| (it.id.clone(), it)).collect();
            for session in sessions {
                let Some(now) = fresh.remove(&session.id) else {
                    session.state = staying.remove(&session.id).map_or(DeletionState::Deleted, DeletionState::Failed);
                    continue;
                };
                *session = SessionToDelete { fingerprints: std::mem::take(&mut session.fingerprints), ..now };
            }
        });
    }

    /// "Deleted" is said only of what a new listing lacks.
    fn confirm_gone(&mut self, host: &Host) {
        self.with_each_agent(host, &DeletionState::Deleted, |all, sessions| {
            for session in sessions.into_iter().filter(|it| all.sessions.contains_key(&it.id)) {
                session.state = DeletionState::Failed("a part of it is still there".to_owned());
            }
        });
    }

    /// Gives `visit` a new listing for each agent, and its sessions that are in `state`.
    fn with_each_agent(
        &mut self,
        host: &Host,
        state: &DeletionState,
        visit: impl Fn(&StoreContents, Vec<&mut SessionToDelete>),
    ) {
        for agent in agents::names() {
            let sessions: Vec<_> =
                self.sessions.iter_mut().filter(|it| it.agent == agent && it.state == *state).collect();
            if sessions.is_empty() {
                continue;
            }
            match StoreContents::of(host, agent) {
                Ok(Some(all)) => visit(&all, sessions),
                Ok(None) => {}
                Err(error) => sessions.into_iter().for_each(|it| it.state = DeletionState::Failed(error.cause.clone())),
            }
        }
    }

    fn fail_at(&mut self, path: &Path, reason: &str) {
        self.take_step(|session| if session.places().any(|own| own == path) { Err(reason.to_owned()) } else { Ok(()) });
    }

    /// Takes `step` for each session that is still to go. One fails if the step does, or if its fork has.
    fn take_step(&mut self, step: impl Fn(&mut SessionToDelete) -> Result<(), String>) {
        let mut failed = BTreeSet::new();
        for session in &mut self.sessions {
            if session.state == DeletionState::Planned {
                let outcome = match session.needed_by.intersection(&failed).next() {
                    Some(fork) => Err(format!("its fork {fork} could not be deleted, and needs it")),
                    None => step(session),
                };
                if let Err(reason) = outcome {
                    session.state = DeletionState::Failed(reason);
                }
            }
            if matches!(session.state, DeletionState::Failed(_)) {
                failed.insert(session.id.clone());
            }
        }
    }

    /// Each database is rewritten once, for all the sessions.
    fn delete_rows(&mut self, stores: &ClientFolders) {
        let mut databases: BTreeMap<PathBuf, Vec<MatchingRows>> = BTreeMap::new();
        for rows in self.sessions.iter().filter(|it| it.state == DeletionState::Planned).flat_map(|it| &it.rows) {
            databases.entry(rows.database.clone()).or_default().push(MatchingRows::equal(
                rows.table,
                rows.column,
                &rows.value,
            ));
        }
        for (path, rows) in databases {
            if let Err(error) = erase::delete_rows(&path, stores.logins_in(&path), &rows) {
                self.fail_at(&path, &Error::io("delete rows of", &path, &error).cause);
            }
        }
    }
}

/// A link is removed itself.
fn remove_files(paths: &[PathBuf]) -> Result<(), String> {
    paths.iter().try_for_each(|path| match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io("delete", path, &error).cause),
        _ => Ok(()),
    })
}

/// The system refuses to remove a folder that has anything in it.
fn remove_if_empty(folder: &Path) {
    let entries = WalkDir::new(folder).follow_root_links(false).contents_first(true).into_iter().flatten();
    for entry in entries.filter(|entry| entry.file_type().is_dir()) {
        fs::remove_dir(entry.path()).ok();
    }
}
