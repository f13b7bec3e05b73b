//! Advisories. None changes the verdict, so one that git cannot work out is left out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::findings::{Advisory, AdvisoryKind as Kind, Risk, WorkFindings};
use super::history::tool_refs;
use super::{WorkOptions, processes, wording};
use crate::base::path::PathExt;
use crate::base::text::{count, short_id};
use crate::git::{Head, RemoteLocation, Repository};
use crate::probe::platform;

pub const SET_ASIDE: &str = "set aside, and still only on this machine";

pub fn gather(repository: &Repository, options: &WorkOptions, findings: &WorkFindings) -> Vec<Advisory> {
    let head = repository.head().unwrap_or_default();
    let set_aside = findings.set_aside.iter().map(|risk| wording::name(risk, repository.root()));
    let detached = head.detached().map(|id| short_id(id).to_owned());
    let advisories = [
        Advisory::about(Kind::SetAside, SET_ASIDE, set_aside),
        Advisory::about(Kind::DetachedHead, "HEAD is detached", detached),
        behind(repository, &head, options.offline),
        foreign_identities(repository, findings),
        reflog_only(repository, options.offline),
        kept_by_tools(repository),
        Advisory::about(Kind::RunningProcess, "still running in this folder", processes::running_in(repository.root())),
    ];
    let mut all = written_files(repository, &options.files_written);
    all.extend(advisories.into_iter().flatten());
    all.extend(remotes(repository, findings, options.offline));
    all
}

fn written_files(repository: &Repository, written: &[PathBuf]) -> Vec<Advisory> {
    let (mut in_ignored, mut outside) = (Vec::new(), Vec::new());
    for file in unseen_by_git(repository, written) {
        match file.strip_prefix(repository.root()) {
            Ok(path) => in_ignored.push(path.slashed().display().to_string()),
            Err(_) => outside.push(file.display().to_string()),
        }
    }
    let in_ignored = Advisory::about(Kind::WrittenIgnored, "the agent also wrote files that git ignores", in_ignored);
    let outside = Advisory::about(Kind::WrittenOutside, "the agent also wrote outside the repository", outside);
    in_ignored.into_iter().chain(outside).collect()
}

/// Those of `written` that still exist, and that git ignores or that lie in no worktree.
pub fn unseen_by_git(repository: &Repository, written: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut files: BTreeSet<_> = written.iter().filter_map(|path| path.real().ok()).filter(|p| p.is_file()).collect();
    if files.is_empty() {
        return files;
    }
    let worktrees = repository.other_worktrees().unwrap_or_default();
    let ignored = repository.changes().map(|changes| changes.ignored.as_slice()).unwrap_or_default();
    files.retain(|file| {
        let inside = file.strip_prefix(repository.root()).ok();
        !worktrees.iter().any(|other| belongs_to_other(file, &other.path, repository))
            && inside.is_none_or(|path| ignored.iter().any(|place| path.starts_with(place)))
    });
    files
}

/// Whether `file` belongs to `worktree` rather than to ours. Either may lie inside the other.
fn belongs_to_other(file: &Path, worktree: &Path, ours: &Repository) -> bool {
    file.starts_with(worktree) && (worktree.starts_with(ours.root()) || !file.starts_with(ours.root()))
}

fn remotes(repository: &Repository, findings: &WorkFindings, offline: bool) -> Vec<Advisory> {
    let remotes = repository.remotes();
    let at = |place| {
        let there = remotes.iter().filter(move |remote| remote.place == place);
        there.map(|remote| format!("{} ({})", remote.name, remote.shown_url()))
    };
    let answers = (!offline).then(|| &repository.survey().answers).into_iter().flatten();
    let silent = answers.filter_map(wording::silence).filter(|silence| !findings.doubts.contains(silence));
    let advisories = [
        Advisory::about(Kind::LocalRemote, "a remote on this machine dies with it", at(RemoteLocation::ThisMachine)),
        Advisory::about(
            Kind::LocalRemote,
            "a remote that is part of this repository does not count",
            at(RemoteLocation::ThisRepository),
        ),
        Advisory::about(Kind::RemoteUnreachable, "not every remote answered", silent),
    ];
    advisories.into_iter().flatten().collect()
}

fn behind(repository: &Repository, head: &Head, offline: bool) -> Option<Advisory> {
    let (branch, commit) = (head.branch.as_deref()?, head.commit.as_deref()?);
    let setting = |name| repository.config().value(&format!("branch.{branch}.{name}"));
    let remote = setting("remote").unwrap_or("origin");
    let upstream = setting("merge").and_then(|name| name.strip_prefix("refs/heads/")).unwrap_or(branch);
    let summary = format!("{branch} lacks commits that its remote has");
    lacks_commits_of(repository, commit, remote, upstream, offline)
        .then(|| Advisory::new(Kind::Behind, summary, vec![format!("{remote}/{upstream}")]))
}

/// Whether the remote has this branch, with commits that `commit` does not reach.
pub fn lacks_commits_of(repository: &Repository, commit: &str, remote: &str, branch: &str, offline: bool) -> bool {
    let theirs = if offline {
        repository.commit_id(&format!("refs/remotes/{remote}/{branch}")).ok().flatten()
    } else {
        let answer = repository.survey().answers.iter().find(|answer| answer.remote.name == remote);
        answer.and_then(|answer| answer.branch(branch)).map(str::to_owned)
    };
    // This also fails for a commit that was never fetched, which we lack all the more.
    let is_ancestor = |theirs: &str| repository.git(["merge-base", "--is-ancestor", theirs, commit]).bytes().is_ok();
    theirs.is_some_and(|theirs| theirs != commit && !is_ancestor(&theirs))
}

/// Mostly drafts that were rewritten since, but jj and git-branchless also keep unnamed work this way.
fn kept_by_tools(repository: &Repository) -> Option<Advisory> {
    let globs = |option: &'static str| tool_refs().map(move |prefix| format!("--{option}={prefix}*"));
    let walk = repository.git(["rev-list"]).args(globs("glob")).args(["--not"]).args(globs("exclude"));
    let kept = walk.args(["--all"]).lines().ok()?;
    let summary = format!("{} only in another tool's refs", count(kept.len(), "commit is", "commits are"));
    Advisory::about(Kind::KeptByTool, &summary, kept.iter().map(|id| short_id(id).to_owned()))
}

fn reflog_only(repository: &Repository, offline: bool) -> Option<Advisory> {
    let visited = repository.git(["rev-list", "--walk-reflogs", "--max-count=1000", "HEAD", "--"]).lines().ok()?;
    let mut lost = repository.git(["rev-list", "--stdin", "--not", "--all"]).input_lines(visited).lines().ok()?;
    if !offline && !lost.is_empty() {
        let on_remotes: BTreeSet<_> = repository.survey().answers.iter().flat_map(|answer| answer.ids()).collect();
        lost.retain(|id| !on_remotes.contains(id.as_str()));
    }
    let summary = format!("{} only in the reflog", count(lost.len(), "commit is", "commits are"));
    Advisory::about(Kind::ReflogOnly, &summary, lost.iter().map(|id| short_id(id).to_owned()))
}

fn foreign_identities(repository: &Repository, findings: &WorkFindings) -> Option<Advisory> {
    let unpushed = findings.risks.iter().flat_map(|risk| match risk {
        Risk::Commits { commits, .. } => commits.as_slice(),
        _ => &[],
    });
    let unpushed: BTreeSet<_> = unpushed.collect();
    if unpushed.is_empty() {
        return None;
    }
    let log = repository.git(["log", "--no-walk", "--stdin", "--format=%an <%ae>%n%cn <%ce>"]).input_lines(unpushed);
    let identities: BTreeSet<_> = log.lines().ok()?.into_iter().collect();
    let configured = ["user.email", "author.email", "committer.email"].map(|key| repository.config().value(key));
    let configured: Vec<_> = configured.into_iter().flatten().map(str::to_lowercase).collect();
    let host_name = platform::host_name().unwrap_or_default().to_lowercase();
    let odd = identities.into_iter().filter_map(|identity| {
        let email = identity.rsplit('<').next()?.trim_end_matches('>').to_lowercase();
        let why = match &*configured {
            known if known.contains(&email) => return None,
            _ if is_made_up(&email, &host_name) => "made up from a host name".to_owned(),
            [] => "no user.email is set".to_owned(),
            [expected, ..] => format!("not {expected}"),
        };
        Some(format!("{identity} ({why})"))
    });
    Advisory::about(Kind::Identity, "unpushed commits carry another identity", odd)
}

/// Without `user.email`, git joins the login name to the host name.
fn is_made_up(email: &str, host_name: &str) -> bool {
    let domain = email.rsplit('@').next().unwrap_or(email);
    domain == host_name
        || !domain.contains('.')
        || [".(none)", ".local", ".localdomain", ".internal", ".lan"].iter().any(|suffix| domain.ends_with(suffix))
}
