//! Where Continue keeps what. Its `index` holds the projects' code, not what was said about it, and is left alone.

use std::path::PathBuf;

use crate::agents::layout::Place::{History, Login};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Holds, folders};
use crate::base::host::Host;

static ROOT: Layout = Layout {
    folder: ".continue",
    places: &[
        ("auth*.json*", Login),
        ("config.*", Login),
        (".env*", Login),
        ("index/globalContext.json", Login),
        ("sessions/sessions.json*", History(Holds::Other)),
        ("sessions/{session}.json*", History(Holds::Transcript)),
        ("sessions", History(Holds::Other)),
        ("input_history.json*", History(Holds::PromptHistory)),
        ("logs", History(Holds::Log)),
        ("dev_data/*.sqlite*", History(Holds::Database)),
        ("dev_data", History(Holds::Log)),
        (".diffs", History(Holds::PreEditCopy)),
    ],
};

pub fn root(host: &Host) -> Option<PathBuf> {
    folders::in_use(host, "CONTINUE_GLOBAL_DIR", ".continue")
}

pub fn stores(host: &Host) -> Vec<Store> {
    ROOT.at_each(root(host))
}
