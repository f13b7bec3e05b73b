//! For each history: who else can read it, and who holds a copy.

mod backup;
mod mac_access;
mod modes;
mod repositories;
mod sync;
mod windows_access;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

pub use self::backup::set_excluded;
use crate::agents::setup::{self, HistoryGuard};
use crate::agents::{self, HistoryFolder};
use crate::base::host::Host;
use crate::base::observed::Unknown;
use crate::formats::edit::SettingChange;

/// A folder of agent history, and who else can reach it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Store {
    pub agent: &'static str,
    #[serde(skip)]
    pub agent_title: &'static str,
    pub path: String,
    pub files: usize,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub oldest: Option<Timestamp>,
    /// Null where it is not known, as are the next two.
    pub retention: Option<String>,
    pub guards_env: Option<bool>,
    pub guards_history: Option<bool>,
    pub exposures: Vec<Exposure>,
    /// What could not be told, and why.
    pub unknown: Vec<String>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub repairs: Vec<Repair>,
    #[serde(skip)]
    pub remedy: Option<HistoryGuard>,
    /// Why the client's settings could not be read. It is in `unknown` too.
    #[serde(skip)]
    pub unread_rules: Option<String>,
}

/// One way in which history can reach others.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Exposure {
    pub kind: ExposureKind,
    /// Such as "your Dropbox".
    pub to: String,
    pub detail: String,
    /// What `--fix` cannot do about it.
    pub advice: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExposureKind {
    ReadableByOthers,
    TrackedByGit,
    Synced,
    BackedUp,
}

/// A change that closes an exposure.
#[derive(Debug, Clone, PartialEq)]
pub enum Repair {
    MakePrivate(PathBuf),
    ExcludeFromBackup(PathBuf),
    Edit(PathBuf, SettingChange),
}

/// With the places that could not be listed.
pub fn stores(host: &Host) -> (Vec<Store>, Vec<String>) {
    let (all, unlisted) = agents::kept(host);
    let (dotfiles, groups) = (repositories::dotfiles(host), modes::Groups::read(host));
    let judge = |history_folder: &HistoryFolder| {
        let mut store = Store::new(history_folder);
        repositories::check(host, history_folder, &dotfiles, &mut store);
        if !history_folder.files.is_empty() {
            modes::check(host, history_folder, &groups, &mut store);
            sync::check(host, history_folder, &mut store);
            backup::check(host, history_folder, &mut store)
                .unwrap_or_else(|Unknown(reason)| store.unknown.push(reason));
            store.add_policy(host, history_folder);
        }
        Some(store).filter(|store| store.files > 0 || !store.exposures.is_empty())
    };
    let gaps = unlisted.iter().map(|(path, error)| format!("cannot read {}: {}", path.display(), error.kind()));
    (all.iter().filter_map(judge).collect(), gaps.collect())
}

impl Store {
    fn new(history_folder: &HistoryFolder) -> Self {
        Self {
            agent: history_folder.agent.id,
            agent_title: history_folder.agent.title,
            path: history_folder.root.display().to_string(),
            files: history_folder.files.len(),
            oldest: history_folder.files.iter().filter_map(|file| file.modified).min(),
            retention: None,
            guards_env: None,
            guards_history: None,
            exposures: Vec::new(),
            unknown: Vec::new(),
            notes: Vec::new(),
            repairs: Vec::new(),
            remedy: None,
            unread_rules: None,
        }
    }

    fn expose(&mut self, kind: ExposureKind, to: impl Into<String>, detail: impl Into<String>, advice: Option<String>) {
        self.exposures.push(Exposure { kind, to: to.into(), detail: detail.into(), advice });
    }

    fn add_policy(&mut self, host: &Host, history_folder: &HistoryFolder) {
        // A client's settings say nothing of what it leaves in the temp folder.
        if !history_folder
            .files
            .iter()
            .any(|file| file.is_conversation() || file.holds == agents::HistoryKind::PromptHistory)
        {
            return;
        }
        match setup::policy(host, history_folder.agent) {
            Ok(policy) => {
                (self.retention, self.guards_env, self.guards_history) =
                    (policy.retention, policy.guards_env, policy.guards_history);
                self.remedy = policy.remedy;
            }
            Err(error) => {
                self.unknown.push(format!("its rules: {}", error.cause));
                self.unread_rules = Some(error.cause);
            }
        }
        if (self.guards_env, self.guards_history) == (Some(true), Some(false)) {
            self.notes.push("its rules guard .env and leave the history open, where the same keys end up".into());
        }
    }
}

/// A name as a pattern of git's or Syncthing's that matches only itself. Neither can spell a line feed.
fn escaped(name: &str) -> String {
    let mut pattern = String::new();
    for character in name.chars() {
        match character {
            '*' | '?' | '[' | '\\' => pattern.extend(['\\', character]),
            '\n' => pattern.push('?'),
            _ => pattern.push(character),
        }
    }
    pattern
}
