//! What many commits change, and the patches of many files, each in a fixed number of git processes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::command::{path_from, quoted, records};
use super::mode::{GITLINK, GONE};
use super::{Git, GitFailure, Repository, missing_among};

/// A function that makes a git command, and so chooses which objects git can see.
pub type MakeGit<'a> = &'a dyn Fn(&[&str]) -> Git;

/// The files at which two commits differ.
pub type TreeChange = BTreeMap<PathBuf, FileChange>;

/// A file before and after.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileChange {
    pub old: TreeEntry,
    pub new: TreeEntry,
}

/// A mode and an id, which are zeros where there is no file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TreeEntry {
    pub mode: String,
    pub id: String,
}

/// One hunk of a patch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Hunk {
    /// The lines of the old file that it replaces, such as `-4,2`.
    pub place: Vec<u8>,
    /// Of its lines.
    pub digest: [u8; 32],
}

/// The hunks of each change. One is missing if its file is binary, or if a partial clone lacks the content.
pub type Patches = HashMap<FileChange, Vec<Hunk>>;

/// The change between each pair of commits, given as `(new, old)`, in their order.
pub fn tree_changes(git: MakeGit, pairs: &[(&str, &str)]) -> Result<Vec<TreeChange>, GitFailure> {
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    let diff = git(&["diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", "--ignore-submodules=none"]);
    let listing = diff.input_lines(pairs.iter().map(|(new, old)| format!("{new} {old}"))).bytes()?;
    let (mut changes, mut fields) = (Vec::new(), records(&listing));
    while let Some(field) = fields.next() {
        let header = String::from_utf8_lossy(field);
        let [old_mode, new_mode, old_id, new_id, _] = *header.trim_start_matches(':').split(' ').collect::<Vec<_>>()
        else {
            changes.push(TreeChange::new());
            continue;
        };
        let entry = |mode: &str, id: &str| TreeEntry { mode: mode.into(), id: id.into() };
        if let (Some(change), Some(path)) = (changes.last_mut(), fields.next()) {
            change.insert(path_from(path), FileChange { old: entry(old_mode, old_id), new: entry(new_mode, new_id) });
        }
    }
    if changes.len() != pairs.len() {
        return Err(GitFailure::Io("cannot understand the output of git diff-tree".into()));
    }
    Ok(changes)
}

/// The patch of each change, with this many lines of context.
///
/// Git compares many pairs of files at once only as two trees. So these are made in a temporary folder, with each
/// change's number for a file name.
pub fn patches(
    repository: &Repository,
    git: MakeGit,
    changes: BTreeSet<FileChange>,
    context: usize,
) -> Result<Patches, GitFailure> {
    if changes.is_empty() {
        return Ok(Patches::new());
    }
    let missing = missing_among(git(&["cat-file"]), changes.iter().flat_map(FileChange::blobs))?;
    let changes: Vec<_> = changes.into_iter().filter(|it| it.blobs().all(|id| !missing.contains(id))).collect();
    let scratch = repository.host().scratch_dir().map_err(|error| GitFailure::Io(error.cause))?;
    let old = make_tree(repository, scratch.path(), changes.iter().map(|change| &change.old))?;
    let new = make_tree(repository, scratch.path(), changes.iter().map(|change| &change.new))?;
    // Only now, since git touches any copy that it can see of an object that it is asked to write.
    fs::create_dir_all(scratch.path().join("info"))?;
    fs::write(scratch.path().join("info/alternates"), quoted(&repository.common_dir().join("objects")) + "\n")?;

    let mut output = tempfile::tempfile_in(scratch.path())?;
    let diff = git(&["diff-tree", "--patch", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-prefix"]);
    let diff = diff.args(["--ignore-submodules=none", "--inter-hunk-context=0", &format!("--unified={context}")]);
    // The worktree's attributes are not about these names.
    let diff = diff.env("GIT_ATTR_SOURCE", &old);
    diff.args([old, new]).env("GIT_OBJECT_DIRECTORY", scratch.path()).write_to(output.try_clone()?).bytes()?;
    output.rewind()?;
    let hunks = read_hunks(BufReader::new(output), changes.len())?;
    Ok(changes.into_iter().zip(hunks).filter_map(|(change, hunks)| Some((change, hunks?))).collect())
}

impl FileChange {
    fn blobs(&self) -> impl Iterator<Item = &String> {
        [&self.old, &self.new].into_iter().filter(|it| it.mode != GONE && it.mode != GITLINK).map(|it| &it.id)
    }
}

fn make_tree<'a>(
    repository: &Repository,
    objects: &Path,
    entries: impl Iterator<Item = &'a TreeEntry>,
) -> Result<String, GitFailure> {
    let lines = entries.enumerate().filter(|(_, entry)| entry.mode != GONE).map(|(number, TreeEntry { mode, id })| {
        format!("{mode} {} {id}\t{number}", if mode == GITLINK { "commit" } else { "blob" })
    });
    repository.git(["mktree", "--missing"]).env("GIT_OBJECT_DIRECTORY", objects).input_lines(lines).text()
}

/// By the number that names each file. `None` for a binary one.
fn read_hunks(patch: impl BufRead, files: usize) -> Result<Vec<Option<Vec<Hunk>>>, GitFailure> {
    let mut hunks: Vec<_> = (0..files).map(|_| Some(Vec::new())).collect();
    let (mut file, mut open) = (files, None::<(Vec<u8>, Sha256)>);
    // The last line closes the last hunk.
    for line in patch.split(b'\n').chain([Ok(b"diff --git ".to_vec())]) {
        let line = line?;
        let (names, ranges) = (line.strip_prefix(b"diff --git "), line.strip_prefix(b"@@ "));
        if (names.is_some() || ranges.is_some())
            && let (Some((place, lines)), Some(Some(hunks))) = (open.take(), hunks.get_mut(file))
        {
            hunks.push(Hunk { place, digest: lines.finalize().into() });
        }
        let first_word = |text: &[u8]| text.split(|&byte| byte == b' ').next().unwrap_or_default().to_vec();
        if let Some(names) = names {
            file = String::from_utf8_lossy(&first_word(names)).parse().unwrap_or(files);
        } else if let Some(ranges) = ranges {
            open = Some((first_word(ranges), Sha256::new()));
        } else if let Some((_, lines)) = &mut open {
            lines.update(&line);
            lines.update(b"\n");
        } else if line.starts_with(b"Binary files ")
            && let Some(hunks) = hunks.get_mut(file)
        {
            *hunks = None;
        }
    }
    Ok(hunks)
}
