//! What Jujutsu keeps beside git. Its files are read here, since running `jj` could write to the repository.
//!
//! The latest operation names a view, which lists the visible heads. Both are Protocol Buffers messages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::layout::{holds_repository, read_small};
use super::{GitFailure, Repository};
use crate::base::text::hex;

/// Where a workspace that is not colocated keeps its commits.
pub const OWN_GIT_DIR: &str = ".jj/repo/store/git";

const OPERATION_VIEW: u64 = 1;
const VIEW_HEAD: u64 = 1;
const VIEW_GIT_REF: u64 = 3;
const VIEW_WORKSPACE: u64 = 8;

/// The work that git's refs and `git status` do not show.
#[derive(Default)]
pub struct JujutsuWork {
    /// The visible commits that hold something and are no git ref's, each the newest of its line, and their times.
    pub heads: BTreeMap<String, Option<Timestamp>>,
    /// Whether some workspace is no git worktree, so that git cannot compare its files.
    pub has_unseen_files: bool,
}

/// Whether `folder` is the top of a workspace that has no `.git`.
pub fn is_workspace_without_git(folder: &Path) -> bool {
    folder.join(".jj/repo").exists() && !holds_repository(folder)
}

/// The workspace without `.git` that `folder` lies in, unless a git repository is nearer.
pub fn workspace_without_git_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().take_while(|folder| !holds_repository(folder)).find(|folder| is_workspace_without_git(folder))
}

/// Empty for a repository that Jujutsu does not use.
pub fn work(repository: &Repository) -> Result<JujutsuWork, GitFailure> {
    let Some((store, is_colocated)) = store_of(repository.common_dir()) else { return Ok(JujutsuWork::default()) };
    let unknown = || GitFailure::Io("its files have a format that afterrun does not know".into());
    let mut work = JujutsuWork::default();
    let mut views = Vec::new();
    for operation in store.join("op_heads/heads").read_dir()? {
        let name = operation?.file_name();
        if name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit) {
            views.push(view_of(&store, name.as_ref()).ok_or_else(unknown)?);
        }
    }
    if views.is_empty() {
        return Err(unknown());
    }
    for view in &views {
        let fields = fields(view).ok_or_else(unknown)?;
        let all = |wanted| fields.iter().filter(move |(number, _)| *number == wanted).map(|(_, value)| hex(value));
        // The root commit is all zeros, and git does not have it.
        let heads: Vec<_> = all(VIEW_HEAD).filter(|id| id.bytes().any(|digit| digit != b'0')).collect();
        if all(VIEW_HEAD).next().is_none() || !heads.iter().all(|id| super::is_object_id(id)) {
            return Err(unknown());
        }
        // What came from a git ref is judged as that ref, which may have moved since Jujutsu last looked.
        let git_refs: String = all(VIEW_GIT_REF).collect();
        work.heads.extend(with_content(repository, heads)?.into_iter().filter(|(id, _)| !git_refs.contains(id)));
        work.has_unseen_files |= !is_colocated || all(VIEW_WORKSPACE).count() > 1;
    }
    Ok(work)
}

/// Jujutsu's own folder for the repository with this git folder, and whether the two share a worktree.
fn store_of(git_dir: &Path) -> Option<(PathBuf, bool)> {
    if git_dir.ends_with(OWN_GIT_DIR) {
        return Some((git_dir.ancestors().nth(2)?.to_owned(), false));
    }
    let store = git_dir.with_file_name(".jj").join("repo");
    (git_dir.ends_with(".git") && store.is_dir()).then_some((store, true))
}

fn view_of(store: &Path, operation: &Path) -> Option<Vec<u8>> {
    let operation = read_small(&store.join("op_store/operations").join(operation))?;
    let (_, view) = fields(&operation)?.into_iter().find(|(number, _)| *number == OPERATION_VIEW)?;
    read_small(&store.join("op_store/views").join(hex(view)))
}

/// Puts its parent in the place of each commit that has no description and no change, as a new working copy has not.
fn with_content(
    repository: &Repository,
    mut pending: Vec<String>,
) -> Result<BTreeMap<String, Option<Timestamp>>, GitFailure> {
    let mut kept = BTreeMap::new();
    while !pending.is_empty() {
        // A merge lists only the files in which it differs from every parent.
        let show = repository.git(["diff-tree", "--stdin", "--always", "--root", "-c", "--name-only"]);
        let show = show.args(["--ignore-submodules=none", "--format=%x00%ct %H %P%n%s"]);
        let shown = show.input_lines(&pending).text()?;
        if shown.matches('\0').count() != pending.len() {
            return Err(GitFailure::Io("git lacks a commit that it names".into()));
        }
        pending.clear();
        for commit in shown.split('\0').skip(1) {
            let (ids, content) = commit.split_once('\n').unwrap_or((commit, ""));
            let mut ids = ids.split_whitespace().map(str::to_owned);
            let time = ids.next().and_then(|second| Timestamp::from_second(second.parse().ok()?).ok());
            let id = ids.next().map(|id| (id, time));
            if content.trim().is_empty() { pending.extend(ids) } else { kept.extend(id) }
        }
    }
    Ok(kept)
}

/// The number and content of each field of a message that holds bytes or another message.
fn fields(mut message: &[u8]) -> Option<Vec<(u64, &[u8])>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let key = take_number(&mut message)?;
        match key & 7 {
            0 => _ = take_number(&mut message)?,
            2 => {
                let length = usize::try_from(take_number(&mut message)?).ok()?;
                fields.push((key >> 3, message.split_off(..length)?));
            }
            _ => return None,
        }
    }
    Some(fields)
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    Some(bytes.split_off(..=last)?.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
