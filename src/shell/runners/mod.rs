//! Knows the programs that test, build and lint: by their command line, and by what they print.

mod language;
mod output;
mod programs;
mod project_tasks;
mod selection;
mod table;
mod tasks;
mod usual;
mod wrappers;

use std::borrow::Cow;
use std::path::PathBuf;

pub use language::Language;
pub use output::{
    Reported, ResultLine, Tally, echoed_commands, is_placeholder, never_started, read_lines, read_output, tallies,
    without_colours,
};
pub use programs::{languages_of, purposes_of};
pub use project_tasks::ProjectTasks;
#[cfg(test)]
pub use table::{SAMPLES, Sample};
pub use usual::usual_command;

use self::programs::RunnerCall;
use crate::shell::{Call, program_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Test,
    Build,
    Lint,
    Types,
    Format,
    /// A task that stands for several checks, such as `npm run check`, taken as a whole.
    Umbrella,
}

/// The check that a command line asks for, once its wrappers are taken off.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// "pytest", "cargo clippy", or for a task "npm lint".
    pub tool: String,
    /// The main one first. Empty when only the output can tell, as for `./go.sh` and git hooks.
    pub purposes: Vec<Purpose>,
    /// The languages whose source it reads. Empty if that is not known.
    pub languages: Vec<Language>,
    /// Its name is used for different things, as `make check` is, so its output has the last word.
    pub is_ambiguous: bool,
    /// The project defines what it runs.
    pub is_task: bool,
    /// The arguments that narrow it to a part of the project.
    pub selection: Vec<String>,
    /// The names of bundles that cover only a part of the checks, such as `check:links`.
    pub partial_bundles: Vec<String>,
    /// Where it works, after options such as `make -C`.
    pub folder: Option<PathBuf>,
    /// It formats or fixes files.
    pub rewrites: bool,
    /// It exits 0 whatever it finds.
    pub always_succeeds: bool,
    /// It may print nothing when all is well.
    pub is_silent: bool,
    /// It exits 0 in silence when it finds nothing to run.
    pub needs_summary: bool,
    /// It may start a step before the last has ended, or after it has failed.
    pub is_parallel: bool,
    /// It always ends with a line of its own when it fails.
    pub reports_failure: bool,
}

/// `None` for a call that cannot be running tests, a build or a linter.
pub fn identify(call: &Call, project: &ProjectTasks) -> Option<Invocation> {
    let wrappers::Unwrapped { argv, hides_status } = wrappers::unwrap(&call.argv);
    let (path, args) = argv.split_first()?;
    if selection::has_option(args, programs::INFORMING) {
        return None;
    }
    let mut invocation = match project.identify(&call.argv).or_else(|| project.identify(&argv)) {
        Some(named) => named,
        None => match RunnerCall::of(program_name(path), args) {
            Some(runner) => runner.invocation()?,
            None => tasks::identify(path, args)?,
        },
    };
    // A program that is fed a here-document runs that, and no check of the project's.
    if call.input.is_some() && invocation.is_task && call.program() != "git" {
        return None;
    }
    invocation.always_succeeds |= hides_status;
    let wrapper_words = &call.argv[..call.argv.len().saturating_sub(argv.len())];
    invocation.selection.extend(selection::workspace(wrapper_words).cloned());
    if invocation.purposes.contains(&Purpose::Test) {
        let picking = call.assignments.iter().filter(|(name, value)| selection::variable_picks(name, value));
        invocation.selection.extend(picking.map(|(name, value)| format!("{name}={value}")));
    }
    invocation.folder = selection::folder(&call.argv).map_or_else(|| call.cwd.clone(), |folder| call.resolve(folder));
    Some(invocation)
}

/// The command that a call finally starts: `pytest -q` for `uv run python -m pytest -q`.
pub fn unwrapped(call: &Call) -> Cow<'_, [String]> {
    wrappers::unwrap(&call.argv).argv
}

#[cfg(test)]
mod tests;
