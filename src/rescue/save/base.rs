//! What the remotes have now, and a rescue may therefore leave out.

use std::collections::BTreeSet;

use crate::git::{Git, GitFailure, Remote, RemoteAnswer, RemoteLocation, Repository, commits_among};
use crate::rescue::BRANCHES;

/// The history that remotes already have, which a rescue leaves out.
#[derive(Default)]
pub struct Base<'a> {
    pub answers: Vec<&'a RemoteAnswer>,
    /// What their branches and tags point to. Other refs are too short-lived to build on.
    pub ids: BTreeSet<&'a str>,
}

impl<'a> Base<'a> {
    pub fn of(repository: &'a Repository, target: Option<&Remote>) -> Self {
        let answers = &repository.survey().answers;
        // A remote on this machine dies with it, so it counts only where there is no other.
        let has_far = answers.iter().any(|answer| answer.remote.place == RemoteLocation::AnotherMachine);
        let counts = |remote: &Remote| match target {
            Some(target) => remote.is_same_as(target),
            None => remote.place == if has_far { RemoteLocation::AnotherMachine } else { RemoteLocation::ThisMachine },
        };
        let answers: Vec<_> = answers.iter().filter(|answer| answer.refs.is_ok() && counts(&answer.remote)).collect();
        let is_lasting = |name: &str| {
            name.starts_with("refs/tags/") || name.starts_with("refs/heads/") && !name.starts_with(BRANCHES)
        };
        let refs = answers.iter().flat_map(|answer| answer.refs.iter().flatten());
        Self { ids: refs.filter(|(name, _)| is_lasting(name)).map(|(_, id)| id.as_str()).collect(), answers }
    }

    /// The commits of `tips` that it lacks.
    pub fn unreached(&self, repository: &Repository, tips: &BTreeSet<String>) -> Result<Vec<String>, GitFailure> {
        let look = || {
            let git = |args: &[&str]| match self.answers.is_empty() {
                true => repository.git(args),
                false => repository.survey().git(repository, args),
            };
            git(&["rev-list", "--stdin"]).input_range(tips, self.commits(git(&["cat-file"]))?).lines()
        };
        let unreached = look()?;
        if unreached.is_empty() || self.answers.is_empty() {
            return Ok(unreached);
        }
        // A remote's tips may be newer than ours, and only they show what it has.
        repository.survey().fetch(repository, &self.answers);
        look()
    }

    /// Those that can be seen by `cat_file`, a `git cat-file` without options.
    pub fn commits(&self, cat_file: Git) -> Result<BTreeSet<String>, GitFailure> {
        commits_among(cat_file, &self.ids)
    }
}
