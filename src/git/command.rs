//! The one place that builds git commands.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use crate::base::error::Error;
use crate::base::host::{Host, process, system};
use crate::base::observed::Unknown;
use crate::base::path::PathExt;

const NOWHERE: &str = if system::IS_WINDOWS { "NUL" } else { "/dev/null" };

/// The deadline for work that takes as long as its data needs.
pub const UNHURRIED: Duration = Duration::from_hours(6);

/// Set by git for its hooks, or by a user for another repository. They would point us at the wrong data.
const DROPPED_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const VARIABLES: &[(&str, &str)] = &[
    // Otherwise `status` rewrites the index.
    ("GIT_OPTIONAL_LOCKS", "0"),
    // A partial clone would download what it lacks, through the transport that the repository configures. The
    // second covers gits that predate the first.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    // Replacements and grafts could make a local commit look like the ancestor of a pushed one.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", ""),
    // No prompts. An empty GIT_ASKPASS also overrules `core.askPass`.
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    // File names are never patterns.
    ("GIT_LITERAL_PATHSPECS", "1"),
    // We read some of git's messages.
    ("LC_ALL", "C"),
];

const SETTINGS: &[(&str, &str)] = &[
    // Runs a program, and a stale one hides edits.
    ("core.fsmonitor", ""),
    // `post-index-change` runs even for a temporary index.
    ("core.hooksPath", NOWHERE),
    // Would run `gpg.program`.
    ("log.showSignature", "false"),
    // These shortcuts can each hide an edit or a new file.
    ("core.trustctime", "true"),
    ("core.checkStat", "default"),
    ("core.ignoreStat", "false"),
    ("core.untrackedCache", "false"),
    // Otherwise `diff` rewrites the index.
    ("diff.autoRefreshIndex", "false"),
    // Would make hashing a file with mixed line endings fatal.
    ("core.safecrlf", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("color.ui", "false"),
    ("i18n.logOutputEncoding", "UTF-8"),
];

/// A git command, ready to run. Commands that print patches also need `--no-ext-diff --no-textconv`, and those that
/// look at the files `--ignore-submodules=dirty`: no setting switches those programs off.
pub struct Git {
    command: Command,
    /// How many `GIT_CONFIG_KEY_n` variables are taken.
    settings: usize,
    input: Vec<u8>,
    files: process::StdioFiles,
    deadline: Duration,
}

/// The reason why a git command gave no answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitFailure {
    /// Git, or a file that it needs, could not be used.
    Io(String),
    TimedOut(Duration),
    /// `message` is the line of standard error that names the cause.
    Exited {
        code: Option<i32>,
        message: String,
    },
}

impl From<GitFailure> for Unknown {
    fn from(failure: GitFailure) -> Self {
        Self(format!("git failed: {failure}"))
    }
}

impl Git {
    /// A command for a repository that we are making ourselves.
    pub fn in_folder(host: &Host, folder: &Path) -> Result<Self, Error> {
        Ok(Self::new(host, &Self::program(host)?, folder, Duration::from_mins(2)).hardened())
    }

    pub(super) fn program(host: &Host) -> Result<PathBuf, Error> {
        host.which("git").ok_or_else(|| Error::new("git is not on PATH", "install git 2.31 or later"))
    }

    pub(super) fn new(host: &Host, program: &Path, folder: &Path, deadline: Duration) -> Self {
        let mut command = host.command(program);
        command.current_dir(folder).envs(VARIABLES.iter().copied());
        for name in DROPPED_VARIABLES {
            command.env_remove(name);
        }
        // Settings that the user passes the same way stay, and ours follow them.
        let settings = host.var("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse::<u16>().ok());
        // What `git -c` hands to its children would overrule ours.
        command.env_remove("GIT_CONFIG_PARAMETERS");
        Self {
            command,
            settings: settings.map_or(0, usize::from),
            input: Vec::new(),
            files: process::StdioFiles::default(),
            deadline,
        }
    }

    pub(super) fn hardened(self) -> Self {
        SETTINGS.iter().fold(self, |git, (key, value)| git.setting(key, value))
    }

    /// Overrules `core.bare` and `core.worktree`. For no worktree, give the git folder twice.
    pub(super) fn pinned(self, git_dir: &Path, worktree: &Path) -> Self {
        self.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", worktree)
    }

    /// Overrides a setting. Unlike `-c`, this copes with a key that holds `=`.
    pub fn setting(mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        let index = self.settings;
        self.settings += 1;
        self.command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        self.command.env("GIT_CONFIG_COUNT", self.settings.to_string());
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Shortens the time that it is given.
    pub(super) fn within(mut self, deadline: Duration) -> Self {
        self.deadline = self.deadline.min(deadline);
        self
    }

    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    pub fn read_from(mut self, file: File) -> Self {
        self.files.input = Some(file);
        self
    }

    pub fn write_to(mut self, file: File) -> Self {
        self.files.output = Some(file);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    pub fn input_lines(self, lines: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        self.input(lines.into_iter().map(|line| format!("{line}\n")).collect::<String>())
    }

    /// For `--stdin`: the history of `wanted`, less that of `known`.
    pub fn input_range(
        self,
        wanted: impl IntoIterator<Item = impl fmt::Display>,
        known: impl IntoIterator<Item = impl fmt::Display>,
    ) -> Self {
        let wanted = wanted.into_iter().map(|id| id.to_string());
        self.input_lines(wanted.chain(known.into_iter().map(|id| format!("^{id}"))))
    }

    /// Standard output, if git succeeds.
    pub fn bytes(self) -> Result<Vec<u8>, GitFailure> {
        self.output().map(|output| output.stdout)
    }

    pub(super) fn output(self) -> Result<Output, GitFailure> {
        match process::run_with(self.command, &self.input, self.files, self.deadline) {
            Ok(output) if output.status.success() => Ok(output),
            Ok(output) => Err(GitFailure::Exited { code: output.status.code(), message: cause_in(&output.stderr) }),
            Err(process::ProcessFailure::TimedOut) => Err(GitFailure::TimedOut(self.deadline)),
            Err(process::ProcessFailure::Io(error)) => Err(GitFailure::Io(format!("cannot run git: {error}"))),
        }
    }

    /// Standard output without its last line break.
    pub fn text(self) -> Result<String, GitFailure> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').to_owned())
    }

    pub fn lines(self) -> Result<Vec<String>, GitFailure> {
        Ok(self.text()?.lines().map(str::to_owned).collect())
    }

    /// For commands that say "no" with exit status 1, such as `rev-parse --verify --quiet`.
    pub fn optional(self) -> Result<Option<String>, GitFailure> {
        match self.text() {
            Err(GitFailure::Exited { code: Some(1), .. }) => Ok(None),
            other => other.map(Some),
        }
    }
}

/// The first line that is not a mere warning: later ones only report its consequences.
fn cause_in(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let is_aside = |line: &str| ["warning:", "Warning:", "hint:", "**", "@"].iter().any(|word| line.starts_with(word));
    let line = text.lines().map(str::trim).find(|line| !line.is_empty() && !is_aside(line));
    line.unwrap_or("git failed without a message").trim_start_matches("fatal: ").trim_start_matches("error: ").into()
}

impl fmt::Display for GitFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(message) | Self::Exited { message, .. } => formatter.write_str(message),
            Self::TimedOut(deadline) => write!(formatter, "no answer within {} s", deadline.as_secs_f32()),
        }
    }
}

impl From<std::io::Error> for GitFailure {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl From<GitFailure> for Error {
    fn from(failure: GitFailure) -> Self {
        Self::new(format!("git failed: {failure}"), "run `git status` there and fix what it reports")
    }
}

/// The records of `-z` output.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

pub fn path_from(bytes: &[u8]) -> PathBuf {
    system::os_string(bytes).into()
}

/// A path as git has it in the index, in trees and in lists.
pub fn path_bytes(path: &Path) -> Vec<u8> {
    path.slashed().as_os_str().as_encoded_bytes().to_vec()
}

/// A path in git's C-style quotes, for lists in which a line break or a colon would end it.
pub fn quoted(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path_bytes(path).iter().map(escape).collect::<String>())
}
