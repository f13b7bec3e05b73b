//! The index, as `git ls-files --stage -v -z` lists it.

use std::path::Path;

use super::command::records;
use crate::base::path::PathExt;

/// The entries of git's index, sorted by path, then by stage.
pub struct Index<'a> {
    pub records: Vec<IndexRecord<'a>>,
}

/// One entry of the index: `H 100644 ID 0<tab>PATH`.
pub struct IndexRecord<'a> {
    tag: u8,
    pub mode: &'a [u8],
    pub id: &'a [u8],
    /// `0`, or `1` to `3` for the sides of a conflict.
    pub stage: &'a [u8],
    pub path: &'a [u8],
}

impl<'a> IndexRecord<'a> {
    pub(super) fn all(listing: &'a [u8]) -> impl Iterator<Item = Self> {
        records(listing).filter_map(Self::parse)
    }

    fn parse(record: &'a [u8]) -> Option<Self> {
        let tab = memchr::memchr(b'\t', record)?;
        let (id, stage) = (record.get(9..tab.checked_sub(2)?)?, record.get(tab - 1..tab)?);
        Some(Self { tag: *record.first()?, mode: record.get(2..8)?, id, stage, path: record.get(tab + 1..)? })
    }

    pub fn skips_worktree(&self) -> bool {
        self.tag.eq_ignore_ascii_case(&b'S')
    }

    pub fn is_assumed_unchanged(&self) -> bool {
        self.tag.is_ascii_lowercase()
    }
}

impl<'a> Index<'a> {
    fn starting_at(&self, path: &[u8]) -> &[IndexRecord<'a>] {
        &self.records[self.records.partition_point(|record| record.path < path)..]
    }

    /// None, one, or the sides of a conflict.
    pub fn entries(&self, path: &Path) -> &[IndexRecord<'a>] {
        let path = path.slashed();
        let path = path.as_os_str().as_encoded_bytes();
        let rest = self.starting_at(path);
        &rest[..rest.iter().take_while(|record| record.path == path).count()]
    }

    pub fn has_files_in(&self, folder: &Path) -> bool {
        let prefix = [folder.slashed().as_os_str().as_encoded_bytes(), b"/"].concat();
        self.starting_at(&prefix).first().is_some_and(|record| record.path.starts_with(&prefix))
    }
}
