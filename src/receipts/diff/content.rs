//! Compares the files of two receipts: those that git sees, and the inputs that it does not.

use std::collections::HashSet;

use super::comparison::{Comparison, DifferenceKind, paired};
use crate::base::text::{count, short_id};
use crate::git::Repository;
use crate::receipts::receipt::format::{Cache, Fact, FileVersion, GitState, Inputs};
use crate::receipts::receipt::{ChangedFiles, changed_files};

pub fn git(facts: [&Fact<Option<GitState>>; 2], repository: Option<&Repository>, found: &mut Comparison) {
    let states = match found.both("the content", facts) {
        Some([Some(a), Some(b)]) => [a, b],
        Some(_) => return found.gap("the content", "a receipt was taken outside a git repository"),
        None => return,
    };
    let [a, b] = states;
    if a.commit != b.commit {
        let shown = |state: &GitState| match &state.commit {
            Some(commit) => format!("{} {}", short_id(commit), state.subject.as_deref().unwrap_or_default()),
            None => "no commit".to_owned(),
        };
        let suffix = if a.has_content_of(b) { " (the content is the same)" } else { "" };
        found.differ(DifferenceKind::Commit, "commit", &format!("{} → {}{suffix}", shown(a), shown(b)));
    }
    if a.branch != b.branch {
        let [a, b] = states.map(|state| state.branch.as_deref().unwrap_or("detached"));
        found.note("branch", &format!("{a} → {b}"));
    }
    let changed = changed_files(states, repository);
    if a.commit != b.commit && !changed.is_complete {
        found.note("files", "run this in a clone that has both commits to see each file that differs");
    }
    files(states, &changed, found);
}

pub fn files(states: [&GitState; 2], changed: &ChangedFiles, found: &mut Comparison) {
    for (path, versions) in &changed.files {
        found.differ(DifferenceKind::File, path, file_change(path, states, versions));
    }
    let ids = found.both("the content", states.map(|state| &state.content_id));
    if ids.is_some_and(|[a, b]| a != b)
        && found.differences.iter().all(|it| !matches!(it.kind, DifferenceKind::File | DifferenceKind::Commit))
    {
        found.differ(DifferenceKind::File, ".", "the content differs, in files that the receipts do not name");
    }
}

fn file_change(path: &str, states: [&GitState; 2], versions: &[Option<FileVersion>; 2]) -> &'static str {
    let is_there = |side: usize| match &versions[side] {
        Some(version) => version.hash.known().is_some_and(|hash| !hash.is_empty()),
        None => !states[1 - side].untracked.contains_key(path),
    };
    match versions {
        _ if !is_there(0) => "only in B",
        _ if !is_there(1) => "only in A",
        [Some(a), Some(b)] if a.hash == b.hash => "another mode",
        [None, _] => "uncommitted changes in B",
        [_, None] => "uncommitted changes in A",
        _ => "other content",
    }
}

pub fn inputs(facts: [&Fact<Inputs>; 2], found: &mut Comparison) {
    let Some(inputs) = found.both("the inputs", facts) else { return };
    // Each path is listed once.
    let mut named: HashSet<_> = found.differences.iter().map(|difference| difference.name.clone()).collect();
    for (path, hashes) in paired(inputs.map(|inputs| &inputs.lockfiles)) {
        let change = match hashes {
            [Some(a), Some(b)] if found.both(path, [a, b]).is_none_or(|[a, b]| a == b) => continue,
            [Some(_), Some(_)] => "other content",
            [Some(_), None] => "only in A",
            [None, _] => "only in B",
        };
        found.differences.retain(|difference| difference.kind != DifferenceKind::File || difference.name != path);
        found.differ(DifferenceKind::Lockfile, path, change);
        named.insert(path.to_owned());
    }
    let watches_alike = inputs[0].watch == inputs[1].watch;
    if !watches_alike {
        found.note("--watch", "the patterns differ, so only the files that both watched are compared");
    }
    let watched = paired(inputs.map(|inputs| &inputs.watched));
    let watched = watched.filter(|(_, digests)| watches_alike || digests.iter().all(Option::is_some));
    for (path, digests) in watched.chain(paired(inputs.map(|inputs| &inputs.ignored))) {
        let is_lockfile = inputs.iter().all(|inputs| inputs.lockfiles.contains_key(path));
        if is_lockfile || !named.insert(path.to_owned()) {
            continue;
        }
        match digests {
            [Some(a), Some(b)] => {
                let digests = found.both(path, [a, b]);
                digests
                    .into_iter()
                    .for_each(|both| found.compare_digests(DifferenceKind::Input, path, both, "other content"));
            }
            _ => found.compare_presence(DifferenceKind::Input, path, digests),
        }
    }
    for (path, caches) in paired(inputs.map(|inputs| &inputs.caches)).filter(|(path, _)| !named.contains(*path)) {
        cache(path, caches, found);
    }
}

fn cache(path: &str, caches: [Option<&Cache>; 2], found: &mut Comparison) {
    let size = |cache: &Cache| match cache.is_partial {
        true => "too many files to count".to_owned(),
        false => format!("{}, {} bytes", count(cache.files.try_into().unwrap_or(0), "file", "files"), cache.bytes),
    };
    let sizes = caches.map(|cache| cache.map(size));
    match (caches.iter().flatten().all(|cache| cache.is_generated), sizes[0] == sizes[1]) {
        (true, true) => {}
        (true, false) => {
            let [a, b] = sizes.map(|size| size.unwrap_or_else(|| "absent".to_owned()));
            found.note(path, &format!("generated: {a} → {b}"));
        }
        (false, true) => found.note(path, "too large to compare by content, unless both receipts --watch it"),
        (false, false) => found.compare(DifferenceKind::Input, path, sizes),
    }
}
