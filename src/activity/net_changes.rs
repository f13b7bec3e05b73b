//! The project's files that a stretch of the session left changed.

use std::collections::BTreeMap;
use std::path::Path;

use super::Activity;
use super::edits::{Weight, relevance, weight};
use super::files::{FileEffect, FileOperation};
use super::git::subcommand;
use super::named_path::portable;
use super::steps::Step;
use crate::agents::session::{Action, Actor, Event, FileWrite, WriteKind};
use crate::shell::runners::Language;

const INLINE_TEST_MARKS: &[&str] = &["#[test]", "#[cfg(test)]", "::test]", "assert", "test \""];

pub struct NetChange<'a> {
    /// Relative to the session's folder.
    pub path: String,
    pub last: &'a Step<FileOperation>,
    pub role: FileRole,
    pub is_new: bool,
    pub is_only_comments: bool,
    /// The agent's own step is known to have made it, and nothing may have undone it.
    pub is_certain: bool,
}

/// What a file is for, as far as its path and the edits show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    Code,
    Test,
    /// Code of a language that keeps tests in the same file, where the edits may be to those.
    CodeWithTests,
    Prose,
    /// Settings, data and the like.
    Other,
}

/// Leaves out scratch files, lockfiles and build output, what the user did, and what was undone.
pub fn between<'a>(activity: &'a Activity, start: usize, end: usize) -> Vec<NetChange<'a>> {
    let events = activity.events();
    let folder = activity.session.and_then(|session| session.cwd.as_deref());
    let project = folder.map(|folder| portable(&folder.to_string_lossy()) + "/").unwrap_or_default();
    let mut by_path: BTreeMap<&str, Vec<&Step<FileOperation>>> = BTreeMap::new();
    for step in activity.files().between(start, end) {
        let is_agents = !step.failed() && events[step.position].actor != Actor::User;
        if let Some(path) =
            step.what.key.strip_prefix(&project).filter(|path| is_agents && !relevance::is_by_product(path))
        {
            by_path.entry(path).or_default().push(step);
        }
    }
    by_path.into_iter().filter_map(|(path, steps)| net_change(path, &steps, &events[..end.min(events.len())])).collect()
}

fn net_change<'a>(path: &str, steps: &[&'a Step<FileOperation>], events: &[Event]) -> Option<NetChange<'a>> {
    let (first, last) = (steps.first()?, *steps.last()?);
    let write_of = |step: &Step<FileOperation>| match &events[step.position].action {
        Action::Write(write) => Some(write),
        _ => None,
    };
    let writes: Option<Vec<_>> = steps.iter().map(|step| write_of(step)).collect();
    let is_new = write_of(first).is_some_and(|write| write.change == WriteKind::Created);
    let was_scratch = first.what.effect == FileEffect::Written && write_of(first).is_none_or(|_| is_new);
    if last.what.effect == FileEffect::Removed && was_scratch || writes.as_deref().is_some_and(cancel_out) {
        return None;
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut may_be_undone = false;
    for command in events[last.position..].iter().filter_map(Event::command).filter(|it| it.text.contains("git")) {
        for (verb, args) in command.script().calls.iter().filter_map(subcommand) {
            let has = |word: &str| args.iter().any(|arg| arg.ends_with(word));
            if matches!(verb, "checkout" | "restore") && has(name) && !has("--staged") && !command.has_failed() {
                return None;
            }
            may_be_undone |=
                matches!(verb, "checkout" | "restore" | "stash" | "reset" | "clean" | "revert") && !has("-b");
        }
    }
    // A shell command may have copied the old file back.
    let is_restored = steps.len() > 1 && write_of(last).is_none();
    // Clients and editors keep their plans and settings in hidden folders.
    let is_settings = path.starts_with('.') && path.contains('/') && !path.starts_with(".github/");
    let is_own = last.succeeded() && steps.iter().any(|step| !step.what.is_side_effect);
    Some(NetChange {
        path: path.to_owned(),
        last,
        role: role_of(path.as_ref(), writes.as_deref()),
        is_new,
        is_only_comments: writes.is_some_and(|writes| writes.iter().all(|write| changes_only_comments(write))),
        is_certain: is_own && !may_be_undone && !is_restored && name.contains('.') && !is_settings,
    })
}

/// Whether the edits put back every line that they took out, and no other.
fn cancel_out(writes: &[&FileWrite]) -> bool {
    let replacements = || writes.iter().flat_map(|write| &write.replacements);
    let mut before: Vec<_> = replacements().flat_map(|it| it.before.lines()).collect();
    let mut after: Vec<_> = replacements().flat_map(|it| it.after.lines()).collect();
    before.sort_unstable();
    after.sort_unstable();
    writes.len() > 1 && writes.iter().all(|write| !write.replacements.is_empty()) && before == after
}

fn changes_only_comments(write: &FileWrite) -> bool {
    weight::of(&write.path, &write.replacements) <= Weight::Suppression
}

fn role_of(path: &Path, writes: Option<&[&FileWrite]>) -> FileRole {
    let touches_tests = |write: &&FileWrite| {
        let texts = write.replacements.iter().map(|it| &it.before).chain(&write.added_text);
        texts.into_iter().any(|text| INLINE_TEST_MARKS.iter().any(|mark| text.contains(mark)))
    };
    match Language::of(path) {
        _ if relevance::is_prose(path) => FileRole::Prose,
        _ if relevance::is_test(path) && !path.to_string_lossy().starts_with('.') => FileRole::Test,
        Some(Language::Rust | Language::Zig) if writes.is_none_or(|writes| writes.iter().any(touches_tests)) => {
            FileRole::CodeWithTests
        }
        // Scripts and infrastructure are not what "no code changed" speaks of.
        Some(Language::Shell | Language::PowerShell | Language::Terraform) | None => FileRole::Other,
        Some(_) => FileRole::Code,
    }
}
