//! SpecStory, which saves other agents' conversations in the project as Markdown.

use crate::agents::layout::Place::{History, Login};
use crate::agents::layout::{Layout, Store};
use crate::agents::{Agent, Holds, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent { in_projects: Some(&PROJECT), ..Agent::new("specstory", "SpecStory", stores) };

static PROJECT: Layout = Layout {
    folder: "*",
    places: &[(".specstory/history", History(Holds::Transcript)), (".specstory/debug", History(Holds::Log))],
};

static HOME: Layout =
    Layout { folder: ".specstory", places: &[("cli/auth.json*", Login), ("history", History(Holds::Transcript))] };

fn stores(host: &Host) -> Vec<Store> {
    HOME.at_each(folders::in_home(host, HOME.folder))
}
