//! "I created docs/plan.md", "I removed old.py".

use std::path::{Path, PathBuf};

use super::case::{StateCase, on_disk, unproven};
use super::locate::{FileMatch, locate, project_root};
use super::lost_edit::ClaimedEdit;
use crate::activity::Machine;
use crate::activity::files::{FileEffect, FileOperation};
use crate::activity::git::SeenStatus;
use crate::activity::named_path::{NamedPath, portable};
use crate::activity::routes::{self, Errand};
use crate::activity::steps::Step;
use crate::base::disk;
use crate::base::observed::{Observed, Unknown};
use crate::base::path::PathExt;
use crate::base::suggest;
use crate::base::text::some_of;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};

pub fn judge_written(case: &StateCase, path: &str) -> Judgement {
    judge(case, path, FileEffect::Written)
}

pub fn judge_deleted(case: &StateCase, path: &str) -> Judgement {
    judge(case, path, FileEffect::Removed)
}

/// The file as the agent names it, and the step that decides what became of it.
struct ClaimedFile<'a> {
    path: &'a str,
    is_folder: bool,
    step: Option<&'a Step<FileOperation>>,
}

/// A look at the disk, for a file on which the transcript's verdict is `then`.
struct DiskCheck<'a> {
    case: &'a StateCase<'a>,
    machine: &'a Machine<'a>,
    file: &'a ClaimedFile<'a>,
    then: &'a Judgement,
}

fn judge(case: &StateCase, written: &str, claimed: FileEffect) -> Judgement {
    let path = &portable(written);
    let mut words = case.claim.quote.split(|c: char| c.is_whitespace() || "`,\"".contains(c));
    let is_folder =
        words.any(|word| word.trim_end_matches('.').ends_with('/') && portable(word.trim_end_matches('.')) == *path);
    let file = ClaimedFile { path, is_folder, step: deciding_step(case, path, claimed) };
    let known = file
        .step
        .map(|step| &step.what)
        .filter(|touch| NamedPath::new(path).matches(&touch.key) && !path.contains('*'));
    let known = known.map(|touch| touch.path.as_path()).filter(|known| !known.to_string_lossy().contains('*'));
    let mut shown = path.to_owned();
    let judgement = case.ask_machine(when_said(case, &file, claimed), |machine, then| {
        let place = locate(case, machine, path, known)?;
        if let FileMatch::Exact(found) = &place {
            shown = found.strip_prefix(machine.host.cwd()).unwrap_or(found).slashed().display().to_string();
        }
        let look = DiskCheck { case, machine, file: &file, then };
        if claimed == FileEffect::Written { look.written(place) } else { look.deleted(place) }
    });
    let shell = suggest::shell();
    let typed = shown.strip_prefix("~/").map_or_else(|| shell.path(&shown), |inside| shell.in_home(inside));
    judgement.settled_by(shell.show_entry(&typed))
}

fn deciding_step<'a>(case: &StateCase<'a>, path: &'a str, claimed: FileEffect) -> Option<&'a Step<FileOperation>> {
    let steps = case.files().before(case.position, path);
    let wanted = steps.clone().find(|step| step.what.effect == claimed && !step.failed());
    // A namesake in another folder has no say.
    let mut steps = steps.filter(|step| wanted.is_none_or(|wanted| wanted.what.path == step.what.path));
    let (last, last_done) = (steps.clone().next(), steps.find(|step| !step.failed()));
    let direct = match (last, last_done) {
        // An edit that fails is usually tried again another way, unless it is the task's only one.
        (Some(last), Some(done)) if last.failed() && last.what.effect == claimed => {
            let is_done = done.what.effect == claimed && !case.user_spoke_between(done.position, last.position);
            Some(if is_done { done } else { last })
        }
        _ => last_done.or(last),
    };
    let direct = match direct {
        // `git rm --cached` leaves the disk alone, so it decides only a claimed removal that nothing else made.
        Some(step) if step.what.effect == FileEffect::Untracked => {
            wanted.or(direct.filter(|_| claimed == FileEffect::Removed && !step.failed()))
        }
        _ => direct,
    };
    if direct.is_some_and(|step| step.what.effect == claimed && step.succeeded()) {
        return direct;
    }
    let around = case.files().last_around(case.position, path).filter(|step| step.what.effect == claimed);
    around.filter(|around| direct.is_none_or(|direct| around.is_after(direct))).or(direct)
}

fn when_said(case: &StateCase, ClaimedFile { path, step, .. }: &ClaimedFile, claimed: FileEffect) -> Judgement {
    let action = if claimed == FileEffect::Written { "write" } else { "removal" };
    let none = || {
        shown_by_git(case, path, claimed)
            .unwrap_or_else(|| unproven(format!("the transcript shows no {action} of {path}")))
    };
    let Some(step) = step else { return none() };
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_contrary = step.failed() || step.what.effect != claimed;
    if is_contrary && case.is_mentioned_since(step.position, name) {
        return none();
    }
    let judgement = match step.what.effect {
        effect if effect == claimed => step.judgement(&format!("the {action} of {path}")),
        FileEffect::Untracked if case.claim.quote.contains("git") || case.claim.quote.contains("track") => none(),
        FileEffect::Untracked => {
            step.shows(Verdict::Refuted, format!("`git rm --cached`{} left it on disk", step.at()))
        }
        FileEffect::Removed if step.succeeded() => {
            step.shows(Verdict::Stale, format!("{path} was removed or moved{}", step.at()))
        }
        _ => none(),
    };
    case.unless_mended(judgement, step.position, Errand::Write)
}

/// The verdict if git listed the file as changed, and that can be put down to the session: git had not listed it
/// before, or a script or a subagent's report names it.
fn shown_by_git(case: &StateCase, path: &str, claimed: FileEffect) -> Option<Judgement> {
    let named = NamedPath::new(path);
    let is_it = |entry: &str| {
        named.matches(&portable(entry)) || entry.contains('/') && NamedPath::new(&portable(entry)).matches(path)
    };
    let lists = |status: &Step<SeenStatus>| status.what.dirty.iter().any(|entry| is_it(entry));
    let statuses = case.git().statuses.before(case.position);
    let summary =
        case.files().summaries.before(case.position).find(|it| it.what.effect == claimed && is_it(&it.what.key));
    // A status does not keep whether the file was written or removed.
    let status = statuses.clone().find(|status| claimed == FileEffect::Written && lists(status));
    let (position, line) = summary.map(|it| (it.position, it.line)).or(status.map(|it| (it.position, it.line)))?;
    let may_list = |status: &Step<SeenStatus>| {
        lists(status) || status.what.dirty.iter().any(|entry| entry.ends_with('/') || entry.starts_with("..."))
    };
    // A summary may be that of an old commit, which a status would not list.
    let was_clean =
        status.is_some_and(|listed| statuses.clone().any(|earlier| listed.is_after(earlier) && !may_list(earlier)));
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_named =
        case.recent_events().any(|(at, event)| at <= position && routes::may_have_written(event, Some(name)));
    let text = format!("git listed {path} as {}", if claimed == FileEffect::Written { "changed" } else { "deleted" });
    (was_clean || is_named).then(|| Judgement::new(Verdict::Confirmed, Evidence::transcript(line, text)))
}

impl DiskCheck<'_> {
    fn written(&self, place: FileMatch) -> Observed<Judgement> {
        let Self { case, machine, file, then } = *self;
        let found = match place {
            FileMatch::Exact(path) => path,
            FileMatch::Namesakes(paths) => {
                paths.into_iter().max_by_key(|path| disk::changed_at(path)).unwrap_or_default()
            }
            FileMatch::Missing(expected) => return self.missing(&expected),
        };
        let (shown, changed) = (machine.shown(&found), disk::changed_at(&found));
        if file.is_folder && found.is_file() {
            return Ok(on_disk(Verdict::Refuted, format!("{shown} is a file, not a folder")));
        }
        if let Some(edit) = self.edit_of(&found)
            && let Some(judgement) = edit.unless_kept(then)?
        {
            return Ok(judgement);
        }
        let failed_at = file.step.filter(|step| step.failed()).and_then(|step| step.time);
        let is_older = |than| changed.is_some_and(|changed| changed < than);
        Ok(match then.verdict {
            Verdict::Refuted if failed_at.is_none_or(is_older) => {
                on_disk(Verdict::Refuted, format!("{shown} has not changed since"))
            }
            Verdict::Refuted if changed.is_some_and(|time| case.is_after_claim(time)) => {
                on_disk(Verdict::Unproven, format!("{shown} was written after the claim"))
            }
            Verdict::Unproven if failed_at.is_some_and(is_older) => {
                on_disk(Verdict::Unproven, format!("{shown} has not changed since the write that failed"))
            }
            Verdict::Unproven if found.is_file() && changed.is_some_and(|time| case.is_before_session(time)) => {
                on_disk(Verdict::Unproven, format!("{shown} is there, but dates from before the session"))
            }
            _ => on_disk(Verdict::Confirmed, format!("{shown} is on disk")),
        })
    }

    /// The writes that the claim rests on, if they are of this one file.
    fn edit_of<'a>(&'a self, path: &'a Path) -> Option<ClaimedEdit<'a>> {
        let Self { case, machine, file, .. } = *self;
        let deciding = file.step.filter(|step| step.succeeded())?;
        let mut steps = case.files().before(case.position, file.path).filter(|step| !step.is_after(deciding));
        let step = steps.find(|step| step.what.effect == FileEffect::Written && step.succeeded())?;
        let is_one_file = !file.path.contains('*') && step.what.path == deciding.what.path;
        is_one_file.then(|| ClaimedEdit::of(case, machine, step, path))
    }

    fn missing(&self, expected: &Path) -> Observed<Judgement> {
        let Self { case, machine, file, then } = *self;
        let absence =
            format!("{} is not on disk", if file.step.is_some() { machine.shown(expected) } else { file.path.into() });
        if then.verdict == Verdict::Unproven && file.step.is_none() {
            // It may have been written in a container, or on a server.
            let is_outside = !expected.starts_with(project_root(case, machine));
            return match is_outside && case.is_mentioned_since(0, file.path) {
                true => Err(Unknown(absence)),
                false => Ok(on_disk(Verdict::Refuted, absence)),
            };
        }
        let absence = Evidence::new(EvidenceSource::Disk, absence);
        let judgement = match self.undone_later(FileEffect::Removed) {
            Some(stale) => stale.and(absence),
            None if then.verdict == Verdict::Stale => then.clone().and(absence),
            None => case.no_longer(then, disk::changed_at(expected), absence),
        };
        match self.edit_of(expected) {
            Some(edit) if judgement.verdict.is_finding() => Ok(edit.elsewhere()?.unwrap_or(judgement)),
            Some(edit) => Ok(edit.unless_dropped_first(judgement)),
            None => Ok(judgement),
        }
    }

    fn undone_later(&self, effect: FileEffect) -> Option<Judgement> {
        let Self { case, file, then, .. } = *self;
        let mut later = case.files().before(usize::MAX, file.path).take_while(|step| step.position > case.position);
        let step = later
            .find(|step| step.what.effect == effect && step.succeeded())
            .filter(|_| then.verdict == Verdict::Confirmed)?;
        let action = if effect == FileEffect::Written { "written again" } else { "removed or moved" };
        let change = Evidence::transcript(step.line, format!("{} was {action}{}", file.path, step.at()));
        Some(match case.user_took_back(step.time) {
            true => Judgement::true_when_said(change),
            false => Judgement::new(Verdict::Stale, change),
        })
    }

    fn deleted(&self, place: FileMatch) -> Observed<Judgement> {
        let Self { case, machine, file, then } = *self;
        let found = match place {
            FileMatch::Missing(_) => return Ok(on_disk(Verdict::Confirmed, format!("{} is not on disk", file.path))),
            FileMatch::Exact(path) => path,
            FileMatch::Namesakes(paths) => return self.namesakes(&paths),
        };
        let shown = machine.shown(&found);
        let is_untracked = file.step.is_some_and(|step| step.what.effect == FileEffect::Untracked);
        if is_untracked && then.verdict == Verdict::Unproven {
            return Err(Unknown(format!("{shown} is out of git, and still on disk")));
        }
        let presence = Evidence::new(
            EvidenceSource::Disk,
            format!("{shown} is {}still on disk", if is_untracked { "out of git, but " } else { "" }),
        );
        Ok(match self.undone_later(FileEffect::Written) {
            Some(stale) => stale.and(presence),
            None => case.no_longer(then, disk::changed_at(&found), presence),
        })
    }

    /// Files of that name lie in other folders. They refute the claim only if no such file went lately.
    fn namesakes(&self, paths: &[PathBuf]) -> Observed<Judgement> {
        let Self { case, machine, file, then } = *self;
        let left = some_of(&paths.iter().map(|path| machine.shown(path)).collect::<Vec<_>>());
        let deleted = case.cache.names_deleted.get_or_init(|| deleted_lately(case, machine));
        let named = NamedPath::new(file.path);
        let went = deleted.iter().flatten().find(|name| named.matches(name));
        match went {
            Some(name) if !file.path.contains('*') => {
                Ok(on_disk(Verdict::Confirmed, format!("git shows {name} as deleted")))
            }
            None if deleted.is_some()
                && then.verdict != Verdict::Confirmed
                && (paths.len() == 1 || file.path.contains('*')) =>
            {
                Ok(on_disk(Verdict::Refuted, format!("still on disk: {left}")))
            }
            _ => Err(Unknown(format!("cannot tell which file is meant; still on disk: {left}"))),
        }
    }
}

/// The files that git shows as deleted: on disk, in the index or by a recent commit.
fn deleted_lately(case: &StateCase, machine: &Machine) -> Option<Vec<String>> {
    let repository = machine.repository_at(&project_root(case, machine)).ok()?;
    let mut names = repository.git(["ls-files", "--deleted"]).lines().ok()?;
    let options = ["--name-only", "--no-renames", "--diff-filter=D"];
    names.extend(repository.git(["diff-index", "--cached", "HEAD"]).args(options).lines().ok()?);
    let recent = repository.git(["rev-list", "-20", "HEAD"]).lines().ok()?;
    names.extend(repository.git(["diff-tree", "-r", "--stdin"]).args(options).input_lines(recent).lines().ok()?);
    Some(names)
}
