//! OpenHands, which keeps each event of a conversation in a file of its own.

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{ClientFolder, EXTENSION, Layout, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, folders};
use crate::base::host::Host;

pub static AGENT: Agent = Agent {
    // A conversation's state holds the settings of its model.
    login_fields: &[("base_state.json", &["api_key", "aws_access_key_id", "aws_secret_access_key"])],
    history_references: Some(&HistoryReferences::below(&[".openhands"], &["conversations"])),
    ..Agent::new("openhands", "OpenHands", stores)
};

static ROOT: Layout = Layout {
    folder: ".openhands",
    places: &[
        ("agent_settings.json*", Login),
        ("secrets.json*", Login),
        ("agent-canvas/*-key.txt", Login),
        ("auth", Login),
        ("cloud", Login),
        ("profiles", Login),
        ("provider-connections", Login),
        ("conversations/{session}/events", History(HistoryKind::Transcript)),
        ("conversations/{session}/observations", History(HistoryKind::ToolOutput)),
        ("conversations/{session}/*", History(HistoryKind::Other)),
        ("memory", History(HistoryKind::Notes)),
        ("*-profiles", SETTINGS),
        ("SOUL.md", SETTINGS),
        ("cache/extensions", EXTENSION),
        ("cache/git", EXTENSION),
        ("cache/plugins", EXTENSION),
        ("cache/skills", EXTENSION),
        ("microagents", EXTENSION),
        ("plugin-data", EXTENSION),
        Layout::THE_REST,
    ],
};

/// A folder that the user chose, which may hold anything else.
static CONVERSATIONS: Layout = Layout {
    folder: "",
    places: &[
        ("{session}/events/event-*.json", History(HistoryKind::Transcript)),
        ("{session}/observations", History(HistoryKind::ToolOutput)),
        ("{session}/base_state.json", History(HistoryKind::Other)),
    ],
};

fn stores(host: &Host) -> Vec<ClientFolder> {
    let moved = ["OPENHANDS_PERSISTENCE_DIR", "OH_PERSISTENCE_DIR"].into_iter().filter_map(|it| host.path_var(it));
    let chosen = host.path_var("OPENHANDS_CONVERSATIONS_DIR").map(|folder| CONVERSATIONS.at(folder));
    ROOT.at_each(moved.chain(folders::in_home(host, ROOT.folder))).into_iter().chain(chosen).collect()
}
