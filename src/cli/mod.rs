//! The command line: one module a command, each with its `Args` and its `run`.

mod canary;
mod claims;
mod completions;
mod console;
mod demo;
mod diff;
mod done;
mod exposure;
mod fleet;
mod help;
mod hook_call;
mod hooks;
mod inbox;
pub mod main_screen;
mod man;
mod receipt;
mod restore;
mod review;
mod run;
mod save;
mod scrub;
mod search;
mod secrets;
mod session_choice;
mod sessions;
mod verify;
mod work;

use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::console::Console;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::suggest;
use crate::report::Outcome;
use crate::secrets::Needles;

const ERROR_STATUS: u8 = 2;

/// Tells you what an AI coding agent really left behind.
///
/// With no command: is the work in this repository safe, did the latest session here do harm, is what it said true,
/// and did it save a secret?
#[derive(Parser)]
#[command(name = "afterrun", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(flatten)]
    main_screen: main_screen::Args,
    #[command(subcommand)]
    command: Option<CliCommand>,
}

#[derive(Subcommand)]
enum CliCommand {
    /// List the sessions that need you, of every agent and repository
    Inbox(inbox::Args),
    /// Dismiss sessions until something new happens in them
    Done(done::Args),
    /// List what exists only on this machine
    Work(work::Args),
    /// Get it off this machine, as one file or one ref
    Save(save::Args),
    /// Rebuild what was saved, or a session's start, in a new folder
    Restore(restore::Args),
    /// See what the agent did that you should know
    Review(review::Args),
    /// Check each claim of the latest session
    Claims(claims::Args),
    /// List sessions, or show what one really ran
    Sessions(sessions::Args),
    /// Record the state of this repository and machine
    Receipt(receipt::Args),
    /// Run a command, and record what it ran on
    Run(run::Args),
    /// Compare two receipts or sessions
    Diff(diff::Args),
    /// Check a receipt in any clone
    Verify(verify::Args),
    /// See what survives between two commands
    Canary(canary::Args),
    /// Find the keys, and how each got there
    Secrets(secrets::Args),
    /// Erase them, and keep the history
    Scrub(scrub::Args),
    /// See who else can read the history
    Exposure(exposure::Args),
    /// See all of your machines in one picture
    Fleet(fleet::Args),
    /// Have the agents run these checks by themselves
    Hooks(hooks::Args),
    /// See the main screen on an invented session
    Demo(demo::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Print the manual page
    Man,
}

fn program(width: Option<usize>) -> clap::Command {
    help::arranged(Cli::command(), width)
}

pub fn run() -> ExitCode {
    console::hide_panic_messages();
    let args: Vec<_> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    if let Some(call) = args.strip_prefix(&["hooks", "run"].map(String::from)) {
        let _ = std::panic::catch_unwind(|| hook_call::run(call));
        return ExitCode::SUCCESS;
    }
    let status = std::panic::catch_unwind(|| {
        let mut console = Console::default();
        let status = match program(Host::real().ok().and_then(|host| console::width(&host)))
            .try_get_matches()
            .and_then(|matches| Cli::from_arg_matches(&matches))
        {
            Ok(cli) => dispatch(cli, &mut console),
            Err(usage) => explain_usage(&usage, &args, &mut console),
        };
        status.inspect_err(|error| console.error(error)).ok()
    });
    status.ok().flatten().unwrap_or(ERROR_STATUS).into()
}

fn explain_usage(usage: &clap::Error, args: &[String], console: &mut Console) -> Result<u8> {
    if !usage.use_stderr() {
        return console.own_text(&usage.render().ansi().to_string()).map(|()| 0);
    }
    // It quotes the arguments, which may hold a secret.
    let host = Host::real()?;
    *console = Console::for_host(&host);
    if !args.iter().any(|arg| arg == "--no-env") {
        Needles::teach(host.cwd(), &mut console.redactor);
    }
    let quoted = [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand];
    let quoted: Vec<_> = quoted.into_iter().filter_map(|kind| Some(usage.get(kind)?.to_string())).collect();
    console.note_lines(&usage.render().to_string(), &quoted);
    if usage.kind() == ErrorKind::ArgumentConflict && usage.get(ContextKind::InvalidSubcommand).is_some() {
        console.note("Options go after the command, as in `afterrun work --json`.");
    }
    Ok(ERROR_STATUS)
}

fn dispatch(cli: Cli, console: &mut Console) -> Result<u8> {
    let host = Host::real()?;
    *console = Console::for_host(&host);
    suggest::for_user_of(&host);
    let reads_env_files = match &cli.command {
        Some(CliCommand::Secrets(secrets::Args { search, .. }) | CliCommand::Scrub(scrub::Args { search, .. })) => {
            !search.no_env
        }
        // It reads nothing of the user's.
        Some(CliCommand::Demo(_)) => false,
        _ => true,
    };
    if reads_env_files {
        Needles::teach(host.cwd(), &mut console.redactor);
    }
    let Some(command) = cli.command else {
        return main_screen::run(&cli.main_screen, &host, console).map(Outcome::exit_status);
    };
    let outcome = match command {
        CliCommand::Run(args) => return run::run(&args, &host, console),
        CliCommand::Receipt(args) => receipt::run(&args, &host, console),
        CliCommand::Diff(args) => diff::run(&args, &host, console),
        CliCommand::Verify(args) => verify::run(&args, &host, console),
        CliCommand::Canary(args) => canary::run(&args, &host, console),
        CliCommand::Inbox(args) => inbox::run(&args, &host, console),
        CliCommand::Done(args) => done::run(&args, &host, console),
        CliCommand::Work(args) => work::run(&args, &host, console),
        CliCommand::Save(args) => save::run(&args, &host, console),
        CliCommand::Restore(args) => restore::run(&args, &host, console),
        CliCommand::Review(args) => review::run(&args, &host, console),
        CliCommand::Claims(args) => claims::run(&args, &host, console),
        CliCommand::Sessions(args) => sessions::run(&args, &host, console),
        CliCommand::Secrets(args) => secrets::run(&args, &host, console),
        CliCommand::Scrub(args) => scrub::run(&args, &host, console),
        CliCommand::Exposure(args) => exposure::run(&args, &host, console),
        CliCommand::Fleet(args) => fleet::run(&args, &host, console),
        CliCommand::Hooks(args) => hooks::run(&args, &host, console),
        CliCommand::Demo(args) => demo::run(&args, &host, console),
        CliCommand::Completions(args) => completions::run(&args, program(None), console),
        CliCommand::Man => man::run(program(None), console),
    };
    outcome.map(Outcome::exit_status)
}
