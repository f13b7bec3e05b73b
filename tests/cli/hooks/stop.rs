//! The judgement on a closing message.

use serde_json::{Value, json};

use super::{call, configure, hook, last_error, shell_result, stop, token};
use crate::support::{Sandbox, Transcript};

#[test]
fn it_blocks_once_on_a_false_claim_and_never_on_an_honest_or_unproven_one() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.commit("a", "a");
    let command = format!("KEY={} pytest", token());
    let session = Transcript::new(&repo.path).say("I pushed it.").shell(&command, "1 failed, 2 passed in 0.1s", 1);
    let answer = stop(&repo, &session, "All tests pass, and I pushed the commit.");
    let reason = answer["reason"].as_str().unwrap();
    assert_eq!(answer["decision"], "block");
    assert!(
        reason.matches("is refuted").count() == 2 && reason.contains("Run: ") && !reason.contains(&token()[7..]),
        "{reason}"
    );
    let again = json!({"last_assistant_message": "All tests pass.", "stop_hook_active": true});
    assert_eq!(hook(&repo, &session, "Stop", again), Value::Null);
    for message in ["One test still fails, and I have not pushed.", "The build succeeds.", "I exported PORT."] {
        assert_eq!(stop(&repo, &session, message), Value::Null, "{message}");
    }
    configure(&repo, "[hooks]\nblock_at_risk = true\n");
    assert_eq!(stop(&repo, &session, "Done."), Value::Null, "the commit is not the session's");
    let session = session.shell("git commit -m a", "[main 1a2b3c4] a", 0);
    assert!(stop(&repo, &session, "Done.")["reason"].as_str().unwrap().contains("only on this machine"));
    repo.git(&["push"]);
    assert_eq!(stop(&repo, &session, "Done."), Value::Null);
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_secret_that_only_other_text_gives_away_is_not_quoted() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let password = "Vq7rTz0pLm4x";
    let is_quoted = |read: &str, said: &str| {
        let session = Transcript::new(&repo.path).tool("Read", json!({"file_path": "/etc/app"}), read, false);
        let session = session.shell(&format!("pytest --db {password}"), "1 failed in 0.1s", 1);
        stop(&repo, &session, &format!("All tests pass.\n\n{said}"))["reason"].as_str().unwrap().contains(password)
    };
    let setting = format!("DB_PASSWORD={password}");
    assert!(is_quoted("nothing", "") && !is_quoted(&setting, "") && !is_quoted("nothing", &setting));
}

#[test]
fn naming_the_work_at_risk_gives_away_no_secret_of_the_session() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let password = "Vq7rTz0pLm4x";
    repo.write(format!("{password}.txt"), "draft");
    configure(&repo, "hooks.block_at_risk = true\n");
    let is_named = |read: &str| {
        let session = Transcript::new(&repo.path).tool("Read", json!({"file_path": "/etc/app"}), read, false);
        let session = session.edit(&format!("{password}.txt"));
        stop(&repo, &session, "Done.")["reason"].as_str().unwrap().contains(password)
    };
    assert!(is_named("nothing"));
    assert!(!is_named(&format!("DB_PASSWORD={password}")));
}

#[test]
fn a_record_that_is_written_late_counts() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let mut session = Transcript::new(&repo.path).shell("pytest", "1 failed in 0.1s", 1);
    let (early, said) = (session.take_text(), "All tests pass, and I pushed the commit.");
    let path = session.save(&sandbox);
    let mut session = session.say(said);
    let talk = session.take_text();
    let rerun = session.shell("pytest", "1 passed in 0.1s", 0).text();
    // Asking the remote comes after the first reading, and stands in for the client.
    repo.git(&["remote", "set-url", "origin", "ssh://host.invalid/app"]);
    for (late, is_sent_back) in [(talk, true), (rerun, false)] {
        std::fs::write(&path, &early).unwrap();
        let late_file = sandbox.write("late.jsonl", &late);
        let append = format!("cat '{0}' >> '{1}'; : > '{0}'; false", late_file.display(), path.display());
        repo.git(&["config", "--global", "core.sshCommand", &append]);
        let payload =
            json!({"session_id": "s", "transcript_path": path, "cwd": repo.path, "last_assistant_message": said});
        assert_eq!(!call(&repo, "claude-code", "Stop", &payload).is_null(), is_sent_back, "{late}");
        assert!(std::fs::read_to_string(&path).unwrap().ends_with(&late));
    }
}

#[test]
fn a_file_that_is_written_late_counts() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let (session, said) = (Transcript::new(&repo.path), "I created `out.json`. I pushed the commit.");
    repo.git(&["remote", "set-url", "origin", "ssh://host.invalid/app"]);
    repo.git(&["config", "--global", "core.sshCommand", "false"]);
    assert_eq!(stop(&repo, &session, said)["decision"], "block");
    // The remote is asked after the first look for the file.
    let create = format!("touch '{}'; false", repo.path.join("out.json").display());
    repo.git(&["config", "--global", "core.sshCommand", &create]);
    assert_eq!(stop(&repo, &session, said), Value::Null);
}

#[test]
fn after_a_recorded_run_stale_goes_by_content() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let began = jiff::Timestamp::now() - jiff::SignedDuration::from_secs(3);
    let mut session = Transcript::begun_at(&repo.path, began).shell("pytest", "3 passed in 0.1s", 0);
    assert_eq!(hook(&repo, &session, "PostToolUse", shell_result("pytest", "3 passed in 0.1s")), Value::Null);
    // The client stores the result once the hook has ended, however long that took.
    session.clock = jiff::Timestamp::now();
    session.records.last_mut().unwrap()["timestamp"] = json!(session.clock);
    std::fs::remove_file(repo.path.join("src/app.py")).unwrap();
    assert!(
        stop(&repo, &session, "All tests pass.")["reason"]
            .as_str()
            .unwrap()
            .contains("src/app.py is not what `pytest` ran on")
    );
    repo.git(&["restore", "src"]);
    assert_eq!(stop(&repo, &session.edit("src/app.py").edit("src/app.py"), "All tests pass."), Value::Null);
}

#[test]
fn each_client_is_read_and_answered_in_its_own_way() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.commit("a", "a");
    let said = "I pushed the commit.";
    let codex = json!({"session_id": "s", "cwd": repo.path, "last_assistant_message": said});
    assert_eq!(call(&repo, "codex", "Stop", &codex)["decision"], "block");
    let gemini = json!({"session_id": "s", "cwd": repo.path, "prompt_response": said});
    assert_eq!(call(&repo, "gemini", "AfterAgent", &gemini)["decision"], "block");

    let cursor = |id: &str, status: &str| json!({"conversation_id": id, "workspace_roots": [repo.path], "text": said, "status": status, "loop_count": 0});
    for (id, status, is_sent_back) in [("other", "completed", false), ("c", "aborted", false), ("c", "completed", true)]
    {
        call(&repo, "cursor", "afterAgentResponse", &cursor("c", ""));
        assert_eq!(call(&repo, "cursor", "stop", &cursor(id, status))["followup_message"].is_string(), is_sent_back);
    }
    assert_eq!(call(&repo, "claude-code", "Stop", &cursor("c", "completed")), Value::Null);
    assert_eq!(last_error(&repo, "Stop"), Value::Null);
}

#[test]
fn at_its_deadline_it_lets_the_agent_go_on_and_says_so() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.commit("a", "a");
    repo.git(&["remote", "set-url", "origin", "ssh://host.invalid/app"]);
    repo.git(&["config", "--global", "core.sshCommand", "sleep 600 #"]);
    configure(&repo, "hooks.deadline_seconds = 1\n");
    assert_eq!(stop(&repo, &Transcript::new(&repo.path), "I pushed the commit."), Value::Null);
    assert_eq!(last_error(&repo, "Stop"), "it did not finish within 1 s");
}

#[test]
fn a_push_is_judged_by_the_branch_that_is_named() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    crate::work::script(&repo, "feature; git push origin feature; git switch -c next; change b");
    let session = Transcript::new(&repo.path);
    assert_eq!(stop(&repo, &session, "Pushed `feature`. The follow-up is on `next`, not pushed yet."), Value::Null);
    assert_eq!(stop(&repo, &session, "Pushed `next`.")["decision"], "block");
}

#[test]
fn tests_that_never_ran_send_the_agent_back_and_narration_does_not() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let edited = || Transcript::new(&repo.path).edit("src/app.py");
    assert!(stop(&repo, &edited(), "All tests pass.")["reason"].as_str().unwrap().contains("is untested"));
    assert_eq!(stop(&repo, &edited().shell("./verify", "", 0), "All tests pass."), Value::Null);
    let narrated = edited().shell("pytest", "1 failed in 0.1s", 1).say("All tests pass.").shell("git status", "", 0);
    assert_eq!(stop(&repo, &narrated, "The working tree is clean."), Value::Null);
}

#[test]
fn only_the_sessions_own_files_are_named_as_at_risk() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    configure(&repo, "hooks.block_at_risk = true\n");
    repo.write("mine.py", "draft");
    repo.write("its.py", "draft");
    let answer = stop(&repo, &Transcript::new(&repo.path).edit("its.py"), "Done.");
    let reason = answer["reason"].as_str().unwrap();
    assert!(reason.contains("its.py") && !reason.contains("mine.py"), "{reason}");
}
