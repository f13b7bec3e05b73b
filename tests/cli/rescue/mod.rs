//! `save` and `restore`. Every state at risk in `work::states` makes the round trip here.

mod file;
mod killed;
mod prune;
mod push;
mod scope;
mod thin;
mod untrusted;
mod withheld;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Repo, Sandbox, for_sh, mode, path_of_bytes, remove_folder};
use crate::work::snapshot;

/// The repository `work`, whose remote counts as on another machine. What stands in for ssh opens no connection.
fn pushed_far(sandbox: &Sandbox) -> Repo<'_> {
    let repo = sandbox.pushed("work");
    let ssh = format!("#!/bin/sh\ncd '{}' && exec sh -c \"git ${{2#git-}}\"\n", for_sh(sandbox.path("remotes")));
    let ssh = sandbox.write("forge-ssh", ssh);
    repo.git(&["config", "--global", "core.sshCommand", &format!("sh '{}'", for_sh(ssh))]);
    repo.git(&["config", "--global", "ssh.variant", "simple"]);
    repo.git(&["remote", "set-url", "origin", "git@git.example.invalid:work.git"]);
    repo
}

/// All that a user would miss, by what it is.
fn state(sandbox: &Sandbox, folder: &Path, with_worktrees: bool) -> BTreeMap<String, String> {
    let git = |args: &[&str]| sandbox.repo(folder).try_git(args).stdout;
    let questions: [&[&str]; 7] = [
        &["for-each-ref", "refs/heads", "refs/tags", "refs/notes", "refs/bisect"],
        &["symbolic-ref", "HEAD"],
        &["rev-parse", "HEAD"],
        &["stash", "list", "--format=%H %gs"],
        &["ls-files", "--stage", "-v"],
        &["config", "--get-regexp", r"^(remote\..*\.fetch|branch\..*\.(merge|remote))$"],
        &["remote"],
    ];
    let mut state: BTreeMap<_, _> = questions.iter().map(|args| (args.join(" "), git(args))).collect();
    let git_dir = PathBuf::from(git(&["rev-parse", "--absolute-git-dir"]).trim_end());
    for name in ["MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge/onto", "rebase-merge/autostash", "BISECT_LOG"] {
        state.insert(name.into(), fs::read_to_string(git_dir.join(name)).unwrap_or_default());
    }
    let listing = sandbox.command("git").current_dir(folder).args(["ls-files", "-zco", "--exclude-standard"]).output();
    for name in listing.unwrap().stdout.split(|&byte| byte == 0) {
        let path = folder.join(path_of_bytes(name));
        if path.symlink_metadata().ok().is_none_or(|found| found.is_dir()) {
            continue;
        }
        let content = (fs::read(&path).ok(), path.read_link().ok(), mode(&path).map(|bits| bits & 0o700));
        state.insert(name.escape_ascii().to_string(), format!("{content:?}"));
    }
    let walk = walkdir::WalkDir::new(folder).min_depth(2).into_iter().map(Result::unwrap);
    let is_repository =
        |path: &Path| path.is_file() && path.metadata().unwrap().len() > 0 || path.join("HEAD").exists();
    let inner = walk.filter(|entry| entry.file_name() == ".git" && is_repository(entry.path()));
    let mut others: Vec<_> = inner.map(|entry| entry.path().parent().unwrap().to_owned()).collect();
    let worktrees = git(&["worktree", "list", "--porcelain"]);
    let linked = worktrees.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1).map(PathBuf::from);
    others.extend(linked.filter(|path| with_worktrees && path.exists()));
    for other in others {
        let name = other.file_name().unwrap().to_str().unwrap();
        state.extend(self::state(sandbox, &other, false).into_iter().map(|(what, it)| (format!("{name}: {what}"), it)));
    }
    state
}

#[track_caller]
fn assert_restores(sandbox: &Sandbox, source: &str, folder: &str, wanted: &BTreeMap<String, String>) {
    sandbox.afterrun(&["restore", source, folder]).exits(0);
    let got = state(sandbox, &sandbox.path(folder), true);
    let differing = wanted.keys().chain(got.keys()).filter(|what| wanted.get(*what) != got.get(*what));
    let differing: Vec<_> = differing.map(|what| (what, wanted.get(what), got.get(what))).collect();
    assert!(differing.is_empty(), "from {source}: {differing:#?}");
    sandbox.repo(folder).git(&["fsck", "--connectivity-only"]);
}

/// Through a file and, where a remote takes it, through `--push --all`. The original is gone before either is restored.
pub fn round_trip(repo: &Repo) {
    let sandbox = repo.sandbox;
    let (wanted, mut before) = (state(sandbox, &repo.path, true), snapshot(sandbox));
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(0);
    let mut after = snapshot(sandbox);
    after.remove(&sandbox.path("work.bundle")).unwrap();
    before.retain(|path, file| after.remove(path).as_ref() != Some(file));
    assert!(before.is_empty() && after.is_empty(), "saving changed {:?} and made {:?}", before.keys(), after.keys());

    let remotes = repo.afterrun(&["work", "--json"]).json()["remotes"].clone();
    let is_usable =
        |it: &serde_json::Value| it["name"] == "origin" && it["answered"] == true && it["place"] != "this_repository";
    let pushed = remotes.as_array().unwrap().iter().any(is_usable).then(|| {
        let destination =
            repo.afterrun(&["save", "--push", "--all", "--yes", "--json"]).exits(0).json()["destination"].clone();
        repo.afterrun(&["work"]).exits(0).shows("saved in a rescue");
        format!("{}#{}", destination["url"].as_str().unwrap(), destination["ref"].as_str().unwrap())
    });
    remove_folder(&repo.path);
    assert_restores(sandbox, "work.bundle", "from-file", &wanted);
    pushed.inspect(|source| assert_restores(sandbox, source, "from-ref", &wanted));
}
