//! Droid's extensions.

use std::path::PathBuf;

use super::places;
use crate::agents::setup::{ExtensionKind, ExtensionSetup, FolderForm};
use crate::base::host::Host;

const IN_FOLDER: [(&str, FolderForm); 5] = [
    ("skills", FolderForm::Skills),
    ("commands", FolderForm::Each(ExtensionKind::Command)),
    ("droids", FolderForm::Each(ExtensionKind::Subagent)),
    ("settings.json", FolderForm::Settings),
    ("mcp.json", FolderForm::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let mut setup = ExtensionSetup::default();
    setup.add(places::roots(host), &IN_FOLDER);
    setup.add_in(projects.iter().map(|project| project.join(".factory")), &IN_FOLDER);
    Some(setup)
}
