//! Which snapshots hold a secret. None can be edited, since git knows each file by the hash of its content.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::shelf::{self, MAX_DAYS};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::suggest;
use crate::base::text::some_of;
use crate::git::{Git, Objects};
use crate::rescue::bundle::{self, BundleHeader};

/// A note for each session whose snapshots have content that `is_sought`, or could not be read.
pub fn notes_on_copies(host: &Host, is_sought: &dyn Fn(&[u8]) -> bool) -> Vec<String> {
    let note = |folder: PathBuf| {
        let fact = match files_holding(host, &folder, is_sought) {
            Ok(files) if files.is_empty() => return None,
            Ok(files) => format!("a snapshot holds such a secret too, in {}", some_of(&Vec::from_iter(files))),
            Err(error) => format!("a snapshot could not be searched: {}", error.cause),
        };
        let removal = suggest::shell().remove_folder(&folder.to_string_lossy());
        Some(format!("{fact}. It goes {MAX_DAYS} days after its session's last prompt, or now with `{removal}`"))
    };
    shelf::sessions(host).into_iter().filter_map(note).collect()
}

fn files_holding(host: &Host, folder: &Path, is_sought: &dyn Fn(&[u8]) -> bool) -> Result<BTreeSet<String>> {
    let mut bundles: Vec<_> = shelf::bundles_in(folder).into_iter().map(|bundle| bundle.path).collect();
    let (scratch, mut files, mut inner) = (host.scratch_dir()?, BTreeSet::new(), BTreeSet::new());
    while let Some(path) = bundles.pop() {
        let (header, pack) = BundleHeader::read(&path)?;
        let objects = host.scratch_dir()?;
        let format = if header.rescue().is_some_and(|id| id.len() == 64) { "sha256" } else { "sha1" };
        let git = || Git::in_folder(host, objects.path()).map(|git| git.env("GIT_DIR", objects.path()));
        git()?.args(["init", "--quiet", "--bare", "--template=", "--object-format", format]).bytes()?;
        bundle::unpack(git()?.args(["index-pack"]), pack).map_err(|why| bundle::damaged(&path, &why.to_string()))?;
        let mut embedded = Vec::new();
        let visited = Objects::Own { git_dir: objects.path().to_owned() }.visit(host, &mut |object| {
            let is_inner =
                object.path.as_ref().is_some_and(|it| it.starts_with("inner/")) && bundle::begins(object.content);
            if is_inner && inner.insert(object.id.to_owned()) {
                embedded.push((scratch.path().join(object.id), object.content.to_vec()));
            } else if is_sought(object.content) {
                files.insert(object.path.unwrap_or_else(|| "a commit message".to_owned()));
            }
        });
        visited.map_err(|error| Error::io("read", &path, &error))?;
        for (copy, content) in embedded {
            std::fs::write(&copy, content).map_err(|error| Error::io("write", &copy, &error))?;
            bundles.push(copy);
        }
    }
    Ok(files)
}
