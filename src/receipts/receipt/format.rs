//! The receipt as it is stored and shared. Users keep these files: add fields with defaults, and change none.
//!
//! Paths are relative to the repository's root, with `/`, unless a field says otherwise. No field holds a secret's
//! value or a file's content. Maps and sets keep the file sorted.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::observed::{Observed, Unknown};
use crate::base::quote::Shell;
use crate::git::{BlobVersion, is_object_id};

pub const SCHEMA: &str = "afterrun/receipt/v1";

/// The result of a probe. One that failed is unknown, never absent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Fact<T> {
    Known(T),
    /// With the reason.
    Unknown(String),
}

/// A record of the code, inputs and machine at one moment. For a run, everything outside `run` is the state in which
/// the command began.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Receipt {
    pub schema: String,
    pub afterrun_version: String,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub taken_at: Option<Timestamp>,
    /// Names the key behind every `digest`. Digests under different keys cannot be compared.
    pub key_id: String,
    /// Where it was taken. Empty at the root.
    pub directory: Fact<String>,
    /// `Known(None)` outside a repository.
    pub git: Fact<Option<GitState>>,
    pub inputs: Fact<Inputs>,
    pub runner: Fact<Runner>,
    pub environment: Fact<BTreeMap<String, VariableValue>>,
    /// By path; those in the home folder begin with `~/`.
    pub secret_files: Fact<BTreeMap<String, SecretFile>>,
    pub prompt: Option<Prompt>,
    pub session: Option<SessionTrace>,
    pub run: Option<RunRecord>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct GitState {
    /// Missing before the first commit.
    pub commit: Option<String>,
    pub subject: Option<String>,
    /// Missing when HEAD is detached.
    pub branch: Option<String>,
    pub upstream: Option<String>,
    /// URLs by name, without credentials.
    pub remotes: BTreeMap<String, String>,
    /// `shipped`, `at_risk` or `unknown`.
    pub work_verdict: Fact<String>,
    pub staged: BTreeMap<String, FileVersion>,
    /// Edits that git was told to overlook included.
    pub modified: BTreeMap<String, FileVersion>,
    pub untracked: BTreeMap<String, FileVersion>,
    /// Newest first.
    pub stashes: Vec<StashEntry>,
    /// Of all that `git add --all` would store. Staging or committing does not change it, and a fresh clone of a commit
    /// with that content has the same.
    pub content_id: Fact<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct FileVersion {
    /// As git writes it. `000000` for a deleted file.
    pub mode: String,
    /// The id that git would give its content. Empty for a deleted file. For an inner repository with changes: its
    /// commit, `+`, and its content id.
    pub hash: Fact<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct StashEntry {
    pub commit: String,
    pub subject: String,
}

/// The files that decide a run although git may not see them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Inputs {
    /// By SHA-256.
    pub lockfiles: BTreeMap<String, Fact<String>>,
    /// Small ignored files, by keyed digest.
    pub ignored: BTreeMap<String, Fact<String>>,
    /// The patterns of `--watch`.
    pub watch: BTreeSet<String>,
    /// What they matched, by keyed digest.
    pub watched: BTreeMap<String, Fact<String>>,
    /// Ignored folders and files that are too large, or known to be generated.
    pub caches: BTreeMap<String, Cache>,
}

/// A folder that is recorded by its size alone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Cache {
    pub files: u64,
    pub bytes: u64,
    /// Counting stopped early, so there are more.
    pub is_partial: bool,
    /// By its name, tools make it again. The others are here for their size.
    pub is_generated: bool,
}

/// The user, machine and tools that a receipt was taken with. Its paths are absolute, with `~` for the home folder and
/// `.` for the repository's root.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Runner {
    pub user: Fact<String>,
    pub uid: Fact<u32>,
    pub gid: Fact<u32>,
    pub host: Fact<String>,
    pub os: String,
    pub os_version: Fact<String>,
    pub architecture: String,
    pub locale: Fact<String>,
    pub time_zone: Fact<String>,
    /// The current folder.
    pub folder: Fact<String>,
    pub shell: Fact<String>,
    pub path: Vec<String>,
    /// Every tool that was looked for. `None` if it is not on PATH.
    pub tools: BTreeMap<String, Option<ToolVersion>>,
    pub virtualenv: Fact<Option<String>>,
    pub import_path: Fact<Vec<String>>,
    /// By the place that holds them, the version of each.
    pub packages: BTreeMap<String, Fact<BTreeMap<String, String>>>,
    /// By key: the identity, credential helpers and `insteadOf`.
    pub git_settings: Fact<BTreeMap<String, Vec<GitSetting>>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ToolVersion {
    /// With links followed.
    pub path: String,
    pub version: Fact<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GitSetting {
    pub value: VariableValue,
    /// The file that it comes from.
    pub origin: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum VariableValue {
    /// Known to be harmless.
    Plain(String),
    /// Keyed, so that a change shows and the value does not.
    Digest(String),
}

/// A file that may hold secrets, described without its values.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SecretFile {
    pub bytes: u64,
    /// In octal.
    pub mode: Option<String>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub modified: Option<Timestamp>,
    /// For a `.env` file: each key, and whether the process has it.
    pub keys: Option<Fact<BTreeMap<String, bool>>>,
}

/// The digest of the prompt that an attempt began with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Prompt {
    /// Of the file, or the first that the user typed: its text as UTF-8 with `\n` line ends, without white space at either end.
    pub sha256: String,
    /// `file` or `session`.
    pub source: String,
}

/// The commands and files of a session, without any payload.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SessionTrace {
    pub agent: String,
    pub id: String,
    pub start_commit: Option<String>,
    /// In order.
    pub commands: Vec<TracedCommand>,
    pub files_read: BTreeSet<String>,
    /// With file tools. Each has a keyed digest of the text put in.
    pub files_written: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct TracedCommand {
    /// The start of its first line, masked.
    pub command: String,
    /// Keyed, of the whole command with the session's folder set aside.
    pub digest: String,
    pub exit_code: Option<i32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RunRecord {
    /// Masked.
    pub argv: Vec<String>,
    /// Keyed, so that a change in a masked argument shows.
    pub argv_digest: String,
    /// Missing if a signal ended it.
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub duration_ms: u64,
    pub output: Fact<OutputDigest>,
    pub tests: Option<TestCounts>,
    pub git_after: Fact<Option<GitState>>,
    pub inputs_after: Fact<Inputs>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct OutputDigest {
    pub bytes: u64,
    /// Of standard output, or of both streams if they went to one place.
    pub sha256: String,
    pub stderr_sha256: Option<String>,
    /// Of both streams, with the order of lines, times, durations, the absolute folder and terminal codes set aside.
    pub steady_sha256: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct TestCounts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl<T> Fact<T> {
    pub fn known(&self) -> Option<&T> {
        self.get().ok()
    }

    /// The value, or why there is none.
    pub fn get(&self) -> Result<&T, &str> {
        match self {
            Self::Known(value) => Ok(value),
            Self::Unknown(reason) => Err(reason),
        }
    }
}

impl<T> Default for Fact<T> {
    fn default() -> Self {
        Self::Unknown("not recorded".to_owned())
    }
}

impl<T> From<Observed<T>> for Fact<T> {
    fn from(observed: Observed<T>) -> Self {
        observed.map_or_else(|Unknown(reason)| Self::Unknown(reason), Self::Known)
    }
}

impl From<BlobVersion> for FileVersion {
    fn from(BlobVersion { mode, id }: BlobVersion) -> Self {
        Self { mode, hash: id.map_or_else(Fact::Unknown, Fact::Known) }
    }
}

impl GitState {
    /// Whether the two are known to have the same content.
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content_id.known().is_some() && self.content_id == other.content_id
    }

    /// Its commit, if that is fit to go into a command. A receipt may be a stranger's.
    pub fn valid_commit(&self) -> Option<&str> {
        self.commit.as_deref().filter(|id| is_object_id(id))
    }

    pub fn is_clean(&self) -> bool {
        self.staged.is_empty() && self.modified.is_empty() && self.untracked.is_empty()
    }

    /// Each uncommitted path, as it is on disk.
    pub fn uncommitted(&self) -> BTreeMap<&str, &FileVersion> {
        let all = self.staged.iter().chain(&self.modified).chain(&self.untracked);
        all.map(|(path, version)| (path.as_str(), version)).collect()
    }
}

impl Receipt {
    pub fn git(&self) -> Option<&GitState> {
        self.git.known()?.as_ref()
    }
}

impl RunRecord {
    pub fn has_passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    pub fn git_after(&self) -> Option<&GitState> {
        self.git_after.known()?.as_ref()
    }

    pub fn command(&self) -> String {
        command_line(&self.argv)
    }

    /// "exit 1, 3 passed, 1 failed, 2 skipped".
    pub fn result(&self) -> String {
        let status = match (self.exit_code, self.signal) {
            (Some(code), _) => format!("exit {code}"),
            (None, Some(signal)) => format!("ended by signal {signal}"),
            (None, None) => "no exit status".to_owned(),
        };
        let Some(TestCounts { passed, failed, skipped }) = self.tests else { return status };
        let others = [(failed, "failed"), (skipped, "skipped")].into_iter().filter(|(number, _)| *number > 0);
        others.fold(format!("{status}, {passed} passed"), |text, (number, label)| format!("{text}, {number} {label}"))
    }
}

/// Quoted for the shell.
pub fn command_line(argv: &[String]) -> String {
    argv.iter().map(|word| Shell::Posix.quote(word)).collect::<Vec<_>>().join(" ")
}
