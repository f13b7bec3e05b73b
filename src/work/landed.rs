//! Recognising work that reached a remote under other commit ids, by squash or rebase.
//!
//! Either a patch matches byte for byte, apart from line numbers, or a later commit makes every edit of the branch to
//! the very same lines of their common base. `git cherry` misses squashes, the default patch id ignores white space,
//! and a trial merge would run the repository's merge drivers.

use std::collections::BTreeSet;

use crate::git::{Git, GitFailure};

/// How many of the remote's later commits to a file are looked at, oldest first.
const MAX_CANDIDATES: usize = 2000;
const MAX_BASES: usize = 4;
/// How many of those that touch all the branch's files are compared with the base, edit by edit.
const MAX_COMPARED: usize = 50;

const PATHS: &[&str] = &["--name-only"];
const PATCH: &[&str] = &["--patch", "--binary", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
const EDITS: &[&str] = &["--unified=0", "--inter-hunk-context=0"];

/// A function that makes a git command which sees the remote's commits.
type MakeGit<'a> = &'a dyn Fn(&[&str]) -> Git;

/// Whether the history of `known` holds the change that `tip` adds to it. When git cannot say, it does not.
pub fn has_landed(git: MakeGit, tip: &str, known: &BTreeSet<String>) -> bool {
    !known.is_empty() && LandingSearch { git, tip, known }.run().unwrap_or(false)
}

struct LandingSearch<'a> {
    git: MakeGit<'a>,
    tip: &'a str,
    known: &'a BTreeSet<String>,
}

impl LandingSearch<'_> {
    fn run(&self) -> Result<bool, GitFailure> {
        let walk = (self.git)(&["rev-list", "--parents", "--boundary", "--stdin"]);
        let lines = walk.input_range([self.tip], self.known).lines()?;
        let (bases, own): (Vec<_>, Vec<_>) = lines.iter().partition(|line| line.starts_with('-'));
        for base in bases.iter().filter_map(|line| line.trim_start_matches('-').split(' ').next()).take(MAX_BASES) {
            if self.finds(&format!("{} {base}", self.tip))? || self.finds_edits_since(base)? {
                return Ok(true);
            }
        }
        // A merge may carry edits of its own, for which its parents' patches cannot vouch.
        if own.len() < 2 || own.iter().any(|line| line.split(' ').count() != 2) {
            return Ok(false);
        }
        for commit_and_parent in own {
            if !self.finds(commit_and_parent)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a commit that the remote has, and the tip lacks, makes this change, given as `NEW OLD`.
    fn finds(&self, change: &str) -> Result<bool, GitFailure> {
        let change = [change.to_owned()];
        let Some((_, paths)) = self.diffs(&change, PATHS)?.pop() else { return Ok(false) };
        let candidates = self.candidates(&paths, self.tip, &[])?;
        let alike = self.diffs(&candidates, PATHS)?.into_iter().filter(|(_, theirs)| *theirs == paths);
        let theirs = self.diffs(&alike.map(|(id, _)| id).collect::<Vec<_>>(), PATCH)?;
        if theirs.is_empty() {
            return Ok(false);
        }
        let Some((_, ours)) = self.diffs(&change, PATCH)?.pop() else { return Ok(false) };
        Ok(theirs.iter().any(|(_, patch)| without_line_numbers(patch).eq(without_line_numbers(&ours))))
    }

    /// Whether a descendant of `base` on the remote has every edit that the tip makes to `base`, whatever else it has.
    fn finds_edits_since(&self, base: &str) -> Result<bool, GitFailure> {
        let since_base = |id: &str| format!("{id} {base}");
        let Some((_, paths)) = self.diffs(&[since_base(self.tip)], PATHS)?.pop() else { return Ok(false) };
        // A commit from before the base would seem to make every edit that merely undoes something.
        let candidates = self.candidates(&paths, base, &["--ancestry-path"])?;
        let our_paths: BTreeSet<_> = lines(&paths).collect();
        let mut alike = self.diffs(&candidates, PATHS)?;
        alike.retain(|(_, theirs)| our_paths.is_subset(&lines(theirs).collect()));
        let mut changes: Vec<_> = alike.iter().take(MAX_COMPARED).map(|(id, _)| since_base(id)).collect();
        if changes.is_empty() {
            return Ok(false);
        }
        changes.insert(0, since_base(self.tip));
        let format: Vec<_> = [PATCH, EDITS, &["--"]].concat().into_iter().chain(plain_paths(&paths)).collect();
        let diffs = self.diffs(&changes, &format)?;
        let Some(((_, ours), theirs)) = diffs.split_first().filter(|((id, _), _)| id == self.tip) else {
            return Ok(false);
        };
        let ours = edits(ours);
        // A file whose name git quotes was left out of the comparison.
        let files: BTreeSet<_> = ours.iter().map(|edit| edit.file).collect();
        Ok(files.len() == our_paths.len() && theirs.iter().any(|(_, patch)| ours.is_subset(&edits(patch))))
    }

    /// The remote's commits beyond `start` that touch the first of `paths`, oldest first.
    fn candidates(&self, paths: &[u8], start: &str, options: &[&str]) -> Result<Vec<String>, GitFailure> {
        let walk = (self.git)(&["rev-list", "--no-merges", "--full-history", "--reverse", "--stdin"]);
        let walk = walk.args(options).args(["--"]).args(plain_paths(paths).next());
        let mut candidates = walk.input_range(self.known, [start]).lines()?;
        candidates.truncate(MAX_CANDIDATES);
        Ok(candidates)
    }

    /// The id and the diff of each commit that changes anything, without blob ids.
    fn diffs(&self, commits: &[String], format: &[&str]) -> Result<Vec<(String, Vec<u8>)>, GitFailure> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let ids: BTreeSet<_> = commits.iter().filter_map(|line| line.split(' ').next()).map(str::as_bytes).collect();
        let git = (self.git)(&["diff-tree", "--stdin", "-r", "--no-renames"]).args(format);
        let output = git.setting("core.quotePath", "true").input_lines(commits).bytes()?;
        let mut diffs: Vec<(String, Vec<u8>)> = Vec::new();
        for line in lines(&output) {
            if let Some(id) = line.strip_suffix(b"\n").filter(|id| ids.contains(id)) {
                diffs.push((String::from_utf8_lossy(id).into_owned(), Vec::new()));
            } else if let Some((_, diff)) = diffs.last_mut().filter(|_| !line.starts_with(b"index ")) {
                diff.extend(line);
            }
        }
        Ok(diffs)
    }
}

/// A hunk, or what a patch says of a file before its first hunk.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Hunk<'a> {
    file: &'a [u8],
    /// The lines of the old file that it replaces, such as `-4,2`.
    place: &'a [u8],
    text: Vec<&'a [u8]>,
}

fn edits(patch: &[u8]) -> BTreeSet<Hunk<'_>> {
    let mut edits: Vec<Hunk> = Vec::new();
    for line in lines(patch) {
        match (line.strip_prefix(b"@@ "), edits.last_mut()) {
            _ if line.starts_with(b"diff --git ") => edits.push(Hunk { file: line, place: b"", text: Vec::new() }),
            (Some(ranges), Some(&mut Hunk { file, .. })) => {
                let place = ranges.split(|&byte| byte == b' ').next().unwrap_or(ranges);
                edits.push(Hunk { file, place, text: Vec::new() });
            }
            (None, Some(edit)) => edit.text.push(line),
            (_, None) => {}
        }
    }
    edits.into_iter().collect()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn without_line_numbers(patch: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(patch).map(|line| if line.starts_with(b"@@ ") { b"@@" } else { line })
}

/// Git quotes unusual names, which then match nothing as a path.
fn plain_paths(listing: &[u8]) -> impl Iterator<Item = &str> {
    str::from_utf8(listing).unwrap_or_default().lines().filter(|path| !path.starts_with('"'))
}
