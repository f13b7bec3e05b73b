//! Questions about objects by their ids. Each takes `cat_file`, a `git cat-file` without options, so that the caller
//! chooses which objects git can see.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use super::command::{Git, GitFailure, UNHURRIED};

/// Whether `text` is a whole object id. One from a receipt or a rescue must be, before it goes into a command.
pub fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// For each id, the commit that it is or tags, if we have it.
pub(super) fn commits_behind(
    cat_file: Git,
    ids: impl IntoIterator<Item = impl Display>,
) -> Result<Vec<Option<String>>, GitFailure> {
    let questions = ids.into_iter().map(|id| format!("{id}^{{}}"));
    let answers = cat_file.args(["--batch-check=%(objectname) %(objecttype)"]).input_lines(questions).lines()?;
    Ok(answers.iter().map(|line| line.strip_suffix(" commit").map(str::to_owned)).collect())
}

/// The commits that these ids are or tag, as far as we have them.
pub fn commits_among(
    cat_file: Git,
    ids: impl IntoIterator<Item = impl Display>,
) -> Result<BTreeSet<String>, GitFailure> {
    Ok(commits_behind(cat_file, ids)?.into_iter().flatten().collect())
}

/// Those of `ids`, which are whole ids, that git does not find.
pub fn missing_among(
    cat_file: Git,
    ids: impl IntoIterator<Item = impl Display>,
) -> Result<BTreeSet<String>, GitFailure> {
    let answers = cat_file.args(["--batch-check=found"]).input_lines(ids).lines()?;
    Ok(answers.iter().filter_map(|line| Some(line.strip_suffix(" missing")?.to_owned())).collect())
}

/// Gives `visit` the position, type and content of each object. They pass through a file in `folder`, not through
/// memory.
pub fn each_object<'i>(
    cat_file: Git,
    ids: impl IntoIterator<Item = &'i str>,
    folder: &Path,
    visit: &mut dyn FnMut(usize, &str, &mut dyn Read) -> io::Result<()>,
) -> Result<(), GitFailure> {
    let mut file = tempfile::tempfile_in(folder)?;
    let batch = cat_file.deadline(UNHURRIED).args(["--batch=%(objecttype) %(objectsize)"]);
    batch.input_lines(ids).write_to(file.try_clone()?).bytes()?;
    file.rewind()?;
    let (mut reader, mut header) = (BufReader::new(file), String::new());
    for position in 0.. {
        header.clear();
        if reader.read_line(&mut header)? == 0 {
            break;
        }
        let described = header.trim_end().split_once(' ').and_then(|(kind, size)| Some((kind, size.parse().ok()?)));
        let (kind, size) = described.ok_or_else(|| GitFailure::Io(format!("the object {}", header.trim_end())))?;
        let mut content = reader.by_ref().take(size);
        visit(position, kind, &mut content)?;
        io::copy(&mut content, &mut io::sink())?;
        reader.seek_relative(1)?;
    }
    Ok(())
}
