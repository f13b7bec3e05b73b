//! The new folder's repository: its commit, refs, stashes and index as they were at the moment.

use std::fs;
use std::path::{Path, PathBuf};

use super::TargetMoment;
use super::checkpoint::{StoredSource, StoredState};
use super::project::PresentProject;
use super::reflog::Reflogs;
use super::stashes::StashHistory;
use super::trail::{Point, Trail};
use super::version::FileVersion;
use crate::agents::copies::{Checkpoint, CheckpointForm};
use crate::base::error::{Error, Result};
use crate::base::text::{count, short_id};
use crate::git::{GitFailure, Head, Repository, UNHURRIED, is_object_id, mode, operation, quoted};
use crate::rescue::manifest::is_portable;
use crate::rescue::restore::files::TreeEntry;
use crate::rescue::restore::init;
use crate::rescue::restore::names::NameRules;
use crate::rewind::outcome::RewoundState;

const ALTERNATES: &str = "objects/info/alternates";
const MAX_CHECKPOINTS_TRIED: usize = 8;

/// A repository that borrows the original's objects until it is finished.
pub struct NewCheckout<'a> {
    original: &'a Repository,
    repository: Repository,
    moment: TargetMoment<'a>,
    committed: Vec<TreeEntry>,
    stored: Vec<StoredState>,
    has_head_moved: bool,
}

impl<'a> NewCheckout<'a> {
    /// Leaves the commit's files in `root`.
    pub fn make(
        original: &'a Repository,
        moment: TargetMoment<'a>,
        project: &PresentProject,
        root: &Path,
        scratch: &Path,
        state: &mut RewoundState,
    ) -> Result<Self> {
        let repository = init(original.host(), root, original.is_sha256())?;
        let (committed, stored) = (Vec::new(), Vec::new());
        let mut checkout = Self { original, repository, moment, committed, stored, has_head_moved: true };
        checkout.fill(project, scratch, state).map_err(failed)?;
        Ok(checkout)
    }

    fn fill(&mut self, project: &PresentProject, scratch: &Path, state: &mut RewoundState) -> Result<(), GitFailure> {
        self.borrow_from_original()?;
        let reflogs = Reflogs::read(self.original, self.moment)?;
        self.has_head_moved = reflogs.has_head_moved();
        let head = self.head(&reflogs, state)?;
        let mut refs = reflogs.refs()?;
        if let Some(name) = head.branch.as_ref().map(|branch| format!("refs/heads/{branch}")) {
            // A branch cannot be there beside one that takes its name for a folder.
            refs.retain(|other, _| !Path::new(other).starts_with(&name) && !Path::new(&name).starts_with(other));
            self.repository.git(["symbolic-ref", "HEAD", &name]).bytes()?;
        }
        let updates: String = refs.iter().map(|(name, id)| format!("update {name}\0{id}\0\0")).collect();
        self.repository.git(["update-ref", "-z", "--stdin"]).input(updates).bytes()?;
        if let Some(commit) = &head.commit {
            let detached = head.branch.is_none().then_some("--no-deref");
            self.repository.git(["update-ref"]).args(detached).args(["HEAD", commit]).bytes()?;
            self.repository.git(["read-tree", commit]).bytes()?;
            self.repository.git(["checkout-index", "--all", "--force"]).deadline(UNHURRIED).bytes()?;
            self.committed = TreeEntry::all(&self.repository, commit)?;
        }
        self.add_checkpoint(scratch, state);
        let stashes = StashHistory::read(self.original, project, self.moment, reflogs.first_second)?;
        self.add_stashes(&stashes, state)?;
        self.add_own_work(&stashes, &reflogs, head.commit.as_deref(), scratch)?;
        (state.branch, state.commit) = (head.branch, head.commit);
        Ok(())
    }

    /// Takes its objects, the edge of a shallow history, its own ignore rules, and the settings that run nothing.
    fn borrow_from_original(&self) -> Result<(), GitFailure> {
        let (from, to) = (self.original.common_dir(), self.repository.git_dir());
        let folders = [from.join("objects")].into_iter().chain(self.moment.session.copies.object_folders.clone());
        fs::write(to.join(ALTERNATES), folders.map(|folder| quoted(&folder) + "\n").collect::<String>())?;
        fs::create_dir_all(to.join("info"))?;
        for name in ["shallow", "info/exclude"].into_iter().filter(|name| from.join(name).is_file()) {
            fs::copy(from.join(name), to.join(name))?;
        }
        let own = self.original.config().settings().filter(|it| !it.is_users_own() && is_portable(&it.key, &it.value));
        for setting in own.filter(|setting| !setting.key.contains("sparse")) {
            self.repository.git(["config", "--local", "--add", "--", &setting.key, &setting.value]).bytes()?;
        }
        Ok(())
    }

    /// The checkpoints since the moment.
    fn checkpoints(&self) -> impl Iterator<Item = &'a Checkpoint> + use<'a> {
        let TargetMoment { session, event, .. } = self.moment;
        session.copies.checkpoints.iter().filter(move |it| it.event >= event && is_object_id(&it.id))
    }

    fn head(&self, reflogs: &Reflogs, state: &mut RewoundState) -> Result<Head, GitFailure> {
        let (mut head, doubt) = reflogs.head(self.moment)?;
        let TargetMoment { session, event, .. } = self.moment;
        let first_step = session.events.iter().skip(event).position(|event| event.command().is_some());
        let is_prompt = |it: &&Checkpoint| first_step.is_none_or(|step| it.event <= event + step) && doubt.is_some();
        let checkpoint = self.checkpoints().next().filter(|it| it.form != CheckpointForm::Tree).filter(is_prompt);
        let recorded = session.start_commit.clone().filter(|id| event == 0 && is_object_id(id));
        let mut known = None;
        for name in recorded.iter().cloned().chain(checkpoint.map(|it| format!("{}^", it.id))) {
            known = known.or(self.repository.commit_id(&name)?);
        }
        match (known, recorded) {
            (Some(commit), _) => head.commit = Some(commit),
            (None, Some(id)) => state.doubts.push(format!("what was in its commit {}, which is gone", short_id(&id))),
            (None, None) => state.doubts.extend(doubt.map(str::to_owned)),
        }
        Ok(head)
    }

    /// Lays out the first of the client's that git has not pruned.
    fn add_checkpoint(&mut self, scratch: &Path, state: &mut RewoundState) {
        let mut found = self.checkpoints().take(MAX_CHECKPOINTS_TRIED).enumerate().filter_map(|(number, it)| {
            let origin = ((it.event, 0), StoredSource::Checkpoint);
            let stored = StoredState::lay_out(&self.repository, origin, (&it.id, it.form), &self.committed, scratch);
            Some((number, stored.ok()?))
        });
        let found = found.next();
        if self.checkpoints().next().is_some() && found.as_ref().is_none_or(|(number, _)| *number > 0) {
            state.doubts.push("what the client's checkpoint held: git no longer has it".to_owned());
        }
        self.stored.extend(found.map(|(_, stored)| stored));
    }

    fn add_stashes(&self, stashes: &StashHistory, state: &mut RewoundState) -> Result<(), GitFailure> {
        let mut doubtful = 0;
        for (stash, is_sure) in &stashes.at_moment {
            let message = format!("{}{}", if *is_sure { "" } else { "(perhaps dropped before) " }, stash.message);
            let message = if message.is_empty() { "restored" } else { &message };
            self.repository.git(["update-ref", "--create-reflog", "-m", message, "refs/stash", &stash.id]).bytes()?;
            *(if *is_sure { &mut state.stashes } else { &mut doubtful }) += 1;
        }
        if doubtful > 0 {
            let stashes = count(doubtful, "dropped stash was", "dropped stashes were");
            state.doubts.push(format!("whether {stashes} still there; `git stash list` marks them"));
        }
        Ok(())
    }

    /// Lays out the stashes and the first commit that the session made on top of `commit`.
    fn add_own_work(
        &mut self,
        stashes: &StashHistory,
        reflogs: &Reflogs,
        commit: Option<&str>,
        scratch: &Path,
    ) -> Result<(), GitFailure> {
        let stashed = stashes.made_since.iter().map(|(at, id, source)| (*at, id.as_str(), *source));
        let committed = reflogs.first_commit().and_then(|(second, id)| {
            Some((self.moment.git_call_in(second, |verb, _| verb == "commit")?, id, StoredSource::Commit))
        });
        for (at, id, source) in stashed.chain(committed) {
            let form = if source == StoredSource::Commit { CheckpointForm::Commit } else { CheckpointForm::Stash };
            if self.repository.commit_id(&format!("{id}^"))?.as_deref() == commit {
                let stored = StoredState::lay_out(&self.repository, (at, source), (id, form), &self.committed, scratch);
                self.stored.extend(stored.ok());
            }
        }
        Ok(())
    }

    /// The files of the commit, the checkpoint and what the session stored.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let committed = self.committed.iter().filter(|entry| entry.mode != mode::GITLINK).map(|entry| &entry.path);
        committed.chain(self.stored.iter().flat_map(|stored| stored.files.keys()))
    }

    /// The point at which the client stored all the files.
    pub fn whole_at(&self) -> Option<Point> {
        self.stored.iter().find(|stored| stored.source == StoredSource::Checkpoint).map(|stored| stored.at)
    }

    /// What each of those has of a file.
    pub fn versions_of(&self, path: &Path, committed: FileVersion) -> Vec<(&StoredState, FileVersion)> {
        let version_in = |stored: &StoredState| match stored.files.get(path) {
            Some(version) => version.clone(),
            // One that is in neither may have been ignored, or too large.
            None => Some(committed.clone())
                .filter(|it| stored.source == StoredSource::Checkpoint && !matches!(it, FileVersion::Absent)),
        };
        self.stored.iter().filter_map(|stored| Some((stored, version_in(stored)?))).collect()
    }

    pub fn name_rules(&self) -> NameRules {
        NameRules::of(&self.repository)
    }

    /// Stages what was staged, and copies the borrowed objects.
    pub fn finish(self, project: &PresentProject, trail: &Trail, state: &mut RewoundState) -> Result<()> {
        self.stage(project, trail, state).map_err(failed)?;
        // It fails where files differ from the index, as they should.
        let _ = self.repository.git(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]).bytes();
        let repack = self.repository.git(["repack", "-a", "-d", "-q", "--no-write-bitmap-index"]).deadline(UNHURRIED);
        match repack.bytes() {
            Ok(_) => {
                fs::remove_file(self.repository.git_dir().join(ALTERNATES)).map_err(|error| failed(error.into()))?
            }
            // A partial clone lacks some.
            Err(why) => state.doubts.push(format!(
                "whether its history is whole ({why}), so it still borrows the objects of {}",
                self.original.root().display()
            )),
        }
        Ok(())
    }

    fn stage(&self, project: &PresentProject, trail: &Trail, state: &mut RewoundState) -> Result<(), GitFailure> {
        let is_prompt =
            |stored: &&StoredState| trail.unnamed_before(stored.at).is_none() && !trail.staged_before(stored.at);
        if let Some(index) = self.stored.iter().filter(is_prompt).find_map(|stored| stored.index.as_ref()) {
            return self.repository.git(["read-tree", index]).bytes().map(drop);
        }
        let is_as_then = project.is_as_then(&self.original.git_dir().join("index"));
        let is_likely_as_then = !self.has_head_moved && !trail.staged_before((usize::MAX, 0));
        let changes = self.original.changes()?;
        let has_conflicts = changes.index().records.iter().any(|record| record.stage != b"0");
        if let Some(name) = operation::in_progress(self.original)? {
            state.doubts.push(format!("how far the unfinished {name} had come, if it had begun: it is not restored"));
        }
        if (is_as_then || is_likely_as_then)
            && self.original.head()?.commit == state.commit
            && (has_conflicts || !changes.staged.is_empty())
        {
            let listing = self.original.git(["ls-files", "--stage", "-z"]).bytes()?;
            self.repository.git(["read-tree", "--empty"]).bytes()?;
            self.repository.git(["update-index", "-z", "--index-info"]).input(listing).bytes()?;
        }
        let has_changes = [&state.sure, &state.unsure, &state.missing].iter().any(|files| !files.is_empty());
        let was_none = trail.status.is_some() && !trail.has_staged_files;
        if !is_as_then && has_changes && !was_none {
            state.doubts.push("which of the changes were staged".to_owned());
        }
        Ok(())
    }
}

fn failed(why: GitFailure) -> Error {
    Error::new(
        format!("cannot rebuild the repository: {why}"),
        "nothing was left behind; `git fsck` checks the original",
    )
}
