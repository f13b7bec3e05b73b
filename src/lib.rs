//! Tells you what an AI coding agent really left behind.
//!
//! The supported interface is the command line and its JSON. This library only offers the entry point.

mod activity;
mod agents;
mod base;
mod cache;
mod claims;
mod cli;
mod detect;
mod exposure;
mod fleet;
mod formats;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod hooks;
mod inbox;
mod probe;
mod receipts;
mod report;
mod rescue;
mod review;
mod rewind;
#[cfg(test)]
mod schemas;
mod secrets;
mod sessions;
mod settings;
mod shell;
mod work;

/// Runs the command line of the current process and returns its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
