//! `afterrun hooks install`, `uninstall` and `status`.

use clap::builder::PossibleValuesParser;

use super::console::{Consent, Console, Decision, ReportOptions};
use crate::agents::hooks::protocols;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::exposure::Fix;
use crate::git::root_around;
use crate::hooks::{HooksStatus, Installation};
use crate::report::Outcome;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: HooksAction,
}

#[derive(clap::Subcommand)]
enum HooksAction {
    /// Add afterrun's hooks after your own
    Install(HooksArgs),
    /// Take them out again
    Uninstall(HooksArgs),
    /// What is installed, when each hook last ran, and its last error
    Status(HooksArgs),
}

#[derive(clap::Args)]
struct HooksArgs {
    /// Only this agent [default: each that is found here]
    #[arg(long, value_name = "A", value_delimiter = ',', value_parser = PossibleValuesParser::new(protocols().map(|(agent, _)| agent.id)))]
    agent: Vec<String>,
    /// In this project's settings, not the user's
    #[arg(long)]
    project: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &Console) -> Result<Outcome> {
    let (HooksAction::Install(choice) | HooksAction::Uninstall(choice) | HooksAction::Status(choice)) = &args.action;
    let root = root_around(host.cwd());
    let mut clients: Vec<_> = protocols()
        .filter(|(agent, _)| choice.agent.is_empty() || choice.agent.iter().any(|id| id == agent.id))
        .collect();
    match args.action {
        HooksAction::Status(_) => return console.report(&HooksStatus::of(host, &clients, root), choice.report),
        HooksAction::Install(_) if choice.agent.is_empty() => {
            clients.retain(|(_, protocol)| protocol.is_found(host));
        }
        _ => {}
    }
    if clients.is_empty() {
        return Err(Error::new("no agent that takes hooks was found here", "name one with --agent"));
    }
    let outside = || Error::new("this folder is in no git repository", "run it in the project, or leave out --project");
    let project = choice.project.then(|| root.ok_or_else(outside)).transpose()?;
    let mut installation =
        Installation::plan(host, &clients, project, matches!(args.action, HooksAction::Uninstall(_)))?;
    if matches!(args.action, HooksAction::Install(_)) && choice.agent.is_empty() {
        installation = installation.naming_the_rest(host);
    }
    if installation.has_work() {
        if let Decision::Stop(outcome) = console.confirm_unless_yes(&installation, choice.consent, choice.report)? {
            return Ok(outcome);
        }
        installation = installation.carry_out(host, &Fix::edits_in_force(host))?;
    }
    console.report(&installation, choice.report)
}
