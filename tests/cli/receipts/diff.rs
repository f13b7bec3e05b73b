//! The verdict on two receipts, two sessions, or other tools' receipts.

use serde_json::json;

use super::{outside, read, take, verdict, with_env};
use crate::support::{Sandbox, Transcript, for_sh};

#[test]
fn another_clone_shell_and_time_is_a_replay() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let first = outside(&repo, "a.json");
    with_env(&repo, &["receipt", "-o", &first], &[("DATA", &outside(&repo, "app/data")), ("SHLVL", "1")]).exits(0);
    sandbox.repo("").git(&["clone", "remotes/app.git", "laptop"]);
    let laptop = sandbox.repo("laptop");
    laptop.write("build/cache.bin", "x");
    let variables = [("DATA", &*outside(&repo, "laptop/data")), ("TMUX_PANE", "%3"), ("AGENT_SESSION_ID", "7")];
    assert_eq!(verdict(with_env(&laptop, &["diff", &first, "--json"], &variables).exits(0)), ["replay"]);
}

#[test]
fn differences_come_likeliest_cause_first_and_each_once() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.commit("api/uv.lock", "1\n");
    repo.write(".env", "A=1\n");
    sandbox.write("data/big.csv", "1");
    repo.afterrun(&["receipt", "--watch", "../data/*.csv"]).exits(0);
    repo.commit("src/app.py", "committed\n");
    repo.write("api/uv.lock", "2\n");
    repo.write(".env", "A=2\n");
    sandbox.write("data/big.csv", "2");
    let run = with_env(&repo, &["diff", "last", "--json"], &[("TZ", "Asia/Tokyo")]);
    let expected = ["file src/app.py", "lockfile api/uv.lock", "commit commit", "input ../data/big.csv", "input .env"];
    assert_eq!(verdict(run.exits(1)), [&["new_experiment"], &expected[..], &["variable TZ"]].concat());
}

#[test]
fn the_directory_the_prompt_and_a_package_each_make_a_new_experiment() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let manifest = |version| json!({"name": "left", "version": version}).to_string();
    let prompt = |text: &str| sandbox.write("prompt.txt", text).to_str().unwrap().to_owned();
    repo.write("node_modules/left/package.json", manifest("1.0.0"));
    repo.afterrun(&["receipt", "--prompt", &prompt("Fix it.\n")]);
    repo.afterrun(&["receipt", "--prompt", &prompt("\u{feff}Fix it.\r\n")]);
    assert_eq!(verdict(&repo.afterrun(&["diff", "last~1", "last", "--json"])), ["replay"]);
    repo.write("node_modules/left/package.json", manifest("1.0.1"));
    sandbox.repo("app/src").afterrun(&["receipt", "--prompt", &prompt("Fix that.")]);
    let found = verdict(&repo.afterrun(&["diff", "last~1", "last", "--json"]));
    assert_eq!(found, ["new_experiment", "prompt prompt", "directory directory", "package left"]);
}

#[test]
fn digests_under_different_keys_are_never_equal() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    with_env(&repo, &["receipt"], &[("AFTERRUN_KEY", "one"), ("MODE", "same")]);
    let run = with_env(&repo, &["diff", "last", "--json"], &[("AFTERRUN_KEY", "two"), ("MODE", "same")]);
    assert_eq!(verdict(run.exits(3)), ["anecdote"]);
    assert!(run.json()["not_comparable"].as_array().unwrap().iter().any(|gap| gap["name"] == "MODE"));
}

#[test]
fn committed_work_is_a_candidate_success_unless_it_fails_or_goes_back() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.write("src/app.py", "fix\n");
    let dirty = take(&repo, "a.json");
    repo.git(&["commit", "-am", "Fix"]);
    assert_eq!(verdict(repo.afterrun(&["diff", &dirty, "--json"]).exits(0)), ["candidate_success", "commit commit"]);
    repo.afterrun(&["run", "--", "false"]).exits(1);
    repo.afterrun(&["diff", &dirty, "last"]).exits(1).shows("NEW EXPERIMENT");
    repo.git(&["reset", "--hard", "HEAD~2"]);
    repo.afterrun(&["diff", &dirty]).exits(1).shows("NEW EXPERIMENT");
}

#[test]
fn two_sessions_show_where_they_first_part() {
    let sandbox = Sandbox::new();
    let session = |folder: &str, code, last: &str| {
        let cwd = sandbox.path(folder);
        let session = Transcript::new(&cwd).shell(&format!("ls {}", for_sh(&cwd)), "", 0).shell("pytest", "", code);
        let session = session.shell(last, "", 0);
        session.save(&sandbox);
        session.id
    };
    let first = session("one", 0, "git log");
    let diff = |other: String| sandbox.afterrun(&["diff", &first, &other, "--json"]);
    assert_eq!(verdict(diff(session("two", 0, "git log")).exits(0)), ["replay"]);
    assert_eq!(verdict(&diff(session("two", 1, "git log"))), ["flaky", "exit_status command 2"]);
    let parted = diff(session("two", 1, "git status"));
    assert_eq!(verdict(&parted), ["new_experiment", "command command 3", "exit_status command 2"]);
    parted.shows("command 2: `pytest`: exit 0 → exit 1");
}

#[test]
fn other_tools_receipts_are_compared_by_what_they_hold() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let head = repo.git(&["rev-parse", "HEAD"]);
    let save =
        |name: &str, value: serde_json::Value| sandbox.write(name, value.to_string()).to_str().unwrap().to_owned();
    let counted = |name, dirty, hash, names: &[&str]| {
        let watched = json!([{"path": "uv.lock", "sha256": hash}]);
        save(
            name,
            json!({"schema": "agent-run-receipt/v1", "git_sha": head, "dirty_path_count": dirty, "env_names": names, "watched_files": watched}),
        )
    };
    let diff = |a: &str, b: &str| repo.afterrun(&["diff", a, b, "--json"]);
    let (clean, dirty) = (counted("a", 0, "aa", &["CI"]), counted("b", 1, "aa", &["CI"]));
    assert_eq!(verdict(&diff(&clean, &clean)), ["replay"]);
    assert_eq!(verdict(diff(&dirty, &dirty).exits(3)), ["anecdote"]);
    let other = diff(&clean, &counted("c", 0, "bb", &["Jx8Qm2Lp0Zr7Vb4Nc6Tw"]));
    assert_eq!(verdict(other.hides("Jx8Qm2")), ["new_experiment", "input uv.lock", "variable CI"]);

    let listed = save("d", json!({"head": head, "dirty": true, "porcelain": [" M src/app.py"], "untracked": []}));
    assert_eq!(verdict(&repo.afterrun(&["diff", &listed, "--json"])), ["new_experiment", "file src/app.py"]);
    repo.commit("src/app.py", "fix\n");
    assert_eq!(verdict(&repo.afterrun(&["diff", &listed, "--json"]))[0], "candidate_success");
}

#[test]
fn a_newer_damaged_or_empty_receipt_is_never_a_replay() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.afterrun(&["diff", "last"]).exits(2).shows("0 receipts are stored");
    let path = take(&repo, "a.json");
    let text = std::fs::read_to_string(&path).unwrap();
    let with = |text: &str| repo.afterrun(&["diff", sandbox.write("b.json", text).to_str().unwrap(), &path]);
    with(&text.replace("receipt/v1", "receipt/v2")).exits(2).shows("upgrade afterrun");
    with(&text[..text.len() / 2]).exits(2).shows("damaged at line");
    with(&json!({"schema": read(&path)["schema"]}).to_string()).exits(3).shows("ANECDOTE");
    with("{}").exits(2).shows("neither a receipt nor a session");
}
