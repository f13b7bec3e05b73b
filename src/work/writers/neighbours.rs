//! Choosing and reading the few sessions, of a history of any size, that may have written a worktree's files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use jiff::{SignedDuration, Timestamp};

use super::NamedSession;
use super::touch::FileTouch;
use crate::activity::{Activity, Machine};
use crate::agents::session::{Action, Actor, Session};
use crate::agents::{self, FoundSession};
use crate::base::host::real_path;
use crate::base::path::PathExt;
use crate::base::{disk, parallel};
use crate::git::Repository;
use crate::shell::runners::ProjectTasks;
use crate::work::session::worktree_of;
use crate::work::session::written::{CommandSpans, Writes};

/// How many sessions are read that were open when a file last changed, or while our own ran.
const MAX_PRESENT: usize = 48;
/// How many are read that had ended by then.
const MAX_EARLIER: usize = 24;
/// This many of the newest are checked for having come here from somewhere unrelated.
const RECENT_SESSIONS: usize = 50;
/// A client may write a file after its last record with a time.
const SLACK: SignedDuration = SignedDuration::from_secs(2);

/// The sessions in the clients' stores. They are listed on first use, once for any number of repositories.
#[derive(Default)]
pub struct KnownSessions(OnceLock<Vec<FoundSession>>);

/// What is looked for in one worktree.
pub struct NeighbourSearch<'a> {
    pub repository: &'a Repository,
    /// By their full paths, with the times at which they last changed.
    pub files: BTreeMap<PathBuf, Option<Timestamp>>,
    /// How far back earlier writers are sought. `None` asks for the last writers alone.
    pub since: Option<Timestamp>,
    pub own: Option<&'a Session>,
}

/// A session that worked in the worktree.
pub struct Neighbour {
    pub name: NamedSession,
    /// From each prompt to the last thing done about it.
    turns: Vec<(Timestamp, Timestamp)>,
    touches: Vec<FileTouch>,
    /// When it ran programs here that write files without naming them.
    programs: CommandSpans,
}

/// The writes to each path, each with the index of its session.
pub type TouchesByPath<'a> = HashMap<&'a Path, Vec<(usize, &'a FileTouch)>>;

impl NeighbourSearch<'_> {
    pub fn run(&self, known: &KnownSessions) -> Vec<Neighbour> {
        let mut moments: Vec<_> = self.files.values().flatten().copied().collect();
        moments.sort();
        let own_start = self.own.and_then(|own| own.started);
        let Some(oldest) = [self.since, moments.first().copied(), own_start].into_iter().flatten().min() else {
            return Vec::new();
        };
        let host = self.repository.host();
        let in_project = agents::found_in_projects([self.repository.root()]).0;
        let mut found: Vec<_> =
            known.0.get_or_init(|| agents::found_in_stores(host).0).iter().chain(&in_project).collect();
        found.retain(|it| it.modified().is_none_or(|time| oldest.duration_since(time) <= SLACK));
        found.retain(|it| self.own.is_none_or(|own| own.id != it.id()));
        found.sort_by_key(|it| Reverse(it.modified()));
        let places: HashSet<_> = self.files.keys().flat_map(|path| path.ancestors()).collect();
        let read = parallel::map(&self.choose(&found, &moments), parallel::cores(), |found| {
            self.neighbour(&found.read(host, &mut |_| {}).ok()?, &places, &moments)
        });
        let own = self.own.and_then(|own| self.neighbour(own, &places, &moments));
        let mut seen = HashSet::new();
        own.into_iter().chain(read.into_iter().flatten()).filter(|it| seen.insert(it.name.id.clone())).collect()
    }

    /// `found` are the newest first, and `moments` in order.
    fn choose<'f>(&self, found: &[&'f FoundSession], moments: &[Timestamp]) -> Vec<&'f FoundSession> {
        let root = self.repository.root();
        let is_present = |started: Option<Timestamp>, ended: Option<Timestamp>| {
            let is_open_at = |time: Timestamp| ended.is_none_or(|ended| time.duration_since(ended) <= SLACK);
            let next = moments.get(moments.partition_point(|moment| Some(*moment) < started));
            next.is_some_and(|moment| is_open_at(*moment))
                || self.own.is_some_and(|own| started <= own.ended && own.started.is_some_and(is_open_at))
        };
        let (mut present, mut earlier) = (Vec::new(), Vec::new());
        for (rank, &session) in found.iter().enumerate() {
            let wants_earlier = self.since.is_some() && earlier.len() < MAX_EARLIER;
            if present.len() == MAX_PRESENT {
                break;
            }
            let may_be_wanted = wants_earlier || is_present(None, session.modified());
            if !may_be_wanted || rank >= RECENT_SESSIONS && !session.may_be_near(root) {
                continue;
            }
            let Some((cwd, started)) = session.start() else { continue };
            let is_near =
                cwd.as_deref().map(real_path).is_none_or(|cwd| cwd.starts_with(root) || root.starts_with(cwd));
            if is_present(started, session.modified()) && (is_near || rank < RECENT_SESSIONS) {
                present.push(session);
            } else if is_near && wants_earlier && moments.last().is_some_and(|last| started <= Some(*last)) {
                earlier.push(session);
            }
        }
        present.extend(earlier);
        present
    }

    /// `None` if it did not work here. `places` are the files in question and the folders around them.
    fn neighbour(&self, session: &Session, places: &HashSet<&Path>, moments: &[Timestamp]) -> Option<Neighbour> {
        let (root, tasks) = (self.repository.root(), ProjectTasks::default());
        let (machine, activity) =
            (Machine::new(self.repository.host(), Some(self.repository), true), Activity::of(Some(session), &tasks));
        // Paths in a folder that is gone would be taken for ours.
        if !machine.has_folder_of(Some(session)) {
            return None;
        }
        let place = |recorded: &Path| {
            let mut path = machine
                .local_path(Some(session), recorded)
                .filter(|_| session.cwd.is_some() || recorded.is_absolute())?;
            if disk::name(&path).contains('*') {
                path.pop();
            }
            let real = path.real_place();
            (real.starts_with(root) && places.contains(real.as_path())).then_some(real)
        };
        let touches = FileTouch::all_of(session, &activity, place);
        let began_here = session.cwd.as_deref().and_then(worktree_of).is_some_and(|top| top == root);
        let commands = CommandSpans::of(session);
        let may_have_run_program = moments.iter().any(|moment| commands.contains(*moment));
        let programs = may_have_run_program.then(|| Writes::of(&activity, &machine).visited.remove(root)).flatten();
        (began_here || !touches.is_empty() || programs.is_some()).then(|| Neighbour {
            name: NamedSession { agent: session.agent.id, id: session.id.clone(), agent_title: session.agent.title },
            turns: turns_of(session),
            touches,
            programs: programs.unwrap_or_default(),
        })
    }
}

fn turns_of(session: &Session) -> Vec<(Timestamp, Timestamp)> {
    let mut turns: Vec<(Timestamp, Timestamp)> = Vec::new();
    for event in session.events.iter().filter(|event| event.actor != Actor::Client) {
        let Some(time) = event.time else { continue };
        let is_prompt = event.actor == Actor::User && matches!(event.action, Action::Message(_));
        match turns.last_mut() {
            Some((_, ended)) if !is_prompt => *ended = time.max(*ended),
            _ => turns.push((time, time)),
        }
    }
    turns
}

impl Neighbour {
    /// Whether both were at work at once. Waiting for a prompt is no work, and a fork shares its parent's turns.
    pub fn ran_beside(&self, other: &Self) -> bool {
        let overlaps = |ours: &(Timestamp, Timestamp)| {
            other.turns.iter().any(|theirs| ours.0 != theirs.0 && ours.0 < theirs.1 && theirs.0 < ours.1)
        };
        self.turns.iter().any(overlaps)
    }
}

pub fn touches_by_path(neighbours: &[Neighbour]) -> TouchesByPath<'_> {
    let mut by_path = TouchesByPath::new();
    for (index, neighbour) in neighbours.iter().enumerate() {
        neighbour.touches.iter().for_each(|touch| by_path.entry(&touch.path).or_default().push((index, touch)));
    }
    by_path
}

/// Those of the file at `path` and of the folders around it, oldest first.
pub fn touches_of<'a>(touches: &TouchesByPath<'a>, path: &Path) -> Vec<(usize, &'a FileTouch)> {
    let mut found: Vec<_> = path.ancestors().filter_map(|place| touches.get(place)).flatten().copied().collect();
    found.sort_by_key(|(_, touch)| touch.began());
    found
}

/// The session that named `path` in a tool call or a command which was running at `time`.
pub fn named_writer(touches: &TouchesByPath, path: &Path, time: Timestamp) -> Option<usize> {
    touches_of(touches, path).into_iter().rev().find(|(_, touch)| touch.was_running_at(time)).map(|(index, _)| index)
}

/// The session that was running a program which writes files at `time`, if there was just one.
pub fn unnamed_writer(neighbours: &[Neighbour], time: Timestamp) -> Option<usize> {
    let mut running = (0..neighbours.len()).filter(|&index| neighbours[index].programs.contains(time));
    running.next().filter(|_| running.next().is_none())
}
