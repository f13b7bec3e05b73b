//! Zed's agent, which keeps each thread as a zstd-compressed value in a database.

use crate::agents::layout::Place::History;
use crate::agents::layout::{Layout, Store};
use crate::agents::{Agent, Holds, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent::new("zed", "Zed", stores);

static DATA: Layout = Layout {
    folder: "zed",
    places: &[
        ("threads/threads.db*", History(Holds::Database)),
        ("threads", History(Holds::Other)),
        ("conversations", History(Holds::Transcript)),
    ],
};

fn stores(host: &Host) -> Vec<Store> {
    let flatpak = folders::moved_by(host, "FLATPAK_XDG_DATA_HOME", ".var/app/dev.zed.Zed/data");
    // On macOS, text threads lie with the settings.
    let bases = folders::data(host).chain(flatpak).chain(folders::in_home(host, ".config"));
    DATA.at_each(bases.flat_map(|base| [base.join("zed"), base.join("Zed")]))
}
