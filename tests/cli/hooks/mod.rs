//! The hooks, and the settings behind them.

mod clients;
mod install;
mod plugin;
mod program;
mod runs;
mod session;
mod settings;
mod snapshots;
mod stop;
mod switches;
mod tool;

use serde_json::{Value, json};

use crate::support::{Repo, Run, Transcript};

/// Calls a hook, which must let the agent go on whatever happens. Null if it prints nothing.
#[track_caller]
fn call(repo: &Repo, agent: &str, event: &str, payload: &Value) -> Value {
    let mut command = repo.sandbox.program(&["hooks", "run", agent, event]);
    let run = Run::with_input(&mut command, payload.to_string().as_bytes());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    if run.stdout.is_empty() { Value::Null } else { run.json() }
}

/// Saves the session, and calls one of its hooks with these further fields.
#[track_caller]
fn hook(repo: &Repo, session: &Transcript, event: &str, mut fields: Value) -> Value {
    let common = json!({"session_id": session.id, "transcript_path": session.save(repo.sandbox), "cwd": repo.path});
    fields.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    call(repo, "claude-code", event, &fields)
}

fn stop(repo: &Repo, session: &Transcript, message: &str) -> Value {
    hook(repo, session, "Stop", json!({"last_assistant_message": message, "stop_hook_active": false}))
}

fn shell_result(command: &str, stdout: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": stdout, "interrupted": false}})
}

fn configure(repo: &Repo, text: &str) {
    repo.sandbox.write("home/.config/afterrun/config.toml", text);
}

fn last_error(repo: &Repo, event: &str) -> Value {
    let status = repo.afterrun(&["hooks", "status", "--agent", "claude-code", "--json"]).json();
    status["agents"][0]["hooks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|hook| hook["event"] == event)
        .map_or(Value::Null, |hook| hook["last_error"].clone())
}

fn token() -> String {
    format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4))
}
