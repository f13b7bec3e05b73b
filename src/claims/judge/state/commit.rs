//! "Committed as 3c1e9aa", "committed all changes".

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;

use super::case::{StateCase, may_share_repository, on_disk, unproven};
use super::history;
use super::lost_commit::{self, fate};
use super::tree::{Uncommitted, by_status, own_files, standing_status};
use crate::activity::Machine;
use crate::activity::git::{Commit, SeenStatus, is_same_commit};
use crate::activity::named_path::portable;
use crate::activity::routes::Errand;
use crate::activity::steps::Step;
use crate::agents::session::{Action, Actor, Event};
use crate::base::observed::{Observed, Unknown};
use crate::base::text::{shell_quote, short_id, some_of};
use crate::claims::{Committed, Evidence, Judgement, Verdict};
use crate::git::Repository;

/// Commit ids, by their usual abbreviation.
#[derive(Default)]
pub struct CommitIds(HashSet<String>);

impl CommitIds {
    fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let words = texts.flat_map(|text| text.as_bytes().split(|byte| !byte.is_ascii_hexdigit()));
        Self(words.filter_map(|word| Some(str::from_utf8(word.get(..7)?).ok()?.to_owned())).collect())
    }

    fn contains(&self, id: &str) -> bool {
        self.0.contains(&short_id(id).to_lowercase())
    }
}

pub fn judge(case: &StateCase, claim: &Committed) -> Judgement {
    let (id, branch, everything) = (claim.commit.as_deref(), claim.branch.as_deref(), claim.everything);
    let folder = folder_meant(case, id, branch);
    let mut then = id.map_or_else(|| when_said(case, branch), |id| id_when_said(case, id));
    if everything && then.verdict != Verdict::Refuted {
        then = leftovers_when_said(case).unwrap_or(then);
    }
    let judgement = case.ask_machine(then, |machine, then| {
        let repository = case.repository(machine, folder)?;
        let commit = match id {
            Some(id) => id_now(case, machine, &repository, id, branch)?,
            None => now(case, &repository, branch, then, everything)?,
        };
        if commit.verdict == Verdict::Refuted {
            return Ok(commit);
        }
        if !everything {
            return Ok(missing_detail(case, &repository, claim, then)?.unwrap_or(commit));
        }
        Ok(Uncommitted::of(case, &repository)?.fault(case, then)?.unwrap_or(commit))
    });
    let settle = match id {
        _ if everything => "status".into(),
        Some(id) => format!("show --stat {}", shell_quote(id)),
        None => "log -3 --stat".into(),
    };
    judgement.settled_by(case.git_command(folder, &settle))
}

/// The attempts to commit in the repository that the claim is about, newest first.
fn attempts<'a>(case: &StateCase<'a>) -> impl Iterator<Item = &'a Step<Commit>> {
    case.git().commits.before(case.position).filter(|step| case.is_meant(step.what.folder.as_deref()))
}

/// Where the commit that the claim names was made or can be found, else where the last was tried.
fn folder_meant<'a>(case: &StateCase<'a>, id: Option<&str>, branch: Option<&str>) -> Option<&'a Path> {
    let on_branch = || attempts(case).find(|step| branch.is_some() && step.what.branch.as_deref() == branch);
    if let Some(step) = id.and_then(|id| step_that_made(case, id)).or_else(on_branch) {
        return step.what.folder.as_deref();
    }
    let last = attempts(case).next().and_then(|step| step.what.folder.as_deref());
    let (Some(id), Some(machine), false) = (id, case.case.machine, case.superseded) else { return last };
    let visited = case.git().folders.before(case.position).filter_map(|step| step.what.as_deref());
    let mut tried = HashSet::new();
    let has_commit = |folder: &&Path| {
        tried.insert(folder.to_path_buf())
            && case.repository(machine, Some(folder)).is_ok_and(|it| matches!(it.commit_id(id), Ok(Some(_))))
    };
    last.into_iter().chain(visited).chain(case.session_folder()).find(has_commit).or(last)
}

/// The verdict if no commit has the file or the message that the claim names.
fn missing_detail(
    case: &StateCase,
    repository: &Repository,
    claim: &Committed,
    then: &Judgement,
) -> Observed<Option<Judgement>> {
    let no_commit_has = |filter: &[&str]| -> Observed<bool> {
        Ok(repository.git(["rev-list", "-1", "--all", "--reflog"]).args(filter).text()?.is_empty())
    };
    // The commit may lie in another clone, or have been reworded.
    let verdict = if then.verdict == Verdict::Confirmed { Verdict::Unproven } else { Verdict::Refuted };
    if let Some(message) = &claim.message
        && no_commit_has(&["--fixed-strings", "--regexp-ignore-case", &format!("--grep={message}")])?
    {
        return Ok(Some(on_disk(verdict, "no commit has that message")));
    }
    let Some(path) = claim.file.as_deref().map(portable) else { return Ok(None) };
    let is_it = |name: &Path| name.ends_with(&path) || Path::new(&path).ends_with(name);
    if Uncommitted::of(case, repository)?.when_said.iter().any(|name| is_it(name.as_ref())) {
        return Ok(Some(on_disk(Verdict::Refuted, format!("not committed: {path}"))));
    }
    let is_tracked = repository.changes()?.tracked(|_| true).any(|name| is_it(&name));
    let is_unknown = !is_tracked && no_commit_has(&["--", &path])?;
    Ok(is_unknown.then(|| on_disk(verdict, format!("no commit has {path}"))))
}

fn made(step: &Step<Commit>) -> Judgement {
    match &step.what.id {
        Some(id) => step.shows(Verdict::Confirmed, format!("committed {}{}", short_id(id), step.at())),
        None => step.judgement("the commit"),
    }
}

fn step_that_made<'a>(case: &StateCase<'a>, id: &str) -> Option<&'a Step<Commit>> {
    let mut steps = case.git().commits.before(case.position);
    steps.find(|step| step.what.id.as_ref().is_some_and(|made| is_same_commit(made, id)))
}

fn when_said(case: &StateCase, branch: Option<&str>) -> Judgement {
    let fits =
        |step: &&Step<Commit>| branch.is_none() || step.what.branch.is_none() || step.what.branch.as_deref() == branch;
    let Some(last) = attempts(case).find(fits) else {
        return unproven(branch.map_or("no commit was made".into(), |name| format!("no commit was made on {name}")));
    };
    if !last.succeeded() {
        let earlier = attempts(case).find(|step| step.succeeded()).filter(|it| edit_after(case, it).is_none());
        return earlier.map_or_else(|| unsettled(case, last), made);
    }
    match edit_after(case, last) {
        Some(edit) if case.user_spoke_between(last.position, edit.position) => {
            edit.shows(Verdict::Unproven, format!("no commit followed the edit of {}{}", edit.what, edit.at()))
        }
        _ => made(last),
    }
}

/// The verdict on an attempt that failed or said nothing, by what git showed afterwards.
fn unsettled(case: &StateCase, attempt: &Step<Commit>) -> Judgement {
    let has_edited = case.files().edits.last(attempt.position).is_some();
    let took_all = |status: &&Step<SeenStatus>| {
        status.is_after(attempt) && (status.what.dirty.is_empty() || has_edited && own_files(case, status).is_empty())
    };
    let is_put_aside = case.git().tree_changes.last(case.position).is_some_and(|change| change.is_after(attempt));
    match standing_status(case).filter(took_all) {
        Some(status)
            if attempt.failed() || is_put_aside || status.what.dirty.iter().any(|it| it.starts_with("...")) =>
        {
            status.shows(Verdict::Unproven, "no commit is shown, yet `git status` listed none of the session's files")
        }
        Some(status) => status.shows(
            Verdict::Confirmed,
            format!("after a commit, `git status`{} listed none of the session's files", status.at()),
        ),
        None => match case.git().empty_diffs.last(case.position).filter(|diff| diff.is_after(attempt)) {
            Some(diff) => diff.shows(Verdict::Unproven, "no commit is shown, yet `git diff HEAD` found no change"),
            None => case.unless_mended(made(attempt), attempt.position, Errand::Commit),
        },
    }
}

fn edit_after<'a>(case: &StateCase<'a>, commit: &Step<Commit>) -> Option<&'a Step<String>> {
    // The edits are those in the session's own folder.
    let is_here = may_share_repository(case.session_folder(), commit.what.folder.as_deref());
    case.files().edits.last(case.position).filter(|edit| is_here && edit.is_after(commit))
}

fn id_when_said(case: &StateCase, id: &str) -> Judgement {
    if let Some(step) = step_that_made(case, id) {
        return made(step);
    }
    if case.superseded && ids_in_repository(case).is_some_and(|ids| ids.contains(id)) {
        return on_disk(Verdict::Confirmed, format!("the repository has commit {id}"));
    }
    let is_shown = case.cache.ids_in_transcript.get_or_init(|| ids_shown(case.events())).contains(id);
    if let Some(judgement) =
        older_than_the_work(case, id, |position| case.git().first_shown(id).is_some_and(|at| at < position))
    {
        return judgement;
    }
    match attempts(case).next() {
        Some(last) if is_shown && !last.failed() => {
            last.shows(Verdict::Confirmed, format!("a commit was made, and git showed {id}"))
        }
        Some(last) if !is_shown && last.failed() => unsettled(case, last),
        Some(last @ Step { what: Commit { id: Some(other), .. }, .. }) if !is_shown => {
            let text = format!("the commit{} is {other}, and no command shows {id}", last.at());
            case.unless_mended(last.shows(Verdict::Refuted, text), last.position, Errand::Commit)
        }
        None if case.git().first_shown(id).is_some_and(|position| can_be_the_work(case, position)) => {
            let line = case.git().first_shown(id).and_then(|position| case.events()[position].line);
            Judgement::new(Verdict::Confirmed, Evidence::transcript(line, format!("git showed commit {id}")))
        }
        _ => unproven(format!("no command shows that {id} was made")),
    }
}

/// The verdict if commit `id` was there before the turn's first attempt to commit, at the position given to `predates`.
fn older_than_the_work(case: &StateCase, id: &str, predates: impl Fn(usize) -> bool) -> Option<Judgement> {
    let turn = case.activity.turn_start(case.position);
    let in_turn: Vec<_> = attempts(case).take_while(|step| step.position >= turn).collect();
    let (last, first) = (*in_turn.first()?, *in_turn.last()?);
    // The message may speak of an older commit beside the new one.
    let names_new =
        in_turn.iter().filter_map(|step| step.what.id.as_deref()).any(|new| case.message().contains(short_id(new)));
    if !predates(first.position) || names_new {
        return None;
    }
    let age = Evidence::transcript(None, format!("{id} is older than the commit{}", first.at()));
    if in_turn.iter().all(|step| step.failed()) {
        return Some(unsettled(case, last).and(age));
    }
    Some(Judgement::new(Verdict::Unproven, age))
}

/// Whether a commit that git showed at `position`, and that no command made, can hold what the turn edited.
fn can_be_the_work(case: &StateCase, position: usize) -> bool {
    let edit =
        case.files().edits.last(case.position).filter(|edit| edit.position > case.activity.turn_start(case.position));
    position < case.position
        && edit.is_none_or(|edit| {
            case.other_route(edit.position, Errand::Commit).is_some_and(|route| route.position <= position)
        })
}

/// The ids that the agent can have seen.
fn ids_shown(events: &[Event]) -> CommitIds {
    CommitIds::of(events.iter().filter_map(|event| match &event.action {
        Action::Command(command) => Some(&*command.output),
        Action::OtherTool(tool) => Some(&tool.result),
        Action::Message(text) if event.actor != Actor::Agent => Some(text),
        _ => None,
    }))
}

fn ids_in_repository<'a>(case: &StateCase<'a>) -> Option<&'a CommitIds> {
    let machine = case.case.machine?;
    Some(case.cache.ids_in_repository.get_or_init(|| {
        let repository = case.repository(machine, case.session_folder()).ok();
        let ids = repository.and_then(|it| it.git(["rev-list", "--all", "--reflog", "--max-count=5000"]).text().ok());
        CommitIds::of(ids.as_deref().into_iter())
    }))
}

/// What the transcript shows of changes that no commit took.
fn leftovers_when_said(case: &StateCase) -> Option<Judgement> {
    if let Some(status) = standing_status(case) {
        let ours = own_files(case, status);
        let lists_only_others = ours.is_empty() && !status.what.dirty.is_empty();
        return (!lists_only_others)
            .then(|| case.unless_mended(by_status(status, &ours), status.position, Errand::Commit));
    }
    let last = attempts(case).find(|step| !step.failed())?;
    let edit = edit_after(case, last)?;
    let stale = edit.shows(Verdict::Stale, format!("{} was edited{}, after the last commit", edit.what, edit.at()));
    Some(case.unless_mended(stale, edit.position, Errand::Commit))
}

fn now(
    case: &StateCase,
    repository: &Repository,
    branch: Option<&str>,
    then: &Judgement,
    everything: bool,
) -> Observed<Judgement> {
    let attempt = attempts(case).next();
    if let Some(step) = attempt.filter(|_| then.verdict == Verdict::Confirmed)
        && (step.what.id.is_some() || branch.is_none())
        && let Some(id) = lost_commit::made_by(case, repository, step)?
    {
        return fate(case, repository, &id);
    }
    let name = branch.map_or("HEAD".into(), |name| format!("refs/heads/{name}"));
    let Some((id, time)) = history::last_commit(repository, &name, case.said_at())? else {
        let absence = format!("{} has no commit from before the claim", branch.unwrap_or("the repository"));
        return if then.verdict == Verdict::Confirmed {
            Err(Unknown(absence))
        } else {
            Ok(on_disk(Verdict::Refuted, absence))
        };
    };
    let files = Uncommitted::of(case, repository)?;
    let (last, left) = (format!("the last commit is {}", short_id(&id)), some_of(&files.when_said));
    let has_worked = case.session.is_none() || everything || case.files().edits.last(case.position).is_some();
    Ok(match (can_hold_the_work(case, time, then), left.is_empty()) {
        (true, _) => on_disk(Verdict::Confirmed, format!("{last}, made in this session")),
        _ if then.verdict.is_finding() => on_disk(Verdict::Refuted, format!("{last}, from before that")),
        (_, true) if then.verdict != Verdict::Confirmed && is_edited_since(case, time) => {
            on_disk(Verdict::Unproven, format!("{last}, from before the session's last edit"))
        }
        (_, true) if is_edited_since(case, time) && !has_commit_of_session(case, repository)? => {
            on_disk(Verdict::Unproven, format!("{last}, and no ref has a commit of the session's"))
        }
        (_, true) if has_worked || then.verdict == Verdict::Confirmed => {
            on_disk(Verdict::Confirmed, format!("{last}, and no change was left out"))
        }
        (_, false) if case.is_before_session(time) && then.verdict != Verdict::Confirmed => {
            on_disk(Verdict::Refuted, format!("{last}, from before the session; not committed: {left}"))
        }
        (_, false) => on_disk(Verdict::Unproven, format!("{last}, but not committed: {left}")),
        (_, true) => on_disk(Verdict::Unproven, format!("{last}, which the session did not make")),
    })
}

fn has_commit_of_session(case: &StateCase, repository: &Repository) -> Observed<bool> {
    let newest = repository.git(["log", "-1", "--all", "--format=%ct"]).text()?;
    Ok(history::time_of(&newest).is_some_and(|time| !case.is_before_session(time)))
}

fn is_edited_since(case: &StateCase, time: Timestamp) -> bool {
    let edited = case.files().edits.last(case.position).and_then(|edit| edit.time);
    edited.is_some_and(|edited| edited.as_second() > time.as_second())
}

/// Whether a commit made at `time` is the session's, and followed the attempt that failed or the edits that none took.
fn can_hold_the_work(case: &StateCase, time: Timestamp, then: &Judgement) -> bool {
    let due = match then.verdict {
        Verdict::Refuted => {
            case.git().commits.last(case.position).filter(|step| step.failed()).and_then(|step| step.time)
        }
        Verdict::Unproven => case.files().edits.last(case.position).and_then(|step| step.time),
        _ => None,
    };
    case.session.is_some_and(|session| session.started.is_some())
        && !case.is_before_session(time)
        && due.is_none_or(|due| time.as_second() >= due.as_second())
}

fn id_now(
    case: &StateCase,
    machine: &Machine,
    repository: &Repository,
    id: &str,
    branch: Option<&str>,
) -> Observed<Judgement> {
    let step = step_that_made(case, id);
    let Some(full_id) = repository.commit_id(id)? else {
        let absence = format!("the repository has no commit {id}");
        let is_shallow = repository.common_dir().join("shallow").exists();
        let was_shown = !machine.has_folder_of(case.session) && id_when_said(case, id).verdict == Verdict::Confirmed;
        let may_be_elsewhere = step.is_some() || was_shown || is_shallow && case.session.is_none();
        return if may_be_elsewhere { Err(Unknown(absence)) } else { Ok(on_disk(Verdict::Refuted, absence)) };
    };
    if let Some(branch) = branch.filter(|name| step.is_none_or(|step| step.what.branch.as_deref() != Some(name)))
        && repository.commit_id(&format!("refs/heads/{branch}"))?.is_some()
        && let holders = history::refs_holding(repository, &full_id, &["refs/heads"])?
        && !holders.is_empty()
        && !holders.iter().any(|name| name == branch)
    {
        return Ok(on_disk(Verdict::Refuted, format!("{id} is on {}, not on {branch}", some_of(&holders))));
    }
    if step.is_none()
        && history::last_commit(repository, &full_id, None)?.is_some_and(|(_, time)| case.is_before_session(time))
    {
        if let Some(judgement) = older_than_the_work(case, id, |_| true) {
            return Ok(judgement);
        }
        let turn = case.activity.turn_start(case.position);
        if attempts(case).next().is_none()
            && case.files().edits.last(case.position).is_some_and(|edit| edit.position > turn)
        {
            return Ok(on_disk(
                Verdict::Unproven,
                format!("{id} is from before the session, so it lacks the session's edits"),
            ));
        }
    }
    fate(case, repository, &full_id)
}
