//! The table of runners, task runners and wrappers. The build script makes it from the TOML files beside this one.

use super::{Language, Purpose};

include!(concat!(env!("OUT_DIR"), "/runners.rs"));

type Words = &'static [&'static str];

/// A program, or a subcommand of one, that tests, builds or checks code.
pub struct Runner {
    pub names: Words,
    /// What people call it, besides its names and subcommands.
    pub aliases: Words,
    /// Empty if it needs none.
    pub subcommands: Words,
    /// The start of an argument without which the program is no runner: `--test` for node.
    pub marker: Option<&'static str>,
    /// The main one first.
    pub purposes: &'static [Purpose],
    pub languages: &'static [Language],
    /// Options whose value picks a part of the project.
    pub filters: Words,
    /// Options that pick a part by themselves.
    pub narrowing: Words,
    /// Arguments that make it a dry run or a listing.
    pub dry: Words,
    /// Options with which it builds its tests and runs none.
    pub no_run: Words,
    /// Options with which it checks types and builds nothing.
    pub no_output: Words,
    /// Options that make it rewrite files.
    pub writes: Words,
    /// It rewrites files unless it is given one of these.
    pub checks: Words,
    /// Options with which it exits 0 whatever it finds.
    pub lenient: Words,
    pub always_writes: bool,
    pub always_succeeds: bool,
    /// It may print nothing when all is well.
    pub is_silent: bool,
    /// The project defines what it runs.
    pub is_task: bool,
    /// With no operand it takes only the package in its folder.
    pub is_one_package: bool,
    /// It exits 0 in silence when it finds no tests.
    pub needs_summary: bool,
}

/// A program that runs the tasks that a project defines.
pub struct TaskRunner {
    /// Words that may come before a task's name.
    pub verbs: Words,
    /// Subcommands that are no tasks.
    pub own_commands: Words,
    /// Its arguments that take the next word.
    pub valued: Words,
    pub filters: Words,
    pub narrowing: Words,
    pub dry: Words,
    /// Options whose value names tasks.
    pub task_options: Words,
    /// The starts of options that leave the tests out.
    pub skips_tests: Words,
    pub languages: &'static [Language],
    pub default_task: Option<&'static str>,
    /// Tasks whose meaning it fixes itself.
    pub goals: &'static [(&'static str, &'static [Purpose])],
    /// Each operand is a task. Otherwise the words after the first are that task's arguments.
    pub takes_several: bool,
    /// An operand that is no check names a project.
    pub names_projects: bool,
    /// It starts an installed program where no task has the name.
    pub starts_programs: bool,
    /// It may start a step before the last has ended.
    pub is_parallel: bool,
    /// It always ends with a line of its own when a task fails.
    pub reports_failure: bool,
}

/// A program that prepares an environment and then starts the command that matters.
pub struct Wrapper {
    /// The words that lead up to the command, in order.
    pub verbs: Words,
    pub valued: Words,
    /// How many operands of its own follow the verbs.
    pub own_operands: usize,
}

/// A kind of line in a runner's output.
pub struct LinePattern {
    /// The programs that print it; empty when many do.
    pub tools: Words,
    /// Missing where it speaks of whatever was started.
    pub purpose: Option<Purpose>,
    /// The line must hold one. They spare compiling and trying most patterns.
    pub keywords: Words,
    /// Matched at the start of the line, after colours, indentation and a wrapper's prefix are removed.
    pub pattern: &'static str,
    pub says: Meaning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// The counts of a whole run.
    Totals,
    /// The same, once the next line is joined to it.
    TotalsWithVerdict,
    /// The counts of one piece of a run; another line may report a failure.
    Subtotals,
    Success,
    /// One piece of a run succeeded.
    PartialSuccess,
    Failure,
    /// One test passed.
    OneTest,
    NothingRan,
    UpToDate,
    CutShort,
    Banner,
    Progress,
    Listed,
    NotStarted,
    TaskFailed,
    TaskPassed,
}

/// What a command printed, and what the reader must make of it.
#[cfg(test)]
pub struct Sample {
    pub command: &'static str,
    /// The version that it was recorded from, or what it was composed after.
    pub source: &'static str,
    pub exit: i32,
    pub result: &'static str,
    pub passed: Option<u64>,
    pub failed: Option<u64>,
    /// The output gives no verdict, so that behind a pipe the result is unknown.
    pub needs_status: bool,
    pub output: &'static str,
}

/// A runner or task runner, with its own samples.
#[cfg(test)]
pub struct SampledEntry {
    pub names: Words,
    pub subcommands: Words,
    /// Its rows in `SAMPLES`.
    pub rows: std::ops::Range<usize>,
}
