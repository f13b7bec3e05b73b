//! Where Codex keeps what. Its folder also holds installed programs, skills and checkouts of the user's projects.

use std::path::PathBuf;

use crate::agents::layout::Place::{History, Login, Other};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Holds, folders};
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
        ("sessions/*/*/*/rollout-*{uuid}.json*", History(Holds::Transcript)),
        ("*sessions/rollout-*{uuid}.json*", History(Holds::Transcript)),
        ("archived_sessions/*/*/*/rollout-*{uuid}.json*", History(Holds::Transcript)),
        ("sessions/*/*/*/rollout-{session}.jsonl*", History(Holds::Transcript)),
        ("sessions/.git", Other),
        ("sessions", History(Holds::Transcript)),
        ("archived_sessions", History(Holds::Transcript)),
        ("*.lock", Other),
        ("history.json*", History(Holds::PromptHistory)),
        ("session_index.jsonl*", History(Holds::PromptHistory)),
        ("shell_snapshots/{uuid}*", History(Holds::ShellSnapshot)),
        ("shell_snapshots", History(Holds::ShellSnapshot)),
        ("log", History(Holds::Log)),
        ("*.log", History(Holds::Log)),
        ("memories/.git", Other),
        ("memories", History(Holds::Notes)),
        ("*.sqlite*", History(Holds::Database)),
        ("sqlite", History(Holds::Database)),
        (".*", Other),
        ("*-locks", Other),
        ("packages", Other),
        ("plugins", Other),
        ("prompts", Other),
        ("skills", Other),
        ("tmp", Other),
        ("worktrees", Other),
        ("*/{uuid}*", History(Holds::Other)),
    ],
};

/// The user may have chosen a folder that other programs' databases share, so only the client's own names count.
static DATABASES: Layout = Layout {
    folder: ".codex",
    places: &[
        ("state_*.sqlite*", History(Holds::Database)),
        ("thread_*_*.sqlite*", History(Holds::Database)),
        ("turn_metadata_*.sqlite*", History(Holds::Database)),
        ("logs_*.sqlite*", History(Holds::Database)),
        ("memories_*.sqlite*", History(Holds::Database)),
        ("goals_*.sqlite*", History(Holds::Database)),
        ("queue_*.sqlite*", History(Holds::Database)),
    ],
};

pub const LOGINS: Logins = Logins { tables: &["remote_control_enrollments"], key_prefixes: &[] };

pub fn root(host: &Host) -> Option<PathBuf> {
    folders::in_use(host, "CODEX_HOME", ".codex")
}

pub fn stores(host: &Host) -> Vec<Store> {
    let databases = host.path_var("CODEX_SQLITE_HOME").map(|folder| DATABASES.at(folder));
    root(host).map(|root| ROOT.at(root)).into_iter().chain(databases).collect()
}
