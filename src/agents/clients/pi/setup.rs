//! pi's extensions.

use std::path::PathBuf;

use super::places;
use crate::agents::setup::{ExtensionKind, ExtensionSetup, FolderForm};
use crate::base::host::Host;

const IN_FOLDER: [(&str, FolderForm); 5] = [
    ("skills", FolderForm::Skills),
    ("prompts", FolderForm::Each(ExtensionKind::Command)),
    ("extensions", FolderForm::Each(ExtensionKind::Plugin)),
    ("AGENTS.md", FolderForm::Each(ExtensionKind::Rule)),
    ("mcp.json", FolderForm::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let mut setup = ExtensionSetup::default();
    setup.add(places::root(host), &IN_FOLDER);
    setup.add_in(projects.iter().map(|project| project.join(".pi")), &IN_FOLDER);
    Some(setup)
}
