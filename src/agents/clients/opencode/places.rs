//! Where OpenCode keeps what, which is by the XDG rules on every system. Its data folder also holds programs that it
//! installed and checkouts of the user's projects.

use super::FORMAT;
use crate::agents::clients::session_parts::DATA_HOME;
use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, Layout, SETTINGS};
use crate::agents::{HistoryKind, folders};
use crate::base::host::Host;

pub const FOLDER: &str = "opencode";

static DATA: Layout = Layout {
    folder: FOLDER,
    places: &[
        ("auth*.json*", Login),
        ("account.json*", Login),
        ("mcp-auth.json*", Login),
        ("opencode*.db*", History(HistoryKind::Database)),
        ("tool-output", History(HistoryKind::ToolOutput)),
        ("snapshot/*", History(HistoryKind::Snapshots)),
        ("plans", History(HistoryKind::Notes)),
        ("log", History(HistoryKind::Log)),
        // What lets a shared session be changed.
        ("storage/share", Login),
        ("storage/session_share", Login),
        ("storage/session/*/{session}.json", History(HistoryKind::Transcript)),
        ("storage/message/{session}", History(HistoryKind::Transcript)),
        ("storage/part", History(HistoryKind::Transcript)),
        ("storage/session_diff/{session}.json", History(HistoryKind::Other)),
        ("storage/todo/{session}.json", History(HistoryKind::Notes)),
        // Before 0.6, each project had a store of its own.
        ("project/*/storage/session/share", Login),
        ("project/*/storage/session/*/{session}/*", History(HistoryKind::Transcript)),
        ("project/*/storage/session", History(HistoryKind::Other)),
        ("project/*/snapshot*", History(HistoryKind::Snapshots)),
        ("repos", CHECKOUT),
        Layout::THE_REST,
    ],
};

static STATE: Layout = Layout {
    folder: FOLDER,
    places: &[
        ("password", Login),
        ("server.json*", Login),
        ("prompt-history.jsonl*", History(HistoryKind::PromptHistory)),
        ("prompt-stash.jsonl*", History(HistoryKind::PromptHistory)),
        Layout::THE_REST,
    ],
};

/// The settings may hold the providers' keys.
static CONFIG: Layout = Layout { folder: FOLDER, places: &[("opencode.json*", Login), ("*", SETTINGS)] };

/// The database that a variable names, among files that may be anyone's.
static CHOSEN: Layout = Layout { folder: "$OPENCODE_DB", places: &[(Layout::ITSELF, History(HistoryKind::Database))] };

pub fn stores(host: &Host) -> Vec<ClientFolder> {
    let bases =
        [(&DATA, DATA_HOME), (&STATE, ("XDG_STATE_HOME", ".local/state")), (&CONFIG, ("XDG_CONFIG_HOME", ".config"))];
    let folders = bases.into_iter().flat_map(|(layout, (variable, usual))| {
        folders::moved_by(host, variable, usual).map(|base| layout.at(base.join(FOLDER)))
    });
    folders.chain(FORMAT.chosen_database(host).map(|path| CHOSEN.at(path))).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::super::AGENT;
    use crate::agents::conformance::fixture;
    use crate::agents::select::listed_paths;
    use crate::agents::{HistoryFilter, history};

    #[test]
    fn a_database_that_a_variable_names_is_found_without_its_neighbours() {
        let (root, host, _) = fixture(&AGENT);
        let (chosen, neighbour) = (root.path().join("mine.sqlite"), root.path().join("other.db"));
        fs::rename(super::FORMAT.data(&host).unwrap().join("opencode.db"), &chosen).unwrap();
        fs::copy(&chosen, &neighbour).unwrap();
        let host = host.with_var("OPENCODE_DB", &chosen);
        let listed: Vec<_> =
            history(&host, &HistoryFilter::default()).files.into_iter().map(|file| file.path).collect();
        assert!(listed.contains(&chosen) && !listed.contains(&neighbour));
        assert!(listed_paths(&host).contains(&chosen));
    }
}
