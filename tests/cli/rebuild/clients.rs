//! What each client keeps. In every test the user has an uncommitted line in `src/app.py`, and an untracked `notes.md`.

use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Live, Restored, next_second, sh};
use crate::support::{Repo, Sandbox, remove_folder};

const MINE: &str = "one\ntwo\nthree\nmine\n";
const NOTES: &str = "notes\n";
const DISCARD: &str = "git reset -q --hard && git clean -fdq";

fn with_my_work(sandbox: &Sandbox) -> Repo<'_> {
    let repo = sandbox.pushed("shop");
    repo.write("src/app.py", MINE);
    repo.write("notes.md", NOTES);
    repo
}

/// The time of a session that begins now, and acts at once.
fn begin() -> Timestamp {
    next_second();
    let now = Timestamp::now();
    std::thread::sleep(std::time::Duration::from_millis(20));
    now
}

fn restore(repo: &Repo, path: &str, records: &[Value]) -> Restored {
    let text: String = records.iter().map(|record| format!("{record}\n")).collect();
    Restored::from(repo, &repo.sandbox.write(path, text), &[])
}

/// Stores the files as a tree, as the clients do, with an index of their own.
fn write_tree(repo: &Repo, git_dir: &str) -> String {
    sh(
        repo,
        &format!("export GIT_DIR={git_dir} GIT_WORK_TREE=. GIT_INDEX_FILE=$TMPDIR/index; git add -A; git write-tree"),
    )
    .trim()
    .to_owned()
}

fn has_my_work(back: &Restored, standing: &str) {
    back.has("src/app.py", Some(MINE), standing).has("notes.md", Some(NOTES), standing);
}

#[test]
fn claude_code_keeps_backups_patches_and_the_changes_of_commands() {
    let sandbox = Sandbox::new();
    let repo = with_my_work(&sandbox);
    repo.write("large.md", "head\nold\n");
    let mut live = Live::begin(&repo).write("notes.md", "other\n");
    let time = live.transcript.clock.to_string();
    sandbox.write(format!("home/.claude/file-history/{}/abc@v1", live.transcript.id), NOTES);
    let backup = json!({"backupFileName": "abc@v1", "version": 1, "backupTime": time});
    live.transcript.records.push(json!({"type": "file-history-delta", "trackingPath": "notes.md", "backup": backup}));
    live = live.write("large.md", "head\nnew\n");
    let hunk = json!({"oldLines": 2, "newStart": 1, "newLines": 2, "lines": [" head", "-old", "+new"]});
    live.transcript =
        live.transcript.with_detail(json!({"type": "update", "content": "head\nnew\n", "structuredPatch": [hunk]}));
    live = live.run("git checkout src");
    let hunk = json!({"oldLines": 2, "newStart": 3, "newLines": 1, "lines": [" three", "-mine"]});
    let files = json!([{"filePath": repo.path.join("src/app.py"), "hunks": [hunk]}]);
    live.transcript =
        live.transcript.with_detail(json!({"stdout": "", "bashEditDiff": {"files": files, "moreFiles": 0}}));
    let back = live.restore(&[]);
    back.has("notes.md", Some(NOTES), "sure: from the client's backup").has("large.md", Some("head\nold\n"), "unsure");
    back.has("src/app.py", Some(MINE), "unsure");
}

fn rollout(repo: &Repo, time: Timestamp, steps: &[(&str, Value)]) -> Restored {
    let prompt = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Tidy up."}]});
    let start = [("session_meta", json!({"id": "one", "cwd": repo.path})), ("response_item", prompt)];
    let record = |time: Timestamp, (kind, payload): &(&str, Value)| json!({"timestamp": time.to_string(), "type": kind, "payload": payload});
    let records = start.iter().map(|it| record(time, it)).chain(steps.iter().map(|it| record(Timestamp::now(), it)));
    restore(repo, "rollout.jsonl", &records.collect::<Vec<_>>())
}

#[test]
fn codex_keeps_its_patches() {
    let sandbox = Sandbox::new();
    let (repo, time) = (with_my_work(&sandbox), begin());
    sh(&repo, "rm notes.md; sed -i.bak s/two/2/ src/app.py; rm src/*.bak");
    let changes = json!({
        "src/app.py": {"type": "update", "unified_diff": "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"},
        "notes.md": {"type": "delete", "content": NOTES},
    });
    let item = json!({"type": "FileChange", "id": "c1", "changes": changes, "status": "completed"});
    has_my_work(&rollout(&repo, time, &[("event_msg", json!({"type": "item_completed", "item": item}))]), "sure");
}

#[test]
fn codex_keeps_a_ghost_commit_until_git_prunes_it() {
    let sandbox = Sandbox::new();
    let (repo, time) = (with_my_work(&sandbox), begin());
    let ghost = repo.git(&["commit-tree", "-p", "HEAD", "-m", "snapshot", &write_tree(&repo, ".git")]);
    sh(&repo, DISCARD);
    let arguments = json!({"command": DISCARD}).to_string();
    let steps = [
        (
            "response_item",
            json!({"type": "function_call", "name": "shell_command", "call_id": "c1", "arguments": arguments}),
        ),
        ("response_item", json!({"type": "ghost_snapshot", "ghost_commit": {"id": ghost}})),
    ];
    let back = rollout(&repo, time, &steps);
    has_my_work(&back, "sure: from the client's checkpoint");
    remove_folder(back.folder);
    repo.git(&["prune"]);
    let back = rollout(&repo, time, &steps);
    back.has("src/app.py", Some("one\ntwo\nthree\n"), "unsure");
    assert!(back.report["doubts"].to_string().contains("git no longer has it"));
}

#[test]
fn opencode_keeps_a_tree_in_a_repository_of_its_own() {
    let sandbox = Sandbox::new();
    let (repo, time) = (with_my_work(&sandbox), begin().as_millisecond());
    let data = sandbox.path("home/.local/share/opencode");
    let store = data.join("snapshot/shop").display().to_string();
    repo.git(&["init", "--bare", &store]);
    let tree = write_tree(&repo, &store);
    sh(&repo, DISCARD);
    let put = |path: &str, value: Value| sandbox.write(data.join("storage").join(path), value.to_string());
    put("message/s/m1.json", json!({"id": "m1", "role": "user", "time": {"created": time}}));
    put("part/m1/p1.json", json!({"type": "text", "text": "Tidy up."}));
    put("message/s/m2.json", json!({"id": "m2", "role": "assistant", "time": {"created": time + 1}}));
    put("part/m2/p1.json", json!({"type": "step-start", "snapshot": tree}));
    let state = json!({"status": "completed", "input": {"command": DISCARD}});
    put("part/m2/p2.json", json!({"type": "tool", "tool": "bash", "state": state}));
    let session = json!({"id": "s", "projectID": "shop", "directory": repo.path, "time": {"created": time}});
    has_my_work(
        &Restored::from(&repo, &put("session/shop/s.json", session), &[]),
        "sure: from the client's checkpoint",
    );
}

#[test]
fn cline_keeps_a_stash_at_each_prompt() {
    let sandbox = Sandbox::new();
    let (repo, time) = (with_my_work(&sandbox), begin().as_millisecond());
    let id = sh(
        &repo,
        "git stash -qu; git rev-parse stash; git update-ref refs/cline/checkpoints/s/1 stash; git stash clear",
    );
    let history = json!([{"ref": id.trim(), "createdAt": time + 1, "kind": "stash"}]);
    sandbox.write("s/s.json", json!({"cwd": repo.path, "metadata": {"checkpoint": {"history": history}}}).to_string());
    let call = json!({"type": "tool_use", "id": "c1", "name": "run_commands", "input": {"commands": [DISCARD]}});
    let messages = json!([
        {"role": "user", "ts": time, "content": [{"type": "text", "text": "<user_input>Tidy up.</user_input>"}]},
        {"role": "assistant", "ts": time + 2, "content": [call]},
    ]);
    let conversation = json!({"updated_at": "now", "agent": "lead", "messages": messages});
    has_my_work(&restore(&repo, "s/s.messages.json", &[conversation]), "sure: from the client's checkpoint");
}

#[test]
fn copilot_keeps_backups_whose_names_show_whether_they_were_altered() {
    let sandbox = Sandbox::new();
    let (repo, time) = (with_my_work(&sandbox), begin());
    sh(&repo, "echo other | tee notes.md > src/app.py");
    let image = |name: &str, content: &str, stored: &str| {
        let hash: String = Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect();
        sandbox.write(format!("s/rewind-file-snapshots/backups/{hash}"), stored);
        json!({"path": repo.path.join(name), "preimage": {"kind": "content", "contentHash": hash, "backupFile": hash}})
    };
    let files = json!({"a": image("src/app.py", MINE, MINE), "b": image("notes.md", NOTES, "nodes\n")});
    let index = json!({"snapshots": [{"eventId": "e", "files": files}]});
    sandbox.write("s/rewind-file-snapshots/index.json", index.to_string());
    let event =
        |time: Timestamp, kind, data| json!({"type": kind, "id": "e", "timestamp": time.to_string(), "data": data});
    let create =
        |name| json!({"toolCallId": name, "toolName": "create", "arguments": {"path": name, "file_text": "other\n"}});
    let events = [
        event(time, "session.start", json!({"sessionId": "s", "copilotVersion": "1", "context": {"cwd": repo.path}})),
        event(time, "user.message", json!({"content": "Tidy up."})),
        event(Timestamp::now(), "tool.execution_start", create("src/app.py")),
        event(Timestamp::now(), "tool.execution_start", create("notes.md")),
    ];
    let back = restore(&repo, "s/events.jsonl", &events);
    back.has("src/app.py", Some(MINE), "sure").has("notes.md", Some("nodes\n"), "unsure: the client's backup has been");
}

#[test]
fn gemini_keeps_the_text_that_it_replaced() {
    let sandbox = Sandbox::new();
    let (repo, time) = (with_my_work(&sandbox), begin().to_string());
    repo.write("src/app.py", "other\n");
    sandbox.write("tmp/shop/.project_root", repo.path.to_str().unwrap());
    let call = json!({
        "id": "c1", "name": "write_file", "args": {"file_path": "src/app.py", "content": "other\n"}, "status": "success",
        "result": [{"functionResponse": {"response": {"output": "Successfully overwrote file"}}}],
        "resultDisplay": {"originalContent": MINE, "newContent": "other\n"},
    });
    let records = [
        json!({"sessionId": "s", "projectHash": "0", "startTime": time}),
        json!({"id": "1", "timestamp": time, "type": "user", "content": "Tidy up."}),
        json!({"id": "2", "timestamp": time, "type": "gemini", "content": "", "toolCalls": [call]}),
    ];
    restore(&repo, "tmp/shop/chats/session-s.jsonl", &records).has(
        "src/app.py",
        Some(MINE),
        "unsure: its text was kept",
    );
}

#[test]
fn the_edits_of_a_client_that_keeps_nothing_are_undone() {
    let sandbox = Sandbox::new();
    let (repo, time) = (with_my_work(&sandbox), begin().to_string());
    sh(&repo, "sed -i.bak s/two/2/ src/app.py; sed -i.bak s/shop/store/ README.md; rm *.bak src/*.bak");
    let edit = |path, old, new| {
        let arguments = json!({"path": path, "edits": [{"oldText": old, "newText": new}]});
        json!({"type": "toolCall", "id": path, "name": "edit", "arguments": arguments})
    };
    let message = |time: &str, role, content| json!({"type": "message", "timestamp": time, "message": {"role": role, "content": content}});
    let edits = json!([edit("src/app.py", "two", "2"), edit("README.md", "shop", "store")]);
    let records = [
        json!({"type": "session", "version": 3, "id": "s", "timestamp": time, "cwd": repo.path}),
        message(&time, "user", json!("Tidy up.")),
        message(&Timestamp::now().to_string(), "assistant", edits),
    ];
    let back = restore(&repo, "pi.jsonl", &records);
    back.has("src/app.py", Some(MINE), "unsure: worked back").has("README.md", Some("shop\n"), "unlisted");
}
