//! What a shell command line would do, read without running it.

mod call;
mod cmd;
mod complaints;
mod files;
mod home;
mod kind;
mod nested;
mod powershell;
pub mod runners;
mod status;
mod syntax;
mod variables;
mod walk;
mod windows;
mod words;

use std::path::{Path, PathBuf};

pub use complaints::Complaint;
pub use home::ProjectHome;
pub use kind::{ExitRule, ShellKind};
pub use nested::may_start_windows_shell;
pub use powershell::only_looks as is_looking_cmdlet;
pub use syntax::is_panic_expected;
pub use variables::path_pattern;
pub use words::{after_options, assignment, operands};

/// The calls that a command line would make.
#[derive(Debug, Default)]
pub struct Script {
    /// In the order written, those inside `sh -c`, subshells and loops included.
    pub calls: Vec<Call>,
    /// Some part could not be parsed, so `calls` may be incomplete.
    pub is_opaque: bool,
    /// Some part is for PowerShell or cmd, whose own commands are among `calls` as POSIX ones.
    pub is_translated: bool,
    /// The output shows that a shell never began some of what the text says. Set by [`Script::heed`].
    pub has_skipped_calls: bool,
    shell: ShellKind,
}

/// One simple command.
#[derive(Debug, Default)]
pub struct Call {
    /// Unquoted, and without prefixes such as `env`, `sudo`, `time` and `timeout`. Expansions stay as written.
    pub argv: Vec<String>,
    /// `NAME=value` before the program, or alone.
    pub assignments: Vec<(String, String)>,
    /// After the `cd`s before it, if known.
    pub cwd: Option<PathBuf>,
    /// Files that its output is redirected to, as written.
    pub redirects: Vec<String>,
    /// The text of its here-document.
    pub input: Option<String>,
    /// If the script exits 0, this call ran and succeeded: no pipe, `;` or `||` hides its status.
    pub success_shows: bool,
    /// If the script fails, the status can only be this call's. `cd`, `echo` and their like are taken to succeed.
    pub failure_shows: bool,
    /// How it is joined to the call before it.
    pub link: Link,
    /// Its own words as typed, with prefixes and without redirections.
    pub text: String,
    /// The file that its input is redirected from, as written.
    pub input_file: Option<String>,
    /// Started with `&`, so the script did not wait for it.
    pub in_background: bool,
    /// `set -o pipefail` was in force.
    pub pipefail: bool,
    /// The index of the first call after the subshell that it ran in. What it exports lasts until there.
    pub subshell_end: Option<usize>,
    /// A redirection of its adds to its file.
    pub appends: bool,
    /// The cmdlet, or the command built into cmd, that `argv` stands for.
    pub builtin: Option<String>,
    /// The script's status may be a failure although this call succeeded.
    pub failure_is_doubtful: bool,
    /// It was handed to cmd by a switch that Git Bash takes for a folder.
    pub may_be_skipped: bool,
    /// Where it names the last status, an outer shell has filled in its own.
    pub has_outer_status: bool,
    /// Set by [`Script::heed`].
    pub complaint: Option<Complaint>,
}

/// The operator that joins a call to the one before it.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// It comes first, or after `;` or a new line.
    #[default]
    Sequence,
    /// After `&&` or `then`.
    And,
    /// After `||` or `else`.
    Or,
    Pipe,
}

impl Script {
    /// The calls as a POSIX shell would be given them, one to a line. Nothing is quoted: it is for searching.
    pub fn outline(&self) -> String {
        let mut outline = String::new();
        for call in &self.calls {
            outline.push_str(&call.argv.join(" "));
            for file in &call.redirects {
                outline.extend([if call.appends { " >>" } else { " >" }, file]);
            }
            outline.push('\n');
        }
        outline
    }
}

impl Call {
    /// The program's name without its folder; empty for a bare assignment.
    pub fn program(&self) -> &str {
        self.argv.first().map_or("", |path| program_name(path))
    }

    pub fn args(&self) -> &[String] {
        self.argv.get(1..).unwrap_or_default()
    }

    /// Where a path that it names lies, unless that depends on an expansion.
    pub fn resolve(&self, word: &str) -> Option<PathBuf> {
        files::resolve(self.cwd.as_deref(), word)
    }
}

/// "pytest" for ".venv/bin/pytest" and for "Scripts\pytest.exe".
pub fn program_name(path: &str) -> &str {
    let folder = path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\'));
    let name = &path[folder.map_or(0, |end| end + 1)..];
    match name.as_bytes().last_chunk() {
        Some(b".exe" | b".cmd" | b".bat") => &name[..name.len() - ".exe".len()],
        _ => name,
    }
}

/// Whether a program's name is that of Python, or of its launcher on Windows.
pub fn is_python(program: &str) -> bool {
    program.starts_with("python") || program == "py"
}

/// Reads a command line of a POSIX shell.
pub fn parse(text: &str, cwd: Option<&Path>) -> Script {
    parse_in(ShellKind::Posix, text, cwd)
}

/// Reads a command that stands in prose, where only its wording can tell the shell.
pub fn parse_mentioned(text: &str) -> Script {
    let is_powershell = text.starts_with("& ") || text.contains(".\\") || text.contains("$env:");
    parse_in(if is_powershell { ShellKind::POWERSHELL } else { ShellKind::Posix }, text, None)
}

pub fn parse_in(shell: ShellKind, text: &str, cwd: Option<&Path>) -> Script {
    parse_with_home(shell, text, cwd, None)
}

/// Like [`parse_in`], but a word that reaches the project by way of `~` becomes the path that it stands for.
pub fn parse_with_home(shell: ShellKind, text: &str, cwd: Option<&Path>, home: Option<&ProjectHome>) -> Script {
    walk::script(shell, text, cwd, home)
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod windows_tests;
