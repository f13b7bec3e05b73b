//! The commands to suggest.

use super::findings::{FileState, Risk, Tip, TipHolder};
use super::{advice, wording};
use crate::base::host::real_path;
use crate::base::suggest;
use crate::base::text::{operands, shell_quote, short_id};
use crate::git::Repository;
use crate::report::NextStep;

const MAX_STEPS: usize = 2;

/// For the current work, and for the first of the older risks.
pub fn steps(repository: &Repository, current: &[&Risk], older: &[&Risk], offline: bool) -> Vec<NextStep> {
    let remotes = repository.push_remotes();
    let remote = remotes.iter().map(|remote| remote.name.as_str()).min_by_key(|name| *name != "origin");
    let is_here = real_path(repository.host().cwd()).starts_with(repository.root());
    let root = repository.root().to_string_lossy();
    let git = if is_here { "git".to_owned() } else { format!("git -C {}", shell_quote(&root)) };
    let remedies = current.iter().chain(older.first()).filter_map(|risk| remedy(repository, risk, remote, offline));
    let mut steps = Vec::new();
    // Each remedy may cost a git process, so no more are worked out than are shown.
    for (arguments, purpose) in remedies {
        steps.push(NextStep::new(format!("{git} {arguments}"), purpose));
        steps.dedup();
        if steps.len() == MAX_STEPS {
            break;
        }
    }
    if !current.is_empty() || !older.is_empty() {
        let (shell, save) = (suggest::shell(), suggest::runnable("afterrun save"));
        let save = if is_here { save } else { shell.in_folder(&shell.path(&root), &save) };
        steps.insert(0, NextStep::new(save, "get all of it off this machine"));
    }
    if let Some(id) = older.first().and_then(|risk| risk.id()).filter(|_| is_here) {
        steps.push(NextStep::new(format!("afterrun work --set-aside {}", short_id(id)), "stop counting old work"));
    }
    steps
}

/// Arguments for git, and what they are for.
fn remedy(repository: &Repository, risk: &Risk, remote: Option<&str>, offline: bool) -> Option<(String, &'static str)> {
    Some(match (risk, remote) {
        (Risk::Commits { .. }, None) => ("remote add origin URL".to_owned(), "give it somewhere to go"),
        (Risk::Commits { tip: Tip { holder: holder @ TipHolder::Ref(name), id, .. }, .. }, Some(remote)) => {
            let short = wording::holder(holder);
            if advice::lacks_commits_of(repository, id, remote, &short, offline) {
                let beside = |name: &str| format!("{name}:{name}-{}", short_id(id));
                let refspec = beside(if is_plain(repository, remote, name, &short) { &short } else { name });
                (format!("push {}", operands(&[remote, &refspec])), "push beside the remote's branch, which has moved")
            } else {
                (push(repository, remote, name, &short), "push the commits")
            }
        }
        (Risk::Commits { tip, .. }, _) => {
            (format!("branch rescued {}", short_id(&tip.id)), "name the commits, then push them")
        }
        (Risk::Tag { name, .. }, Some(remote)) => (push(repository, remote, name, name), "push the tag"),
        (Risk::Lfs(_), Some(remote)) => (format!("lfs push --all {}", operands(&[remote])), "upload the large files"),
        (Risk::Files(FileState::Hidden, _), _) => ("ls-files -v".to_owned(), "see which files git skips"),
        (Risk::Files(..) | Risk::Operation(_), _) => ("status -uall".to_owned(), "see what is left to commit"),
        (Risk::Stash(stash), _) => (format!("stash show -p {}", short_id(&stash.id)), "see what it holds"),
        _ => return None,
    })
}

/// The arguments that push the ref `name` to the same name, and never by force.
fn push(repository: &Repository, remote: &str, name: &str, short: &str) -> String {
    let refspec = if is_plain(repository, remote, name, short) { short.to_owned() } else { format!("{name}:{name}") };
    format!("push {}", operands(&[remote, &refspec]))
}

/// Whether `git push REMOTE SHORT` means just the ref `name`. A leading `+` would force the push, and settings can
/// force it too, or send it to another branch.
fn is_plain(repository: &Repository, remote: &str, name: &str, short: &str) -> bool {
    let config = repository.config();
    let is_remapped = config.get(&format!("remote.{remote}.push")).is_some()
        || matches!(config.value("push.default"), Some("upstream" | "tracking"));
    // Git prints nothing for a name that two refs share.
    let meaning =
        || repository.git(["rev-parse", "--symbolic-full-name", short]).setting("core.warnAmbiguousRefs", "true");
    !is_remapped && short != "tag" && !short.starts_with(['+', '-']) && meaning().text().is_ok_and(|full| full == name)
}
