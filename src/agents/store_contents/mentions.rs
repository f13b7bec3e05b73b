//! Which sessions name the side files whose paths name no session.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use aho_corasick::AhoCorasick;

use crate::agents::{HistoryFile, HistoryKind};
use crate::base::error::{Error, Result};
use crate::formats::file;
use crate::formats::jsonl::Chunks;

/// A shorter name, such as `1.txt`, turns up by chance.
const MIN_NAME_LENGTH: usize = 16;

/// An index of which threads name each side file.
pub struct Mentions {
    /// In the order of the patterns of `names`.
    files: Vec<HistoryFile>,
    names: AhoCorasick,
    users: BTreeMap<PathBuf, BTreeSet<String>>,
}

impl Mentions {
    pub fn among(files: &[HistoryFile]) -> Result<Self> {
        let is_loose = |file: &&HistoryFile| {
            file.session.is_none()
                && matches!(file.holds, HistoryKind::ToolOutput | HistoryKind::Paste | HistoryKind::ShellSnapshot)
                && name_of(file).len() >= MIN_NAME_LENGTH
        };
        let files: Vec<_> = files.iter().filter(is_loose).cloned().collect();
        let names = AhoCorasick::new(files.iter().map(name_of))
            .map_err(|_| Error::new("there are too many side files to trace", "remove old ones"))?;
        Ok(Self { files, names, users: BTreeMap::new() })
    }

    /// A command may print any name, so each kind of side file counts only where the client itself records it.
    pub fn search_file(&mut self, file: &HistoryFile) -> io::Result<()> {
        let wanted = match file.holds {
            HistoryKind::Transcript | HistoryKind::Database => HistoryKind::ToolOutput,
            HistoryKind::Log if file.session.is_some() => HistoryKind::ShellSnapshot,
            _ => return Ok(()),
        };
        if self.files.iter().any(|it| it.holds == wanted) {
            let mut chunks = Chunks::new(file::open(&file.path)?);
            while let Some(chunk) = chunks.next_chunk()? {
                self.search(chunk, file.session.as_deref().unwrap_or_default(), wanted);
            }
        }
        Ok(())
    }

    /// Notes `thread` as a user of each side file of the `wanted` kind that `text` names.
    pub fn search(&mut self, text: &[u8], thread: &str, wanted: HistoryKind) {
        let named = self.names.find_overlapping_iter(text).filter_map(|it| self.files.get(it.pattern().as_usize()));
        for file in named.filter(|file| file.holds == wanted) {
            self.users.entry(file.path.clone()).or_default().insert(thread.to_owned());
        }
    }

    pub fn into_users(self) -> impl Iterator<Item = (PathBuf, BTreeSet<String>)> {
        self.users.into_iter()
    }
}

fn name_of(file: &HistoryFile) -> &[u8] {
    file.path.file_name().unwrap_or_default().as_encoded_bytes()
}
