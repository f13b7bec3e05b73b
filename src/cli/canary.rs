//! `afterrun canary`.

use super::console::{Console, ReportOptions};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::receipts::canary;
use crate::report::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Say which parts of the marker have survived [default: the latest marker]
    #[arg(long, value_name = "MARKER")]
    check: Option<Option<String>>,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &Console) -> Result<Outcome> {
    if let Some(marker) = &args.check {
        return console.report(&canary::check(host, marker.as_deref())?, args.report);
    }
    let marker = canary::plant(host)?;
    console.own_text(&marker.shell_code())?;
    console.note(&format!("Planted, if run as: {}", canary::planting_command()));
    console.note(&format!("Later, run: afterrun canary --check {marker}"));
    Ok(Outcome::Clean)
}
