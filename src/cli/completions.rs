//! `afterrun completions`.

use super::console::Console;
use crate::base::error::Result;
use crate::report::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut program: clap::Command, console: &Console) -> Result<Outcome> {
    let (mut script, name) = (Vec::new(), program.get_name().to_owned());
    clap_complete::generate(args.shell, &mut program, name, &mut script);
    console.own_text(&String::from_utf8_lossy(&script))?;
    Ok(Outcome::Clean)
}
