//! "Deployed to staging." Only the transcript can tell: no server is asked.

use super::inquiry::{StateCase, unproven};
use super::log::{ShellCall, Step, StepResult, calls};
use crate::base::text::excerpt;
use crate::claims::{Judgement, Verdict};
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
const STAGES: [&str; 3] = ["prod", "stag", "preview"];

pub struct Deployment {
    command: String,
}

pub fn judge(inquiry: &StateCase, target: Option<&str>) -> Judgement {
    let hints: Vec<_> = OTHER_VERBS.iter().map(|(program, _)| *program).chain(["deploy", "vercel"]).collect();
    let all = || calls(inquiry.events(), &hints).filter_map(|ran| deployment(&ran)).collect();
    let stage_in = |text: &str| STAGES.into_iter().find(|stage| text.to_lowercase().contains(stage));
    let stage = target.and_then(stage_in);
    let fits = |step: &&Step<Deployment>| {
        stage.zip(stage_in(&step.what.command)).is_none_or(|(claimed, found)| claimed == found)
    };
    match inquiry.cache.deployments.get_or_init(all).before(inquiry.position).find(fits) {
        Some(step) if step.succeeded() && stage == Some("prod") && is_preview(&step.what.command) => step
            .shows(Verdict::Unproven, format!("`{}`{} makes a preview without --prod", step.what.command, step.at())),
        Some(step) => step.judgement(&format!("`{}`", step.what.command)),
        None => {
            unproven(target.map_or("no command deploys".into(), |target| format!("no command deploys to {target}")))
        }
    }
}

fn is_preview(command: &str) -> bool {
    (command.contains("vercel") || command.contains("netlify")) && !command.contains("prod")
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
