//! The session's calls to package managers.

use std::path::PathBuf;

use super::steps::{ShellCall, Step, StepResult, Steps, calls};
use crate::agents::session::Event;
use crate::probe::packages::Ecosystem::{self, Go, Node, Php, Python, Ruby, Rust, System};
use crate::probe::packages::normalise;
use crate::shell::{operands, program_name};

/// Each manager, and where it puts packages. `None` is a place that we cannot look in.
const MANAGERS: &[(&[&str], Option<Ecosystem>)] = &[
    (&["pip", "pip3", "uv", "poetry", "pdm", "pipenv", "conda", "mamba", "micromamba", "pixi", "rye"], Some(Python)),
    (&["npm", "pnpm", "yarn", "bun"], Some(Node)),
    (&["cargo"], Some(Rust)),
    (&["go"], Some(Go)),
    (&["bundle"], Some(Ruby)),
    (&["composer"], Some(Php)),
    (&["apt", "apt-get", "brew", "pipx"], Some(System)),
    (&["gem", "dnf", "yum", "apk", "snap", "winget", "choco", "dotnet", "mix", "rustup", "mise", "asdf", "nvm"], None),
];
const VERBS: &[&str] = &["install", "i", "add", "ci", "sync", "get", "require", "deps.get"];
const REMOVING_VERBS: &[&str] = &["uninstall", "remove", "rm"];
const CONTAINERS: &[&str] = &["docker", "docker-compose", "podman", "kubectl", "ssh"];
#[rustfmt::skip]
const SUCCESS_MARKS: &[&str] = &[
    "Successfully installed ", "Requirement already satisfied", "Installed ", "Audited ", "added ", "up to date",
    "Done in ", "Adding ", "go: added ", "Bundle complete!", "Setting up ",
];
#[rustfmt::skip]
const FAILURE_MARKS: &[&str] = &[
    "No matching distribution", "Could not find a version", "Could not install packages",
    "externally-managed-environment", "subprocess-exited-with-error", "Failed to build", "No solution found",
    "npm ERR!", "npm error", "ERR_PNPM", "could not be found in registry", "Unable to locate package",
    "Could not find gem", "No available formula",
];

pub struct Install {
    pub manager: String,
    pub ecosystem: Option<Ecosystem>,
    /// As typed. None of them means the project's dependencies.
    pub packages: Vec<String>,
    pub removes: bool,
    pub folder: Option<PathBuf>,
}

impl Install {
    pub fn names(&self, package: &str) -> bool {
        let wanted = normalise(package);
        self.packages.iter().any(|typed| self.ecosystem.unwrap_or(System).is_called(typed, &wanted))
    }
}

pub fn installs(events: &[Event]) -> Steps<Install> {
    let hints = ["install", "add", "sync", "get", "require", "remove", "npm ", "bun ", "yarn"];
    calls(events, &hints).filter_map(|ran| install(&ran)).collect()
}

fn install(ran: &ShellCall) -> Option<Step<Install>> {
    let manager_of = |word: &str| MANAGERS.iter().find(|(names, _)| names.contains(&program_name(word)));
    let in_container = CONTAINERS.contains(&ran.call.program());
    let is_wrapped = in_container || ran.call.program().starts_with("py");
    let argv = if in_container { &ran.call.argv } else { ran.argv() };
    let start = argv.iter().take(if is_wrapped { usize::MAX } else { 1 }).position(|it| manager_of(it).is_some())?;
    let (manager, args) = argv[start..].split_first()?;
    let valued =
        ["-r", "-e", "-c", "-i", "-C", "--index-url", "--prefix", "--filter", "--features", "--group", "--python"];
    let words = operands(args, &valued);
    let verb = words.iter().take(2).position(|word| VERBS.contains(word) || REMOVING_VERBS.contains(word))?;
    if ran.has(&["--dry-run", "--help"]) || matches!(words[..verb], ["run" | "config" | "exec"]) {
        return None;
    }
    let ecosystem = match manager_of(manager)?.1.filter(|_| !in_container) {
        Some(Rust | Go) if words[verb] == "install" => Some(System),
        Some(_) if ran.has(&["-g", "--global", "--user", "tool", "global"]) => Some(System),
        ecosystem => ecosystem,
    };
    let install = Install {
        manager: program_name(manager).to_owned(),
        ecosystem,
        packages: words[verb + 1..]
            .iter()
            .filter(|word| !word.starts_with('.'))
            .map(|word| (*word).to_owned())
            .collect(),
        removes: REMOVING_VERBS.contains(&words[verb]),
        folder: ran.call.cwd.clone(),
    };
    Some(ran.step(outcome(ran), install))
}

/// In `a || b`, and in a script that tries twice, the last report decides.
fn outcome(ran: &ShellCall) -> StepResult {
    let is_success = |line: &str| SUCCESS_MARKS.iter().any(|mark| line.trim_start().starts_with(mark));
    let is_failure = |line: &str| FAILURE_MARKS.iter().any(|mark| line.contains(mark));
    let last_report = ran.command.output.lines().rev().find(|line| is_success(line) || is_failure(line));
    match ran.outcome(FAILURE_MARKS) {
        StepResult::Failed(reason) if ran.script_failed() && ran.call.failure_shows => StepResult::Failed(reason),
        _ if last_report.is_some_and(is_success) => StepResult::Succeeded,
        outcome => outcome,
    }
}
