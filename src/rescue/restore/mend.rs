//! Makes whole objects out of those that name missing ones: a tree loses the entry, and a commit the parent.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use sha2::Digest;

use crate::base::text::hex;
use crate::git::{GitFailure, Repository, UNHURRIED, each_object, is_object_id, missing_among, path_from, quoted};

/// A forged tree could name one folder without end.
const MAX_LISTED: usize = 1000;

/// The trees, commits and tags that a rescue brought, and what has become of each.
pub struct MendedObjects {
    held: HashMap<String, HeldObject>,
    missing: BTreeSet<String>,
    /// By the id of each that is held.
    new_ids: HashMap<String, String>,
}

struct HeldObject {
    kind: ObjectKind,
    /// Each entry of a tree. Otherwise each line of the header, and then the message.
    pieces: Vec<ObjectPiece>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ObjectKind {
    Tree,
    Commit,
    Tag,
}

/// Some bytes of an object, and the id that follows them.
struct ObjectPiece {
    start: Vec<u8>,
    id: Option<String>,
}

impl MendedObjects {
    /// Mends those of `ids` that need it, and stores the results. What is whole keeps its id.
    pub fn make(repository: &Repository, ids: &[String]) -> Result<Self, GitFailure> {
        let (mut held, cat_file) = (HashMap::new(), || repository.git(["cat-file"]));
        each_object(cat_file(), ids.iter().map(String::as_str), repository.git_dir(), &mut |at, kind, content| {
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes)?;
            held.extend(ids.get(at).map(|id| (id.clone(), HeldObject::parse(kind, &bytes, id.len() / 2))));
            Ok(())
        })?;
        let missing = missing_among(cat_file(), held.values().flat_map(HeldObject::needs).collect::<HashSet<_>>())?;
        let mut mended = Self { held, missing, new_ids: HashMap::new() };
        let made = mended.mend_all();
        store(repository, &made, ObjectKind::Tree)?;
        store(repository, &made, ObjectKind::Commit)?;
        Ok(mended)
    }

    /// The object that stands for `id`. One that the rescue does not hold stands for itself.
    pub fn new_id<'a>(&'a self, id: &'a str) -> &'a str {
        self.new_ids.get(id).map_or(id, String::as_str)
    }

    pub fn parents(&self, commit: &str) -> Vec<&str> {
        let pieces = self.held.get(commit).into_iter().flat_map(|object| &object.pieces);
        pieces.filter(|piece| piece.start == b"parent ").filter_map(|piece| piece.id.as_deref()).collect()
    }

    /// The files and folders that a commit has lost.
    pub fn lost_paths(&self, commit: &str) -> Vec<PathBuf> {
        let root = self.held.get(commit).and_then(|object| object.needs().next());
        let (mut lost, mut pending) = (Vec::new(), Vec::from_iter(root.map(|id| (PathBuf::new(), id))));
        while let Some((path, id)) = pending.pop()
            && lost.len() < MAX_LISTED
        {
            if self.missing.contains(id) {
                lost.push(if path.as_os_str().is_empty() { "all that was committed".into() } else { path });
            } else if self.new_id(id) != id
                && let Some(tree) = self.held.get(id)
            {
                pending.extend(tree.pieces.iter().filter_map(|it| Some((path.join(it.name()), it.needed()?))));
            }
        }
        lost.sort();
        lost
    }

    /// Returns the new objects. Each is mended after all that it needs, without recursion: a history can be long.
    fn mend_all(&mut self) -> Vec<(ObjectKind, Vec<u8>)> {
        let (mut made, mut pending) = (Vec::new(), Vec::from_iter(self.held.keys().map(|id| (id.as_str(), false))));
        let mut entered = HashSet::new();
        while let Some((id, is_ready)) = pending.pop() {
            let Some(object) = self.held.get(id) else { continue };
            if !is_ready {
                if entered.insert(id) {
                    pending.push((id, true));
                    pending.extend(object.needs().map(|needed| (needed, false)));
                }
                continue;
            }
            let new_id = match object.needs().find(|it| self.missing.contains(*it) || self.new_id(it) != *it) {
                None => id.to_owned(),
                Some(target) if object.kind == ObjectKind::Tag => self.new_id(target).to_owned(),
                Some(_) => {
                    let content = self.mended_content(object, id.len());
                    let new_id = id_of(object.kind, &content, id.len());
                    made.push((object.kind, content));
                    new_id
                }
            };
            self.new_ids.insert(id.to_owned(), new_id);
        }
        made
    }

    fn mended_content(&self, object: &HeldObject, id_length: usize) -> Vec<u8> {
        let (mut content, empty_tree) = (Vec::new(), id_of(ObjectKind::Tree, b"", id_length));
        for piece in &object.pieces {
            let is_missing = piece.needed().is_some_and(|id| self.missing.contains(id));
            match (object.kind, piece.id.as_deref().map(|id| self.new_id(id))) {
                (ObjectKind::Tree, Some(id)) if !is_missing && id != empty_tree => {
                    let digits = (0..id.len()).step_by(2).filter_map(|at| u8::from_str_radix(&id[at..at + 2], 16).ok());
                    content.extend(piece.start.iter().copied().chain(digits));
                }
                (ObjectKind::Tree, _) => {}
                _ if is_missing && piece.start == b"tree " => content.extend(format!("tree {empty_tree}\n").bytes()),
                // A signature would no longer fit.
                _ if is_missing || piece.start.starts_with(b"gpgsig") => {}
                (_, Some(id)) => content.extend([&piece.start, id.as_bytes(), b"\n"].concat()),
                (_, None) => content.extend(&piece.start),
            }
        }
        content
    }
}

impl HeldObject {
    fn parse(kind: &str, mut bytes: &[u8], id_bytes: usize) -> Self {
        let mut pieces: Vec<ObjectPiece> = Vec::new();
        if kind == "tree" {
            while let Some(start) = memchr::memchr(0, bytes).and_then(|end| bytes.split_off(..=end))
                && let Some(id) = bytes.split_off(..id_bytes)
            {
                pieces.push(ObjectPiece { start: start.to_vec(), id: Some(hex(id)) });
            }
            return Self { kind: ObjectKind::Tree, pieces };
        }
        while !bytes.starts_with(b"\n")
            && let Some(line) = memchr::memchr(b'\n', bytes).and_then(|end| bytes.split_off(..=end))
        {
            let field = [&b"tree "[..], b"parent ", b"object "].into_iter().find(|field| line.starts_with(field));
            if let Some(field) = field {
                let id = String::from_utf8_lossy(line[field.len()..].trim_ascii()).into_owned();
                pieces.push(ObjectPiece { start: field.to_vec(), id: Some(id).filter(|id| is_object_id(id)) });
            } else if line.starts_with(b" ")
                && let Some(continued) = pieces.last_mut()
            {
                continued.start.extend(line);
            } else {
                pieces.push(ObjectPiece { start: line.to_vec(), id: None });
            }
        }
        pieces.push(ObjectPiece { start: bytes.to_vec(), id: None });
        Self { kind: if kind == "tag" { ObjectKind::Tag } else { ObjectKind::Commit }, pieces }
    }

    fn needs(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(ObjectPiece::needed)
    }
}

impl ObjectPiece {
    /// A submodule's commit is never in this repository.
    fn needed(&self) -> Option<&str> {
        if self.start.starts_with(b"160000 ") { None } else { self.id.as_deref() }
    }

    /// Of an entry in a tree, which starts with a mode, a space, the name and a NUL.
    fn name(&self) -> PathBuf {
        let name = self.start.splitn(2, |&byte| byte == b' ').nth(1).unwrap_or_default();
        path_from(name.strip_suffix(b"\0").unwrap_or(name))
    }
}

impl ObjectKind {
    fn name(self) -> &'static str {
        match self {
            Self::Tree => "tree",
            Self::Commit => "commit",
            Self::Tag => "tag",
        }
    }
}

fn id_of(kind: ObjectKind, content: &[u8], id_length: usize) -> String {
    let object = [format!("{} {}\0", kind.name(), content.len()).as_bytes(), content].concat();
    if id_length == 64 { hex(&sha2::Sha256::digest(object)) } else { hex(&sha1::Sha1::digest(object)) }
}

fn store(repository: &Repository, made: &[(ObjectKind, Vec<u8>)], kind: ObjectKind) -> Result<(), GitFailure> {
    let (folder, mut files) = (tempfile::tempdir_in(repository.git_dir())?, Vec::new());
    let mut contents: Vec<&[u8]> = made.iter().filter(|(its, _)| *its == kind).map(|(_, it)| it.as_slice()).collect();
    if kind == ObjectKind::Tree {
        contents.push(b"");
    }
    for content in contents {
        let file = folder.path().join(files.len().to_string());
        fs::write(&file, content)?;
        files.push(quoted(&file));
    }
    let write =
        repository.git(["hash-object", "-w", "--literally", "--no-filters", "--stdin-paths", "-t", kind.name()]);
    write.deadline(UNHURRIED).input_lines(files).bytes().map(drop)
}
