//! A stretch of history in memory, so that many questions about it cost one git process.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;

use super::{Git, GitFailure};

/// Some commits, children before parents, and then their boundary: the parents that are not among them. A commit is
/// known by its position.
pub struct CommitGraph {
    pub commits: Vec<GraphCommit>,
    /// Where the boundary begins.
    listed: usize,
    positions: HashMap<String, usize>,
}

pub struct GraphCommit {
    pub id: String,
    /// When it was committed, in Unix time.
    pub second: i64,
    /// Empty on the boundary.
    pub parents: Vec<usize>,
}

impl CommitGraph {
    /// The history of `wanted`, less that of `known`. `rev_list` is a `git rev-list` without options.
    pub fn read(
        rev_list: Git,
        wanted: impl IntoIterator<Item = impl Display>,
        known: impl IntoIterator<Item = impl Display>,
    ) -> Result<Self, GitFailure> {
        let walk = rev_list.args(["--timestamp", "--parents", "--boundary", "--date-order", "--stdin"]);
        let listing = walk.input_range(wanted, known).text()?;
        let lines = listing.lines().filter_map(|line| line.split_once(' '));
        let (boundary, listed): (Vec<_>, Vec<_>) = lines.partition(|(_, ids)| ids.starts_with('-'));
        let mut graph = Self { commits: Vec::new(), listed: listed.len(), positions: HashMap::new() };
        for (second, ids) in listed.iter().chain(&boundary) {
            let id = ids.trim_start_matches('-').split(' ').next().unwrap_or_default().to_owned();
            graph.positions.insert(id.clone(), graph.commits.len());
            graph.commits.push(GraphCommit { id, second: second.parse().unwrap_or(0), parents: Vec::new() });
        }
        for (commit, (_, ids)) in graph.commits.iter_mut().zip(listed) {
            commit.parents = ids.split(' ').skip(1).filter_map(|id| graph.positions.get(id).copied()).collect();
        }
        Ok(graph)
    }

    /// The commits without their boundary.
    pub fn listed(&self) -> &[GraphCommit] {
        &self.commits[..self.listed]
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The listed commits that `tip` reaches, and those of the boundary, each newest first.
    pub fn history_of(&self, tip: &str) -> (Vec<usize>, Vec<usize>) {
        let (mut pending, mut reached) = (BTreeSet::from_iter(self.position(tip)), Vec::new());
        while let Some(position) = pending.pop_first() {
            pending.extend(&self.commits[position].parents);
            reached.push(position);
        }
        let mut boundary = reached.split_off(reached.partition_point(|&position| position < self.listed));
        boundary.sort_by_key(|&position| -self.commits[position].second);
        (reached, boundary)
    }

    /// How every commit is related to each of these.
    pub fn ancestry<'a>(&self, marked: impl IntoIterator<Item = &'a str>) -> Ancestry {
        let marked: BTreeSet<_> = marked.into_iter().filter_map(|id| self.position(id)).collect();
        let width = marked.len().div_ceil(64);
        let mut above = vec![0; width * self.commits.len()];
        for (bit, position) in marked.iter().enumerate() {
            above[position * width + bit / 64] |= 1 << (bit % 64);
        }
        let mut below = above.clone();
        let inherit = |bits: &mut [u64], heir: usize, from: usize| {
            for word in 0..width {
                bits[heir * width + word] |= bits[from * width + word];
            }
        };
        for (child, commit) in self.commits.iter().enumerate() {
            commit.parents.iter().for_each(|&parent| inherit(&mut above, parent, child));
        }
        for (child, commit) in self.commits.iter().enumerate().rev() {
            commit.parents.iter().for_each(|&parent| inherit(&mut below, child, parent));
        }
        Ancestry { marked: marked.into_iter().collect(), width, above, below }
    }
}

/// For each commit of a graph, a bit for each marked commit above it and below it. A commit counts as both to itself.
pub struct Ancestry {
    marked: Vec<usize>,
    /// Words for each commit.
    width: usize,
    above: Vec<u64>,
    below: Vec<u64>,
}

impl Ancestry {
    pub fn is_ancestor(&self, commit: usize, marked: usize) -> bool {
        self.has(&self.above, commit, marked)
    }

    pub fn is_descendant(&self, commit: usize, marked: usize) -> bool {
        self.has(&self.below, commit, marked)
    }

    fn has(&self, bits: &[u64], commit: usize, marked: usize) -> bool {
        self.marked.binary_search(&marked).is_ok_and(|bit| bits[commit * self.width + bit / 64] >> (bit % 64) & 1 == 1)
    }
}
