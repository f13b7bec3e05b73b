//! Recognising work that reached a remote under other commit ids, by squash or rebase.
//!
//! Either a patch matches byte for byte, apart from line numbers, or a later commit makes every edit of the branch to
//! the very same lines of their common base. `git cherry` misses squashes, the default patch id ignores white space,
//! and a trial merge would run the repository's merge drivers.
//!
//! All branches are judged together, so that the number of git processes does not grow with them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::git::patches::{self, FileChange, MakeGit, Patches, TreeChange};
use crate::git::{Ancestry, CommitGraph, GitFailure, Repository};

/// How many of the remote's later commits to a file are looked at, oldest first.
const MAX_CANDIDATES: usize = 2000;
const MAX_BASES: usize = 4;
/// How many of those that touch all the branch's files are compared with the base, edit by edit.
const MAX_COMPARED: usize = 50;
/// With more paths than this, git is quicker to compare whole commits than to match each path.
const MAX_PATHS: usize = 32;
/// As many ids as fit on a command line on every system.
const MAX_ARGUMENTS: usize = 480;
const CONTEXT_LINES: usize = 3;

/// Whether the history of `known` holds the change that `tip` adds to it. When git cannot say, it does not.
pub fn has_landed(repository: &Repository, git: MakeGit, tip: &str, known: &BTreeSet<String>) -> bool {
    !among(repository, git, &[tip], known).is_empty()
}

/// Those of `tips` that [`has_landed`].
pub fn among<'t>(
    repository: &Repository,
    git: MakeGit,
    tips: &[&'t str],
    known: &BTreeSet<String>,
) -> HashSet<&'t str> {
    if tips.is_empty() || known.is_empty() {
        return HashSet::new();
    }
    search(repository, git, tips, known).unwrap_or_default()
}

/// Two commits, as `(new, old)`.
type Span<'a> = (&'a str, &'a str);

/// What a tip adds to the remote's history.
struct Branch<'a> {
    /// The remote's commits that it builds on, newest first.
    bases: Vec<&'a str>,
    /// From each of the first bases to the tip: what a squash would hold.
    wholes: Vec<Span<'a>>,
    /// Each commit, if a rebase could have taken them one by one.
    steps: Vec<Span<'a>>,
}

/// The remote's commits since the oldest base.
struct RemoteHistory {
    graph: CommitGraph,
    ancestry: Ancestry,
    /// What each one changes, by its position in the graph.
    changes: HashMap<usize, TreeChange>,
    /// The positions of those that touch a path, oldest first.
    by_path: HashMap<PathBuf, Vec<usize>>,
}

fn search<'t>(
    repository: &Repository,
    git: MakeGit,
    tips: &[&'t str],
    known: &BTreeSet<String>,
) -> Result<HashSet<&'t str>, GitFailure> {
    let own = CommitGraph::read(git(&["rev-list"]), tips, known)?;
    let branches: Vec<_> = tips.iter().map(|&tip| (tip, Branch::of(&own, tip))).collect();
    let spans = branches.iter().flat_map(|(_, branch)| branch.wholes.iter().chain(&branch.steps).copied());
    let spans = Vec::from_iter(spans.collect::<BTreeSet<_>>());
    let ours: HashMap<_, _> = spans.iter().copied().zip(patches::tree_changes(git, &spans)?).collect();
    let paths: BTreeSet<_> = ours.values().filter_map(|change| change.keys().next().map(PathBuf::as_path)).collect();
    if paths.is_empty() {
        return Ok(HashSet::new());
    }
    let remote = RemoteHistory::read(git, known, &own, &paths)?;

    // First as whole patches. A branch has landed if, for one of its ways, each change has a twin.
    let mut ways = Vec::new();
    for (tip, branch) in &branches {
        for way in branch.wholes.chunks(1).chain([branch.steps.as_slice()]).filter(|way| !way.is_empty()) {
            let with_rivals = |span| {
                let rivals = remote.with_same_files(&ours[span], &branch.bases);
                (!rivals.is_empty()).then(|| (&ours[span], rivals))
            };
            ways.extend(way.iter().map(with_rivals).collect::<Option<Vec<_>>>().map(|way| (*tip, way)));
        }
    }
    let compared = ways
        .iter()
        .flat_map(|(_, way)| way)
        .flat_map(|(ours, rivals)| rivals.iter().flat_map(|theirs| ours.values().zip(theirs.values())));
    let found = patches::patches(repository, git, differing(compared), CONTEXT_LINES)?;
    let is_twin = |ours: &TreeChange, theirs: &TreeChange| {
        ours.values().zip(theirs.values()).all(|(ours, theirs)| is_same_patch(&found, ours, theirs))
    };
    ways.retain(|(_, way)| way.iter().all(|(ours, rivals)| rivals.iter().any(|theirs| is_twin(ours, theirs))));
    let mut landed: HashSet<_> = ways.iter().map(|(tip, _)| *tip).collect();

    // Then edit by edit, against what later commits have made of the same base.
    let mut trials = Vec::new();
    for (tip, branch) in branches.iter().filter(|(tip, _)| !landed.contains(tip)) {
        for span @ (_, base) in &branch.wholes {
            trials.extend(remote.later_versions(&ours[span], base).into_iter().map(|files| (*tip, files)));
        }
    }
    let compared = trials.iter().flat_map(|(_, files)| files).map(|(ours, theirs)| (*ours, theirs));
    let found = patches::patches(repository, git, differing(compared), 0)?;
    trials.retain(|(_, files)| files.iter().all(|(ours, theirs)| has_every_edit(&found, ours, theirs)));
    landed.extend(trials.iter().map(|(tip, _)| *tip));
    Ok(landed)
}

impl<'a> Branch<'a> {
    fn of(graph: &'a CommitGraph, tip: &str) -> Self {
        let id = |position: usize| graph.commits[position].id.as_str();
        let (own, bases) = graph.history_of(tip);
        let bases: Vec<_> = bases.into_iter().map(id).collect();
        let wholes = own.first().into_iter().flat_map(|&tip| bases.iter().map(move |&base| (id(tip), base)));
        // A merge may carry edits of its own, for which its parents' patches cannot vouch.
        let step = |&position: &usize| match graph.commits[position].parents[..] {
            [parent] => Some((id(position), id(parent))),
            _ => None,
        };
        let steps = own.iter().map(step).collect::<Option<Vec<_>>>().filter(|steps| steps.len() > 1);
        Self { wholes: wholes.take(MAX_BASES).collect(), steps: steps.unwrap_or_default(), bases }
    }
}

impl RemoteHistory {
    /// The boundary of `own` holds the bases. Only commits that touch one of `paths` will be asked for.
    fn read(
        git: MakeGit,
        known: &BTreeSet<String>,
        own: &CommitGraph,
        paths: &BTreeSet<&Path>,
    ) -> Result<Self, GitFailure> {
        let mut bases = Vec::from_iter(&own.commits[own.listed().len()..]);
        // In this order git walks each stretch of history once.
        bases.sort_by_key(|base| -base.second);
        let bases: Vec<_> = bases.iter().map(|base| base.id.as_str()).collect();
        let floor = common_ancestor(git, &bases)?;
        let graph = CommitGraph::read(git(&["rev-list"]), known, &floor)?;
        let mut wanted: Vec<_> = (0..graph.listed().len()).rev().collect();
        if paths.len() <= MAX_PATHS {
            let walk = git(&["rev-list", "--no-merges", "--full-history", "--stdin", "--"]).args(paths);
            let touching: HashSet<_> = walk.input_range(known, &floor).lines()?.into_iter().collect();
            wanted.retain(|&position| touching.contains(&graph.commits[position].id));
        }
        wanted.retain(|&position| graph.commits[position].parents.len() == 1);
        let id = |position: usize| graph.commits[position].id.as_str();
        let spans: Vec<_> = wanted.iter().map(|&at| (id(at), id(graph.commits[at].parents[0]))).collect();
        let mut by_path: HashMap<_, _> = paths.iter().map(|&path| (path.to_owned(), Vec::new())).collect();
        let mut changes = HashMap::new();
        for (position, change) in wanted.into_iter().zip(patches::tree_changes(git, &spans)?) {
            for path in change.keys() {
                by_path.get_mut(path).into_iter().for_each(|positions| positions.push(position));
            }
            changes.insert(position, change);
        }
        Ok(Self { ancestry: graph.ancestry(bases), graph, changes, by_path })
    }

    /// What the commits change that touch the first file of `ours`, of those that `counts`.
    fn candidates(&self, ours: &TreeChange, counts: impl Fn(usize) -> bool) -> impl Iterator<Item = &TreeChange> {
        let touching = ours.keys().next().and_then(|path| self.by_path.get(path)).into_iter().flatten();
        touching.filter(move |&&position| counts(position)).take(MAX_CANDIDATES).map(|position| &self.changes[position])
    }

    /// The changes to just the files of `ours`, by commits that a branch with these bases lacks.
    fn with_same_files(&self, ours: &TreeChange, bases: &[&str]) -> Vec<&TreeChange> {
        let bases: Vec<_> = bases.iter().filter_map(|base| self.graph.position(base)).collect();
        let is_lacked = |commit| !bases.iter().any(|&base| self.ancestry.is_ancestor(commit, base));
        self.candidates(ours, is_lacked).filter(|theirs| theirs.keys().eq(ours.keys())).collect()
    }

    /// For each descendant of `base` that touches all the files of `ours`: our change to each, and theirs since `base`.
    fn later_versions<'a>(&self, ours: &'a TreeChange, base: &str) -> Vec<Vec<(&'a FileChange, FileChange)>> {
        let Some(base) = self.graph.position(base) else { return Vec::new() };
        // A commit from before the base would seem to make every edit that merely undoes something.
        let is_later = |commit| commit != base && self.ancestry.is_descendant(commit, base);
        let since_base = |theirs: &TreeChange| {
            let pair = |(path, file): (_, &'a FileChange)| {
                Some((file, FileChange { old: file.old.clone(), new: theirs.get::<PathBuf>(path)?.new.clone() }))
            };
            ours.iter().map(pair).collect()
        };
        self.candidates(ours, is_later).filter_map(since_base).take(MAX_COMPARED).collect()
    }
}

/// `None` if their histories are unrelated.
fn common_ancestor(git: MakeGit, commits: &[&str]) -> Result<Option<String>, GitFailure> {
    let mut ancestor = None;
    for some in commits.chunks(MAX_ARGUMENTS) {
        ancestor = git(&["merge-base", "--octopus"]).args(&ancestor).args(some).optional()?;
        if ancestor.is_none() {
            break;
        }
    }
    Ok(ancestor)
}

/// The changes that only their patches can tell from their rivals.
fn differing<'a>(rivals: impl Iterator<Item = (&'a FileChange, &'a FileChange)>) -> BTreeSet<FileChange> {
    let changes = rivals.filter(|(ours, theirs)| ours != theirs).flat_map(|(ours, theirs)| [ours, theirs]);
    changes.collect::<HashSet<_>>().into_iter().cloned().collect()
}

fn mode_change(change: &FileChange) -> Option<[&str; 2]> {
    (change.old.mode != change.new.mode).then_some([&change.old.mode, &change.new.mode])
}

/// Apart from line numbers.
fn is_same_patch(patches: &Patches, ours: &FileChange, theirs: &FileChange) -> bool {
    let (Some(our_hunks), Some(their_hunks)) = (patches.get(ours), patches.get(theirs)) else { return ours == theirs };
    mode_change(ours) == mode_change(theirs)
        && our_hunks.iter().map(|hunk| hunk.digest).eq(their_hunks.iter().map(|hunk| hunk.digest))
}

/// Both start from the same file.
fn has_every_edit(patches: &Patches, ours: &FileChange, theirs: &FileChange) -> bool {
    let (Some(our_hunks), Some(their_hunks)) = (patches.get(ours), patches.get(theirs)) else { return ours == theirs };
    ours.new.mode == theirs.new.mode
        && our_hunks.is_empty() == their_hunks.is_empty()
        && BTreeSet::from_iter(our_hunks).is_subset(&their_hunks.iter().collect())
}
