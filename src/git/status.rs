//! `git status`, as git gives it. [`super::Changes`] corrects it.

use std::path::PathBuf;
use std::time::Duration;

use super::command::{path_from, records};
use super::{GitFailure, Repository};

/// After this long, it is worth walking the whole tree to see whether git is stuck.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum StatusEntry {
    Tracked(Tracked),
    Unmerged(PathBuf),
    Untracked(PathBuf),
    /// A folder that holds a repository, and that this one neither tracks nor ignores.
    UntrackedRepository(PathBuf),
    /// A file, or a folder that is ignored as a whole.
    Ignored(PathBuf),
    /// Git could not look here, and would only have warned.
    Unreadable(PathBuf),
}

/// The status of a tracked file.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Tracked {
    pub path: PathBuf,
    pub is_staged: bool,
    pub on_disk: OnDisk,
    pub index_id: String,
}

/// The state of a file in the worktree, against the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OnDisk {
    Same,
    /// Git suspects the content alone. It is wrong when a filter or a line-ending rule would store the same blob.
    Suspect,
    /// A submodule is at another commit.
    Moved,
    /// Added with `--intent-to-add`.
    Intended,
    Different,
}

pub(super) fn read(repository: &Repository) -> Result<Vec<StatusEntry>, GitFailure> {
    let status = || {
        let status = repository.git(["status", "--porcelain=v2", "-z", "--untracked-files=all", "--ignored=matching"]);
        // Looking inside a submodule would run its filters.
        status.args(["--no-renames", "--ignore-submodules=dirty"])
    };
    let output = match status().within(PATIENCE).output() {
        Err(GitFailure::TimedOut(waited)) => match blocking_file(repository) {
            Some(path) => Err(GitFailure::Io(format!("{} is not a regular file, and git waits on it", path.display()))),
            None if waited < PATIENCE => Err(GitFailure::TimedOut(waited)),
            None => status().output(),
        },
        other => other,
    }?;
    let entries = records(&output.stdout).filter(|record| !record.starts_with(b"#")).map(parse);
    let warnings = String::from_utf8_lossy(&output.stderr);
    let entries = entries.chain(warnings.lines().filter_map(unreadable).map(Some));
    entries.collect::<Option<_>>().ok_or_else(|| GitFailure::Io("cannot understand the output of git status".into()))
}

/// A FIFO or a device where git expects a list of patterns.
fn blocking_file(repository: &Repository) -> Option<PathBuf> {
    let entries = walkdir::WalkDir::new(repository.root()).into_iter().flatten();
    let mut lists = entries.map(walkdir::DirEntry::into_path).filter(|path| {
        [".gitignore", ".gitattributes", "info/exclude", "info/attributes"].iter().any(|name| path.ends_with(name))
    });
    lists.find(|path| path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()))
}

fn unreadable(warning: &str) -> Option<StatusEntry> {
    let (folder, _) = warning.strip_prefix("warning: could not open directory '")?.rsplit_once("': ")?;
    Some(StatusEntry::Unreadable(folder.into()))
}

fn parse(record: &[u8]) -> Option<StatusEntry> {
    let fields = |count| record.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
    Some(match record {
        [b'?', b' ', path @ .., b'/'] => StatusEntry::UntrackedRepository(path_from(path)),
        [b'?', b' ', path @ ..] => StatusEntry::Untracked(path_from(path)),
        [b'!', b' ', path @ ..] => StatusEntry::Ignored(path_from(path)),
        [b'u', ..] => StatusEntry::Unmerged(path_from(fields(11).get(10)?)),
        [b'1', ..] => {
            let [_, &[staged, on_disk], _, _, index_mode, disk_mode, _, index_id, path] = *fields(9) else {
                return None;
            };
            let on_disk = match (on_disk, index_mode) {
                (b'.', _) => OnDisk::Same,
                (b'A', _) => OnDisk::Intended,
                (b'M', b"160000") => OnDisk::Moved,
                (b'M', b"100644" | b"100755") if index_mode == disk_mode => OnDisk::Suspect,
                _ => OnDisk::Different,
            };
            let index_id = String::from_utf8_lossy(index_id).into_owned();
            StatusEntry::Tracked(Tracked { path: path_from(path), is_staged: staged != b'.', on_disk, index_id })
        }
        _ => return None,
    })
}
