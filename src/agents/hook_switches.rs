//! The settings by which a client's hooks are switched off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::setup::settings;

/// One of our entries in a client's settings.
pub struct InstalledHook {
    pub file: PathBuf,
    pub event: &'static str,
    /// In the event's list.
    pub position: usize,
    pub command: String,
}

/// A client's files of settings, each of which overrides those before it.
pub(super) struct SettingsLayers(Vec<(PathBuf, Value)>);

impl SettingsLayers {
    pub fn read(files: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(files.into_iter().map(|file| (file.clone(), settings(&file))).collect())
    }

    /// Each value that is given for a setting, with its file. The last one holds.
    pub fn values<'a>(&'a self, keys: &'a [&'a str]) -> impl Iterator<Item = (&'a PathBuf, &'a Value)> {
        let values = self.0.iter().map(|(file, settings)| (file, keys.iter().fold(settings, |it, key| &it[key])));
        values.filter(|(_, value)| !value.is_null())
    }

    /// The problem, in words, if this setting ends up as `off`.
    pub fn switch(&self, keys: &[&str], off: bool) -> Option<String> {
        let (file, _) = self.values(keys).last().filter(|(_, value)| **value == off)?;
        Some(format!("{} switches all hooks off, by {} = {off}", file.display(), keys.join(".")))
    }
}

/// The problem, in words, if `file` switches our hook for `event` off.
pub(super) fn one_switched_off(file: &Path, event: &str) -> String {
    format!("{} switches the hook for {event} off", file.display())
}
