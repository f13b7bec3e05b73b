//! The list of sessions. Each is read once in full, so that its title can be masked, and then comes from the cache.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{SessionHeading, last_branch, shown, tone, unread_section};
use crate::activity::Activity;
use crate::agents::{self, FoundSession};
use crate::base::error::Result;
use crate::base::host::{Host, real_path};
use crate::base::parallel;
use crate::base::path::PathExt;
use crate::base::text::{self, count};
use crate::cache::{self, Cache, CacheEntry, FileStamp};
use crate::detect::Redactor;
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};
use crate::shell::runners::ProjectTasks;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SessionList {
    sessions: Vec<SessionHeading>,
    warnings: Vec<String>,
    /// The worktrees of the repository that we stand in.
    #[serde(skip)]
    here: Vec<PathBuf>,
    #[serde(skip)]
    home: Option<PathBuf>,
    #[serde(skip)]
    is_narrowed: bool,
}

/// What the list is asked for.
pub struct ListRequest<'a> {
    /// Leaves out the sessions that ended before this.
    pub since: Option<Timestamp>,
    /// The worktrees whose sessions a person sees first.
    pub here: Vec<PathBuf>,
    /// Learns the secrets that a project keeps in its own files, and gives those files.
    pub learn_project: fn(&Path, &mut Redactor) -> Vec<PathBuf>,
    /// Is told how many sessions have been read, and of how many.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl ListRequest<'_> {
    /// Gives a digest that changes with the files that were learnt from.
    fn teach(&self, folder: &Path, redactor: &mut Redactor) -> String {
        let files = (self.learn_project)(folder, redactor);
        cache::digest(&files.iter().map(|path| FileStamp::of(path)).collect::<Vec<_>>())
    }
}

/// What is cached of one session.
#[derive(Clone, Serialize, Deserialize)]
struct ListedFacts {
    /// A digest of the project's files whose secrets were masked in the rest.
    masked_by: String,
    title: Option<String>,
    branch: Option<String>,
    cwd: Option<PathBuf>,
    started: Option<Timestamp>,
    ended: Option<Timestamp>,
}

/// One session, just read.
struct FreshFacts {
    /// `None` for what is not worth listing.
    facts: Option<ListedFacts>,
    sources: Vec<PathBuf>,
    is_whole: bool,
}

impl SessionList {
    pub fn of(host: &Host, request: ListRequest, redactor: &mut Redactor) -> Self {
        let mut lister = SessionLister {
            host,
            request: &request,
            redactor,
            cache: Cache::open(host, "sessions"),
            keys: HashSet::new(),
            folders: BTreeMap::new(),
            sessions: Vec::new(),
            warnings: Vec::new(),
        };
        lister.add(agents::found_in_stores(host));
        // Some clients keep their sessions in the projects, of which the other sessions tell.
        let folders = if request.since.is_some() {
            agents::project_folders(host)
        } else {
            lister.folders.keys().cloned().collect()
        };
        lister.add(agents::found_in_projects(folders.iter().map(PathBuf::as_path).chain([host.cwd()])));
        let SessionLister { mut cache, keys, mut sessions, warnings, .. } = lister;
        cache.retain(|key| keys.contains(key));
        cache.save();
        cache::forget_secrets(host, redactor);
        sessions.retain(|session| session.ended.is_none() || session.ended >= request.since);
        sessions.sort_by_key(|session| Reverse(session.ended));
        Self { sessions, warnings, here: request.here, home: host.home(), is_narrowed: request.since.is_some() }
    }

    fn is_here(&self, session: &SessionHeading) -> bool {
        let Some(cwd) = session.cwd.as_deref().filter(|_| !self.here.is_empty()) else { return false };
        let cwd = Path::new(cwd);
        cwd.is_absolute() && self.here.iter().any(|root| cwd.starts_with(root) || real_path(cwd).starts_with(root))
    }

    fn row(&self, session: &SessionHeading, id: &str) -> Row {
        let age = session.ended.map(|ended| text::ago(ended, Timestamp::now()));
        let folder = session.cwd.as_deref().map(Path::new).map(|cwd| {
            let in_home = self.home.as_deref().and_then(|home| cwd.strip_prefix(home).ok());
            in_home.map_or_else(|| shown(cwd), |rest| format!("~/{}", rest.slashed().display()))
        });
        let title = session.title.as_ref().map(|title| format!("\"{title}\""));
        let facts = [title, Some(session.agent_title.to_owned()), age, folder, session.branch.clone()];
        Row::new(Tone::Plain, id, facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    }
}

/// A listing under way.
struct SessionLister<'a> {
    host: &'a Host,
    request: &'a ListRequest<'a>,
    redactor: &'a mut Redactor,
    cache: Cache<Option<ListedFacts>>,
    /// Of every session that exists, listed or not.
    keys: HashSet<String>,
    /// Those in which the listed sessions began, each with what `masked_by` is there now.
    folders: BTreeMap<PathBuf, String>,
    sessions: Vec<SessionHeading>,
    warnings: Vec<String>,
}

impl SessionLister<'_> {
    fn add(&mut self, (found, warnings): (Vec<FoundSession>, Vec<String>)) {
        self.warnings.extend(warnings);
        let mut unread = Vec::new();
        for session in &found {
            let key = session.key();
            if !self.keys.insert(key.clone()) || session.modified().is_some_and(|time| Some(time) < self.request.since)
            {
                continue;
            }
            match self.cache.get(&key).cloned() {
                Some(facts) if facts.as_ref().is_none_or(|it| it.masked_by == self.learn(it.cwd.as_deref())) => {
                    self.list(session, facts);
                }
                _ => unread.push(session),
            }
        }
        let (host, request) = (self.host, self.request);
        let (began, done, total) = (SystemTime::now(), AtomicU64::new(0), unread.len() as u64);
        let read = parallel::map(&unread, parallel::cores(), |session| {
            (request.progress)(done.fetch_add(1, Ordering::Relaxed), total);
            FreshFacts::read(host, request, session)
        });
        for (session, fresh) in unread.into_iter().zip(read) {
            match fresh {
                Ok(FreshFacts { facts, sources, is_whole }) => {
                    self.list(session, facts.clone());
                    let entry = is_whole.then(|| CacheEntry::new(facts, &sources, began, self.redactor));
                    self.cache.set(&session.key(), entry.flatten());
                }
                Err(error) => self.warnings.push(error.cause),
            }
        }
    }

    /// Teaches the redactor a project's secrets, once, and gives a digest of the files that hold them.
    fn learn(&mut self, folder: Option<&Path>) -> String {
        let Some(folder) = folder else { return String::new() };
        self.folders.entry(folder.to_owned()).or_insert_with(|| self.request.teach(folder, self.redactor)).clone()
    }

    fn list(&mut self, session: &FoundSession, facts: Option<ListedFacts>) {
        let Some(ListedFacts { title, branch, cwd, started, ended, .. }) = facts else { return };
        self.learn(cwd.as_deref());
        let (agent, id, path) = (session.agent(), session.id().to_owned(), shown(session.path()));
        let cwd = cwd.as_deref().map(shown);
        self.sessions.push(SessionHeading {
            agent: agent.id,
            agent_title: agent.title,
            id,
            title,
            path,
            cwd,
            branch,
            started,
            ended,
        });
    }
}

impl FreshFacts {
    fn read(host: &Host, request: &ListRequest, found: &FoundSession) -> Result<Self> {
        let Some(overview) = found.overview()? else {
            return Ok(Self { facts: None, sources: found.sources(None), is_whole: true });
        };
        let (mut redactor, tasks) = (Redactor::default(), ProjectTasks::default());
        let masked_by = overview.cwd.as_deref().map(|folder| request.teach(folder, &mut redactor)).unwrap_or_default();
        // One that cannot be read in full is still listed, by what its first and last records tell.
        let session = found.read(host, &mut |bytes| redactor.learn(bytes)).ok();
        let facts = ListedFacts {
            masked_by,
            title: session.as_ref().and_then(|session| session.masked_title(|text| redactor.redact(text))),
            branch: last_branch(&Activity::of(session.as_ref(), &tasks)).map(|name| redactor.redact(name).into_owned()),
            cwd: overview.cwd,
            started: overview.started,
            ended: overview.ended,
        };
        Ok(Self { facts: Some(facts), sources: found.sources(session.as_ref()), is_whole: session.is_some() })
    }
}

impl Report for SessionList {
    const SCHEMA: &'static str = "afterrun/sessions/v1";

    fn document(&self) -> Document {
        let (here, others): (Vec<_>, Vec<_>) = self.sessions.iter().partition(|session| self.is_here(session));
        let all = count(self.sessions.len(), "session", "sessions");
        let is_split = !here.is_empty() && !others.is_empty();
        let headline = match self.sessions.len() {
            0 if self.is_narrowed => "No session was active in that time.".to_owned(),
            0 => "No sessions found.".to_owned(),
            _ if is_split => format!("{all}, {} in this repository, newest first.", here.len()),
            _ => format!("{all}, newest first."),
        };
        let (mut seen, mut shared) = (HashSet::new(), HashSet::new());
        for short in self.sessions.iter().map(|session| text::short_session_id(&session.id)) {
            shared.extend((!seen.insert(short)).then_some(short));
        }
        let id_of = |session: &SessionHeading| {
            let short = text::short_session_id(&session.id);
            if shared.contains(short) { session.id.clone() } else { short.to_owned() }
        };
        let section = |heading, sessions: &[&SessionHeading]| {
            let rows = sessions.iter().map(|session| self.row(session, &id_of(session)));
            Section::new(if is_split { heading } else { "" }, rows)
        };
        let show = |session: &&SessionHeading| {
            NextStep::new(
                format!("afterrun sessions {}", text::operands(&[&id_of(session)])),
                "see what the latest ran",
            )
        };
        Document {
            sections: vec![
                section("In this repository", &here),
                section("Elsewhere", &others),
                unread_section(&self.warnings),
            ],
            next: here.first().or(others.first()).map(show).into_iter().collect(),
            ..Document::new(tone(&self.warnings), headline)
        }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        if self.warnings.is_empty() { Outcome::Clean } else { Outcome::CouldNotTell }
    }
}
