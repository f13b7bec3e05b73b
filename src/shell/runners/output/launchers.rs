//! What shells and task runners print about the commands that they start.

use super::{MAX_LINE, Reported, read_lines, without_prefix};
use crate::shell;
use crate::shell::runners::table::{Runner, TaskRunner, Wrapper};

/// A launcher gives up within this many lines of the end.
const LAST_LINES: usize = 20;
/// No more commands are read from one task's output.
const MAX_ECHOED: usize = 60;

/// A line that may be a command which a task runner printed before it ran it.
pub struct EchoedCommand<'a> {
    /// The number of its line, from 0.
    pub row: usize,
    pub text: &'a str,
    /// It carries the name of its task, as lines do when tasks run side by side.
    pub is_labelled: bool,
    /// No `$` or `>` marks it as a command.
    pub is_bare: bool,
}

/// The line which says that the runner could not be started.
pub fn never_started(output: &str) -> Option<&str> {
    let says_so = |line: &&str| read_lines(line).iter().any(|reading| reading.finding == Reported::NotStarted);
    output.lines().rev().take(LAST_LINES).map(str::trim).find(says_so)
}

pub fn echoed_commands(output: &str) -> impl Iterator<Item = EchoedCommand<'_>> {
    let lines = output.lines().enumerate().filter(|(_, line)| line.len() < MAX_LINE);
    lines.filter_map(|(row, line)| echoed(row, line)).take(MAX_ECHOED)
}

fn echoed(row: usize, line: &str) -> Option<EchoedCommand<'_>> {
    const MARKS: [&str; 3] = ["> ", "$ ", "+ "];
    if MARKS.iter().any(|mark| line.contains(mark)) {
        let bare = without_prefix(line);
        if let Some(text) = MARKS.iter().find_map(|mark| bare.strip_prefix(mark)) {
            // npm first prints "> name@version task".
            let is_banner = text.split(' ').next()?.contains('@');
            return (!is_banner).then_some(EchoedCommand {
                row,
                text,
                is_labelled: bare.len() < line.len(),
                is_bare: false,
            });
        }
    }
    // make and just print the command as it is.
    let program = shell::program_name(line.split(' ').next()?);
    let is_known = Runner::named(program).next().is_some()
        || TaskRunner::named(program).next().is_some()
        || Wrapper::named(program).next().is_some()
        || shell::is_python(program);
    let is_command = is_known && !line.contains([':', ',', '(']) && read_lines(line).is_empty();
    is_command.then_some(EchoedCommand { row, text: line, is_labelled: false, is_bare: true })
}

/// Whether a task's script does nothing but `echo` or exit.
pub fn is_placeholder(output: &str) -> bool {
    let does_nothing = |script: EchoedCommand| {
        let calls = shell::parse(script.text, None).calls;
        !calls.is_empty() && calls.iter().all(|call| matches!(call.program(), "echo" | "true" | "exit"))
    };
    let mut scripts = echoed_commands(output).peekable();
    scripts.peek().is_some() && scripts.all(does_nothing)
}
