//! Choosing among the sessions of all agents: by name, the latest, or all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Agent, Catalog, RawBytesSink, SessionBuilder, StoredSession, TranscriptFormat, projects, readers};
use crate::agents::session::{AgentName, Session};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::{PathExt, inside};
use crate::base::{encoding, text};
use crate::formats::head;

/// This many of the newest sessions are checked for having moved into a repository from somewhere unrelated.
const RECENT_SESSIONS: usize = 50;
/// Room for what a client and its shell print before an export.
const PREAMBLE_BYTES: u64 = 4 << 10;
const LIST_THEM: &str = "list them with `afterrun sessions`";

#[derive(Clone)]
pub(super) struct SessionCandidate {
    pub agent: &'static Agent,
    pub format: &'static dyn TranscriptFormat,
    pub stored: StoredSession,
}

/// The result of looking for the latest session.
pub struct SessionSearch {
    pub session: Option<Session>,
    /// Stores or transcripts that could not be read, and might have held a later session.
    pub warnings: Vec<String>,
}

/// A session as a listing shows it, without its events.
pub struct SessionOverview {
    pub agent: AgentName,
    pub id: String,
    pub cwd: Option<PathBuf>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
}

/// Every session in which something was done, newest first, and warnings about what could not be read.
pub fn list(host: &Host) -> (Vec<SessionOverview>, Vec<String>) {
    let (candidates, mut warnings) = discover(host, &projects::all(host));
    let mut summaries = Vec::new();
    for candidate in &candidates {
        match summary_of(candidate) {
            Ok(summary) => summaries.extend(summary),
            Err(error) => warnings.push(Error::io("read", &candidate.stored.path, &error).cause),
        }
    }
    summaries.sort_by_key(|summary| Reverse(summary.ended));
    (summaries, warnings)
}

/// The files of the sessions that [`list`] gives.
#[cfg(test)]
pub fn listed_paths(host: &Host) -> Vec<PathBuf> {
    let mut candidates = discover(host, &projects::all(host)).0;
    candidates.retain(|candidate| matches!(summary_of(candidate), Ok(Some(_))));
    candidates.into_iter().map(|candidate| candidate.stored.path).collect()
}

pub(super) fn summary_of(
    SessionCandidate { agent, format, stored }: &SessionCandidate,
) -> io::Result<Option<SessionOverview>> {
    let Some(opening) = format.opening(stored)? else { return Ok(None) };
    Ok(Some(SessionOverview {
        agent: agent.name,
        id: stored.id.clone(),
        cwd: opening.cwd,
        started: opening.started,
        ended: format.closing(stored)?.ended.or(stored.modified),
    }))
}

/// By the id of each agent that has sessions, the version that its latest readable one records.
pub fn latest_versions(host: &Host) -> BTreeMap<&'static str, Option<String>> {
    let mut versions = BTreeMap::new();
    for candidate in discover(host, &projects::all(host)).0 {
        let agent = candidate.agent.name.id;
        if !versions.contains_key(agent) && matches!(candidate.format.opening(&candidate.stored), Ok(Some(_))) {
            versions.insert(agent, read(host, &candidate, &mut |_| {}).ok().and_then(|it| it.client_version));
        }
    }
    versions
}

/// Reads the session that `selector` names: an id, a unique prefix of one, or a transcript file.
pub fn open(host: &Host, selector: &str, sink: RawBytesSink) -> Result<Session> {
    let path = host.cwd().join(selector);
    let is_path = selector.contains(std::path::is_separator) || path.metadata().is_ok_and(|it| !it.is_dir());
    let candidate = if is_path { in_file(&path)? } else { with_id(host, selector)? };
    read(host, &candidate, sink)
}

/// Reads the latest session, of any agent, that worked in or below one of `folders`.
pub fn latest_in(host: &Host, folders: &[&Path], sink: RawBytesSink) -> SessionSearch {
    let (candidates, mut warnings) = discover(host, &projects::around(folders.iter().copied().chain([host.cwd()])));
    let folders = FolderAliases::new(host, folders);
    let mut latest: Option<(Timestamp, &SessionCandidate)> = None;
    for (rank, candidate @ SessionCandidate { format, stored, .. }) in candidates.iter().enumerate() {
        // A copy or a restore leaves files with one time, so among those the records decide.
        if latest.is_some_and(|(ended, best)| stored.modified < Some(ended).min(best.stored.modified)) {
            break;
        }
        let may_be_near = folders.spellings.iter().any(|folder| format.may_be_near(stored, folder));
        if !may_be_near && rank >= RECENT_SESSIONS {
            continue;
        }
        match folders.last_worked_in(candidate, rank < RECENT_SESSIONS) {
            Ok(Some(ended)) if latest.is_none_or(|(best, _)| ended > best) => latest = Some((ended, candidate)),
            Err(error) if may_be_near => warnings.push(Error::io("read", &stored.path, &error).cause),
            _ => {}
        }
    }
    let outcome = latest.map(|(_, candidate)| read(host, candidate, sink));
    let session = outcome.and_then(|outcome| outcome.map_err(|error| warnings.push(error.cause)).ok());
    SessionSearch { session, warnings }
}

/// The folders being asked about, by every name that symbolic links give them.
struct FolderAliases {
    spellings: Vec<PathBuf>,
}

impl FolderAliases {
    fn new(host: &Host, folders: &[&Path]) -> Self {
        let real: Vec<_> = folders.iter().filter_map(|folder| folder.real().ok()).collect();
        let mut spellings: Vec<_> = folders.iter().map(|&folder| folder.to_owned()).collect();
        if let Some(shell_folder) = host.path_var("PWD") {
            let is_ours = |folder: &&Path| folder.real().is_ok_and(|folder| real.contains(&folder));
            spellings.extend(shell_folder.ancestors().filter(is_ours).map(Path::to_owned));
        }
        spellings.extend(real);
        Self { spellings }
    }

    fn contain(&self, place: &Path) -> bool {
        let holds = |place: &Path| self.spellings.iter().any(|folder| place.starts_with(folder));
        holds(place) || (place.is_absolute() && place.real().is_ok_and(|real| holds(&real)))
    }

    /// When the session ended, if it worked here.
    fn last_worked_in(
        &self,
        SessionCandidate { format, stored, .. }: &SessionCandidate,
        is_recent: bool,
    ) -> io::Result<Option<Timestamp>> {
        let Some(opening) = format.opening(stored)? else { return Ok(None) };
        let began_here = match &opening.cwd {
            Some(cwd) => self.contain(cwd),
            None => self.spellings.iter().any(|folder| format.began_in(stored, folder)),
        };
        let began_above =
            opening.cwd.is_none_or(|cwd| self.spellings.iter().any(|folder| inside(&folder.slashed(), &cwd).is_some()));
        if !(began_here || began_above || is_recent) {
            return Ok(None);
        }
        let closing = format.closing(stored)?;
        let worked_here = began_here || closing.places.iter().any(|place| self.contain(place));
        Ok(worked_here.then(|| closing.ended.or(stored.modified).unwrap_or(Timestamp::MIN)))
    }
}

/// Most recently modified first.
fn discover(host: &Host, projects: &[PathBuf]) -> (Vec<SessionCandidate>, Vec<String>) {
    let (mut catalog, mut candidates) = (Catalog::default(), Vec::new());
    for (agent, format) in readers() {
        format.discover(host, &mut catalog);
        projects.iter().for_each(|project| format.discover_in(project, &mut catalog));
        candidates.extend(catalog.sessions.drain(..).map(|stored| SessionCandidate { agent, format, stored }));
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.stored.modified));
    (candidates, catalog.warnings)
}

fn in_file(path: &Path) -> Result<SessionCandidate> {
    let mut failure = None;
    for (agent, format) in readers() {
        match format.sessions_in(path).map(|all| latest_of(format, all)) {
            Ok(Some(stored)) => return Ok(SessionCandidate { agent, format, stored }),
            Ok(None) => {}
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {}
            Err(error) => failure = Some(Error::io("read", path, &error)),
        }
    }
    Err(failure.unwrap_or_else(|| unknown_format(path)))
}

fn unknown_format(path: &Path) -> Error {
    let head = head::read(path, PREAMBLE_BYTES).unwrap_or_default();
    if let Some(index @ 1..) = encoding::decode(&head).lines().position(|line| line.starts_with('{')) {
        let cause = format!("{} holds other text before the JSON that begins at line {}", path.display(), index + 1);
        return Error::new(cause, "if it is an export, remove that text or save it again without `2>&1`");
    }
    let titles: Vec<_> = readers().map(|(agent, _)| agent.name.title).collect();
    let cause = format!("{} holds no session in a known format ({})", path.display(), titles.join(", "));
    Error::new(cause, format!("name a transcript, or {LIST_THEM}"))
}

/// Prefers one that would be listed to a subagent's thread or an empty draft.
fn latest_of(format: &dyn TranscriptFormat, mut sessions: Vec<StoredSession>) -> Option<StoredSession> {
    sessions.sort_by_key(|stored| Reverse(stored.modified));
    let listed = sessions.iter().position(|stored| sessions.len() == 1 || may_be_listed(format, stored));
    sessions.into_iter().nth(listed.unwrap_or(0))
}

/// One that cannot be read counts, so that choosing it ends in an error.
fn may_be_listed(format: &dyn TranscriptFormat, stored: &StoredSession) -> bool {
    !matches!(format.opening(stored), Ok(None))
}

fn with_id(host: &Host, prefix: &str) -> Result<SessionCandidate> {
    let (mut matches, warnings) = discover(host, &projects::all(host));
    let mut seen = HashSet::new();
    matches.retain(|SessionCandidate { stored, .. }| {
        !prefix.is_empty() && stored.id.starts_with(prefix) && seen.insert(stored.id.clone())
    });
    if seen.contains(prefix) {
        matches.retain(|it| it.stored.id == prefix);
    } else if matches.len() > 1 {
        // A prefix that is unique in the list must work, whatever the list leaves out.
        matches.retain(|it| may_be_listed(it.format, &it.stored));
    }
    match matches.as_slice() {
        [only] => Ok(only.clone()),
        [] => {
            let unread: String = warnings.iter().map(|warning| format!("; {warning}")).collect();
            Err(Error::new(format!("no session or file is named {}{unread}", text::shell_quote(prefix)), LIST_THEM))
        }
        several => {
            let ids: Vec<_> = several.iter().take(5).map(|it| it.stored.id.as_str()).collect();
            let cause = format!("{} sessions begin with {prefix}, such as {}", several.len(), ids.join(", "));
            Err(Error::new(cause, "give more of the id"))
        }
    }
}

/// Reads a session again, with what its client kept of the project's files.
pub fn with_copies(host: &Host, session: &Session) -> Result<Session> {
    let unreadable = |error| Error::io("read", &session.path, &error);
    let Some((_, format)) = readers().find(|(agent, _)| agent.name == session.agent) else {
        return Err(unreadable(io::ErrorKind::Unsupported.into()));
    };
    let listed = format.sessions_in(&session.path).unwrap_or_default().into_iter().find(|it| it.id == session.id);
    let stored = listed.unwrap_or_else(|| StoredSession::file(&session.path, &session.id));
    let sink = &mut |_: &[u8]| {};
    let mut builder = SessionBuilder::new(Session::new(session.agent, stored.id.clone(), stored.path.clone()), sink);
    builder.collect_copies();
    format.read(host, &stored, &mut builder).map_err(unreadable)?;
    Ok(builder.finish())
}

pub(super) fn read(
    host: &Host,
    SessionCandidate { agent, format, stored }: &SessionCandidate,
    sink: RawBytesSink,
) -> Result<Session> {
    let mut builder = SessionBuilder::new(Session::new(agent.name, stored.id.clone(), stored.path.clone()), sink);
    format.read(host, stored, &mut builder).map_err(|error| Error::io("read", &stored.path, &error))?;
    builder.name_session(format.title_apart(stored));
    let mut session = builder.finish();
    let names_session = |name: &&str| host.var(name).is_some_and(|id| !id.is_empty() && id == session.id.as_str());
    session.is_our_parent = agent.session_variables.iter().any(names_session);
    if session.events.is_empty() && stored.path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        session.warnings.push(format!(
            "found no messages or commands in {}, written by {} {}: the format may be newer than this program",
            stored.path.display(),
            session.agent.title,
            session.client_version.as_deref().unwrap_or("of unknown version"),
        ));
    }
    Ok(session)
}
