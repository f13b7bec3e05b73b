//! `afterrun review`.

use super::console::{Console, ReportOptions};
use super::session_choice;
use crate::activity::{Activity, Machine};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::git::Repository;
use crate::report::Outcome;
use crate::review::{ReviewReport, ReviewedBranch};
use crate::secrets::Needles;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// A session id, a unique prefix of one, or a transcript file [default: the latest here]
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Review all the sessions that made a branch [default: the current one]
    #[arg(long, value_name = "NAME", conflicts_with = "session")]
    branch: Option<Option<String>>,
    /// Do not consult this machine: judge by the transcript alone
    #[arg(long)]
    transcript_only: bool,
    /// Do not ask any remote
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    let tasks = Settings::of(host)?.tasks;
    let (repository, branch) = match &args.branch {
        Some(name) => {
            let outside = || Error::new("this folder is not in a git repository", "use --branch inside one");
            let repository = Repository::discover(host, host.cwd())?.ok_or_else(outside)?;
            let branch = ReviewedBranch::of(&repository, name.as_deref())?;
            (Some(repository), Some(branch))
        }
        None if args.transcript_only && args.session.is_some() => (None, None),
        None => (Repository::discover(host, host.cwd()).ok().flatten(), None),
    };
    let (sessions, warnings) = match &branch {
        Some(branch) => branch.sessions(host, &mut |bytes| console.redactor.learn(bytes)),
        None => {
            let search = session_choice::read(args.session.as_deref(), host, repository.as_ref(), console)?;
            (Vec::from_iter(search.session), search.warnings)
        }
    };
    let machine = Machine::new(host, repository.as_ref(), args.offline);
    let mut report = ReviewReport::new(&machine, branch.as_ref(), warnings);
    // Another branch's files would make every edit look undone.
    let consults_machine = !args.transcript_only && branch.as_ref().is_none_or(|branch| branch.is_checked_out);
    let machine = consults_machine.then_some(&machine);
    for session in &sessions {
        if let Some(folder) = session.cwd.as_deref().filter(|folder| consults_machine && *folder != host.cwd()) {
            Needles::teach(folder, &mut console.redactor);
        }
        let activity = Activity::of(Some(session), &tasks).following_links(!args.transcript_only);
        report.add(&activity, machine, branch.as_ref());
        if args.report.is_page() {
            report.add_timeline(&activity, machine);
        }
    }
    console.report(&report, args.report)
}
