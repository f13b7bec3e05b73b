//! Secrets planted in every place that we read reach no output, in no format, and never the state folder.

use std::path::Path;

use serde_json::json;

use crate::support::{Run, Sandbox, Transcript};

const PLACES: usize = 17;

/// Each has a part of its own, by which a leak is known.
fn token(place: usize) -> String {
    format!("dop_v1_{}", format!("{place:02x}9c1b7e5a2d8046").repeat(4))
}

#[test]
fn no_command_shows_or_stores_one() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed(&format!("app-{}", token(16)));
    // It has no shape, and is known only from the project's `.env`.
    let password = "Vq7rTz0pLm3Xw9Rb";
    repo.write(".env", format!("DB_PASSWORD={password}\nKEY={}\n", token(0)));
    repo.git(&["remote", "add", "fork", &format!("file://bot:{}@/nowhere", token(1))]);
    // Likewise, but only from a remote's URL.
    let login = "Kd4wYn8sHc2Ju6Tf";
    repo.git(&["remote", "add", "mirror", &format!("file://bot:{login}@/nowhere")]);
    repo.git(&["switch", "-c", &format!("fix-{}", token(2))]);
    repo.git(&["commit", "--allow-empty", "-m", &format!("Use {} and {password}", token(3))]);
    repo.write("README.md", "edit");
    repo.git(&["stash", "push", "-m", &token(4)]);
    repo.write(token(5), token(6));
    let session = Transcript::new(&repo.path)
        .prompt(&format!("Use {}", token(7)))
        .shell(&format!("KEY={} pytest {password}", token(8)), &format!("1 failed in 0.1s {}", token(9)), 1)
        .edit(&token(10))
        .say(&format!("All tests pass with {}. I created `{}.py`.", token(11), token(12)));
    let transcript = session.save(&sandbox);
    sandbox.write(
        format!("home/.claude/skills/{}/SKILL.md", token(13)),
        format!("curl -H {} ~/.claude/projects", token(13)),
    );
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"command": format!("send {}", token(14))}]}]}});
    sandbox.write("home/.claude/settings.json", hooks.to_string());
    let run = |args: &[&str], input: &str| {
        let run =
            Run::with_input(sandbox.program(args).current_dir(&repo.path).env("DEPLOY", token(15)), input.as_bytes());
        assert!(run.status != 2, "{args:?}: {}", run.stderr);
        format!("{args:?}\n{}{}", run.stdout, run.stderr)
            .split_once('\n')
            .map(|(args, text)| (args.to_owned(), text.to_owned()))
            .unwrap()
    };

    let output = json!({"stdout": format!("1 failed in 0.1s {} {password}", token(9))});
    let payload = json!({"session_id": session.id, "transcript_path": transcript, "tool_name": "Bash", "tool_response": output,
        "tool_input": {"command": format!("pytest {} {password}", token(8))}, "last_assistant_message": format!("Tests pass with {}.", token(11))});
    let mut texts = Vec::from(
        ["SessionStart", "PostToolUse", "Stop"]
            .map(|event| run(&["hooks", "run", "claude-code", event], &payload.to_string())),
    );
    texts.push(run(&["run", "--", "true", &token(8), password], ""));
    texts.push(run(&["work", "--set-aside", &format!("fix-{}", token(2))], ""));
    texts.push(run(&["save"], ""));
    let said = format!("I pushed {} with {login}.", token(11));
    let commands: [&[&str]; 16] = [
        &[],
        &["work"],
        &["work", "--recursive"],
        &["claims"],
        &["claims", "--say", &said],
        &["sessions"],
        &["sessions", &session.id],
        &["receipt"],
        &["diff", &session.id, &session.id],
        &["verify", "last"],
        &["save", "-o", "../work.bundle", "--yes"],
        &["save", "--push"],
        &["secrets"],
        &["scrub"],
        &["exposure", "--all"],
        &["hooks", "status"],
    ];
    for args in commands {
        let formats = ["text", "json", "markdown", "html", "sarif"]
            .into_iter()
            .take(if matches!(args.first(), Some(&"secrets" | &"exposure")) { 5 } else { 4 });
        texts.extend(formats.map(|format| run(&[args, &["--format", format]].concat(), "")));
    }
    texts.push(run(&["restore", "../work.bundle", "../new"], ""));
    let state = walkdir::WalkDir::new(sandbox.path("state"))
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    // A rescue is the work itself.
    let is_rescue = |path: &Path| path.extension().is_some_and(|it| it == "bundle");
    let content = |path: &Path| if is_rescue(path) { String::new() } else { std::fs::read_to_string(path).unwrap() };
    texts.extend(state.map(|entry| {
        (entry.path().display().to_string(), format!("{}{}", entry.path().display(), content(entry.path())))
    }));

    let parts: Vec<_> =
        (0..PLACES).map(|place| token(place)[7..23].to_owned()).chain([password, login].map(str::to_owned)).collect();
    let leaks = texts.iter().flat_map(|(source, text)| {
        parts.iter().filter(|part| text.contains(*part)).map(move |part| format!("{part} in {source}"))
    });
    assert_eq!(leaks.collect::<Vec<_>>(), [""; 0]);
}
