//! A receipt in a reviewer's clone. Signatures and CI are in the services suite.

use serde_json::{Value, json};

use super::{read, take};
use crate::support::{Repo, Sandbox};

fn clone(sandbox: &Sandbox) -> Repo<'_> {
    sandbox.repo("").git(&["clone", "remotes/app.git", "laptop"]);
    sandbox.repo("laptop")
}

#[test]
fn it_holds_once_the_commit_is_pushed_and_fetches_nothing_into_the_clone() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let laptop = clone(&sandbox);
    repo.git(&["switch", "-c", "fix"]);
    repo.commit("out.txt", "result\n");
    repo.afterrun(&["run", "-o", "../a.json", "--", "true"]).exits(0);
    laptop.afterrun(&["verify", "../a.json"]).exits(1).shows("no remote of this clone has");
    repo.afterrun(&["verify", "../a.json"]).exits(1);

    repo.commit("later.txt", "later\n");
    repo.git(&["push", "origin", "fix"]);
    let run = laptop.afterrun(&["verify", "../a.json", "--artifact", "out.txt", "--artifact", "src/"]);
    run.exits(0).shows("under refs/heads/fix").shows("the author's word: `true` gave exit 0").shows("not signed");
    laptop.afterrun(&["verify", "../a.json", "--artifact", "later.txt"]).exits(1).shows("not in the commit: later.txt");
    laptop.try_git(&["cat-file", "-e", &repo.git(&["rev-parse", "HEAD"])]).exits(1);

    std::fs::rename(sandbox.path("remotes"), sandbox.path("gone")).unwrap();
    laptop.afterrun(&["verify", "../a.json"]).exits(3).shows("origin did not answer");
}

#[test]
fn a_checkout_that_has_moved_on_is_named_and_fails_where_it_must_be_current() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let behind = clone(&sandbox);
    repo.commit("first.txt", "first\n");
    repo.git(&["push"]);
    let receipt = take(&repo, "a.json");
    repo.afterrun(&["verify", &receipt, "--strict"]).exits(0).shows("the receipt's commit");
    behind.afterrun(&["verify", &receipt, "--current"]).exits(1).shows("1 commit before");

    repo.commit("later.txt", "later\n");
    let run = repo.afterrun(&["verify", &receipt]);
    run.exits(0).shows("NOT THIS CHECKOUT").shows("moved 1 commit past").shows("1 file differs: later.txt");
    repo.afterrun(&["verify", &receipt, "--strict"]).exits(1);
    repo.afterrun(&["verify", &receipt, "--current"]).exits(1);

    repo.git(&["revert", "--no-edit", "HEAD"]);
    repo.write("first.txt", "edited\n");
    repo.afterrun(&["verify", &receipt, "--current"]).exits(0).shows("same content").shows("uncommitted changes");
}

#[test]
fn committing_the_receipt_and_its_signature_is_no_move() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let outside = take(&repo, "a.json");
    repo.commit("proof/r.json", &std::fs::read_to_string(&outside).unwrap());
    repo.commit("proof/r.json.sig", "not checked without a list\n");
    repo.afterrun(&["verify", &outside, "--current"]).exits(0).shows("only by the receipt");
    repo.git(&["rm", "-q", "proof/r.json.sig"]);
    repo.git(&["commit", "-m", "Unsign"]);
    repo.afterrun(&["verify", "proof/r.json", "--current"]).exits(0).shows("only by the receipt");

    repo.commit("proof/other.json", "{}\n");
    repo.afterrun(&["verify", "proof/r.json", "--current"]).exits(1).shows("1 file differs: proof/other.json");
}

#[test]
fn skipped_tests_are_shown() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.afterrun(&["run", "-o", "../a.json", "--", "echo", "===== 3 passed, 260 skipped in 0.12s ====="]).exits(0);
    repo.afterrun(&["verify", "../a.json"]).exits(0).shows("exit 0, 3 passed, 260 skipped");
}

#[test]
fn unfinished_work_fails() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.git(&["switch", "--detach"]);
    repo.write("new.py", "x\n");
    let run = clone(&sandbox).afterrun(&["verify", &take(&repo, "a.json")]);
    run.exits(1).shows("1 file was not committed: new.py").shows("HEAD was on no branch");
}

#[test]
fn a_forged_receipt_fails_and_steers_nothing() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let honest = read(&take(&repo, "a.json"));
    let forged = |field: &str, value: Value| {
        let mut receipt = honest.clone();
        receipt["git"]["known"][field] = value;
        repo.afterrun(&["verify", sandbox.write("b.json", receipt.to_string()).to_str().unwrap()])
    };
    forged("content_id", json!({"known": "0".repeat(64)})).exits(1).shows("does not have the content");
    forged("commit", json!("--output=../written")).exits(1).shows("names no commit");
    forged("commit", json!(repo.git(&["rev-parse", "HEAD^{tree}"]))).exits(1);
    forged("branch", json!("\u{1b}[2Jmain")).exits(0).hides("\u{1b}");
    forged("staged", json!(7)).exits(2).shows("is damaged");
    assert!(!sandbox.path("written").exists());
}

#[test]
fn a_submodules_commit_must_be_on_its_remote_too() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    crate::work::script(&repo, "submodule; (cd lib; change a); git commit -am Bump; git push");
    let receipt = take(&repo, "a.json");
    repo.afterrun(&["verify", &receipt]).exits(1).shows("no remote of the submodule lib");
    clone(&sandbox).afterrun(&["verify", &receipt]).exits(3).shows("git submodule update --init");
    sandbox.repo("app/lib").git(&["push"]);
    repo.afterrun(&["verify", &receipt]).exits(0);
}
