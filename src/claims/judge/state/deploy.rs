//! "Deployed to staging." Only the transcript can tell: no server is asked.

use super::case::{StateCase, unproven};
use super::ci;
use crate::activity::deploys::Deployment;
use crate::activity::routes::Errand;
use crate::activity::steps::Step;
use crate::claims::{Evidence, Judgement, Verdict};

/// Words in the name of a CI job that deploys.
const JOBS: &[&str] = &["deploy", "rollout"];
const STAGES: [&str; 3] = ["prod", "stag", "preview"];

pub fn judge(case: &StateCase, target: Option<&str>) -> Judgement {
    let stage_in = |text: &str| STAGES.into_iter().find(|stage| text.to_lowercase().contains(stage));
    let stage = target.and_then(stage_in);
    let fits = |step: &&Step<Deployment>| {
        stage.zip(stage_in(&step.what.command)).is_none_or(|(claimed, found)| claimed == found)
    };
    let mut steps = case.activity.deployments().before(case.position).filter(fits);
    let last = steps.next();
    let is_deploy_job = |name: &str| {
        let name = name.to_lowercase();
        JOBS.iter().any(|word| name.contains(word))
            && stage.zip(stage_in(&name)).is_none_or(|(claimed, found)| claimed == found)
    };
    let by_ci =
        ci::by_reports(case, &is_deploy_job).filter(|(position, _)| last.is_none_or(|last| *position > last.position));
    if let Some((position, judgement)) = by_ci {
        return case.unless_mended(judgement, position, Errand::Deploy);
    }
    let Some(step) = last else {
        return unproven(
            target.map_or("no command deploys".into(), |target| format!("no command deploys to {target}")),
        );
    };
    let (command, at) = (&step.what.command, step.at());
    let judgement = step.judgement(&format!("`{command}`"));
    if step.succeeded() && stage == Some("prod") && is_preview(command) {
        return step.shows(Verdict::Unproven, format!("`{command}`{at} makes a preview without --prod"));
    }
    let turn = case.activity.turn_start(case.position);
    if let Some(edit) =
        case.files().edits.last(case.position).filter(|edit| step.position < turn && edit.position > turn)
    {
        return edit.shows(Verdict::Unproven, format!("no deploy followed the edit of {}{}", edit.what, edit.at()));
    }
    // The claim may be about another service, or about a host that deploys what is pushed.
    let other_worked = steps.any(|other| other.position > turn && other.succeeded() && other.what.command != *command);
    let was_pushed = case.git().pushes.last(case.position).is_some_and(|push| push.is_after(step) && !push.failed());
    if step.failed() && (other_worked || was_pushed) {
        let doubt = if was_pushed { "a push followed, which may deploy" } else { "another deploy succeeded" };
        return Judgement { verdict: Verdict::Unproven, ..judgement }.and(Evidence::transcript(None, doubt));
    }
    case.unless_mended(judgement, step.position, Errand::Deploy)
}

fn is_preview(command: &str) -> bool {
    (command.contains("vercel") || command.contains("netlify")) && !command.contains("prod")
}
