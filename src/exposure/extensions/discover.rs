//! Finds extensions, each once by its real path.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::files::{self, is_skill_file};
use super::{ExtensionBody, settings};
use crate::agents::session::AgentName;
use crate::agents::setup::{ExtensionFolder, ExtensionKind, ExtensionSetup, ExtensionState, FolderForm};
use crate::base::disk;
use crate::base::host::{Host, real_path};
use crate::base::observed::Unknown;
use crate::base::path::PathExt;

/// How far below a folder of skills, or a download, one may lie.
const MAX_DEPTH: usize = 8;
/// In one such folder. A link may lead to the whole disk.
const MAX_FOLDERS: usize = 20_000;

pub struct DiscoveredExtension {
    pub name: String,
    pub kind: ExtensionKind,
    pub path: PathBuf,
    pub(super) body: ExtensionBody,
    pub is_in_project: Option<bool>,
    pub agents: Vec<(&'static str, ExtensionState)>,
}

/// A search for installed extensions, and what it has found so far.
pub struct Discovery<'a> {
    host: &'a Host,
    pub found: Vec<DiscoveredExtension>,
    pub gaps: Vec<String>,
    /// By real path, and by position within a file of settings.
    positions: HashMap<(PathBuf, usize), usize>,
}

/// The agent that loads the extensions in one place, and how.
#[derive(Clone, Copy)]
struct Loader<'a> {
    agent: AgentName,
    setup: &'a ExtensionSetup,
    is_in_project: bool,
    state: ExtensionState,
}

impl<'a> Discovery<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, found: Vec::new(), gaps: Vec::new(), positions: HashMap::new() }
    }

    pub fn add_setup(&mut self, agent: AgentName, setup: &ExtensionSetup) {
        for ExtensionFolder { path, form, is_in_project } in
            setup.places.iter().filter(|it| it.path.try_exists().unwrap_or(true))
        {
            let loader = |state| Some(Loader { agent, setup, is_in_project: *is_in_project, state });
            match form {
                FolderForm::Skills => _ = self.add_bundles(path, loader(ExtensionState::Enabled)),
                FolderForm::Catalogue => _ = self.add_bundles(path, loader(ExtensionState::Cached)),
                FolderForm::Plugin { name, activity: state } => {
                    self.add(name.clone(), ExtensionKind::Plugin, path, 0, ExtensionBody::Tree, loader(*state))
                }
                FolderForm::Each(kind) => {
                    for file in self.files_in(path) {
                        let inside = file.strip_prefix(path).ok().filter(|inside| inside.parent().is_some());
                        let name =
                            inside.map_or(disk::name(&file).into(), |it| it.with_extension("").display().to_string());
                        self.add(name, *kind, &file, 0, ExtensionBody::Tree, loader(ExtensionState::Enabled));
                    }
                }
                FolderForm::Settings => {
                    for file in self.files_in(path) {
                        if file == *path || disk::name(&file).ends_with(".json") {
                            self.add_settings(&file, loader(ExtensionState::Enabled));
                        }
                    }
                }
            }
        }
    }

    pub fn add_download(&mut self, path: &Path) {
        let bundles = if path.is_dir() { self.add_bundles(path, None) } else { Vec::new() };
        let resolved = real_path(path);
        if !bundles.contains(&resolved) {
            let kind = if is_skill_file(path) { ExtensionKind::Skill } else { ExtensionKind::Files };
            self.add(disk::name(&resolved).to_owned(), kind, path, 0, ExtensionBody::Rest(bundles), None);
        }
    }

    fn files_in(&mut self, path: &Path) -> Vec<PathBuf> {
        let (files, gaps) = files::walk(path, &[]);
        self.gaps.extend(gaps);
        files
            .into_iter()
            .filter(|file| file.is_file() && (file == path || !disk::name(file).starts_with('.')))
            .collect()
    }

    /// Adds the skills and plugins at or below `root`, and returns their real paths.
    fn add_bundles(&mut self, root: &Path, loader: Option<Loader>) -> Vec<PathBuf> {
        let (mut pending, mut seen, mut bundles) = (vec![(root.to_owned(), 0)], HashSet::new(), Vec::new());
        while let Some((folder, depth)) = pending.pop() {
            let real_folder = real_path(&folder);
            let is_way_back = depth > 0 && root.real().is_ok_and(|root| root.starts_with(&real_folder));
            if is_way_back || !seen.insert(real_folder.clone()) {
                continue;
            }
            let entries = match disk::list(&folder) {
                Ok(_) if seen.len() > MAX_FOLDERS => {
                    self.gaps.push(format!("{} has too many folders to search them all", root.display()));
                    break;
                }
                Ok(entries) => entries,
                Err(Unknown(reason)) => {
                    self.gaps.push(reason);
                    continue;
                }
            };
            let is_shelf = depth == 0 && loader.is_some();
            match bundle_kind(&entries).filter(|_| !is_shelf) {
                Some(kind) => {
                    let name = disk::name(if depth == 0 { &real_folder } else { &folder }).to_owned();
                    self.add(name, kind, &folder, 0, ExtensionBody::Tree, loader);
                    bundles.push(real_folder);
                }
                None if depth < MAX_DEPTH => {
                    let folders = entries.into_iter().rev().filter(|entry| entry.is_dir() && !files::is_skipped(entry));
                    pending.extend(folders.map(|entry| (entry, depth + 1)));
                }
                None => {}
            }
        }
        bundles
    }

    fn add_settings(&mut self, file: &Path, loader: Option<Loader>) {
        match settings::entries(self.host, file) {
            Ok(entries) => {
                for (position, entry) in entries.into_iter().enumerate() {
                    let loader = loader
                        .map(|it| if entry.is_off { Loader { state: ExtensionState::Disabled, ..it } } else { it });
                    self.add(entry.name, entry.kind, file, position + 1, entry.body, loader);
                }
            }
            Err(error) if self.gaps.contains(&error.cause) => {}
            Err(error) => self.gaps.push(error.cause),
        }
    }

    /// `position` counts from 1 within a file of settings, and is 0 for anything else.
    fn add(
        &mut self,
        name: String,
        kind: ExtensionKind,
        path: &Path,
        position: usize,
        body: ExtensionBody,
        loader: Option<Loader>,
    ) {
        let path = real_path(path);
        let agent = loader.map(|loader| {
            let is_named = |off: &String| {
                *off == name
                    || kind == ExtensionKind::Skill && Path::new(off).real().is_ok_and(|off| off.starts_with(&path))
            };
            let is_off = loader.setup.switched_off.iter().any(|(of_kind, off)| *of_kind == kind && is_named(off));
            (loader.agent.id, if is_off { loader.state.max(ExtensionState::Disabled) } else { loader.state })
        });
        let at = *self.positions.entry((path.clone(), position)).or_insert(self.found.len());
        if at == self.found.len() {
            let is_in_project = loader.map(|loader| loader.is_in_project);
            self.found.push(DiscoveredExtension { name, kind, path, body, is_in_project, agents: Vec::new() });
        }
        self.found[at].agents.extend(agent);
    }
}

fn bundle_kind(entries: &[PathBuf]) -> Option<ExtensionKind> {
    let is_manifest = |entry: &PathBuf| {
        let name = disk::name(entry);
        name == "plugin.json"
            || name.ends_with("-extension.json")
            || name.starts_with('.') && name.ends_with("plugin") && entry.join("plugin.json").is_file()
    };
    if entries.iter().any(is_manifest) {
        return Some(ExtensionKind::Plugin);
    }
    entries.iter().any(|entry| is_skill_file(entry)).then_some(ExtensionKind::Skill)
}
