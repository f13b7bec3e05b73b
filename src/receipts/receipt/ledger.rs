//! The latest runs of tests, builds and linters, each with the content that it ran on.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::format::GitState;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::state::{self, State};
use crate::detect::{Redactor, storable};
use crate::shell::runners::{self, ProjectTasks, ResultLine};
use crate::shell::{self, ShellKind};

const MAX_RUNS: usize = 100;
const MAX_SUMMARY_LINES: usize = 200;
/// A longer one carries a file.
const MAX_COMMAND_LENGTH: usize = 2000;
/// With more uncommitted files than this, only the content id is kept.
const MAX_FILES: usize = 200;

/// The stored list of recent commands run through `afterrun run`.
#[derive(Default, Serialize, Deserialize)]
pub struct RunLedger {
    /// Oldest first.
    runs: Vec<RecordedRun>,
}

impl State for RunLedger {
    const FILE: &'static str = "runs.json";
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RecordedRun {
    /// Of its worktree. Masked, like the folder.
    pub root: String,
    pub folder: String,
    /// Masked.
    pub command: String,
    #[serde(default, skip_serializing_if = "ShellKind::is_posix")]
    pub shell: ShellKind,
    pub began: Timestamp,
    pub ended: Timestamp,
    pub exit_code: Option<i32>,
    /// The client said that it failed, and gave no code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub marked_failed: bool,
    /// The lines of its output that report results, masked.
    pub summary: String,
    /// What it ran on.
    pub content: GitState,
    /// Whether `content` lists every uncommitted file.
    pub lists_files: bool,
    /// Where `afterrun run` saved its receipt, masked. A hook saves none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<String>,
}

/// The lines of a run's output that report results.
pub fn summary<'a>(readings: impl IntoIterator<Item = &'a ResultLine>) -> String {
    let lines: Vec<_> = readings.into_iter().map(|reading| reading.line.as_str()).collect();
    // A part of them would give a wrong count.
    if lines.len() > MAX_SUMMARY_LINES { String::new() } else { lines.join("\n") }
}

/// The summary, if the command or its output shows that it tested, built or linted.
pub fn summary_if_check(
    shell: ShellKind,
    command: &str,
    tasks: &ProjectTasks,
    summary: impl FnOnce() -> String,
) -> Option<String> {
    if command.len() > MAX_COMMAND_LENGTH {
        return None;
    }
    let calls = shell::parse_in(shell, command, None).calls;
    // `None` if no call is of a tool that could run one.
    let is_named_check =
        calls.iter().filter_map(|call| runners::identify(call, tasks)).map(|it| !it.purposes.is_empty()).max()?;
    Some(summary()).filter(|summary| is_named_check || !summary.is_empty())
}

impl RunLedger {
    pub fn add(host: &Host, mut run: RecordedRun, redactor: &Redactor) -> Result<()> {
        let has_secret_name =
            run.content.uncommitted().keys().take(MAX_FILES).any(|path| redactor.redact(path) != *path);
        let GitState { commit, content_id, staged, modified, untracked, .. } = run.content;
        run.lists_files = staged.len() + modified.len() + untracked.len() <= MAX_FILES && !has_secret_name;
        run.content = GitState { commit, content_id, ..GitState::default() };
        if run.lists_files {
            run.content = GitState { staged, modified, untracked, ..run.content };
        }
        (run.root, run.folder) = (storable(&run.root).into_owned(), storable(&run.folder).into_owned());
        run.receipt = run.receipt.map(|path| storable(&path).into_owned());
        state::update(host, |ledger: &mut Self| {
            ledger.runs.push(run);
            ledger.runs.drain(..ledger.runs.len().saturating_sub(MAX_RUNS));
            Ok(())
        })
    }

    /// Oldest first.
    pub fn runs_in(self, root: &Path) -> Vec<RecordedRun> {
        let root = root.to_string_lossy();
        let stored = storable(&root);
        let runs = self.runs.into_iter().filter(|run| run.root == stored);
        runs.map(|run| RecordedRun { folder: run.folder.replacen(&*stored, &root, 1), ..run }).collect()
    }
}
