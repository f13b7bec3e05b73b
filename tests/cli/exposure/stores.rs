//! Who holds a copy of a history.

use serde_json::json;

use super::history;
use crate::support::{Run, Sandbox, set_mode, symlink};

/// The detail of each exposure.
pub fn exposures(run: &Run) -> Vec<String> {
    let stores = run.json()["stores"].as_array().unwrap().clone();
    let all = stores.iter().flat_map(|store| store["exposures"].as_array().unwrap());
    all.map(|it| {
        format!(
            "{}: {}",
            it["kind"].as_str().unwrap(),
            it["detail"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap()
        )
    })
    .collect()
}

fn found(sandbox: &Sandbox) -> Vec<String> {
    exposures(&sandbox.afterrun(&["exposure", "--json"]))
}

#[test]
fn git_counts_now_and_in_the_past_and_notes_do_not() {
    let sandbox = Sandbox::new();
    let transcript = history(&sandbox);
    sandbox.write(transcript.with_file_name("memory/MEMORY.md"), "note");
    let home = sandbox.repo("home");
    home.git(&["init", "--bare", ".cfg"]);
    let dotfiles = |args: &[&str]| home.git(&[&["--git-dir=.cfg", "--work-tree=."], args].concat());
    dotfiles(&["add", ".claude/projects/*/memory/*"]);
    assert_eq!(found(&sandbox), [""; 0]);
    dotfiles(&["add", ".claude"]);
    assert_eq!(found(&sandbox), ["tracked_by_git: .cfg tracks 1 file"]);
    dotfiles(&["commit", "-m", "Add"]);
    dotfiles(&["rm", "-r", "--cached", ".claude"]);
    dotfiles(&["commit", "-m", "Remove"]);
    assert_eq!(found(&sandbox), ["tracked_by_git: .cfg has 1 file in old commits"]);
}

#[test]
fn a_history_inside_a_project_counts_even_after_it_was_deleted() {
    let sandbox = Sandbox::new();
    set_mode(sandbox.path(""), 0o700);
    let repo = sandbox.pushed("app");
    repo.write(".aider.chat.history.md", "# aider chat started at 2026-01-01 10:00:00\n");
    repo.afterrun(&["exposure"]).exits(0).shows("does not ignore it");
    repo.commit("a", "a");
    repo.git(&["rm", ".aider.chat.history.md"]);
    repo.git(&["commit", "-m", "Remove"]);
    assert_eq!(
        exposures(repo.afterrun(&["exposure", "--json"]).exits(1)),
        ["tracked_by_git: app has 1 file in old commits"]
    );
}

#[test]
fn a_link_into_a_synced_folder_is_followed_and_an_ignore_list_is_obeyed() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    std::fs::create_dir(sandbox.path("home/.stfolder")).unwrap();
    assert_eq!(found(&sandbox), ["synced: home"]);
    sandbox.write("home/.stignore", "// agents\n.claude\n");
    assert_eq!(found(&sandbox), [""; 0]);
    for exception in ["!/.claude/projects/*/*.jsonl", "(?i)!.CLAUDE"] {
        sandbox.write("home/.stignore", format!("{exception}\n.claude\n"));
        assert_eq!(found(&sandbox), ["synced: home"], "{exception}");
    }
    sandbox.write("home/.stignore", "#include more\n");
    sandbox.afterrun(&["exposure"]).exits(3).shows("whether Syncthing copies it");
    sandbox.write("box/file", "");
    sandbox.write("home/.dropbox/info.json", json!({"personal": {"path": sandbox.path("box")}}).to_string());
    std::fs::rename(sandbox.path("home/.claude"), sandbox.path("box/agent")).unwrap();
    symlink("../box/agent", sandbox.path("home/.claude"));
    sandbox.afterrun(&["exposure"]).exits(1).shows("Your Dropbox can reach histories that hold 1 secret.");
}

#[test]
fn rules_that_guard_only_env_and_the_retention_are_named() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    // With one leading slash, the second rule is relative and guards nothing.
    let deny = json!(["Read(./.env)", format!("Read({}/**)", sandbox.path("home/.claude/projects").display())]);
    sandbox.write(
        "home/.claude/settings.json",
        json!({"cleanupPeriodDays": 90, "permissions": {"deny": deny}}).to_string(),
    );
    sandbox.afterrun(&["exposure"]).exits(0).shows("guard .env and leave the history open").shows("kept: 90 days");
    sandbox.afterrun(&["exposure", "--strict"]).exits(1);
}

#[test]
fn every_history_that_cannot_be_searched_is_named() {
    let sandbox = Sandbox::new();
    let transcript = history(&sandbox);
    for number in 0..7 {
        sandbox.write(transcript.with_file_name(format!("{number}.jsonl")), b"\x28\xb5\x2f\xfd damaged");
    }
    let report = sandbox.afterrun(&["exposure", "--json"]).exits(3).json();
    assert_eq!(report["unknown"].as_array().unwrap().len(), 7, "{report:#}");
}
