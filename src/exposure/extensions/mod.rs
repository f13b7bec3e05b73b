//! Every extension, and what its text says that it can reach. Nothing is ever run.

mod abilities;
mod code;
mod discover;
mod files;
mod history;
mod prose;
mod reading;
mod settings;
mod text;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;

use self::discover::{DiscoveredExtension, Discovery};
use crate::agents::setup::{ExtensionKind, ExtensionState};
use crate::base::host::Host;

/// An installed skill, hook, server or the like, and what it can do.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Extension {
    pub name: String,
    pub kind: ExtensionKind,
    /// With links resolved.
    pub path: String,
    /// `user` or `project`. Null for a download.
    pub level: Option<&'static str>,
    /// Those that would load it.
    pub agents: Vec<&'static str>,
    /// Null for a download.
    pub state: Option<ExtensionState>,
    pub reads_history: bool,
    pub history_scope: Option<HistoryReach>,
    pub reads_credentials: bool,
    pub sends_data: bool,
    /// Of each ability, the first few places that show it.
    pub evidence: Vec<AbilityEvidence>,
    /// What in it could not be read.
    pub unread: Vec<String>,
    pub hash: String,
    pub approval: Approval,
}

/// The share of the history that an extension reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum HistoryReach {
    All,
    ThisSession,
}

/// A sensitive thing that an extension can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Ability {
    ReadsHistory,
    ReadsCredentials,
    SendsData,
}

/// The kind of evidence for an ability. The surest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Path,
    BuiltPath,
    Tool,
    Code,
    Prose,
    HookField,
}

/// A line of an extension that shows an ability.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AbilityEvidence {
    pub ability: Ability,
    pub route: Route,
    pub path: String,
    pub line: usize,
    /// The words that show it, and no more of the line, which may hold a secret.
    pub text: String,
}

/// The state of an extension's approval by the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    None,
    Approved,
    /// One of this name was approved, with other content.
    Changed,
}

/// The part of an extension that there is to read.
enum ExtensionBody {
    /// A file, or a folder with all in it.
    Tree,
    /// The same without these folders, which are extensions of their own.
    Rest(Vec<PathBuf>),
    /// An entry in a file of settings, the scripts that it names, and a folder with history in it that it serves.
    Definition { words: Vec<String>, scripts: Vec<PathBuf>, served: Option<String> },
}

#[derive(Default)]
pub struct ExtensionList {
    /// History and a way out come first.
    pub extensions: Vec<Extension>,
    /// Places that may hold more, and why they could not be read.
    pub gaps: Vec<String>,
}

impl Extension {
    pub fn can_run(&self) -> bool {
        !matches!(self.state, Some(ExtensionState::Disabled | ExtensionState::Cached))
    }
}

pub fn installed(host: &Host) -> ExtensionList {
    let mut discovery = Discovery::new(host);
    for (agent, setup) in crate::agents::setup::setups(host) {
        discovery.add_setup(agent, &setup);
    }
    examine(discovery)
}

/// Those in files and folders of any layout. The paths are absolute.
pub fn under(host: &Host, paths: &[PathBuf]) -> ExtensionList {
    let mut discovery = Discovery::new(host);
    paths.iter().for_each(|path| discovery.add_download(path));
    examine(discovery)
}

fn examine(Discovery { found, gaps, .. }: Discovery) -> ExtensionList {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::from_fn(|| found.get(next.fetch_add(1, Ordering::Relaxed)))
            .map(DiscoveredExtension::examine)
            .collect::<Vec<_>>()
    };
    let mut listing = ExtensionList { gaps, ..ExtensionList::default() };
    std::thread::scope(|scope| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        for worker in (0..threads).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            match worker.join() {
                Ok(extensions) => listing.extensions.extend(extensions),
                Err(_) => listing.gaps.push("an internal error stopped the reading of some extensions".into()),
            }
        }
    });
    listing.extensions.sort_by_cached_key(|it| {
        let danger = (!it.reads_history, !it.can_run(), !it.sends_data, it.history_scope, !it.reads_credentials);
        (danger, it.name.clone(), it.path.clone())
    });
    listing
}
