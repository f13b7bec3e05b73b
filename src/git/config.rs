//! Git's settings, each with where it comes from.

use std::collections::BTreeSet;
use std::ffi::OsString;

use super::command::{Git, GitFailure};
use crate::base::host::system;

/// A repository's git configuration, from every scope.
#[derive(Default)]
pub struct Config {
    /// In the order that git reads them: the last wins.
    settings: Vec<ConfigEntry>,
}

/// One git setting, and the file that it comes from. No `Debug`: values may be secrets.
#[derive(PartialEq, Eq)]
pub struct ConfigEntry {
    /// Section and name in lower case, such as `remote.Origin.pushurl`.
    pub key: String,
    /// The key byte for byte, for overriding it.
    raw_key: OsString,
    pub value: String,
    /// `system`, `global`, `local`, `worktree` or `command`.
    pub scope: String,
    /// The file that sets it, which may be relative to the repository's root.
    pub file: Option<String>,
}

impl Config {
    pub(super) fn read(git: Git) -> Result<Self, GitFailure> {
        let output = git.args(["config", "--list", "--show-scope", "--show-origin", "-z"]).bytes()?;
        let fields: Vec<_> = output.split(|&byte| byte == 0).collect();
        Ok(Self { settings: fields.as_chunks().0.iter().map(ConfigEntry::parse).collect() })
    }

    pub fn settings(&self) -> impl DoubleEndedIterator<Item = &ConfigEntry> {
        self.settings.iter()
    }

    /// The setting in force.
    pub fn get(&self, key: &str) -> Option<&ConfigEntry> {
        self.settings().rfind(|setting| setting.key == key)
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.get(key).map(|setting| setting.value.as_str())
    }

    /// A boolean setting, in any of the ways that git spells one.
    pub fn flag(&self, key: &str) -> Option<bool> {
        let is_false =
            |value: &str| ["false", "no", "off", "0", ""].iter().any(|word| value.eq_ignore_ascii_case(word));
        self.value(key).map(|value| !is_false(value))
    }

    /// Each `(subsection, value)` of the settings `section.*.name`.
    pub fn each<'a>(&'a self, section: &'a str, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.settings().filter_map(move |setting| {
            let rest = setting.key.strip_prefix(section)?.strip_prefix('.')?;
            Some((rest.strip_suffix(name)?.strip_suffix('.')?, setting.value.as_str()))
        })
    }

    /// The keys that make git run a content filter, or insist on one.
    pub(super) fn filter_keys(&self) -> BTreeSet<&OsString> {
        self.settings().filter(|setting| setting.key.starts_with("filter.")).map(|setting| &setting.raw_key).collect()
    }
}

impl ConfigEntry {
    fn parse([scope, origin, entry]: &[&[u8]; 3]) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let mut parts = entry.splitn(2, |&byte| byte == b'\n');
        let key = parts.next().unwrap_or_default();
        Self {
            key: text(key),
            raw_key: system::os_string(key),
            // A key without a value is true.
            value: text(parts.next().unwrap_or(b"true")),
            scope: text(scope),
            file: origin.strip_prefix(b"file:").map(text),
        }
    }

    /// Whether it comes from the user or the system, not from the repository or a file that the repository includes.
    pub fn is_users_own(&self) -> bool {
        !matches!(self.scope.as_str(), "local" | "worktree")
    }
}
