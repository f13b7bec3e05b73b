//! Where a session wrote: by what its tools and commands name, and by what changed while its commands ran.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::activity::git::subcommand;
use crate::activity::steps::calls_of;
use crate::activity::{Activity, Machine};
use crate::agents::session::{Command, Ending, Session};
use crate::base::disk;
use crate::base::host::real_path;
use crate::git::{Repository, root_around};
use crate::shell::{Call, runners};
use crate::work::search;

/// File systems keep coarse times, and git whole seconds.
const SLACK: SignedDuration = SignedDuration::from_secs(1);
/// Git commands that make something which a remote may lack.
#[rustfmt::skip]
const MAKING_HISTORY: &[&str] = &[
    "commit", "merge", "rebase", "cherry-pick", "revert", "am", "apply", "stash", "tag", "add", "rm", "mv",
];

/// The stretches of time in which the session's commands were running.
pub struct CommandSpans(Vec<(Timestamp, Timestamp)>);

impl CommandSpans {
    pub fn of(session: &Session) -> Self {
        Self((0..session.events.len()).filter_map(|position| span_of(session, position)).collect())
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.0.iter().any(|&span| is_within(span, time))
    }
}

fn span_of(session: &Session, position: usize) -> Option<(Timestamp, Timestamp)> {
    let event = &session.events[position];
    let command = event.command().filter(|command| command.ending != Ending::Denied)?;
    let next = || session.events.get(position + 1)?.time;
    Some((event.time?, command.ended.or_else(next).or(session.ended)?))
}

fn is_within((began, ended): (Timestamp, Timestamp), time: Timestamp) -> bool {
    began.duration_since(time) <= SLACK && time.duration_since(ended) <= SLACK
}

/// The files that the session wrote or removed, as local paths with the links in their folders resolved.
pub fn files(activity: &Activity, machine: &Machine, spans: &CommandSpans) -> BTreeSet<PathBuf> {
    let Some(session) = activity.session else { return BTreeSet::new() };
    let local = |path: &Path| machine.local_path(Some(session), path);
    let is_fresh = |path: &PathBuf| disk::changed_at(path).is_some_and(|time| spans.contains(time));
    let mut files = BTreeSet::new();
    for path in session.files_written().iter().filter_map(|path| local(path)) {
        if search::is_folder(&path) && root_around(&path).is_none() {
            // `cp -r` may have made the folder, or only added to it.
            files.extend(search::files_under(&path).iter().map(|name| path.join(name)).filter(is_fresh));
        } else {
            files.insert(path);
        }
    }
    for (position, event) in session.events.iter().enumerate() {
        let Some((command, span)) = event.command().zip(span_of(session, position)) else { continue };
        let recorded = command.changes.iter().flat_map(|changes| &changes.files);
        files.extend(recorded.filter_map(|write| local(&write.path)));
        let was_written = |path: &PathBuf| {
            path.is_file() && disk::changed_at(path).is_some_and(|time| time >= span.0 && is_within(span, time))
        };
        let named = paths_mentioned(command).into_iter().filter_map(|path| local(&path));
        files.extend(named.filter(was_written));
    }
    // With no repository to ask, the folder itself shows what a script left there.
    for folder in folders_run_in(activity, machine).iter().filter(|folder| root_around(folder).is_none()) {
        files
            .extend(disk::list(folder).unwrap_or_default().into_iter().filter(|path| path.is_file() && is_fresh(path)));
    }
    files.iter().map(|path| with_real_folder(path)).collect()
}

/// The words of a command that may be paths to which a program writes, as in `--out=../report.csv`.
fn paths_mentioned(command: &Command) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for call in &command.script().calls {
        let read = call.words_read();
        let texts = call.args().iter().chain(&call.input).filter(|text| !read.contains(&text.as_str()));
        let words = texts.flat_map(|text| text.split(['=', '\'', '"', '\n']));
        let is_path = |word: &&str| word.contains(['/', '.']) && !word.starts_with('-') && word.len() < 256;
        paths.extend(words.filter(is_path).filter_map(|word| call.resolve(word)));
    }
    paths
}

fn with_real_folder(path: &Path) -> PathBuf {
    let resolved = path.parent().zip(path.file_name()).map(|(folder, name)| real_path(folder).join(name));
    resolved.unwrap_or_else(|| path.to_owned())
}

/// The local folders in which the session ran a program that may write files.
pub fn folders_run_in(activity: &Activity, machine: &Machine) -> BTreeSet<PathBuf> {
    let may_write = |call: &Call| call.program() != "git" && runners::identify(call, activity.tasks).is_some();
    folders_of(activity, machine, |call| if may_write(call) { call.cwd.clone() } else { None })
}

/// The local folders in which the session committed, staged, stashed or tagged.
pub fn folders_with_git_work(activity: &Activity, machine: &Machine) -> BTreeSet<PathBuf> {
    let mut folders = folders_of(activity, machine, |call| {
        let (verb, args) = subcommand(call)?;
        let only_lists = match verb {
            "stash" => args.first().is_some_and(|word| matches!(word.as_str(), "list" | "show")),
            "tag" => {
                args.iter().all(|word| word.starts_with('-'))
                    || args.iter().any(|word| matches!(word.as_str(), "-l" | "--list"))
            }
            _ => false,
        };
        if !MAKING_HISTORY.contains(&verb) || only_lists {
            return None;
        }
        let named = call.args().windows(2).find(|pair| pair[0] == "-C");
        named.map_or_else(|| call.cwd.clone(), |pair| call.resolve(&pair[1]))
    });
    // A script may have made a commit, which its output shows.
    let commits = activity.git().commits.before(usize::MAX).filter_map(|step| step.what.folder.as_deref());
    folders.extend(commits.filter_map(|folder| machine.local_path(activity.session, folder)));
    folders
}

fn folders_of(
    activity: &Activity,
    machine: &Machine,
    folder_of: impl Fn(&Call) -> Option<PathBuf>,
) -> BTreeSet<PathBuf> {
    let calls = activity.events().iter().enumerate().flat_map(|(position, event)| calls_of(position, event));
    let recorded: BTreeSet<_> =
        calls.filter(|ran| ran.command.ending != Ending::Denied).filter_map(|ran| folder_of(ran.call)).collect();
    let local = recorded.iter().filter_map(|folder| machine.local_path(activity.session, folder));
    local.filter_map(|folder| folder.canonicalize().ok()).collect()
}

/// The uncommitted files of `repository` that were written while a command of the session was running.
pub fn changed_during(repository: &Repository, spans: &CommandSpans) -> Vec<PathBuf> {
    let Ok(changes) = repository.changes() else { return Vec::new() };
    let paths = changes.staged.iter().chain(&changes.modified).chain(&changes.untracked);
    let absolute = paths.map(|path| repository.root().join(path));
    absolute.filter(|path| disk::changed_at(path).is_some_and(|time| spans.contains(time))).collect()
}
