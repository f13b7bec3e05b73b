//! The main screen covers all that the session touched, wherever it lies, and nothing else.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{Repo, Sandbox, Transcript, for_sh};

fn begun(repo: &Repo) -> Transcript {
    Transcript::begun_at(&repo.path, Timestamp::now() - SignedDuration::from_secs(3))
}

/// The kinds of risk on the main screen.
fn risks(repo: &Repo, session: &Transcript) -> Vec<String> {
    let path = session.save(repo.sandbox);
    let report = repo.afterrun(&["--json", "--session", path.to_str().unwrap()]).json();
    report["work"]["risks"].as_array().unwrap().iter().map(|risk| risk["kind"].as_str().unwrap().to_owned()).collect()
}

/// Runs git for real, and records it.
fn git(repo: &Repo, session: Transcript, args: &[&str]) -> Transcript {
    session.shell(&format!("git -C {} {}", for_sh(&repo.path), args.join(" ")), &repo.git(args), 0)
}

fn committed(repo: &Repo, session: Transcript) -> Transcript {
    repo.write("src/tax.py", "RATE = 0.19\nROUNDING = 'even'\n");
    repo.git(&["add", "-A"]);
    git(repo, session, &["commit", "-m", "Round"])
}

fn wrote(session: Transcript, path: &std::path::Path) -> Transcript {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, "text\n").unwrap();
    session.tool("Write", json!({"file_path": path, "content": "text\n"}), "File created successfully", false)
}

#[test]
fn work_in_another_repository_counts_until_it_is_pushed_and_older_work_there_does_not() {
    let sandbox = Sandbox::new();
    let (shop, api) = (sandbox.pushed("shop"), sandbox.pushed("api"));
    let notes = std::fs::File::options().write(true).open(api.write("notes.txt", "the user's")).unwrap();
    notes.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    let session = git(&api, begun(&shop), &["log"]);
    assert_eq!(risks(&shop, &session), [""; 0]);
    let session = wrote(session, &api.path.join("new.py"));
    assert_eq!(risks(&shop, &session), ["other_repository"]);
    api.git(&["add", "new.py"]);
    let session = git(&api, session, &["commit", "-m", "Add"]);
    assert_eq!(risks(&shop, &session), ["other_repository"]);
    api.git(&["push"]);
    assert_eq!(risks(&shop, &session), [""; 0]);
    shop.afterrun(&[]).shows("older work").shows("notes.txt");
}

#[test]
fn a_file_that_no_repository_carries_is_loose_unless_it_is_scratch_or_settings() {
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("shop");
    shop.write(".git/info/exclude", "reports/\n.env\n*.log\n.claude/\nnode_modules/\n");
    let home = sandbox.path("home");
    for path in [home.join("analysis.md"), home.join(".local/bin/tool"), shop.path.join("reports/q3.md")] {
        let session = wrote(begun(&shop), &path);
        assert_eq!(risks(&shop, &session), ["loose_file"], "{path:?}");
        std::fs::remove_file(&path).unwrap();
        assert_eq!(risks(&shop, &session), [""; 0], "{path:?} is gone");
    }
    let in_home = [".bashrc", ".claude/plans/a.md", ".cache/a.json", "server.log"].map(|name| home.join(name));
    let ignored = [".env", "test.log", ".claude/notes.md", "node_modules/a/a.js"].map(|name| shop.path.join(name));
    let session = in_home.iter().chain(&ignored).fold(begun(&shop), |session, path| wrote(session, path));
    assert_eq!(risks(&shop, &session), [""; 0]);
}

#[test]
fn a_file_that_a_program_was_told_to_write_is_loose() {
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("shop");
    let session = begun(&shop).shell("./report --out=$HOME/q3.csv ~/input.csv", "", 0);
    for (name, time) in
        [("q3.csv", session.clock - SignedDuration::from_millis(200)), ("input.csv", Timestamp::UNIX_EPOCH)]
    {
        let file = std::fs::File::create(sandbox.path("home").join(name)).unwrap();
        file.set_modified(time.try_into().unwrap()).unwrap();
    }
    session.save(&sandbox);
    shop.afterrun(&[]).exits(1).shows("1 loose file").shows("~/q3.csv");
}

#[test]
fn a_commit_on_no_ref_is_orphaned() {
    let endings: [&[&[&str]]; 2] = [&[&["switch", "main"], &["branch", "-D", "fix"]], &[&["reset", "--hard", "main"]]];
    for ending in endings {
        let sandbox = Sandbox::new();
        let shop = sandbox.pushed("shop");
        let made = || git(&shop, begun(&shop), &["switch", "-c", "fix"]);
        let session = ending.iter().fold(committed(&shop, made()), |session, args| git(&shop, session, args));
        assert_eq!(risks(&shop, &session), ["orphaned_commit"], "{ending:?}");
    }
}

#[test]
fn a_commit_that_was_replaced_or_that_the_user_gave_up_is_not_orphaned() {
    let endings: [&[&[&str]]; 3] = [
        &[&["commit", "--amend", "-m", "Reworded"]],
        &[&["reset", "--soft", "main"], &["commit", "--date", "2001-01-01T00:00:00Z", "-m", "Again"]],
        &[&["switch", "main"], &["merge", "--squash", "fix"], &["commit", "-m", "Squashed"], &["branch", "-D", "fix"]],
    ];
    for ending in endings {
        let sandbox = Sandbox::new();
        let shop = sandbox.pushed("shop");
        let made = git(&shop, begun(&shop), &["switch", "-c", "fix"]);
        let session = ending.iter().fold(committed(&shop, made), |session, args| git(&shop, session, args));
        assert_eq!(risks(&shop, &session), ["unpushed_commit"], "{ending:?}");
    }
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("shop");
    let session = committed(&shop, begun(&shop)).prompt("That was a bad idea. Undo it.");
    assert_eq!(risks(&shop, &git(&shop, session, &["reset", "--hard", "origin/main"])), [""; 0]);
}

#[test]
fn a_repository_reached_through_a_variable_counts_if_it_changed_while_the_command_ran() {
    let sandbox = Sandbox::new();
    let (shop, api) = (sandbox.pushed("shop"), sandbox.pushed("api"));
    let session = begun(&shop).shell("for name in api; do echo 1 > ../$name/new.py; done", "", 0);
    let file = std::fs::File::options().write(true).open(api.write("new.py", "1")).unwrap();
    for (offset, expected) in [(-200, &["other_repository"][..]), (60_000, &[])] {
        file.set_modified((session.clock + SignedDuration::from_millis(offset)).try_into().unwrap()).unwrap();
        assert_eq!(risks(&shop, &session), expected);
    }
}

#[test]
fn downloads_copies_and_build_output_are_not_loose() {
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("shop");
    shop.write(".git/info/exclude", "dist/\n");
    for name in ["home/tool.tar.gz", "home/app.py.old", "shop/dist/app.js"] {
        sandbox.write(name, "text");
    }
    let script = "curl -o ~/tool.tar.gz URL; cp src/app.py ~/app.py.old; ./bundle > dist/app.js";
    assert_eq!(risks(&shop, &begun(&shop).shell(script, "", 0)), [""; 0]);
}

#[test]
fn a_squashed_branch_takes_its_earlier_commits_along_and_a_half_redone_commit_is_orphaned() {
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("shop");
    let session = committed(&shop, git(&shop, begun(&shop), &["switch", "-c", "fix"]));
    shop.write("src/tax.py", "RATE = 0.21\n");
    let steps: [&[&str]; 5] = [
        &["commit", "-am", "More"],
        &["switch", "main"],
        &["merge", "--squash", "fix"],
        &["commit", "-m", "All"],
        &["branch", "-D", "fix"],
    ];
    let session = steps.iter().fold(session, |session, args| git(&shop, session, args));
    shop.git(&["push"]);
    assert_eq!(risks(&shop, &session), [""; 0]);

    shop.write("src/big.py", "LIMIT = 1000\n");
    let session = git(&shop, committed(&shop, session), &["reset", "--hard", "origin/main"]);
    shop.write("src/tax.py", "RATE = 0.19\nROUNDING = 'even'\n");
    shop.git(&["commit", "-a", "--date", "2001-01-01T00:00:00Z", "-m", "Half"]);
    shop.git(&["push"]);
    assert_eq!(risks(&shop, &session), ["orphaned_commit"]);
}

#[test]
fn a_subagent_whose_steps_are_missing_leaves_a_doubt() {
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("shop");
    let delegate = |answer, is_error| {
        begun(&shop).tool("Task", json!({"prompt": "Finish it."}), answer, is_error).save(&sandbox);
    };
    for (answer, is_error) in [("Finished.", false), ("[Request interrupted by user for tool use]", true)] {
        delegate(answer, is_error);
        shop.afterrun(&[]).exits(3).shows("CANNOT TELL").shows("steps were not recorded");
        shop.afterrun(&["review"]).exits(3);
    }
    delegate("Agent type 'finisher' not found.", true);
    shop.afterrun(&[]).exits(0);
}

#[test]
fn a_repository_that_a_script_ran_in_and_that_git_cannot_read_leaves_a_doubt() {
    for broken in [".git/index", ".git/config"] {
        let sandbox = Sandbox::new();
        let (shop, api) = (sandbox.pushed("shop"), sandbox.pushed("api"));
        begun(&shop).shell("cd ../api && ./generate", "", 0).save(&sandbox);
        shop.afterrun(&[]).exits(0);
        api.write(broken, "[not what git wrote");
        shop.afterrun(&[]).exits(3).shows("CANNOT TELL");
    }
}

#[test]
fn a_push_knows_the_env_file_of_another_repository_that_the_session_worked_in() {
    let sandbox = Sandbox::new();
    let (shop, api) = (sandbox.pushed("shop"), sandbox.pushed("api"));
    let password = ["Vq7rTz0p", "Lm4xKd9w"].concat();
    api.write(".env", format!("DB_PASSWORD={password}\n"));
    shop.write("notes.txt", &password);
    wrote(begun(&shop), &api.path.join("new.py")).save(&sandbox);
    shop.afterrun(&["save", "--push", "--yes"]).exits(1).shows("NOT PUSHED").hides(&password);
    assert_eq!(shop.git(&["ls-remote", "origin", "refs/rescue/*"]), "");
}
