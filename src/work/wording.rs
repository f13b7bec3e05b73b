//! How findings are put into words.

use std::path::Path;

use super::findings::{FileState, InnerKind, Risk, TipHolder};
use super::shown_from;
use crate::base::text::{count, excerpt, short_id, some_of};
use crate::git::RemoteAnswer;

/// "2 commits", "1 stash".
pub fn label(risk: &Risk) -> String {
    match risk {
        Risk::Commits { commits, .. } => count(commits.len(), "commit", "commits"),
        Risk::Tag { .. } => "1 tag".into(),
        Risk::Stash(_) => "1 stash".into(),
        Risk::Files(FileState::Staged, paths) => count(paths.len(), "staged file", "staged files"),
        Risk::Files(FileState::Modified, paths) => count(paths.len(), "edit", "edits"),
        Risk::Files(FileState::Untracked, paths) => count(paths.len(), "new file", "new files"),
        Risk::Files(FileState::Hidden, paths) => count(paths.len(), "hidden edit", "hidden edits"),
        Risk::Operation(_) => "unfinished".into(),
        Risk::Lfs(objects) => count(objects.len(), "LFS object", "LFS objects"),
        Risk::Inner { kind: InnerKind::Worktree, .. } => "worktree".into(),
        Risk::Inner { kind: InnerKind::Submodule, .. } => "submodule".into(),
        Risk::LooseFiles(paths) => count(paths.len(), "loose file", "loose files"),
        Risk::Inner { kind: InnerKind::Nested | InnerKind::Other, .. } => "repository".into(),
    }
}

/// What the user calls it. Folders are relative to `root`.
pub fn name(risk: &Risk, root: &Path) -> String {
    match risk {
        Risk::Commits { tip, .. } => holder(&tip.holder),
        Risk::Tag { name, .. } => name.strip_prefix("refs/tags/").unwrap_or(name).to_owned(),
        Risk::Stash(stash) => stash.name.clone(),
        Risk::Files(..) | Risk::Lfs(_) | Risk::LooseFiles(_) => some_of(&paths(risk)),
        Risk::Operation(command) => format!("git {command}"),
        Risk::Inner { root: inner, .. } => shown_from(inner, root),
    }
}

/// Its name, and what else identifies it.
pub fn subject(risk: &Risk, root: &Path) -> String {
    let name = name(risk, root);
    match risk {
        Risk::Commits { tip, has_remote: true, .. } => format!("{name} at {}", short_id(&tip.id)),
        Risk::Commits { tip, .. } => format!("{name} at {}, with no remote to push to", short_id(&tip.id)),
        Risk::Stash(stash) => format!("{name} at {}, \"{}\"", short_id(&stash.id), excerpt(&stash.message, 60)),
        Risk::Files(FileState::Hidden, _) => format!("{name} (assume-unchanged or skip-worktree)"),
        _ => name,
    }
}

pub fn paths(risk: &Risk) -> Vec<String> {
    match risk {
        Risk::Files(_, paths) | Risk::LooseFiles(paths) => {
            paths.iter().map(|path| path.display().to_string()).collect()
        }
        Risk::Lfs(objects) => objects.iter().map(|(_, path)| path.clone()).collect(),
        _ => Vec::new(),
    }
}

pub fn holder(holder: &TipHolder) -> String {
    match holder {
        TipHolder::Ref(name) => name.strip_prefix("refs/heads/").unwrap_or(name).to_owned(),
        TipHolder::DetachedHead | TipHolder::Worktree(_) => "detached HEAD".into(),
        TipHolder::Orphan => "on no branch".into(),
        TipHolder::Jujutsu => "a jj change".into(),
        TipHolder::Parent => "the parent's pointer".into(),
    }
}

/// Why a remote's answer is missing or incomplete, if it is.
pub fn silence(answer: &RemoteAnswer) -> Option<String> {
    let what = if answer.refs.is_ok() { "did not send its new commits" } else { "did not answer" };
    Some(format!("{} {what}: {}", answer.remote.name, answer.failure()?))
}
