//! The scope that a session sets: all that it made, in any repository or none. What it only read does not count.

mod findings;
mod loose;
mod orphans;
pub(super) mod written;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub use self::findings::assess_session;
pub use self::loose::Places;
pub use self::orphans::{is_orphaned, orphaned_commits};
use self::written::{CommandSpans, Making, Writes};
use crate::activity::{Activity, Machine};
use crate::agents::session::{Action, Event, ToolKind};
use crate::base::disk;
use crate::base::host::real_path;
use crate::git::{RemoteLocation, Repository, holds_repository};

/// The work of one session, beyond the refs and files of the repository that we stand in. Paths are local and absolute.
#[derive(Default)]
pub struct SessionScope {
    pub started: Option<Timestamp>,
    /// Every file that it wrote and that is still there, wherever it lies.
    pub files_written: Vec<PathBuf>,
    /// Its commits in the repository that we stand in which are on no ref and were not replaced: the tips alone.
    pub orphaned_commits: Vec<String>,
    pub other_repositories: Vec<OtherRepository>,
    /// The files that it wrote and that no repository will carry: outside any, or ignored by theirs.
    pub loose_files: Vec<PathBuf>,
    /// The places that it touched and that could not be looked at, in words for the user.
    pub doubts: Vec<String>,
}

/// A repository, other than the one that we stand in, in which the session wrote or committed.
pub struct OtherRepository {
    pub repository: Repository,
    pub files_written: Vec<PathBuf>,
    pub orphaned_commits: Vec<String>,
}

/// What the session did in one worktree.
#[derive(Default)]
struct Touches {
    files: BTreeMap<PathBuf, Making>,
    /// It changed the history, or tried to.
    has_committed: bool,
    /// When commands that can write ran in it or mentioned it.
    visits: CommandSpans,
}

impl SessionScope {
    pub fn of(activity: &Activity, machine: &Machine) -> Self {
        let Some(session) = activity.session else { return Self::default() };
        let (writes, places) = (Writes::of(activity, machine), Places::new(machine));
        let mut scope = Self { started: session.started, ..Self::default() };
        let mut worktrees: BTreeMap<PathBuf, Touches> = BTreeMap::new();
        for (path, making) in writes.files {
            // A file that cannot be looked at may well be there.
            let exists = !matches!(disk::metadata(&path), Ok(None));
            match worktree_of(&path) {
                Some(root) => _ = worktrees.entry(root).or_default().files.insert(path.clone(), making),
                None if exists && places.holds_work(&path, making) => scope.loose_files.push(path.clone()),
                None => {}
            }
            scope.files_written.extend(exists.then_some(path));
        }
        for root in writes.with_git_work {
            worktrees.entry(root).or_default().has_committed = true;
        }
        for (root, visits) in writes.visited {
            worktrees.entry(root).or_default().visits = visits;
        }
        if let Some(ours) = machine.repository {
            scope.orphaned_commits = scope.orphans_in(ours, activity);
        }
        for (root, touches) in worktrees {
            scope.add_worktree(&root, touches, activity, machine, &places);
        }
        scope.loose_files.sort();
        let is_unseen = |event: &Event| match &event.action {
            Action::OtherTool(tool) => tool.kind == ToolKind::UnseenSubagent,
            _ => false,
        };
        if machine.has_folder_of(Some(session)) && session.events.iter().any(is_unseen) {
            scope
                .doubts
                .push("a subagent's steps were not recorded, so it may have left work outside this repository".into());
        }
        scope
    }

    fn add_worktree(
        &mut self,
        root: &Path,
        mut touches: Touches,
        activity: &Activity,
        machine: &Machine,
        places: &Places,
    ) {
        if let Some(ours) = machine.repository.filter(|ours| ours.root() == root) {
            return self.add_uncarried(ours, &mut touches.files, places);
        }
        let repository = match Repository::discover(machine.host, root) {
            Ok(Some(repository)) => repository,
            Err(error) if !places.is_temporary(root) => {
                return self.doubts.push(format!("the session also worked in {}: {}", root.display(), error.cause));
            }
            _ => return,
        };
        self.add_uncarried(&repository, &mut touches.files, places);
        // Our own inspection takes in our worktrees, and the repositories inside them.
        if machine.repository.is_some_and(|ours| ours.common_dir() == repository.common_dir()) {
            let orphans = self.orphans_in(&repository, activity);
            return add_new(&mut self.orphaned_commits, orphans);
        }
        // A scratch repository is thrown away, but a clone in the temp folder is where some agents do their work.
        let is_clone = repository.remotes().iter().any(|remote| remote.place == RemoteLocation::AnotherMachine);
        let is_inside_ours = machine.repository.is_some_and(|ours| root.starts_with(ours.root()));
        if is_inside_ours || (places.is_clients_own(root) || places.is_temporary(root)) && !is_clone {
            return;
        }
        if let Err(failure) = repository.changes() {
            self.doubts.push(format!("cannot tell what the session changed in {}: {failure}", root.display()));
        }
        let mut files_written = written::changed_during(&repository, &touches.visits);
        files_written.extend(touches.files.into_keys());
        if files_written.is_empty()
            && !touches.has_committed
            && !written::committed_during(&repository, &touches.visits)
        {
            return;
        }
        let orphaned_commits = self.orphans_in(&repository, activity);
        match self.other_repositories.iter_mut().find(|other| other.repository.common_dir() == repository.common_dir())
        {
            Some(other) => {
                other.files_written.extend(files_written);
                add_new(&mut other.orphaned_commits, orphaned_commits);
            }
            None => self.other_repositories.push(OtherRepository { repository, files_written, orphaned_commits }),
        }
    }

    /// Moves the files that `repository` ignores out of `files`, and among the loose ones if they are work.
    fn add_uncarried(&mut self, repository: &Repository, files: &mut BTreeMap<PathBuf, Making>, places: &Places) {
        if files.is_empty() {
            return;
        }
        let ignored = repository.changes().map(|changes| changes.ignored.as_slice()).unwrap_or_default();
        let is_uncarried = |file: &PathBuf, _: &mut Making| {
            let inside = file.strip_prefix(repository.root()).unwrap_or(file);
            inside.starts_with(".git") || ignored.iter().any(|place| inside.starts_with(place))
        };
        for (file, making) in files.extract_if(.., is_uncarried) {
            if file.symlink_metadata().is_ok() && places.holds_ignored_work(&file, making, repository.root()) {
                self.loose_files.push(file);
            }
        }
    }

    fn orphans_in(&mut self, repository: &Repository, activity: &Activity) -> Vec<String> {
        orphaned_commits(repository, activity).unwrap_or_else(|failure| {
            self.doubts
                .push(format!("cannot look for the session's commits in {}: {failure}", repository.root().display()));
            Vec::new()
        })
    }
}

/// The top of the worktree in which `path` lies, or would lie.
pub(super) fn worktree_of(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|folder| holds_repository(folder)).map(real_path)
}

fn add_new(ids: &mut Vec<String>, more: Vec<String>) {
    ids.extend(more);
    ids.sort();
    ids.dedup();
}
