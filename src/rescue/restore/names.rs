//! Files whose names this disk cannot hold, or cannot tell apart. They get other names, beside the new folder.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::files::{self, TreeEntry};
use super::site::RestoreTarget;
use crate::base::host::system::Os;
use crate::base::path::windows;
use crate::git::{GitFailure, Repository, mode};

const FOLDER: &str = "renamed";
/// How many of a name's last characters stay in its new one.
const KEPT_CHARACTERS: usize = 50;

/// What a disk does with names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct NameRules {
    ignores_case: bool,
    /// It takes only Unicode, and both ways to write an accent as one.
    is_mac: bool,
    is_windows: bool,
}

impl NameRules {
    /// For a repository that has just been made: `git init` tries out the disk.
    pub fn of(repository: &Repository) -> Self {
        let ignores_case = repository.config().flag("core.ignorecase") == Some(true);
        Self { ignores_case, is_mac: Os::REAL == Os::Mac, is_windows: Os::REAL == Os::Windows }
    }

    pub fn take_any_name(self) -> bool {
        self == Self::default()
    }

    /// Those of a tree's `paths` that cannot be written, or that would take the place of an earlier one.
    ///
    /// They are returned as text, since as paths `a\b` and `a/b` are equal on Windows.
    pub fn misfits<'p>(self, paths: impl IntoIterator<Item = &'p Path>) -> HashSet<OsString> {
        let (mut files, mut folders, mut misfits) = (HashMap::new(), HashSet::new(), HashSet::new());
        for path in paths.into_iter().take_while(|_| !self.take_any_name()) {
            let text = path.to_string_lossy();
            let key = self.key(&text);
            let above = || key.match_indices('/').map(|(end, _)| &key[..end]);
            let is_taken = files.get(&key).is_some_and(|first| *first != path.as_os_str())
                || folders.contains(&key)
                || above().any(|folder| files.contains_key(folder));
            if is_taken || !text.split('/').all(|name| self.can_hold(name)) {
                misfits.insert(path.into());
            } else {
                folders.extend(above().map(str::to_owned));
                files.insert(key, path.as_os_str());
            }
        }
        misfits
    }

    /// The same for all names that the disk takes for one.
    fn key(self, path: &str) -> String {
        let path = if self.is_mac { path.nfd().collect() } else { path.to_owned() };
        if self.ignores_case { path.to_uppercase().to_lowercase() } else { path }
    }

    fn can_hold(self, name: &str) -> bool {
        let is_unicode = !name.contains(char::REPLACEMENT_CHARACTER);
        if self.is_windows {
            is_unicode && windows::is_name(name) && !is_short_name(name)
        } else {
            is_unicode || !self.is_mac
        }
    }
}

/// Whether it is like `REPORT~1.TXT`, which Windows may have given to a file with a longer name.
fn is_short_name(name: &str) -> bool {
    let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
    let is_numbered = stem.rsplit_once('~').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    is_numbered && stem.len() <= 8 && extension.len() <= 3
}

/// Writes `entries`, which belong under `root`, by new names, and reports each.
pub fn set_aside(
    site: &mut RestoreTarget,
    repository: &Repository,
    root: &Path,
    mut entries: Vec<TreeEntry>,
) -> Result<(), GitFailure> {
    entries.retain(|entry| entry.mode != mode::GITLINK);
    if entries.is_empty() {
        return Ok(());
    }
    let folder = site.extras.from.join(FOLDER);
    fs::create_dir_all(&folder)?;
    let taken = folder.read_dir()?.count();
    for (number, entry) in (taken + 1..).zip(&mut entries) {
        let name = new_name(number, &entry.path.to_string_lossy());
        let (was, now) = (entry.path.display(), site.shown(&folder.join(&name)));
        site.report.lost.push(format!("{was} cannot have that name in {}; it is {now}", site.shown(root)));
        entry.path = name.into();
    }
    files::write_all(repository, &folder, &entries, true)
}

fn new_name(number: usize, path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches('.');
    let kept = name.chars().skip(name.chars().count().saturating_sub(KEPT_CHARACTERS));
    let plain: String = kept.map(|c| if c.is_alphanumeric() || ".-".contains(c) { c } else { '_' }).collect();
    format!("{number}-{plain}")
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOWS: NameRules = NameRules { ignores_case: true, is_mac: false, is_windows: true };
    const MAC: NameRules = NameRules { ignores_case: true, is_mac: true, is_windows: false };

    fn assert_misfits(rules: NameRules, fitting: &[&str], unfit: &[&str]) {
        let found = rules.misfits(fitting.iter().chain(unfit).map(Path::new));
        assert_eq!(found, unfit.iter().map(OsString::from).collect());
        assert!(NameRules::default().misfits(fitting.iter().chain(unfit).map(Path::new)).is_empty());
    }

    #[test]
    fn the_later_of_two_names_that_are_one_does_not_fit() {
        let fitting = ["Docs/a", "docs/b", "Docs/a", "lib", "caf\u{e9}"];
        assert_misfits(MAC, &fitting, &["docs/A", "DOCS", "Lib/a", "cafe\u{301}", "bad\u{fffd}"]);
        assert_misfits(WINDOWS, &["caf\u{e9}", "cafe\u{301}"], &["CAF\u{c9}"]);
    }

    #[test]
    fn no_name_leads_to_a_device_a_stream_or_another_folder_on_windows() {
        let unfit =
            [r"..\up", r"a\b", "a/C:b", "C:/a", "notes:10.txt", "aux.c", "nul/a", "notes.", ".. /a", "NOTES-~1.TXT"];
        assert_misfits(WINDOWS, &["notes", "a/b~", "null"], &unfit);
        assert_misfits(MAC, &unfit, &[]);
        for (number, path) in unfit.iter().enumerate() {
            assert!(WINDOWS.can_hold(&new_name(number, path)), "{path}");
        }
    }
}
