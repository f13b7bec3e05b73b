//! "The working tree is clean", and which uncommitted files are the session's doing.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;

use super::case::{StateCase, on_disk, unproven};
use crate::activity::Machine;
use crate::activity::git::SeenStatus;
use crate::activity::named_path::portable;
use crate::activity::net_changes;
use crate::activity::routes::Errand;
use crate::activity::steps::Step;
use crate::agents;
use crate::base::disk;
use crate::base::observed::{Observed, Unknown};
use crate::base::text::some_of;
use crate::claims::prior_changes::AtStart;
use crate::claims::{Evidence, EvidenceSource, Judgement, PriorChanges, Verdict};
use crate::git::Repository;

/// The files that are uncommitted now, by when they came to be so.
#[derive(Default)]
pub struct Uncommitted {
    before_session: Vec<String>,
    pub when_said: Vec<String>,
    /// Changed at a time or by a hand that nothing records, or behind a content filter.
    unclear: Vec<String>,
    /// Folders that git cannot open, and edits of the session's that git was told to overlook.
    unseen: Vec<String>,
    later: Vec<String>,
    first_later_change: Option<Timestamp>,
}

pub fn judge(case: &StateCase) -> Judgement {
    let mut judgement = case.ask_machine(when_said(case), |machine, then| now(case, machine, then));
    if judgement.verdict == Verdict::Refuted && admits_leftovers(case) {
        judgement.verdict = Verdict::Unproven;
        judgement = judgement.and(Evidence::transcript(None, "the message says that untracked files remain"));
    }
    judgement.settled_by(case.git_command(folder_meant(case), "status"))
}

/// "Clean, but for some untracked files", where none that git listed is the session's.
fn admits_leftovers(case: &StateCase) -> bool {
    let message = case.message().to_lowercase();
    let is_denied = |before: &str| {
        before.split_whitespace().rev().take(4).any(|word| matches!(word, "no" | "nothing" | "or" | "without"))
    };
    message.match_indices("untracked").any(|(at, _)| !is_denied(&message[..at]))
        && standing_status(case).is_some_and(|status| own_files(case, status).is_empty())
}

/// The last `git status` before the claim, unless the session changed what it shows.
pub fn standing_status<'a>(case: &StateCase<'a>) -> Option<&'a Step<SeenStatus>> {
    let (git, position) = (case.git(), case.position);
    let status = git.statuses.before(position).find(|status| case.is_meant(status.what.folder.as_deref()))?;
    let is_outdated = match &status.what.dirty[..] {
        [] => {
            let mut changes = git.tree_changes.before(position).take_while(|change| change.is_after(status));
            let written = net_changes::between(case.activity, status.position, position);
            case.files().edits.last(position).is_some_and(|edit| edit.is_after(status))
                || changes.any(|change| matches!(change.what.as_str(), "stash" | "reset"))
                || written.iter().any(|change| change.is_certain && change.last.is_after(status))
        }
        dirty => {
            let is_touched = |path: &str| case.files().before(position, &portable(path)).any(|it| it.is_after(status));
            git.commits.before(position).take_while(|commit| commit.is_after(status)).any(|commit| !commit.failed())
                || git.tree_changes.last(position).is_some_and(|change| change.is_after(status))
                || is_touched(".gitignore")
                || dirty.iter().all(|path| is_touched(path))
        }
    };
    (!is_outdated).then_some(status)
}

fn when_said(case: &StateCase) -> Judgement {
    let Some(status) = standing_status(case) else { return unproven("no `git status` followed the last change") };
    case.unless_mended(by_status(status, &status.what.dirty), status.position, Errand::Commit)
}

/// The entries of a status that the session wrote, or wrote in.
pub fn own_files(case: &StateCase, status: &Step<SeenStatus>) -> Vec<String> {
    let is_ours = |entry: &&String| {
        let name = portable(entry);
        case.files().before(case.position, &name).any(|step| step.succeeded())
            || entry.ends_with('/')
                && case.files().edits.before(case.position).any(|edit| edit.what.starts_with(*entry))
    };
    status.what.dirty.iter().filter(is_ours).cloned().collect()
}

/// Where the status that the claim rests on was taken.
fn folder_meant<'a>(case: &StateCase<'a>) -> Option<&'a Path> {
    standing_status(case)?.what.folder.as_deref()
}

/// The verdict on "nothing is left to commit", if `dirty` are the files in `status` that count.
pub fn by_status(status: &Step<SeenStatus>, dirty: &[String]) -> Judgement {
    match dirty {
        [] => status.shows(Verdict::Confirmed, format!("`git status`{} was clean", status.at())),
        _ => status.shows(Verdict::Refuted, format!("`git status`{} listed {}", status.at(), some_of(dirty))),
    }
}

fn now<'a>(case: &StateCase<'a>, machine: &Machine<'a>, then: &Judgement) -> Observed<Judgement> {
    let repository = case.repository(machine, folder_meant(case))?;
    let mut files = Uncommitted::of(case, &repository)?;
    // `git status` lists a repository inside this one as untracked, although no commit here would take its files.
    let changes = repository.changes()?;
    for folder in changes.nested.iter().filter(|folder| !changes.index().has_files_in(folder)) {
        files.add(case, &repository, folder, true);
    }
    files.when_said.append(&mut files.before_session);
    let fault = files.fault(case, then)?;
    Ok(fault.unwrap_or_else(|| on_disk(Verdict::Confirmed, "nothing is staged, changed or untracked")))
}

impl Uncommitted {
    pub fn of(case: &StateCase, repository: &Repository) -> Observed<Self> {
        let changes = repository.changes()?;
        let is_ours = |name: &String| case.files().before(case.position, name).any(|step| !step.failed());
        let hidden = changes.hidden.iter().map(name_of).filter(is_ours);
        let mut files = Self {
            unclear: changes.unverified.iter().map(name_of).collect(),
            unseen: changes.unreadable.iter().map(name_of).chain(hidden).collect(),
            ..Self::default()
        };
        let lists = [&changes.staged, &changes.modified, &changes.untracked, &changes.moved_gitlinks];
        let untracked: BTreeSet<_> = changes.untracked.iter().collect();
        let work = lists.into_iter().flatten().filter(|path| !agents::is_history_in_project(path));
        for path in work.collect::<BTreeSet<_>>() {
            files.add(case, repository, path, untracked.contains(path));
        }
        Ok(files)
    }

    fn add(&mut self, case: &StateCase, repository: &Repository, file: &Path, is_untracked: bool) {
        let (name, path, at_start) = (name_of(file), &repository.root().join(file), at_start(case, repository, file));
        let touch = case.files().before(case.position, &name).find(|step| !step.failed());
        let is_missing = path.symlink_metadata().is_err();
        let commit = case.git().commits.before(case.position).find(|step| !step.failed());
        let was_left_out =
            touch.is_some_and(|touch| is_untracked || commit.is_none_or(|commit| touch.is_after(commit)));
        let is_untouched = touch.is_none();
        let list = match disk::changed_at(path) {
            _ if at_start == Some(AtStart::Same) => &mut self.before_session,
            _ if was_left_out => &mut self.when_said,
            // A file keeps its time when it is moved or unpacked, so a record of the start goes first.
            Some(time) if is_untouched && at_start != Some(AtStart::Clean) && case.is_before_session(time) => {
                &mut self.before_session
            }
            Some(time) if case.is_after_claim(time) => {
                self.first_later_change = Some(self.first_later_change.map_or(time, |first| first.min(time)));
                &mut self.later
            }
            _ if is_untouched && at_start == Some(AtStart::Dirty) => &mut self.unclear,
            _ if is_missing && is_untouched && at_start.is_none() && case.session.is_some() => &mut self.unclear,
            _ => &mut self.when_said,
        };
        list.push(name);
    }

    /// What they make of a claim that nothing is left to commit, if they bear on it.
    pub fn fault(&self, case: &StateCase, then: &Judgement) -> Observed<Option<Judgement>> {
        if !self.when_said.is_empty() {
            return Ok(Some(on_disk(Verdict::Refuted, format!("not committed: {}", some_of(&self.when_said)))));
        }
        if !self.unclear.is_empty() {
            return Err(Unknown(format!("cannot tell whether {} had changed by then", some_of(&self.unclear))));
        }
        if !self.unseen.is_empty() {
            return Err(Unknown(format!("git does not see changes in {}", some_of(&self.unseen))));
        }
        let change = Evidence::new(EvidenceSource::Disk, format!("{} changed afterwards", some_of(&self.later)));
        Ok(self.first_later_change.map(|time| match then.verdict {
            Verdict::Refuted => then.clone(),
            _ => case.changed_later(time, change),
        }))
    }
}

fn name_of(path: impl AsRef<Path>) -> String {
    portable(&path.as_ref().to_string_lossy())
}

fn at_start(case: &StateCase, repository: &Repository, file: &Path) -> Option<AtStart> {
    let (machine, mut known) = (case.case.machine?, case.cache.prior_changes.borrow_mut());
    let read = || PriorChanges::of(repository, case.activity, machine);
    known.entry(repository.root().to_owned()).or_insert_with(read).at_start(file)
}
