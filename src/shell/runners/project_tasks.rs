//! The commands that the settings name as a project's tests, build or lint.

use super::{Invocation, Purpose};

/// The commands under `[tasks]` in the settings, each with what it checks.
#[derive(Debug, Clone, Default)]
pub struct ProjectTasks(pub Vec<(Purpose, String)>);

impl ProjectTasks {
    /// The longest of them with which `argv` begins. The words after it narrow it.
    pub(super) fn identify(&self, argv: &[String]) -> Option<Invocation> {
        let plain = |word: &str| word.trim_start_matches("./").to_owned();
        let length = |command: &str| command.split_whitespace().count();
        let fits = |command: &str| {
            command.split_whitespace().map(plain).eq(argv.iter().take(length(command)).map(|word| plain(word)))
        };
        let commands = self.0.iter().map(|(_, command)| command);
        let command = commands.filter(|command| fits(command)).max_by_key(|command| length(command))?;
        Some(Invocation {
            tool: plain(command),
            purposes: self.0.iter().filter(|(_, other)| other == command).map(|(purpose, _)| *purpose).collect(),
            is_task: true,
            selection: argv[length(command)..].iter().filter(|word| !word.starts_with('-')).cloned().collect(),
            ..Invocation::default()
        })
    }
}
