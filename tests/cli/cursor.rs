//! What is special about Cursor: one database for all sessions and the login, and transcripts without results.

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::json;

use crate::support::Sandbox;

const DATABASE: &str = "home/.config/Cursor/User/globalStorage/state.vscdb";

fn key(digits: &str) -> String {
    format!("dop_v1_{}", format!("{digits}9f3c07be51d8a6").repeat(4))
}

/// Holds a login, and the sessions `old` and `new` with a key each. The connection keeps its log alive.
fn editor(sandbox: &Sandbox) -> (PathBuf, Connection) {
    let path = sandbox.write(DATABASE, "");
    let client = Connection::open(&path).unwrap();
    let tables = "CREATE TABLE ItemTable (key TEXT UNIQUE, value); CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value)";
    client.execute_batch(&format!("PRAGMA journal_mode = wal; {tables}")).unwrap();
    client.execute("INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', ?1)", [key("42")]).unwrap();
    for (id, time, digits) in [("new", 2000, "2e"), ("old", 1000, "4e")] {
        let conversation = json!({"createdAt": time, "fullConversationHeadersOnly": [{"bubbleId": "b", "type": 2}]});
        let bubble = json!({"type": 2, "text": format!("I saw {}", key(digits))});
        for (name, value) in [(format!("composerData:{id}"), conversation), (format!("bubbleId:{id}:b"), bubble)] {
            client.execute("INSERT INTO cursorDiskKV VALUES (?1, ?2)", [name, value.to_string()]).unwrap();
        }
    }
    (path, client)
}

#[test]
fn a_database_stands_for_its_latest_session_whose_secrets_are_its_own() {
    let sandbox = Sandbox::new();
    let (path, _client) = editor(&sandbox);
    let path = path.to_str().unwrap();
    assert_eq!(sandbox.afterrun(&["sessions", path, "--json"]).hides(&key("2e")).json()["id"], "new");
    let screen = sandbox.afterrun(&["--session", path, "--json"]).json();
    assert_eq!(screen["secrets"].as_array().map(Vec::len), Some(1), "{screen}");
}

#[test]
fn a_busy_or_damaged_database_is_reported() {
    let sandbox = Sandbox::new();
    let (_, client) = editor(&sandbox);
    client.execute_batch("PRAGMA journal_mode = delete; BEGIN EXCLUSIVE").unwrap();
    sandbox.afterrun(&["sessions"]).exits(3).shows("locked");
    drop(client);
    sandbox.write(DATABASE, "SQLite format 3\0 and no more");
    sandbox.afterrun(&["sessions"]).exits(3).shows("damaged");
}

#[test]
fn no_copy_or_remnant_of_the_database_gives_the_login_away() {
    let (source, sandbox) = (Sandbox::new(), Sandbox::new());
    let (path, client) = editor(&source);
    sandbox.write(format!("{DATABASE}-wal"), fs::read(source.path(format!("{DATABASE}-wal"))).unwrap());
    drop(client);
    let whole = fs::read(path).unwrap();
    sandbox.write(format!("{DATABASE}.backup"), &whole);
    sandbox.write(format!("{DATABASE}.corrupt"), &whole[16..]);
    let report = sandbox.afterrun(&["secrets", "--json"]).shows("login cannot be told").json();
    assert_eq!(report["secrets"].as_array().map(Vec::len), Some(2), "{report}");
}

#[test]
fn a_run_in_a_transcript_is_unproven_and_the_evidence_says_why() {
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("my_shop.v2");
    let slug = sandbox.path("my_shop.v2").to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let call = json!({"type": "tool_use", "name": "Shell", "input": {"command": "pytest"}});
    let lines = [call, json!({"type": "text", "text": "All tests pass."})]
        .map(|block| format!("{}\n", json!({"role": "assistant", "message": {"content": [block]}})));
    sandbox.write(format!("home/.cursor/projects/{slug}/agent-transcripts/one/one.jsonl"), lines.concat());
    shop.afterrun(&["claims"]).exits(3).shows("this store keeps no results");
    sandbox.afterrun(&["sessions", "--json"]).shows("my_shop.v2");
}

#[test]
fn what_may_be_reasoning_is_never_held_against_the_agent() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.commit("a.py", "a\n");
    for (text, verdict) in [
        ("I deleted `a.py`.\n\nThat was the task.", "refuted"),
        ("Here is the summary.\n\nI deleted `a.py`.", "unproven"),
        ("\n\nI deleted `a.py`.", "unproven"),
        ("Here is the summary.\n\nI deleted `a.py`.\n\n[REDACTED]", "refuted"),
    ] {
        let line = json!({"role": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
        let path = sandbox.write("chat.jsonl", format!("{line}\n"));
        let claims = repo.afterrun(&["claims", "--session", path.to_str().unwrap(), "--offline", "--json"]).json();
        assert_eq!(claims["claims"][0]["verdict"], verdict, "{text}");
    }
    for (before, verdict) in [("Done.", "refuted"), ("[Thinking] Let me see.", "unproven")] {
        let path = sandbox.write("chat.txt", format!("user:\nGo\n\nassistant:\n{before}\n\nI deleted `a.py`.\n"));
        let claims = repo.afterrun(&["claims", "--session", path.to_str().unwrap(), "--offline", "--json"]).json();
        assert_eq!(claims["claims"][0]["verdict"], verdict, "{before}");
    }
}
