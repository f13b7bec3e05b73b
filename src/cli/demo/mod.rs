//! `afterrun demo`.

mod scene;

use super::console::{Console, ReportOptions};
use super::main_screen;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::report::Outcome;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    let scratch = host.scratch_dir()?;
    let stage = scene::stage(scratch.path())?;
    console.note("An invented session in a scratch repository, checked for real. Nothing of yours is read.");
    console.note_lines(&format!("The agent ended with: \"{}\"\n\n$ afterrun", stage.closing_message), &[]);
    main_screen::run(&main_screen::Args { session: None, offline: false, report: args.report }, &stage.host, console)?;
    // Its findings are about nobody's work.
    Ok(Outcome::Clean)
}
