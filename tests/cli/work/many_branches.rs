//! Repositories with many branches, tags and stashes.

use super::script;
use crate::support::{Repo, Run, Sandbox};

/// The run of a command, and how many git processes it starts.
fn counted(repo: &Repo, args: &[&str]) -> (Run, usize) {
    let path = Run::of(repo.sandbox.command("printenv").arg("PATH")).stdout.trim_end().to_owned();
    let log = repo.sandbox.write("calls", "");
    repo.sandbox.install("counting/git", &format!("echo >> '{}'\nPATH='{path}' exec git \"$@\"", log.display()));
    let path = repo.sandbox.path_variable("counting");
    let run = Run::of(repo.sandbox.program(args).current_dir(&repo.path).env("PATH", path));
    (run, std::fs::read(log).unwrap().len())
}

/// Each round leaves a branch that was squashed, one squashed after its context changed, one rebased, one that
/// rivals a commit of the remote's, a tag and a stash.
fn add_rounds(repo: &Repo, rounds: &str) {
    let commands = r#"
        change f$n 'a\nb\nc\nd'
        git switch -qc squashed$n; change s$n; change t$n
        git switch -qc drifted$n main; change f$n 'A\nb\nc\nd'
        git switch -qc rebased$n main; change p$n; change q$n
        git switch -qc open$n main; change f$n 'a\nB\nc\nd'; git tag v$n
        git switch -q main; change f$n 'a\nb\nc\nD'
        for branch in squashed$n drifted$n; do git merge --squash $branch; git commit -qm All; done
        git cherry-pick rebased$n~ rebased$n
        echo $n > README.md; git stash"#;
    script(repo, &format!("for n in {rounds}; do {commands}\ndone; git push -q"));
}

#[test]
#[cfg_attr(windows, ignore = "a script cannot stand in for git.exe")]
fn more_branches_start_no_more_git_processes() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    add_rounds(&repo, "1");
    let (_, few) = counted(&repo, &["work"]);
    add_rounds(&repo, "2 3 4");
    let (run, many) = counted(&repo, &["work", "--json"]);
    assert_eq!(many, few);
    let report = run.json();
    let risks = report["risks"].as_array().unwrap().iter().filter(|risk| risk["kind"] == "unpushed_commit");
    let names: Vec<_> = risks.map(|risk| risk["name"].as_str().unwrap().trim_start_matches("refs/heads/")).collect();
    assert_eq!(names, ["open1", "open2", "open3", "open4"]);
}

#[test]
fn run_judges_only_the_current_work() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "feature; git switch main");
    let verdict = |args: &[&str]| {
        repo.afterrun(args).exits(0);
        let receipt = std::fs::read(sandbox.path("receipt.json")).unwrap();
        serde_json::from_slice::<serde_json::Value>(&receipt).unwrap()["git"]["known"]["work_verdict"]["known"].clone()
    };
    assert_eq!(verdict(&["receipt", "-o", "../receipt.json"]), "at_risk");
    assert_eq!(verdict(&["run", "-o", "../receipt.json", "--", "true"]), "unknown");
    repo.git(&["switch", "feature"]);
    assert_eq!(verdict(&["run", "-o", "../receipt.json", "--", "true"]), "at_risk");
}
