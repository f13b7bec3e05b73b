//! What survives between two commands.

use serde_json::Value;

use crate::support::{Run, Sandbox};

const PLANT: &str = "eval \"$(\"$0\" canary)\"";
const CHECK: &str = "\"$0\" canary --check --json; exit $?";

fn shell(sandbox: &Sandbox, script: &str) -> Run {
    Run::of(sandbox.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_afterrun")]))
}

fn lost(run: &Run) -> Vec<String> {
    let survived = run.json()["survived"].as_object().unwrap().clone();
    survived.into_iter().filter(|(_, has_survived)| *has_survived == Value::Bool(false)).map(|(name, _)| name).collect()
}

#[test]
#[cfg_attr(windows, ignore = "it evaluates the command in sh")]
fn it_names_what_was_lost() {
    let sandbox = Sandbox::new();
    shell(&sandbox, CHECK).exits(3);
    assert_eq!(lost(shell(&sandbox, &format!("cd home; {PLANT}; {CHECK}")).exits(0)), [""; 0]);
    assert_eq!(lost(shell(&sandbox, CHECK).exits(1)), ["variable", "directory", "shell"]);
    assert_eq!(lost(&shell(&sandbox, &format!("rm -r state; cd home; {CHECK}"))), ["variable", "shell", "disk"]);
    assert_eq!(lost(&shell(&sandbox, &format!("{PLANT}; rm -r state tmp; {CHECK}"))), ["temp_folder", "disk"]);
}

#[test]
fn powershell_gets_code_of_its_own() {
    let sandbox = Sandbox::new();
    let run = Run::of(sandbox.program(&["canary"]).env("SHELL", "pwsh"));
    run.exits(0).shows("$env:AFTERRUN_CANARY_SHELL = $PID").shows("canary | Invoke-Expression").hides("export");
}
