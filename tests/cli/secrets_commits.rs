//! `in_git[]`: the copies of a secret in the projects' commits.

use serde_json::{Value, json};

use crate::support::{Repo, Sandbox, Transcript, for_sh};

const BODY: &str = "4fQz8Lw2Xc7Rb1Vn9Kd3Hs6T";

fn key() -> String {
    ["sk", "live", BODY].join("_")
}

fn config() -> String {
    format!("STRIPE = '{}'\n", key())
}

/// A session in `folder` that was given the key.
fn leak_in(sandbox: &Sandbox, folder: &str) {
    Transcript::new(sandbox.path(folder)).prompt(&format!("Use {}", key())).say("Done.").save(sandbox);
}

fn project(sandbox: &Sandbox) -> Repo<'_> {
    leak_in(sandbox, "shop");
    sandbox.pushed("shop")
}

/// Each copy's path and whether it was pushed, as seen from outside the project.
fn copies(sandbox: &Sandbox) -> Value {
    let report = sandbox.afterrun(&["secrets", "--json"]).exits(1).hides(BODY).json();
    report["secrets"][0]["in_git"].as_array().unwrap().iter().map(|it| json!([it["path"], it["pushed"]])).collect()
}

#[test]
fn a_copy_that_was_removed_again_is_found_and_a_pushed_one_comes_first() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.write("notes.txt", config());
    assert_eq!(copies(&sandbox), json!([]));
    std::fs::remove_file(repo.path.join("notes.txt")).unwrap();

    repo.commit("z conf.py", &config());
    let first = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    repo.commit("z conf.py", &(config() + "DEBUG = 1\n"));
    repo.commit("z conf.py", "STRIPE = None\n");
    assert_eq!(copies(&sandbox), json!([["z conf.py", false]]));
    sandbox.afterrun(&["secrets"]).shows("1 in a commit").shows("not pushed");

    repo.git(&["push"]);
    repo.git(&["switch", "-c", "side"]);
    repo.commit("a.py", &config());
    repo.git(&["commit", "--allow-empty", "-m", &format!("Use {}", key())]);
    repo.git(&["switch", "main"]);
    assert_eq!(copies(&sandbox), json!([["z conf.py", true], ["a.py", false], [null, false]]));
    sandbox.afterrun(&["secrets"]).shows("1 pushed").shows(&format!("PUSHED in commit {first}"));
    repo.afterrun(&["--offline"]).exits(1).shows("and 1 was pushed").shows("z conf.py");
}

#[test]
fn a_password_that_is_a_word_counts_only_where_it_is_assigned() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.write(".env", "DB_PASSWORD=winterberry\n");
    Transcript::new(&repo.path).shell("cat .env", "DB_PASSWORD=winterberry", 0).save(&sandbox);
    repo.commit("plants.md", "The winterberry is a holly.\n");
    repo.commit("compose.yml", "url: postgres://shop:winterberry@db7.shop.test/app\n");
    assert_eq!(copies(&sandbox), json!([["compose.yml", false]]));
}

#[test]
fn a_forced_push_does_not_take_a_copy_back() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.commit("conf.py", &config());
    repo.git(&["push"]);
    repo.git(&["reset", "--hard", "HEAD~"]);
    repo.git(&["push", "--force"]);
    assert_eq!(copies(&sandbox), json!([["conf.py", true]]));
}

#[test]
fn a_copy_that_only_a_merge_added_is_found_below_the_sessions_folder() {
    let sandbox = Sandbox::new();
    leak_in(&sandbox, "code");
    sandbox.repo("").git(&["init", "code/empty"]);
    let repo = sandbox.pushed("code/shop");
    repo.git(&["switch", "-c", "side", "HEAD~"]);
    repo.commit("side.py", "side\n");
    repo.git(&["merge", "--no-commit", "main"]);
    repo.commit("merged.py", &config());
    assert_eq!(copies(&sandbox), json!([["merged.py", false]]));
    sandbox.afterrun(&["secrets"]).hides("cannot tell");
}

#[test]
fn a_push_that_would_leave_no_trace_cannot_be_ruled_out() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.commit("conf.py", &config());
    repo.git(&["tag", "v1"]);
    assert_eq!(copies(&sandbox), json!([["conf.py", null]]));
    repo.git(&["tag", "-d", "v1"]);
    repo.git(&["remote", "set-branches", "origin", "main"]);
    sandbox.afterrun(&["secrets"]).shows("cannot tell whether it was pushed");
    repo.git(&["remote", "remove", "origin"]);
    assert_eq!(copies(&sandbox), json!([["conf.py", false]]));
}

#[test]
fn a_shallow_or_damaged_repository_is_not_called_searched() {
    let sandbox = Sandbox::new();
    leak_in(&sandbox, "shop");
    sandbox.pushed("whole");
    let url = format!("file://{}", for_sh(sandbox.path("remotes/whole.git")));
    let is_complete = || sandbox.afterrun(&["secrets", "--json"]).json()["secrets"][0]["in_git_complete"] == true;
    sandbox.repo("").git(&["clone", "--depth=1", &url, "shop"]);
    assert!(!is_complete());
    sandbox.afterrun(&["secrets"]).shows("shallow clone").hides("--all-commits");
    sandbox.repo("shop").git(&["fetch", "--unshallow"]);
    assert!(is_complete());
    sandbox.write("shop/.git/HEAD", "damaged");
    assert!(!is_complete());
}

#[test]
fn beyond_the_limit_head_is_still_searched_and_all_commits_searches_the_rest() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.write("kept.py", config());
    repo.commit("gone.py", &(config() + "# old\n"));
    let first = repo.git(&["rev-parse", "HEAD"]);
    repo.commit("gone.py", "");
    let commit = "commit refs/heads/main\ncommitter T <t@example.invalid> now\ndata 0\n";
    let stream = format!("{commit}from refs/heads/main^0\n{}", commit.repeat(5000));
    let mut import = sandbox.command("git");
    import.current_dir(&repo.path).args(["fast-import", "--quiet", "--date-format=now"]);
    crate::support::Run::with_input(&mut import, stream.as_bytes()).exits(0);

    let report = sandbox.afterrun(&["secrets", "--json"]).json();
    assert_eq!(report["secrets"][0]["in_git"][0]["commit"], first);
    assert_eq!(copies(&sandbox), json!([["kept.py", null]]));
    sandbox.afterrun(&["secrets"]).shows("newest 5000 commits").shows("--all-commits");
    let all = sandbox.afterrun(&["secrets", "--all-commits", "--json"]).json();
    assert_eq!((all["secrets"][0]["in_git"].as_array().unwrap().len(), &all["unsearched_commits"]), (2, &json!([])));
}
