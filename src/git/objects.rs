//! Reading the objects that a tool has stored, apart from those of the user's own commits.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use memchr::memchr;

use super::command::{Git, GitFailure};
use super::layout::read_small;
use super::path_from;
use crate::base::host::{Host, real_path};
use crate::base::text::shell_quote;

const DEADLINE: Duration = Duration::from_mins(5);
/// Objects are fetched in batches of about this many bytes, and none is held for longer.
const BATCH: usize = 8 << 20;
const MAX_OBJECT_BYTES: usize = 128 << 20;
/// A damaged tree could hold itself.
const MAX_PATH_DEPTH: usize = 256;

/// Some of the objects in a git folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Objects {
    /// All that it holds itself, whether or not a ref leads there, and none that it borrows.
    Own { git_dir: PathBuf },
    /// What the refs at and below `name` add. Like a stash, each has a commit of the user's as its first parent.
    AddedBy { git_dir: PathBuf, name: String },
}

/// A file's content, or a commit.
pub struct Object<'a> {
    pub id: &'a str,
    /// One name that it had in the project.
    pub path: Option<String>,
    pub content: &'a [u8],
}

struct ObjectHeader {
    id: String,
    is_tree: bool,
    size: usize,
}

/// A map from an object to a tree that holds it and its name there.
#[derive(Default)]
struct ObjectNames(HashMap<String, (String, String)>);

struct ObjectReader<'a> {
    host: &'a Host,
    program: PathBuf,
    git_dir: PathBuf,
    end: Instant,
}

impl Objects {
    /// After an error, `visitor` has still seen all that could be read.
    pub fn visit(&self, host: &Host, visitor: &mut dyn FnMut(Object)) -> io::Result<()> {
        let (Self::Own { git_dir } | Self::AddedBy { git_dir, .. }) = self;
        let program = Git::program(host).map_err(|error| io::Error::other(error.cause))?;
        let reader = ObjectReader { host, program, git_dir: host.cwd().join(git_dir), end: Instant::now() + DEADLINE };
        let ids = match self {
            Self::Own { .. } => reader.own_ids()?,
            Self::AddedBy { name, .. } => reader.ids_added_by(name)?,
        };
        let (trees, others): (Vec<_>, Vec<_>) = reader.list(&ids)?.into_iter().partition(|object| object.is_tree);
        let mut names = ObjectNames::default();
        let named = reader.fetch(&trees, &mut |id, content| names.learn(id, content));
        reader.fetch(&others, &mut |id, content| visitor(Object { id, path: names.path_of(id), content }))?;
        match ids.len().saturating_sub(trees.len() + others.len()) {
            0 => named,
            left => Err(io::Error::other(format!(
                "{left} of its git objects are damaged, or larger than {} MiB",
                MAX_OBJECT_BYTES >> 20
            ))),
        }
    }

    /// How to be rid of them. None can be edited, since an object's id is the hash of its content.
    pub fn removal(&self) -> String {
        match self {
            Self::Own { git_dir } => format!("delete the folder {}", shell_quote(&git_dir.to_string_lossy())),
            Self::AddedBy { git_dir, name } => {
                let git = format!("git --git-dir {}", shell_quote(&git_dir.to_string_lossy()));
                format!(
                    "run `{git} for-each-ref --format='delete %(refname)' {} | {git} update-ref --stdin`, then \
                     `{git} gc --prune=now`, which also ends the recovery of dropped stashes",
                    shell_quote(name)
                )
            }
        }
    }
}

impl ObjectReader<'_> {
    fn git(&self, args: &[&str]) -> Git {
        let left = self.end.saturating_duration_since(Instant::now());
        Git::new(self.host, &self.program, &self.git_dir, left)
            .hardened()
            .pinned(&self.git_dir, &self.git_dir)
            .args(args)
    }

    /// Git's own listing would add all that `alternates` lends. Only a lender inside the git folder is its own.
    fn own_ids(&self) -> io::Result<BTreeSet<String>> {
        let (objects, own) = (self.git_dir.join("objects"), real_path(&self.git_dir));
        let alternates = read_small(&objects.join("info/alternates")).unwrap_or_default();
        let lenders = alternates.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        let lenders = lenders.map(|line| real_path(&objects.join(path_from(line))));
        let mut ids = self.ids_in(&objects)?;
        for lender in lenders.filter(|lender| lender.starts_with(&own)) {
            ids.append(&mut self.ids_in(&lender)?);
        }
        Ok(ids)
    }

    fn ids_in(&self, objects: &Path) -> io::Result<BTreeSet<String>> {
        let mut ids = BTreeSet::new();
        for folder in names_in(objects)?.into_iter().filter(|name| name.len() == 2) {
            let loose = names_in(&objects.join(&folder))?.into_iter().map(|rest| format!("{folder}{rest}"));
            ids.extend(loose.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())));
        }
        let packs = objects.join("pack");
        for pack in names_in(&packs)?.iter().filter(|name| name.ends_with(".pack") && !name.starts_with('.')) {
            let index = read_small(&packs.join(pack).with_extension("idx"));
            let index = index.ok_or_else(|| io::Error::other(format!("the index of {pack} cannot be read")))?;
            let entries = self.git(&["show-index"]).input(index).lines()?;
            ids.extend(entries.iter().filter_map(|entry| entry.split(' ').nth(1)).map(str::to_owned));
        }
        Ok(ids)
    }

    fn ids_added_by(&self, name: &str) -> Result<BTreeSet<String>, GitFailure> {
        let refs = self.git(&["for-each-ref", "--format=%(objectname) %(parent)", name]).lines()?;
        let column = |index| refs.iter().filter_map(move |line| line.split_whitespace().nth(index));
        let tips: BTreeSet<_> = column(0).collect();
        // A rebase leaves commits of the user's that no branch reaches.
        let bases = column(1).filter(|parent| !tips.contains(parent));
        let walk = self.git(&["rev-list", "--objects", "--no-object-names", "--stdin"]);
        let walk = walk.args(["--not", "--branches", "--tags", "--remotes"]);
        Ok(walk.input_range(&tips, bases).lines()?.into_iter().collect())
    }

    /// Leaves out those that cannot be fetched.
    fn list(&self, ids: &BTreeSet<String>) -> Result<Vec<ObjectHeader>, GitFailure> {
        let lines = self.git(&["cat-file", "--batch-check"]).input_lines(ids).lines()?;
        Ok(lines.iter().filter_map(|line| ObjectHeader::parse(line)).filter(|it| it.size <= MAX_OBJECT_BYTES).collect())
    }

    fn fetch(&self, objects: &[ObjectHeader], visitor: &mut dyn FnMut(&str, &[u8])) -> io::Result<()> {
        let (mut outcome, mut size) = (Ok(()), 0);
        let fills_batch = |object: &ObjectHeader| {
            size = if size >= BATCH { object.size } else { size + object.size };
            size >= BATCH
        };
        for batch in objects.split_inclusive(fills_batch) {
            outcome = outcome.and(self.fetch_batch(batch, visitor));
        }
        outcome
    }

    fn fetch_batch(&self, batch: &[ObjectHeader], visitor: &mut dyn FnMut(&str, &[u8])) -> io::Result<()> {
        let output = match self.git(&["cat-file", "--batch"]).input_lines(batch.iter().map(|it| &it.id)).bytes() {
            // One damaged object must not hide the others.
            Err(GitFailure::Exited { .. }) if batch.len() > 1 => {
                let (first, second) = batch.split_at(batch.len() / 2);
                return self.fetch_batch(first, visitor).and(self.fetch_batch(second, visitor));
            }
            output => output?,
        };
        let mut rest = output.as_slice();
        for ObjectHeader { id, .. } in batch {
            let content = take_object(&mut rest).ok_or_else(|| io::Error::other(format!("object {id} is damaged")))?;
            visitor(id, content);
        }
        Ok(())
    }
}

impl ObjectHeader {
    fn parse(header: &str) -> Option<Self> {
        let mut words = header.split(' ');
        Some(Self { id: words.next()?.to_owned(), is_tree: words.next()? == "tree", size: words.next()?.parse().ok()? })
    }
}

/// Takes a header line, the content that it announces and a line break from the front of `output`.
pub(super) fn take_object<'a>(output: &mut &'a [u8]) -> Option<&'a [u8]> {
    let header = output.split_off(..=memchr(b'\n', output)?)?;
    let content = output.split_off(..ObjectHeader::parse(str::from_utf8(header).ok()?.trim_end())?.size)?;
    output.split_off_first().map(|_| content)
}

impl ObjectNames {
    /// Each entry is a mode, a space, a name, a zero and the bytes of an id.
    fn learn(&mut self, tree: &str, mut entries: &[u8]) {
        while let Some(label) = memchr(0, entries).and_then(|end| entries.split_off(..=end))
            && let Some(id) = entries.split_off(..tree.len() / 2)
            && let Some((_, name)) = String::from_utf8_lossy(label).trim_end_matches('\0').split_once(' ')
        {
            let id = crate::base::text::hex(id);
            self.0.entry(id).or_insert_with(|| (tree.to_owned(), name.to_owned()));
        }
    }

    fn path_of(&self, id: &str) -> Option<String> {
        let upwards = std::iter::successors(self.0.get(id), |(tree, _)| self.0.get(tree)).take(MAX_PATH_DEPTH);
        upwards.map(|(_, name)| name.clone()).reduce(|below, name| format!("{name}/{below}"))
    }
}

/// A missing folder is empty.
fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect(),
    }
}

impl From<GitFailure> for io::Error {
    fn from(failure: GitFailure) -> Self {
        Self::other(format!("git failed: {failure}"))
    }
}
