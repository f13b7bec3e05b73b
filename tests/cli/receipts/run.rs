//! `afterrun run`: the command must not notice it, and its receipt is evidence.

use serde_json::json;

use super::{outside, read, verdict, write_program};
use crate::support::{Run, Sandbox, Transcript};

#[test]
fn streams_and_status_pass_through_and_are_recorded() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let (path, password) = (outside(&repo, "a.json"), "Vq7rTz0p".repeat(2));
    let script = "cat; echo '=== 1 failed, 3 passed in 0.12s ==='; printf oops >&2; exit 7";
    let args = ["run", "-o", &path, "--", "sh", "-c", script, "--password", &password, "last word"];
    let run = Run::with_input(sandbox.program(&args).current_dir(&repo.path), b"typed\n");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (7, "typed\n=== 1 failed, 3 passed in 0.12s ===\n", "oops"));
    let recorded = &read(&path)["run"];
    assert_eq!(recorded["tests"], json!({"passed": 3, "failed": 1, "skipped": 0}));
    assert_eq!((&recorded["exit_code"], &recorded["argv"][5]), (&json!(7), &json!("last word")));
    assert!(!recorded.to_string().contains(&password));
    repo.afterrun(&["run", "--", "no-such-program"]).exits(127);
    repo.afterrun(&["run", "--", "./README.md"]).exits(126);
}

#[test]
#[cfg(target_os = "linux")]
fn the_command_has_huge_pages_if_its_caller_has() {
    let sandbox = Sandbox::new();
    let setting = |status: &str| status.lines().find(|line| line.starts_with("THP_enabled")).map(str::to_owned);
    let seen = sandbox.afterrun(&["run", "--", "cat", "/proc/self/status"]).stdout;
    assert!(seen.starts_with("Name:"), "{seen}");
    assert_eq!(setting(&seen), setting(&std::fs::read_to_string("/proc/self/status").unwrap()));
}

#[test]
#[cfg(unix)]
fn a_signal_reaches_the_command_and_ends_us_as_it_ended_it() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process};

    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let path = outside(&repo, "a.json");
    let mut command = sandbox.program(&["run", "-o", &path, "--", "sh", "-c", "sleep 0.3; echo ready; exec sleep 60"]);
    let mut child = command.current_dir(&repo.path).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(read(&path)["run"]["signal"], 15);
}

#[test]
#[cfg_attr(windows, ignore = "it needs SIGPIPE and fork")]
fn a_closed_pipe_stops_the_command_and_a_background_process_keeps_its_output() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let shell = |script: &str| {
        Run::of(sandbox.command("sh").current_dir(&repo.path).args(["-c", script, env!("CARGO_BIN_EXE_afterrun")]))
    };
    assert_eq!(shell("\"$0\" run -- yes | head -1").stdout, "y\n");
    let waits_for_us = "(until [ -e ../done ]; do sleep 0.05; done; echo late) &";
    assert_eq!(
        shell(&format!("\"$0\" run -- sh -c '{waits_for_us}'; echo ended; touch ../done")).stdout,
        "ended\nlate\n"
    );
}

#[test]
fn two_runs_are_a_replay_flaky_or_a_false_pass() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let twice = |second_time: &str| {
        let script =
            format!("echo \"ok in 0.$$s\"; if [ -e ../again ]; then rm ../again; {second_time}; else : > ../again; fi");
        (0..2).for_each(|_| drop(repo.afterrun(&["run", "--", "sh", "-c", &script])));
        verdict(&repo.afterrun(&["diff", "last~1", "last", "--json"]))
    };
    assert_eq!(twice("true"), ["replay"]);
    assert_eq!(twice("false"), ["flaky", "exit_status exit status"]);
    assert_eq!(twice("echo moved > Cargo.lock"), ["false_pass", "file_left Cargo.lock"]);
    repo.afterrun(&["run", "--", "true"]);
    repo.afterrun(&["diff", "last~1", "last"]).exits(1).shows("something else was run");
}

#[test]
fn a_recorded_run_settles_a_claim_by_content_and_not_by_the_clock() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    write_program(&repo, "../bin/pytest", "echo '=== 3 passed in 0.12s ==='");
    let said = |text| repo.afterrun(&["claims", "--say", text, "--json"]).json()["claims"][0]["verdict"].clone();
    let in_session = || repo.afterrun(&["claims", "--json"]).json()["claims"][0]["verdict"].clone();
    Transcript::new(&repo.path).say("All tests pass.").save(&sandbox);
    assert_eq!([said("All tests pass."), in_session()], ["unproven"; 2]);

    repo.write("src/app.py", "tested\n");
    repo.afterrun(&["run", "--", "../bin/pytest"]).exits(0);
    assert_eq!(
        [said("All 3 tests pass."), in_session(), said("All 9 tests pass.")],
        ["confirmed", "confirmed", "refuted"]
    );
    repo.write("src/app.py", "edited\n");
    assert_eq!([said("All tests pass."), in_session()], ["stale", "unproven"]);
    repo.write("README.md", "prose\n");
    repo.commit("src/app.py", "tested\n");
    assert_eq!(said("All tests pass."), "confirmed");
}
