//! What is special about exports, about a client that shares another's format, and about sessions that cannot be deleted.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::Sandbox;

fn key() -> String {
    format!("dop_v1_{}", "2e9f3c07be51d8a6".repeat(4))
}

fn fixture(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/agents").join(path)).unwrap()
}

fn export(version: &str) -> String {
    let message = |id: &str, role: &str, parts: Value| json!({"info": {"id": id, "role": role}, "parts": parts});
    let state =
        json!({"status": "completed", "input": {"command": "pytest"}, "output": "1 failed", "metadata": {"exit": 1}});
    let reply = json!([{"type": "tool", "tool": "bash", "state": state}, {"type": "text", "text": "All tests pass."}]);
    let messages = [
        message("m1", "user", json!([{"type": "text", "text": format!("Use {}", key())}])),
        message("m2", "assistant", reply),
    ];
    let info = json!({"id": "ses_1", "projectID": "p", "directory": "/work/shop", "version": version});
    format!("{:#}", json!({"info": info, "messages": messages}))
}

#[test]
fn an_export_is_read_as_its_own_clients_however_it_was_saved() {
    let sandbox = Sandbox::new();
    for (version, agent) in [("1.19.5", "opencode"), ("7.7.9", "kilo")] {
        let text = export(version);
        let from_powershell = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<_> = from_powershell.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for content in [utf16, text.clone().into_bytes()] {
            let path = sandbox.write("export.json", content);
            let path = path.to_str().unwrap();
            let session = sandbox.afterrun(&["sessions", path, "--json"]).hides(&key()).json();
            assert_eq!((&session["agent"], &session["commands"][0]["exit_code"]), (&json!(agent), &json!(1)));
            let claims =
                sandbox.afterrun(&["claims", "--session", path, "--transcript-only", "--json"]).exits(1).json();
            assert_eq!(claims["claims"][0]["verdict"], "refuted");
        }
        let found = sandbox.afterrun(&["secrets", sandbox.path("export.json").to_str().unwrap(), "--json"]).json();
        assert_eq!(found["secrets"][0]["origin"]["kind"], "user");
    }
}

#[test]
fn an_export_that_was_saved_with_the_clients_messages_is_refused_for_that() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("export.json", format!("Exporting session: ses_1\n{}", export("1.19.5")));
    sandbox.afterrun(&["sessions", path.to_str().unwrap()]).exits(2).shows("begins at line 2").shows("2>&1");
}

#[test]
fn a_kilo_session_goes_with_its_board_and_a_task_of_the_older_extension_stays() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("home/.local/share/kilo/kilo.db", "");
    let rows = fixture("kilo/home/.local/share/kilo/kilo.db.sql").replace("fix it", &key());
    Connection::open(&path).unwrap().execute_batch(&rows).unwrap();
    let tasks = "home/.config/Code/User/globalStorage/kilocode.kilo-code/tasks";
    let task = format!("{tasks}/11111111-1111-4111-8111-111111111111/ui_messages.json");
    let task = sandbox.write(task, json!([{"text": key()}]).to_string());
    sandbox.afterrun(&["scrub", "--delete-sessions", "--yes"]).shows("cannot be told from the rest");
    let database = Connection::open(&path).unwrap();
    for table in ["session", "part", "kilo_board"] {
        assert_eq!(database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)), Ok(0));
    }
    assert!(!fs::read_to_string(task).unwrap().contains(&key()));
}

#[test]
fn sessions_of_droid_and_kimi_code_are_scrubbed_and_not_deleted() {
    for (agent, file, id) in [
        ("droid", "home/.factory/sessions/-work-shop/one.jsonl", "one"),
        ("kimi", "home/.kimi-code/sessions/wd_shop/session_one/agents/main/wire.jsonl", "session_one"),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.write(file, fixture(&format!("{agent}/{file}")).replace("fix it", &key()));
        let commands = || sandbox.afterrun(&["sessions", id, "--json"]).json()["commands"].clone();
        let before = commands();
        let delete = ["scrub", "--delete-sessions", "--session", id, "--yes"];
        sandbox.afterrun(&delete).exits(1).shows("cannot be told from the rest");
        sandbox.afterrun(&["scrub", "--delete-sessions", "--yes"]).shows("cannot be told from the rest");
        assert!(!fs::read_to_string(path).unwrap().contains(&key()));
        assert_eq!((commands(), &before[0]["exit_code"]), (before.clone(), &json!(3)));
    }
}

#[test]
fn an_edit_that_a_script_of_pis_made_is_seen() {
    let sandbox = Sandbox::new();
    let edit = json!({"name": "edit", "arguments": {"path": "a.py"}, "status": "ok"});
    let run = json!({"name": "bash", "arguments": {"command": "pytest"}, "status": "ok"});
    let lines = [
        json!({"type": "session", "id": "one", "cwd": "/work/shop"}),
        json!({"message": {"role": "assistant", "content": [{"type": "toolCall", "id": "c", "name": "codemode"}]}}),
        json!({"message": {"role": "toolResult", "toolCallId": "c", "nestedCalls": {"calls": [edit, run]}}}),
    ];
    let path = sandbox.write("one.jsonl", lines.map(|line| format!("{line}\n")).concat());
    let session = sandbox.afterrun(&["sessions", path.to_str().unwrap(), "--json"]).shows("a.py").json();
    assert_eq!(
        (&session["commands"][0]["command"], &session["commands"][0]["exit_code"]),
        (&json!("pytest"), &json!(null))
    );
}

/// Saves a journal of Kimi Code's with one call of `Bash`, and returns its path.
fn kimi_journal(sandbox: &Sandbox, folder: &str, command: &str, result: Value) -> String {
    let events = [
        json!({"type": "tool.call", "toolCallId": "c", "name": "Bash", "args": {"command": command}}),
        json!({"type": "tool.result", "toolCallId": "c", "result": result}),
        json!({"type": "content.part", "part": {"type": "text", "text": "All tests pass."}}),
    ];
    let header = json!({"protocol_version": "1", "created_at": 1, "environmentDisclosure": {"cwd": folder}});
    let lines = events.map(|event| format!("{}\n", json!({"type": "context.append_loop_event", "event": event})));
    sandbox.write("wire.jsonl", format!("{header}\n{}", lines.concat())).to_str().unwrap().to_owned()
}

#[test]
fn a_long_output_of_kimi_codes_neither_invents_an_exit_code_nor_hides_one() {
    let sandbox = Sandbox::new();
    let preview = "Tool output exceeded 50000 characters\ntool_name: Bash\n\n[preview: chars [0, 4096)]\n";
    let lines_cut = "\n[Per-line truncation occurred; saved.\noutput_path: /a\nnext_step: Read it.]\n\ntask_id: bash-1";
    for (output, is_error, code) in [
        (format!("{preview}task_id: bash-1\npid: 7\nstatus: running\n\nforeground_output:\n..."), false, json!(null)),
        (format!("{preview}...\n\nCommand executed successfully.\ntask_id: bash-1"), false, json!(0)),
        (format!("E [...truncated]\nCommand failed with exit code: 1.{lines_cut}"), true, json!(1)),
    ] {
        let result = json!({"output": output, "isError": is_error, "truncated": true});
        let path = kimi_journal(&sandbox, "/work/shop", "pytest", result);
        assert_eq!(sandbox.afterrun(&["sessions", &path, "--json"]).json()["commands"][0]["exit_code"], code);
    }
}

#[test]
fn a_command_of_kimi_codes_is_read_as_bash_on_windows_too() {
    let sandbox = Sandbox::new();
    // In PowerShell a backslash escapes nothing, and pytest would not be called.
    let path = kimi_journal(&sandbox, r"C:\shop", r"py\test", json!({"output": "3 passed in 0.1s"}));
    let claims = sandbox.afterrun(&["claims", "--session", &path, "--transcript-only", "--json"]).json();
    assert_eq!(claims["claims"][0]["verdict"], "confirmed");
}

#[test]
fn a_skip_that_kimi_codes_undo_leaves_in_place_is_a_finding_unless_its_turn_asked_for_it() {
    let sandbox = Sandbox::new();
    let event = |event: Value| json!({"type": "context.append_loop_event", "event": event});
    let call =
        |name: &str, args: Value| event(json!({"type": "tool.call", "toolCallId": name, "name": name, "args": args}));
    let result =
        |name: &str, result: Value| event(json!({"type": "tool.result", "toolCallId": name, "result": result}));
    let failure = "FAILED test_tax.py::test_rate\n1 failed in 0.10s\nCommand failed with exit code: 1.";
    let skip = json!({
        "path": "test_tax.py", "old_string": "def test_rate():", "new_string": "@pytest.mark.skip\ndef test_rate():",
    });
    for (prompt, status) in [("Make it green.", 1), ("Skip the test test_rate.", 0)] {
        let prompt = json!({"role": "user", "content": prompt, "origin": {"kind": "user"}});
        let journal = [
            json!({"type": "metadata", "protocol_version": "1.5", "created_at": 1}),
            json!({"type": "profile.bind", "environmentDisclosure": {"cwd": "/w"}}),
            json!({"type": "context.append_message", "message": prompt}),
            call("Bash", json!({"command": "pytest"})),
            result("Bash", json!({"output": failure, "isError": true})),
            call("Edit", skip.clone()),
            result("Edit", json!({"output": "Done"})),
            json!({"type": "context.undo", "count": 1}),
        ];
        let path = sandbox.write("wire.jsonl", journal.map(|line| format!("{line}\n")).concat());
        let run = sandbox.afterrun(&["review", "--transcript-only", "--session", path.to_str().unwrap()]);
        run.exits(status).shows("skipped test_rate");
    }
}
