//! A temporary repository in which to make objects. It reads the real one's, and never writes to it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::command::{UNHURRIED, quoted};
use super::transport::Transport;
use super::{Git, GitFailure, Remote, Repository};

/// A temporary repository that borrows another's objects, so that the other is not written to.
pub struct ScratchRepository<'a> {
    repository: &'a Repository,
    transport: Transport,
}

impl<'a> ScratchRepository<'a> {
    /// With `sees_remotes`, it also reads what the repository's survey has fetched.
    pub fn beside(repository: &'a Repository, sees_remotes: bool) -> Result<Self, GitFailure> {
        let scratch = Self { repository, transport: Transport::new(repository)? };
        let fetched = sees_remotes.then(|| repository.survey().objects()).flatten();
        let more: String = fetched.into_iter().chain([scratch.added()]).map(|folder| quoted(&folder) + "\n").collect();
        let alternates = File::options().append(true).open(scratch.transport.objects().join("info/alternates"));
        fs::create_dir(scratch.added()).and(alternates)?.write_all(more.as_bytes())?;
        Ok(scratch)
    }

    /// One that sees none of the repository's objects.
    pub fn empty(repository: &'a Repository) -> Result<Self, GitFailure> {
        Ok(Self { repository, transport: Transport::empty(repository)? })
    }

    pub fn folder(&self) -> &Path {
        self.transport.folder()
    }

    /// Kept apart, since git touches any copy that it can see of an object that it is asked to write.
    fn added(&self) -> PathBuf {
        self.folder().join("added")
    }

    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Git {
        self.repository.git_in(self.folder()).deadline(UNHURRIED).args(args)
    }

    /// Stores files byte for byte, and returns their ids. The paths are absolute.
    pub fn add_files(&self, files: &[PathBuf]) -> Result<Vec<String>, GitFailure> {
        let git = self.git(["hash-object", "-w", "--no-filters", "--stdin-paths"]);
        git.env("GIT_OBJECT_DIRECTORY", self.added()).input_lines(files.iter().map(|file| quoted(file))).lines()
    }

    /// Downloads the history of the remote's refs with these full names.
    pub fn fetch(&self, remote: &Remote, names: &[&str]) -> Result<(), GitFailure> {
        // Unpacking would touch the repository's own copy of each object that it already has.
        let git = self.transport.git(self.repository, remote).setting("fetch.unpackLimit", "1");
        let git = git.args(["fetch", "--quiet", "--stdin", "--refmap=", "--no-tags", "--no-write-fetch-head"]);
        let fetched = git.args(["--no-recurse-submodules", "--no-auto-gc", "origin"]).input_lines(names).bytes();
        fetched.map(drop).map_err(|failure| failure.masked(&remote.url))
    }

    /// Deletes the ref `name` on the remote, unless it has moved from `id`.
    pub fn delete(&self, remote: &Remote, id: &str, name: &str) -> Result<(), GitFailure> {
        let push = self.transport.git(self.repository, remote).args(["push", "--quiet", "--no-verify", "--no-signed"]);
        let deleted = push.args([&format!("--force-with-lease={name}:{id}"), "origin", &format!(":{name}")]).bytes();
        deleted.map(drop).map_err(|failure| failure.masked(&remote.url))
    }

    /// Makes `name`, a new ref, on the remote, and then asks whether it is there.
    pub fn push(&self, remote: &Remote, id: &str, name: &str, deadline: Duration) -> Result<(), GitFailure> {
        let git = || self.transport.git(self.repository, remote);
        let push = git().deadline(deadline).args(["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"]);
        let pushed = push.args(["--recurse-submodules=no", "origin", &format!("{id}:{name}")]).bytes();
        let listed = pushed.and_then(|_| git().args(["ls-remote", "origin", name]).text());
        if !listed.map_err(|failure| failure.masked(&remote.url))?.starts_with(id) {
            return Err(GitFailure::Exited {
                code: None,
                message: "it took the push, and does not list the ref".into(),
            });
        }
        Ok(())
    }
}
