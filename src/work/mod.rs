//! What would be lost if this machine died now?

mod advice;
mod findings;
mod history;
mod ignored;
mod inspect;
mod landed;
mod layouts;
mod next;
mod overview;
mod processes;
mod report;
mod rescued;
mod search;
pub mod session;
mod set_aside;
mod wording;
mod worktree;
pub mod writers;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub use self::advice::unseen_by_git;
pub use self::history::{creation_times, tool_refs};
pub use self::ignored::{is_disposable, is_marked_as_cache};
pub use self::inspect::{commits_named, repositories_inside};
pub use self::landed::has_landed;
pub use self::layouts::JUJUTSU_WITHOUT_GIT;
pub use self::overview::Overview;
pub use self::report::{ReportedRisk, WorkReport, WorkVerdict};
use self::rescued::Rescued;
pub use self::rescued::{RescueMark, Rescues};
pub use self::search::files_under;
pub use self::set_aside::SetAside;
#[cfg(test)]
pub use self::set_aside::SetAsideReport as SetAsideListing;
pub use self::worktree::WorktreeReport;
use crate::base::error::Result;
use crate::base::path::PathExt;
use crate::base::state;
use crate::detect::storable;
use crate::git::Repository;

#[derive(Debug, Clone, Default)]
pub struct WorkOptions {
    /// Ask no remote, and go by the tracking refs.
    pub offline: bool,
    /// Branches and stashes made since then count as current work.
    pub session_start: Option<Timestamp>,
    /// Judge only the current work: the files, what is checked out, and what was made since the session began. The
    /// verdict is then never "shipped", and there is no advice.
    pub current_only: bool,
    /// What the session wrote, as absolute paths on this machine.
    pub files_written: Vec<PathBuf>,
    /// The uncommitted files that are as they were when the session began, from the root.
    pub already_there: HashSet<PathBuf>,
    /// The session's commits that are on no ref, which must have been shipped all the same.
    pub orphaned_commits: Vec<String>,
}

/// Judges the whole repository: every worktree, and every repository inside them. A git error becomes a doubt in the
/// report; only an unreadable state file stops it.
pub fn assess(repository: &Repository, options: &WorkOptions) -> Result<WorkReport> {
    Ok(WorkReport::new(repository, options, &findings_in(repository, options)?))
}

fn findings_in(repository: &Repository, options: &WorkOptions) -> Result<findings::WorkFindings> {
    let set_aside: SetAside = state::load(repository.host())?;
    let rescued = if options.offline { Rescued::default() } else { Rescued::of(repository)? };
    let mut findings = inspect::inspect(repository, options, &set_aside, &rescued);
    findings.relies_on_this_machine |= rescued.relies_on_this_machine;
    findings.advisories.extend(rescued.advisories());
    if !options.current_only {
        findings.advisories.extend(advice::gather(repository, options, &findings));
    }
    findings.drop_repeated_advice();
    findings.set_files_apart(&options.already_there);
    Ok(findings)
}

/// Whether `time` falls in the session that began at `start`. Git keeps whole seconds.
pub fn is_since(time: Option<Timestamp>, start: Option<Timestamp>) -> bool {
    time.zip(start).is_some_and(|(time, start)| time.as_second() >= start.as_second())
}

/// Short for a folder in or beside `base`, and absolute otherwise.
fn shown_from(path: &Path, base: &Path) -> String {
    let beside = || Some(Path::new("..").join(path.strip_prefix(base.parent()?).ok()?));
    let short = path.strip_prefix(base).ok().map(Path::to_owned).or_else(beside);
    let shown = short.as_deref().unwrap_or(path).slashed().display().to_string();
    if shown.is_empty() { ".".into() } else { shown }
}

#[cfg(test)]
mod tests;

/// What the state folder knows a repository by: the git folder that its worktrees share.
fn stored_key(repository: &Repository) -> String {
    storable(&repository.common_dir().to_string_lossy()).into_owned()
}
