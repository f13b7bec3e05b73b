//! The words for extensions and exposures.

use super::extensions::{Extension, HistoryReach};
use super::stores::ExposureKind;
use crate::agents::setup::ExtensionKind;
use crate::base::text::count;

const KINDS: [(ExtensionKind, &str, &str); 8] = [
    (ExtensionKind::Skill, "skill", "skills"),
    (ExtensionKind::Plugin, "plugin", "plugins"),
    (ExtensionKind::Command, "command", "commands"),
    (ExtensionKind::Subagent, "subagent", "subagents"),
    (ExtensionKind::Rule, "rule", "rules"),
    (ExtensionKind::Hook, "hook", "hooks"),
    (ExtensionKind::McpServer, "MCP server", "MCP servers"),
    (ExtensionKind::Files, "set of files", "sets of files"),
];

/// "3 skills", "1 hook".
pub fn counted<'a>(extensions: impl Iterator<Item = &'a Extension> + Clone) -> Vec<String> {
    let numbers =
        KINDS.iter().map(|(kind, one, many)| (extensions.clone().filter(|it| it.kind == *kind).count(), one, many));
    numbers.filter(|(number, ..)| *number > 0).map(|(number, one, many)| count(number, one, many)).collect()
}

/// "a, b and c".
pub fn joined(items: &[String]) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub fn kind(kind: ExtensionKind) -> &'static str {
    KINDS.iter().find(|(listed, ..)| *listed == kind).map_or("", |(_, one, _)| one)
}

pub fn abilities(extension: &Extension) -> String {
    let abilities = [
        (extension.history_scope == Some(HistoryReach::All), "reads all history"),
        (extension.history_scope == Some(HistoryReach::ThisSession), "reads this session"),
        (extension.reads_credentials, "reads credentials"),
        (extension.sends_data, "can send data out"),
    ];
    let all: Vec<_> = abilities.into_iter().filter(|(has, _)| *has).map(|(_, words)| words.to_owned()).collect();
    if all.is_empty() { "nothing found".to_owned() } else { joined(&all) }
}

/// Its name in JSON, and in words.
pub fn exposure_names(kind: ExposureKind) -> (&'static str, &'static str) {
    match kind {
        ExposureKind::ReadableByOthers => ("readable_by_others", "readable"),
        ExposureKind::TrackedByGit => ("tracked_by_git", "in git"),
        ExposureKind::Synced => ("synced", "synced"),
        ExposureKind::BackedUp => ("backed_up", "backed up"),
    }
}
