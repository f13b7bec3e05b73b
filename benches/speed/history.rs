//! Cases on generated agent histories.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::measure::{Scoreboard, cost};
use crate::support::{Sandbox, Transcript};

/// Real code and prose to fill tool results with.
const SOURCES: [&str; 4] = [
    include_str!("../../src/agents/session/mod.rs"),
    include_str!("../../src/report/render/terminal.rs"),
    include_str!("../../src/git/command.rs"),
    include_str!("../../README.md"),
];

/// One round of an agent's work: it reads, searches, edits, tests and commits.
fn turn(session: Transcript, number: usize) -> Transcript {
    let (name, source) = (format!("src/module_{}.py", number % 200), SOURCES[number % SOURCES.len()]);
    let numbered: String = source.lines().zip(1..).map(|(line, at)| format!("{at:6}\t{line}\n")).collect();
    let matches: String = source.lines().take(40).map(|line| format!("{name}:12:{line}\n")).collect();
    let path = Path::new(&session.cwd).join(&name);
    session
        .prompt("The totals are still off by a cent. Find out why, and fix it.")
        .say("I'll read the module first, and then look for the callers of `round_total`.")
        .tool("Read", json!({"file_path": path}), &numbered, false)
        .with_detail(json!({"type": "text", "file": {"filePath": path, "content": source}}))
        .shell(&format!("grep -rn 'round_total_{number}' src | head -40"), &matches, 0)
        .with_detail(json!({"stdout": matches, "stderr": "", "interrupted": false}))
        .edit(&name)
        .with_detail(json!({"filePath": path, "originalFile": source}))
        .shell("uv run pytest -q 2>&1 | tail -5", "............................... [100%]\n31 passed in 1.84s\n", 0)
        .shell(&format!("git add -A && git commit -m 'Round once, part {number}'"), "[main 3c1e9aa] Round once\n", 0)
}

/// Writes a session of at least `bytes`, a turn at a time: a child's peak memory counts from this process's size.
pub fn write_session(sandbox: &Sandbox, cwd: &Path, bytes: usize) -> PathBuf {
    let mut session = Transcript::begun_at(cwd, Timestamp::now() - SignedDuration::from_hours(48));
    let path = session.save(sandbox);
    let (mut file, mut written) = (BufWriter::new(File::create(&path).unwrap()), 0);
    for number in 0.. {
        // The last turn stays open, so that a Stop hook's message is its only report.
        if number > 0 {
            let name = format!("src/module_{}.py", (number - 1) % 200);
            session = session.say(&format!(
                "Rounding now happens once an invoice. I updated `{name}` and committed it. All 31 tests pass."
            ));
        }
        session = turn(session, number);
        let text = session.take_text();
        file.write_all(text.as_bytes()).unwrap();
        written += text.len();
        if written >= bytes {
            break;
        }
    }
    file.flush().unwrap();
    path
}

pub fn long_transcript(scoreboard: &mut Scoreboard) {
    let sandbox = Sandbox::new();
    let path = write_session(&sandbox, &sandbox.path("shop"), 50_000_000);
    let args = ["claims", "--transcript-only", "--session", path.to_str().unwrap()];
    let ours = cost("afterrun claims", &mut sandbox.program(&args)).unwrap();
    scoreboard.at_most("peak MB", ours.peak_megabytes, 100.0);
    if let Some(peer) = cost("proof-of-done audit", sandbox.command("proof-of-done").arg("audit").arg(&path)) {
        scoreboard.at_most("CPU against proof-of-done", ours.cpu_seconds / peer.cpu_seconds, 0.1);
    }
    sandbox.afterrun(&args).shows("All 31 tests pass");
}

pub fn many_sessions(scoreboard: &mut Scoreboard) {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    // The wanted session is among the oldest, so nearly every other one has to be passed over.
    let mut latest_here = PathBuf::new();
    for number in 0..5000 {
        let cwd = if number < 50 { repo.path.clone() } else { sandbox.path(format!("project-{}", number % 100)) };
        let path = write_session(&sandbox, &cwd, 100_000);
        if number < 50 {
            latest_here = path;
        }
    }
    let args = ["claims", "--transcript-only", "--json"];
    assert_eq!(repo.afterrun(&args).json()["session"]["path"], latest_here.to_str().unwrap());
    let ours = cost("afterrun claims", sandbox.program(&args).current_dir(&repo.path)).unwrap();
    let mut count_lines = sandbox.command("find");
    count_lines.args(["home", "-name", "*.jsonl", "-exec", "wc", "-l", "{}", "+"]);
    let reading = cost("wc -l on every session", &mut count_lines).unwrap();
    scoreboard.at_most("CPU against reading them all", ours.cpu_seconds / reading.cpu_seconds, 0.5);
}
