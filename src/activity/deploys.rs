//! The session's calls to deploy tools. `deploys.toml` lists the tools.

use std::sync::LazyLock;

use serde::Deserialize;

use super::steps::{ShellCall, Step, StepResult, Steps, gather};
use crate::agents::session::{Ending, Event};
use crate::base::text::excerpt;
use crate::shell::{self, operands, program_name};

/// Programs for which "deploy" is a task or a script of the project's.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "make", "just", "task", "mise", "npm", "pnpm", "yarn", "bun", "deno", "turbo", "nx", "sh", "bash", "zsh", "pwsh",
    "py", "python", "python3", "node", "tsx", "cap", "fab", "rake", "ansible-playbook",
];
/// Words that make `deploy:check` or `deploy-status.sh` something other than a deploy.
const NOT_DEPLOYS: &[&str] = &[
    "dry", "check", "test", "tests", "status", "logs", "plan", "validate", "verify", "lint", "build", "migrate", "diff",
];
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-n", "--namespace", "--context", "--project", "--profile", "--region", "--config", "-c", "--env", "-e", "--token",
    "--scope", "--cwd", "--filter", "-C", "--prefix", "--kubeconfig",
];
const FAILURES: &[&str] = &["Error: ", "ERROR", "error: ", "Deploy failed", "Deployment failed", "FAILED", "make: ***"];

#[derive(Deserialize)]
struct DeployTools {
    tool: Vec<DeployTool>,
}

#[derive(Deserialize)]
struct DeployTool {
    programs: Vec<String>,
    verbs: Vec<Vec<String>>,
    #[serde(default)]
    done: Vec<String>,
    #[serde(default)]
    failed: Vec<String>,
    #[cfg(test)]
    example: [String; 3],
}

/// A test makes sure that the file parses.
static TOOLS: LazyLock<Vec<DeployTool>> = LazyLock::new(|| {
    toml::from_str::<DeployTools>(include_str!("deploys.toml")).map(|all| all.tool).unwrap_or_default()
});

pub struct Deployment {
    pub command: String,
}

pub fn deployments(events: &[Event]) -> Steps<Deployment> {
    let programs = TOOLS.iter().flat_map(|tool| &tool.programs).map(String::as_str);
    let hints: Vec<_> = programs.chain(["deploy", "compose"]).collect();
    gather(
        events,
        &hints,
        |ran| Vec::from_iter(deployment(ran)),
        |name, tool| {
            let action = name.rsplit("__").next().unwrap_or(name);
            let deploys = action.starts_with("deploy_") || action == "deploy";
            Vec::from_iter(deploys.then(|| (StepResult::of_tool(tool), Deployment { command: tool.name.clone() })))
        },
    )
}

fn deployment(ran: &ShellCall) -> Option<Step<Deployment>> {
    let informs = |arg: &String| ["--dry-run", "--help", "--version"].iter().any(|option| arg.starts_with(option));
    let only_looks =
        ran.call.args().iter().any(informs) || matches!(ran.call.program(), "make" | "sh" | "bash") && ran.has(&["-n"]);
    let is_remote = ran.call.assignments.iter().any(|(name, _)| name == "DOCKER_HOST") || ran.has(&["--context", "-H"]);
    if only_looks || !deploys(ran.argv(), is_remote) {
        return None;
    }
    Some(ran.step(outcome(ran), Deployment { command: excerpt(&ran.call.argv.join(" "), 60) }))
}

/// `is_remote`: it acts on another machine, where starting containers is a deploy.
fn deploys(argv: &[String], is_remote: bool) -> bool {
    let Some((path, args)) = argv.split_first() else { return false };
    // `npx wrangler@4`
    let program = program_name(path).split('@').next().unwrap_or_default();
    let words = operands(args, VALUED);
    if let Some(tool) = TOOLS.iter().find(|tool| tool.programs.iter().any(|name| name == program)) {
        let begins = |verbs: &Vec<String>| words.get(..verbs.len()).is_some_and(|first| first == verbs);
        return tool.verbs.iter().any(|verbs| begins(verbs) && verbs.is_empty() == words.is_empty());
    }
    match program {
        "ssh" => {
            let script = shell::parse(
                operands(args, &["-i", "-p", "-o", "-l"]).get(1..).unwrap_or_default().join(" ").as_str(),
                None,
            );
            script.calls.iter().any(|call| deploys(&call.argv, true))
        }
        "docker" | "docker-compose" => is_remote && words.contains(&"up") || words.starts_with(&["stack", "deploy"]),
        // `pnpm wrangler deploy`
        "pnpm" | "yarn" | "bun" if deploys(shell::after_options(args, VALUED), false) => true,
        _ if LAUNCHERS.contains(&program) => {
            words.iter().take(3).any(|word| is_deploy_script(word)) && !words.contains(&"migrate")
        }
        _ => is_deploy_script(program),
    }
}

fn is_deploy_script(word: &str) -> bool {
    let parts: Vec<_> = program_name(word).split([':', '.', '-', '_']).collect();
    parts.iter().any(|part| matches!(*part, "deploy" | "redeploy"))
        && !parts.iter().any(|part| NOT_DEPLOYS.contains(part))
}

/// A script may run any tool, so the lines of all count. Of a success and a failure, the later decides.
fn outcome(ran: &ShellCall) -> StepResult {
    let failures: Vec<_> =
        TOOLS.iter().flat_map(|tool| &tool.failed).map(String::as_str).chain(FAILURES.iter().copied()).collect();
    let is_done = |line: &str| TOOLS.iter().flat_map(|tool| &tool.done).any(|mark| line.contains(mark));
    let is_failure = |line: &str| failures.iter().any(|mark| line.contains(mark));
    let last_report = ran.command.output.lines().rev().find(|line| is_done(line) || is_failure(line));
    match ran.outcome(&failures) {
        StepResult::Failed(reason) if ran.script_failed() && ran.call.failure_shows => StepResult::Failed(reason),
        _ if last_report.is_some_and(is_done) && ran.command.ending == Ending::Finished => StepResult::Succeeded,
        // The error may be that of a later call, such as a smoke test.
        StepResult::Failed(_) if ran.command.output.lines().any(is_done) => StepResult::Unknown,
        // It only started the deploy.
        StepResult::Succeeded
            if ran.has(&["--detach", "--no-wait", "--async"]) && !ran.call.text.contains("compose") =>
        {
            StepResult::Unknown
        }
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::session::example::session;

    #[test]
    fn each_tool_is_read_by_its_lines() {
        toml::from_str::<DeployTools>(include_str!("deploys.toml")).unwrap();
        for DeployTool { example: [command, works, fails], .. } in TOOLS.iter() {
            let piped = format!("{command} 2>&1 | tail -5");
            let session =
                session().ran(if works.is_empty() { command } else { &piped }, works, 0).ran(&piped, fails, 0);
            let steps = deployments(&session.events).0;
            assert!(matches!(&steps[..], [first, second] if first.succeeded() && second.failed()), "{command}");
        }
    }
}
