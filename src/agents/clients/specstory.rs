//! SpecStory, which saves other agents' conversations in the project as Markdown.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, Layout, UNKNOWN};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    in_projects: Some(&PROJECT),
    history_references: Some(&HistoryReferences::named(&[r"\.specstory\W{1,6}history"])),
    ..Agent::new("specstory", "SpecStory", stores)
};

static PROJECT: Layout = Layout {
    folder: "*",
    places: &[
        (".specstory/history", History(HistoryKind::Transcript)),
        (".specstory/debug", History(HistoryKind::Log)),
        (".specstory", UNKNOWN),
    ],
};

static HOME: Layout = Layout {
    folder: ".specstory",
    places: &[("cli/auth.json*", Login), ("history", History(HistoryKind::Transcript)), Layout::THE_REST],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    HOME.at_each(folders::in_home(host, HOME.folder))
}
