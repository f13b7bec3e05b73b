//! The receipts that two published shell recipes write. They hold far less than ours, and are compared by that.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::comparison::{Comparison, DiffVerdict, DifferenceKind, paired};
use super::environment::is_noise;
use crate::base::text::{count, short_id};
use crate::receipts::receipt::format::Receipt;

const RUN_RECEIPT: &str = "agent-run-receipt/v1";

/// A receipt that another tool wrote. `None` stands for what a format does not hold.
#[derive(Clone, Default)]
pub struct ForeignReceipt {
    commit: Option<String>,
    branch: Option<String>,
    is_dirty: Option<bool>,
    /// As `git status` counts them, a new folder as one.
    dirty_count: Option<u64>,
    dirty_paths: Option<BTreeSet<String>>,
    variables: Option<BTreeSet<String>>,
    /// The SHA-256 of some files.
    hashes: BTreeMap<String, String>,
    /// Whether `hashes` is of a list of files to watch, so that a file which it lacks was not there.
    has_watch_list: bool,
}

impl ForeignReceipt {
    pub fn parse(value: &Value) -> Option<Self> {
        let text = |field: &str| value[field].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let texts = |field: &str| Some(value[field].as_array()?.iter().filter_map(Value::as_str));
        let commit = |field| text(field).filter(|id| id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        if value["schema"] == RUN_RECEIPT {
            let watched = value["watched_files"].as_array().into_iter().flatten();
            let hash = |file: &Value| Some((file["path"].as_str()?.to_owned(), file["sha256"].as_str()?.to_owned()));
            let dirty_count = value["dirty_path_count"].as_u64();
            return Some(Self {
                commit: commit("git_sha"),
                branch: text("git_branch"),
                is_dirty: dirty_count.map(|paths| paths > 0),
                dirty_count,
                dirty_paths: None,
                variables: texts("env_names").map(|names| names.map(str::to_owned).collect()),
                hashes: watched.filter_map(hash).collect(),
                has_watch_list: true,
            });
        }
        let is_ship_check = value.get("schema").is_none() && value.get("head").is_some();
        let listed = texts("porcelain").filter(|_| is_ship_check)?.filter_map(porcelain_path);
        let paths: BTreeSet<_> = listed.chain(texts("untracked").into_iter().flatten()).map(str::to_owned).collect();
        Some(Self {
            commit: commit("head"),
            branch: text("branch"),
            is_dirty: Some(value["dirty"] == true || !paths.is_empty()),
            dirty_paths: Some(paths),
            ..Self::default()
        })
    }

    pub(super) fn of_receipt(receipt: &Receipt) -> Self {
        let git = receipt.git();
        let lockfiles = receipt.inputs.known().into_iter().flat_map(|inputs| &inputs.lockfiles);
        Self {
            commit: git.and_then(|git| git.commit.clone()),
            branch: git.and_then(|git| git.branch.clone()),
            is_dirty: git.map(|git| !git.is_clean()),
            dirty_paths: git.map(|git| git.uncommitted().into_keys().map(str::to_owned).collect()),
            variables: receipt.environment.known().map(|variables| variables.keys().cloned().collect()),
            hashes: lockfiles.filter_map(|(path, hash)| Some((path.clone(), hash.known()?.clone()))).collect(),
            ..Self::default()
        }
    }
}

/// A recipe that trims its output loses the space that opens the first line.
fn porcelain_path(line: &str) -> Option<&str> {
    let (_, path) = line.trim_start().split_once(' ')?;
    Some(path.rsplit(" -> ").next()?.trim_start().trim_matches('"'))
}

pub fn compare(receipts: [ForeignReceipt; 2], found: &mut Comparison) -> DiffVerdict {
    let [a, b] = &receipts;
    found.note("other tools' receipts", "they hold no tools, values of variables or ignored files");
    match [&a.commit, &b.commit] {
        [Some(a), Some(b)] if a.starts_with(b) || b.starts_with(a) => {}
        [Some(a), Some(b)] => {
            found.differ(DifferenceKind::Commit, "commit", &format!("{} → {}", short_id(a), short_id(b)))
        }
        _ => found.gap("commit", "a receipt names none"),
    }
    if let (Some(a), Some(b)) = (&a.branch, &b.branch)
        && a != b
    {
        found.note("branch", &format!("{a} → {b}"));
    }
    for (path, hashes) in paired([&a.hashes, &b.hashes]) {
        match hashes {
            [Some(a), Some(b)] if a != b => found.differ(DifferenceKind::Input, path, "other content"),
            _ if a.has_watch_list && b.has_watch_list => found.compare_presence(DifferenceKind::Input, path, hashes),
            _ => {}
        }
    }
    uncommitted([a, b], found);
    if let (Some(a), Some(b)) = (&a.variables, &b.variables) {
        variables([a, b], found);
    }
    match [a.is_dirty, b.is_dirty] {
        [Some(true), Some(false)] if found.has(DifferenceKind::Commit, "commit") => DiffVerdict::CandidateSuccess,
        _ if !found.differences.is_empty() => DiffVerdict::NewExperiment,
        _ if !found.not_comparable.is_empty() => DiffVerdict::Anecdote,
        _ => DiffVerdict::Replay,
    }
}

fn uncommitted([a, b]: [&ForeignReceipt; 2], found: &mut Comparison) {
    const NAME: &str = "uncommitted work";
    if let (Some(first), Some(second)) = (&a.dirty_paths, &b.dirty_paths) {
        // Git lists a new folder as one entry, and writes odd names with escapes.
        let covers = |paths: &BTreeSet<String>, path: &str| {
            let is_inside = |folder: &str, file: &str| folder.ends_with('/') && file.starts_with(folder);
            let is_odd = |path: &str| path.contains('\\') || !path.is_ascii();
            paths.contains(path)
                || paths.iter().any(|it| is_inside(it, path) || is_inside(path, it) || is_odd(it) && is_odd(path))
        };
        for path in first.symmetric_difference(second).filter(|path| !covers(first, path) || !covers(second, path)) {
            if !found.has(DifferenceKind::Input, path) {
                let change = if first.contains(path) { "uncommitted in A" } else { "uncommitted in B" };
                found.differ(DifferenceKind::File, path, change);
            }
        }
    } else if let (Some(first), Some(second)) = (a.dirty_count, b.dirty_count) {
        let paths = |number: u64| Some(count(number.try_into().unwrap_or(usize::MAX), "path", "paths"));
        found.compare(DifferenceKind::Commit, NAME, [paths(first), paths(second)]);
    } else if let (Some(first), Some(second)) = (a.is_dirty, b.is_dirty) {
        found.compare_presence(DifferenceKind::Commit, NAME, [first.then_some(()), second.then_some(())]);
    }
    match [a.is_dirty, b.is_dirty] {
        [Some(true), Some(true)] => found.gap(NAME, "a receipt does not hold the content of changed files"),
        [None, _] | [_, None] => found.gap(NAME, "a receipt does not say"),
        _ => {}
    }
}

/// One recipe takes the later lines of a multi-line value, such as a PEM key, for names. Those are never shown.
fn variables(names: [&BTreeSet<String>; 2], found: &mut Comparison) {
    let looks_like_name = |name: &str| {
        let is_word = |word: &str| {
            let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
            word.len() <= 16
                && (stem.bytes().all(|c| c.is_ascii_uppercase())
                    || name.contains('_') && stem.bytes().all(|c| c.is_ascii_lowercase()))
        };
        name.split('_').all(is_word)
    };
    let changed = names[0].symmetric_difference(names[1]).filter(|name| !is_noise(name));
    let (shown, hidden): (Vec<_>, Vec<_>) = changed.partition(|name| looks_like_name(name));
    for name in shown {
        found.compare_presence(DifferenceKind::Variable, name, names.map(|names| names.get(name)));
    }
    if !hidden.is_empty() {
        let entries = count(hidden.len(), "entry", "entries");
        found.gap("env_names", &format!("{entries} on one side may be lines of a secret, and so are not shown"));
    }
}
