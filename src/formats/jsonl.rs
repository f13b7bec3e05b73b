//! Files with one JSON object a line, read as a stream. A damaged line costs that line alone.

use std::io::{self, Read};
use std::path::Path;

use memchr::{memchr, memrchr};

use super::{Json, Parsed, file};
use crate::base::encoding;

/// Reads begin small, since many callers want only the first few lines.
const FIRST_READ: usize = 8 << 10;
/// Small enough to stay in the CPU's cache until it is parsed.
const MAX_READ_BYTES: usize = 128 << 10;
/// A longer line comes in pieces, which count as damaged.
const MAX_LINE_LENGTH: usize = 128 << 20;

/// A reader that splits a stream into runs of whole lines.
pub struct Chunks<R> {
    source: R,
    /// It is zeroed only when it grows, and holds `filled` bytes of the stream.
    buffer: Vec<u8>,
    filled: usize,
    handed_out: usize,
    read_size: usize,
    /// Held back until what came before it has been handed out.
    failure: Option<io::Error>,
}

impl<R: Read> Chunks<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), filled: 0, handed_out: 0, read_size: FIRST_READ, failure: None }
    }

    pub fn next_chunk(&mut self) -> io::Result<Option<&[u8]>> {
        self.buffer.copy_within(self.handed_out..self.filled, 0);
        self.filled -= self.handed_out;
        self.handed_out = self.fill();
        if self.handed_out == 0 {
            return self.failure.take().map_or(Ok(None), Err);
        }
        Ok(self.buffer.get(..self.handed_out))
    }

    /// Returns how much of the buffer is ready.
    fn fill(&mut self) -> usize {
        while self.failure.is_none() && self.filled < MAX_LINE_LENGTH {
            let (start, end) = (self.filled, self.filled + self.read_size);
            self.buffer.resize(end.max(self.buffer.len()), 0);
            match self.source.read(&mut self.buffer[start..end]) {
                Ok(0) => break,
                Ok(count) => (self.filled, self.read_size) = (start + count, (self.read_size * 2).min(MAX_READ_BYTES)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.failure = Some(error),
            }
            if let Some(end) = memrchr(b'\n', &self.buffer[start..self.filled]) {
                return start + end + 1;
            }
        }
        self.filled
    }
}

/// A reader that turns the chunks of one file into records.
#[derive(Default)]
pub struct RecordReader {
    lines: usize,
    pub damaged_lines: usize,
}

impl RecordReader {
    /// Visits each record with the number of its line, from 1.
    pub fn visit(&mut self, mut chunk: &[u8], mut visit: impl FnMut(usize, Json)) {
        while !chunk.is_empty() {
            let (line, rest) = chunk.split_at(memchr(b'\n', chunk).map_or(chunk.len(), |end| end + 1));
            chunk = rest;
            self.lines += 1;
            if !visit_line(encoding::decode(line).trim(), |record| visit(self.lines, record)) {
                self.damaged_lines += 1;
            }
        }
    }
}

/// Visits every whole record on a line, those glued to the remains of another too. Returns whether that was all.
fn visit_line(mut rest: &str, mut visit: impl FnMut(Json)) -> bool {
    let mut is_whole = true;
    while !rest.is_empty() {
        let object = rest.starts_with('{').then(|| Parsed::prefix(rest)).flatten();
        rest = match object.map(|(parsed, after)| (parsed, after.trim_start())) {
            Some((parsed, after)) if !after.starts_with([',', '}', ']']) => {
                visit(parsed.root());
                after
            }
            // An object that more JSON follows is part of the cut record.
            inner => {
                is_whole = false;
                let after = inner.map_or_else(|| rest.strip_prefix('{').unwrap_or(rest), |(_, after)| after);
                after.find("{\"").and_then(|start| after.get(start..)).unwrap_or_default()
            }
        };
    }
    is_whole
}

/// Reads only as far as the first record for which `pick` gives something. A file that has damaged lines and no
/// records is an error.
pub fn find<T>(path: &Path, mut pick: impl FnMut(Json) -> Option<T>) -> io::Result<Option<T>> {
    let (mut chunks, mut records) = (Chunks::new(file::open(path)?), RecordReader::default());
    let (mut found, mut has_records) = (None, false);
    while found.is_none()
        && let Some(chunk) = chunks.next_chunk()?
    {
        // A database can be huge, and the JSON in its rows is not its own format.
        if !has_records && super::sqlite::is_database(chunk) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it is a database"));
        }
        records.visit(chunk, |_, record| {
            has_records = true;
            found = found.take().or_else(|| pick(record));
        });
    }
    if !has_records && records.damaged_lines > 0 {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it holds no whole record"));
    }
    Ok(found)
}

/// Visits the records in the last `limit` bytes. Returns whether those were the whole file.
pub fn visit_tail(path: &Path, limit: usize, mut visit: impl FnMut(Json)) -> io::Result<bool> {
    let tail = file::tail(path, limit)?;
    let is_whole = tail.len() < limit;
    let start = if is_whole { 0 } else { memchr(b'\n', &tail).unwrap_or(tail.len()) };
    RecordReader::default().visit(tail.get(start..).unwrap_or_default(), |_, record| visit(record));
    Ok(is_whole)
}
