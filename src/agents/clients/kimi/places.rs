//! Where Kimi Code keeps what, and the Kimi CLI that it replaced, whose sessions are only scanned.

use std::path::PathBuf;

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, Layout, PROGRAM, SETTINGS};
use crate::agents::{HistoryKind, folders};
use crate::base::host::Host;

static ROOT: Layout = Layout {
    folder: ".kimi-code",
    places: &[
        ("credentials", Login),
        ("oauth", Login),
        // The settings hold the providers' keys.
        ("config.toml*", Login),
        ("server.token", Login),
        ("server/rc.json*", Login),
        ("sessions/.index-*", History(HistoryKind::Other)),
        ("sessions/*/{session}/agents/*/wire.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/*/{session}/agents/*/tasks/*/output.log*", History(HistoryKind::ToolOutput)),
        ("sessions/*/{session}/agents/*/tool-results", History(HistoryKind::ToolOutput)),
        ("sessions/*/{session}/agents/*/file-history", History(HistoryKind::PreEditCopy)),
        ("sessions/*/{session}/agents/*/plans", History(HistoryKind::Notes)),
        ("sessions/*/{session}/logs", History(HistoryKind::Log)),
        ("sessions/*/{session}/*", History(HistoryKind::Other)),
        // Indexes of the sessions, which the client builds again from them.
        ("cache/query-store", History(HistoryKind::Other)),
        ("search-index", History(HistoryKind::Other)),
        ("server/events", History(HistoryKind::Other)),
        ("user-history", History(HistoryKind::PromptHistory)),
        ("logs", History(HistoryKind::Log)),
        ("*ui.toml", SETTINGS),
        ("updates", PROGRAM),
        Layout::THE_REST,
    ],
};

static EARLIER: Layout = Layout {
    folder: ".kimi",
    places: &[
        ("credentials", Login),
        ("mcp-oauth", Login),
        ("config.*", Login),
        ("sessions/*/{session}/context*.jsonl*", History(HistoryKind::Transcript)),
        ("sessions/*/{session}/*", History(HistoryKind::Other)),
        ("sessions/*/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("imported_sessions", History(HistoryKind::Other)),
        ("user-history", History(HistoryKind::PromptHistory)),
        ("logs", History(HistoryKind::Log)),
        Layout::THE_REST,
    ],
};

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let earlier = EARLIER.at_each(folders::moved_by(host, "KIMI_SHARE_DIR", EARLIER.folder));
    ROOT.at_each(roots(host)).into_iter().chain(earlier).collect()
}

pub fn roots(host: &Host) -> Vec<PathBuf> {
    let mut roots: Vec<_> = folders::moved_by(host, "KIMI_CODE_HOME", ROOT.folder).collect();
    roots.dedup();
    roots
}
