//! Kilo Code's extensions.

use std::path::PathBuf;

use super::places::FOLDER;
use crate::agents::folders;
use crate::agents::setup::{ExtensionKind, ExtensionSetup, FolderForm};
use crate::base::host::Host;

/// In the home folder and in a project.
const OWN_FOLDERS: [&str; 2] = [".kilo", ".kilocode"];
const CONFIGS: [(&str, FolderForm); 2] = [("kilo.json", FolderForm::Settings), ("kilo.jsonc", FolderForm::Settings)];
/// Each also loads under its singular name.
const FOLDERS: [(&str, FolderForm); 5] = [
    ("skills", FolderForm::Skills),
    ("commands", FolderForm::Each(ExtensionKind::Command)),
    ("agents", FolderForm::Each(ExtensionKind::Subagent)),
    ("rules", FolderForm::Each(ExtensionKind::Rule)),
    ("plugins", FolderForm::Each(ExtensionKind::Plugin)),
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let mut setup = ExtensionSetup::default();
    let singular = FOLDERS.map(|(name, form)| (name.trim_end_matches('s'), form));
    let in_folder = [&FOLDERS[..], &singular, &CONFIGS].concat();
    setup.add(folders::in_use(host, "XDG_CONFIG_HOME", ".config").map(|base| base.join(FOLDER)), &in_folder);
    for name in OWN_FOLDERS {
        setup.add(folders::in_home(host, name), &in_folder);
        setup.add_in(projects.iter().map(|project| project.join(name)), &in_folder);
    }
    setup.add_in(projects, &CONFIGS);
    Some(setup)
}
