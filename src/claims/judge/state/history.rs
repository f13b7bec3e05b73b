//! What a repository remembers of its own past.

use jiff::Timestamp;

use crate::base::observed::Observed;
use crate::git::Repository;

/// One entry of a reflog.
pub struct ReflogEntry {
    pub to: String,
    pub time: Timestamp,
    /// Such as "commit (amend): Fix the total".
    pub message: String,
}

impl ReflogEntry {
    /// The branch that a checkout left.
    pub fn left_branch(&self) -> Option<&str> {
        Some(self.message.strip_prefix("checkout: moving from ")?.split_once(" to ")?.0)
    }
}

/// The latest moves of a ref, newest first. A ref without a log has none.
pub fn reflog(repository: &Repository, name: &str) -> Observed<Vec<ReflogEntry>> {
    let git = repository.git(["log", "--walk-reflogs", "-2000", "--date=unix", "--format=%H %gd %gs"]);
    let lines = git.args(["--ignore-missing", "--end-of-options", name, "--"]).lines()?;
    let parse = |line: &String| {
        let (to, rest) = line.split_once(' ')?;
        let (selector, message) = rest.split_once("} ")?;
        Some(ReflogEntry {
            to: to.to_owned(),
            time: time_of(selector.rsplit_once('{')?.1)?,
            message: message.to_owned(),
        })
    };
    Ok(lines.iter().filter_map(parse).collect())
}

/// The id and time of the newest commit in the history of `name` that was made by `time`.
pub fn last_commit(
    repository: &Repository,
    name: &str,
    time: Option<Timestamp>,
) -> Observed<Option<(String, Timestamp)>> {
    let limit = time.map(|time| format!("--min-age={}", time.as_second()));
    let git = repository.git(["log", "-1", "--format=%H %ct", "--ignore-missing"]).args(limit);
    let line = git.args(["--end-of-options", name, "--"]).text()?;
    Ok(line.split_once(' ').and_then(|(id, time)| Some((id.to_owned(), time_of(time)?))))
}

/// The branch that was checked out at `time`.
pub fn branch_at(repository: &Repository, time: Option<Timestamp>) -> Observed<Option<String>> {
    let moves = reflog(repository, "HEAD")?;
    let later = moves.iter().rev().filter(|step| time.is_some_and(|time| step.time > time));
    let left = later.filter_map(ReflogEntry::left_branch).next().map(str::to_owned);
    Ok(left.or(repository.head()?.branch))
}

/// The commit that a ref stood at, at `time`. A later clone has no record of that, so it goes by commit dates.
pub fn commit_at(repository: &Repository, name: &str, time: Timestamp) -> Observed<Option<String>> {
    commit_among(&reflog(repository, name)?, repository, name, time)
}

fn commit_among(
    moves: &[ReflogEntry],
    repository: &Repository,
    name: &str,
    time: Timestamp,
) -> Observed<Option<String>> {
    match moves.iter().find(|step| step.time <= time) {
        Some(step) => Ok(Some(step.to.clone())),
        None => Ok(last_commit(repository, name, Some(time))?.map(|(id, _)| id)),
    }
}

/// A commit that a ref moved to later, and when it first moved.
pub type LaterTip = (String, Timestamp);

/// Like [`commit_at`], with where the ref has gone since. Where nothing shows that it moved, it stood where it stands.
pub fn tip_at(
    repository: &Repository,
    name: &str,
    time: Option<Timestamp>,
) -> Observed<(Option<String>, Option<LaterTip>)> {
    let (tip, time) = match (repository.commit_id(name)?, time) {
        (Some(tip), Some(time)) => (tip, time),
        (tip, _) => return Ok((tip, None)),
    };
    let moves = reflog(repository, name)?;
    let first_later = moves.iter().take_while(|step| step.time > time).last();
    Ok(match (commit_among(&moves, repository, name, time)?, first_later) {
        (Some(then), Some(first)) if then != tip => (Some(then), Some((tip, first.time))),
        _ => (Some(tip), None),
    })
}

/// The refs under `prefixes` whose history holds a commit, without `refs/heads/` or the like.
pub fn refs_holding(repository: &Repository, commit: &str, prefixes: &[&str]) -> Observed<Vec<String>> {
    Ok(repository.git(["for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit]).args(prefixes).lines()?)
}

/// Reads what git prints for `%ct`.
pub fn time_of(seconds: &str) -> Option<Timestamp> {
    Timestamp::from_second(seconds.trim().parse().ok()?).ok()
}
