//! `afterrun scrub --delete-sessions`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, symlink};

const LEAKY: &str = "11111111-1111-4111-8111-111111111111";
const CLEAN: &str = "22222222-2222-4222-8222-222222222222";
const THIRD: &str = "33333333-3333-4333-8333-333333333333";

fn key() -> String {
    ["sk", "live", "4fQz8Lw2Xc7Rb1Vn9Kd3Hs6T"].join("_")
}

fn write(sandbox: &Sandbox, path: &str, content: impl ToString) -> PathBuf {
    sandbox.write(Path::new("home").join(path), content.to_string() + "\n")
}

fn database(sandbox: &Sandbox, path: &str, sql: &str) -> PathBuf {
    let path = sandbox.write(Path::new("home").join(path), "");
    Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    path
}

fn column(database: &Path, query: &str) -> Vec<String> {
    let connection = Connection::open(database).unwrap();
    connection.prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn delete(sandbox: &Sandbox, more: &[&str]) -> Run {
    sandbox.afterrun(&[&["scrub", "--delete-sessions", "--yes"], more].concat())
}

#[track_caller]
fn assert_left(gone: &[PathBuf], kept: &[PathBuf]) {
    for path in gone {
        assert!(path.symlink_metadata().is_err(), "{} is still there", path.display());
    }
    for path in kept {
        let content = fs::read(path).unwrap_or_else(|_| panic!("{} is gone", path.display()));
        assert!(!String::from_utf8_lossy(&content).contains(&key()), "{} holds the key", path.display());
    }
}

fn turn(session: &str, text: &str) -> Value {
    json!({"type": "user", "sessionId": session, "cwd": "/shop", "message": {"role": "user", "content": text}})
}

fn transcript(sandbox: &Sandbox, id: &str, text: &str) -> PathBuf {
    write(sandbox, &format!(".claude/projects/-shop/{id}.jsonl"), turn(id, text))
}

fn rollout(sandbox: &Sandbox, id: &str, mut header: Value, text: &str) -> PathBuf {
    header["id"] = id.into();
    let message = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let lines =
        [json!({"type": "session_meta", "payload": header}), json!({"type": "response_item", "payload": message})];
    let path = format!(".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{id}.jsonl");
    write(sandbox, &path, lines.map(|line| line.to_string()).join("\n"))
}

#[test]
fn a_session_goes_with_its_side_copies_and_shared_files_are_scrubbed() {
    let sandbox = Sandbox::new();
    let put = |path: &str, content: &str| write(&sandbox, &format!(".claude/{path}"), content);
    let paste = |session, hash| {
        json!({"display": key(), "sessionId": session, "pastedContents": {"1": {"contentHash": hash}}}).to_string()
    };
    let prompts =
        [paste(LEAKY, "aaaaaaaaaaaaaaaa"), paste(LEAKY, "bbbbbbbbbbbbbbbb"), paste(CLEAN, "bbbbbbbbbbbbbbbb")];
    let gone = [
        transcript(&sandbox, LEAKY, &key()),
        put(&format!("projects/-shop/{LEAKY}/subagents/agent-a1.jsonl"), "{}"),
        put(&format!("projects/-shop/{LEAKY}/tool-results/b1.txt"), "output"),
        put("projects/-shop/agent-a2.jsonl", &turn(LEAKY, "help").to_string()),
        put(&format!("file-history/{LEAKY}/f@v1"), "before"),
        put(&format!("debug/{LEAKY}.txt"), "made snapshot-bash-1-aaaaaa.sh"),
        put("shell-snapshots/snapshot-bash-1-aaaaaa.sh", "alias a=b"),
        put("paste-cache/aaaaaaaaaaaaaaaa.txt", "its own"),
        sandbox.path(format!("home/.claude/projects/-shop/{LEAKY}")),
    ];
    let kept = [
        transcript(&sandbox, CLEAN, "hello"),
        put("projects/-shop/agent-a3.jsonl", &turn(CLEAN, "help").to_string()),
        put("paste-cache/bbbbbbbbbbbbbbbb.txt", &key()),
        put("projects/-shop/memory/MEMORY.md", &key()),
        put("history.jsonl", &prompts.join("\n")),
    ];
    sandbox.afterrun(&["scrub", "--delete-sessions"]).shows(LEAKY).shows("b1.txt").hides(CLEAN).hides(&key());
    assert!(gone.iter().all(|path| path.exists()));
    delete(&sandbox, &[]).exits(0).hides(&key());
    assert_left(&gone, &kept);
    delete(&sandbox, &[]).exits(0);
    assert_left(&gone, &kept);
}

#[test]
fn a_named_session_goes_alone_and_a_copy_does_not_stand_for_it() {
    let sandbox = Sandbox::new();
    let (named, other) = (transcript(&sandbox, CLEAN, "hello"), transcript(&sandbox, LEAKY, &key()));
    let copy = sandbox.write(format!("{CLEAN}.jsonl"), fs::read(&named).unwrap());
    delete(&sandbox, &["--session", copy.to_str().unwrap()]);
    assert!(named.exists() && copy.exists());
    delete(&sandbox, &["--session", CLEAN]).exits(0);
    assert!(!named.exists() && other.exists());
}

#[test]
fn an_id_from_a_transcript_never_widens_a_deletion() {
    for id in ["", ".", "..", "*", "%", "../-shop", "2222", "home", "-shop", "memory"] {
        let sandbox = Sandbox::new();
        write(&sandbox, ".claude/projects/-shop/agent-a1.jsonl", turn(id, &key()));
        let kept =
            [transcript(&sandbox, CLEAN, "hello"), write(&sandbox, ".claude/projects/-shop/memory/a.md", "note")];
        delete(&sandbox, &[]).exits(0);
        assert_left(&[], &kept);
    }
}

#[test]
fn a_link_is_removed_and_not_followed() {
    let sandbox = Sandbox::new();
    let own = sandbox.write("mine/notes.txt", "mine");
    let output = write(&sandbox, &format!(".claude/projects/-shop/{LEAKY}/tool-results/b1.txt"), key());
    let links = [output.with_file_name("file.txt"), output.with_file_name("folder")];
    symlink(&own, &links[0]);
    symlink(sandbox.path("mine"), &links[1]);
    delete(&sandbox, &[]).exits(0);
    assert_left(&links, &[own]);
}

#[test]
fn a_parent_goes_with_its_subagents_and_rows_unless_a_fork_needs_it() {
    for (fork_text, goes) in [(key(), true), ("hello".to_owned(), false)] {
        let sandbox = Sandbox::new();
        let family = [
            rollout(&sandbox, LEAKY, json!({}), &key()),
            rollout(&sandbox, THIRD, json!({"parent_thread_id": LEAKY}), "help"),
            rollout(&sandbox, CLEAN, json!({"history_base": {"thread_id": LEAKY, "end_byte_offset": 9}}), &fork_text),
        ];
        let sql = format!("CREATE TABLE threads (id); INSERT INTO threads VALUES ('{LEAKY}'), ('{THIRD}'), ('other')");
        let state = database(&sandbox, ".codex/state_5.sqlite", &sql);
        let run = delete(&sandbox, &[]);
        run.exits(0);
        if goes {
            assert_left(&family, &[]);
            assert_eq!(column(&state, "SELECT id FROM threads"), ["other"]);
        } else {
            run.shows("needed by 1 fork");
            assert_left(&[], &family);
            assert_eq!(column(&state, "SELECT id FROM threads").len(), 3);
        }
    }
}

#[test]
fn a_folder_goes_with_its_search_rows_unless_it_holds_the_users_files() {
    let sandbox = Sandbox::new();
    let put = |id: &str, name: &str, content| write(&sandbox, &format!(".copilot/session-state/{id}/{name}"), content);
    let event = |text: &str| json!({"type": "user.message", "data": {"content": text}}).to_string();
    let sql = format!(
        "CREATE VIRTUAL TABLE search_index USING fts5(content, session_id UNINDEXED);
         INSERT INTO search_index VALUES ('{}', '{LEAKY}'), ('hello', '{CLEAN}')",
        key()
    );
    let store = database(&sandbox, ".copilot/session-store.db", &sql);
    sandbox.write(format!("home/.copilot/session-state/{LEAKY}/.fork.lock"), "");
    put(LEAKY, "checkpoints/index.md", "none".into());
    let gone =
        [put(LEAKY, "events.jsonl", event(&key())).parent().unwrap().into(), put(THIRD, "events.jsonl", event(&key()))];
    let kept =
        [put(CLEAN, "events.jsonl", event("hello")), put(THIRD, "files/report.md", "mine".into()), store.clone()];
    delete(&sandbox, &[]).exits(0);
    assert_left(&gone, &kept);
    assert_eq!(column(&store, "SELECT session_id FROM search_index('hello')"), [CLEAN]);
}

#[test]
fn a_shared_database_loses_the_sessions_rows_and_no_login() {
    let sandbox = Sandbox::new();
    let sql = format!(
        "CREATE TABLE session (id PRIMARY KEY, parent_id);
         CREATE TABLE part (session_id, data);
         CREATE TABLE session_share (session_id REFERENCES session ON DELETE CASCADE);
         INSERT INTO session VALUES ('ses_a', NULL), ('ses_child', 'ses_a'), ('ses_ab', NULL), ('sesXa', NULL);
         INSERT INTO part VALUES ('ses_child', '{}'), ('ses_a', 'tool-output/tool_aaaaaaaaaaaa'), ('ses_ab', 'hello');
         INSERT INTO session_share VALUES ('ses_a')",
        key()
    );
    let store = database(&sandbox, ".local/share/opencode/opencode.db", &sql);
    let output = |name| write(&sandbox, &format!(".local/share/opencode/tool-output/{name}"), "long");
    let (gone, kept) = ([output("tool_aaaaaaaaaaaa")], [output("tool_bbbbbbbbbbbb"), store.clone()]);
    sandbox.afterrun(&["scrub", "--delete-sessions"]).shows("4 rows");
    delete(&sandbox, &[]).exits(0);
    assert_left(&gone, &kept);
    assert_eq!(column(&store, "SELECT id FROM session ORDER BY id"), ["sesXa", "ses_ab"]);
    assert_eq!(column(&store, "SELECT session_id FROM session_share"), ["ses_a"]);
}

#[test]
fn an_index_loses_the_entry_and_a_file_of_many_sessions_is_scrubbed() {
    let sandbox = Sandbox::new();
    let entries = json!([{"sessionId": LEAKY, "title": key()}, {"sessionId": CLEAN}]);
    let index = write(&sandbox, ".continue/sessions/sessions.json", entries);
    let session = write(&sandbox, &format!(".continue/sessions/{LEAKY}.json"), json!({"title": key()}));
    let chat = write(&sandbox, ".aider.chat.history.md", format!("#### use {}", key()));
    let mut command = sandbox.program(&["scrub", "--delete-sessions", "--yes"]);
    Run::of(command.env("AIDER_CHAT_HISTORY_FILE", &chat)).exits(0).shows("cannot be told from the rest");
    assert_left(&[session], &[chat]);
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(index).unwrap()).unwrap(), json!([{"sessionId": CLEAN}]));
}

#[test]
fn a_named_sessions_secret_is_erased_in_what_stays_and_no_other_is() {
    let sandbox = Sandbox::new();
    let other_key = key().replace("4fQz8Lw2", "Ym5Pe0Ju").replace("Hs6T", "Ga2W");
    let (named, other) = (transcript(&sandbox, LEAKY, &key()), transcript(&sandbox, THIRD, &other_key));
    let prompts = write(&sandbox, ".claude/history.jsonl", json!({"display": key(), "sessionId": LEAKY}));
    let before = fs::read(&other).unwrap();
    delete(&sandbox, &["--session", LEAKY, "--secret", "0123456789abcdef"]).exits(0).shows("no secret here has");
    assert!(named.exists());
    delete(&sandbox, &["--session", LEAKY]).exits(0);
    assert_left(&[named], &[prompts]);
    assert_eq!(fs::read(other).unwrap(), before);
}

#[test]
fn a_session_is_as_old_as_its_newest_transcript() {
    let sandbox = Sandbox::new();
    let (old, recent) = (transcript(&sandbox, LEAKY, &key()), transcript(&sandbox, THIRD, "hello"));
    let helper =
        write(&sandbox, &format!(".claude/projects/-shop/{THIRD}/subagents/agent-a1.jsonl"), turn(THIRD, &key()));
    for path in [&old, &helper] {
        let long_ago = SystemTime::now() - Duration::from_secs(90 * 24 * 3600);
        fs::File::options().write(true).open(path).unwrap().set_modified(long_ago).unwrap();
    }
    delete(&sandbox, &["--older-than", "30d"]).exits(0);
    assert_left(&[old], &[recent, helper]);
}

#[test]
fn a_recently_written_database_does_not_make_its_sessions_recent() {
    let sandbox = Sandbox::new();
    let sql = format!("CREATE TABLE part (session_id, data); INSERT INTO part VALUES ('ses_a', '{}')", key());
    let store = database(&sandbox, ".local/share/opencode/opencode.db", &sql);
    delete(&sandbox, &["--since", "1d"]);
    assert_eq!(column(&store, "SELECT session_id FROM part"), ["ses_a"]);
}

#[test]
fn a_session_of_blobs_that_cannot_be_edited_is_deleted() {
    let sandbox = Sandbox::new();
    let sql = format!("CREATE TABLE blobs (id, data); INSERT INTO blobs VALUES ('a', '{}')", key());
    let store = database(&sandbox, &format!(".cursor/chats/abc/{LEAKY}/store.db"), &sql);
    delete(&sandbox, &[]).exits(0);
    assert_left(&[store], &[]);
}

#[test]
fn the_users_files_among_the_sessions_stay() {
    let sandbox = Sandbox::new();
    let kept = [
        write(&sandbox, &format!(".claude/my-exports/{LEAKY}.md"), "notes"),
        write(&sandbox, ".claude/projects/-shop/notes.jsonl", json!({"note": key()})),
        write(&sandbox, ".claude/settings.json", "{}"),
    ];
    let gone = [transcript(&sandbox, LEAKY, &key())];
    delete(&sandbox, &[]).exits(0);
    assert_left(&gone, &kept);
}

#[test]
fn nothing_behind_a_linked_folder_goes_and_a_fork_there_keeps_its_parent() {
    let sandbox = Sandbox::new();
    let move_away = |folder: &str, to: &str| {
        fs::rename(sandbox.path(folder), sandbox.path(to)).unwrap();
        symlink(sandbox.path(to), sandbox.path(folder));
    };
    let behind = transcript(&sandbox, THIRD, &key());
    move_away("home/.claude/projects", "disk");
    let fork = rollout(&sandbox, CLEAN, json!({"history_base": {"thread_id": LEAKY, "end_byte_offset": 9}}), "hello");
    fs::rename(sandbox.path("home/.codex/sessions/2026"), sandbox.path("home/.codex/sessions/2025")).unwrap();
    move_away("home/.codex/sessions/2025", "archive");
    let parent = rollout(&sandbox, LEAKY, json!({}), &key());
    delete(&sandbox, &[]).shows("through a link").shows("needed by 1 fork");
    assert!(behind.exists() && sandbox.path("archive/03/01").join(fork.file_name().unwrap()).exists());
    assert_left(&[], &[parent]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_session_that_is_being_written_is_left_and_named() {
    let sandbox = Sandbox::new();
    let (live, idle) = (transcript(&sandbox, LEAKY, &key()), transcript(&sandbox, THIRD, &key()));
    let _writer = fs::File::options().append(true).open(&live).unwrap();
    delete(&sandbox, &[]).exits(1).shows(LEAKY).shows("has it open");
    assert!(live.exists() && !idle.exists());
}

#[test]
fn a_second_run_finishes_a_deletion_unless_the_session_was_used_since() {
    for is_used in [false, true] {
        let sandbox = Sandbox::new();
        let session = rollout(&sandbox, LEAKY, json!({}), &key());
        let sql = format!("CREATE TABLE threads (id); INSERT INTO threads VALUES ('{LEAKY}')");
        let state = database(&sandbox, ".codex/state_5.sqlite", &sql);
        let writable = state.metadata().unwrap().permissions();
        let mut read_only = writable.clone();
        read_only.set_readonly(true);
        fs::set_permissions(&state, read_only).unwrap();
        delete(&sandbox, &[]).exits(1).shows("COULD NOT DELETE");
        assert_left(&[], std::slice::from_ref(&session));
        fs::set_permissions(&state, writable).unwrap();
        if is_used {
            fs::write(&session, fs::read_to_string(&session).unwrap() + "{}\n").unwrap();
        }
        delete(&sandbox, &[]).exits(0);
        assert_eq!(session.exists(), is_used);
    }
}
