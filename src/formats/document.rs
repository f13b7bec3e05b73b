//! Files that are one JSON document. Clients write them anew at each step, so one may be found cut off.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::Path;

use memchr::memchr_iter;

use super::{Json, Parsed, file};
use crate::base::encoding;

/// A document is held in memory whole, so what lies beyond this counts as cut off.
const MAX_BYTES: u64 = 256 << 20;
/// Enough to tell a format by.
const HEAD: u64 = 256 << 10;

/// The text of a document, without a byte-order mark.
pub fn read(path: &Path) -> io::Result<String> {
    read_up_to(path, MAX_BYTES)
}

/// Shows `look` the beginning of a document, with the lists and objects that are open there closed.
pub fn peek<T>(path: &Path, look: impl FnOnce(Json) -> T) -> io::Result<T> {
    Ok(look(Parsed::salvaged(&read_up_to(path, HEAD)?).0.root()))
}

/// Shows `look` all that can be read of a document.
pub fn visit<T>(path: &Path, look: impl FnOnce(Json) -> T) -> io::Result<T> {
    Ok(look(Parsed::salvaged(&read(path)?).0.root()))
}

fn read_up_to(path: &Path, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(encoding::decode(&bytes).into_owned())
}

/// A parsed document that knows on which line each of its values begins.
pub struct JsonDocument<'a> {
    pub root: Json<'a>,
    text: &'a str,
    /// The offset last asked about and its line, so that going through a document counts each line once.
    mark: Cell<(usize, usize)>,
}

impl<'a> JsonDocument<'a> {
    /// `root` must have been parsed from `text`.
    pub fn new(text: &'a str, root: Json<'a>) -> Self {
        Self { root, text, mark: Cell::new((0, 1)) }
    }

    /// From 1.
    pub fn line_of(&self, value: Json) -> Option<usize> {
        let (offset, (marked, line)) = (value.offset_in(self.text)?, self.mark.get());
        let between = memchr_iter(b'\n', self.text.as_bytes().get(offset.min(marked)..offset.max(marked))?).count();
        let line = if offset < marked { line - between } else { line + between };
        self.mark.set((offset, line));
        Some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_know_their_lines_in_any_order() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}{\r\n \"a\": 1,\r\n\r\n \"b\": 2, \"cut").unwrap();
        let text = read(file.path()).unwrap();
        let (parsed, _) = Parsed::salvaged(&text);
        let document = JsonDocument::new(&text, parsed.root());
        assert_eq!(["b", "a", "cut"].map(|key| document.line_of(document.root.get(key))), [Some(4), Some(2), None]);
    }
}
