//! `afterrun man`: one page, with a section for each command.

use std::io;

use clap::Command;
use clap_mangen::Man;

use super::console::Console;
use super::help::EXIT_STATUSES;
use crate::base::error::{Error, Result};
use crate::report::Outcome;

pub fn run(mut program: Command, console: &Console) -> Result<Outcome> {
    program.build();
    let page = page(&program).map_err(|error| Error::io("write", "the manual page".as_ref(), &error))?;
    console.own_text(&format!("{page}.SH \"EXIT STATUS\"\n{EXIT_STATUSES} run exits as its command did.\n"))?;
    Ok(Outcome::Clean)
}

fn page(program: &Command) -> io::Result<String> {
    let (man, mut heading) = (Man::new(program.clone()), Vec::new());
    man.render_title(&mut heading)?;
    man.render_name_section(&mut heading)?;
    Ok(format!("{}{}{}", String::from_utf8_lossy(&heading), usage(program)?, subcommands(program)?))
}

fn usage(command: &Command) -> io::Result<String> {
    let (man, mut text) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut text)?;
    man.render_description_section(&mut text)?;
    man.render_options_section(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// The three sections of each become one, under its name.
fn subcommands(parent: &Command) -> io::Result<String> {
    let mut text = String::new();
    for command in parent.get_subcommands().filter(|command| command.get_name() != "help") {
        let title = format!(".SH \"{}\"", command.get_bin_name().unwrap_or_default().to_uppercase());
        let sections = usage(command)?;
        text +=
            &sections.replace(".SH SYNOPSIS", &title).replace(".SH DESCRIPTION", ".PP").replace(".SH OPTIONS\n", "");
        text += &subcommands(command)?;
    }
    Ok(text)
}
