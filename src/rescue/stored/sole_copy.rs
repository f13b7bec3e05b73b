//! Whether a rescue holds a commit, a version of a file or a change that nothing else does.

use std::collections::{BTreeSet, HashSet};

use crate::base::error::Result;
use crate::base::text::count;
use crate::git::{Git, GitFailure, ScratchRepository, commits_among};
use crate::rescue::manifest::{self, Manifest};

/// The ids of the refs, and of the rescues, whose history stays.
#[derive(Default)]
pub struct OtherCopies(pub BTreeSet<String>);

impl OtherCopies {
    /// `None` if the rescue is spare. One that is not, and is sound, counts as a copy from now on.
    pub fn why_keep(&mut self, scratch: &ScratchRepository, rescue: &str) -> Option<String> {
        match self.only_in(scratch, rescue) {
            Ok(parts) if parts.is_empty() => None,
            Ok(parts) => {
                self.0.insert(rescue.to_owned());
                Some(format!("it alone holds {}", parts.join(" and ")))
            }
            Err(error) => Some(format!("cannot tell what it holds: {}", error.cause)),
        }
    }

    fn only_in(&self, scratch: &ScratchRepository, rescue: &str) -> Result<Vec<String>> {
        let manifest =
            Manifest::parse(&scratch.git(["cat-file", "blob", &format!("{rescue}:{}", manifest::FILE)]).bytes()?)?;
        let copies = commits_among(scratch.git(["cat-file"]), &self.0)?;
        let list = || scratch.git(["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"]);
        let (boundary, mut objects): (Vec<_>, Vec<_>) = list()
            .args(["--boundary"])
            .input_range([rescue], &copies)
            .lines()?
            .into_iter()
            .partition(|it| it.starts_with('-'));
        // Git has left out only what the boundary itself has, and not a file that was committed later.
        let mut spare =
            HashSet::<String>::from_iter(list().input_range(&copies, boundary.iter().map(|it| &it[1..])).lines()?);
        spare.extend(manifest.worktrees.iter().flat_map(|it| [&it.index, &it.files]).flatten().cloned());
        spare.insert(rescue.to_owned());
        for entry in scratch.git(["ls-tree", "-r", rescue]).lines()? {
            let Some((header, path)) = entry.split_once('\t') else { continue };
            if self.is_bookkeeping(path) {
                spare.extend(header.rsplit(' ').next().map(str::to_owned));
            }
        }
        objects.retain(|id| !spare.contains(id));
        let kinds = scratch.git(["cat-file", "--batch-check=%(objecttype)"]).input_lines(objects).lines()?;
        let mut parts = Vec::new();
        for (kind, one, many) in [("commit", "commit", "commits"), ("blob", "file", "files")] {
            let number = kinds.iter().filter(|it| *it == kind).count();
            parts.extend((number > 0).then(|| count(number, one, many)));
        }
        if parts.is_empty() {
            // A renamed or deleted file makes no new object.
            let mut number = 0;
            for (head, files) in manifest.worktrees.iter().filter_map(|it| it.commit.as_ref().zip(it.files.as_ref())) {
                let own = changes(scratch.git(["diff-tree", "-r", "--stdin"]).input(format!("{files} {head}\n")))?;
                if !own.is_empty() {
                    let since = scratch.git(["log", "-m", "--format=", "--stdin"]).input_range(&copies, [head]);
                    number += own.difference(&changes(since)?).count();
                }
            }
            parts.extend((number > 0).then(|| count(number, "change", "changes")));
        }
        Ok(parts)
    }

    /// Whether a file of a rescue's own tree only describes the rest, or is a tag that stays.
    fn is_bookkeeping(&self, path: &str) -> bool {
        match *path.split('/').collect::<Vec<_>>() {
            [manifest::FILE] | ["worktrees", _, _] | ["worktrees", _, "git", "info", _] => true,
            ["tags", id] => self.0.contains(id),
            _ => false,
        }
    }
}

/// The path, new mode and new id of each change that `git` lists.
fn changes(git: Git) -> Result<HashSet<String>, GitFailure> {
    let mut changes = HashSet::new();
    for line in git.args(["--raw", "--no-abbrev", "--no-renames"]).lines()? {
        if let Some((header, path)) = line.split_once('\t')
            && let [_, mode, _, id, _] = *header.split(' ').collect::<Vec<_>>()
        {
            changes.insert(format!("{mode} {id} {path}"));
        }
    }
    Ok(changes)
}
