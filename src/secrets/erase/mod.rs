//! Overwrites secrets with a marker of the same length. What to overwrite is the caller's choice.

mod compressed;
mod database;
mod edit;
mod in_place;
mod plan;
mod target;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

pub use self::database::{MatchingRows, decompress, delete_rows, in_database};
use crate::agents;
use crate::formats::file;
use crate::secrets::scan::{FileFormat, blank_field};
use plan::{ErasePlan, ProposeEdits};
use target::{LockedFile, WriteStamp};

/// A function from whole records or lines to the ranges to overwrite, in any order.
pub type FindRanges<'a> = dyn Fn(&[u8]) -> Vec<Range<usize>> + Sync + 'a;

/// An offset, and the bytes that take the place of as many there.
pub type Patch = (usize, Vec<u8>);

/// Puts the marker in each range, and says how many changed. JSON that the marker would break is left as it is.
pub fn overwrite(bytes: &mut [u8], find: &FindRanges) -> u64 {
    let edits = edit::keeping_json(bytes, edit::at(bytes, find(bytes)));
    edit::apply(&edits, bytes, 0);
    edits.len() as u64
}

/// Erases in a file that is not a database, but for a client's own login, and says how many ranges changed.
///
/// JSON that the marker would break is left as it is, and is an error once the rest is erased. The file's other hard
/// links change with it, so the caller must know where they lie.
pub fn in_file(path: &Path, find: &FindRanges) -> io::Result<u64> {
    let logins = agents::login_fields_in(path);
    edit_file(path, &|text| {
        let mut searched = Cow::Borrowed(text);
        logins.iter().for_each(|field| blank_field(searched.to_mut(), field));
        edit::at(text, find(&searched))
    })
}

/// Writes other bytes than the marker, as carefully. `find` says where in some whole records each goes.
pub fn patch_file(path: &Path, find: &dyn Fn(&[u8]) -> Vec<Patch>) -> io::Result<u64> {
    edit_file(path, &|text| edit::patches(text, find(text)))
}

fn edit_file(path: &Path, propose: &ProposeEdits) -> io::Result<u64> {
    let target = LockedFile::open(path)?;
    compressed::remove_leftover(path)?;
    let plan = ErasePlan::of(&target.file, propose)?;
    if !plan.edits.is_empty() {
        match plan.format {
            FileFormat::Zstd => compressed::replace(target, &plan)?,
            _ => in_place::write(&target, &target.writable()?, &plan.edits)?,
        }
    }
    plan.outcome()
}

/// Writes the content of `from`, decompressed and erased, and says how many ranges changed.
///
/// After an error, what was written may hold secrets.
pub fn copy(from: &Path, to: &mut dyn Write, find: &FindRanges) -> io::Result<u64> {
    let file = file::open_regular(from)?;
    let stamp = WriteStamp::of(&file)?;
    let plan = ErasePlan::of(&file, &|text| edit::at(text, find(text)))?;
    let changed = plan.outcome()?;
    plan.write(&file, to)?;
    stamp.require(&WriteStamp::of(&file)?)?;
    Ok(changed)
}
