use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::agents::{
    ClientFolders, HistoryFile, HistoryFilter, HistoryKind, OriginKind, Provenance, RecordCell, RecordSite, history,
    open,
};

const MARK: &str = "HERE";

#[test]
fn history_is_found_on_every_system_and_logins_are_not() {
    let root = tempfile::tempdir().unwrap();
    let host = [("XDG_CONFIG_HOME", "xdg"), ("APPDATA", "roaming"), ("CURSOR_CONFIG_DIR", "moved")]
        .iter()
        .fold(Host::isolated(root.path()), |host, (name, folder)| host.with_var(name, folder));
    let mut wanted = [
        ("home/.config/Cursor/User/globalStorage/state.vscdb", None),
        ("home/Library/Application Support/Cursor/User/globalStorage/state.vscdb.backup", None),
        ("roaming/Cursor/User/workspaceStorage/1f/state.vscdb", None),
        ("xdg/Cursor/User/globalStorage/state.vscdb", None),
        ("xdg/cursor/chats/1f/s1/store.db", Some("s1")),
        ("home/.cursor/chats/1f/s2/prompt_history.json", Some("s2")),
        ("home/.cursor/projects/shop/agent-transcripts/s3.txt", Some("s3")),
        ("home/.cursor/projects/shop/agent-transcripts/s4/subagents/a.jsonl", Some("s4")),
        ("home/.cursor/projects/shop/terminals/1.txt", None),
        ("moved/projects/shop/agent-tools/t.txt", None),
    ]
    .map(|(path, session)| (root.path().join(path), session.map(str::to_owned)));
    let logins = ["home/.cursor/auth.json", "xdg/cursor/auth.json", "home/.cursor/projects/shop/mcp-auth.json"];
    let others = ["home/.cursor/extensions/a/main.js", "xdg/cursor/chats/1f/s1/store.db-wal"];
    let unwanted = logins.iter().chain(&others).map(|path| root.path().join(path));
    for path in wanted.iter().map(|(path, _)| path.clone()).chain(unwanted) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "x").unwrap();
    }
    let files = history(&host, &HistoryFilter::default()).files;
    let mut found: Vec<_> = files.into_iter().map(|file| (file.path, file.session)).collect();
    found.sort();
    wanted.sort();
    assert_eq!(found, wanted);
    assert!(logins.iter().all(|path| ClientFolders::new(&host).is_login(&root.path().join(path))));
}

/// The entry for the marked place in a row with this key.
fn entry_in(key: Option<&str>, value: &Value) -> Provenance {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("state.vscdb"), value.to_string());
    let writer = rusqlite::Connection::open(&path).unwrap();
    writer.execute("CREATE TABLE kv AS SELECT ?1 AS key, ?2 AS value", (key, &text)).unwrap();
    let row = Database::open(&path).unwrap().row("kv", 1).unwrap().unwrap();
    let file = HistoryFile { path, agent: AGENT.name, holds: HistoryKind::Database, session: None, modified: None };
    let (parsed, rest) = (Parsed::whole(&text).unwrap(), &text[text.find(MARK).unwrap()..]);
    let cell = Some(RecordCell { table: "kv", column: "value", row: &row });
    RecordSite { file: &file, json: parsed.root(), cell, database: None, rest }.entry().unwrap()
}

#[test]
fn the_source_is_that_of_the_marked_part() {
    let bubble = Some("bubbleId:c:b");
    for (key, value, source) in [
        (bubble, json!({"type": 1, "text": MARK}), OriginKind::User),
        (bubble, json!({"type": 1, "attachedCodeChunks": [MARK]}), OriginKind::Environment),
        (bubble, json!({"type": 2, "thinking": {"text": MARK}}), OriginKind::Agent),
        (bubble, json!({"type": 2, "toolFormerData": {"rawArgs": MARK}}), OriginKind::Agent),
        (Some("composerData:c"), json!({"conversation": [{"type": 2}, {"type": 1, "text": MARK}]}), OriginKind::User),
        (Some("agentKv:blob:1f"), json!({"role": "tool", "content": [{"result": MARK}]}), OriginKind::ToolOutput),
        (None, json!({"role": "user", "content": "<user_info>HERE</user_info>"}), OriginKind::Environment),
        (None, json!({"role": "user", "content": [{"text": "<a/><user_query>HERE</user_query>"}]}), OriginKind::User),
        (None, json!({"role": "assistant", "message": {"content": [{"input": {"a": MARK}}]}}), OriginKind::Agent),
    ] {
        assert_eq!(entry_in(key, &value).source, source, "{value}");
    }
}

#[test]
fn a_result_names_its_call_session_and_time() {
    let tool = json!({"name": "read_file", "rawArgs": r#"{"target_file":".env"}"#, "result": MARK});
    let bubble = json!({"type": 2, "createdAt": "2026-03-01T10:00:00Z", "toolFormerData": tool});
    let entry = entry_in(Some("bubbleId:c:b"), &bubble);
    assert_eq!((entry.source, entry.session.as_deref()), (OriginKind::ToolOutput, Some("c")));
    assert_eq!(entry.time, "2026-03-01T10:00:00Z".parse().ok());
    assert_eq!(entry.call.map(|call| (call.tool, call.file)), Some(("read_file".into(), Some(".env".into()))));
}

#[test]
fn listing_conversations_scans_no_table() {
    let (_root, host, _) = crate::agents::conformance::fixture(&AGENT);
    let database = Database::open(&places::editor_databases(&host, &mut Vec::new())[0]).unwrap();
    let plan = database.query(&format!("EXPLAIN QUERY PLAN {}", editor::CONVERSATIONS), &[]).unwrap();
    let steps: Vec<_> = plan.iter().filter_map(|step| step.text("detail")).collect();
    assert_eq!(
        steps.iter().filter(|step| step.contains("COVERING INDEX") && step.contains("key>?")).count(),
        2,
        "{steps:?}"
    );
}

#[test]
fn a_hooks_path_loses_only_the_slash_before_a_drive() {
    for (given, expected) in [("/c:/shop", "c:/shop"), ("/shop", "/shop"), ("ab:c", "ab:c"), ("é:c", "é:c")] {
        assert_eq!((hooks::PROTOCOL.read)(&json!({"cwd": given})).unwrap().cwd, Some(expected.into()));
    }
}

#[test]
fn a_subagents_plain_text_is_one_of_the_sessions_transcripts() {
    let root = tempfile::tempdir().unwrap();
    let paths = ["one.txt", "subagents/two.txt"].map(|name| root.path().join(name));
    for path in &paths {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "user:\nGo on.\nassistant:\nDone.\n").unwrap();
    }
    let session = open(&Host::isolated(root.path()), paths[0].to_str().unwrap(), &mut |_| {}).unwrap();
    assert_eq!(session.transcripts, paths);
}
