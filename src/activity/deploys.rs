//! The session's calls to deploy tools.

use super::steps::{ShellCall, Step, StepResult, Steps, calls};
use crate::agents::session::Event;
use crate::base::text::excerpt;
use crate::shell::{operands, program_name};

/// Programs that deploy under another word than "deploy".
const OTHER_VERBS: [(&str, &[&str]); 7] = [
    ("kubectl", &["apply"]),
    ("helm", &["install", "upgrade"]),
    ("terraform", &["apply"]),
    ("tofu", &["apply"]),
    ("pulumi", &["up"]),
    ("railway", &["up"]),
    ("wrangler", &["publish"]),
];
/// Programs for which "deploy" is a task or a subcommand, and not a file or a resource.
#[rustfmt::skip]
const DEPLOYERS: &[&str] = &[
    "make", "just", "task", "mise", "npm", "pnpm", "yarn", "bun", "npx", "bunx", "sh", "bash", "fly", "flyctl",
    "netlify", "vercel", "wrangler", "firebase", "gcloud", "aws", "cdk", "sam", "serverless", "sls", "sst", "kamal",
    "cap", "eb", "supabase", "modal",
];
const FAILURE_MARKS: &[&str] =
    &["Error: ", "ERROR", "error: ", "Deploy failed", "Deployment failed", "FAILED", "make: ***"];
const SUCCESS_MARKS: &[&str] =
    &["Deploy complete", "Deploy is live", "Apply complete!", "STATUS: deployed", "Current Version ID"];

pub struct Deployment {
    pub command: String,
}

pub fn deployments(events: &[Event]) -> Steps<Deployment> {
    let hints: Vec<_> = OTHER_VERBS.iter().map(|(program, _)| *program).chain(["deploy", "vercel"]).collect();
    calls(events, &hints).filter_map(|ran| deployment(&ran)).collect()
}

fn deployment(ran: &ShellCall) -> Option<Step<Deployment>> {
    let (program, words) = (ran.call.program(), operands(ran.call.args(), &["-n", "--namespace", "--context"]));
    let is_deploy = |word: &str| program_name(word).split([':', '.', '-', '_']).next() == Some("deploy");
    let is_task = DEPLOYERS.contains(&program) && words.iter().take(3).any(|word| is_deploy(word));
    // `prisma migrate deploy` changes a database.
    let is_migration = words.contains(&"migrate");
    let has_other_verb = OTHER_VERBS
        .iter()
        .any(|(name, verbs)| *name == program && words.first().is_some_and(|verb| verbs.contains(verb)));
    let is_bare_vercel = matches!((program, &words[..]), ("vercel", []) | ("npx", ["vercel"]));
    let deploys = is_deploy(program) || is_task && !is_migration || has_other_verb || is_bare_vercel;
    let informs = |arg: &String| ["--dry-run", "--help", "--version"].iter().any(|option| arg.starts_with(option));
    let only_looks =
        ran.call.args().iter().any(informs) || matches!(program, "make" | "sh" | "bash") && ran.has(&["-n"]);
    if !deploys || only_looks {
        return None;
    }
    let says_done = SUCCESS_MARKS.iter().any(|mark| ran.command.output.contains(mark));
    let outcome = if says_done && !ran.script_failed() { StepResult::Succeeded } else { ran.outcome(FAILURE_MARKS) };
    Some(ran.step(outcome, Deployment { command: excerpt(&ran.call.argv.join(" "), 60) }))
}
