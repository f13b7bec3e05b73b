//! What `afterrun save --push` has sent off. It counts as shipped for as long as the remote has that very rescue.
//!
//! Each thing is known by a mark, a hash of its place and content, so that a later edit counts again.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::findings::{Advisory, AdvisoryKind, FileState, Risk};
use super::stored_key;
use crate::base::error::Result;
use crate::base::state::{self, State};
use crate::base::text::hex;
use crate::git::{BlobVersion, Content, Index, RESCUE_BRANCHES, RESCUE_REFS, RemoteLocation, Repository, operation};

/// Of one repository.
const MAX_KEPT: usize = 20;

/// The stored list of rescues that were pushed.
#[derive(Default, Serialize, Deserialize)]
pub struct Rescues {
    /// Oldest first.
    rescues: Vec<PushedRescue>,
}

#[derive(Serialize, Deserialize)]
struct PushedRescue {
    /// The git folder that its worktrees share.
    repository: String,
    commit: String,
    marks: Vec<String>,
}

impl State for Rescues {
    const FILE: &'static str = "rescues.json";
    const VERSION: u32 = 1;
}

impl Rescues {
    pub fn add(repository: &Repository, commit: String, marks: Vec<String>) -> Result<()> {
        let key = stored_key(repository);
        state::update(repository.host(), |state: &mut Self| {
            state.rescues.push(PushedRescue { repository: key.clone(), commit, marks });
            let is_ours = |pushed: &PushedRescue| pushed.repository == key;
            let excess = state.rescues.iter().filter(|pushed| is_ours(pushed)).count().saturating_sub(MAX_KEPT);
            state.rescues.extract_if(.., |pushed| is_ours(pushed)).take(excess).for_each(drop);
            Ok(())
        })
    }
}

/// The marks of a repository's rescues that a remote has now.
#[derive(Default)]
pub struct Rescued {
    marks: HashSet<String>,
    /// Each remote and ref, the newest first.
    places: Vec<String>,
    /// The rescues on the remotes that were not pushed from here, as `restore` takes them.
    from_elsewhere: Vec<String>,
    pub relies_on_this_machine: bool,
}

impl Rescued {
    pub fn of(repository: &Repository) -> Result<Self> {
        let Rescues { rescues } = state::load(repository.host())?;
        let (mut rescued, mut far_marks) = (Self::default(), HashSet::new());
        for answer in &repository.survey().answers {
            for (name, id) in answer.refs.iter().flatten().rev() {
                let is_rescue = name.starts_with(RESCUE_REFS) || name.starts_with(RESCUE_BRANCHES);
                let is_ours =
                    |pushed: &PushedRescue| pushed.commit == *id && pushed.repository == stored_key(repository);
                if is_rescue && !rescues.iter().any(is_ours) {
                    rescued.from_elsewhere.push(format!("{}#{name}", answer.remote.name));
                }
            }
        }
        for pushed in rescues.into_iter().rev().filter(|it| it.repository == stored_key(repository)) {
            for answer in
                repository.survey().answers.iter().filter(|it| it.remote.place != RemoteLocation::ThisRepository)
            {
                let Some((name, _)) = answer.refs.iter().flatten().find(|(_, id)| **id == pushed.commit) else {
                    continue;
                };
                rescued.places.push(format!("{} {name}", answer.remote.name));
                rescued.marks.extend(pushed.marks.iter().cloned());
                far_marks.extend(
                    pushed.marks.iter().filter(|_| answer.remote.place == RemoteLocation::AnotherMachine).cloned(),
                );
            }
        }
        rescued.relies_on_this_machine = far_marks.len() < rescued.marks.len();
        Ok(rescued)
    }

    pub fn advisories(&self) -> impl Iterator<Item = Advisory> {
        let ours = "saved in a rescue, which is on no branch of yours";
        let theirs = "a remote has rescued work; see `afterrun save --list`";
        let ours = Advisory::about(AdvisoryKind::Rescued, ours, self.places.clone());
        ours.into_iter().chain(Advisory::about(AdvisoryKind::RescueOnRemote, theirs, self.from_elsewhere.clone()))
    }

    pub fn holds(&self, repository: &Repository, risk: &Risk) -> bool {
        let has = |id: &str| self.marks.contains(&RescueMark::object(repository, id));
        match risk {
            _ if self.marks.is_empty() => false,
            Risk::Commits { commits, .. } => commits.iter().all(|id| has(id)),
            Risk::Tag { name, id, .. } => self.marks.contains(&RescueMark::tag(repository, name, id)),
            Risk::Lfs(objects) => objects.iter().all(|(pointer, _)| has(&pointer.oid)),
            Risk::Operation(_) => operation::files(repository)
                .is_ok_and(|files| self.marks.contains(&RescueMark::operation(repository, &files))),
            _ => risk.id().is_some_and(has),
        }
    }

    /// Takes out of `paths` those that a rescue holds as they are now.
    pub fn drop_held(&self, repository: &Repository, state: FileState, paths: &mut Vec<PathBuf>) {
        if self.marks.is_empty() {
            return;
        }
        let Ok(changes) = repository.changes() else { return };
        let is_staged = state == FileState::Staged;
        let on_disk =
            if is_staged { Ok(BTreeMap::new()) } else { Content::unfiltered(repository, paths.iter().cloned()) };
        let Ok(on_disk) = on_disk else { return };
        let index = changes.index();
        let has = |mark: String| self.marks.contains(&mark);
        let has_file =
            |path: &Path| on_disk.get(path).and_then(|it| RescueMark::file(repository, path, it)).is_some_and(has);
        paths.retain(|path| !(has(RescueMark::staged(repository, &index, path)) && (is_staged || has_file(path))));
    }
}

/// The maker of marks, which say what a rescue holds. They are stored, so what goes into one must not change.
pub struct RescueMark;

impl RescueMark {
    /// `name` is in full.
    pub fn tag(repository: &Repository, name: &str, id: &str) -> String {
        Self::object(repository, &format!("{name} {id}"))
    }

    /// Of a commit, a stash or an LFS object.
    pub fn object(repository: &Repository, id: &str) -> String {
        digest(repository.common_dir(), &[b"object", id.as_bytes()])
    }

    pub fn operation(repository: &Repository, files: &BTreeMap<String, Vec<u8>>) -> String {
        let parts: Vec<_> = files.iter().flat_map(|(name, content)| [name.as_bytes(), content]).collect();
        digest(repository.git_dir(), &parts)
    }

    /// `None` for a file that could not be read.
    pub fn file(repository: &Repository, path: &Path, version: &BlobVersion) -> Option<String> {
        let id = version.id.as_ref().ok()?;
        Some(digest(&repository.root().join(path), &[b"file", version.mode.as_bytes(), id.as_bytes()]))
    }

    /// Of all that the index says about a path, which may be nothing.
    pub fn staged(repository: &Repository, index: &Index, path: &Path) -> String {
        let mut parts: Vec<&[u8]> = vec![b"index"];
        parts.extend(index.entries(path).iter().flat_map(|entry| [entry.mode, entry.id, entry.stage]));
        digest(&repository.root().join(path), &parts)
    }
}

fn digest(place: &Path, parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new_with_prefix(place.as_os_str().as_encoded_bytes());
    for part in parts {
        hasher.update([&[0][..], &(part.len() as u64).to_be_bytes(), part].concat());
    }
    hex(&hasher.finalize()[..16])
}
