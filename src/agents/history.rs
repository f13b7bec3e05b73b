//! Every file in which the agents keep history, whether or not a reader understands it.

#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::client_folders::{ClientFolders, ResolvedFolder};
use super::layout::{ClientFolder, PathRole};
use super::{AGENTS, Agent, HistoryFile, HistoryKind, projects, snapshots};
use crate::agents::session::{AgentName, Session};
use crate::base::host::{Host, is_another_users, system};
use crate::formats::sqlite::{self, RowSelections};

/// The limits on which history files are listed.
#[derive(Debug, Default)]
pub struct HistoryFilter {
    /// None means all.
    pub agents: Vec<AgentName>,
    /// Leaves out files that were last written before this.
    pub since: Option<Timestamp>,
}

/// A listing of history files and database rows.
#[derive(Debug, Default)]
pub struct History {
    /// A database stands for its write-ahead log too.
    pub files: Vec<HistoryFile>,
    /// Of the databases named here, only these rows are meant.
    pub rows: RowSelections,
    /// What is there and could not be listed.
    pub unlisted: Vec<(PathBuf, io::Error)>,
    /// Links that lead out of a store, which are not followed.
    pub links_out: Vec<PathBuf>,
}

impl HistoryFilter {
    pub fn admits(&self, file: &HistoryFile) -> bool {
        self.wants(file.agent) && self.is_recent(file.modified)
    }

    pub fn is_recent(&self, modified: Option<Timestamp>) -> bool {
        modified.is_none() || modified >= self.since
    }

    pub fn wants(&self, agent: AgentName) -> bool {
        self.agents.is_empty() || self.agents.contains(&agent)
    }
}

pub fn history(host: &Host, filter: &HistoryFilter) -> History {
    let (mut history, stores) = (History::default(), ClientFolders::new(host));
    for ResolvedFolder { agent, store, .. } in stores.known.iter().filter(|known| filter.wants(known.agent.name)) {
        history.add_store(agent.name, store);
    }
    let agents = || AGENTS.iter().filter(|agent| filter.wants(agent.name));
    let projects = LazyCell::new(|| projects::all(host));
    for agent in agents().filter(|agent| agent.in_projects.is_some() || agent.checkpoint_refs.is_some()) {
        projects.iter().for_each(|project| history.add_project(host, agent, project));
    }
    for agent in agents() {
        let moved = (agent.moved_files)(host).into_iter();
        history.files.extend(moved.map(|(path, holds)| HistoryFile::new(path, agent.name, holds, None)));
    }
    let mut seen = HashSet::new();
    history.files.retain(|file| seen.insert(file.path.clone()) && filter.is_recent(file.modified));
    history.links_out.sort();
    history.links_out.dedup();
    history.links_out.retain(|link| link.canonicalize().is_ok_and(|target| !is_listed_anyway(&stores, &target)));
    history
}

/// Whether a link's target lies in a part of some store that is searched.
fn is_listed_anyway(stores: &ClientFolders, target: &Path) -> bool {
    stores.known.iter().any(|ResolvedFolder { store, real_root, .. }| {
        target.strip_prefix(real_root).is_ok_and(|relative| store.layout.may_lead_to_history(relative))
    })
}

/// The transcripts and rows of `session`, and the files that they name or that their paths tie to it.
pub fn history_of(host: &Host, session: &Session) -> History {
    let mut history = history(host, &HistoryFilter { agents: vec![session.agent], since: None });
    let id = Some(session.id.clone());
    let is_tied = |file: &HistoryFile| file.session == id || session.side_files.contains(&file.path);
    history.files.retain(|file| is_tied(file) && !session.transcripts.contains(&file.path));
    let own = |path: &PathBuf, holds| HistoryFile::new(path.clone(), session.agent, holds, id.as_deref());
    let transcripts = session.transcripts.iter().filter(|path| !session.rows.contains_key(*path));
    history.files.extend(transcripts.map(|path| own(path, HistoryKind::Transcript)));
    history.files.extend(session.rows.keys().map(|path| own(path, HistoryKind::Database)));
    history.rows.clone_from(&session.rows);
    history.unlisted.retain(|(path, _)| path.to_string_lossy().contains(&session.id));
    history.links_out.retain(|path| path.to_string_lossy().contains(&session.id));
    history
}

/// Whether a path from a repository's root is where some client keeps its history, and so is nobody's work.
pub fn is_history_in_project(relative: &Path) -> bool {
    let mut layouts = AGENTS.iter().filter_map(|agent| agent.in_projects);
    layouts.any(|layout| matches!(layout.role_of(relative), (PathRole::History(_), _)))
}

impl History {
    pub(super) fn add_store(&mut self, agent: AgentName, store: &ClientFolder) {
        if store.layout.has_history() {
            self.add(agent, store, &store.root);
        }
    }

    fn add_project(&mut self, host: &Host, agent: &Agent, project: &Path) {
        if let Some(layout) = agent.in_projects {
            self.add(agent.name, &layout.at(project.to_owned()), project);
        }
        match snapshots::in_project(host, agent, project) {
            Ok(files) => self.files.extend(files),
            Err(error) => self.unlisted.push((project.to_owned(), error)),
        }
    }

    /// Lists what lies below `folder`, which is in `store` or is its root.
    fn add(&mut self, agent: AgentName, store: &ClientFolder, folder: &Path) {
        let below = |path: &'_ Path| path.strip_prefix(&store.root).unwrap_or(path).to_owned();
        let entries = WalkDir::new(folder).min_depth(usize::from(!folder.is_file())).sort_by_file_name().into_iter();
        let mut entries = entries.filter_entry(|entry| store.layout.may_lead_to_history(&below(entry.path())));
        while let Some(entry) = entries.next() {
            let (kind, path) = match entry {
                Ok(entry) => (entry.file_type(), entry.into_path()),
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let cause = error.into_io_error().filter(|cause| cause.kind() != io::ErrorKind::NotFound);
                    self.unlisted.extend(cause.map(|cause| (path, cause)));
                    continue;
                }
            };
            let relative = below(&path);
            let (PathRole::History(holds), session) = store.layout.role_of(&relative) else { continue };
            if is_foreign(&path, &store.root) {
                continue;
            }
            if holds == HistoryKind::Snapshots && kind.is_dir() && snapshots::holds_objects(&path) {
                entries.skip_current_dir();
                self.files.push(HistoryFile::new(path, agent, holds, session));
            } else if holds != HistoryKind::Snapshots && kind.is_file() && !is_sidecar(&path) {
                self.files.push(HistoryFile::new(path, agent, holds, session));
            } else if kind.is_symlink() && path.parent() == Some(&store.root) && path.is_dir() {
                // People move a whole folder of transcripts to another disk.
                self.add(agent, store, &path);
            } else if kind.is_symlink() {
                self.links_out.push(path);
            }
        }
    }
}

/// Whether `path` is another user's, in a `root` that all share, such as the system's temp folder.
fn is_foreign(path: &Path, root: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let mode = root.metadata().ok().and_then(|metadata| system::permissions(&metadata));
    mode.is_some_and(|mode| mode & STICKY != 0) && is_another_users(path)
}

/// A log whose database is gone is no sidecar: nothing else would read it.
fn is_sidecar(path: &Path) -> bool {
    sqlite::owner_of(path).is_some_and(|database| database.is_file())
}
