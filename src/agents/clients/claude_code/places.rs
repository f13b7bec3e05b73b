//! Where Claude Code keeps what. Users put their own scripts and notes at the top of its folder, so that level is open
//! only to what is named after a session; the client's own folders below are open to anything.

use std::path::PathBuf;

use crate::agents::Holds;
use crate::agents::layout::Place::{History, Login, Other};
use crate::agents::layout::{Layout, Store};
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
        ("projects/*/memory", History(Holds::Notes)),
        ("projects/*/agent-*.jsonl*", History(Holds::Transcript)),
        ("projects/*/{session}.jsonl*", History(Holds::Transcript)),
        ("projects/*/{session}/tool-results", History(Holds::ToolOutput)),
        ("projects/*/{session}/subagents/*.jsonl", History(Holds::Transcript)),
        ("projects/*/{session}/subagents/*/*/agent-*.jsonl", History(Holds::Transcript)),
        ("projects/*/{session}/*", History(Holds::Other)),
        ("projects/.git", Other),
        ("projects", History(Holds::Other)),
        ("file-history/{session}", History(Holds::PreEditCopy)),
        ("file-history", History(Holds::PreEditCopy)),
        ("history.jsonl*", History(Holds::PromptHistory)),
        ("paste-cache", History(Holds::Paste)),
        ("shell-snapshots", History(Holds::ShellSnapshot)),
        ("session-env/{session}", History(Holds::ShellSnapshot)),
        ("debug/{uuid}*", History(Holds::Log)),
        ("debug", History(Holds::Log)),
        ("logs", History(Holds::Log)),
        ("telemetry", History(Holds::Log)),
        ("todos/{uuid}*", History(Holds::Notes)),
        ("todos", History(Holds::Notes)),
        ("tasks/{uuid}", History(Holds::Notes)),
        ("tasks", History(Holds::Notes)),
        ("plans", History(Holds::Notes)),
        ("agent-memory", History(Holds::Notes)),
        ("teams/*/inboxes", History(Holds::Notes)),
        ("usage-data", History(Holds::Other)),
        ("__store.db*", History(Holds::Database)),
        (".*", Other),
        ("agents", Other),
        ("commands", Other),
        ("hooks", Other),
        ("local", Other),
        ("plugins", Other),
        ("skills", Other),
        ("worktrees", Other),
        ("*/{uuid}*", History(Holds::Other)),
    ],
};

/// The file beside the root holds the account, an API key and the MCP servers' tokens.
static HOME: Layout = Layout { folder: "*", places: &[(".claude.json*", Login)] };

/// The scratch folders beside `tasks` hold the agent's working files, which are no history.
static TEMP: Layout = Layout {
    folder: "claude*",
    places: &[
        ("*/{session}/tasks/*.output", History(Holds::ToolOutput)),
        ("*/tasks/*.output", History(Holds::ToolOutput)),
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

pub fn stores(host: &Host) -> Vec<Store> {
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
