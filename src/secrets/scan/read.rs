//! Turns one input, whatever its format, into chunks.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use memchr::memmem;

use super::chunk::{Chunk, ChunkSource, Chunker, Position};
use super::format::{self, FileFormat, Utf16Reader, ValueFormat};
use super::found::Container;
use crate::agents::{self, ClientFolders};
use crate::base::host::Host;
use crate::base::text;
use crate::formats::sqlite::{self, DatabaseValue, RowSelection, ValueLocation};
use crate::formats::{file, protobuf};
use crate::git::{Object, Objects};

/// A value in hexadecimal or in Protocol Buffers is decoded in memory.
const MAX_LOADED_LENGTH: u64 = 64 << 20;

pub struct FileReader {
    chunker: Chunker,
    max_decompressed: u64,
}

impl FileReader {
    pub fn new() -> Self {
        Self { chunker: Chunker::new(), max_decompressed: file::MAX_DECOMPRESSED_BYTES }
    }

    /// An error says why the file was not read in full. `sink` has then still seen all that could be read.
    pub fn file(
        &mut self,
        path: &Arc<Path>,
        is_of_database: bool,
        stores: &ClientFolders,
        sink: &mut dyn FnMut(Chunk),
    ) -> io::Result<()> {
        let (format, mut content) = format::sniff(file::open_regular(path)?)?;
        if format != FileFormat::Database && is_of_database {
            sqlite::require_no_login(path, stores.logins_in(path))?;
        }
        match format {
            FileFormat::Database => {
                // Closing it later would drop SQLite's locks.
                drop(content);
                self.database(path, |visitor| sqlite::visit(path, stores.logins_in(path), visitor), sink)
            }
            FileFormat::Utf16 { big_endian } => {
                // Programs append to such a file without regard to its encoding.
                self.split(&mut content, path, Container::Plain, &mut |mut chunk| {
                    chunk.blank_high_halves(big_endian);
                    sink(chunk);
                })?;
                self.decode(format, &mut file::open_regular(path)?, path, Container::Plain, sink)
            }
            _ => {
                let logins = agents::login_fields_in(path);
                self.decode(format, &mut content, path, Container::Plain, &mut |mut chunk| {
                    logins.iter().for_each(|field| blank_field(chunk.bytes.to_mut(), field));
                    sink(chunk);
                })
            }
        }
    }

    /// Like [`Self::file`], for some rows of a database.
    pub fn rows(&mut self, path: &Arc<Path>, rows: &[RowSelection], sink: &mut dyn FnMut(Chunk)) -> io::Result<()> {
        self.database(path, |visitor| sqlite::visit_selected(path, rows, visitor), sink)
    }

    /// Like [`Self::file`], for the git objects for which `path` stands.
    pub fn objects(
        &mut self,
        path: &Arc<Path>,
        objects: &Objects,
        host: &Host,
        sink: &mut dyn FnMut(Chunk),
    ) -> io::Result<()> {
        let mut outcome = Ok(());
        objects.visit(host, &mut |Object { id, path: name, mut content }| {
            let container = Container::GitObject { id: id.into(), path: name.map(Arc::from) };
            keep_first_error(&mut outcome, self.split(&mut content, path, container, sink));
        })?;
        outcome
    }

    /// Like [`Self::file`], for content that can be read only once.
    pub fn stream(&mut self, content: &mut dyn Read, path: &Arc<Path>, sink: &mut dyn FnMut(Chunk)) -> io::Result<()> {
        let (format, mut content) = format::sniff(content)?;
        self.decode(format, &mut content, path, Container::Plain, sink)
    }

    fn decode(
        &mut self,
        format: FileFormat,
        content: &mut dyn Read,
        path: &Arc<Path>,
        container: Container,
        sink: &mut dyn FnMut(Chunk),
    ) -> io::Result<()> {
        let is_outermost = container == Container::Plain;
        let obstacle = match format {
            FileFormat::Plain => return self.split(content, path, container, sink),
            FileFormat::Zstd if is_outermost => return self.decompress(content, path, sink),
            FileFormat::Utf16 { big_endian } if is_outermost => {
                return self.split(&mut Utf16Reader::new(content, big_endian), path, Container::Utf16, sink);
            }
            FileFormat::Sealed(name) => format!("it is compressed with {name}: unpack it and scan the result"),
            _ if is_outermost => "a database cannot be read by rows from a pipe: name its file".to_owned(),
            _ => "what it decompresses to is encoded again: unpack it and scan the result".to_owned(),
        };
        // Some of it may stand in clear all the same.
        self.split(content, path, container, sink)?;
        Err(io::Error::other(obstacle))
    }

    fn decompress(&mut self, content: &mut dyn Read, path: &Arc<Path>, sink: &mut dyn FnMut(Chunk)) -> io::Result<()> {
        let mut limited = zstd::Decoder::new(content)?.take(self.max_decompressed);
        {
            let (format, mut content) = format::sniff(&mut limited)?;
            self.decode(format, &mut content, path, Container::Decompressed, sink)?;
        }
        self.require_end(limited.into_inner())
    }

    fn require_end(&self, mut decompressed: impl Read) -> io::Result<()> {
        match decompressed.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(io::Error::other(format!("it decompresses to more than {} MiB", self.max_decompressed >> 20))),
        }
    }

    fn database(
        &mut self,
        path: &Arc<Path>,
        visit: impl FnOnce(&mut dyn FnMut(DatabaseValue)) -> io::Result<()>,
        sink: &mut dyn FnMut(Chunk),
    ) -> io::Result<()> {
        let (mut outcome, mut allowance) = (Ok(()), self.max_decompressed);
        visit(&mut |piece| keep_first_error(&mut outcome, self.piece(piece, path, &mut allowance, sink)))?;
        outcome
    }

    /// `allowance` is how much may still be decompressed.
    fn piece(
        &mut self,
        piece: DatabaseValue,
        path: &Arc<Path>,
        allowance: &mut u64,
        sink: &mut dyn FnMut(Chunk),
    ) -> io::Result<()> {
        let (table, column, row): (Arc<str>, Arc<str>, _) = match piece.place {
            ValueLocation::Cell { table, column, row } => (table.into(), column.into(), Some(row)),
            ValueLocation::Leftover { file, offset } => {
                let source = ChunkSource { path: file.into(), container: Container::Leftover };
                return self.chunker.split(piece.content, &source, Position::at(offset), sink);
            }
        };
        let (format, mut content) = format::sniff_value(piece.content)?;
        if format == ValueFormat::Hex {
            let mut digits = Vec::new();
            content.by_ref().take(MAX_LOADED_LENGTH).read_to_end(&mut digits)?;
            let cell = Container::Cell { table: Arc::clone(&table), column: Arc::clone(&column), row };
            self.split(&mut digits.as_slice().chain(content), path, cell, sink)?;
            let Some(decoded) = text::from_hex(&digits) else { return Ok(()) };
            self.split_value(&mut decoded.as_slice(), path, Container::DecompressedCell { table, column, row }, sink)?;
            if digits.len() as u64 == MAX_LOADED_LENGTH {
                return Err(io::Error::other(format!("a value has {} MiB or more of hex", MAX_LOADED_LENGTH >> 20)));
            }
            return Ok(());
        }
        if format == ValueFormat::Plain {
            return self.split_value(&mut content, path, Container::Cell { table, column, row }, sink);
        }
        let mut limited = zstd::Decoder::new(content)?.take(*allowance);
        let outcome = self.split_value(&mut limited, path, Container::DecompressedCell { table, column, row }, sink);
        *allowance = limited.limit();
        outcome.and_then(|()| self.require_end(limited.into_inner()))
    }

    /// Like [`Self::split`], for a decoded value of a database, which may be in Protocol Buffers.
    fn split_value(
        &mut self,
        content: &mut dyn Read,
        path: &Arc<Path>,
        container: Container,
        sink: &mut dyn FnMut(Chunk),
    ) -> io::Result<()> {
        let mut start = Vec::new();
        content.take(1).read_to_end(&mut start)?;
        let more = if protobuf::may_begin(&start) { MAX_LOADED_LENGTH } else { 0 };
        // What came before a fault is searched all the same.
        let loaded = content.take(more).read_to_end(&mut start);
        let start = protobuf::without_frames(&start).unwrap_or(start);
        loaded.and(self.split(&mut start.as_slice().chain(content), path, container, sink))
    }

    fn split(
        &mut self,
        content: &mut dyn Read,
        path: &Arc<Path>,
        container: Container,
        sink: &mut dyn FnMut(Chunk),
    ) -> io::Result<()> {
        self.chunker.split(content, &ChunkSource { path: path.clone(), container }, Position::at(0), sink)
    }
}

/// Overwrites with spaces each string that is the value of the JSON field `name`.
pub fn blank_field(json: &mut [u8], name: &str) {
    let key = format!("\"{name}\":");
    let ends: Vec<_> = memmem::find_iter(json, &key).map(|start| start + key.len()).collect();
    for end in ends {
        let mut parts = json[end..].split_mut(|&byte| byte == b'"');
        if let (Some(gap), Some(value)) = (parts.next(), parts.next())
            && gap.trim_ascii().is_empty()
        {
            value.fill(b' ');
        }
    }
}

fn keep_first_error(outcome: &mut io::Result<()>, next: io::Result<()>) {
    if outcome.is_ok() {
        *outcome = next;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decompression_stops_at_the_limit_and_says_so() {
        let mut reader = FileReader { max_decompressed: 1 << 20, ..FileReader::new() };
        for (length, is_complete) in [(1 << 20, true), (3 << 20, false)] {
            let packed = zstd::encode_all(vec![b'a'; length].as_slice(), 1).unwrap();
            let mut seen = 0;
            let outcome =
                reader.stream(&mut packed.as_slice(), &Path::new("x").into(), &mut |chunk| seen += chunk.own.len());
            assert_eq!((seen, outcome.is_ok()), (1 << 20, is_complete));
        }
    }

    #[test]
    fn the_values_of_a_database_share_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let path: Arc<Path> = folder.path().join("threads.db").into();
        let (database, stores) =
            (rusqlite::Connection::open(&path).unwrap(), ClientFolders::new(&Host::isolated(folder.path())));
        database.execute("CREATE TABLE threads (data BLOB)", []).unwrap();
        let mut reader = FileReader { max_decompressed: 1 << 20, ..FileReader::new() };
        for is_complete in [true, true, false] {
            let packed = zstd::encode_all(vec![b'a'; 1 << 19].as_slice(), 1).unwrap();
            database.execute("INSERT INTO threads VALUES (?)", [packed]).unwrap();
            assert_eq!(reader.file(&path, true, &stores, &mut |_| {}).is_ok(), is_complete);
        }
    }
}
