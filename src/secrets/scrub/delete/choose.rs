//! Which sessions go, and which must stay.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::holdings::{self, Fingerprints};
use super::pending::PendingDeletions;
use super::{Deletion, KeptSession, SessionToDelete, index};
use crate::agents::session::{AgentName, Session};
use crate::agents::{
    self, HistoryFile, HistoryFilter, HistoryKind, LiveClients, SessionFiles, StoreContents, WriteMode,
};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::base::state;
use crate::base::text;
use crate::secrets::SearchScope;
use crate::secrets::scrub::plan::ScrubPlan;

const INSEPARABLE: &str = "what belongs to one session cannot be told from the rest";

/// The conditions that choose sessions to delete. A session must meet all of it. Unless it is named, it must also hold
/// a secret.
pub struct DeletionFilter<'a> {
    pub filter: HistoryFilter,
    pub older_than: Option<Timestamp>,
    pub session: Option<&'a Session>,
    /// Empty for any.
    pub fingerprints: Vec<String>,
}

impl DeletionFilter<'_> {
    /// All the history of its agents: the secrets of a session lie in shared files too, whatever their age.
    pub fn scope(&self, host: &Host) -> SearchScope {
        SearchScope::of_agents(host, &HistoryFilter { agents: self.filter.agents.clone(), since: None })
    }

    fn is_by_age(&self) -> bool {
        self.filter.since.is_some() || self.older_than.is_some()
    }

    /// An unknown age is never the one asked for.
    fn admits_age(&self, written: impl FnOnce() -> Option<Timestamp>) -> bool {
        let fits = |time| self.filter.is_recent(Some(time)) && self.older_than.is_none_or(|limit| time < limit);
        !self.is_by_age() || written().is_some_and(fits)
    }

    fn wants(&self, fingerprint: &String) -> bool {
        self.fingerprints.is_empty() || self.fingerprints.contains(fingerprint)
    }

    fn admits_secrets(&self, held: &Fingerprints) -> bool {
        self.session.is_some() && self.fingerprints.is_empty() || held.iter().any(|it| self.wants(it))
    }
}

impl Deletion {
    /// `found` has every secret in the whole history of the selected agents.
    pub fn plan(found: &ScrubPlan, selection: &DeletionFilter) -> Result<Self> {
        let mut deletion = Self { is_named: selection.session.is_some(), ..Self::default() };
        let (pending, live) = (state::load::<PendingDeletions>(found.host())?, LiveClients::new(found.host()));
        let (files, listed) = (holdings::by_file(found), LazyCell::new(|| agents::list(found.host()).0));
        let wanted_in = |path: &Path| files.get(path).into_iter().flatten().filter(|it| selection.wants(it)).cloned();
        if !deletion.is_named && !selection.is_by_age() {
            deletion.fingerprints.extend(files.keys().flat_map(|path| wanted_in(path)));
        }
        for agent in agents::names().filter(|&agent| selection.filter.wants(agent)) {
            let all = StoreContents::of(found.host(), agent);
            let divided = all.as_ref().ok().and_then(Option::as_ref);
            let undivided = undivided_files(found, selection, agent, divided);
            let stray: Fingerprints = undivided.iter().flat_map(|file| wanted_in(&file.path)).collect();
            if !stray.is_empty() || deletion.is_named && divided.is_none() {
                let reason = match &all {
                    Ok(Some(_)) => format!("in some of its files, {INSEPARABLE}"),
                    Ok(None) => INSEPARABLE.to_owned(),
                    Err(error) => error.cause.clone(),
                };
                deletion.keep(agent, selection.session.map(|named| &*named.id), reason);
                deletion.fingerprints.extend(stray);
            }
            let Some(all) = divided else { continue };
            let (mut held, mut chosen) = (holdings::by_session(all, found, &files), HashMap::new());
            for (id, owned) in deletion.candidates(all, selection.session) {
                let ended = || listed.iter().find(|it| it.agent == agent && it.id == *id)?.ended;
                let (mut secrets, earlier) = (held.remove(id).unwrap_or_default(), pending.secrets_of(all, id, owned));
                let is_selected =
                    selection.admits_secrets(&secrets) && selection.admits_age(|| owned.last_written().or_else(ended));
                if is_selected || earlier.is_some() {
                    secrets.extend(earlier.into_iter().flatten().cloned());
                    chosen.insert(id.clone(), secrets);
                }
            }
            deletion.add(all, chosen, &live);
        }
        Ok(deletion)
    }

    /// A copy of a transcript has the id of its original, and a subagent's thread is not its parent.
    fn candidates<'a>(
        &mut self,
        all: &'a StoreContents,
        named: Option<&Session>,
    ) -> Vec<(&'a String, &'a SessionFiles)> {
        let Some(named) = named else { return all.sessions.iter().collect() };
        let stored = all.sessions.get_key_value(&named.id).filter(|(_, owned)| lies_at(owned, &named.path));
        if stored.is_none() {
            self.keep(all.agent, Some(&named.id), "it is not a whole session in the agent's own folders");
        }
        Vec::from_iter(stored)
    }

    fn add(&mut self, all: &StoreContents, mut chosen: HashMap<String, Fingerprints>, live: &LiveClients) {
        self.fingerprints.extend(chosen.values().flatten().cloned());
        let (going, staying) = sort_out(all, chosen.keys().cloned().collect(), live);
        staying.into_iter().for_each(|(id, reason)| self.keep(all.agent, Some(&id), reason));
        for session in doomed(all, &going) {
            self.sessions
                .push(SessionToDelete { fingerprints: chosen.remove(&session.id).unwrap_or_default(), ..session });
        }
    }

    fn keep(&mut self, agent: AgentName, id: Option<&str>, reason: impl Into<String>) {
        self.kept.push(KeptSession { agent, id: id.map(str::to_owned), reason: reason.into() });
    }
}

/// The selected files of `agent` that hold a secret, and that no one session can be taken out of.
fn undivided_files<'a>(
    found: &ScrubPlan<'a>,
    selection: &DeletionFilter,
    agent: AgentName,
    divided: Option<&StoreContents>,
) -> Vec<&'a HistoryFile> {
    if selection.session.is_some() {
        return Vec::new();
    }
    let files = found.targets.iter().filter_map(|target| target.file).filter(|file| file.agent == agent);
    let selected = files.filter(|file| selection.admits_age(|| file.modified));
    selected.filter(|file| divided.is_none_or(|all| all.is_undivided(file))).collect()
}

/// All that goes with each of `going`, if no other session does.
pub(super) fn doomed(all: &StoreContents, going: &[String]) -> Vec<SessionToDelete> {
    let is_unneeded = |users: &BTreeSet<String>| users.iter().all(|user| going.contains(user));
    let mut side_files: Vec<_> = all.side_files.iter().filter(|file| is_unneeded(&file.users)).collect();
    let indexes: Vec<_> = all.indexes.iter().map(|entry| (entry, index::ids_in(&entry.0, entry.1))).collect();
    let with_shared = |(id, owned): (&String, &SessionFiles)| {
        let mut session = SessionToDelete::new(all.agent, id, owned);
        let named = side_files.extract_if(.., |file| file.users.contains(id)).map(|file| file.path.clone());
        session.side_files.splice(..0, named);
        session.indexes.extend(indexes.iter().filter(|(_, ids)| ids.contains(id)).map(|&(it, _)| it.clone()));
        session
    };
    going.iter().filter_map(|id| all.sessions.get_key_value(id)).map(with_shared).collect()
}

/// Those of `ids` that can go, forks before their parents, and why each of the others cannot.
pub fn sort_out(
    all: &StoreContents,
    ids: BTreeSet<String>,
    live: &LiveClients,
) -> (Vec<String>, BTreeMap<String, String>) {
    let (mut going, mut staying, mut waiting) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (id, owned) in ids.iter().filter_map(|id| all.sessions.get_key_value(id)) {
        match obstacle(all, owned, live) {
            Some(reason) => staying.extend([(id.clone(), reason)]),
            None => waiting.push((id, owned)),
        }
    }
    while let Some(free) = waiting.iter().position(|(_, owned)| owned.needed_by.iter().all(|it| going.contains(it))) {
        going.push(waiting.remove(free).0.clone());
    }
    for (id, owned) in waiting {
        let forks: Vec<_> = owned.needed_by.iter().filter(|it| !going.contains(it)).map(String::as_str).collect();
        let count = text::count(forks.len(), "fork", "forks");
        staying.insert(id.clone(), format!("it is needed by {count} that will stay: {}", forks.join(", ")));
    }
    (going, staying)
}

fn obstacle(all: &StoreContents, owned: &SessionFiles, live: &LiveClients) -> Option<String> {
    if owned.is_inseparable {
        return Some(format!("it is in a database where {INSEPARABLE}"));
    }
    let databases: BTreeSet<_> = owned.rows.iter().map(|rows| &rows.database).collect();
    if let Some(link) = places(owned).find_map(|path| all.link_above(path)) {
        return Some(format!("nothing is deleted through a link, and {} is one", link.display()));
    }
    let agent = all.agent;
    let shared = |path: &PathBuf| HistoryFile {
        path: path.clone(),
        agent,
        holds: HistoryKind::Database,
        session: None,
        modified: None,
    };
    let mut files = owned.files.iter().cloned().chain(databases.into_iter().map(shared));
    files.find_map(|file| live.obstacle(&file, WriteMode::Replace)).map(|it| format!("{}; {}", it.reason, it.advice))
}

fn lies_at(owned: &SessionFiles, path: &Path) -> bool {
    let Ok(real) = path.real() else { return false };
    owned.is_inseparable || places(owned).any(|own| own.real().is_ok_and(|own| own == real))
}

/// Its files, and the databases in which it has rows.
fn places(owned: &SessionFiles) -> impl Iterator<Item = &PathBuf> {
    owned.files.iter().map(|file| &file.path).chain(owned.rows.iter().map(|rows| &rows.database))
}
