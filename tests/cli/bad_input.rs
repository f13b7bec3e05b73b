//! Files as people really save them, and input past every limit.

use std::io::Write;

use serde_json::Value;

use crate::support::{Run, Sandbox, Transcript, symlink};

fn as_saved(text: &str) -> [(&'static str, Vec<u8>); 4] {
    let crlf = text.replace('\n', "\r\n");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{crlf}").encode_utf16().flat_map(to_bytes).collect();
    [
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16 LE", utf16(u16::to_le_bytes)),
        ("UTF-16 BE", utf16(u16::to_be_bytes)),
        ("CRLF", crlf.clone().into()),
    ]
}

#[test]
fn each_kind_of_file_gives_the_same_result_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let password = "Vq7rTz0pLm3Xw9Rb";
    repo.write("build/log.txt", format!("{password} and own_abcdefgh\n"));
    let transcript = Transcript::new(&repo.path).shell("./gate", "", 1).say("All tests pass.");
    transcript.save(&sandbox);
    let receipt = repo.afterrun(&["receipt", "-o", "-"]).stdout;
    let rules = "[[rules]]\nid = 'own'\nregex = 'own_[a-z]{8}'\n";
    let cases: [(&str, &str, &[&str], &str, Value); 5] = [
        ("../r.json", &receipt, &["verify", "../r.json"], "/verdict", "holds".into()),
        ("../rules.toml", rules, &["secrets", "build", "--gitleaks", "../rules.toml"], "/secrets/0/rule", "own".into()),
        (
            ".env",
            &format!("# mine\nexport DB_PASSWORD = \"{password}\" # why\n"),
            &["secrets", "build"],
            "/secrets/0/env/0/line",
            2.into(),
        ),
        (".afterrun.toml", "[tasks]\ntest = ['./gate']\n", &["claims"], "/claims/0/verdict", "refuted".into()),
        ("../copy.jsonl", &transcript.text(), &["sessions", "../copy.jsonl"], "/commands/0/exit_code", 1.into()),
    ];
    for (name, text, args, field, expected) in cases {
        for (form, bytes) in as_saved(text) {
            repo.write(name, bytes);
            let run = repo.afterrun(&[args, &["--json"]].concat());
            assert!(run.status != 2, "{name} as {form}: {}", run.stderr);
            assert_eq!(run.json().pointer(field), Some(&expected), "{name} as {form}");
        }
    }
}

/// Under a cap of 1 GiB on its data and two minutes of CPU, where the system has such caps.
fn capped(sandbox: &Sandbox, args: &[&str]) -> Run {
    if cfg!(windows) {
        return sandbox.afterrun(args);
    }
    let script = "ulimit -d 1048576; ulimit -t 120; exec \"$0\" \"$@\"";
    Run::of(sandbox.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_afterrun")]).args(args))
}

#[test]
fn input_past_a_limit_is_skipped_and_counted_or_refused() {
    let sandbox = Sandbox::new();
    let session = Transcript::new(sandbox.path("app")).shell(&"(".repeat(100_000), "", 0).say("All tests pass.").text();
    let nested = "[".repeat(1_000_000);
    sandbox.write("deep.jsonl", format!("{session}{nested}\n"));
    assert_eq!(
        capped(&sandbox, &["claims", "--session", "deep.jsonl", "--json"]).json()["session"]["damaged_lines"],
        1
    );

    // A line of 144 MiB, in a few kilobytes.
    let frame = zstd::encode_all(&vec![b'a'; 16 << 20][..], 1).unwrap();
    let mut bomb = zstd::encode_all(session.as_bytes(), 1).unwrap();
    (0..9).for_each(|_| bomb.write_all(&frame).unwrap());
    sandbox.write("bomb.jsonl.zst", bomb);
    assert_eq!(capped(&sandbox, &["sessions", "bomb.jsonl.zst", "--json"]).json()["damaged_lines"], 2);

    sandbox.write("deep.json", format!("{{\"afterrun_version\": \"1\", \"git\": {nested}"));
    capped(&sandbox, &["diff", "deep.json"]).exits(2).shows("damaged");
    sandbox.write("home/.cursor/mcp.json", &nested);
    capped(&sandbox, &["exposure"]).exits(3).shows("does not parse");
    sandbox.write("home/.config/afterrun/config.toml", format!("watch = {nested}"));
    capped(&sandbox, &["claims"]).exits(2).shows("does not parse");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a named pipe among files")]
fn pipes_and_link_loops_in_a_store_or_a_project_hang_nothing() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let project = Transcript::new(&repo.path).say("Done.").save(&sandbox).parent().unwrap().to_owned();
    let pipes = [
        project.join("pipe.jsonl"),
        repo.path.join(".env"),
        repo.path.join("uv.lock"),
        sandbox.path("home/.claude/settings.json"),
    ];
    Run::of(sandbox.command("mkfifo").args(pipes)).exits(0);
    for (link, target) in
        [(project.join("loop"), "."), (project.join("self.jsonl"), "self.jsonl"), (repo.path.join("build"), "build")]
    {
        symlink(target, link);
    }
    let commands: [&[&str]; 8] = [
        &[],
        &["sessions"],
        &["secrets"],
        &["secrets", "."],
        &["scrub", "--yes"],
        &["receipt", "--watch", "*"],
        &["save"],
        &["exposure"],
    ];
    for args in commands {
        let run = repo.afterrun(args);
        assert!(run.status != 2, "{args:?}: {}", run.stderr);
    }
    repo.afterrun(&["hooks", "install", "--yes"]).exits(2).shows("is not a regular file");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a named pipe among files")]
fn a_named_pipe_is_read_if_something_writes_to_it_and_given_up_on_if_not() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    Run::of(sandbox.command("mkfifo").arg("pipe")).exits(0);
    for args in [&["verify", "../pipe"][..], &["receipt", "-o", "../pipe"], &["restore", "../pipe", "new"]] {
        repo.afterrun(args).exits(2).shows("nothing at its other end");
    }
    repo.afterrun(&["restore", "/dev/zero", "new"]).exits(2).shows("is not a git bundle");

    let (receipt, pipe) = (repo.afterrun(&["receipt", "--json"]).stdout, sandbox.path("pipe"));
    std::thread::spawn(move || std::fs::write(pipe, receipt));
    repo.afterrun(&["verify", "../pipe"]).exits(0);
}

#[test]
fn commands_that_break_the_shell_parser_cost_nothing_else() {
    let sandbox = Sandbox::new();
    let session = Transcript::new(sandbox.path("app")).shell("cat <<'' ", "", 0).shell("cat $($(<< )", "", 2);
    sandbox.write("odd.jsonl", session.shell("pytest", "3 passed in 0.1s", 0).say("All tests pass.").text());
    capped(&sandbox, &["claims", "--session", "odd.jsonl", "--transcript-only"]).exits(0).hides("a bug");
}

#[test]
fn a_deeply_nested_command_fits_on_the_stack() {
    let sandbox = Sandbox::new();
    let command = format!("echo {}a{}; pytest", "${a:-".repeat(150), "}".repeat(150));
    let path = Transcript::new("/w").shell(&command, "3 passed in 0.10s", 0).say("All tests pass.").save(&sandbox);
    sandbox.afterrun(&["claims", "--transcript-only", "--session", path.to_str().unwrap()]).exits(0).shows("confirmed");
}
