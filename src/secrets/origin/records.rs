//! Fetches the records in which a file's copies lie, and has the file's agent say who wrote them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::TracedCopy;
use crate::agents::{OriginKind, RecordCell, RecordSite, TextReader};
use crate::base::encoding;
use crate::formats::sqlite::Database;
use crate::formats::{Parsed, file};
use crate::secrets::scan::{Container, Spot};

/// A longer record goes without attribution.
const MAX_RECORD_LENGTH: u64 = 48 << 20;
/// Bounds the work for a secret that one file repeats without end.
const MAX_RECORDS_ASKED: usize = 64;

/// Fills in the entries of one file's sightings, and drops those that cannot be the first.
pub fn attribute(mut copies: Vec<TracedCopy>) -> Vec<TracedCopy> {
    let Some(file) = copies.first().map(|first| first.file).filter(|file| file.has_records()) else {
        copies.dedup_by_key(|copy| copy.secret);
        return copies;
    };
    if let Some(entry_at) = file.text_reader() {
        return attribute_in_text(&file.path, entry_at, copies);
    }
    let mut reader = SpotReader::new(&file.path);
    let is_document = file.path.extension().is_some_and(|extension| extension == "json");
    let start_of = |spot: &Spot| match spot.container {
        Container::Plain | Container::Decompressed if !is_document => spot.line_start,
        _ => 0,
    };
    let place = |it: &TracedCopy| (it.spot.container.clone(), start_of(it.spot));
    copies.sort_by_cached_key(place);

    let mut asks_left: HashMap<_, _> = copies.iter().map(|it| (it.secret, MAX_RECORDS_ASKED)).collect();
    for group in copies.chunk_by_mut(|a, b| place(a) == place(b)) {
        let Some(open) = group.iter().find(|it| asks_left.get(&it.secret) != Some(&0)) else { continue };
        let (spot, start) = (open.spot, start_of(open.spot));
        let is_in_order = !is_document && !matches!(spot.container, Container::Cell { .. });
        // Scanning has already reported a file that cannot be read.
        reader.ask(spot, start, is_document, group).ok();
        for TracedCopy { secret, entry, .. } in group {
            let is_settled = is_in_order && !entry.is_echo && entry.source != OriginKind::Unknown;
            asks_left.entry(*secret).and_modify(|left| *left = if is_settled { 0 } else { left.saturating_sub(1) });
        }
    }
    copies
}

/// Such a file only grows, so each secret's first copy is the one that counts.
fn attribute_in_text<'a>(path: &Path, entry_at: TextReader, mut copies: Vec<TracedCopy<'a>>) -> Vec<TracedCopy<'a>> {
    copies.sort_by_key(|copy| (copy.secret, copy.spot.span().start));
    copies.dedup_by_key(|copy| copy.secret);
    // Scanning has already reported a file that cannot be read.
    let content = file::open(path).and_then(|source| read_record(&mut BufReader::new(source), true));
    let text = with_offsets_kept(&content.unwrap_or_default());
    for TracedCopy { spot, entry, .. } in &mut copies {
        let offset = usize::try_from(spot.span().start).ok().filter(|&offset| offset < text.len());
        if let Some(found) = offset.and_then(|offset| entry_at(&text, offset)) {
            *entry = found;
        }
    }
    copies
}

/// One file, opened in whichever way its spots need, and read forwards.
struct SpotReader<'a> {
    path: &'a Path,
    plain: Option<BufReader<File>>,
    /// With the number of bytes taken from it.
    stream: Option<(BufReader<Box<dyn Read>>, u64)>,
    database: Option<Database>,
}

impl<'a> SpotReader<'a> {
    fn new(path: &'a Path) -> Self {
        Self { path, plain: None, stream: None, database: None }
    }

    /// Asks about each of `group`, which lie in the record that holds `spot` and begins at `start`.
    fn ask(&mut self, spot: &Spot, start: u64, is_document: bool, group: &mut [TracedCopy]) -> io::Result<()> {
        match &spot.container {
            Container::Cell { table, column, row: Some(row) } => {
                let database = opened(&mut self.database, || Database::open(self.path))?;
                let row = database.row(table, *row)?.unwrap_or_default();
                let content = row.bytes(column).unwrap_or_default().to_vec();
                ask_about(content, 0, Some((database, RecordCell { table, column, row: &row })), group);
            }
            Container::Plain => {
                let plain = opened(&mut self.plain, || file::open_regular(self.path).map(BufReader::new))?;
                plain.seek(SeekFrom::Start(start))?;
                ask_about(read_record(plain, is_document)?, start, None, group);
            }
            Container::Decompressed => {
                let (stream, taken) = opened(&mut self.stream, || Ok((BufReader::new(file::open(self.path)?), 0)))?;
                let gap = start.checked_sub(*taken).ok_or(io::ErrorKind::NotSeekable)?;
                *taken += io::copy(&mut stream.take(gap), &mut io::sink())?;
                let content = read_record(stream, is_document)?;
                *taken += content.len() as u64;
                ask_about(content, start, None, group);
            }
            _ => {}
        }
        Ok(())
    }
}

fn opened<T>(slot: &mut Option<T>, open: impl FnOnce() -> io::Result<T>) -> io::Result<&mut T> {
    let value = slot.take().map_or_else(open, Ok)?;
    Ok(slot.insert(value))
}

fn read_record(source: &mut impl BufRead, is_document: bool) -> io::Result<Vec<u8>> {
    let (mut content, mut source) = (Vec::new(), source.take(MAX_RECORD_LENGTH));
    if is_document { source.read_to_end(&mut content) } else { source.read_until(b'\n', &mut content) }?;
    Ok(content)
}

fn ask_about(content: Vec<u8>, start: u64, cell: Option<(&Database, RecordCell)>, group: &mut [TracedCopy]) {
    let (database, cell) = cell.unzip();
    let text = String::from_utf8(content).unwrap_or_else(|error| with_offsets_kept(error.as_bytes()));
    let parsed = Parsed::prefix(encoding::strip_bom(&text)).map(|(parsed, _)| parsed);
    let json = parsed.as_ref().map(Parsed::root).unwrap_or_default();
    for TracedCopy { spot, file, entry, .. } in group {
        let offset = spot.span().start.checked_sub(start).and_then(|offset| usize::try_from(offset).ok());
        let record =
            offset.and_then(|offset| text.get(offset..)).map(|rest| RecordSite { file, json, cell, database, rest });
        if let Some(found) = record.filter(|it| cell.is_some() || it.is_in(json)).and_then(|it| it.entry()) {
            *entry = found;
        }
    }
}

/// Text in which a question mark stands for each byte that is not UTF-8.
fn with_offsets_kept(bytes: &[u8]) -> String {
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '?'))).collect()
}
