//! Where a session wrote: by what its tools and commands name, and by what changed while its commands ran.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::worktree_of;
use crate::activity::git::subcommand;
use crate::activity::{Activity, Machine};
use crate::agents::session::{Action, Command, Ending, Session};
use crate::base::disk;
use crate::base::host::real_path;
use crate::base::path::{PathExt, normalize};
use crate::git::Repository;
use crate::shell::{Call, is_python, operands, runners};
use crate::work::search;

/// File systems take their times from a coarse clock.
const SLACK: SignedDuration = SignedDuration::from_millis(20);
/// How many entries of a folder that a command mentions are looked at, and how deep.
const MAX_ENTRIES: usize = 2000;
const MAX_DEPTH: usize = 4;
/// Git commands that make something which a remote may lack.
#[rustfmt::skip]
const MAKING_HISTORY: &[&str] = &[
    "commit", "merge", "rebase", "cherry-pick", "revert", "am", "apply", "stash", "tag", "add", "rm", "mv",
];

/// Stretches of time in which commands of the session were running.
#[derive(Default, Clone)]
pub struct CommandSpans(Vec<(Timestamp, Timestamp)>);

impl CommandSpans {
    pub fn of(session: &Session) -> Self {
        Self((0..session.events.len()).filter_map(|position| span_of(session, position)).collect())
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.0.iter().any(|(began, ended)| began.duration_since(time) <= SLACK && time.duration_since(*ended) <= SLACK)
    }

    /// For a time of git's, which keeps whole seconds.
    pub fn contains_second(&self, second: i64) -> bool {
        self.0.iter().any(|(began, ended)| (began.as_second()..=ended.as_second()).contains(&second))
    }

    fn saw_change_of(&self, path: &Path) -> bool {
        disk::changed_at(path).is_some_and(|time| self.contains(time))
    }
}

/// When the command at `position` began and ended.
pub fn span_of(session: &Session, position: usize) -> Option<(Timestamp, Timestamp)> {
    let event = &session.events[position];
    let command = event.command().filter(|command| command.ending != Ending::Denied)?;
    let next = || session.events.get(position + 1)?.time;
    Some((event.time?, command.ended.or_else(next).or(session.ended)?))
}

/// The way in which a file came to be, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Making {
    /// A download, or a copy of a file that a repository holds. It can be had again.
    Copied,
    /// A program's output.
    Produced,
    /// The agent gave its text.
    Authored,
}

/// The places that a session wrote to, as local paths with the links in their folders resolved.
#[derive(Default)]
pub struct Writes {
    /// The files that it wrote or removed.
    pub files: BTreeMap<PathBuf, Making>,
    /// The worktrees in which it committed, staged, stashed or tagged.
    pub with_git_work: BTreeSet<PathBuf>,
    /// The worktrees that a command which can write ran in or mentioned, and when. Only they can tell what changed.
    pub visited: BTreeMap<PathBuf, CommandSpans>,
}

impl Writes {
    pub fn of(activity: &Activity, machine: &Machine) -> Self {
        let Some(session) = activity.session else { return Self::default() };
        let mut search =
            WriteSearch { activity, machine, session, writes: Self::default(), mentioned: BTreeMap::new() };
        for (position, event) in session.events.iter().enumerate() {
            match &event.action {
                Action::Write(write) if write.succeeded != Some(false) => {
                    search.add_named(&write.path, Making::Authored)
                }
                Action::Command(command) if command.ending != Ending::Denied => search.add_command(command, position),
                _ => {}
            }
        }
        // A script may have made a commit, which its output shows.
        for folder in activity.git().commits.before(usize::MAX).filter_map(|step| step.what.folder.as_deref()) {
            search.add_git_work(folder);
        }
        search.finish()
    }
}

struct WriteSearch<'a> {
    activity: &'a Activity<'a>,
    machine: &'a Machine<'a>,
    session: &'a Session,
    writes: Writes,
    /// The local paths that commands which can write ran in or mentioned, and when.
    mentioned: BTreeMap<PathBuf, CommandSpans>,
}

impl WriteSearch<'_> {
    fn local(&self, path: &Path) -> Option<PathBuf> {
        self.machine.local_path(Some(self.session), path)
    }

    fn add_file(&mut self, path: &Path, making: Making) {
        let known = self.writes.files.entry(path.real_place()).or_insert(making);
        *known = making.max(*known);
    }

    fn add_named(&mut self, path: &Path, making: Making) {
        let Some(mut path) = self.local(path) else { return };
        if disk::name(&path).contains('*') {
            path.pop();
        }
        if !search::is_folder(&path) || worktree_of(&path).is_some() {
            return self.add_file(&path, making);
        }
        // `cp -r` or `mv` may have made the folder, or only added to it.
        let started = self.session.started;
        for file in files_in(&path, MAX_DEPTH).filter(|file| disk::changed_at(file) >= started) {
            self.add_file(&file, making);
        }
    }

    fn add_git_work(&mut self, folder: &Path) {
        let local = self.local(folder);
        self.writes.with_git_work.extend(local.and_then(|folder| worktree_of(&folder)));
    }

    fn add_command(&mut self, command: &Command, position: usize) {
        let script = command.script();
        for call in &script.calls {
            let making = self.making_of(call);
            call.files_written().iter().for_each(|path| self.add_named(path, making));
            if makes_history(call) {
                let named = call.args().windows(2).find(|pair| pair[0] == "-C");
                let folder = named.map_or_else(|| call.cwd.clone(), |pair| call.resolve(&pair[1]));
                folder.iter().for_each(|folder| self.add_git_work(folder));
            }
        }
        for write in command.changes.iter().flat_map(|changes| &changes.files) {
            self.add_named(&write.path, Making::Produced);
        }
        // A check leaves no work behind, unless it fixes files.
        let may_write = |call: &Call| match runners::identify(call, self.activity.tasks) {
            Some(invocation) => call.program() != "git" && (invocation.purposes.is_empty() || invocation.rewrites),
            None => runs_inline_code(call),
        };
        let runs_code = script.is_opaque || script.calls.iter().any(may_write);
        let writes_unnamed =
            |call: &Call| makes_history(call) || call.words_written().iter().any(|word| call.resolve(word).is_none());
        if let Some(span) = span_of(self.session, position)
            && (runs_code || script.calls.iter().any(writes_unnamed))
        {
            for path in self.paths_mentioned(command, runs_code) {
                self.mentioned.entry(path).or_default().0.push(span);
            }
        }
    }

    fn making_of(&self, call: &Call) -> Making {
        let is_in_repository = |word: &&str| {
            let source = call.resolve(word).and_then(|path| self.local(&path));
            source.is_some_and(|path| path.exists() && worktree_of(&path).is_some())
        };
        match call.program() {
            "curl" | "wget" => Making::Copied,
            "cp" if operands(call.args(), &[]).first().is_some_and(is_in_repository) => Making::Copied,
            "echo" | "printf" | "tee" | "apply_patch" => Making::Authored,
            "cat" if call.input.is_some() => Making::Authored,
            _ => Making::Produced,
        }
    }

    /// The places to which a command may have written. Each is only a candidate, until a file's time bears it out.
    fn paths_mentioned(&self, command: &Command, runs_code: bool) -> BTreeSet<PathBuf> {
        let (host, beside) = (self.machine.host, self.machine.root.parent());
        let start = command.cwd.as_deref().and_then(|cwd| self.local(cwd));
        let calls = command.script().calls.iter();
        let mut paths: BTreeSet<_> = calls.filter_map(|call| self.local(call.cwd.as_deref()?)).collect();
        let is_separator = |c: char| c.is_whitespace() || "='\"`;&|<>(),".contains(c);
        for word in command.searchable_text().split(is_separator).filter(|word| (1..256).contains(&word.len())) {
            let (base, rest) = match word.split_once('/') {
                Some(("~" | "$HOME" | "${HOME}", rest)) => (host.home(), rest),
                Some(("$TMPDIR" | "${TMPDIR}", rest)) => (Some(host.temp_dir()), rest),
                Some(("", _)) => (self.local(word.as_ref()), ""),
                Some(_) => (start.clone(), word),
                // `for name in api web; do cd ../$name`.
                None if command.text.contains("/$") => (beside.map(Path::to_owned), word),
                None => continue,
            };
            let Some(base) = base else { continue };
            // Of a pattern, or a name with a variable, the folder before it is known.
            let known: PathBuf = rest.split('/').take_while(|part| !part.contains(['$', '*', '{'])).collect();
            let path = normalize(&base.join(known));
            if rest.contains('*') && worktree_of(&path).is_none() {
                paths.extend(
                    disk::list(&path).unwrap_or_default().into_iter().filter(|entry| worktree_of(entry).is_some()),
                );
            }
            paths.insert(path);
        }
        // A script that is not told where to write most often picks one of these.
        if runs_code {
            paths.extend(host.home().into_iter().chain(beside.map(Path::to_owned)));
        }
        paths
    }

    fn finish(mut self) -> Writes {
        for (path, spans) in std::mem::take(&mut self.mentioned) {
            let is_own_file = |file: &PathBuf| spans.saw_change_of(file);
            let mut files = Vec::from_iter((path.is_file()).then(|| path.clone()));
            match worktree_of(&path) {
                Some(root) => self.writes.visited.entry(root).or_default().0.extend(&spans.0),
                // Whatever lies deeper in a folder around the project or the home is somebody else's.
                None if self.is_around_us(&path) => files.extend(files_in(&path, 1)),
                None => files.extend(files_in(&path, MAX_DEPTH)),
            }
            for file in files.into_iter().filter(is_own_file) {
                if !self.writes.files.contains_key(&real_path(&file)) {
                    self.add_file(&file, Making::Produced);
                }
            }
        }
        self.writes
    }

    fn is_around_us(&self, folder: &Path) -> bool {
        let host = self.machine.host;
        self.machine.root.starts_with(folder)
            || host.home().is_some_and(|home| home.starts_with(folder))
            || host.temp_dir().starts_with(folder)
    }
}

/// The files in a folder, but for those of repositories inside it.
fn files_in(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter();
    let entries = walk.filter_entry(|entry| !entry.file_type().is_dir() || !entry.path().join(".git").exists());
    entries.take(MAX_ENTRIES).flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

fn makes_history(call: &Call) -> bool {
    let Some((verb, args)) = subcommand(call) else { return false };
    let has = |words: &[&str]| args.iter().any(|arg| words.contains(&arg.as_str()));
    let only_lists = match verb {
        "stash" => has(&["list", "show"]),
        "tag" => has(&["-l", "--list"]) || args.iter().all(|arg| arg.starts_with('-')),
        _ => false,
    };
    MAKING_HISTORY.contains(&verb) && !only_lists
}

/// `python -c`, `xargs sed -i` and their like.
fn runs_inline_code(call: &Call) -> bool {
    let program = call.program();
    is_python(program)
        || matches!(program, "node" | "ruby" | "perl" | "xargs")
        || program == "find" && call.args().iter().any(|arg| arg.starts_with("-exec"))
}

/// The uncommitted files of `repository` that were written in one of these spans.
pub fn changed_during(repository: &Repository, spans: &CommandSpans) -> Vec<PathBuf> {
    let Ok(changes) = repository.changes() else { return Vec::new() };
    let paths = changes.staged.iter().chain(&changes.modified).chain(&changes.untracked);
    paths.map(|path| repository.root().join(path)).filter(|path| spans.saw_change_of(path)).collect()
}

/// Whether a commit was made in `repository` in one of these spans.
pub fn committed_during(repository: &Repository, spans: &CommandSpans) -> bool {
    let log = repository.git(["log", "--walk-reflogs", "-200", "--date=unix", "--format=%gd %gs", "--ignore-missing"]);
    let is_own = |line: &String| {
        let (selector, message) = line.split_once("} ")?;
        Some(message.starts_with("commit") && spans.contains_second(selector.rsplit_once('{')?.1.parse().ok()?))
    };
    log.args(["HEAD", "--"]).lines().is_ok_and(|lines| lines.iter().any(|line| is_own(line) == Some(true)))
}
