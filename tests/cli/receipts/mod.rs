//! `receipt`, `run`, `diff`, `verify` and `canary`.

mod canary;
mod content;
mod diff;
mod disagreement;
mod run;
mod taking;
mod verify;

use serde_json::Value;

use crate::support::{Repo, Run};

/// Runs the program in the repository with these variables added.
fn with_env(repo: &Repo, args: &[&str], variables: &[(&str, &str)]) -> Run {
    Run::of(repo.sandbox.program(args).current_dir(&repo.path).envs(variables.iter().copied()))
}

/// The path of a file beside the repositories.
fn outside(repo: &Repo, name: &str) -> String {
    repo.sandbox.path(name).to_str().unwrap().to_owned()
}

#[track_caller]
fn take(repo: &Repo, name: &str) -> String {
    repo.afterrun(&["receipt", "--offline", "-o", &outside(repo, name)]).exits(0);
    outside(repo, name)
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The verdict, then `kind name` of each difference.
fn verdict(run: &Run) -> Vec<String> {
    let report = run.json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let differences = report["differences"].as_array().unwrap().iter();
    let differences = differences.map(|it| format!("{} {}", text(&it["kind"]), text(&it["name"])));
    [text(&report["verdict"])].into_iter().chain(differences).collect()
}

fn write_program(repo: &Repo, path: &str, script: &str) {
    repo.sandbox.install(repo.path.join(path), script);
}
