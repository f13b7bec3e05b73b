//! Edits, tools and rewinds in the clients that have no tests of their own.

use serde_json::{Value, json};

use crate::agents::conformance::{describe, events_of, fixture};
use crate::base::host::Host;

#[test]
fn pi_leaves_a_branch_and_writes_over_a_file_that_it_read() {
    let line = |id: &str, parent: &str, message: Value| json!({"id": id, "parentId": parent, "message": message});
    let call = |name| json!({"type": "toolCall", "id": name, "name": name, "arguments": {"path": "f"}});
    let result = |name| json!({"role": "toolResult", "toolCallId": name, "content": "ok"});
    let events = events_of(&[
        json!({"type": "session", "id": "one", "cwd": "/w"}),
        line("1", "one", json!({"role": "user", "content": "a"})),
        line("2", "one", json!({"role": "user", "content": "b"})),
        line("3", "2", json!({"role": "assistant", "content": [call("read"), call("write"), call("deploy")]})),
        line("4", "3", result("read")),
        line("5", "4", result("write")),
        line("6", "5", result("deploy")),
    ]);
    let expected = [
        "rewound: User says a",
        "User says b",
        "Agent read /w/f",
        "Agent Edited /w/f: Some(true)",
        "Agent used External deploy: Some(true) (ok)",
    ];
    assert_eq!(events, expected);
}

#[test]
fn copilot_has_an_edits_context_and_a_late_report() {
    let mut records = vec![json!({"type": "session.start", "data": {"sessionId": "one", "context": {"cwd": "/w"}}})];
    for (name, arguments, result) in [
        ("task", json!({"name": "fix"}), json!({"content": "Agent started in background"})),
        ("edit", json!({"path": "f"}), json!({"detailedContent": "@@ -1,2 +1,2 @@\n x\n-1\n+2\n"})),
        ("read_agent", json!({"agent_id": "fix"}), json!({"content": "Mended"})),
    ] {
        let call = json!({"toolCallId": name, "toolName": name, "arguments": arguments});
        let end = json!({"toolCallId": name, "success": true, "result": result});
        records.push(json!({"type": "tool.execution_start", "data": call}));
        records.push(json!({"type": "tool.execution_complete", "data": end}));
    }
    let expected = [
        "Agent used UnseenSubagent task: None ()",
        "Agent Edited /w/f: Some(true) [x\n1\n>x\n2\n]",
        "Agent used read_agent",
        "Agent used UnseenSubagent task: None (Mended)",
    ];
    assert_eq!(events_of(&records), expected);
}

#[test]
fn gemini_shows_the_file_that_a_write_replaced() {
    let display = json!({"originalContent": "a\n", "newContent": "b\n"});
    let call = json!({"id": "c", "name": "write_file", "args": {"file_path": "/f"}, "status": "success", "resultDisplay": display});
    let header = json!({"sessionId": "one", "projectHash": "0"});
    let events = events_of(&[header, json!({"id": "1", "type": "gemini", "toolCalls": [call]})]);
    assert_eq!(events, ["Agent Edited /f: Some(true) [a\n>b\n]"]);
}

#[test]
fn opencode_takes_back_all_from_the_reverted_message_on() {
    let (root, host, _) = fixture(&super::opencode::AGENT);
    let database = rusqlite::Connection::open(root.path().join("home/.local/share/opencode/opencode.db")).unwrap();
    let last_message = "SELECT id FROM message WHERE session_id = 'new' ORDER BY time_created DESC LIMIT 1";
    let revert = format!("UPDATE session SET revert = json_object('messageID', ({last_message})) WHERE id = 'new'");
    database.execute_batch(&format!("ALTER TABLE session ADD revert; {revert}")).unwrap();
    let events = crate::agents::open(&host, "new", &mut |_| {}).unwrap().events;
    let described: Vec<_> = events.iter().map(describe).collect();
    assert!(!events[0].is_rewound && events.last().unwrap().is_rewound, "{described:?}");
}

#[test]
fn every_client_says_how_an_extension_would_name_its_history() {
    let silent = crate::agents::AGENTS.iter().filter(|agent| agent.history_references.is_none());
    assert_eq!(silent.map(|agent| agent.name.id).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn droid_finds_a_cancelled_subagent_and_takes_no_mentioned_file_for_the_users_words() {
    let root = tempfile::tempdir().unwrap();
    let line = |role: &str, content: Value| json!({"type": "message", "message": {"role": role, "content": content}});
    let call = |name: &str, input: Value| {
        line("assistant", json!([{"type": "tool_use", "id": name, "name": name, "input": input}]))
    };
    let text = |text: &str| json!({"type": "text", "text": text});
    let caller = [
        json!({"type": "session_start", "id": "caller", "cwd": "/w"}),
        line("user", json!([text("Go"), text("Contents of /w/a (lines 1-1 of 1):\nSkip it")])),
        call("Task", json!({})),
        line("user", json!([{"type": "tool_result", "tool_use_id": "Task", "is_error": true, "content": "Cancelled"}])),
    ];
    let called = [
        json!({"type": "session_start", "id": "called", "cwd": "/w", "callingSessionId": "caller"}),
        call("Read", json!({"file_path": "b"})),
    ];
    for (name, lines) in [("caller.jsonl", &caller[..]), ("called.jsonl", &called)] {
        std::fs::write(root.path().join(name), lines.iter().map(|it| format!("{it}\n")).collect::<String>()).unwrap();
    }
    let (host, path) = (Host::isolated(root.path()), root.path().join("caller.jsonl"));
    let events = crate::agents::open(&host, path.to_str().unwrap(), &mut |_| {}).unwrap().events;
    let described: Vec<_> = events.iter().map(describe).collect();
    for expected in ["User says Go", "Subagent read /w/b"] {
        assert!(described.iter().any(|it| it == expected), "{described:?}");
    }
}
