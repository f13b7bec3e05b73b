//! Takes the place of `relay.rs` where there are no pseudo-terminals: the command inherits our standard streams.

use std::io;
use std::process::{Command, ExitStatus};

use super::output::Streams;
use crate::base::observed::Unknown;
use crate::receipts::receipt::PathAliases;

pub fn run(mut command: Command, _: &PathAliases) -> io::Result<(ExitStatus, Streams)> {
    Ok((command.status()?, Err(Unknown("output is not recorded on this system".into()))))
}

pub fn die_of(_signal: i32) {}
