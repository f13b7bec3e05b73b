//! The commands to suggest.

use super::findings::{FileState, Risk, TipHolder};
use super::{advice, wording};
use crate::base::text::{shell_quote, short_id};
use crate::git::Repository;
use crate::report::NextStep;

const MAX_STEPS: usize = 2;

/// For the current work, and for the first of the older risks.
pub fn steps(repository: &Repository, current: &[&Risk], older: &[&Risk], offline: bool) -> Vec<NextStep> {
    let remotes = repository.push_remotes();
    let remote = remotes.iter().map(|remote| remote.name.as_str()).min_by_key(|name| *name != "origin");
    let is_here = repository.host().cwd().starts_with(repository.root());
    let root = repository.root().to_string_lossy();
    let git = if is_here { "git".to_owned() } else { format!("git -C {}", shell_quote(&root)) };
    let remedies = current.iter().chain(older.first()).filter_map(|risk| remedy(repository, risk, remote, offline));
    let mut steps: Vec<_> =
        remedies.map(|(arguments, purpose)| NextStep::new(format!("{git} {arguments}"), purpose)).collect();
    steps.dedup();
    steps.truncate(MAX_STEPS);
    if !current.is_empty() || !older.is_empty() {
        let save =
            if is_here { "afterrun save".to_owned() } else { format!("cd {} && afterrun save", shell_quote(&root)) };
        steps.insert(0, NextStep::new(save, "get all of it off this machine"));
    }
    if let Some(id) = older.first().and_then(|risk| risk.id()).filter(|_| is_here) {
        steps.push(NextStep::new(format!("afterrun work --set-aside {}", short_id(id)), "stop counting old work"));
    }
    steps
}

/// Arguments for git, and what they are for.
fn remedy(repository: &Repository, risk: &Risk, remote: Option<&str>, offline: bool) -> Option<(String, &'static str)> {
    let has_diverged = |id: &str, branch: &str| {
        remote.is_some_and(|remote| advice::lacks_commits_of(repository, id, remote, branch, offline))
    };
    Some(match (risk, remote.map(shell_quote)) {
        (Risk::Commits { .. }, None) => ("remote add origin URL".to_owned(), "give it somewhere to go"),
        (Risk::Commits { tip, .. }, Some(remote)) if matches!(tip.holder, TipHolder::Ref(_)) => {
            let name = wording::holder(&tip.holder);
            if has_diverged(&tip.id, &name) {
                let refspec = format!("{name}:{name}-{}", short_id(&tip.id));
                (format!("push {remote} {}", shell_quote(&refspec)), "push beside the remote's branch, which has moved")
            } else {
                (format!("push {remote} {}", shell_quote(&name)), "push the commits")
            }
        }
        (Risk::Commits { tip, .. }, _) => {
            (format!("branch rescued {}", short_id(&tip.id)), "name the commits, then push them")
        }
        (Risk::Tag { name, .. }, Some(remote)) => (format!("push {remote} {}", shell_quote(name)), "push the tag"),
        (Risk::Lfs(_), Some(remote)) => (format!("lfs push --all {remote}"), "upload the large files"),
        (Risk::Files(FileState::Hidden, _), _) => ("ls-files -v".to_owned(), "see which files git skips"),
        (Risk::Files(..) | Risk::Operation(_), _) => ("status -uall".to_owned(), "see what is left to commit"),
        (Risk::Stash(stash), _) => (format!("stash show -p {}", short_id(&stash.id)), "see what it holds"),
        _ => return None,
    })
}
