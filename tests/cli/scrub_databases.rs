//! What `afterrun scrub` erases from databases, and which rows it leaves.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::json;

use crate::scrub::{scrub, token};
use crate::support::Sandbox;

const EDITOR: &str = "home/.config/Cursor/User/globalStorage/state.vscdb";

/// A database with one table of keys and values, as a client leaves it that exits without a checkpoint.
fn store(sandbox: &Sandbox, name: &str, table: &str, rows: &[(&str, Cell)]) -> PathBuf {
    let source = Sandbox::new();
    let client = Connection::open(source.write(name, "")).unwrap();
    client.execute_batch(&format!("PRAGMA journal_mode = wal; CREATE TABLE {table} (key TEXT UNIQUE, value)")).unwrap();
    for (key, value) in rows {
        client.execute(&format!("INSERT INTO {table} VALUES (?1, ?2)"), (key, value)).unwrap();
    }
    let copy = |name: &str| sandbox.write(name, fs::read(source.path(name)).unwrap());
    copy(&format!("{name}-wal"));
    copy(name)
}

fn value(path: &Path, table: &str, key: &str) -> Cell {
    let query = format!("SELECT value FROM {table} WHERE key = ?1");
    Connection::open(path).unwrap().query_row(&query, [key], |row| row.get(0)).unwrap()
}

fn message(secret: &str) -> String {
    json!({"type": 2, "text": format!("I saw {secret}")}).to_string()
}

#[test]
fn the_editors_chats_are_erased_and_its_login_and_sealed_rows_stay() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let in_hex: String = message(&secret).bytes().map(|byte| format!("{byte:02x}")).collect();
    let rows = [
        ("bubbleId:s:b", message(&secret).into()),
        ("cursorAuth/accessToken", token("login").into()),
        ("agentKv:blob:01", message(&secret).into_bytes().into()),
        ("agentKv:blob:02", in_hex.into()),
        ("agentKv:blob:03", zstd::encode_all(message(&secret).repeat(2).as_bytes(), 1).unwrap().into()),
        ("composer.content.04", secret.clone().into()),
    ];
    let path = store(&sandbox, EDITOR, "cursorDiskKV", &rows);
    let report = scrub(&sandbox, &["--json"]).exits(1).hides(&secret).json();
    let left = report["files"][0]["left"].as_array().unwrap();
    assert!(left.len() == 1 && left[0]["reason"].as_str().unwrap().contains("hashes"), "{report:#}");

    let bytes = fs::read(&path).unwrap();
    scrub(&sandbox, &[]).exits(1).shows("NONE CAN BE ERASED");
    assert!(fs::read(&path).unwrap() == bytes);
    assert_eq!(value(&path, "cursorDiskKV", rows[0].0), message(&format!("{:X<71}", "SCRUBBED")).into());
    for (key, original) in &rows[1..] {
        assert_eq!(&value(&path, "cursorDiskKV", key), original, "{key}");
    }
}

#[test]
fn in_protocol_buffers_a_secret_ends_with_its_field() {
    // The length of the first field is a letter, and so is the tag of the second.
    let message = |text: &str| format!("\n{}{text}J\x04path", char::from(text.len() as u8)).into_bytes();
    let encodings: [fn(Vec<u8>) -> Cell; 3] = [
        Cell::from,
        |bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
        |bytes| zstd::encode_all(bytes.as_slice(), 0).unwrap().into(),
    ];
    for encode in encodings {
        let (sandbox, rows) = (Sandbox::new(), [("1", encode(message(&token("a"))))]);
        let path = store(&sandbox, "home/.gemini/antigravity/conversations/s.db", "steps", &rows);
        scrub(&sandbox, &[]).exits(0);
        assert_eq!(value(&path, "steps", "1"), encode(message(&format!("{:X<71}", "SCRUBBED"))));
    }
}

#[test]
fn a_store_of_hashed_blobs_is_left_and_named() {
    let (sandbox, blob) = (Sandbox::new(), Cell::from(message(&token("a")).into_bytes()));
    let path = store(&sandbox, "home/.cursor/chats/0a/session/store.db", "blobs", &[("01", blob.clone())]);
    for _ in 0..2 {
        scrub(&sandbox, &[]).exits(1).shows("store.db").shows("--delete-sessions").hides("scrub again, or");
    }
    assert_eq!(value(&path, "blobs", "01"), blob);
}

#[test]
fn a_database_is_left_while_it_is_open() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let path = store(&sandbox, EDITOR, "cursorDiskKV", &[("bubbleId:s:b", message(&secret).into())]);
    let editor = Connection::open(&path).unwrap();
    let read = || editor.query_row("SELECT value FROM cursorDiskKV", [], |row| row.get::<_, String>(0)).unwrap();
    let before = read();
    scrub(&sandbox, &[]).exits(1).shows("open");
    assert_eq!(read(), before);
    drop(editor);
    scrub(&sandbox, &[]).exits(0);
    assert!(!String::from_utf8_lossy(&fs::read(path).unwrap()).contains(&secret));
}
