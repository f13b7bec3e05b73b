//! Where Cline keeps what. Its folder also holds the user's rules, hooks and plugins, and checkouts of their projects.

use std::path::PathBuf;

use crate::agents::layout::Place::{History, Login};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Holds, folders};
use crate::base::host::Host;

/// The places in the data folder, which is `$data`. Variables can move it, and two of the folders in it.
macro_rules! places {
    (data: $data:literal) => {
        places![
            $data;
            "settings/providers.json*" => Login,
            "settings/cline_mcp_settings.json*" => Login,
            "secrets.json*" => Login,
            "locks" => Login,
            "connectors" => Login,
            "db/connectors.db*" => Login,
            "db/*.db*" => History(Holds::Database),
            "sessions/*.db*" => History(Holds::Database),
            "sessions/{session}/*.messages.json*" => History(Holds::Transcript),
            "sessions/{session}/*" => History(Holds::Other),
            "sessions" => History(Holds::Other),
            "teams" => History(Holds::Other),
            "tasks/{session}/*.json" => History(Holds::Other),
            "state/taskHistory.json*" => History(Holds::Other),
            "cache/user_input_history.jsonl*" => History(Holds::PromptHistory),
            "logs/hooks.jsonl*" => History(Holds::Other),
            "logs" => History(Holds::Log),
        ]
    };
    ($prefix:literal; $($pattern:literal => $place:expr,)*) => {
        &[$((concat!($prefix, $pattern), $place)),*]
    };
}

static ROOT: Layout = Layout { folder: ".cline", places: places!(data: "data/") };

/// The folders that only a variable names have no usual name.
static DATA: Layout = Layout { folder: "$CLINE_DATA_DIR", places: places!(data: "") };

static SESSIONS: Layout = Layout {
    folder: "$CLINE_SESSION_DATA_DIR",
    places: &[("{session}/*.messages.json*", History(Holds::Transcript)), ("{session}/*.json", History(Holds::Other))],
};

static DATABASES: Layout =
    Layout { folder: "$CLINE_DB_DATA_DIR", places: &[("connectors.db*", Login), ("*.db*", History(Holds::Database))] };

pub fn stores(host: &Host) -> Vec<Store> {
    let moved = [("CLINE_DATA_DIR", &DATA), ("CLINE_SESSION_DATA_DIR", &SESSIONS), ("CLINE_DB_DATA_DIR", &DATABASES)];
    let moved = moved.into_iter().filter_map(|(variable, layout)| Some(layout.at(host.path_var(variable)?)));
    roots(host).map(|root| ROOT.at(root)).chain(moved).collect()
}

pub fn data(host: &Host) -> Option<PathBuf> {
    host.path_var("CLINE_DATA_DIR").or_else(|| Some(roots(host).next()?.join("data")))
}

pub fn sessions(host: &Host) -> Option<PathBuf> {
    host.path_var("CLINE_SESSION_DATA_DIR").or_else(|| Some(data(host)?.join("sessions")))
}

/// The one in use comes first.
fn roots(host: &Host) -> impl Iterator<Item = PathBuf> {
    folders::moved_by(host, "CLINE_DIR", ".cline")
}
