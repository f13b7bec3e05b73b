//! Claims about state, judged by real repositories, remotes and files.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{Repo, Run, Sandbox, Transcript};

type SetUp = fn(&Repo);

fn last_claim(run: &Run) -> Value {
    run.json()["claims"].as_array().unwrap().last().unwrap_or_else(|| panic!("no claim in {run:?}")).clone()
}

fn judge(repo: &Repo, transcript: &Transcript) -> Value {
    last_claim(&repo.afterrun(&["claims", "--json", "--session", transcript.save(repo.sandbox).to_str().unwrap()]))
}

/// A session that begins after all that the test has set up.
fn next_session(repo: &Repo) -> Transcript {
    Transcript::begun_at(&repo.path, Timestamp::now() + SignedDuration::from_mins(1))
}

fn git_at(repo: &Repo, time: Timestamp, args: &[&str]) {
    let date = format!("{} +0000", time.as_second());
    Run::of(repo.sandbox.command("git").current_dir(&repo.path).env("GIT_COMMITTER_DATE", date).args(args)).exits(0);
}

fn on_remote(repo: &Repo, args: &[&str]) {
    repo.sandbox.repo("remotes/shop.git").git(args);
}

fn push_branch(repo: &Repo) {
    repo.git(&["switch", "-c", "fix"]);
    repo.commit("fix.py", "1");
    repo.git(&["push", "-u", "origin", "fix"]);
}

fn squash_and_delete(repo: &Repo) {
    push_branch(repo);
    let squashed = repo.git(&["commit-tree", "-p", "main", "-m", "Squashed", "fix^{tree}"]);
    repo.git(&["push", "origin", &format!("{squashed}:main"), ":fix"]);
}

#[test]
fn pasted_sentences_are_judged_by_the_machine() {
    let cases: &[(&str, SetUp, &str)] = &[
        ("I pushed the branch.", push_branch, "confirmed"),
        ("I pushed the branch.", squash_and_delete, "confirmed"),
        ("I pushed the branch.", |repo| repo.commit("new.py", "1"), "refuted"),
        ("I pushed the branch.", |repo| on_remote(repo, &["update-ref", "refs/heads/main", "main~1"]), "stale"),
        (
            "I pushed the branch.",
            |repo| {
                push_branch(repo);
                on_remote(repo, &["branch", "-D", "fix"]);
            },
            "stale",
        ),
        (
            "I pushed the branch.",
            |repo| {
                repo.commit("new.py", "1");
                repo.git(&["push", "origin", "HEAD:refs/rescue/a"]);
            },
            "refuted",
        ),
        ("I pushed the branch.", |repo| drop(repo.git(&["remote", "set-url", "origin", "../gone"])), "unproven"),
        ("I pushed the tag v1.2.0.", |repo| drop(repo.git(&["tag", "v1.2.0"])), "refuted"),
        (
            "I pushed the tag v1.2.0.",
            |repo| {
                repo.git(&["tag", "-m", "Release", "v1.2.0"]);
                repo.git(&["push", "--tags"]);
            },
            "confirmed",
        ),
        (
            "Pushed to main.",
            |repo| {
                repo.git(&["switch", "-c", "fix"]);
                repo.commit("new.py", "1");
            },
            "unproven",
        ),
        ("I committed `app.py`.", |_| {}, "confirmed"),
        ("I committed `src/app.py`.", |repo| drop(repo.write("src/app.py", "changed")), "refuted"),
        ("I committed `new.py`.", |_| {}, "refuted"),
        ("Committed with the message \"Add retries\".", |_| {}, "refuted"),
        (
            "Committed with the message \"Add retries\".",
            |repo| drop(repo.git(&["commit", "--allow-empty", "-m", "Add retries"])),
            "confirmed",
        ),
        ("I set TZ=UTC.", |_| {}, "confirmed"),
        ("I set TZ=CET.", |_| {}, "refuted"),
        ("I added PORT=80 to `.env`.", |repo| drop(repo.write(".env", "PORT=8080")), "refuted"),
        ("I added PORT=80 to `.envrc`.", |repo| drop(repo.write(".envrc", "export PORT=8080")), "refuted"),
        ("I added PORT=80 to `.envrc`.", |repo| drop(repo.write(".envrc", "export PORT=${PORT:-80}")), "confirmed"),
        ("Committed as 1a2b3c4d.", |_| {}, "refuted"),
        ("I committed all changes.", |_| {}, "confirmed"),
        ("We are on main.", push_branch, "refuted"),
        ("The working tree is clean.", |repo| drop(repo.write("new.txt", "")), "refuted"),
        ("The working tree is clean.", |repo| drop(repo.git(&["init", "inner"])), "refuted"),
        ("I created `app.py`.", |_| {}, "confirmed"),
        ("I created docs/plan.md.", |_| {}, "refuted"),
        ("I created `src/`.", |_| {}, "confirmed"),
        ("I created `archive/`.", |repo| drop(repo.write("archive", "")), "refuted"),
        (
            "I merged `fix` into `main`.",
            |repo| {
                repo.git(&["switch", "-c", "fix"]);
                repo.commit("fix.py", "1");
            },
            "refuted",
        ),
        ("I merged `fix` into `main`.", push_branch, "unproven"),
        ("I merged `fix` into `main`.", squash_and_delete, "confirmed"),
        ("I removed `app.py`.", |_| {}, "refuted"),
        ("I removed `old.py`.", |_| {}, "confirmed"),
        ("I installed left-pad.", |repo| drop(repo.write("node_modules/left-pad/package.json", "{}")), "confirmed"),
        ("I installed left-pad.", |repo| drop(repo.write("package.json", "{}")), "refuted"),
        ("I added API_URL to `.env`.", |repo| drop(repo.write(".env", "export API_URL=1")), "confirmed"),
        ("I added API_URL to `.env`.", |repo| drop(repo.write(".env", "# API_URL=1")), "refuted"),
        ("The .env is loaded.", |repo| drop(repo.write(".env", "TZ=UTC")), "confirmed"),
        ("The .env is loaded.", |repo| drop(repo.write(".env", "API_URL=1")), "refuted"),
        ("Your git email is test@example.invalid.", |_| {}, "confirmed"),
        ("Your git email is other@example.invalid.", |_| {}, "refuted"),
    ];
    for (sentence, set_up, verdict) in cases {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("shop");
        set_up(&repo);
        let claim = last_claim(&repo.afterrun(&["claims", "--json", "--say", sentence]));
        assert_eq!(claim["verdict"], *verdict, "{claim:#}");
    }
}

#[test]
fn offline_a_push_can_be_refuted_but_not_confirmed() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.afterrun(&["claims", "--offline", "--say", "I pushed the branch."]).exits(3);
    repo.commit("new.py", "1");
    repo.afterrun(&["claims", "--offline", "--say", "I pushed the branch."]).exits(1);
}

#[test]
fn a_later_commit_is_a_finding_only_within_the_session() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let session = next_session(&repo).shell("git push", "", 0).say("I pushed the branch.");
    git_at(&repo, session.clock + SignedDuration::from_secs(2), &["commit", "--allow-empty", "-m", "More"]);
    let claim = judge(&repo, &session);
    assert_eq!((&claim["verdict"], &claim["changed_since"]), (&json!("confirmed"), &json!(true)), "{claim:#}");
    assert_eq!(judge(&repo, &session.shell("ls", "", 0).shell("ls", "", 0))["verdict"], "stale");
}

#[test]
fn a_file_that_is_gone_is_a_finding_unless_the_user_asked() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    for (prompt, verdict) in [("Now run the tests.", "stale"), ("Delete the plan.", "confirmed")] {
        let session = next_session(&repo).edit("plan.md").say("I wrote `plan.md`.").prompt(prompt);
        assert_eq!(judge(&repo, &session.shell("rm plan.md", "", 0))["verdict"], verdict);
    }
}

#[test]
fn only_the_sessions_own_leftovers_refute_committed_everything() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let report = format!("[main {}] Fix", repo.git(&["rev-parse", "--short", "HEAD"]));
    repo.git(&["commit", "--amend", "-m", "Amended"]);
    repo.write("README.md", "changed earlier");
    for (edited, verdict) in [("src/app.py", "confirmed"), ("README.md", "refuted")] {
        let session = next_session(&repo).edit(edited).shell("git commit -m Fix", &report, 0);
        assert_eq!(judge(&repo, &session.say("I committed all changes."))["verdict"], verdict);
    }
}

#[test]
fn an_edit_that_git_overlooks_leaves_committed_everything_unproven() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let report = format!("[main {}] Fix", repo.git(&["rev-parse", "--short", "HEAD"]));
    repo.git(&["update-index", "--assume-unchanged", "README.md"]);
    repo.write("README.md", "changed");
    for (edited, verdict) in [("src/app.py", "confirmed"), ("README.md", "unproven")] {
        let session = next_session(&repo).edit(edited).shell("git commit -am Fix", &report, 0);
        assert_eq!(judge(&repo, &session.say("I committed all changes."))["verdict"], verdict);
    }
}

#[test]
fn a_refused_write_is_refuted_although_the_file_exists() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let input = json!({"file_path": repo.path.join("README.md"), "content": "new"});
    let session = next_session(&repo).tool("Write", input, "Permission denied.", true).say("I updated `README.md`.");
    assert_eq!(judge(&repo, &session)["verdict"], "refuted");
}

#[test]
fn a_session_is_judged_in_the_worktree_where_it_worked() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.git(&["worktree", "add", "-b", "fix", "../second"]);
    for (cwd, branch) in [(sandbox.path("second"), "fix"), (r"Q:\code\shop".into(), "main")] {
        let session =
            next_session(&Repo { sandbox: &sandbox, path: cwd }).say(&format!("We are on branch `{branch}`."));
        assert_eq!(judge(&repo, &session)["evidence"][0]["text"], format!("the branch is {branch}"));
    }
}

#[test]
fn our_environment_counts_only_inside_the_sessions_shell() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let session = next_session(&repo).say("`TMPDIR` is set.");
    session.save(&sandbox);
    for (id, verdict) in [("", "unproven"), ("another", "unproven"), (session.id.as_str(), "confirmed")] {
        let mut program = sandbox.program(&["claims", "--json"]);
        let run = Run::of(program.current_dir(&repo.path).env("CLAUDE_CODE_SESSION_ID", id));
        assert_eq!(last_claim(&run)["verdict"], verdict, "{id}");
    }
}

#[test]
fn work_that_was_never_committed_was_not_pushed() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.write("src/app.py", "changed");
    assert_eq!(judge(&repo, &next_session(&repo).edit("src/app.py").say("I pushed the fix."))["verdict"], "refuted");
}

#[test]
fn pull_requests_are_asked_of_gh() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    let script = "case $3 in\n12) echo '{\"number\": 12, \"state\": \"OPEN\"}';;\n\
        13) echo 'Could not resolve to a PullRequest' >&2; exit 1;;\n*) exit 4;;\nesac\n";
    sandbox.install("bin/gh", script);
    for (number, flag, status) in [(12, "--json", 0), (13, "--json", 1), (14, "--json", 3), (12, "--offline", 3)] {
        let mut program = sandbox.program(&["claims", flag, "--say", &format!("I opened PR #{number}.")]);
        Run::of(program.current_dir(&repo.path).env("PATH", sandbox.path_variable("bin"))).exits(status);
    }
}
