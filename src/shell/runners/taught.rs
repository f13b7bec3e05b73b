//! The commands that the settings name as a project's tests, build or lint.

use std::sync::OnceLock;

use super::{Invocation, Purpose};

/// Set once, before anything is identified. Handing them down would take a parameter on every rule about runs.
static TAUGHT: OnceLock<Vec<(Purpose, String)>> = OnceLock::new();

pub fn teach(tasks: &[(Purpose, String)]) {
    TAUGHT.get_or_init(|| tasks.to_vec());
}

/// Words after a taught command narrow it.
pub fn identify(argv: &[String]) -> Option<Invocation> {
    let plain = |word: &str| word.trim_start_matches("./").to_owned();
    let length = |command: &str| command.split_whitespace().count();
    let fits =
        |command: &str| command.split_whitespace().map(plain).eq(argv.iter().take(length(command)).map(|it| plain(it)));
    let tasks = TAUGHT.get()?;
    let command =
        tasks.iter().map(|(_, command)| command).filter(|command| fits(command)).max_by_key(|it| length(it))?;
    Some(Invocation {
        tool: plain(command),
        purposes: tasks.iter().filter(|(_, other)| other == command).map(|(purpose, _)| *purpose).collect(),
        is_task: true,
        selection: argv[length(command)..].iter().filter(|word| !word.starts_with('-')).cloned().collect(),
        ..Invocation::default()
    })
}
