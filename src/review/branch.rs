//! The sessions that made a branch.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::activity::Activity;
use crate::activity::git::{Commit, is_same_commit};
use crate::agents::session::{Action, Session};
use crate::agents::{self, RawBytesSink, SessionOverview};
use crate::base::error::{Error, Result};
use crate::base::host::{Host, real_path};
use crate::base::text::shell_quote;
use crate::git::{GitFailure, Repository};
use crate::shell::runners::ProjectTasks;

/// Branches that others start from, besides the one that a remote names as its default.
const TRUNKS: &[&str] = &["main", "master", "trunk", "develop"];
/// How long before a branch's oldest date a session may have ended, and still be read. A rebase moves those dates.
const HEAD_START: SignedDuration = SignedDuration::from_hours(14 * 24);
const MAX_SESSIONS: usize = 200;

/// A branch, and what it holds that no trunk does.
pub struct ReviewedBranch {
    pub name: String,
    pub is_checked_out: bool,
    trunks: Vec<String>,
    commits: Vec<String>,
    /// The files that those commits change.
    files: HashSet<PathBuf>,
    /// From the commit that it starts from, to its last.
    span: Option<(Timestamp, Timestamp)>,
    /// The repository's working trees.
    folders: Vec<PathBuf>,
}

impl ReviewedBranch {
    /// Without a name, the one that is checked out.
    pub fn of(repository: &Repository, name: Option<&str>) -> Result<Self> {
        let unread = |failure: GitFailure| Error::new(format!("cannot read the branch: {failure}"), "try `git log`");
        let current = repository.head().map_err(unread)?.branch;
        let Some(name) = name.or(current.as_deref()) else {
            return Err(Error::new("no branch is checked out", "name one, as in `--branch fix/rounding`"));
        };
        let refs = repository.git(["for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"]);
        let listed = refs.lines().map_err(unread)?;
        let refs: Vec<_> = listed.iter().filter_map(|line| line.split_once(' ')).collect();
        let Some((tip, _)) = refs.iter().find(|(full, _)| short_name(full) == name) else {
            let cause = format!("this repository has no branch named {}", shell_quote(name));
            return Err(Error::new(cause, "list them with `git branch`"));
        };
        let defaults = refs.iter().filter(|(_, target)| !target.is_empty()).map(|(_, target)| short_name(target));
        let trunks: Vec<_> = TRUNKS.iter().copied().chain(defaults).map(str::to_owned).collect();
        let is_trunk = |name: &str| trunks.iter().any(|trunk| trunk == name);
        let bases: Vec<_> = refs.iter().map(|(full, _)| *full).filter(|full| is_trunk(short_name(full))).collect();
        let worktrees = repository.other_worktrees().map_err(unread)?.into_iter().map(|worktree| worktree.path);
        let mut branch = Self {
            name: name.to_owned(),
            is_checked_out: current.as_deref() == Some(name),
            trunks: trunks.clone(),
            commits: Vec::new(),
            files: HashSet::new(),
            span: None,
            folders: worktrees.chain([repository.root().to_owned()]).collect(),
        };
        if !is_trunk(name) && !bases.is_empty() {
            branch.read_commits(repository, tip, &bases).map_err(unread)?;
        }
        Ok(branch)
    }

    fn read_commits(&mut self, repository: &Repository, tip: &str, bases: &[&str]) -> Result<(), GitFailure> {
        let range = |git: crate::git::Git| git.args([tip, "--not"]).args(bases).args(["--"]);
        let mut times = Vec::new();
        for line in range(repository.git(["log", "--boundary", "--format=%m %H %at"])).lines()? {
            let [side, id, time] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            times.extend(time.parse().ok().and_then(|second| Timestamp::from_second(second).ok()));
            if side != "-" {
                self.commits.push(id.to_owned());
            }
        }
        self.span = times.iter().min().copied().zip(times.iter().max().copied());
        let names = range(repository.git(["log", "--format=", "--name-only", "--no-renames", "-z"])).text()?;
        self.files = names.split('\0').filter(|name| !name.is_empty()).map(PathBuf::from).collect();
        Ok(())
    }

    /// The sessions that made it, oldest first, and warnings about what could not be read.
    pub fn sessions(&self, host: &Host, sink: RawBytesSink) -> (Vec<Session>, Vec<String>) {
        let (mut candidates, mut warnings) = agents::list(host);
        candidates.retain(|candidate| self.may_be_from(candidate));
        if candidates.len() > MAX_SESSIONS {
            warnings.push(format!("only the latest {MAX_SESSIONS} of {} sessions were read", candidates.len()));
            candidates.truncate(MAX_SESSIONS);
        }
        let (mut sessions, mut seen, tasks) = (Vec::new(), HashSet::new(), ProjectTasks::default());
        for candidate in candidates.iter().filter(|candidate| seen.insert(&candidate.id)) {
            match agents::open(host, &candidate.id, sink) {
                Ok(session) if self.is_from(&Activity::of(Some(&session), &tasks)) => sessions.push(session),
                Ok(_) => {}
                Err(error) => warnings.push(error.cause),
            }
        }
        sessions.sort_by_key(|session| session.ended);
        (sessions, warnings)
    }

    /// A session in a worktree that is gone, or above the repository, may have made commits too.
    fn may_be_from(&self, session: &SessionOverview) -> bool {
        let is_too_old =
            |(start, _): (Timestamp, _)| session.ended.is_some_and(|end| start.duration_since(end) > HEAD_START);
        let is_near = |cwd: &Path| {
            let is_around = !cwd.exists() || self.folders.iter().any(|folder| folder.starts_with(real_path(cwd)));
            self.inside(cwd).is_some() || is_around && !self.commits.is_empty()
        };
        !self.span.is_some_and(is_too_old) && session.cwd.as_deref().is_none_or(is_near)
    }

    /// A path from the top of the working tree that holds it.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let real = real_path(path);
        let insides = self.folders.iter().filter_map(|folder| real.strip_prefix(folder).ok());
        insides.min_by_key(|inside| inside.as_os_str().len()).map(Path::to_owned)
    }

    fn is_from(&self, activity: &Activity) -> bool {
        let (Some(session), git) = (activity.session, activity.git()) else { return false };
        let commits: Vec<_> = git.commits.since(0).filter(|step| step.succeeded()).map(|step| &step.what).collect();
        if commits.iter().any(|commit| self.has(commit)) {
            return true;
        }
        // Elsewhere the branch's name may be that of another repository's branch.
        if session.cwd.as_deref().is_none_or(|cwd| self.inside(cwd).is_none()) {
            return false;
        }
        let is_ours = |name: Option<&String>| name == Some(&self.name);
        let is_work =
            |position: usize| matches!(session.events[position].action, Action::Write(_) | Action::Command(_));
        let works_on_it =
            |at: usize| is_work(at) && is_ours(branch_at(activity, at)) && !self.is_elsewhere(activity, at);
        commits.iter().any(|commit| is_ours(commit.branch.as_ref()))
            || git.pushes.since(0).any(|push| push.succeeded() && is_ours(push.what.target.as_ref()))
            || (0..session.events.len()).any(works_on_it)
            || commits.is_empty() && self.took_edits_of(session, branch_at(activity, session.events.len()))
    }

    /// Whether the user may have made the branch of what a session left uncommitted on `branch`.
    fn took_edits_of(&self, session: &Session, branch: Option<&String>) -> bool {
        let is_in_time = |(start, end)| session.ended >= Some(start) && session.started <= Some(end);
        let is_changed = |path: &PathBuf| self.inside(path).is_some_and(|path| self.files.contains(&path));
        branch.is_none_or(|branch| self.trunks.contains(branch))
            && self.span.is_some_and(is_in_time)
            && session.files_written().iter().any(is_changed)
    }

    fn has(&self, commit: &Commit) -> bool {
        commit.id.as_ref().is_some_and(|id| self.commits.iter().any(|own| is_same_commit(own, id)))
    }

    /// Whether the session's next commit, from event `position` on, went to another branch.
    pub fn is_elsewhere(&self, activity: &Activity, position: usize) -> bool {
        let next = activity.git().commits.since(position).find(|step| step.succeeded());
        next.is_some_and(|step| !self.has(&step.what) && step.what.branch.as_ref().is_some_and(|it| *it != self.name))
    }
}

/// The branch that the session was on once event `position` had run.
fn branch_at<'a>(activity: &'a Activity, position: usize) -> Option<&'a String> {
    let seen = activity.git().branches.before(position + 1).find(|step| step.succeeded());
    seen.map(|step| &step.what).or(activity.session?.start_branch.as_ref())
}

/// `fix/a` for `refs/heads/fix/a` and for `refs/remotes/origin/fix/a`.
fn short_name(full: &str) -> &str {
    let of_remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    full.strip_prefix("refs/heads/").or_else(of_remote).unwrap_or(full)
}
