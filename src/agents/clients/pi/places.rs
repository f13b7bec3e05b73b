//! Where pi keeps what. Long output goes to the system's temp folder, and stays there.

use std::path::PathBuf;

use crate::agents::HistoryKind;
use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS};
use crate::base::host::Host;
use crate::formats::{Parsed, file};

/// The folder above the root, whose name is the one that tells a copy.
static PARENT: Layout = Layout {
    folder: ".pi",
    places: &[
        ("agent/auth.json*", Login),
        ("agent/oauth.json*", Login),
        ("agent/models.json*", Login),
        ("agent/mcp-auth.json*", Login),
        ("agent/sessions/*/*_{session}.jsonl*", History(HistoryKind::Transcript)),
        Layout::THE_REST,
    ],
};

static ROOT: Layout = Layout {
    folder: "",
    places: &[
        ("auth.json*", Login),
        ("oauth.json*", Login),
        ("models.json*", Login),
        ("mcp-auth.json*", Login),
        ("sessions/*/*_{session}.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/*/*_{uuid}", History(HistoryKind::Other)),
        ("sessions/--*--", History(HistoryKind::Other)),
        ("pi-*.log", History(HistoryKind::Log)),
        ("mcp.log*", History(HistoryKind::Log)),
        ("*SYSTEM.md", SETTINGS),
        ("git", EXTENSION),
        ("npm", EXTENSION),
        ("tools", PROGRAM),
        Layout::THE_REST,
    ],
};

/// A folder that the user chose, which may hold anything else.
static SESSIONS: Layout = Layout {
    folder: "",
    places: &[
        ("*Z_{session}.jsonl*", History(HistoryKind::Transcript)),
        ("--*--/*_{session}.jsonl*", History(HistoryKind::Transcript)),
    ],
};

static TEMP: Layout = Layout {
    folder: "",
    places: &[
        ("pi-bash-*.log", History(HistoryKind::ToolOutput)),
        ("pi-codemode-*.txt", History(HistoryKind::ToolOutput)),
        ("pi-mcp-*.txt", History(HistoryKind::ToolOutput)),
        ("pi-powershell-*.log", History(HistoryKind::ToolOutput)),
        ("pi-output-*.log", History(HistoryKind::ToolOutput)),
    ],
};

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let parent = host.home().map(|home| PARENT.at(home.join(".pi")));
    let chosen = chosen_folder(host).map(|folder| SESSIONS.at(folder));
    let others = [parent, chosen, Some(TEMP.at(host.temp_dir()))];
    root(host).map(|root| ROOT.at(root)).into_iter().chain(others.into_iter().flatten()).collect()
}

pub fn session_folders(host: &Host) -> Vec<PathBuf> {
    let usual = root(host).map(|root| root.join("sessions"));
    let chosen = chosen_folder(host).filter(|folder| Some(folder) != usual.as_ref());
    usual.into_iter().chain(chosen).collect()
}

pub fn root(host: &Host) -> Option<PathBuf> {
    variable(host, "PI_CODING_AGENT_DIR").or_else(|| Some(host.home()?.join(".pi/agent")))
}

fn chosen_folder(host: &Host) -> Option<PathBuf> {
    variable(host, "PI_CODING_AGENT_SESSION_DIR").or_else(|| {
        let settings = file::read_small(&root(host)?.join("settings.json")).ok()?;
        expanded(host, &Parsed::whole(std::str::from_utf8(&settings).ok()?)?.root().get("sessionDir").string()?)
    })
}

fn variable(host: &Host, name: &str) -> Option<PathBuf> {
    let from_home = host.var(name)?.to_str().filter(|path| path.starts_with("~/"));
    from_home.map_or_else(|| host.path_var(name), |path| expanded(host, path))
}

fn expanded(host: &Host, path: &str) -> Option<PathBuf> {
    path.strip_prefix("~/").map_or_else(|| Some(host.cwd().join(path)), |below| Some(host.home()?.join(below)))
}
