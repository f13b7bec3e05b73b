//! `afterrun work`.

mod advisories;
mod command_line;
mod hardening;
mod layouts;
mod many_branches;
mod odd_names;
mod one_worktree;
mod set_aside_files;
mod silent_remotes;
mod states;
mod writers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;

use crate::support::{Repo, Sandbox};

fn kinds(list: &Value) -> Vec<&str> {
    let kinds: BTreeSet<_> = list.as_array().unwrap().iter().map(|item| item["kind"].as_str().unwrap()).collect();
    kinds.into_iter().collect()
}

pub fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
    let entries = walkdir::WalkDir::new(sandbox.path("")).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    let state = |path: &Path| (std::fs::read(path).unwrap(), path.metadata().unwrap().modified().unwrap());
    files.map(|file| (file.path().to_owned(), state(file.path()))).collect()
}

/// The report, after checking that making it changed no file and left none behind.
#[track_caller]
fn report(repo: &Repo) -> Value {
    let before = snapshot(repo.sandbox);
    let run = repo.afterrun(&["work", "--json"]);
    let after = snapshot(repo.sandbox);
    let changed: Vec<_> =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
    assert!(changed.is_empty(), "changed {changed:?}");
    let report = run.json();
    run.exits(match report["verdict"].as_str().unwrap() {
        "shipped" => 0,
        "at_risk" => 1,
        _ => 3,
    });
    report
}

/// Runs shell commands in the repository. `change FILE [TEXT]` commits a file, and `elsewhere` moves to a
/// teammate's clone.
#[track_caller]
pub fn script(repo: &Repo, commands: &str) {
    let helpers = r#"
        change() { printf "${2:-new}\n" > "$1"; git add -A; git commit -qm "Change $1"; }
        feature() { git switch -qc feature; change feature.txt; change src/app.py 'one\nTWO\nthree'; }
        elsewhere() { git clone -q ../remotes/work.git ../teammate; cd ../teammate; }
        squash() (elsewhere; change other.txt; git merge --squash origin/feature; git commit -m All; git push origin main :feature)
        submodule() { git clone --bare . ../remotes/lib.git; git submodule add "$PWD/../remotes/lib.git" lib; git commit -m Lib; git push; }
    "#;
    let mut shell = repo.sandbox.command("sh");
    shell.current_dir(&repo.path).env("GIT_EDITOR", "true").args(["-ec", &format!("{helpers}\n{commands}")]);
    crate::support::Run::of(&mut shell).exits(0);
}
