//! Knows the programs that test, build and lint: by their command line, and by what they print.

mod index;
mod language;
mod output;
mod programs;
mod project_tasks;
mod selection;
mod summaries;
mod tasks;
mod wrappers;

use std::borrow::Cow;
use std::path::PathBuf;

pub use language::Language;
pub use output::{
    Reported, ResultLine, Tally, echoed_commands, is_placeholder, never_started, read_output, tallies, task_failed,
};
pub use programs::purposes_of;
pub use project_tasks::ProjectTasks;
pub use tasks::usual_command;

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
    /// The main one first. Empty when only the output can tell, as for `./ci.sh` and git hooks.
    pub purposes: Vec<Purpose>,
    /// Its name is used for different things, as `make check` is, so its output has the last word.
    pub is_ambiguous: bool,
    /// The project defines what it runs.
    pub is_task: bool,
    /// The arguments that narrow it to a part of the project.
    pub selection: Vec<String>,
    /// Where it works, after options such as `make -C`.
    pub folder: Option<PathBuf>,
    /// It formats or fixes files.
    pub rewrites: bool,
    /// It exits 0 whatever it finds.
    pub always_succeeds: bool,
}

/// `None` for a call that cannot be running tests, a build or a linter.
pub fn identify(call: &Call, project: &ProjectTasks) -> Option<Invocation> {
    let argv = wrappers::unwrap(&call.argv);
    let (path, args) = argv.split_first()?;
    let name = program_name(path);
    if programs::only_informs(name, args) {
        return None;
    }
    let named = project.identify(&call.argv).or_else(|| project.identify(&argv));
    let mut invocation = named.or_else(|| programs::identify(name, args)).or_else(|| tasks::identify(path, args))?;
    invocation.folder = selection::folder(&call.argv).map_or_else(|| call.cwd.clone(), |folder| call.resolve(folder));
    Some(invocation)
}

/// The command that a call finally starts: `pytest -q` for `uv run python -m pytest -q`.
pub fn unwrapped(call: &Call) -> Cow<'_, [String]> {
    wrappers::unwrap(&call.argv)
}

#[cfg(test)]
mod tests;
