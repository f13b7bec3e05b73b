//! Zed's agent, which keeps each thread as a zstd-compressed value in a database.

use crate::agents::layout::PathRole::History;
use crate::agents::layout::{CHECKOUT, ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    history_references: Some(&HistoryReferences::named(&[r"\bzed\W{1,6}(threads\W{1,6}threads\.db|conversations)"])),
    ..Agent::new("zed", "Zed", stores)
};

static DATA: Layout = Layout {
    folder: "zed",
    places: &[
        ("threads/threads.db*", History(HistoryKind::Database)),
        ("threads", History(HistoryKind::Other)),
        ("conversations", History(HistoryKind::Transcript)),
        ("settings_*", SETTINGS),
        ("tasks.json", SETTINGS),
        ("debug.json", SETTINGS),
        ("snippets", SETTINGS),
        ("remote_extensions", EXTENSION),
        ("debug_adapters", PROGRAM),
        ("external_agents", PROGRAM),
        ("languages", PROGRAM),
        ("node", PROGRAM),
        ("prettier", PROGRAM),
        ("remote_servers", PROGRAM),
        ("embeddings", CHECKOUT),
        Layout::THE_REST,
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    let flatpak = folders::moved_by(host, "FLATPAK_XDG_DATA_HOME", ".var/app/dev.zed.Zed/data");
    // On macOS, text threads lie with the settings.
    let bases = folders::data(host).chain(flatpak).chain(folders::in_home(host, ".config"));
    DATA.at_each(bases.flat_map(|base| [base.join("zed"), base.join("Zed")]))
}
