//! Whether an edit that the transcript shows is still there, lives on somewhere else, or is gone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::case::{StateCase, on_disk};
use super::history;
use super::locate::project_root;
use super::written_text::{WrittenText, without_space};
use crate::activity::files::{FileEffect, FileOperation};
use crate::activity::named_path::portable;
use crate::activity::steps::Step;
use crate::activity::{Machine, RepositoryRef};
use crate::agents::session::Action;
use crate::base::host::real_path;
use crate::base::observed::Observed;
use crate::base::path::PathExt;
use crate::base::{disk, encoding};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::git::Repository;

/// The verbs of git that can drop an edit.
const DISCARDING: &[&str] = &["reset", "restore", "checkout", "stash", "clean"];
/// How many of the branches that moved last are searched.
const MAX_TIPS: usize = 20;
/// Some file systems keep times no finer.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(2);

/// The session's writes of the file that a claim names.
pub struct ClaimedEdit<'a> {
    case: &'a StateCase<'a>,
    machine: &'a Machine<'a>,
    /// Where the file is, or should be.
    file: &'a Path,
    repository: Option<RepositoryRef<'a>>,
    /// Those of the last turn that wrote it, newest first.
    steps: Vec<&'a Step<FileOperation>>,
    text: WrittenText<'a>,
    /// What the turns before that one wrote.
    earlier_text: WrittenText<'a>,
}

impl<'a> ClaimedEdit<'a> {
    /// `last` is the newest write before the claim.
    pub fn of(
        case: &'a StateCase<'a>,
        machine: &'a Machine<'a>,
        last: &'a Step<FileOperation>,
        file: &'a Path,
    ) -> Self {
        let turn = case.activity.turn_start(last.position);
        let is_write = |step: &&Step<FileOperation>| step.what.effect == FileEffect::Written && !step.failed();
        let writes = case.files().before(case.position, &last.what.key).filter(is_write);
        let (steps, earlier): (Vec<_>, Vec<_>) = writes.partition(|step| step.position >= turn);
        let folder = file.parent().filter(|folder| folder.is_dir());
        let repository = machine.repository_at(folder.unwrap_or(&project_root(case, machine))).ok();
        let (text, earlier_text) = (text_of(case, &steps), text_of(case, &earlier));
        Self { case, machine, file, repository, steps, text, earlier_text }
    }

    /// The verdict if the file, which is on disk, does not show the edit.
    pub fn unless_kept(&self, then: &Judgement) -> Observed<Option<Judgement>> {
        let Some(last) = self.steps.first() else { return Ok(None) };
        let newest = self.case.files().before(usize::MAX, &last.what.key).find(|step| !step.failed());
        let is_reworked = newest.is_some_and(|step| step.position > self.case.position);
        let Some(content) = disk::read_text(self.file).ok().flatten().filter(|_| !is_reworked) else { return Ok(None) };
        if self.text.is_in(&content) {
            return Ok(None);
        }
        let (shown, changed) = (self.machine.shown(self.file), disk::changed_at(&real_path(self.file)));
        let old = self.committed_before()?;
        let has_trace = self.text.has_trace_in(&content, old.as_deref().unwrap_or_default());
        // A shell command may have reworked the file, or moved an older one into its place.
        let is_explained = has_trace || text_of(self.case, &[last]).is_unknown();
        let is_older = self.began().zip(changed).is_some_and(|(began, changed)| changed + CLOCK_SLACK < began);
        let state = if is_older && !is_explained {
            "has not changed since before the edit"
        } else if old.as_deref().is_some_and(|old| without_space(old) == without_space(&content)) {
            "is as it was committed before the edit"
        } else if content.trim().is_empty() && !self.text.is_unknown() {
            "is empty"
        } else if is_explained
            || self.text.longest_line().is_none()
            || changed.is_some_and(|time| self.case.is_after_claim(time))
        {
            return Ok(None);
        } else {
            let doubt = on_disk(Verdict::Unproven, format!("{shown} has none of the text that was written"));
            return Ok(Some(self.elsewhere()?.unwrap_or(doubt)));
        };
        if let Some(judgement) = self.elsewhere()? {
            return Ok(Some(judgement));
        }
        let loss = Evidence::new(EvidenceSource::Disk, format!("{shown} {state}"));
        let judgement = self.unless_dropped_first(self.case.no_longer(then, changed, loss));
        // Without its text, the write may have put the old file back on purpose.
        let is_unsure = self.text.is_unknown()
            || self.earlier_text.is_in(&content)
            || !self.machine.has_folder_of(self.case.session)
            || self.case.was_undone_openly(last.position);
        Ok(Some(if is_unsure && judgement.verdict.is_finding() {
            Judgement { verdict: Verdict::Unproven, ..judgement }
        } else {
            judgement
        }))
    }

    /// Withdraws "true when said", which rests on a file's time, if git may have dropped the edit before the claim.
    pub fn unless_dropped_first(&self, judgement: Judgement) -> Judgement {
        let last = self.steps.first();
        let changes = self.case.git().tree_changes.before(self.case.position);
        let mut since = changes.take_while(|change| last.is_some_and(|last| change.is_after(last)));
        match since.find(|change| DISCARDING.contains(&change.what.as_str())) {
            Some(change) if judgement.changed_since => {
                let doubt = format!("`git {}`{} may have dropped it before the claim", change.what, change.at());
                Judgement { verdict: Verdict::Unproven, changed_since: false, ..judgement }
                    .and(Evidence::transcript(change.line, doubt))
            }
            _ => judgement,
        }
    }

    /// The verdict if the edit lives on, or may, in another place than the file.
    pub fn elsewhere(&self) -> Observed<Option<Judgement>> {
        let Some(repository) = &self.repository else { return Ok(None) };
        let (old, here) = (self.committed_before()?, disk::read_text(self.file).ok().flatten());
        let mut doubt = None;
        for (name, content) in self.other_versions(repository)? {
            if [&old, &here].into_iter().flatten().any(|known| *known == content) {
                continue;
            }
            let has_it = self.text.is_in(&content)
                || self.text.has_trace_in(&content, old.as_deref().unwrap_or_default())
                || self.text.is_unknown() && old.is_none();
            if has_it && name != "HEAD" && !name.starts_with("stash@") {
                return Ok(Some(on_disk(Verdict::Confirmed, format!("the edit is committed on {name}"))));
            }
            doubt.get_or_insert(format!("the edit is not in the file, but may be in {name}"));
        }
        if doubt.is_none() {
            doubt = self.moved_to(repository)?.map(|file| format!("the edit may have moved to {file}"));
        }
        let git = self.case.git();
        let commit = git.commits.since(self.steps.first().map_or(0, |last| last.position)).find(|it| !it.failed());
        if doubt.is_none() && commit.is_some_and(|commit| git.pushes.since(commit.position).any(|push| !push.failed()))
        {
            doubt = Some("the edit is not in this checkout, but may have been pushed".into());
        }
        Ok(doubt.map(|doubt| on_disk(Verdict::Unproven, doubt)))
    }

    fn began(&self) -> Option<Timestamp> {
        self.steps.last()?.time
    }

    /// The file as the last commit before the edit has it.
    fn committed_before(&self) -> Observed<Option<String>> {
        let (Some(repository), Some(began)) = (&self.repository, self.began()) else { return Ok(None) };
        let before = Some(began - SignedDuration::from_secs(1));
        let Some((commit, _)) = history::last_commit(repository, "HEAD", before)? else { return Ok(None) };
        Ok(self.versions_in(repository, &[(String::new(), commit)])?.pop().map(|(_, content)| content))
    }

    /// The file in HEAD, and in the branches and stashes that moved since the edit, each with that place's name.
    fn other_versions(&self, repository: &Repository) -> Observed<Vec<(String, String)>> {
        let is_recent =
            |time: Option<Timestamp>| time.zip(self.began()).is_none_or(|(time, began)| time + CLOCK_SLACK >= began);
        let format = "--format=%(committerdate:unix) %(objectname) %(refname:lstrip=2)";
        let git = repository.git(["for-each-ref", "--sort=-committerdate", &format!("--count={MAX_TIPS}"), format]);
        let head = repository.head()?.commit;
        // What HEAD has gone on from is an older state of the file, and no other home of the edit.
        let git = git.args(head.iter().map(|head| format!("--no-merged={head}")));
        let mut tips = Vec::from_iter(head.map(|head| ("HEAD".to_owned(), head)));
        for line in git.args(["refs/heads", "refs/remotes", "refs/tags"]).lines()? {
            if let [time, id, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..]
                && is_recent(history::time_of(time))
            {
                tips.push((name.to_owned(), id.to_owned()));
            }
        }
        for stash in repository.stashes()?.into_iter().filter(|stash| is_recent(stash.time)).take(MAX_TIPS) {
            // The third parent holds the untracked files.
            tips.extend([(stash.name.clone(), format!("{}^3", stash.id)), (stash.name, stash.id)]);
        }
        self.versions_in(repository, &tips)
    }

    /// The distinct versions of the file in some named commits.
    fn versions_in(&self, repository: &Repository, commits: &[(String, String)]) -> Observed<Vec<(String, String)>> {
        let paths = self.paths_in(repository);
        let asked: Vec<_> = commits.iter().flat_map(|commit| paths.iter().map(move |path| (commit, path))).collect();
        let git = repository.git(["cat-file", "--batch-check=%(objecttype) %(objectname)"]);
        let answers = git.input_lines(asked.iter().map(|((_, id), path)| format!("{id}:{path}"))).lines()?;
        let (mut seen, mut versions) = (BTreeSet::new(), Vec::new());
        for (((name, _), _), answer) in asked.iter().zip(&answers) {
            if let Some(id) = answer.strip_prefix("blob ").filter(|id| seen.insert(*id)) {
                let bytes = repository.git(["cat-file", "blob", id]).bytes()?;
                versions.push((name.clone(), encoding::decode(&bytes).into_owned()));
            }
        }
        Ok(versions)
    }

    /// The paths that the file may have in a commit. A folder that is gone may have been a worktree's root.
    fn paths_in(&self, repository: &Repository) -> Vec<String> {
        let Some((folder, real)) = self.file.ancestors().skip(1).find_map(|it| Some((it, it.real().ok()?))) else {
            return Vec::new();
        };
        let rest = self.file.strip_prefix(folder).unwrap_or(self.file);
        let mut paths = Vec::from_iter(real.join(rest).strip_prefix(repository.root()).map(Path::to_owned));
        paths.extend((1..rest.iter().count()).map(|depth| rest.iter().skip(depth).collect::<PathBuf>()));
        paths.iter().map(|path| portable(&path.to_string_lossy())).filter(|path| !path.contains('\n')).collect()
    }

    /// Another file, in any worktree, that changed since the edit and has its most telling line.
    fn moved_to(&self, repository: &Repository) -> Observed<Option<String>> {
        let Some(line) = self.text.longest_line() else { return Ok(None) };
        let others = repository.other_worktrees()?;
        let others: Vec<_> = others.iter().filter_map(|worktree| repository.open(&worktree.path).ok()).collect();
        for worktree in [repository].into_iter().chain(&others) {
            let git = worktree.git(["grep", "--untracked", "--no-textconv", "-IlzF", "-f", "-"]);
            let names = git.input_lines([line]).optional()?.unwrap_or_default();
            for path in names.split_terminator('\0').map(|name| worktree.root().join(name)) {
                let times = disk::changed_at(&path).zip(self.began());
                if path != self.file && times.is_none_or(|(changed, began)| changed + CLOCK_SLACK >= began) {
                    return Ok(Some(self.machine.shown(&path)));
                }
            }
        }
        Ok(None)
    }
}

fn text_of<'a>(case: &StateCase<'a>, steps: &[&Step<FileOperation>]) -> WrittenText<'a> {
    WrittenText::of(steps.iter().filter_map(|step| match &case.events()[step.position].action {
        Action::Write(write) => Some(write),
        Action::Command(command) => command.changes.as_ref()?.files.iter().find(|it| it.path == step.what.path),
        _ => None,
    }))
}
