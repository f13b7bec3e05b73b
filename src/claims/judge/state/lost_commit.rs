//! What became of a commit. Amending, rebasing, picking and squashing keep its work.

use jiff::SignedDuration;

use super::case::{StateCase, on_disk};
use super::history;
use crate::activity::git::Commit;
use crate::activity::steps::Step;
use crate::base::observed::Observed;
use crate::base::text::short_id;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::git::Repository;
use crate::work::session::{is_orphaned, orphaned_commits};

/// The full id of the commit that a step made: the one that git printed, else the one in the reflog.
pub fn made_by(case: &StateCase, repository: &Repository, step: &Step<Commit>) -> Observed<Option<String>> {
    if let Some(id) = &step.what.id {
        return Ok(repository.commit_id(id)?);
    }
    let Some((began, said)) = step.time.zip(case.said_at()).filter(|_| !step.failed()) else { return Ok(None) };
    // The reflog keeps whole seconds.
    let span = began - SignedDuration::from_secs(1)..=said;
    let mut moves = history::reflog(repository, "HEAD")?.into_iter();
    Ok(moves.find(|entry| entry.message.starts_with("commit") && span.contains(&entry.time)).map(|entry| entry.to))
}

/// The verdict on a commit that exists.
pub fn fate(case: &StateCase, repository: &Repository, id: &str) -> Observed<Judgement> {
    let short = short_id(id);
    let holders = history::refs_holding(repository, id, &["refs/heads", "refs/remotes", "refs/tags"])?;
    if let Some(holder) = holders.first() {
        return Ok(on_disk(Verdict::Confirmed, format!("commit {short} is on {holder}")));
    }
    let is_orphaned = is_orphaned(repository, id)?;
    let moves = history::reflog(repository, "HEAD")?;
    let since: Vec<_> = moves.iter().take_while(|step| step.to != id).collect();
    let is_redone = since.len() == moves.len() || since.iter().any(|step| step.message.starts_with("commit"));
    if let Some(reset) = since.last().filter(|step| step.message.starts_with("reset:") && !is_redone)
        && (is_orphaned || is_uncommitted_again(repository, id)?)
    {
        let change = Evidence::new(EvidenceSource::Disk, format!("a reset undid commit {short}"));
        return Ok(case.gone_later(reset.time, change));
    }
    if !is_orphaned {
        let text = format!("commit {short} is on no branch, but is checked out or lives on in another");
        return Ok(on_disk(Verdict::Confirmed, text));
    }
    let loss = Evidence::new(EvidenceSource::Disk, format!("commit {short} is on no ref, and nothing replaced it"));
    let made = case
        .git()
        .commits
        .before(case.position)
        .find(|step| step.what.id.as_ref().is_some_and(|it| id.starts_with(it)));
    if made.is_some_and(|made| {
        case.git().pushes.since(made.position).any(|push| push.succeeded() && !push.what.sent_nothing)
    }) {
        return Ok(Judgement::new(Verdict::Unproven, loss).and(Evidence::transcript(None, "a remote may have it")));
    }
    Ok(if case.session.is_none() || is_lost_by_session(case, repository, id)? {
        Judgement::new(Verdict::Stale, loss)
    } else if made.is_some() {
        Judgement::true_when_said(loss)
    } else {
        Judgement::new(Verdict::Unproven, loss)
    })
}

/// Whether it is among the session's orphaned commits, which leave out those that the user took back.
pub fn is_lost_by_session(case: &StateCase, repository: &Repository, id: &str) -> Observed<bool> {
    for tip in orphaned_commits(repository, case.activity)? {
        if repository.git(["merge-base", "--is-ancestor", id, &tip]).optional()?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether one of the commit's files is uncommitted, as a soft reset leaves them.
fn is_uncommitted_again(repository: &Repository, id: &str) -> Observed<bool> {
    let names = repository.git(["diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", id]).text()?;
    let changes = repository.changes()?;
    let mut dirty = changes.staged.iter().chain(&changes.modified).chain(&changes.untracked);
    Ok(dirty.any(|path| names.split('\0').any(|name| path.as_os_str() == name)))
}
