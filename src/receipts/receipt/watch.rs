//! The patterns of `--watch`, and the files that they match.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use walkdir::WalkDir;

use super::file;
use super::places::spelled;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::{PathExt, normalize};

/// The patterns given with `--watch`.
#[derive(Default)]
pub struct WatchList(Vec<WatchPattern>);

struct WatchPattern {
    /// From the repository's root, from `~`, or absolute.
    text: String,
    /// The part before the first wildcard.
    base: PathBuf,
    /// For what lies below `base`. Without one, all of it matches.
    rest: Option<GlobMatcher>,
}

impl WatchList {
    /// `directory` is where relative patterns were typed, from the root.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>, directory: &Path) -> Result<Self> {
        patterns.into_iter().map(|text| WatchPattern::new(text, directory)).collect::<Result<_>>().map(Self)
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|pattern| pattern.text.as_str())
    }

    /// Each match, and each place that could not be searched with the reason.
    pub(super) fn files(&self, root: &Path, host: &Host) -> BTreeMap<PathBuf, Option<String>> {
        let mut files = BTreeMap::new();
        for WatchPattern { base, rest, .. } in &self.0 {
            let in_home = base.strip_prefix("~").ok().and_then(|inside| Some(host.home()?.join(inside)));
            let base = in_home.unwrap_or_else(|| root.join(base)).components().collect::<PathBuf>();
            let matches = |path: &Path| {
                rest.as_ref().is_none_or(|rest| path.strip_prefix(&base).is_ok_and(|below| rest.is_match(below)))
            };
            for entry in WalkDir::new(&base).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
                match entry {
                    Ok(entry)
                        if entry.file_type().is_dir() || !matches(entry.path()) || file::is_ours(entry.path()) => {}
                    Ok(entry) => _ = files.insert(entry.into_path(), None),
                    Err(_) if !base.try_exists().unwrap_or(true) => {}
                    Err(error) => _ = files.insert(error.path().unwrap_or(&base).into(), Some("cannot be read".into())),
                }
            }
        }
        files
    }
}

impl WatchPattern {
    fn new(typed: &str, directory: &Path) -> Result<Self> {
        let slashed = Path::new(typed).slashed();
        let typed = slashed.to_str().unwrap_or(typed);
        let start =
            typed.find(['*', '?', '[', '{']).map(|wildcard| typed[..wildcard].rfind('/').map_or(0, |at| at + 1));
        let (literal, rest) = typed.split_at(start.unwrap_or(typed.len()));
        let from = if literal.starts_with("~/") { Path::new("") } else { directory };
        let base = normalize(&from.join(literal));
        let glob = (!rest.is_empty()).then(|| Glob::new(rest)).transpose().map_err(|error| {
            Error::new(format!("cannot use the pattern {typed}: {}", error.kind()), "write it like 'data/*.csv'")
        })?;
        let text = if base.has_root() { base.to_string_lossy().into_owned() } else { spelled(&base) };
        let text = [text.as_str(), rest].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
        Ok(Self { text, base, rest: glob.map(|glob| glob.compile_matcher()) })
    }
}
