//! SpecStory, which saves other agents' conversations in the project as Markdown.

use super::layout::Place::{History, Login};
use super::layout::{Layout, Store};
use super::{Agent, Holds, folders};
use crate::host::Host;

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
