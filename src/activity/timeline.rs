//! A session's runs and edits, in order. Built once, in one pass.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::edits::relevance;
use super::edits::shell::{self as effects, ShellEffect};
use super::runs::candidates::{self, RunCandidate, ShownOutput};
use super::runs::output::CommandOutput;
use super::runs::{Moment, Run};
use crate::agents::session::{Action, Command, Ending, Session, WriteKind};
use crate::base::text::excerpt;
use crate::shell::runners::{ProjectTasks, Purpose};
use crate::shell::{Call, Link};

/// A change to code.
pub struct Edit {
    pub at: Moment,
    pub line: Option<usize>,
    /// The file, or the folder in which any file may have changed.
    pub path: Option<PathBuf>,
    /// "src/tax.py changed".
    pub description: String,
    /// It undoes a stash or a switch made at that moment, so it outdates only the runs since.
    ends_detour_from: Option<Moment>,
}

#[derive(Default)]
pub struct Timeline {
    root: Option<PathBuf>,
    runs: HashMap<Purpose, Vec<Run>>,
    edits: Vec<Edit>,
    /// When git was putting files back as they had been.
    restorations: Vec<(Timestamp, Timestamp)>,
}

impl Timeline {
    pub fn of(session: &Session, tasks: &ProjectTasks) -> Self {
        let timeline = Self { root: session.cwd.clone(), ..Self::default() };
        let mut builder = TimelineBuilder {
            session,
            tasks,
            timeline,
            logs: HashMap::new(),
            detours: Vec::new(),
            branch: session.start_branch.clone(),
        };
        for (event, item) in session.events.iter().enumerate() {
            match &item.action {
                Action::Write(write) if write.succeeded != Some(false) => {
                    builder.file_changed(
                        Moment { event, call: 0 },
                        write.path.clone(),
                        write.change == WriteKind::Deleted,
                    );
                }
                Action::Command(command) if command.ending != Ending::Denied => builder.command(event, command),
                _ => {}
            }
        }
        builder.timeline
    }

    /// Newest first.
    pub fn runs_before(&self, purpose: Purpose, event: usize) -> impl Iterator<Item = &Run> {
        let runs = self.runs.get(&purpose).map_or(&[][..], Vec::as_slice);
        runs[..runs.partition_point(|run| run.at.event < event)].iter().rev()
    }

    /// The last run with a result that did the same as `run`, which may be `run` itself.
    pub fn latest_repeat<'a>(&'a self, run: &'a Run) -> &'a Run {
        let mut later = self.runs_before(run.purpose, usize::MAX).take_while(|other| other.at > run.at);
        let repeats =
            |other: &&Run| other.has_passed() && other.replaces(run) || other.has_failed() && other.is_repeat_of(run);
        later.find(|other| other.detour_end.is_none() && repeats(other)).unwrap_or(run)
    }

    pub fn edit_after(&self, run: &Run) -> Option<&Edit> {
        let index = run.first_edit.get_or_init(|| {
            let first = self.edits.partition_point(|edit| edit.at <= run.at);
            let outdates =
                |edit: &Edit| edit.ends_detour_from.is_none_or(|from| from < run.at) && self.is_in_reach(edit, run);
            self.edits[first..].iter().position(outdates).map(|offset| first + offset)
        });
        self.edits.get((*index)?)
    }

    fn is_in_reach(&self, edit: &Edit, run: &Run) -> bool {
        let Some(path) = edit.path.as_deref().filter(|path| path.has_root() || path.starts_with("~")) else {
            return true;
        };
        match &self.root {
            Some(root) => path.starts_with(root) || run.folder.as_ref().is_some_and(|folder| path.starts_with(folder)),
            None => !path.starts_with("/tmp") && !path.starts_with("~"),
        }
    }

    /// Whether it ran neither in the session's folder nor above it.
    pub fn is_abroad(&self, run: &Run) -> bool {
        let both = self.root.as_ref().zip(run.folder.as_ref());
        both.is_some_and(|(root, folder)| folder.has_root() && !folder.starts_with(root) && !root.starts_with(folder))
    }

    /// The last edit before `run`, if it lies in the folder of none of these runs.
    pub fn uncovered_edit(&self, run: &Run, runs: &[&Run]) -> Option<&Edit> {
        let edit = self.edits[..self.edits.partition_point(|edit| edit.at < run.at)].last()?;
        let path = edit.path.as_deref().filter(|_| self.is_in_reach(edit, run))?;
        let covers = |folder: &Path| {
            self.root.as_deref().is_some_and(|root| root.starts_with(folder)) || relevance::covers(folder, path)
        };
        let is_covered = runs.iter().any(|run| run.folder.as_deref().is_none_or(covers));
        (!is_covered).then_some(edit)
    }

    /// The files that the session changed before `run`.
    pub fn files_edited_before(&self, run: &Run) -> impl Iterator<Item = (&Path, usize)> {
        self.edits
            .iter()
            .take_while(|edit| edit.at < run.at)
            .filter_map(|edit| Some((edit.path.as_deref()?, edit.at.event)))
    }

    /// The spans of time in which a run, or git restoring files, may have written without changing any code.
    pub fn harmless_spans(&self) -> Vec<(Timestamp, Timestamp)> {
        let runs = self.runs.values().flatten().filter(|run| run.known_at == run.at.event);
        runs.filter_map(|run| run.began.zip(run.ended)).chain(self.restorations.iter().copied()).collect()
    }
}

/// A stretch in which the work was put aside, by a stash or by leaving its branch.
struct Detour {
    from: Moment,
    /// The branch that was left; missing for a stash, and where its name is not known.
    branch: Option<String>,
    is_stash: bool,
}

struct TimelineBuilder<'a> {
    session: &'a Session,
    tasks: &'a ProjectTasks,
    timeline: Timeline,
    /// The run whose output each file holds.
    logs: HashMap<PathBuf, RunCandidate<'a>>,
    detours: Vec<Detour>,
    branch: Option<String>,
}

impl<'a> TimelineBuilder<'a> {
    fn command(&mut self, event: usize, command: &'a Command) {
        let printed = CommandOutput::of(command, self.tasks);
        let candidates = candidates::in_command(&printed, event);
        for (index, call) in printed.calls().iter().enumerate() {
            let at = Moment { event, call: index };
            for effect in effects::of(&printed, index) {
                let is_log = |word: &str| candidates.iter().any(|candidate| candidate.logs_to(word));
                if !matches!(&effect, ShellEffect::Writes(word) if is_log(word)) {
                    self.apply(effect, at, call, command);
                }
            }
            match candidates.iter().find(|candidate| candidate.at == at) {
                Some(candidate) => self.add_runs(candidate, &printed, &candidates),
                None => self.log_read(at, call, &printed),
            }
        }
    }

    fn add_runs(&mut self, candidate: &RunCandidate<'a>, printed: &CommandOutput<'a>, company: &[RunCandidate<'a>]) {
        let (call, filters) = (candidate.call, printed.filters(candidate.at.call));
        if candidate.invocation.rewrites
            && candidate.invocation.purposes == [Purpose::Format]
            && candidate.status.is_none()
        {
            return;
        }
        let is_hidden = call.redirects.iter().any(|file| file != "/dev/null");
        let showing = ShownOutput { printed, event: candidate.at.event, filters, is_hidden };
        for run in candidate.runs(self.session, &showing, company) {
            self.timeline.runs.entry(run.purpose).or_default().push(run);
        }
        self.logs.extend(candidate.logs.iter().map(|word| (log_key(call, word), candidate.clone())));
    }

    /// A call that prints a run's log shows that run's result.
    fn log_read(&mut self, at: Moment, call: &'a Call, printed: &CommandOutput<'a>) {
        if self.logs.is_empty() || call.link == Link::Pipe {
            return;
        }
        let Some(candidate) = call.words_read().iter().find_map(|word| self.logs.get(&log_key(call, word))) else {
            return;
        };
        let filters = &printed.calls()[at.call..=at.call + printed.filters(at.call).len()];
        let showing = ShownOutput { printed, event: at.event, filters, is_hidden: false };
        for run in candidate.runs(self.session, &showing, std::slice::from_ref(candidate)) {
            let runs = self.timeline.runs.entry(run.purpose).or_default();
            match runs.binary_search_by_key(&run.at, |other| other.at) {
                Ok(index) => runs[index].learn_from(run),
                Err(index) => runs.insert(index, run),
            }
        }
    }

    fn apply(&mut self, effect: ShellEffect, at: Moment, call: &Call, command: &Command) {
        match effect {
            ShellEffect::Writes(word) => {
                self.logs.remove(&log_key(call, &word));
                match call.resolve(&word) {
                    Some(path) => self.file_changed(at, path, call.program() == "rm"),
                    None if call.edits_in_place() => self.folder_changed(at, call, None),
                    None => {}
                }
            }
            ShellEffect::ChangesFolder => self.folder_changed(at, call, None),
            ShellEffect::NewBranch(name) => self.branch = Some(name),
            ShellEffect::Stash => {
                self.detours.push(Detour { from: at, branch: None, is_stash: true });
                self.folder_changed(at, call, None);
            }
            ShellEffect::Unstash => {
                self.come_back(self.detours.iter().rposition(|detour| detour.is_stash), at, call, command)
            }
            ShellEffect::Switch(name) if self.branch.as_ref() == Some(&name) => {}
            ShellEffect::Switch(name) => {
                let leads_back =
                    |detour: &Detour| !detour.is_stash && (name == "-" || detour.branch.as_ref() == Some(&name));
                let detour = self.detours.iter().rposition(leads_back);
                let left = self.branch.replace(name);
                if detour.is_none() {
                    self.detours.push(Detour { from: at, branch: left, is_stash: false });
                }
                self.come_back(detour, at, call, command);
            }
            ShellEffect::FastForward(name) => {
                let detour = self.detours.iter().rposition(|detour| detour.branch.as_ref() == Some(&name));
                self.come_back(detour, at, call, command);
            }
        }
    }

    /// Ends a detour: the runs before it count again, and those during it saw other code.
    fn come_back(&mut self, detour: Option<usize>, at: Moment, call: &Call, command: &Command) {
        let from = detour.map(|index| self.detours.remove(index).from);
        if let Some(from) = from {
            let edits = &mut self.timeline.edits;
            if let Ok(index) = edits.binary_search_by_key(&from, |edit| edit.at) {
                edits.remove(index);
            }
            for runs in self.timeline.runs.values_mut() {
                runs.iter_mut().rev().take_while(|run| run.at > from).for_each(|run| run.detour_end = Some(at.event));
            }
            self.timeline.restorations.extend(self.session.events[from.event].time.zip(command.ended));
        }
        self.folder_changed(at, call, from);
    }

    fn folder_changed(&mut self, at: Moment, call: &Call, ends_detour_from: Option<Moment>) {
        let description = format!("`{}` changed files", excerpt(&call.text, 50));
        self.push_edit(at, call.cwd.clone(), description, ends_detour_from);
    }

    fn file_changed(&mut self, at: Moment, path: PathBuf, is_removal: bool) {
        let shown = self.timeline.root.as_ref().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(&path);
        if relevance::is_code(shown) && !(is_removal && relevance::is_disposable(shown)) {
            let description = format!("{} {}", shown.display(), if is_removal { "was removed" } else { "changed" });
            self.push_edit(at, Some(path), description, None);
        }
    }

    fn push_edit(&mut self, at: Moment, path: Option<PathBuf>, description: String, ends_detour_from: Option<Moment>) {
        let line = self.session.events[at.event].line;
        self.timeline.edits.push(Edit { at, line, path, description, ends_detour_from });
    }
}

fn log_key(call: &Call, word: &str) -> PathBuf {
    call.resolve(word).unwrap_or_else(|| word.into())
}
