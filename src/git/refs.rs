//! HEAD, refs, stashes and worktrees.

use std::io::ErrorKind;
use std::path::PathBuf;

use jiff::Timestamp;

use super::ids::commits_behind;
use super::layout::linked_worktree;
use super::{Git, GitFailure, Repository};
use crate::base::path::PathExt;

/// The branch and commit that are checked out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Head {
    /// Without `refs/heads/`. Missing when detached.
    pub branch: Option<String>,
    /// Missing before the first commit.
    pub commit: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ref {
    /// In full, such as `refs/heads/main`.
    pub name: String,
    /// For an annotated tag, that of the tag.
    pub id: String,
    /// The commit that it leads to, if any.
    pub commit: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stash {
    /// Such as `stash@{0}`.
    pub name: String,
    pub id: String,
    pub time: Option<Timestamp>,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Worktree {
    /// It may be gone.
    pub path: PathBuf,
    pub git_dir: PathBuf,
    pub head: Head,
    /// Locked worktrees may lie on a disk that is not mounted.
    pub is_locked: bool,
}

impl Head {
    /// Its commit, if it is on no branch.
    pub fn detached(&self) -> Option<&str> {
        self.commit.as_deref().filter(|_| self.branch.is_none())
    }
}

impl Repository {
    pub fn head(&self) -> Result<Head, GitFailure> {
        read_head(|args| self.git(args))
    }

    /// The commit that a name or an abbreviated id stands for.
    pub fn commit_id(&self, name: &str) -> Result<Option<String>, GitFailure> {
        self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).optional()
    }

    /// Every ref. A broken one is a failure.
    pub fn refs(&self) -> Result<Vec<Ref>, GitFailure> {
        // Unlike `for-each-ref`, this does not pass over a ref that it cannot read.
        let listing = self.git(["show-ref"]).env("GIT_REF_PARANOIA", "1").optional()?.unwrap_or_default();
        let named: Vec<_> = listing.lines().filter_map(|line| line.split_once(' ')).collect();
        let commits = commits_behind(self.git(["cat-file"]), named.iter().map(|(id, _)| *id))?;
        let refs = named.into_iter().zip(commits);
        Ok(refs.map(|((id, name), commit)| Ref { name: name.to_owned(), id: id.to_owned(), commit }).collect())
    }

    /// Newest first.
    pub fn stashes(&self) -> Result<Vec<Stash>, GitFailure> {
        let Some(newest) = self.commit_id("refs/stash")? else { return Ok(Vec::new()) };
        let lines = self.git(["log", "--walk-reflogs", "--format=%H %ct %gs", "refs/stash", "--"]).lines()?;
        let parse = |(index, line): (usize, &String)| {
            let mut fields = line.splitn(3, ' ');
            let id = fields.next()?.to_owned();
            let time = fields.next()?.parse().ok().and_then(|second| Timestamp::from_second(second).ok());
            Some(Stash { name: format!("stash@{{{index}}}"), id, time, message: fields.next()?.to_owned() })
        };
        let mut stashes: Vec<_> = lines.iter().enumerate().filter_map(parse).collect();
        // The ref outlives an expired reflog.
        if stashes.iter().all(|stash| stash.id != newest) {
            stashes.insert(0, Stash { name: "refs/stash".into(), id: newest, time: None, message: String::new() });
        }
        Ok(stashes)
    }

    /// The repository's worktrees, other than this one.
    pub fn other_worktrees(&self) -> Result<Vec<Worktree>, GitFailure> {
        let folder = self.common_dir().join("worktrees");
        let unreadable = |error| GitFailure::Io(format!("cannot read {}: {error}", folder.display()));
        let mut places = Vec::new();
        match folder.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            entries => {
                for entry in entries.map_err(unreadable)? {
                    let git_dir = entry.map_err(unreadable)?.path();
                    places.extend(linked_worktree(&git_dir).map(|path| (path, git_dir)));
                }
            }
        }
        places.sort();
        if self.git_dir() != self.common_dir() {
            let main = self.open(self.common_dir()).map_err(|error| GitFailure::Io(error.cause))?;
            places.extend((!main.is_bare()).then(|| (main.root().to_owned(), main.git_dir().to_owned())));
        }
        let describe = |(path, git_dir): (PathBuf, PathBuf)| {
            let head = read_head(|args| self.git(args).env("GIT_DIR", &git_dir))?;
            let path = path.real().unwrap_or(path);
            Ok(Worktree { path, head, is_locked: git_dir.join("locked").exists(), git_dir })
        };
        places.into_iter().filter(|(_, git_dir)| git_dir != self.git_dir()).map(describe).collect()
    }
}

fn read_head(git: impl Fn(&[&str]) -> Git) -> Result<Head, GitFailure> {
    let branch = git(&["symbolic-ref", "--quiet", "HEAD"]).optional()?;
    let branch = branch.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned());
    Ok(Head { branch, commit: git(&["rev-parse", "--verify", "--quiet", "HEAD"]).optional()? })
}
