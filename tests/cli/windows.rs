//! What Windows does in its own way: programs, processes, open files and access lists.
#![cfg(windows)]

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Run, Sandbox, Transcript};

/// The program, with the sandbox's `bin` first on PATH.
fn with_bin(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.program(args);
    command.env("PATH", sandbox.path_variable("bin"));
    command
}

/// A transcript, and the secret in it.
fn leak(sandbox: &Sandbox) -> (PathBuf, String) {
    let password = ["kT9wq2Lz", "Xv7mR4pB", "n8Yc3Hd6"].concat();
    let transcript = Transcript::new(sandbox.path("shop")).shell("cat settings", &format!("DB_PASSWORD={password}"), 0);
    (transcript.save(sandbox), password)
}

#[test]
fn run_starts_a_batch_file_and_records_its_output_and_whole_status() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/check", "#!/bin/sh\n");
    sandbox.write("bin/check.cmd", "@echo === 3 passed in 0.10s ===\r\n@echo oops 1>&2\r\n@exit %1\r\n");
    sandbox.write("check.cmd", "@echo the current folder's\r\n");
    sandbox.write("local.cmd", "@exit 5\r\n");
    let run = Run::of(&mut with_bin(&sandbox, &["run", "-o", "receipt.json", "--", "check", "300"]));
    assert!(run.exits(300).stdout.contains("3 passed") && run.stderr.contains("oops"), "{run:?}");
    let receipt: Value = serde_json::from_slice(&fs::read(sandbox.path("receipt.json")).unwrap()).unwrap();
    assert_eq!((&receipt["run"]["exit_code"], &receipt["run"]["tests"]["passed"]), (&300.into(), &3.into()));
    sandbox.afterrun(&["run", "--", "local"]).exits(127);
    sandbox.afterrun(&["run", "--", r".\local"]).exits(5);
}

#[test]
fn a_deadline_ends_what_a_program_has_started() {
    let sandbox = Sandbox::new();
    // The probe of node starts a second afterrun, which waits for this lock with its output open.
    let lock = File::open(sandbox.write("other/afterrun/lock", "")).unwrap();
    lock.lock().unwrap();
    let (state, program) = (sandbox.path("other"), dunce::canonicalize(env!("CARGO_BIN_EXE_afterrun")).unwrap());
    let program = program.display();
    sandbox.write(
        "bin/node.cmd",
        format!("@set XDG_STATE_HOME={}\r\n@\"{program}\" receipt >output\r\n", state.display()),
    );
    Run::of(&mut with_bin(&sandbox, &["receipt", "-o", "receipt.json"]));
    assert!(fs::read_to_string(sandbox.path("receipt.json")).unwrap().contains("no answer within"));
    File::options().read(true).share_mode(0).open(sandbox.path("output")).unwrap();
}

#[test]
fn scrub_leaves_a_file_that_is_open_for_writing_or_linked_from_outside() {
    let sandbox = Sandbox::new();
    let (transcript, password) = leak(&sandbox);
    let has_secret = || fs::read_to_string(&transcript).unwrap().contains(&password);
    let writer = File::options().append(true).open(&transcript).unwrap();
    sandbox.afterrun(&["scrub", "--yes"]).exits(1).shows("has it open");
    drop(writer);
    fs::hard_link(&transcript, sandbox.path("kept")).unwrap();
    sandbox.afterrun(&["scrub", "--yes"]).exits(1).shows("hard link");
    assert!(has_secret());
    fs::remove_file(sandbox.path("kept")).unwrap();
    let _reader = File::open(&transcript).unwrap();
    sandbox.afterrun(&["scrub", "--yes"]);
    assert!(!has_secret());
}

#[test]
fn a_killed_runs_folder_is_cleared_and_a_running_ones_is_not() {
    const BACKUP_SEMANTICS: u32 = 0x0200_0000;
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    repo.write("new.txt", "work");
    let [killed, running] = ['a', 'b'].map(|it| format!("tmp/afterrun-{}.tmp/copy", it.to_string().repeat(16)));
    let [killed, running] = [killed, running].map(|file| sandbox.write(file, "").parent().unwrap().to_owned());
    let _mark = File::options().write(true).custom_flags(BACKUP_SEMANTICS).open(&running).unwrap();
    repo.afterrun(&["save", "-o", "../work.bundle"]);
    let left: Vec<_> = sandbox.path("tmp").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!killed.exists() && left == [running], "{left:?}");
}

#[test]
fn the_keys_access_list_is_read_and_lets_nobody_else_in() {
    let sandbox = Sandbox::new();
    let (transcript, _) = leak(&sandbox);
    // What afterrun writes is private, wherever it is moved to.
    sandbox.afterrun(&["secrets"]).exits(1);
    let key = sandbox.path("state/afterrun/key.json");
    fs::write(&key, fs::read(&transcript).unwrap()).unwrap();
    fs::rename(&key, &transcript).unwrap();
    let store = &sandbox.afterrun(&["exposure", "--json"]).json()["stores"][0];
    assert_eq!([&store["exposures"], &store["unknown"]], [&Value::Array(Vec::new()); 2], "{store}");
}
