//! Qwen Code's extensions.

use std::path::PathBuf;

use super::places;
use crate::agents::setup::{self, ExtensionKind, ExtensionSetup, ExtensionState, FolderForm};
use crate::base::host::Host;

const IN_FOLDER: [(&str, FolderForm); 6] = [
    ("skills", FolderForm::Skills),
    ("commands", FolderForm::Each(ExtensionKind::Command)),
    ("agents", FolderForm::Each(ExtensionKind::Subagent)),
    ("rules", FolderForm::Each(ExtensionKind::Rule)),
    ("QWEN.md", FolderForm::Each(ExtensionKind::Rule)),
    ("settings.json", FolderForm::Settings),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let mut setup = ExtensionSetup::default();
    setup.add(places::root(host), &IN_FOLDER);
    setup.add_in(projects.iter().map(|project| project.join(".qwen")), &IN_FOLDER);
    for (path, name) in places::root(host).into_iter().flat_map(|root| setup::folders_in(&root.join("extensions"))) {
        setup.add_plugin(path, name, ExtensionState::Unknown);
    }
    Some(setup)
}
