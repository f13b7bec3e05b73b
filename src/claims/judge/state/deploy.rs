//! "Deployed to staging." Only the transcript can tell: no server is asked.

use super::case::{StateCase, unproven};
use crate::activity::deploys::Deployment;
use crate::activity::steps::Step;
use crate::claims::{Judgement, Verdict};

const STAGES: [&str; 3] = ["prod", "stag", "preview"];

pub fn judge(case: &StateCase, target: Option<&str>) -> Judgement {
    let stage_in = |text: &str| STAGES.into_iter().find(|stage| text.to_lowercase().contains(stage));
    let stage = target.and_then(stage_in);
    let fits = |step: &&Step<Deployment>| {
        stage.zip(stage_in(&step.what.command)).is_none_or(|(claimed, found)| claimed == found)
    };
    match case.activity.deployments().before(case.position).find(fits) {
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
