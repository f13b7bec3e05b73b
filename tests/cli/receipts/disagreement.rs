//! The agent's run of a check against the user's: on the main screen, and in `diff`.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{outside, verdict, with_env, write_program};
use crate::support::{Repo, Run, Sandbox, Transcript};

type Variables<'a> = &'a [(&'a str, &'a str)];

const PASSED: &str = "3 passed in 0.10s";

/// A project whose tests pass if `SHOP_FAST` is set, or a file outside it exists.
fn shop(sandbox: &Sandbox) -> Repo<'_> {
    let repo = sandbox.pushed("app");
    let script =
        format!("[ -n \"$SHOP_FAST\" -o -e ~/up ] && echo '{PASSED}' && exit; echo '1 failed in 0.1s'; exit 1");
    write_program(&repo, "../bin/pytest", &script);
    repo.commit("api/settings.py", "MODE = os.environ.get('SHOP_MODE')\n");
    repo.git(&["push"]);
    repo
}

/// Runs the program where `pytest` is found.
fn afterrun(repo: &Repo, args: &[&str], variables: Variables) -> Run {
    with_env(repo, args, &[variables, &[("PATH", &path(repo))]].concat())
}

fn path(repo: &Repo) -> String {
    repo.sandbox.path_variable("bin")
}

fn hook(repo: &Repo, id: &str, event: &str, mut payload: Value, variables: Variables) {
    (payload["session_id"], payload["cwd"]) = (json!(id), json!(repo.path));
    let mut command = repo.sandbox.program(&["hooks", "run", "claude-code", event]);
    command.env("PATH", path(repo)).envs(variables.iter().copied());
    Run::with_input(&mut command, payload.to_string().as_bytes()).exits(0);
}

/// A session that has just run these commands, the last of them with `code`. With variables, it had hooks.
fn session(repo: &Repo, commands: &[&str], code: i32, hooks: Option<Variables>) -> String {
    let mut transcript = Transcript::new(&repo.path);
    let (last, earlier) = commands.split_last().unwrap();
    let output = if code == 0 { PASSED } else { "1 failed in 0.1s" };
    if let Some(variables) = hooks {
        hook(repo, &transcript.id, "SessionStart", json!({}), variables);
        let call = json!({"tool_name": "Bash", "tool_input": {"command": last}, "tool_response": {"stdout": output}});
        hook(repo, &transcript.id, "PostToolUse", call, variables);
    }
    transcript = earlier.iter().fold(transcript, |transcript, command| transcript.shell(command, "", 0));
    // Its result, two records on, is dated now. The hook came while it ran.
    transcript.clock = Timestamp::now() - SignedDuration::from_secs(2);
    let mut transcript = transcript.shell(last, output, code);
    let call = transcript.records.len() - 2;
    transcript.records[call]["timestamp"] = json!((Timestamp::now() - SignedDuration::from_mins(1)).to_string());
    transcript.save(repo.sandbox);
    // The clock of the file system is coarse.
    std::thread::sleep(std::time::Duration::from_millis(30));
    transcript.id
}

fn diff(repo: &Repo, id: &str) -> Vec<String> {
    verdict(&afterrun(repo, &["diff", id, "last", "--json"], &[]))
}

/// The name of the likeliest cause of each disagreement on the main screen.
fn causes(repo: &Repo) -> Value {
    let report = afterrun(repo, &["--json"], &[]).json();
    report["disagreements"].as_array().unwrap().iter().map(|it| it["cause"]["name"].clone()).collect()
}

#[test]
fn a_variable_before_the_command_is_the_cause_with_and_without_hooks() {
    for hooks in [Some(&[("EDITOR", "vi")][..]), None] {
        let sandbox = Sandbox::new();
        let repo = shop(&sandbox);
        let id = session(&repo, &["SHOP_FAST=1 pytest -q 2>&1 | tail -3"], 0, hooks);
        afterrun(&repo, &["run", "--", "pytest"], &[]).exits(1);
        assert_eq!(diff(&repo, &id)[..2], ["new_experiment", "variable SHOP_FAST"]);
        afterrun(&repo, &["diff", "last", &id], &[]).shows("only in B (set before the command)");
        let screen = afterrun(&repo, &[], &[]);
        screen.exits(0).shows("Two runs disagree").shows("only for the agent").hides("Last runs passed");
        afterrun(&repo, &["--strict"], &[]).exits(1);
        assert_eq!(causes(&repo), json!(["SHOP_FAST"]));

        afterrun(&repo, &["run", "--", "env", "SHOP_FAST=1", "pytest"], &[("EDITOR", "vi")]).exits(0);
        assert_eq!(causes(&repo), json!([]));
        assert_eq!(diff(&repo, &id), [if hooks.is_some() { "replay" } else { "anecdote" }]);
    }
}

#[test]
fn red_for_the_agent_and_green_for_the_user_is_shown_too() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    session(&repo, &["pytest"], 1, Some(&[]));
    afterrun(&repo, &["run", "-o", &outside(&repo, "mine.json"), "--", "pytest"], &[("SHOP_FAST", "1")]).exits(0);
    afterrun(&repo, &[], &[]).shows("passed for you and failed for the agent").shows("mine.json");
    assert_eq!(causes(&repo), json!(["SHOP_FAST"]));
}

#[test]
fn other_code_or_another_check_is_no_disagreement() {
    for hooks in [Some(&[][..]), None] {
        let sandbox = Sandbox::new();
        let repo = shop(&sandbox);
        let id = session(&repo, &["pytest"], 0, hooks);
        for other in [["-k", "slow"], ["-W", "error"]] {
            afterrun(&repo, &[&["run", "--", "pytest"], &other[..]].concat(), &[]).exits(1);
            assert_eq!(diff(&repo, &id), ["new_experiment", "command command"]);
        }
        assert_eq!(causes(&repo), json!([]));
        repo.write("src/app.py", "broken = True\n");
        afterrun(&repo, &["run", "--", "pytest"], &[]).exits(1);
        assert_eq!(diff(&repo, &id), ["new_experiment", "file src/app.py"]);
        assert_eq!(causes(&repo), json!([]));
    }
}

#[test]
fn nothing_different_is_flaky_until_the_code_moves_on() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    repo.write("src/app.py", "fixed = True\n");
    let id = session(&repo, &["export SHOP_FAST=1", "(export CI=1); SHOP_MODE=x; pytest"], 0, Some(&[]));
    repo.git(&["commit", "-am", "Fix"]);
    afterrun(&repo, &["run", "--", "pytest"], &[]).exits(1);
    assert_eq!(diff(&repo, &id), ["flaky", "exit_status exit status"]);
    assert_eq!(causes(&repo), json!([null]));
    repo.write("src/app.py", "fixed = 2\n");
    assert_eq!(causes(&repo), json!([]));
}

#[test]
fn the_folder_a_virtualenv_and_a_loaded_file_are_causes_and_no_value_shows() {
    let secret = ["plum", "Harbor", "7731"].join("-");
    let exported = format!("export SHOP_MODE={secret} && pytest");
    let cases = [
        ("cd api && pytest", "directory directory"),
        ("source .venv/bin/activate && pytest", "tool virtualenv"),
        ("set -a; . ./.env; set +a; pytest", "variable SHOP_MODE"),
        ("export $(grep -v '^#' .env | xargs) && pytest", "variable SHOP_MODE"),
        ("SHOP_MODE=on sh -c pytest", "variable SHOP_MODE"),
        (&exported, "variable SHOP_MODE"),
    ];
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    repo.write(".env", format!("# Settings\r\nSHOP_MODE={secret}\r\n"));
    afterrun(&repo, &["run", "--", "pytest"], &[]).exits(1);
    for (command, cause) in cases {
        let id = session(&repo, &[command], 0, Some(&[]));
        let run = afterrun(&repo, &["diff", &id, "last", "--json"], &[]);
        assert_eq!(verdict(run.hides(&secret)), ["new_experiment", cause], "{command}");
    }
}

#[test]
fn an_ignored_file_counts_as_it_was_at_the_run() {
    for hooks in [Some(&[][..]), None] {
        let sandbox = Sandbox::new();
        let repo = shop(&sandbox);
        repo.write("api/.env.test", "A=1\n");
        sandbox.write("app/.git/info/exclude", ".env.test\n");
        session(&repo, &["pytest"], 0, hooks);
        repo.write("api/.env.test", "A=2\n");
        afterrun(&repo, &["run", "--", "pytest"], &[]).exits(1);
        assert_eq!(causes(&repo), json!(["api/.env.test"]));
    }
}

#[test]
fn what_the_project_reads_comes_first_and_no_variable_is_left_to_a_count() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    let names: Vec<_> = (0..12).map(|number| format!("ALPHA_{number}")).collect();
    let mut variables: Vec<_> = names.iter().map(|name| (name.as_str(), "1")).collect();
    variables.extend([("TZ", "Asia/Tokyo"), ("SHOP_MODE", "a"), ("CLAUDECODE", "1"), ("CLAUDE_CODE_NEW_ID", "7")]);
    let id = session(&repo, &["pytest"], 0, Some(&variables));
    afterrun(&repo, &["run", "--", "pytest"], &[]).exits(1);
    let found = diff(&repo, &id);
    assert_eq!((found[1].as_str(), found[2].as_str(), found.len()), ("variable SHOP_MODE", "variable TZ", 15));
    afterrun(&repo, &["diff", &id], &[]).shows("ALPHA_9").hides("CLAUDECODE");
    afterrun(&repo, &[], &[]).shows("also different: TZ, 12 other things");
}

#[test]
fn what_a_client_sets_anew_leaves_two_tries_a_replay() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    let attempt = |mark: &str, zone| {
        let path = outside(&repo, &format!("home/.codex/tmp/arg0-linux/codex-arg0{mark}"));
        let path = [path, self::path(&repo)].join(if cfg!(windows) { ";" } else { ":" });
        let variables = [("CLAUDE_ENV_FILE", mark), ("GEMINI_PLANS_DIR", mark), ("PATH", &path), ("TZ", zone)];
        session(&repo, &["pytest"], 0, Some(&variables))
    };
    let first = attempt("one", "UTC");
    let compared = |other: String| verdict(&afterrun(&repo, &["diff", &first, &other, "--json"], &[]));
    assert_eq!(compared(attempt("two", "UTC")), ["replay"]);
    assert_eq!(compared(attempt("three", "Asia/Tokyo")), ["new_experiment", "variable TZ"]);
}

#[test]
fn a_variable_with_a_clients_prefix_counts_if_the_project_reads_it() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    repo.commit("api/chat.py", "MODEL = os.environ['CLAUDE_MODEL']\n");
    let attempt = |model, id| session(&repo, &["pytest"], 0, Some(&[("CLAUDE_MODEL", model), ("CLAUDE_NEW_ID", id)]));
    let first = attempt("small", "1");
    let compared = |other: String| verdict(&afterrun(&repo, &["diff", &first, &other, "--json"], &[]));
    assert_eq!(compared(attempt("small", "2")), ["replay"]);
    assert_eq!(compared(attempt("large", "3")), ["new_experiment", "variable CLAUDE_MODEL"]);
}

#[test]
fn prose_is_other_code_for_a_check_that_reads_it() {
    for (check, disagreements) in [(&["prettier", "--check", "."][..], 0), (&["pytest"], 1)] {
        let sandbox = Sandbox::new();
        let repo = shop(&sandbox);
        write_program(&repo, "../bin/prettier", "echo '[warn] README.md'; exit 1");
        session(&repo, &[&check.join(" ")], 0, Some(&[]));
        repo.write("README.md", "*  Badly   formatted\n");
        afterrun(&repo, &[&["run", "--"], check].concat(), &[]).exits(1);
        assert_eq!(causes(&repo).as_array().unwrap().len(), disagreements, "{check:?}");
    }
}

#[test]
fn a_linter_that_passes_once_the_agent_has_formatted_is_no_disagreement() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    write_program(&repo, "../bin/ruff", "echo 'All checks passed!'");
    repo.write("src/app.py", "tidy = True\n");
    let mut transcript = Transcript::new(&repo.path);
    transcript.clock = Timestamp::now() - SignedDuration::from_secs(3);
    let transcript = transcript.shell("ruff check .", "src/app.py:1:89: E501 Line too long\nFound 1 error.", 1);
    transcript.shell("ruff format .", "1 file reformatted", 0).save(&sandbox);
    afterrun(&repo, &["run", "--", "ruff", "check", "."], &[]).exits(0);
    assert_eq!(causes(&repo), json!([]));
}

#[test]
fn a_check_of_other_files_or_targets_is_no_disagreement() {
    let cases = [("mypy src", "mypy api", 0), ("make test", "make test lint", 0), ("pytest", "pytest tests", 1)];
    for (agents, users, disagreements) in cases {
        let sandbox = Sandbox::new();
        let repo = shop(&sandbox);
        ["../bin/mypy", "../bin/make"].iter().for_each(|program| write_program(&repo, program, "exit 1"));
        session(&repo, &[agents], 0, Some(&[]));
        afterrun(&repo, &Vec::from_iter(["run", "--"].into_iter().chain(users.split(' '))), &[]).exits(1);
        assert_eq!(causes(&repo).as_array().unwrap().len(), disagreements, "{users}");
    }
}
