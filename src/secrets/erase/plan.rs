//! Reads a file of any size, and works out all its edits before anything is written.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;

use memchr::memrchr_iter;

use super::edit::{self, MarkerEdit};
use crate::secrets::scan::{self, FileFormat, Utf16Reader};

/// How much is read at a time.
pub const STEP: usize = if cfg!(test) { 64 << 10 } else { 1 << 20 };
/// A longer record is searched in overlapping parts.
pub const MAX_RECORD_LENGTH: usize = 64 * STEP;
/// Room for the longest value, with what marks it.
const REACH: usize = 32 << 10;

/// A function from whole records or lines to their edits, in order and without overlaps.
pub type ProposeEdits<'a> = dyn Fn(&[u8]) -> Vec<MarkerEdit> + 'a;

/// The edits that erase the secrets in one file.
pub struct ErasePlan {
    pub format: FileFormat,
    /// In order, by their place in the file's bytes once those are decompressed.
    pub edits: Vec<MarkerEdit>,
    /// Of the decompressed content.
    pub length: u64,
    /// How many edits would have broken a record.
    refused: usize,
}

impl ErasePlan {
    pub fn of(file: &File, propose: &ProposeEdits) -> io::Result<Self> {
        let format = scan::sniff(content(file, FileFormat::Plain)?)?.0;
        let mut plan = Self::empty(format);
        match format {
            FileFormat::Plain => plan.search(content(file, format)?, propose)?,
            FileFormat::Zstd => {
                let (FileFormat::Plain, text) = scan::sniff(content(file, format)?.take(scan::MAX_DECOMPRESSED_BYTES))?
                else {
                    return Err(io::Error::other("what it decompresses to is encoded again"));
                };
                plan.search(text, propose)?;
                if plan.length == scan::MAX_DECOMPRESSED_BYTES {
                    return Err(io::Error::other("it decompresses to too much"));
                }
            }
            FileFormat::Utf16 { big_endian } => {
                let text = || content(file, format).map(|units| Utf16Reader::new(units, big_endian));
                plan.search(text()?, propose)?;
                plan.widen(text()?, big_endian)?;
                plan.add_appended(file, propose)?;
            }
            FileFormat::Database => return Err(io::Error::other("it is a database, not a file of text")),
            FileFormat::Sealed(name) => return Err(io::Error::other(format!("it is compressed with {name}"))),
        }
        Ok(plan)
    }

    fn empty(format: FileFormat) -> Self {
        Self { format, edits: Vec::new(), length: 0, refused: 0 }
    }

    /// Programs append to a UTF-16 file without regard to its encoding, so its bytes are searched as they are too.
    fn add_appended(&mut self, file: &File, propose: &ProposeEdits) -> io::Result<()> {
        // This search cannot tell which edits would break a record.
        if self.refused > 0 {
            return Ok(());
        }
        let mut raw = Self::empty(FileFormat::Plain);
        raw.search(content(file, FileFormat::Plain)?, propose)?;
        let is_new = |edit: &MarkerEdit| {
            let next = self.edits.get(self.edits.partition_point(|known| known.end() <= edit.start));
            next.is_none_or(|known| known.start >= edit.end())
        };
        raw.edits.retain(is_new);
        self.edits.append(&mut raw.edits);
        self.edits.sort_by_key(|edit| edit.start);
        self.refused = raw.refused;
        Ok(())
    }

    /// How many ranges change, unless some have to stay.
    pub fn outcome(&self) -> io::Result<u64> {
        match self.refused {
            0 => Ok(self.edits.len() as u64),
            _ => Err(io::Error::new(io::ErrorKind::InvalidData, "a record in it would no longer parse as JSON")),
        }
    }

    /// Writes the decompressed content with the edits made.
    pub fn write(&self, file: &File, to: &mut dyn Write) -> io::Result<()> {
        let (mut content, mut bytes, mut offset) = (content(file, self.format)?, Vec::new(), 0);
        while content.by_ref().take(STEP as u64).read_to_end(&mut bytes)? > 0 {
            edit::apply(&self.edits, &mut bytes, offset);
            to.write_all(&bytes)?;
            offset += bytes.len() as u64;
            bytes.clear();
        }
        Ok(())
    }

    fn search(&mut self, mut text: impl Read, propose: &ProposeEdits) -> io::Result<()> {
        // The first `searched` bytes of the buffer are there only as context.
        let (mut buffer, mut searched) = (Vec::new(), 0);
        loop {
            let read = text.by_ref().take(STEP as u64).read_to_end(&mut buffer)?;
            let end = if read < STEP { Some(buffer.len()) } else { last_record_start(&buffer, buffer.len() - read) };
            let (done, context) = match end {
                Some(end) => {
                    self.add(&buffer[..end], searched..end, propose);
                    (end, 0)
                }
                None if buffer.len() < MAX_RECORD_LENGTH => continue,
                None => {
                    self.add(&buffer, searched..buffer.len() - REACH, propose);
                    (buffer.len() - 2 * REACH, REACH)
                }
            };
            buffer.drain(..done);
            self.length += done as u64;
            searched = context;
            if read < STEP {
                return Ok(());
            }
        }
    }

    /// Adds the edits that start in the `own` part of `text`, which stands at `self.length`.
    fn add(&mut self, text: &[u8], own: Range<usize>, propose: &ProposeEdits) {
        let mut edits = propose(text);
        let erased = self.edits.last().map_or(0, MarkerEdit::end);
        edits.retain(|edit| own.contains(&(edit.start as usize)) && self.length + edit.start >= erased);
        let count = edits.len();
        if own.len() < text.len() {
            edits.retain(|edit| !edit.touches_syntax(text));
        }
        let edits = edit::keeping_json(text, edits);
        self.refused += count - edits.len();
        self.edits.extend(edits.into_iter().map(|edit| MarkerEdit { start: self.length + edit.start, ..edit }));
    }

    /// Moves the edits from `text` to the UTF-16 that it was decoded from, where each of its characters is one unit.
    fn widen(&mut self, text: impl Read, big_endian: bool) -> io::Result<()> {
        let (mut text, mut passed, mut units) = (BufReader::new(text), 0, 0);
        let mut units_before = |offset: u64| {
            for byte in Read::take(&mut text, offset - passed).bytes() {
                units += u64::from(!matches!(byte?, 0x80..0xc0));
            }
            passed = offset;
            io::Result::Ok(units)
        };
        for edit in &mut self.edits {
            let (start, end) = (units_before(edit.start)?, units_before(edit.end())?);
            let letters = edit.marker.iter().take((end - start) as usize);
            edit.marker = letters.flat_map(|&letter| if big_endian { [0, letter] } else { [letter, 0] }).collect();
            edit.start = start * 2;
        }
        Ok(())
    }
}

/// The file from its start, decompressed.
fn content(mut file: &File, format: FileFormat) -> io::Result<Box<dyn Read + '_>> {
    file.rewind()?;
    Ok(if format == FileFormat::Zstd { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}

/// Where the last JSON record after `from` begins. No secret spans two.
fn last_record_start(bytes: &[u8], from: usize) -> Option<usize> {
    let mut line_starts = memrchr_iter(b'\n', &bytes[from..]).map(|index| from + index + 1);
    line_starts.find(|&start| bytes[start..].starts_with(b"{\"") && bytes[..start].trim_ascii_end().ends_with(b"}"))
}
