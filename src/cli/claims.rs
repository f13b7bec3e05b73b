//! `afterrun claims`.

use std::io::{self, Read};

use super::console::{Console, ReportOptions};
use super::session_choice;
use crate::activity::{Activity, Machine};
use crate::base::encoding;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::claims::ClaimsReport;
use crate::git::Repository;
use crate::report::Outcome;
use crate::settings::Settings;

const MAX_MESSAGE_MIB: u64 = 64;

#[derive(clap::Args)]
pub struct Args {
    /// A session id, a unique prefix of one, or a transcript file [default: the latest here]
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Check this text instead of a session; - reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "session")]
    say: Option<String>,
    /// Do not consult this machine: judge each claim as of the moment it was said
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
    let needs_repository = !args.transcript_only || args.session.is_none() && args.say.is_none();
    // A repository that git refuses leaves the claims about it unproven, each with the reason.
    let repository = needs_repository.then(|| Repository::discover(host, host.cwd()).ok()).flatten().flatten();
    let machine = Machine::new(host, repository.as_ref(), args.offline).naming_other_sessions();
    let machine = (!args.transcript_only).then_some(&machine);
    let report = match args.say.as_deref() {
        Some(text) => {
            let text = if text == "-" { read_standard_input()? } else { text.to_owned() };
            console.redactor.learn(text.as_bytes());
            ClaimsReport::on_text(&text, &tasks, machine)
        }
        None => {
            let search = session_choice::read(args.session.as_deref(), host, repository.as_ref(), console)?;
            let activity = Activity::of(search.session.as_ref(), &tasks).following_links(!args.transcript_only);
            let mut report = ClaimsReport::on_session(&activity, machine, &search.warnings);
            if args.report.is_page() {
                report.add_timeline(&activity);
            }
            report
        }
    };
    console.report(&report, args.report)
}

fn read_standard_input() -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), MAX_MESSAGE_MIB << 20);
    let read = io::stdin().take(limit + 1).read_to_end(&mut bytes);
    let length = read.map_err(|error| Error::io("read", "standard input".as_ref(), &error))?;
    if length as u64 > limit {
        let cause = format!("standard input holds more than {MAX_MESSAGE_MIB} MiB");
        return Err(Error::new(cause, "give the agent's closing message alone, or its transcript with --session"));
    }
    Ok(encoding::decode(&bytes).into_owned())
}
