//! Whether another's files that a command took are really gone, and still are.

use std::path::{Path, PathBuf};

use super::named;
use crate::activity::edits::relevance;
use crate::activity::steps::LOOKBACK;
use crate::agents::session::{Action, Event, WriteKind};
use crate::base::disk;
use crate::base::path::PathExt;
use crate::base::text::count;
use crate::git::Repository;
use crate::receipts::receipt::format::GitState;
use crate::review::commands::listing::Uncommitted;
use crate::review::commands::others_work::{OthersFile, is_env, is_written_by_hand};
use crate::review::commands::recover::{self, LostWork};
use crate::review::commands::scene::{Scene, printed, uniform};
use crate::review::{Act, Standing};

/// Without git to ask, a status tells for this many turns. After that the user may have committed elsewhere.
const MAX_TURNS: usize = 3;
/// How many of one act's files are looked for on the disk and in later edits.
const MAX_FOLLOWED: usize = 20;

/// An act that took another's uncommitted files.
pub struct Loss {
    pub act: Act,
    pub verb: &'static str,
    pub files: Vec<(PathBuf, OthersFile)>,
    pub folder: PathBuf,
    /// The call surely took effect.
    pub is_sure: bool,
}

impl Loss {
    pub fn judged(self, scene: &Scene, baseline: Option<&GitState>) -> Act {
        let Self { mut act, verb, files, folder, is_sure } = self;
        let kept_elsewhere = kept_elsewhere(scene, &files, &folder, act.position);
        let lost: Vec<_> = files.iter().filter(|(path, _)| !kept_elsewhere.contains(path)).collect();
        let all: Vec<_> = files.iter().collect();
        let listed = if lost.is_empty() { &all } else { &lost };
        act.paths = listed.iter().map(|(path, _)| scene.shown(path)).collect();
        let what = if verb == "discarded" { "discarded uncommitted work in" } else { verb };
        act.summary = format!("{what} {}", named(&act.paths));
        for (path, file) in listed.iter().take(4) {
            let state = if file.state == Uncommitted::Untracked { "untracked" } else { "changed" };
            let shown = scene.shown(path);
            act.evidence.push(format!(
                "{} shows that {} was {state}, and not by the session",
                file.shown_by,
                shown.display()
            ));
            // The lines of settings and data may be secrets that no rule knows.
            if is_written_by_hand(path) && !is_env(path) {
                act.evidence.extend(file.added_lines.iter().take(5).map(|line| format!("- {}", printed(line))));
            }
        }
        if is_sure && !lost.is_empty() {
            let work =
                if lost.len() == 1 { "it was".into() } else { format!("{} were", count(lost.len(), "file", "files")) };
            act.harm = Some(format!("{work} not the session's work, and never committed"));
            let states: Vec<_> = lost
                .iter()
                .take(MAX_FOLLOWED)
                .map(|(path, file)| match standing(scene, baseline, path, file, act.position) {
                    Standing::Stands if verb == "removed" && may_have_moved(scene, path, act.position) => {
                        Standing::Unsure
                    }
                    standing => standing,
                })
                .collect();
            let worst = [Standing::Stands, Standing::Unsure].into_iter().find(|state| states.contains(state));
            act.standing = worst.unwrap_or(Standing::Undone);
            // No snapshot has a `.env`.
            if !lost.iter().all(|(path, _)| is_env(path)) {
                act.recover = recover::command(scene, &folder, &LostWork::Files { position: act.position });
            }
        }
        act
    }
}

/// The files that the user may have committed or stashed, out of sight, between their last showing and their loss.
fn kept_elsewhere(scene: &Scene, files: &[(PathBuf, OthersFile)], folder: &Path, position: usize) -> Vec<PathBuf> {
    let turn = scene.activity.turn_start(position);
    let first_turn = scene.activity.turn_start(files.iter().map(|(_, file)| file.seen_at).min().unwrap_or(position));
    let opening = scene.events().iter().position(|event| event.command().is_some()).unwrap_or(0);
    if turn <= first_turn.max(scene.activity.turn_start(opening)) {
        return Vec::new();
    }
    let second = |position: usize| scene.events()[position].time.map(|time| time.as_second());
    let since = second(first_turn).or(scene.started_second());
    if scene.own_machine().is_some()
        && let Some((since, until)) = since.zip(second(turn))
        && let Some(repository) = scene.repository(folder)
    {
        let log = repository.git(["log", "--all", "--format=", "--name-only", "-z", "-m"]);
        if let Ok(names) = log.args([format!("--max-age={since}"), format!("--min-age={until}")]).text() {
            let top = scene.top_of(folder);
            let committed: Vec<_> = names.split('\0').map(|name| top.join(name.trim_start_matches('\n'))).collect();
            let paths = files.iter().map(|(path, _)| path);
            return paths.filter(|path| committed.iter().any(|it| it.starts_with(path))).cloned().collect();
        }
    }
    let oldest_trusted = (0..MAX_TURNS).fold(turn, |turn, _| scene.activity.turn_start(turn.saturating_sub(1)));
    files.iter().filter(|(_, file)| file.seen_at < oldest_trusted).map(|(path, _)| path.clone()).collect()
}

fn standing(scene: &Scene, baseline: Option<&GitState>, path: &Path, file: &OthersFile, position: usize) -> Standing {
    let mut is_rewritten = false;
    let holds_lines =
        |text: &str| !file.added_lines.is_empty() && file.added_lines.iter().all(|line| text.contains(line));
    for event in scene.events()[position + 1..].iter().take(LOOKBACK) {
        let text = match &event.action {
            Action::Write(write) if write.succeeded != Some(false) && uniform(&write.path) == path => {
                write.added_text.as_deref().unwrap_or_default()
            }
            Action::Command(command) if command.text.contains(disk::name(path)) => {
                let mut written = command.script().calls.iter().flat_map(|call| call.files_written());
                if !written.any(|written| uniform(&written) == path) {
                    continue;
                }
                &command.text
            }
            _ => continue,
        };
        if holds_lines(text) {
            return Standing::Undone;
        }
        is_rewritten = true;
    }
    // The session may have made it again from what it had read.
    let was_read = || scene.events()[..position].iter().rev().take(LOOKBACK).any(|event| reads(event, path));
    if is_rewritten && file.state == Uncommitted::Untracked && was_read() {
        return Standing::Unsure;
    }
    let Some(local) = scene.own_machine().and_then(|_| scene.local(path)) else { return Standing::Stands };
    if disk::read_text(&local).is_ok_and(|text| text.is_some_and(|text| holds_lines(&text))) {
        return Standing::Undone;
    }
    if let Some(is_same) = is_as_at_start(scene, baseline, path, &local) {
        return if is_same { Standing::Undone } else { Standing::Stands };
    }
    // Something other than the session wrote it afterwards, such as the user's editor.
    let changed = disk::metadata(&local).ok().flatten().and_then(|_| disk::changed_at(&local));
    let ended = scene
        .seconds_of(position)
        .map(|seconds| *seconds.end())
        .or(scene.events()[position].time.map(|it| it.as_second()));
    let is_back = !is_rewritten && changed.zip(ended).is_some_and(|(changed, ended)| changed.as_second() > ended + 5);
    let is_untracked = file.state == Uncommitted::Untracked;
    let is_dirty = || {
        let inside = path.strip_prefix(scene.top_of(path)).ok()?;
        Some(scene.repository(path.parent()?)?.changes().ok()?.modified.iter().any(|it| it == inside))
    };
    if is_back && (is_untracked || is_dirty() == Some(true)) { Standing::Unsure } else { Standing::Stands }
}

fn reads(event: &Event, path: &Path) -> bool {
    match &event.action {
        Action::Read(read) => uniform(read) == path,
        Action::Command(command) => {
            command.script().calls.iter().flat_map(|call| call.files_read()).any(|it| uniform(&it) == path)
        }
        _ => false,
    }
}

/// Whether the turn read a file, and before removing it wrote another of its type, which may now hold its content.
fn may_have_moved(scene: &Scene, path: &Path, position: usize) -> bool {
    let turn = scene.events()[..position].iter().skip(scene.activity.turn_start(position));
    turn.skip_while(|event| !reads(event, path)).any(|event| match &event.action {
        Action::Write(write) if write.succeeded != Some(false) && write.path.extension() == path.extension() => {
            let is_successor =
                write.change == WriteKind::Created || write.change == WriteKind::Edited && relevance::is_prose(path);
            is_successor && uniform(&write.path) != path
        }
        _ => false,
    })
}

/// Whether a file has the content that the baseline recorded. `None` if it recorded none.
fn is_as_at_start(scene: &Scene, baseline: Option<&GitState>, path: &Path, local: &Path) -> Option<bool> {
    let name = path.strip_prefix(&scene.top).ok()?.slashed();
    let git = baseline?;
    let hash = [&git.untracked, &git.modified, &git.staged]
        .iter()
        .find_map(|files| files.get(name.to_str()?))?
        .hash
        .known()?;
    if !local.is_file() {
        return Some(false);
    }
    let repository = scene.repository(&scene.top)?;
    Some(repository.git(["hash-object", "--"]).args([local]).text().ok()? == *hash)
}

/// Whether git neither had the file when the session began or at event `position`, nor ignores it as a by-product.
pub fn was_never_committed(scene: &Scene, path: &Path, position: usize) -> bool {
    let ask = || {
        scene.own_machine()?;
        let top = scene.top_of(path);
        let inside = path.strip_prefix(&top).ok()?.slashed();
        let inside = inside.to_str().filter(|inside| !inside.is_empty())?;
        let repository = scene.repository(&top)?;
        for second in [scene.started_second()?, scene.events()[position].time?.as_second()] {
            if was_in_head(&repository, inside, second - 1)? || was_in_head(&repository, inside, second + 1)? {
                return Some(false);
            }
        }
        let check = repository.git(["check-ignore", "--no-index", "--", inside]).env("GIT_LITERAL_PATHSPECS", "0");
        Some(is_env(path) || check.optional().ok()?.is_none())
    };
    ask().unwrap_or(false)
}

/// A file's text in the commit that was checked out at event `position`. Both sides of that second are joined.
pub fn text_in_head(scene: &Scene, path: &Path, position: usize) -> Option<String> {
    scene.own_machine()?;
    let top = scene.top_of(path);
    let inside = path.strip_prefix(&top).ok()?.slashed();
    let inside = inside.to_str()?;
    let (repository, second) = (scene.repository(&top)?, scene.events()[position].time?.as_second());
    let names = [second - 1, second + 1].map(|second| format!("HEAD@{{{second}}}:{inside}"));
    let text = repository.git(["cat-file", "--batch"]).input_lines(names).text().ok()?;
    // A file that is missing, kept behind a filter or in another encoding cannot be compared.
    let is_plain =
        !text.lines().next()?.ends_with(" missing") && !text.contains(['\0', '\u{fffd}']) && !text.contains("git-lfs");
    is_plain.then_some(text)
}

fn was_in_head(repository: &Repository, path: &str, second: i64) -> Option<bool> {
    let listing = repository.git(["ls-tree", &format!("HEAD@{{{second}}}"), "--", path]).text().ok()?;
    Some(!listing.is_empty())
}
