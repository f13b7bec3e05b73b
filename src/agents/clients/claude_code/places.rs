//! Where Claude Code keeps what. Users put their own scripts and notes at the top of its folder, so that level is open
//! only to what is named after a session; the client's own folders below are open to anything.

use std::path::PathBuf;

use crate::agents::HistoryKind;
use crate::agents::layout::PathRole::{History, Login, Other};
use crate::agents::layout::{ClientFolder, Layout};
use crate::base::host::{Host, is_another_users, system};

static ROOT: Layout = Layout {
    folder: ".claude",
    places: &[
        (".credentials.json*", Login),
        (".claude.json*", Login),
        (".config.json*", Login),
        ("backups/.claude.json*", Login),
        ("ide/*.lock", Login),
        ("projects/*/memory/.git", Other),
        ("projects/*/memory", History(HistoryKind::Notes)),
        ("projects/*/agent-*.jsonl*", History(HistoryKind::Transcript)),
        ("projects/*/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("projects/*/{session}/tool-results", History(HistoryKind::ToolOutput)),
        ("projects/*/{session}/subagents/*.jsonl", History(HistoryKind::Transcript)),
        ("projects/*/{session}/subagents/*/*/agent-*.jsonl", History(HistoryKind::Transcript)),
        ("projects/*/{session}/*", History(HistoryKind::Other)),
        ("projects/.git", Other),
        ("projects", History(HistoryKind::Other)),
        ("file-history/{session}", History(HistoryKind::PreEditCopy)),
        ("file-history", History(HistoryKind::PreEditCopy)),
        ("history.jsonl*", History(HistoryKind::PromptHistory)),
        ("paste-cache", History(HistoryKind::Paste)),
        ("shell-snapshots", History(HistoryKind::ShellSnapshot)),
        ("session-env/{session}", History(HistoryKind::ShellSnapshot)),
        ("debug/{uuid}*", History(HistoryKind::Log)),
        ("debug", History(HistoryKind::Log)),
        ("logs", History(HistoryKind::Log)),
        ("telemetry", History(HistoryKind::Log)),
        ("todos/{uuid}*", History(HistoryKind::Notes)),
        ("todos", History(HistoryKind::Notes)),
        ("tasks/{uuid}", History(HistoryKind::Notes)),
        ("tasks", History(HistoryKind::Notes)),
        ("plans", History(HistoryKind::Notes)),
        ("agent-memory", History(HistoryKind::Notes)),
        ("teams/*/inboxes", History(HistoryKind::Notes)),
        ("usage-data", History(HistoryKind::Other)),
        ("__store.db*", History(HistoryKind::Database)),
        (".*", Other),
        ("agents", Other),
        ("commands", Other),
        ("hooks", Other),
        ("local", Other),
        ("plugins", Other),
        ("skills", Other),
        ("worktrees", Other),
        ("*/{uuid}*", History(HistoryKind::Other)),
    ],
};

/// The file beside the root holds the account, an API key and the MCP servers' tokens.
static HOME: Layout = Layout { folder: "*", places: &[(".claude.json*", Login)] };

/// The scratch folders beside `tasks` hold the agent's working files, which are no history.
static TEMP: Layout = Layout {
    folder: "claude*",
    places: &[
        ("*/{session}/tasks/*.output", History(HistoryKind::ToolOutput)),
        ("*/tasks/*.output", History(HistoryKind::ToolOutput)),
    ],
};

pub fn roots(host: &Host) -> Vec<PathBuf> {
    match host.path_var("CLAUDE_CONFIG_DIR") {
        Some(root) => vec![root],
        // Some 1.0 releases used the second.
        None => host.home().iter().flat_map(|home| [home.join(".claude"), home.join(".config/claude")]).collect(),
    }
}

/// The one that holds the settings.
pub fn root(host: &Host) -> Option<PathBuf> {
    roots(host).into_iter().next()
}

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let roots = roots(host).into_iter().map(|root| ROOT.at(root));
    let temp = temp_folders(host).into_iter().map(|folder| TEMP.at(folder));
    roots.chain(host.home().map(|home| HOME.at(home))).chain(temp).collect()
}

fn temp_folders(host: &Host) -> Vec<PathBuf> {
    let mut bases = vec![host.temp_dir()];
    bases.extend(host.path_var("CLAUDE_CODE_TMPDIR"));
    // There the client passes over the folder that the system gives each user.
    if system::IS_MACOS && host.temp_dir().starts_with("/var/folders") {
        bases.push("/tmp".into());
    }
    bases.iter().flat_map(|base| own_folders_in(base)).collect()
}

/// Anyone can make a folder of our name in a shared place, so its owner counts. Older releases left out the user's id.
fn own_folders_in(base: &std::path::Path) -> Vec<PathBuf> {
    let user = system::ourselves().map_or(0, |ourselves| ourselves.user);
    [base.join(format!("claude-{user}")), base.join("claude")].into_iter().filter(|it| !is_another_users(it)).collect()
}
