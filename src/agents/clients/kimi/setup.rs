//! Kimi Code's extensions.

use std::path::PathBuf;

use super::places;
use crate::agents::setup::{ExtensionKind, ExtensionSetup, FolderForm};
use crate::base::host::Host;

const IN_FOLDER: [(&str, FolderForm); 4] = [
    ("skills", FolderForm::Skills),
    ("agents", FolderForm::Each(ExtensionKind::Subagent)),
    ("AGENTS.md", FolderForm::Each(ExtensionKind::Rule)),
    ("mcp.json", FolderForm::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let mut setup = ExtensionSetup::default();
    setup.add(places::roots(host), &IN_FOLDER);
    setup.add_in(projects.iter().map(|project| project.join(".kimi-code")), &IN_FOLDER);
    Some(setup)
}
