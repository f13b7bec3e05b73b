//! Taking a session out of a JSON list. Its entry becomes spaces, so no second copy of the file is ever on disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use serde_json::value::RawValue;

use crate::agents::SessionIndex;
use crate::base::encoding;
use crate::formats::{Parsed, document};

/// A list that cannot be read has no entries, for the client either.
pub fn ids_in(path: &Path, index: SessionIndex) -> Vec<String> {
    let text = document::read(path).unwrap_or_default();
    entries(&text, index).unwrap_or_default().into_iter().map(|(id, _)| id).collect()
}

pub fn take_out(path: &Path, index: SessionIndex, id: &str) -> io::Result<()> {
    if !path.symlink_metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (mut file, mut text) = (File::options().read(true).write(true).open(path)?, String::new());
    let modified = file.metadata()?.modified()?;
    file.read_to_string(&mut text)?;
    while let Some(range) = place_of(&text, index, id) {
        let spaces = " ".repeat(range.len());
        file.seek(SeekFrom::Start(range.start as u64))?;
        file.write_all(spaces.as_bytes())?;
        text.replace_range(range, &spaces);
    }
    file.set_modified(modified)
}

/// Where the first entry for `id` stands, with one of the commas beside it.
fn place_of(text: &str, index: SessionIndex, id: &str) -> Option<Range<usize>> {
    let entries = entries(text, index)?;
    let at = entries.iter().position(|(own, _)| own == id)?;
    let (_, own) = entries.get(at)?;
    Some(match (at.checked_sub(1).and_then(|before| entries.get(before)), entries.get(at + 1)) {
        (Some((_, before)), _) => before.end..own.end,
        (None, Some((_, after))) => own.start..after.start,
        (None, None) => own.clone(),
    })
}

fn entries(text: &str, index: SessionIndex) -> Option<Vec<(String, Range<usize>)>> {
    let document = encoding::strip_bom(text);
    let list = match index.list {
        Some(field) => serde_json::from_str::<HashMap<String, &RawValue>>(document).ok()?.remove(field)?.get(),
        None => document,
    };
    let with_place = |entry: &RawValue| {
        let start = entry.get().as_ptr().addr() - text.as_ptr().addr();
        let id = Parsed::whole(entry.get()).and_then(|entry| entry.root().get(index.id).string());
        (id.unwrap_or_default(), start..start + entry.get().len())
    };
    Some(serde_json::from_str::<Vec<&RawValue>>(list).ok()?.into_iter().map(with_place).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn an_entry_goes_wherever_it_stands_and_the_rest_stays_json() {
        let index = SessionIndex { file_name: "", list: Some("all"), id: "id" };
        for ids in [&["a"][..], &["a", "ab"], &["ab", "a"], &["b", "a", "c"], &["a", "a", "é"], &["b"]] {
            let list = |ids: Vec<&&str>| json!({"all": Value::from_iter(ids.iter().map(|id| json!({"id": id})))});
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, format!("{:#}", list(ids.iter().collect()))).unwrap();
            take_out(file.path(), index, "a").unwrap();
            let left: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
            assert_eq!(left, list(ids.iter().filter(|id| **id != "a").collect()));
        }
    }
}
