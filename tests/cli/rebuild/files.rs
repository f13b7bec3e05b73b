//! Which files come back, and which of them are called sure.

use serde_json::json;

use super::{Live, sh};
use crate::support::{Sandbox, remove_folder, symlink};

const APP: &str = "one\ntwo\nthree\n";

#[test]
fn files_come_from_the_checkout_and_the_transcript_and_the_project_stays_as_it_is() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.commit("docs/old.md", "old\n");
    repo.commit("docs/kept.md", "kept\n");
    sh(&repo, "echo mine >> src/app.py; echo notes > notes.md; echo plan > plan.md; echo A=1 > .env; rm docs/old.md");
    repo.write("windows.txt", "\u{feff}a\r\nb\r\n");
    let start = repo.git(&["rev-parse", "HEAD"]);
    let live = Live::begin(&repo).edit("src/app.py", "two", "2").edit("windows.txt", "b", "c");
    let live = live.write("plan.md", "other\n").write("new.py", "new\n").run("git add -A && git commit -qm Work");
    let fingerprint = "find . -type f -printf '%p %T@ %s\\n' | sort";
    let before = sh(&repo, fingerprint);
    let back = live.restore(&[]);
    assert_eq!(sh(&repo, fingerprint), before);
    back.has("src/app.py", Some("one\ntwo\nthree\nmine\n"), "sure")
        .has("notes.md", Some("notes\n"), "sure: not touched")
        .has("windows.txt", Some("\u{feff}a\r\nb\r\n"), "sure")
        .has("plan.md", Some("plan\n"), "unsure: its text was kept, but not its line endings")
        .has("docs/old.md", None, "sure: deleted")
        .has("new.py", None, "unlisted")
        .has(".env", None, "unlisted")
        .has("README.md", Some("shop\n"), "unlisted");
    remove_folder(&repo.path);
    assert_eq!(back.git(&sandbox, &["rev-parse", "main", "HEAD"]), format!("{start}\n{start}"));
    back.git(&sandbox, &["fsck", "--strict"]);
}

#[test]
fn what_the_shell_destroyed_is_missing_unless_it_was_seen_whole() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    sh(&repo, "echo mine >> src/app.py; for f in lost whole printed; do echo $f > $f.md; done; seq 9 > part.md");
    let live = Live::begin(&repo).run("git status --short").read("whole.md", "whole\n", 2).read("part.md", "1\n2", 10);
    let back = live.run("cat printed.md").run("git reset -q --hard && git clean -fd").restore(&[]);
    back.has("whole.md", Some("whole\n"), "unsure")
        .has("printed.md", Some("printed\n"), "unsure: it was kept only as it was displayed")
        .has("part.md", None, "missing")
        .has("lost.md", None, "missing")
        .has("src/app.py", Some(APP), "missing");
}

#[test]
fn a_copy_that_may_differ_from_the_start_is_never_sure() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.commit("named.txt", "a\n");
    repo.commit("keys.txt", "key\n");
    sh(&repo, "echo mine >> src/app.py; echo mine >> named.txt; echo 'key = value-of-mine' > keys.txt");
    let mut live = Live::begin(&repo).edit("keys.txt", "key = value-of-mine", "none");
    let detail = &mut live.transcript.records.last_mut().unwrap()["toolUseResult"];
    detail["originalFile"] = json!("key = SCRUBBEDXXXXX\n");
    live.transcript.records[1]["message"]["content"][0]["input"]["old_string"] = json!("key = SCRUBBEDXXXXX");
    let live = live.run("sed -i.bak s/mine/its/ named.txt; rm named.txt.bak").edit("named.txt", "a", "b");
    let live = live.run("sh -c 'echo more >> \"$0\"' src/app.py").edit("src/app.py", "two", "2");
    let back = live.restore(&[]);
    back.has("keys.txt", Some("key = SCRUBBEDXXXXX\n"), "unsure: a secret").has("named.txt", Some("a\n"), "unsure");
    assert!(back.standing("src/app.py").starts_with("unsure"), "{:#}", back.report);
}

#[test]
fn a_file_with_an_old_time_is_not_sure_under_a_new_name() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    sh(&repo, "mkdir drafts; echo a > drafts/a.md; echo b > b.md; echo c > c.md");
    let live = Live::begin(&repo).run("mv b.md moved.md");
    sh(&repo, "mv drafts later; mv c.md d.md");
    let back = live.restore(&[]);
    back.has("b.md", Some("b\n"), "sure: only renamed").has("moved.md", None, "unlisted");
    back.has("later/a.md", Some("a\n"), "unsure").has("d.md", Some("c\n"), "unsure");
}

#[test]
fn a_turn_begins_with_what_earlier_turns_and_the_user_left() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let live = Live::begin(&repo).edit("src/app.py", "two", "2").write("made.md", "made\n");
    sh(&repo, "echo typed >> README.md");
    let live = live.prompt().edit("README.md", "shop", "store").run("git checkout -q . && rm made.md");
    let second = live.restore(&["--turn", "2"]);
    second.has("README.md", Some("shop\ntyped\n"), "unsure: its text was kept").has(
        "made.md",
        Some("made\n"),
        "unsure: as the earlier",
    );
    second.has("src/app.py", Some("one\n2\nthree\n"), "unsure: as the earlier");
    let first = live.restore(&[]);
    first.has("src/app.py", Some(APP), "unlisted").has("made.md", None, "unlisted");
    assert!(first.standing("README.md").starts_with("unsure: you, between two turns"), "{:#}", first.report);
}

#[test]
fn no_recorded_path_leads_out_of_the_new_folder_or_into_its_git_folder() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let outside = sandbox.write("outside/kept.txt", "kept\n");
    symlink(outside.parent().unwrap(), repo.path.join("link"));
    repo.commit("a.txt", "a\n");
    let mut live = Live::begin(&repo);
    for name in ["../escaped.txt", ".git/hooks/pre-commit", ".GIT/config", "link/kept.txt", "nul\0.txt"] {
        let detail = json!({"type": "update", "content": "new\n", "originalFile": "planted\n"});
        live =
            live.tool("Write", json!({"file_path": repo.path.join(name), "content": "new\n"}), |_| ("".into(), detail));
    }
    let backup = json!({"backupFileName": outside, "version": 2, "backupTime": live.transcript.clock.to_string()});
    live.transcript.records.push(json!({"type": "file-history-delta", "trackingPath": "stolen.txt", "backup": backup}));
    let back = live.restore(&[]);
    assert_eq!(std::fs::read_to_string(outside).unwrap(), "kept\n");
    for name in ["../escaped.txt", ".git/hooks/pre-commit", ".GIT/config", "stolen.txt"] {
        assert_eq!(back.text(name), None, "{name}");
    }
}

#[test]
fn a_folder_outside_git_comes_back_too() {
    let sandbox = Sandbox::new();
    let folder = sandbox.repo("plain");
    folder.write("a.txt", "a\n");
    folder.write("sub/b.txt", "b\n");
    let back = Live::begin(&folder).edit("a.txt", "a", "z").restore(&[]);
    back.has("a.txt", Some("a\n"), "sure").has("sub/b.txt", Some("b\n"), "sure");
    assert!(!back.folder.join(".git").exists());
}

#[test]
fn a_cmdlet_renames_as_mv_does_and_what_it_prints_is_no_copy() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    sh(&repo, "echo b > b.md; echo c > c.md");
    let mut live = Live::begin(&repo);
    for (cmdlet, effect) in [
        (r"ren .\b.md moved.md", "mv b.md moved.md"),
        ("Get-Content c.md", "cat c.md"),
        ("Remove-Item c.md", "rm c.md"),
    ] {
        live = live.tool("PowerShell", json!({"command": cmdlet}), |repo| (sh(repo, effect), json!({})));
    }
    let back = live.restore(&[]);
    back.has("b.md", Some("b\n"), "sure: only renamed").has("moved.md", None, "unlisted");
    assert!(back.text("c.md").is_none() && back.standing("c.md") != "unlisted", "{:#}", back.report);
}

/// It needs a disk that tells case apart, on which the setting stands in for one that does not.
#[cfg(target_os = "linux")]
#[test]
fn two_names_that_the_disk_takes_for_one_are_a_doubt() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    sh(&repo, "echo a > Notes.md; echo b > notes.md");
    let live = Live::begin(&repo).edit("src/app.py", "two", "2");
    repo.git(&["config", "core.ignoreCase", "false"]);
    repo.git(&["config", "--global", "core.ignoreCase", "true"]);
    let doubts = live.restore(&[]).report["doubts"].to_string();
    assert!(doubts.contains("this disk takes for others: notes.md"), "{doubts}");
}
