//! Making commits with `git fast-import`, which needs no index and reads only the trees that change.

use std::io::{self, Write};
use std::path::Path;

use crate::git::{GitFailure, Repository, ScratchRepository, mode, path_bytes, quoted};
use crate::probe::identity::{self, IdentityField};

/// The changes of one commit. Removals come first, so that a file can take a folder's place.
#[derive(Default)]
pub struct TreeChanges {
    removals: Vec<u8>,
    additions: Vec<u8>,
}

impl TreeChanges {
    pub fn remove(&mut self, path: &Path) {
        _ = writeln!(self.removals, "D {}", quoted(path));
    }

    pub fn put(&mut self, path: impl AsRef<Path>, mode: &str, id: &str) {
        _ = writeln!(self.additions, "M {mode} {id} {}", quoted(path.as_ref()));
    }

    pub fn write(&mut self, path: impl AsRef<Path>, mode: &str, content: &[u8]) {
        _ = writeln!(self.additions, "M {mode} inline {}\ndata {}", quoted(path.as_ref()), content.len());
        self.additions.extend(content.iter().chain(b"\n"));
    }

    pub fn copy_link(&mut self, path: impl AsRef<Path>, link: &Path) -> io::Result<()> {
        self.write(path, mode::LINK, &path_bytes(&link.read_link()?));
        Ok(())
    }

    /// Commits it on top of `from`, or of nothing, with `others` as further parents.
    pub fn commit(
        &self,
        scratch: &ScratchRepository,
        author: &str,
        message: &str,
        from: Option<&str>,
        others: &[&str],
    ) -> Result<String, GitFailure> {
        let mut stream = Vec::new();
        _ = writeln!(stream, "commit refs/made\nmark :1\ncommitter {author} now\ndata {}\n{message}", message.len());
        from.iter().for_each(|id| _ = writeln!(stream, "from {id}"));
        others.iter().for_each(|id| _ = writeln!(stream, "merge {id}"));
        stream.extend(self.removals.iter().chain(&self.additions).chain(b"\nget-mark :1\n"));
        // Unpacking would touch the repository's own copy of each object that it already has.
        let import = scratch.git(["fast-import", "--quiet", "--force", "--date-format=now"]);
        import.setting("fastimport.unpackLimit", "0").input(stream).text()
    }
}

/// Some remotes take only their users' commits.
pub fn author(repository: &Repository) -> String {
    let part = |part, default: &str| {
        identity::in_force(repository, part)
            .map_or(default.to_owned(), |found| found.value.replace(['<', '>', '\n'], ""))
    };
    format!("{} <{}>", part(IdentityField::Name, "afterrun"), part(IdentityField::Email, "afterrun@localhost"))
}
