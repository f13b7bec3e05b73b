//! What a receipt holds, and what it never does.

use serde_json::json;

use super::{outside, read, take, with_env};
use crate::support::{Run, Sandbox, Transcript};

#[test]
fn it_holds_names_and_digests_and_no_secret() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let [password, second_line, in_file] = ["Vq7rTz0p", "Jx8Qm2Lp", "hT5kw2Qz"].map(|half| half.repeat(2));
    repo.git(&["remote", "add", "fork", &format!("https://bot:{password}@git.example.invalid/app.git")]);
    repo.git(&["config", &format!("url.https://{password}@example.invalid/.insteadOf"), "https://example.invalid/"]);
    repo.git(&["config", "credential.helper", &format!("!echo password={password}")]);
    repo.write(".env", format!("DB_PASS={in_file}\nUNSET=1\n{second_line}==\n"));
    let heredoc = format!("cat > notes <<END\n{second_line}\nEND");
    Transcript::new(&repo.path).shell(&heredoc, "", 0).shell("cat src/app.py", "one", 1).save(&sandbox);
    let variables = [("DB_PASS", &*password), ("BLOB", &format!("first\n{second_line}")), ("CI", "true")];
    let run = with_env(&repo, &["receipt", "--offline", "-o", "-"], &variables);
    run.exits(0).hides(&password).hides(&second_line).hides(&in_file).hides("Please fix");
    let receipt = run.json();
    assert_eq!(receipt["environment"]["known"]["CI"], json!({"plain": "true"}));
    assert!(receipt["environment"]["known"]["BLOB"]["digest"].is_string());
    assert_eq!(receipt["secret_files"]["known"][".env"]["keys"]["known"], json!({"DB_PASS": true, "UNSET": false}));
    assert_eq!(receipt["runner"]["known"]["git_settings"]["known"]["user.name"][0]["origin"], "~/.gitconfig");
    assert_eq!(receipt["session"]["commands"][1]["exit_code"], 1);
    assert_eq!(receipt["session"]["files_read"], json!(["src/app.py"]));
    assert_eq!(receipt["prompt"]["source"], "session");
}

#[test]
fn by_default_it_goes_to_the_state_folder_and_leaves_the_repository_clean() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let report = repo.afterrun(&["receipt", "--json"]).json();
    let path = report["saved_to"].as_str().unwrap();
    assert!(path.starts_with(&outside(&repo, "state/afterrun/receipts")));
    assert_eq!(read(path)["git"]["known"]["work_verdict"]["known"], "shipped");
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn it_replaces_a_receipt_and_no_other_file() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    take(&repo, "a.json");
    take(&repo, "a.json");
    repo.afterrun(&["receipt", "-o", "README.md"]).exits(2).shows("is no receipt");
    repo.afterrun(&["run", "-o", "missing/a.json", "--", "touch", "ran"]).exits(2).shows("cannot write");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_anonymous_one_names_no_user_or_host() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    // Only Linux lists its users in a file.
    let receipt = |args| Run::of(sandbox.program(args).current_dir(&repo.path).env("USERNAME", "tester"));
    let named = receipt(&["receipt", "--offline", "-o", "-"]).json();
    let run = receipt(&["receipt", "--anonymous", "-o", "-"]);
    run.hides("Test User").hides("test@example.invalid");
    for field in ["user", "host"] {
        assert!(named["runner"]["known"][field]["known"].is_string());
        assert_eq!(run.json()["runner"]["known"][field], json!({"unknown": "left out"}));
    }
}

#[test]
fn a_tool_that_fails_is_unknown_and_not_absent() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    super::write_program(&repo, "../bin/deno", "exit 1");
    let path = sandbox.path_variable("bin");
    let receipt = with_env(&repo, &["receipt", "-o", "-"], &[("PATH", &path)]).json();
    assert!(receipt["runner"]["known"]["tools"]["deno"]["version"]["unknown"].is_string());
}

/// Users keep receipts, so this file is never regenerated.
#[test]
fn the_first_format_still_opens() {
    let sandbox = Sandbox::new();
    let stored = sandbox.write("v1.json", include_str!("receipt-v1.json"));
    let stored = stored.to_str().unwrap();
    sandbox.afterrun(&["diff", stored, stored]).exits(0).shows("REPLAY").shows("exit 0, 3 passed");
}
