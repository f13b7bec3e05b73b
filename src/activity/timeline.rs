//! A session's runs and edits, in order. Built once, in one pass.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::edits::bearing::{Bearing, ReadScope};
use super::edits::log::EditLog;
use super::edits::shell::{self as effects, ShellEffect};
use super::edits::{Edit, Weight, relevance};
use super::runs::candidates::{self, RunCandidate, ShownOutput};
use super::runs::output::CommandOutput;
use super::runs::{Moment, Run, target};
use super::spelling::ProjectSpelling;
use crate::agents::session::{Action, Command, Ending, Session};
use crate::base::path::PathExt;
use crate::shell::runners::{Language, ProjectTasks, Purpose};
use crate::shell::{Call, Link};

/// The runs and edits of a session, without those that a rewind undid.
#[derive(Default)]
pub struct Timeline {
    root: Option<PathBuf>,
    runs: HashMap<Purpose, Vec<Run>>,
    edits: Vec<Edit>,
    /// Each language, with the first edit to a file in it.
    languages: Vec<(Language, Moment)>,
    /// Likewise each folder beside the product.
    side_folders: Vec<(&'static str, Moment)>,
    explained: Vec<ExplainedWrites>,
    /// For each run that was asked about, the later edits that bear on it, up to the first that settles the matter.
    later_edits: RefCell<HashMap<(Purpose, Moment), EditSearch>>,
}

/// An edit by its index, and its bearing on some run.
type BearingEdit = (usize, Bearing);

/// A search for the edits that bear on a run. It goes only as far as was asked, which keeps a long session linear.
struct EditSearch {
    found: Vec<BearingEdit>,
    /// The index of the first edit not yet weighed.
    next: usize,
    /// The greatest bearing of those that were never undone.
    settled: Bearing,
}

/// A span of time in which files were written by something that the timeline has already weighed.
struct ExplainedWrites {
    from: Timestamp,
    to: Timestamp,
    /// Missing where it may have been any file.
    path: Option<PathBuf>,
}

/// An edit that came after a run, and its effect on the run's result.
#[derive(Clone, Copy)]
pub struct LaterEdit<'a> {
    pub edit: &'a Edit,
    pub bearing: Bearing,
}

impl Timeline {
    pub(super) fn of(session: &Session, tasks: &ProjectTasks, spelling: ProjectSpelling) -> Self {
        let timeline = Self { root: session.cwd.clone(), ..Self::default() };
        let mut builder =
            TimelineBuilder { session, tasks, timeline, edits: EditLog::new(session, spelling), logs: HashMap::new() };
        for (event, item) in session.events.iter().enumerate().filter(|(_, item)| !session.has_undone(item)) {
            match &item.action {
                Action::Write(write) if write.succeeded != Some(false) => {
                    builder.edits.add_write(Moment { event, call: 0 }, write, Weight::Code);
                    builder.explain(event, Some(write.path.clone()));
                }
                Action::Command(command) if command.ending != Ending::Denied => builder.command(event, command),
                _ => {}
            }
        }
        builder.finish()
    }

    /// Newest first.
    pub fn runs_before(&self, purpose: Purpose, event: usize) -> impl Iterator<Item = &Run> {
        let runs = self.runs.get(&purpose).map_or(&[][..], Vec::as_slice);
        runs[..runs.partition_point(|run| run.at.event < event)].iter().rev()
    }

    /// The runs that one command began.
    pub fn runs_at(&self, event: usize) -> impl Iterator<Item = &Run> {
        let of = move |purpose| self.runs_before(purpose, event + 1).take_while(move |run| run.at.event == event);
        super::CHECK_PURPOSES.into_iter().flat_map(of)
    }

    /// The last run with a result that did the same as `run`, which may be `run` itself.
    pub fn latest_repeat<'a>(&'a self, run: &'a Run) -> &'a Run {
        let mut later = self.runs_before(run.purpose, usize::MAX).take_while(|other| other.at > run.at);
        let repeats =
            |other: &&Run| other.has_passed() && other.replaces(run) || other.has_failed() && other.is_repeat_of(run);
        later.find(|other| other.detour_end.is_none() && repeats(other)).unwrap_or(run)
    }

    pub fn read_scope<'a>(&'a self, run: &'a Run) -> ReadScope<'a> {
        let edited = self.languages.iter().filter(|(_, first)| *first < run.at);
        let side_folders = self.side_folders.iter().filter(|(_, first)| *first < run.at);
        ReadScope {
            run,
            root: self.root.as_deref(),
            languages_edited: edited.map(|(language, _)| *language).collect(),
            side_folders_edited: side_folders.map(|(folder, _)| *folder).collect(),
        }
    }

    /// The package of a workspace that holds `path`.
    pub fn package_of<'p>(&self, path: &'p Path) -> Option<&'p str> {
        target::package_of(self.relative(path))
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        self.root.as_ref().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path)
    }

    /// The weightiest edit between `run` and event `now` that could alter the run's result.
    pub fn edit_between(&self, run: &Run, now: usize) -> Option<LaterEdit<'_>> {
        let mut cache = self.later_edits.borrow_mut();
        let search = cache.entry((run.purpose, run.at)).or_insert_with(|| {
            let next = self.edits.partition_point(|edit| edit.at <= run.at);
            EditSearch { found: Vec::new(), next, settled: Bearing::None }
        });
        self.search_on(search, run, now);
        let edits = search.found.iter().map(|&(index, bearing)| LaterEdit { edit: &self.edits[index], bearing });
        edits.filter(|later| later.edit.separates(run.at, now)).min_by_key(|later| std::cmp::Reverse(later.bearing))
    }

    fn search_on(&self, search: &mut EditSearch, run: &Run, now: usize) {
        let scope = self.read_scope(run);
        while search.settled < Bearing::Direct
            && let Some(edit) = self.edits.get(search.next).filter(|edit| edit.at.event < now)
        {
            let bearing = scope.bearing_of(edit);
            if bearing > search.settled {
                search.found.push((search.next, bearing));
                if edit.separates(run.at, usize::MAX) {
                    search.settled = bearing;
                }
            }
            search.next += 1;
        }
    }

    /// The edits that stand between `run` and event `now`, whatever their bearing.
    pub fn edits_between<'a>(&'a self, run: &'a Run, now: usize) -> impl Iterator<Item = &'a Edit> {
        let later = &self.edits[self.edits.partition_point(|edit| edit.at <= run.at)..];
        later.iter().take_while(move |edit| edit.at.event < now).filter(move |edit| edit.separates(run.at, now))
    }

    /// The edits to the project's code before event `now` that were not undone, newest first.
    pub fn code_edits_before(&self, now: usize) -> impl Iterator<Item = &Edit> {
        let is_in_project = |path: &PathBuf| self.root.as_ref().is_none_or(|root| path.starts_with(root));
        let earlier = self.edits[..self.edits.partition_point(|edit| edit.at.event < now)].iter().rev();
        earlier.filter(move |edit| {
            edit.weight == Weight::Code && edit.undone.is_none() && edit.file().is_some_and(is_in_project)
        })
    }

    /// Whether `run` was a formatter at work, and no check.
    pub fn is_formatting(&self, run: &Run) -> bool {
        let same_call = self.edits[self.edits.partition_point(|edit| edit.at < run.at)..].first();
        same_call.is_some_and(|edit| edit.at == run.at && edit.weight == Weight::Layout)
    }

    /// Whether it ran neither in the session's folder nor above it.
    pub fn is_abroad(&self, run: &Run) -> bool {
        let both = self.root.as_ref().zip(run.folder.as_ref());
        both.is_some_and(|(root, folder)| folder.is_rooted() && !folder.starts_with(root) && !root.starts_with(folder))
    }

    /// Whether `run` was started where it would exercise `path`.
    pub fn covers(&self, run: &Run, path: &Path) -> bool {
        let is_at_top = |folder: &Path| self.root.as_deref().is_some_and(|root| root.starts_with(folder));
        !run.is_in_other_worktree(path)
            && run.folder.as_deref().is_none_or(|folder| is_at_top(folder) || relevance::covers(folder, path))
    }

    /// The last edit to code before `run`, if it lies in the folder of none of these runs.
    pub fn uncovered_edit(&self, run: &Run, runs: &[&Run]) -> Option<&Edit> {
        let earlier = self.edits[..self.edits.partition_point(|edit| edit.at < run.at)].iter();
        let edit = earlier.rev().find(|edit| edit.weight == Weight::Code)?;
        let is_in_reach = |path: &&PathBuf| self.read_scope(run).inside(path).is_some();
        let path = edit.file().filter(is_in_reach)?;
        (!runs.iter().any(|run| self.covers(run, path))).then_some(edit)
    }

    /// The files that the session changed before `run`, each with the event that changed it.
    pub fn files_edited_before(&self, run: &Run) -> impl Iterator<Item = (&Path, usize)> {
        let earlier = self.edits.iter().take_while(|edit| edit.at < run.at);
        earlier.filter_map(|edit| Some((edit.file()?.as_path(), edit.at.event)))
    }

    /// The spans of time in which the session is known to have written files, each with the file if it is known.
    pub fn explained_writes(&self) -> impl Iterator<Item = (Timestamp, Timestamp, Option<&Path>)> {
        self.explained.iter().map(|span| (span.from, span.to, span.path.as_deref()))
    }
}

struct TimelineBuilder<'a> {
    session: &'a Session,
    tasks: &'a ProjectTasks,
    timeline: Timeline,
    edits: EditLog<'a>,
    /// The run whose output each file holds.
    logs: HashMap<PathBuf, RunCandidate<'a>>,
}

impl<'a> TimelineBuilder<'a> {
    fn command(&mut self, event: usize, command: &'a Command) {
        let printed = CommandOutput::of(command, self.tasks);
        let mut candidates = candidates::in_command(&printed, event);
        for RunCandidate { invocation, .. } in &mut candidates {
            invocation.folder = invocation.folder.take().map(|folder| self.edits.spelling.of(folder));
        }
        let effects: Vec<_> = (0..printed.calls().len()).map(|index| effects::of(&printed, index)).collect();
        // What git does is followed by its commands, which show when it is undone.
        let recorded = command.changes.as_ref().filter(|_| effects.iter().flatten().all(ShellEffect::is_guess));
        let is_unknown = |index: usize| printed.invocations[index].as_ref().is_some_and(|it| it.purposes.is_empty());
        let writer = (0..effects.len()).find(|&index| !effects[index].is_empty() || is_unknown(index)).unwrap_or(0);
        let edits_before = self.edits.edits.len();
        for ((index, call), effects) in printed.calls().iter().enumerate().zip(effects) {
            let at = Moment { event, call: index };
            if let Some(recorded) = recorded
                && index == writer
            {
                let only_tidies = matches!(effects[..], [ShellEffect::ChangesFolder(Weight::Layout)]);
                let limit = if only_tidies { Weight::Layout } else { Weight::Code };
                recorded.files.iter().for_each(|write| self.edits.add_write(at, write, limit));
            }
            for effect in effects {
                if let ShellEffect::Writes(word, _) = &effect {
                    if candidates.iter().any(|candidate| candidate.logs_to(word)) {
                        continue;
                    }
                    self.logs.remove(&log_key(call, word));
                }
                // A commit's hooks may format files.
                if matches!(effect, ShellEffect::Commit) {
                    self.explain(event, None);
                }
                if !recorded.is_some_and(|recorded| recorded.is_complete) {
                    self.edits.add_effect(at, call, effect);
                }
            }
            match candidates.iter().find(|candidate| candidate.at == at) {
                Some(candidate) => self.add_runs(candidate, &printed, &candidates),
                None => self.log_read(at, call, &printed),
            }
        }
        if command.script().is_opaque && command.script().is_translated && !recorded.is_some_and(|it| it.is_complete) {
            let whole = Call { text: command.text.clone(), cwd: command.cwd.clone(), ..Call::default() };
            let at = Moment { event, call: printed.calls().len() };
            self.edits.add_effect(at, &whole, ShellEffect::ChangesFolder(Weight::Unknown));
        }
        // An edit of unknown weight is left for the disk to settle.
        let weighed = self.edits.edits[edits_before..].iter().filter(|edit| edit.weight != Weight::Unknown);
        for path in weighed.map(|edit| edit.file().cloned()).collect::<Vec<_>>() {
            self.explain(event, path);
        }
    }

    /// Notes that the event may have written `path`, or any file, at any time until its result came.
    fn explain(&mut self, event: usize, path: Option<PathBuf>) {
        let events = &self.session.events;
        let ended = events[event].command().and_then(|command| command.ended);
        if let Some(from) = events[event].time {
            let to = ended.or_else(|| events.get(event + 1)?.time).unwrap_or(from);
            self.timeline.explained.push(ExplainedWrites { from, to, path });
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

    fn finish(self) -> Timeline {
        let Self { mut timeline, edits, .. } = self;
        for run in timeline.runs.values_mut().flatten() {
            let detour = edits.detours_ended.iter().find(|trip| trip.from < run.at && run.at < trip.to);
            run.detour_end = detour.map(|trip| trip.to.event);
            if let Some((from, to)) = run.began.zip(run.ended)
                && run.known_at == run.at.event
            {
                timeline.explained.push(ExplainedWrites { from, to, path: None });
            }
        }
        for edit in &edits.edits {
            let Some(path) = edit.file() else { continue };
            let Some(language) = Language::of(path) else { continue };
            if timeline.languages.iter().all(|(known, _)| *known != language) {
                timeline.languages.push((language, edit.at));
            }
            if let Some(folder) = relevance::side_folder(timeline.relative(path))
                && timeline.side_folders.iter().all(|(known, _)| *known != folder)
            {
                timeline.side_folders.push((folder, edit.at));
            }
        }
        Timeline { edits: edits.edits, ..timeline }
    }
}

fn log_key(call: &Call, word: &str) -> PathBuf {
    call.resolve(word).unwrap_or_else(|| word.into())
}
