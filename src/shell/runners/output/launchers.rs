//! What shells and task runners print about the commands that they start.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{MAX_LINE, compile, without_prefix};
use crate::base::text::is_listed;
use crate::shell;
use crate::shell::runners::purposes_of;

/// The line which says that the runner could not be started.
pub fn never_started(output: &str) -> Option<&str> {
    static SIGNS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        compile(concat!(
            r".*(command not found|\d: \S+ not found$|is not recognized as|Missing script|No rule to make target '[\w-]+'\.",
            r"|no such (sub)?command|Failed to spawn|could not determine executable|: No module named \w+$|task .* could not be found",
            r"|does not contain recipe|Cannot connect to the Docker|could not find `Cargo|error: unrecognized arguments|no test specified",
            r"|ERROR: file or directory not found|Could not read package.json|(sh|cd): .*([Nn]o such file|Permission denied))",
        ))
    });
    last_line_matching(output, SIGNS.as_ref()?)
}

/// The line with which a task runner reports that its task failed.
pub fn task_failed(output: &str) -> Option<&str> {
    static SIGNS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        compile(concat!(
            r"g?make(\[\d+\])?: \*\*\* |npm (ERR!|error) (code|Lifecycle|Test failed)|.{0,4}ELIFECYCLE|error Command failed",
            r"|error: ([Rr]ecipe|script) .* (failed|exited)|task: Failed|.*ERROR +(task|run) failed|rake aborted!",
        ))
    });
    last_line_matching(output, SIGNS.as_ref()?)
}

fn last_line_matching<'a>(output: &'a str, pattern: &Regex) -> Option<&'a str> {
    output.lines().rev().take(20).map(str::trim).find(|line| pattern.is_match(line.as_bytes()))
}

/// Lines that may be commands which a task runner printed before it ran them.
pub fn echoed_commands(output: &str) -> impl Iterator<Item = &str> {
    output.lines().take(200).filter(|line| line.len() < MAX_LINE).filter_map(|line| {
        let bare = without_prefix(line);
        // make and just print the command as it is.
        ["> ", "$ ", "+ "].iter().find_map(|mark| bare.strip_prefix(mark)).or_else(|| {
            let program = shell::program_name(line.split(' ').next()?);
            let is_command = is_listed("cargo go uv poetry npx npm pnpm mix bundle python python3", program)
                || !purposes_of(program).is_empty() && !is_listed("test t b c check run build compile", program);
            (is_command && !line.contains([':', ','])).then_some(line)
        })
    })
}

/// Whether a task's script does nothing but `echo` or exit.
pub fn is_placeholder(output: &str) -> bool {
    let does_nothing = |script: &str| {
        let calls = shell::parse(script, None).calls;
        !calls.is_empty() && calls.iter().all(|call| is_listed("echo true exit", call.program()))
    };
    // npm first prints "> name@version task".
    let mut scripts = echoed_commands(output).filter(|line| !line.contains('@')).peekable();
    scripts.peek().is_some() && scripts.all(does_nothing)
}
