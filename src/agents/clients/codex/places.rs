//! Where Codex keeps what. Its folder also holds installed programs, skills and checkouts of the user's projects.

use std::path::PathBuf;

use crate::agents::layout::PathRole::{History, Login, Other};
use crate::agents::layout::{ClientFolder, Layout};
use crate::agents::{HistoryKind, folders};
use crate::base::host::Host;
use crate::formats::sqlite::Logins;

static ROOT: Layout = Layout {
    folder: ".codex",
    places: &[
        ("auth*.json*", Login),
        (".credentials.json*", Login),
        (".env", Login),
        (".sandbox-secrets", Login),
        ("secrets", Login),
        ("sessions/*/*/*/rollout-*{uuid}.json*", History(HistoryKind::Transcript)),
        ("*sessions/rollout-*{uuid}.json*", History(HistoryKind::Transcript)),
        ("archived_sessions/*/*/*/rollout-*{uuid}.json*", History(HistoryKind::Transcript)),
        ("sessions/*/*/*/rollout-{session}.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/.git", Other),
        ("sessions", History(HistoryKind::Transcript)),
        ("archived_sessions", History(HistoryKind::Transcript)),
        ("*.lock", Other),
        ("history.json*", History(HistoryKind::PromptHistory)),
        ("session_index.jsonl*", History(HistoryKind::PromptHistory)),
        ("shell_snapshots/{uuid}*", History(HistoryKind::ShellSnapshot)),
        ("shell_snapshots", History(HistoryKind::ShellSnapshot)),
        ("log", History(HistoryKind::Log)),
        ("*.log", History(HistoryKind::Log)),
        ("memories/.git", Other),
        ("memories", History(HistoryKind::Notes)),
        ("*.sqlite*", History(HistoryKind::Database)),
        ("sqlite", History(HistoryKind::Database)),
        (".*", Other),
        ("*-locks", Other),
        ("packages", Other),
        ("plugins", Other),
        ("prompts", Other),
        ("skills", Other),
        ("tmp", Other),
        ("worktrees", Other),
        ("*/{uuid}*", History(HistoryKind::Other)),
    ],
};

/// The user may have chosen a folder that other programs' databases share, so only the client's own names count.
static DATABASES: Layout = Layout {
    folder: ".codex",
    places: &[
        ("state_*.sqlite*", History(HistoryKind::Database)),
        ("thread_*_*.sqlite*", History(HistoryKind::Database)),
        ("turn_metadata_*.sqlite*", History(HistoryKind::Database)),
        ("logs_*.sqlite*", History(HistoryKind::Database)),
        ("memories_*.sqlite*", History(HistoryKind::Database)),
        ("goals_*.sqlite*", History(HistoryKind::Database)),
        ("queue_*.sqlite*", History(HistoryKind::Database)),
    ],
};

pub const LOGINS: Logins = Logins { tables: &["remote_control_enrollments"], key_prefixes: &[] };

pub fn root(host: &Host) -> Option<PathBuf> {
    folders::in_use(host, "CODEX_HOME", ".codex")
}

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let databases = host.path_var("CODEX_SQLITE_HOME").map(|folder| DATABASES.at(folder));
    root(host).map(|root| ROOT.at(root)).into_iter().chain(databases).collect()
}
