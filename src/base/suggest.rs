//! The commands that we suggest, in the language of the shell that the user will paste them into.

use std::sync::OnceLock;

use crate::base::host::system::Os;
use crate::base::host::{self, Host};
use crate::base::quote::Shell;
use crate::base::state;
use crate::base::text::operands;

/// Every report suggests commands, and one process has one user, so these are not handed down.
static USERS_SHELL: OnceLock<Shell> = OnceLock::new();
static PROGRAM: OnceLock<Option<String>> = OnceLock::new();

/// Has all later suggestions written for the shell that started us, and for the way in which it did.
pub fn for_user_of(host: &Host) {
    USERS_SHELL.get_or_init(|| shell_of(host));
    PROGRAM.get_or_init(|| program_off_path(host));
}

/// `command` as the user must type it.
pub fn runnable(command: impl Into<String>) -> String {
    let command = command.into();
    match PROGRAM.get().and_then(Option::as_ref) {
        Some(program) if command.split(' ').next() == Some("afterrun") => command.replacen("afterrun", program, 1),
        _ => command,
    }
}

/// How to start us, for those who have no `afterrun` on PATH: they use npx, or the copy that is kept for the hooks.
fn program_off_path(host: &Host) -> Option<String> {
    let path = host::own_path().ok()?;
    let is_in = |name| path.iter().any(|folder| folder == name);
    if is_in("_npx") || is_in("node_modules") && host.var("npm_command").is_some_and(|command| command == "exec") {
        return Some("npx afterrun".to_owned());
    }
    if !path.starts_with(state::folder(host)?) || host.which("afterrun").is_some() {
        return None;
    }
    let typed = shell().path(&path.to_string_lossy());
    Some(if shell() == Shell::PowerShell { format!("& {typed}") } else { typed })
}

pub fn shell() -> Shell {
    USERS_SHELL.get().copied().unwrap_or(Shell::Posix)
}

fn shell_of(host: &Host) -> Shell {
    let text = |name| host.var(name).unwrap_or_default().to_string_lossy().to_lowercase();
    match text("SHELL").rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".exe") {
        "pwsh" | "powershell" => Shell::PowerShell,
        "cmd" => Shell::Cmd,
        "" if host.os() == Os::Windows && text("MSYSTEM").is_empty() => {
            // cmd sets PROMPT, and PowerShell adds to PATHEXT. If one was started from the other, the usual one wins.
            let is_cmd = !text("PROMPT").is_empty() && !text("PATHEXT").contains(".cpl");
            if is_cmd { Shell::Cmd } else { Shell::PowerShell }
        }
        _ => Shell::Posix,
    }
}

/// Whole commands. Each `typed` is a path as [`Shell::path`] or [`Shell::in_home`] gives it.
impl Shell {
    pub fn path(self, path: &str) -> String {
        // cmd's own commands take a slash for the start of an option.
        if self == Self::Cmd { self.quote(&path.replace('/', "\\")) } else { self.quote(path) }
    }

    /// The path `inside` the home folder, which is not spelled out.
    pub fn in_home(self, inside: &str) -> String {
        match (self, inside) {
            (Self::Posix | Self::PowerShell, "") => "~".into(),
            (Self::Cmd, "") => r#""%USERPROFILE%""#.into(),
            (Self::Posix, _) => format!("~/{}", self.path(inside)),
            (Self::PowerShell, _) => format!("(Join-Path $HOME {})", self.path(inside)),
            (Self::Cmd, _) => {
                let rest = self.path(&format!("/{inside}"));
                // Two quotes side by side would stand for one in the name.
                format!(r#""%USERPROFILE%{}"#, rest.strip_prefix('"').map_or(format!("{rest}\""), str::to_owned))
            }
        }
    }

    /// Runs `command` in a folder, and not at all if that is gone.
    pub fn in_folder(self, typed: &str, command: &str) -> String {
        match self {
            Self::Posix => format!("cd {typed} && {command}"),
            // Windows PowerShell has no `&&`.
            Self::PowerShell => format!("cd -LiteralPath {typed} -ErrorAction Stop; {command}"),
            Self::Cmd => format!("cd /d {typed} && {command}"),
        }
    }

    pub fn remove_file(self, path: &str) -> String {
        self.with_path(["rm", "Remove-Item -LiteralPath", "del"], &self.path(path))
    }

    pub fn remove_folder(self, path: &str) -> String {
        self.with_path(["rm -r", "Remove-Item -Recurse -Force -LiteralPath", "rmdir /s /q"], &self.path(path))
    }

    pub fn show_entry(self, typed: &str) -> String {
        self.with_path(["ls -ld --", "Get-Item -Force -LiteralPath", "dir /a"], typed)
    }

    fn with_path(self, [posix, powershell, cmd]: [&str; 3], typed: &str) -> String {
        let command = match self {
            Self::Posix => posix,
            Self::PowerShell => powershell,
            Self::Cmd => cmd,
        };
        format!("{command} {typed}")
    }

    /// It does not show the value.
    pub fn tell_if_set(self, variable: &str) -> String {
        match self {
            Self::Posix => format!("printenv {} >/dev/null && echo set", operands(&[variable])),
            Self::PowerShell => format!("Test-Path -LiteralPath {}", self.quote(&format!("env:{variable}"))),
            Self::Cmd => format!("if defined {} echo set", self.quote(variable)),
        }
    }

    /// It does not show the lines.
    pub fn count_lines_with(self, word: &str, path: &str) -> String {
        let (quoted, typed) = (self.quote(word), self.path(path));
        match self {
            Self::Posix => format!("grep -cw {}", operands(&[word, path])),
            Self::PowerShell => format!("@(Select-String -SimpleMatch -Pattern {quoted} -LiteralPath {typed}).Count"),
            Self::Cmd => format!(r#"findstr /l /c:{quoted} {typed} | find /c /v """#),
        }
    }

    /// The text of a file as one argument, which cmd cannot give.
    pub fn text_of(self, path: &str) -> Option<String> {
        match self {
            Self::Posix => Some(format!("\"$(cat {})\"", self.path(path))),
            Self::PowerShell => Some(format!("(Get-Content -Raw -Encoding utf8 -LiteralPath {})", self.path(path))),
            Self::Cmd => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shell_is_known_by_what_it_leaves_in_the_environment() {
        let root = tempfile::tempdir().unwrap();
        let cases: [(Os, &[_], Shell); 7] = [
            (Os::Linux, &[("PROMPT", "%~")], Shell::Posix),
            (Os::Mac, &[("SHELL", "/usr/local/bin/pwsh")], Shell::PowerShell),
            (Os::Windows, &[], Shell::PowerShell),
            (Os::Windows, &[("Prompt", "$P$G"), ("PATHEXT", ".EXE")], Shell::Cmd),
            (Os::Windows, &[("PROMPT", "$P$G"), ("PATHEXT", ".EXE;.CPL")], Shell::PowerShell),
            (Os::Windows, &[("MSYSTEM", "MINGW64"), ("PROMPT", "$P$G")], Shell::Posix),
            (Os::Windows, &[("SHELL", r"C:\Git\bin\bash.exe")], Shell::Posix),
        ];
        for (os, variables, expected) in cases {
            let host = Host::isolated(root.path()).with_os(os);
            let host = variables.iter().fold(host, |host, (name, value)| host.with_var(name, value));
            assert_eq!(shell_of(&host), expected, "{variables:?}");
        }
    }

    #[test]
    fn a_command_in_another_folder_is_in_each_shells_own_words() {
        let expected = [
            "cd ~/'my code/a' && x",
            "cd -LiteralPath (Join-Path $HOME 'my code/a') -ErrorAction Stop; x",
            r#"cd /d "%USERPROFILE%\my code\a" && x"#,
        ];
        let typed = [Shell::Posix, Shell::PowerShell, Shell::Cmd].map(|it| it.in_folder(&it.in_home("my code/a"), "x"));
        assert_eq!(typed, expected);
    }
}
