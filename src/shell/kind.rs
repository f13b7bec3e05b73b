//! Which shell a command line was typed for.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::program_name;
use crate::base::path::windows;
use crate::base::quote::Shell;

const POSIX_SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "fish"];

/// What only one of the shells would be given, the surest first.
const SIGNS: [(ShellKind, &str); 3] = [
    (
        ShellKind::POWERSHELL,
        r#"(^|[;|&({\n])\s*((?-i:[A-Z][a-z]+([A-Z][a-z]+)?-[A-Z][A-Za-z]+\b)|\$[\w:]+\s*=|@['"]\r?\n)|(^|[;\n])\s*& |>\s*\$null"#,
    ),
    (ShellKind::Posix, r"/dev/null|<<|(^|[;&\n])\s*(export \w|source |cd /(mnt/)?[a-z]/|\w+=\S* +\w|fi$|done$)"),
    (
        ShellKind::Cmd,
        r#"(^|&)\s*((cd|del|dir|rd|rmdir|copy|move) +/[a-z]\b|set +"?\w+=|if (not )?(exist|errorlevel) )"#,
    ),
];

/// The language of a command line, and the way in which its exit status comes about. Stored with recorded runs.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShellKind {
    /// sh, bash and their like, Git Bash included.
    #[default]
    Posix,
    PowerShell(ExitRule),
    Cmd,
}

/// What a client reports as the exit status of a PowerShell command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitRule {
    /// Whether the last statement succeeded, as `pwsh -Command` tells.
    LastStatement,
    /// `$LASTEXITCODE`, if any program ran.
    LastProgram,
    /// One of the two. Only what holds under both counts.
    Unknown,
}

impl ShellKind {
    /// PowerShell, under a client of which no more is known.
    pub const POWERSHELL: Self = Self::PowerShell(ExitRule::Unknown);

    /// The shell that has this name or path, when it is handed a command.
    pub fn of_program(path: &str) -> Option<Self> {
        match program_name(&path.to_ascii_lowercase()) {
            "pwsh" | "powershell" => Some(Self::PowerShell(ExitRule::LastStatement)),
            "cmd" => Some(Self::Cmd),
            name => POSIX_SHELLS.contains(&name).then_some(Self::Posix),
        }
    }

    /// The shell of a command whose client does not name it. On Windows the user can choose, so the command's own
    /// wording comes before what is `usual` there.
    pub fn likely(text: &str, folder: Option<&Path>, usual: Self) -> Self {
        static PATTERNS: LazyLock<[Option<Regex>; 3]> = LazyLock::new(|| {
            SIGNS.map(|(_, signs)| RegexBuilder::new(signs).unicode(false).case_insensitive(true).build().ok())
        });
        if !folder.is_some_and(is_on_windows) {
            return Self::Posix;
        }
        // What is in double quotes is a message, or another shell's script.
        let unquoted: String = text.split('"').step_by(2).collect::<Vec<_>>().join("\"");
        let shown =
            PATTERNS.iter().position(|signs| signs.as_ref().is_some_and(|signs| signs.is_match(unquoted.as_bytes())));
        match (shown.map(|index| SIGNS[index].0), usual) {
            (Some(Self::PowerShell(_)), Self::PowerShell(_)) | (None, _) => usual,
            (Some(shown), _) => shown,
        }
    }

    /// The line that runs `command` in `folder`.
    pub fn in_folder(self, folder: &str, command: &str) -> String {
        let language = match self {
            Self::Posix => Shell::Posix,
            Self::PowerShell(_) => Shell::PowerShell,
            Self::Cmd => Shell::Cmd,
        };
        let typed = folder.strip_prefix("~/").map_or_else(|| language.path(folder), |inside| language.in_home(inside));
        language.in_folder(&typed, command)
    }

    pub fn is_posix(&self) -> bool {
        *self == Self::Posix
    }
}

pub fn is_on_windows(folder: &Path) -> bool {
    folder.to_str().is_some_and(|folder| windows::is_absolute(folder) || folder.starts_with("//"))
}
