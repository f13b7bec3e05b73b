//! Copilot CLI, Qwen Code and OpenCode, and calls that reach another client's entries.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use super::runs::{code_of, recorded};
use super::{call, token};
use crate::support::{Run, Sandbox, for_sh};

const OUR_REASON: &str = "afterrun: This work exists only on this machine:\n- a.py\nPush it.";

#[test]
fn each_is_installed_once_and_leaves_no_file_behind() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let of_user = [".copilot/hooks/afterrun.json", ".qwen/settings.json", ".config/opencode/plugins/afterrun.js"];
    let of_project = [".github/hooks/afterrun.json", ".qwen/settings.json", ".opencode/plugins/afterrun.js"];
    for (scope, files) in [
        ("--yes", of_user.map(|name| sandbox.path("home").join(name))),
        ("--project", of_project.map(|name| repo.path.join(name))),
    ] {
        let hooks = |action| {
            let mut args = vec!["hooks", action, "--agent", "copilot,qwen,opencode", "--yes", scope];
            args.dedup();
            repo.afterrun(&args)
        };
        hooks("install").exits(0).shows("Installed");
        let program = if scope == "--project" { "\"afterrun".into() } else { for_sh(env!("CARGO_BIN_EXE_afterrun")) };
        for file in &files {
            let text = fs::read_to_string(file).unwrap();
            assert!(text.replace(r"\\", "/").contains(&program), "{text}");
        }
        hooks("install").exits(0).shows("installed already");
        repo.afterrun(&["hooks", "status"]).shows("Copilot CLI ·").shows("Qwen Code ·").shows("OpenCode ·");
        hooks("uninstall").exits(0);
        assert!(files.iter().all(|file| !file.exists()));
    }
}

#[test]
fn a_script_is_replaced_only_if_it_is_ours() {
    let sandbox = Sandbox::new();
    let hooks = |action| sandbox.afterrun(&["hooks", action, "--agent", "opencode", "--yes"]);
    let file = sandbox.write("home/.config/opencode/plugins/afterrun.js", "// mine\n");
    hooks("install").exits(2).shows("is not afterrun's");
    hooks("uninstall").exits(0);
    assert_eq!(fs::read_to_string(&file).unwrap(), "// mine\n");
    fs::write(&file, "// afterrun plugin, version 1.\r\nconst PROGRAM = \"/gone/afterrun\";\r\n").unwrap();
    hooks("status").exits(1).shows("/gone/afterrun cannot be found");
    hooks("install").exits(0);
    hooks("status").exits(0);
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() - 9]).unwrap();
    hooks("status").exits(1).shows("cut off");
}

#[test]
fn a_client_on_path_is_found_before_its_first_run_and_the_others_are_named() {
    let sandbox = Sandbox::new();
    for program in ["qwen", "aider", "kimi"] {
        let extension = if cfg!(windows) { ".cmd" } else { "" };
        crate::support::set_mode(sandbox.write(format!("bin/{program}{extension}"), ""), 0o755);
    }
    let install = |form| Run::of(sandbox.program(&["hooks", "install", form]).env("PATH", sandbox.path("bin")));
    let plan = install("--json").json();
    assert_eq!((plan["agents"].as_array().unwrap().len(), &plan["agents"][0]["agent"]), (1, &json!("qwen")));
    let passed_over = plan["passed_over"].as_array().unwrap();
    assert!(passed_over.contains(&json!({"agent": "codex", "reason": "not_found"})));
    assert!(passed_over.contains(&json!({"agent": "aider", "reason": "no_hooks"})));
    install("--yes").exits(0).shows("Passed over").shows("Codex").shows("Aider").shows("Kimi Code");
    assert!(sandbox.path("home/.qwen/settings.json").exists() && !sandbox.path("home/.codex").exists());
}

#[test]
fn claude_codes_entries_turn_other_callers_away_and_invent_no_code() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let run = |mut payload: Value| {
        let common =
            json!({"session_id": "s", "cwd": repo.path, "tool_name": "Bash", "tool_input": {"command": "pytest"}});
        payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        code_of(&recorded(&repo, "claude-code", "PostToolUse", &payload))
    };
    let time = "2026-01-01T00:00:00Z";
    assert_eq!(run(json!({"timestamp": time, "tool_result": {"result_type": "success"}})), None);
    assert_eq!(run(json!({"conversation_id": "c", "tool_output": "{}"})), None);
    let status = repo.afterrun(&["hooks", "status", "--agent", "claude-code", "--json"]).json();
    assert!(status["agents"][0]["hooks"].as_array().unwrap().iter().all(|hook| hook["last_ran"].is_null()));
    assert_eq!(run(json!({})), Some(None));
    assert_eq!(run(json!({"tool_response": "1 failed"})), Some(None));
    let own = json!({"timestamp": time, "transcript_path": "/c/projects/app/s.jsonl", "tool_response": {"stdout": ""}});
    assert_eq!(run(own), Some(Some(0)));
}

#[test]
fn copilots_runs_have_the_code_of_their_last_line_and_a_subagent_ends_no_turn() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let tool = |told: &str| {
        json!({
            "sessionId": "s", "timestamp": 1, "cwd": repo.path, "toolName": "bash", "toolArgs": {"command": "pytest"},
            "toolResult": {"resultType": "success", "textResultForLlm": told},
        })
    };
    let run = |told| code_of(&recorded(&repo, "copilot", "postToolUse", &tool(told)));
    assert_eq!(run("1 failed\n<shellId: 0 completed with exit code 3>"), Some(Some(3)));
    assert_eq!(run("<shellId: 0 completed with exit code 0>\nand more"), Some(None));
    assert_eq!(run("<command started in background with shellId: 5>"), None);
    // It takes a message only from a line of its own.
    let input = tool(&token()).to_string();
    let told = Run::with_input(&mut sandbox.program(&["hooks", "run", "copilot", "postToolUse"]), input.as_bytes());
    assert_eq!((told.stdout.lines().count(), &told.json()["type"]), (1, &json!("progress")));

    repo.commit("a", "a");
    let events = [
        json!({"type": "session.start", "data": {"sessionId": "s", "context": {"cwd": repo.path}}}),
        json!({"type": "assistant.message", "data": {"content": "I pushed the branch."}}),
    ];
    let file = sandbox.write("home/.copilot/session-state/s/events.jsonl", events.map(|it| format!("{it}\n")).concat());
    for (id, is_again, is_sent_back) in [("s", false, true), ("s", true, false), ("subagent", false, false)] {
        let stop = json!({"sessionId": id, "cwd": repo.path, "transcriptPath": file, "stop_hook_active": is_again});
        assert_eq!(call(&repo, "copilot", "agentStop", &stop)["decision"] == "block", is_sent_back, "{id}");
    }
}

#[test]
fn a_closing_message_that_is_stored_after_the_hook_has_begun_is_judged() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.commit("a", "a");
    let file = sandbox.path("home/.copilot/session-state/s/events.jsonl");
    let events = [
        json!({"type": "session.start", "data": {"sessionId": "s", "context": {"cwd": repo.path}}}),
        json!({"type": "assistant.message", "data": {"content": "I pushed the branch."}}),
    ];
    let stop = json!({"sessionId": "s", "cwd": repo.path, "transcriptPath": file});
    std::thread::scope(|scope| {
        let hook = scope.spawn(|| call(&repo, "copilot", "agentStop", &stop));
        while !hook.is_finished() && !sandbox.path("state/afterrun/hook-calls.json").exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        std::thread::sleep(Duration::from_millis(100));
        sandbox.write(&file, events.map(|it| format!("{it}\n")).concat());
        assert_eq!(hook.join().unwrap()["decision"], "block");
    });
}

#[test]
fn our_reason_is_not_taken_for_the_users_words_where_it_is_stored_as_a_prompt() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let mut events = vec![json!({"type": "session.start", "data": {"sessionId": "s", "context": {"cwd": repo.path}}})];
    events.extend(
        ["afterrun: Fix it.", OUR_REASON].map(|text| json!({"type": "user.message", "data": {"content": text}})),
    );
    sandbox.write(
        "home/.copilot/session-state/s/events.jsonl",
        events.iter().map(|it| format!("{it}\n")).collect::<String>(),
    );
    repo.afterrun(&["sessions", "s"]).exits(0).shows("Fix it.").hides("Push it.");
}

#[test]
fn qwens_failure_has_its_code_and_only_the_users_prompts_take_a_snapshot() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let failure = json!({
        "session_id": "s", "cwd": repo.path, "tool_name": "run_shell_command", "tool_input": {"command": "pytest"},
        "error": "Command: pytest\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 3\nSignal: (none)\nProcess Group PGID: (none)",
    });
    assert_eq!(code_of(&recorded(&repo, "qwen", "PostToolUseFailure", &failure)), Some(Some(3)));
    repo.afterrun(&["hooks", "install", "--agent", "qwen", "--yes"]).exits(0);
    for (prompt, is_taken) in [("", false), (OUR_REASON, false), ("afterrun: what is it?", true)] {
        call(&repo, "qwen", "UserPromptSubmit", &json!({"session_id": "s", "cwd": repo.path, "prompt": prompt}));
        assert_eq!(repo.afterrun(&["hooks", "status", "--json"]).json()["kept_snapshots"].is_object(), is_taken);
    }
}

#[test]
fn opencodes_runs_have_the_code_that_it_reports() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    for (metadata, expected) in
        [(json!({"exit": 3}), Some(Some(3))), (json!({"exit": null}), None), (json!({}), Some(None))]
    {
        let payload = json!({
            "session_id": "s", "cwd": repo.path, "tool_name": "bash", "tool_input": {"command": "pytest"},
            "tool_response": {"output": "", "metadata": metadata},
        });
        assert_eq!(code_of(&recorded(&repo, "opencode", "tool", &payload)), expected);
    }
}
