//! Where Claude Code keeps what. Users put their own scripts and notes at the top of its folder, so what is new there
//! is of an unknown kind. In the client's own folders below, anything is history.

use std::path::{Path, PathBuf};

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS, UNKNOWN};
use crate::agents::live::read_marker;
use crate::agents::{HistoryKind, folders};
use crate::base::host::system::Os;
use crate::base::host::{Host, is_another_users, system};

static ROOT: Layout = Layout {
    folder: ".claude",
    places: &[
        (".credentials.json*", Login),
        (".claude.json*", Login),
        (".config.json*", Login),
        ("backups/.claude.json*", Login),
        ("ide/*.lock", Login),
        ("daemon/*.key", Login),
        ("sessions/*.key", Login),
        ("projects/*/memory/.git", CHECKOUT),
        ("projects/*/memory", History(HistoryKind::Notes)),
        ("projects/*/agent-*.jsonl*", History(HistoryKind::Transcript)),
        ("projects/*/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("projects/*/{session}/tool-results", History(HistoryKind::ToolOutput)),
        ("projects/*/{session}/subagents/*.jsonl", History(HistoryKind::Transcript)),
        ("projects/*/{session}/subagents/*/*/agent-*.jsonl", History(HistoryKind::Transcript)),
        ("projects/*/{session}/*", History(HistoryKind::Other)),
        ("projects/.git", CHECKOUT),
        ("projects", History(HistoryKind::Other)),
        ("file-history/{session}", History(HistoryKind::PreEditCopy)),
        ("file-history", History(HistoryKind::PreEditCopy)),
        ("history.jsonl*", History(HistoryKind::PromptHistory)),
        ("paste-cache", History(HistoryKind::Paste)),
        ("shell-snapshots", History(HistoryKind::ShellSnapshot)),
        ("session-env/{session}", History(HistoryKind::ShellSnapshot)),
        // A link, which may outlive the log that it names.
        ("debug/latest", UNKNOWN),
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
        ("jobs/*/state.json*", History(HistoryKind::Other)),
        ("jobs/*/timeline.jsonl*", History(HistoryKind::Other)),
        ("daemon/roster.json*", History(HistoryKind::Other)),
        ("daemon.log*", History(HistoryKind::Log)),
        ("usage-data", History(HistoryKind::Other)),
        ("__store.db*", History(HistoryKind::Database)),
        ("CLAUDE.*", SETTINGS),
        ("daemon.json", SETTINGS),
        ("output-styles", SETTINGS),
        ("chrome", PROGRAM),
        ("downloads", PROGRAM),
        ("rm-guard", PROGRAM),
        ("agents", EXTENSION),
        ("commands", EXTENSION),
        ("hooks", EXTENSION),
        ("local", PROGRAM),
        ("plugins", EXTENSION),
        ("skills", EXTENSION),
        ("worktrees", CHECKOUT),
        ("*/{uuid}*", UNKNOWN),
        Layout::THE_REST,
    ],
};

/// The file beside the root holds the account, an API key and the MCP servers' tokens.
static HOME: Layout = Layout { folder: "*", places: &[(".claude.json*", Login)] };

/// Beside `tasks` lie the agent's working files. Outside a session's folder lie those of the programs that it ran.
static TEMP: Layout = Layout {
    folder: "claude*",
    places: &[
        ("*/{session}/tasks/*.output", History(HistoryKind::ToolOutput)),
        ("*/tasks/*.output", History(HistoryKind::ToolOutput)),
        ("-*", UNKNOWN),
        ("*--*", UNKNOWN),
        ("*", PROGRAM),
    ],
};

static CACHE: Layout = Layout {
    folder: "claude-cli-nodejs",
    places: &[
        ("*/mcp-logs-*", History(HistoryKind::Log)),
        ("*/errors", History(HistoryKind::Log)),
        ("Cache/*/mcp-logs-*", History(HistoryKind::Log)),
        ("Cache/*/errors", History(HistoryKind::Log)),
        Layout::THE_REST,
    ],
};

/// The desktop app's Cowork gives each task a folder, `ORGANISATION/ACCOUNT/local_ID`, with a root of its own in it.
static COWORK: Layout = Layout {
    folder: "local-agent-mode-sessions",
    places: &[
        ("*/*/local_*/.audit-key", Login),
        ("*/*/local_*/.claude/.c*.json*", Login),
        ("*/*/local_*/.claude/backups", Login),
        ("*/*/local_*/audit.jsonl*", History(HistoryKind::SignedLog)),
        ("*/*/*/local_*/audit.jsonl*", History(HistoryKind::SignedLog)),
        ("*/*/local_*/.claude/projects/*/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("*/*/local_*/.claude/projects/*/{session}/subagents/*.jsonl", History(HistoryKind::Transcript)),
        ("*/*/local_*/.claude/projects/*/{session}/tool-results", History(HistoryKind::ToolOutput)),
        ("*/*/local_*/.claude/projects", History(HistoryKind::Other)),
        ("*/*/local_*/.claude/shell-snapshots", History(HistoryKind::ShellSnapshot)),
        ("*/*/local_*/.claude/debug", History(HistoryKind::Log)),
        ("*/*/local_*.json", History(HistoryKind::Other)),
        ("*/*/local_*/.claude/plugins", EXTENSION),
        ("*/*/local_*/.claude/skills", EXTENSION),
        ("*/*/cowork_plugins", EXTENSION),
        ("*/*/rpm", EXTENSION),
        ("skills-plugin", EXTENSION),
        ("*/*/cowork_settings.json", SETTINGS),
        Layout::THE_REST,
    ],
};

/// The one that holds the settings comes first.
pub fn roots(host: &Host) -> Vec<PathBuf> {
    let mut roots = match host.path_var("CLAUDE_CONFIG_DIR") {
        Some(root) => vec![root],
        // Some 1.0 releases used the second.
        None => host.home().iter().flat_map(|home| [home.join(".claude"), home.join(".config/claude")]).collect(),
    };
    roots.extend(folders::in_xcode(host, "ClaudeAgentConfig"));
    roots
}

pub fn root(host: &Host) -> Option<PathBuf> {
    roots(host).into_iter().next()
}

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let mut stores = ROOT.at_each(roots(host));
    stores.extend(HOME.at_each(host.home()));
    stores.extend(TEMP.at_each(temp_folders(host)));
    stores.extend(CACHE.at_each(folders::cache(host).map(|base| base.join(CACHE.folder))));
    stores.extend(COWORK.at_each(folders::config(host).map(|base| base.join("Claude").join(COWORK.folder))));
    stores
}

/// A background job's folder has only the start of its session's id for a name.
pub fn session_of(path: &Path, holds: HistoryKind) -> Option<String> {
    let job = path.parent()?;
    if holds != HistoryKind::Other || !job.parent()?.ends_with("jobs") {
        return None;
    }
    read_marker(&job.join("state.json"), |state| state.get("sessionId").string())
}

fn temp_folders(host: &Host) -> Vec<PathBuf> {
    let mut bases = vec![host.temp_dir()];
    bases.extend(host.path_var("CLAUDE_CODE_TMPDIR"));
    // There the client passes over the folder that the system gives each user. One below it is a scratch folder.
    if host.os() == Os::Mac && host.temp_dir().starts_with("/var/folders") && host.temp_dir().ends_with("T") {
        bases.push("/tmp".into());
    }
    // It does not go by TMPDIR there.
    if host.os() == Os::Windows {
        bases.extend(host.path_var("TEMP").filter(|temp| *temp != host.temp_dir()));
    }
    bases.iter().flat_map(|base| own_folders_in(base)).collect()
}

/// Anyone can make a folder of our name in a shared place, so its owner counts. Older releases left out the user's id.
fn own_folders_in(base: &Path) -> Vec<PathBuf> {
    let user = system::ourselves().map_or(0, |ourselves| ourselves.user);
    [base.join(format!("claude-{user}")), base.join("claude")].into_iter().filter(|it| !is_another_users(it)).collect()
}
