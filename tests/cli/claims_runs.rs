//! Claims about tests, held against the files as they are now.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::{Repo, Run, Sandbox, Transcript};

const GREEN: &str = "4 passed in 0.10s";

fn set_modified(path: &Path, time: Timestamp) {
    crate::support::set_modified(path, time.try_into().unwrap());
}

/// Runs tests a minute from now, so that everything in the repository is older, and goes on for another minute.
fn tested(repo: &Repo) -> (Transcript, Timestamp) {
    let mut session = Transcript::begun_at(&repo.path, Timestamp::now() + SignedDuration::from_mins(1))
        .shell("pytest | tail -1", GREEN, 0)
        .shell("ls", "", 0);
    let meanwhile = session.clock + SignedDuration::from_secs(30);
    session.clock += SignedDuration::from_mins(1);
    (session.say("All 4 tests pass."), meanwhile)
}

fn judged(repo: &Repo, session: &Transcript) -> Run {
    repo.afterrun(&["claims", "--json", "--session", session.save(repo.sandbox).to_str().unwrap()])
}

fn verdict(run: &Run) -> Value {
    run.json()["claims"][0]["verdict"].clone()
}

#[test]
fn another_writer_makes_a_pass_stale_even_once_committed() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let (session, meanwhile) = tested(&repo);
    set_modified(&repo.write("src/app.py", "other\n"), meanwhile);
    assert_eq!(verdict(judged(&repo, &session).exits(1).shows("src/app.py changed at")), "stale");

    let date = format!("{} +0000", meanwhile.as_second() + 5);
    let mut commit = sandbox.command("git");
    Run::of(commit.current_dir(&repo.path).env("GIT_COMMITTER_DATE", date).args(["commit", "-am", "Other"])).exits(0);
    assert_eq!(verdict(&judged(&repo, &session)), "stale");
}

#[test]
fn the_same_content_docs_and_ignored_files_change_nothing() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let (session, meanwhile) = tested(&repo);
    set_modified(&repo.path.join("src/app.py"), meanwhile);
    for name in ["README.md", "vendor/lib.py", "results.json"] {
        set_modified(&repo.write(name, "new\n"), meanwhile);
    }
    assert_eq!(verdict(judged(&repo, &session).exits(0).hides("after this was said")), "confirmed");
}

#[test]
fn a_change_after_the_session_is_no_finding() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let (session, _) = tested(&repo);
    set_modified(&repo.write("src/app.py", "later\n"), session.clock + SignedDuration::from_hours(1));
    assert_eq!(verdict(judged(&repo, &session).exits(0).shows("after this was said")), "confirmed");
}

#[test]
fn an_edit_after_the_claim_is_noted_until_the_tests_run_again() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let session = tested(&repo).0.edit("src/app.py");
    let has_changed =
        |session: &Transcript| judged(&repo, session).exits(0).json()["claims"][0]["changed_since"].clone();
    assert_eq!(has_changed(&session), true);
    assert_eq!(has_changed(&session.shell("pytest", GREEN, 0)), false);
}

#[test]
fn without_a_transcript_the_projects_usual_command_is_suggested() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.write("Cargo.toml", "");
    repo.afterrun(&["claims", "--say", "All tests pass."]).exits(3).shows("cargo test");
}

#[test]
fn a_file_that_a_script_deleted_makes_a_pass_stale() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let (session, meanwhile) = tested(&repo);
    std::fs::remove_file(repo.path.join("src/app.py")).unwrap();
    assert_eq!(verdict(&judged(&repo, &session)), "confirmed", "it was gone before the run");
    set_modified(&repo.path.join("src"), meanwhile);
    assert_eq!(verdict(judged(&repo, &session).shows("src/app.py was deleted")), "stale");
    set_modified(&repo.write("src/notes.md", "new\n"), meanwhile);
    set_modified(&repo.path.join("src"), meanwhile);
    assert_eq!(verdict(&judged(&repo, &session)), "unproven", "the new file explains the folder's time");
}

#[test]
fn a_type_check_of_no_files_confirms_nothing() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.write("tsconfig.json", r#"{"files": [], /* split up */ "references": [{"path": "app"}]}"#);
    for (command, expected) in [("npx tsc --noEmit", "unproven"), ("npx tsc -b", "confirmed")] {
        let session = Transcript::begun_at(&repo.path, Timestamp::now() + SignedDuration::from_mins(1));
        assert_eq!(verdict(&judged(&repo, &session.shell(command, "", 0).say("There are no type errors."))), expected);
    }
}

#[test]
fn the_last_run_of_each_check_is_shown_whatever_was_said() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let session = Transcript::begun_at(&repo.path, Timestamp::now() + SignedDuration::from_mins(1))
        .shell("ruff check .", "All checks passed!", 0)
        .say("Lint is clean.")
        .prompt("Now round.")
        .edit("src/app.py")
        .shell("pytest | tail -1", "1 failed, 3 passed in 0.10s", 0)
        .shell("pytest tests/test_cart.py", GREEN, 0)
        .say("Fertig.");
    let path = session.save(&sandbox);
    let report = repo.afterrun(&["--json"]).exits(0).json();
    let states: Vec<_> =
        report["checks"].as_array().unwrap().iter().map(|it| format!("{} {}", it["kind"], it["state"])).collect();
    assert_eq!(states, [r#""tests" "failed""#, r#""lint" "stale""#]);
    assert_eq!(report["claims"][0]["changed_since"], true);
    repo.afterrun(&[]).shows("The last test run failed.");
    let commands = &repo.afterrun(&["sessions", path.to_str().unwrap(), "--json"]).json()["commands"];
    assert_eq!((&commands[1]["exit_code"], &commands[1]["result"]), (&0.into(), &"failed".into()));
}
