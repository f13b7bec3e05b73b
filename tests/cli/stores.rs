//! History that is not plain files in a client's folder: git objects, compressed values, projects, and what is encrypted.

use std::fs;

use serde_json::Value;

use crate::support::{Repo, Run, Sandbox, remove_folder};

const SHADOW: &str = "home/.config/Code/User/globalStorage/saoudrizwan.claude-dev/checkpoints/1";
const CHECKPOINT: &str = "refs/cline/checkpoints/s1/1";

fn key(mark: char) -> String {
    format!("sk_{}_4fQz8Lw2Xc7Rb1Vn9Kd3Hs6{mark}", "live")
}

/// The place of the one copy of the one secret.
#[track_caller]
fn only_place(run: &Run) -> Value {
    let report = run.exits(1).json();
    let counts = (report["secrets"].as_array().unwrap().len(), report["secrets"][0]["copies"].as_u64());
    assert_eq!(counts, (1, Some(1)), "{report:#}");
    report["secrets"][0]["places"][0].clone()
}

/// A project in which the user has committed a key of their own.
fn project(sandbox: &Sandbox) -> Repo<'_> {
    let repo = sandbox.pushed("shop");
    repo.commit("committed.txt", &key('A'));
    repo
}

/// A client's git folder that borrows the project's objects, and has a key in a tree that no ref leads to.
fn shadow(sandbox: &Sandbox) -> Repo<'_> {
    let objects = project(sandbox).path.join(".git/objects");
    sandbox.repo("").git(&["init", SHADOW]);
    let shadow = sandbox.repo(SHADOW);
    shadow.write(".git/objects/info/alternates", objects.to_str().unwrap());
    let file = shadow.write("conf/new.txt", key('B'));
    shadow.git(&["add", "."]);
    shadow.git(&["write-tree"]);
    fs::remove_file(file).unwrap();
    shadow
}

#[test]
fn objects_that_a_client_lends_itself_are_its_own() {
    let sandbox = Sandbox::new();
    let shadow = shadow(&sandbox);
    let (objects, seed) = (shadow.path.join(".git/objects"), shadow.path.join(".git/seed-objects"));
    fs::rename(&objects, &seed).unwrap();
    let lenders = format!("{}\n{}\n", sandbox.path("shop/.git/objects").display(), seed.display());
    shadow.write(".git/objects/info/alternates", lenders);
    assert_eq!(only_place(&sandbox.afterrun(&["secrets", "--json"]))["git_object"]["path"], "conf/new.txt");
}

#[test]
fn a_clients_own_objects_are_read_loose_or_packed_and_borrowed_ones_are_not() {
    let sandbox = Sandbox::new();
    let shadow = shadow(&sandbox);
    let steps: [&dyn Fn(); 3] =
        [&|| (), &|| drop(shadow.git(&["repack", "-adl"])), &|| remove_folder(sandbox.path("shop"))];
    for step in steps {
        step();
        for args in [&["secrets", "--json"][..], &["secrets", "--json", "home"]] {
            let place = only_place(&sandbox.afterrun(args));
            assert_eq!(place["git_object"]["path"], "conf/new.txt");
            assert_eq!(place["git_object"]["id"], shadow.git(&["rev-parse", ":conf/new.txt"]));
        }
    }
}

#[test]
fn a_damaged_object_makes_coverage_incomplete_and_hides_no_other() {
    let sandbox = Sandbox::new();
    shadow(&sandbox).write(format!(".git/objects/00/{}", "0a".repeat(19)), "not an object");
    let run = sandbox.afterrun(&["secrets", "--json"]);
    assert_eq!(only_place(&run)["file_kind"], "git_snapshot");
    assert_eq!(run.json()["coverage"]["complete"], false);
}

fn checkpoint(repo: &Repo) {
    repo.write("new.txt", key('B'));
    repo.git(&["stash", "--include-untracked"]);
    repo.git(&["update-ref", CHECKPOINT, "refs/stash"]);
    repo.git(&["stash", "drop"]);
}

#[test]
fn checkpoints_are_read_without_the_users_commits_and_can_be_removed_as_advised() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    checkpoint(&repo);
    let mut place = Value::Null;
    for step in [&["status"][..], &["reset", "--hard", "HEAD~"], &["gc"]] {
        repo.git(step);
        place = only_place(&repo.afterrun(&["secrets", "--json"]));
        assert_eq!((&place["git_object"]["path"], &place["session"]), (&"new.txt".into(), &"s1".into()));
    }
    let commands = place["git_object"]["removal"].as_str().unwrap().split('`').skip(1).step_by(2);
    for command in commands {
        Run::of(sandbox.command("sh").args(["-c", command])).exits(0);
    }
    repo.try_git(&["cat-file", "-e", place["git_object"]["id"].as_str().unwrap()]).exits(1);
}

#[test]
fn checkpoints_are_not_the_users_unpushed_work() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    checkpoint(&repo);
    repo.afterrun(&["work", "--json"]).exits(0).shows("kept_by_tool");
}

#[test]
fn history_in_a_project_is_found_from_a_folder_below_its_root() {
    let sandbox = Sandbox::new();
    sandbox.pushed("shop").write(".specstory/history/chat.md", key('A'));
    assert_eq!(only_place(&sandbox.repo("shop/src").afterrun(&["secrets", "--json"]))["agent"], "specstory");
}

#[test]
fn compressed_values_in_a_database_are_read() {
    let sandbox = Sandbox::new();
    let database = rusqlite::Connection::open(sandbox.write("home/.local/share/zed/threads/threads.db", "")).unwrap();
    let thread = format!("{} {}", "so it goes ".repeat(200), key('A'));
    database.execute("CREATE TABLE threads (data BLOB)", []).unwrap();
    database.execute("INSERT INTO threads VALUES (?)", [zstd::encode_all(thread.as_bytes(), 0).unwrap()]).unwrap();
    assert_eq!(only_place(&sandbox.afterrun(&["secrets", "--json"]))["cell"]["column"], "data");
}

#[test]
fn encrypted_history_is_never_called_clean() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.codeium/windsurf/cascade/one.pb", [7, 200, 13]);
    for args in [&["secrets"][..], &["secrets", "home"]] {
        sandbox.afterrun(args).exits(3).shows("encrypts");
    }
}
