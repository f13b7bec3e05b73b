//! Git LFS pointers and stores. Only a server is asked through git-lfs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::transport::Transport;
use super::{GitFailure, Remote, Repository};

/// The specification keeps pointers below this size.
pub const POINTER_LIMIT: u64 = 1024;

/// git-lfs can prove that a server has an object only by downloading it.
const DOWNLOAD_LIMIT: u64 = 256 << 20;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LfsPointer {
    /// The SHA-256 of the content, in hex.
    pub oid: String,
    pub size: u64,
}

impl LfsPointer {
    pub fn parse(blob: &[u8]) -> Option<Self> {
        let text = str::from_utf8(blob).ok().filter(|text| text.starts_with("version https://"))?;
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        let oid = field("oid sha256:").filter(|oid| is_oid(oid))?;
        Some(Self { oid: oid.to_owned(), size: field("size ")?.parse().ok()? })
    }

    pub(super) fn of_file(path: &Path) -> io::Result<Self> {
        Ok(Self { oid: sha256(path)?, size: path.metadata()?.len() })
    }

    /// What git stores in place of the content.
    pub(super) fn text(&self) -> String {
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n", self.oid, self.size)
    }

    /// Where a store, such as `.git/lfs`, keeps the content.
    pub fn path_in(&self, store: &Path) -> PathBuf {
        let part = |range| self.oid.get(range).unwrap_or_default();
        store.join("objects").join(part(0..2)).join(part(2..4)).join(&self.oid)
    }

    pub fn is_in(&self, store: &Path) -> bool {
        self.path_in(store).metadata().is_ok_and(|metadata| metadata.len() == self.size)
    }
}

pub fn is_oid(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The repository's own store.
pub fn store(repository: &Repository) -> PathBuf {
    repository.common_dir().join(repository.config().value("lfs.storage").unwrap_or("lfs"))
}

/// The objects in the repository's own store that its refs or its index point to, each with a path that it had.
/// `revisions` take the place of the refs.
pub fn stored_objects(
    repository: &Repository,
    revisions: Option<&[&str]>,
) -> Result<BTreeMap<LfsPointer, String>, GitFailure> {
    let store = store(repository);
    if !store.join("objects").read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Ok(BTreeMap::new());
    }
    let revisions = revisions.unwrap_or(&["--exclude=refs/remotes/*", "--all"]);
    let walk = repository.git(["rev-list", "--objects"]).args(revisions).args(["--indexed-objects"]);
    let named = walk.args(["--missing=allow-any", &format!("--filter=blob:limit={POINTER_LIMIT}")]).bytes()?;
    let described = repository.git(["cat-file", "--batch-check=%(objecttype) %(objectname) %(rest)"]).input(named);
    let described = described.lines()?;
    let blobs = described.iter().filter_map(|line| line.strip_prefix("blob "));
    let contents = repository.git(["cat-file", "--batch=%(objectsize) %(rest)"]).input_lines(blobs).bytes()?;
    let (mut objects, mut rest) = (BTreeMap::new(), contents.as_slice());
    while let Some((path, blob, after)) = next_blob(rest) {
        objects.extend(LfsPointer::parse(blob).filter(|pointer| pointer.is_in(&store)).map(|pointer| (pointer, path)));
        rest = after;
    }
    Ok(objects)
}

/// Splits `SIZE PATH\nCONTENT\n` from what follows it.
fn next_blob(batch: &[u8]) -> Option<(String, &[u8], &[u8])> {
    let (header, rest) = batch.split_at(memchr::memchr(b'\n', batch)? + 1);
    let header = String::from_utf8_lossy(header);
    let (size, path) = header.trim_end_matches('\n').split_once(' ')?;
    let (blob, rest) = rest.split_at_checked(size.parse().ok()?)?;
    Some((path.to_owned(), blob, rest.get(1..)?))
}

/// Those of `wanted` that the remote's LFS store lacks.
pub fn missing_from(
    repository: &Repository,
    remote: &Remote,
    wanted: &BTreeSet<LfsPointer>,
) -> Result<BTreeSet<LfsPointer>, GitFailure> {
    let absent = |stores: &[PathBuf]| {
        wanted.iter().filter(|pointer| !stores.iter().any(|store| pointer.is_in(store))).cloned().collect()
    };
    let server = configured_server(repository, remote)?;
    if let (Some(folder), None) = (&remote.folder, &server) {
        return Ok(absent(&[folder.join("lfs"), folder.join(".git/lfs")]));
    }
    if repository.host().which("git-lfs").is_none() {
        return Err(GitFailure::Io("git-lfs is not on PATH".into()));
    }
    if wanted.iter().fold(0, |total: u64, pointer| total.saturating_add(pointer.size)) > DOWNLOAD_LIMIT {
        return Err(GitFailure::Io(format!("proof would mean downloading over {} MiB", DOWNLOAD_LIMIT >> 20)));
    }
    let transport = Transport::empty(repository)?;
    let store = transport.folder().join("lfs");
    transport.git(repository, remote).args(["fast-import", "--quiet"]).input(commit_of(wanted)).bytes()?;
    let fetch = transport.git(repository, remote).setting("lfs.storage", &store);
    let fetch = fetch.setting("lfs.transfer.maxretries", "1").setting("lfs.fetchrecentalways", "false");
    let fetch = server.iter().fold(fetch, |fetch, url| fetch.setting("lfs.url", url));
    match fetch.args(["lfs", "fetch", "--include=", "--exclude=", "origin", "main"]).bytes() {
        Err(failure) if !failure.to_string().contains("[404]") => Err(failure.masked(&remote.url)),
        _ => Ok(absent(&[store])),
    }
}

/// The LFS server's URL, where it is not derived from the remote's.
fn configured_server(repository: &Repository, remote: &Remote) -> Result<Option<String>, GitFailure> {
    for key in ["lfs.url".to_owned(), format!("remote.{}.lfsurl", remote.name)] {
        if let Some(url) = repository.config().value(&key) {
            return Ok(Some(url.to_owned()));
        }
        if repository.root().join(".lfsconfig").is_file()
            && let Some(url) = repository.git(["config", "--file", ".lfsconfig", "--get", &key]).optional()?
        {
            return Ok(Some(url));
        }
    }
    Ok(None)
}

/// A `fast-import` stream for a branch `main` that holds just these pointers.
fn commit_of(pointers: &BTreeSet<LfsPointer>) -> String {
    let files = pointers.iter().map(|pointer| {
        let text = pointer.text();
        format!("M 100644 inline {}\ndata {}\n{text}\n", pointer.oid, text.len())
    });
    format!("commit refs/heads/main\ncommitter afterrun <> 0 +0000\ndata 0\n{}", files.collect::<String>())
}

/// Whether a blob is the pointer to the content of a file in the worktree.
pub(super) fn points_to(repository: &Repository, blob: &str, path: &Path) -> Result<bool, GitFailure> {
    let Some(pointer) = LfsPointer::parse(&repository.git(["cat-file", "blob", blob]).bytes()?) else {
        return Ok(false);
    };
    let path = repository.root().join(path);
    let has_size = path.metadata().is_ok_and(|metadata| metadata.len() == pointer.size);
    Ok(has_size && sha256(&path).is_ok_and(|oid| oid == pointer.oid))
}

pub fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(crate::base::text::hex(&hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}
