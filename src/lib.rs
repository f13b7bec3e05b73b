//! Tells you what an AI coding agent really left behind.
//!
//! The supported interface is the command line and its JSON. This library only offers the entry point.

mod agents;
mod canary;
mod claims;
mod cli;
mod demo;
mod diff;
mod dotenv;
mod edit;
mod erase;
mod error;
mod exposure;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod hooks;
mod host;
mod key;
mod leaks;
mod main_screen;
mod origin;
mod probe;
mod receipt;
mod record;
mod render;
mod report;
mod rescue;
mod runners;
mod scan;
#[cfg(test)]
mod schemas;
mod scrub;
mod secrets;
mod session;
mod settings;
mod shell;
mod state;
mod store;
mod text;
mod verify;
mod work;

/// Runs the command line of the current process and returns its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
