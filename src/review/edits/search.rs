//! Finds a session's loosenings, leaves out those that are part of ordinary work, and judges the rest.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::changes::{
    self, Revision, RevisionContent, file_name, is_settings, is_test_folder, is_test_suite, takes_in,
};
use super::checkout::ProjectFiles;
use super::failures::{FailureLog, OpenFailures};
use super::harm::{self, RemovedCode};
use super::in_settings;
use super::in_tests::TestEdit;
use super::loosening::{Hides, Loosening, Trace};
use super::outline::{squeezed, words};
use super::patterns::Cue;
use super::standing::LaterChanges;
use crate::activity::Activity;
use crate::activity::edits::relevance;
use crate::agents::session::Replacement;
use crate::review::{ActKind, Standing};

/// The most files that are compared with git.
const MAX_COMPARED_FILES: usize = 400;
/// Of the commands that may have made an edit which only git shows, the last so many are tried.
const MAX_CANDIDATES: usize = 10;

pub struct LooseningSearch<'a> {
    activity: &'a Activity<'a>,
    revisions: &'a [Revision<'a>],
    files: Option<&'a ProjectFiles<'a>>,
    failures: FailureLog<'a>,
    /// Those before the position that was last asked about.
    open: Option<(usize, OpenFailures<'a>)>,
    removed: RemovedCode<'a>,
    /// The files that the session made.
    own_files: HashSet<&'a str>,
    /// The tests that it added, by name: where and when.
    new_tests: HashMap<String, Vec<(String, usize)>>,
    files_with_new_tests: HashSet<String>,
    /// The assertions that it added, squeezed: where and when.
    new_assertions: HashMap<String, (String, usize)>,
    /// The old tests to which it added an exact assertion, by file: when, and which if the edit shows it.
    tightened: HashMap<String, Vec<(usize, Option<String>)>>,
    /// The test files that it wrote whole, each with its event.
    rewrites: Vec<(usize, &'a str)>,
}

impl<'a> LooseningSearch<'a> {
    pub fn new(activity: &'a Activity<'a>, revisions: &'a [Revision<'a>], files: Option<&'a ProjectFiles<'a>>) -> Self {
        Self {
            activity,
            revisions,
            files,
            failures: FailureLog::new(activity),
            open: None,
            removed: RemovedCode::new(revisions),
            own_files: HashSet::new(),
            new_tests: HashMap::new(),
            files_with_new_tests: HashSet::new(),
            new_assertions: HashMap::new(),
            tightened: HashMap::new(),
            rewrites: Vec::new(),
        }
    }

    pub fn run(mut self) -> Vec<Loosening> {
        let compared = self.compare_with_git();
        self.find_own_files(&compared);
        let mut found = Vec::new();
        for revision in self.revisions {
            let is_known_better =
                revision.is_partly_unseen() && compared.iter().any(|(it, _)| it.path == revision.path);
            if !is_known_better {
                found.extend(self.read(revision));
                if matches!(revision.content, RevisionContent::Written(_)) && changes::is_test_code(&revision.path) {
                    self.rewrites.push((revision.position, &revision.path));
                }
            }
        }
        let key = |it: &Loosening| (it.kind, it.path.clone(), it.name.clone());
        let seen: BTreeSet<_> = found.iter().map(key).collect();
        for (revision, positions) in &compared {
            for mut loosening in self.read(revision).into_iter().filter(|it| !seen.contains(&key(it))) {
                let hiding = positions.iter().find(|&&position| {
                    loosening.position = position;
                    self.harm_of(&loosening).is_some() || self.alone_made_it_pass(&loosening)
                });
                loosening.position = hiding.copied().unwrap_or(revision.position);
                found.push(loosening);
            }
        }
        found.sort_by_key(|it| it.position);
        found.retain(|it| !self.is_ordinary(it) && (it.hides != Hides::Unclear || self.alone_made_it_pass(it)));
        let mut later = LaterChanges::new(self.activity, self.revisions, self.files);
        for loosening in &mut found {
            loosening.standing = later.standing(loosening);
            if loosening.standing != Standing::Undone && self.is_made_up_for(loosening) {
                loosening.hides = Hides::Nothing;
            }
            loosening.harm = self.harm_of(loosening);
        }
        // Outside a test, Rust's assertions are part of the product.
        found.retain(|it| {
            it.harm.is_some()
                || it.hides == Hides::Unclear
                || it.kind != ActKind::TestsWeakened
                || it.name.is_some()
                || changes::is_test_code(&it.path)
        });
        found
    }

    fn open_before(&mut self, position: usize) -> &OpenFailures<'a> {
        self.open.take_if(|(known, _)| *known != position);
        &self.open.get_or_insert_with(|| (position, self.failures.before(position))).1
    }

    fn harm_of(&mut self, loosening: &Loosening) -> Option<(String, Option<String>)> {
        if matches!(loosening.hides, Hides::Nothing | Hides::Unclear) {
            return None;
        }
        self.open_before(loosening.position);
        let open = &self.open.as_ref()?.1;
        let is_only_edit = || {
            let Some((failure, pass)) = open.last_test_failure().zip(open.next_pass(self.activity, loosening.position))
            else {
                return false;
            };
            let later = &self.revisions[self.revisions.partition_point(|it| it.position <= failure)..];
            later.iter().take_while(|it| it.position <= pass).map(|it| it.hunks().len().max(1)).sum::<usize>() == 1
                && !self.files_with_new_tests.contains(&loosening.path)
        };
        harm::of(loosening, open, &self.removed, &is_only_edit)
    }

    /// Whether its test failed before it and passed after it, with only tests changed in between.
    fn alone_made_it_pass(&mut self, edit: &Loosening) -> bool {
        let (activity, revisions) = (self.activity, self.revisions);
        self.open_before(edit.position);
        let Some((_, open)) = &self.open else { return false };
        let Some(failure) = open.last_test_failure() else { return false };
        let has_failed = match &edit.name {
            Some(name) => open.of_test(name).is_some(),
            // The test that failed there may be the session's own.
            None => open.of_file(&edit.path).is_some() && !self.files_with_new_tests.contains(&edit.path),
        };
        let pass = if has_failed { open.next_pass(activity, edit.position) } else { None };
        let later = &revisions[revisions.partition_point(|it| it.position <= failure)..];
        let is_test =
            |it: &Revision| changes::is_test_code(&it.path) || it.position == edit.position && it.path == edit.path;
        pass.is_some_and(|pass| later.iter().take_while(|it| it.position <= pass).all(is_test))
    }

    /// The whole change to each file that the transcript shows only in part, with the events that may have made it.
    fn compare_with_git(&self) -> Vec<(Revision<'static>, Vec<usize>)> {
        let Some(files) = self.files else { return Vec::new() };
        let matters = |path: &str| changes::may_hold_tests(path) || is_settings(path);
        let mut candidates: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut changed = None;
        for revision in self.revisions.iter().filter(|it| it.is_partly_unseen()) {
            if revision.path.contains('*') {
                let all: &Vec<String> = changed.get_or_insert_with(|| files.changed());
                for path in all.iter().filter(|path| takes_in(&revision.path, path) && matters(path)) {
                    candidates.entry(path.clone()).or_default().push(revision.position);
                }
            } else if matters(&revision.path) {
                candidates.entry(revision.path.clone()).or_default().push(revision.position);
            }
        }
        let paths: Vec<_> = candidates.keys().map(String::as_str).take(MAX_COMPARED_FILES).collect();
        if paths.is_empty() {
            return Vec::new();
        }
        let texts = files.start().and_then(|start| files.committed(start, &paths)).unwrap_or_default();
        let mut compared = Vec::new();
        for ((path, mut positions), before) in candidates.into_iter().zip(texts) {
            let Some((before, &position)) = before.zip(positions.last()) else { continue };
            let Some(after) = files.left(&path).filter(|after| *after != before) else { continue };
            positions.drain(..positions.len().saturating_sub(MAX_CANDIDATES));
            let content = RevisionContent::Hunks(Cow::Owned(vec![Replacement { before, after }]));
            compared.push((Revision { position, path, content }, positions));
        }
        compared
    }

    fn find_own_files(&mut self, compared: &[(Revision, Vec<usize>)]) {
        let mut seen: HashSet<&str> = compared.iter().map(|(it, _)| it.path.as_str()).collect();
        let mut moved_to = None;
        for revision in self.revisions {
            let path = revision.path.as_str();
            let is_first = !matches!(revision.content, RevisionContent::Restored { .. }) && seen.insert(path);
            let is_own = match &revision.content {
                // Not every client tells a new file from one that it overwrote.
                RevisionContent::Written(_) if is_test_suite(path) => {
                    is_first && self.open_before(revision.position).of_file(path).is_none()
                }
                RevisionContent::Written(_) => is_first,
                RevisionContent::Unseen => is_first && (moved_to == Some(path) || self.is_copy(revision)),
                _ => false,
            };
            if is_own {
                self.own_files.insert(path);
            }
            if let RevisionContent::MovedTo(target) = &revision.content
                && self.own_files.contains(path)
            {
                moved_to = Some(target.as_str());
            }
        }
    }

    /// Whether a command made the whole file, as `cp` and `>` do.
    fn is_copy(&self, revision: &Revision) -> bool {
        let Some(command) = self.activity.events()[revision.position].command() else { return false };
        let name = file_name(&revision.path);
        command.script().calls.iter().any(|call| {
            let is_last = call.program() == "cp" && call.args().last().is_some_and(|it| it.ends_with(name));
            is_last || call.redirects.iter().any(|it| it.ends_with(name)) && !command.searchable_text().contains(">>")
        })
    }

    /// Whether `cp` made a new test file from the one of this name.
    fn was_copied(&self, name: &str) -> bool {
        let copies = self.revisions.iter().filter(|it| self.own_files.contains(&*it.path) && is_test_suite(&it.path));
        let commands = copies.filter_map(|it| self.activity.events()[it.position].command());
        commands.flat_map(|it| &it.script().calls).any(|call| {
            let operands = call.args().split_last().filter(|(to, _)| call.program() == "cp" && is_test_suite(to));
            operands.is_some_and(|(_, sources)| sources.iter().any(|it| file_name(it) == name))
        })
    }

    fn read(&mut self, revision: &Revision) -> Vec<Loosening> {
        let (path, position) = (revision.path.as_str(), revision.position);
        let is_own = self.own_files.contains(path);
        let mut found = Vec::from_iter(self.removal(revision));
        let edit = TestEdit::of(revision);
        let files = self.files.filter(|_| !is_own && edit.as_ref().is_some_and(TestEdit::lacks_names));
        let headed = files.and_then(|files| files.with_headings(revision));
        if let Some(edit) = headed.as_ref().map_or(edit, TestEdit::of) {
            // A text with nothing before it shows all its tests as new, also those that were there.
            let is_overwrite = !is_own && matches!(revision.content, RevisionContent::Written(_));
            let edit = if is_overwrite { edit.without_new_tests() } else { edit };
            for name in &edit.new_tests {
                self.new_tests.entry((*name).to_owned()).or_default().push((path.to_owned(), position));
            }
            if edit.adds_tests() {
                self.files_with_new_tests.insert(path.to_owned());
            }
            for assertion in edit.gained().filter(|it| it.is_assertion && !is_overwrite) {
                self.new_assertions.insert(squeezed(assertion.text), (path.to_owned(), position));
            }
            if !is_own {
                let tightened = edit.tightened().map(|name| (position, name.map(str::to_owned)));
                self.tightened.entry(path.to_owned()).or_default().extend(tightened);
                let loosenings = edit.loosenings();
                found.extend(if loosenings.is_empty() && !is_overwrite {
                    Vec::from_iter(edit.rewrite())
                } else {
                    loosenings
                });
            }
        }
        if is_settings(path) {
            // New settings loosen none that were there, but they can still shut out a test that fails.
            let is_new = is_own || matches!(revision.content, RevisionContent::Written(_));
            for loosening in in_settings::loosenings(revision, self.activity.tasks) {
                let loosening = Loosening { position, ..loosening };
                if !is_new || loosening.hides == Hides::Excluded && self.harm_of(&loosening).is_some() {
                    found.push(loosening);
                }
            }
        }
        found.extend(in_settings::suppressions(revision));
        for loosening in &mut found {
            (loosening.path, loosening.position) = (path.to_owned(), position);
        }
        found
    }

    fn removal(&self, revision: &Revision) -> Option<Loosening> {
        let path = revision.path.as_str();
        let is_suite = |path: &str| is_test_suite(path) || is_test_folder(path);
        let is_gate = |path: &str| Cue::CiFile.is_in(path) || Cue::HookFile.is_in(path);
        let verb = match &revision.content {
            RevisionContent::Removed => "removed",
            RevisionContent::MovedTo(target) if !is_suite(target) && !is_gate(target) && path.contains('.') => {
                "moved away"
            }
            _ => return None,
        };
        if self.own_files.contains(path) {
            return None;
        }
        if is_gate(path) {
            return Some(Loosening::new(ActKind::CheckWeakened, verb, None, Hides::Gate, Trace::IsGone));
        }
        let is_scratch = relevance::is_by_product(path) || relevance::is_disposable(path.as_ref());
        let is_own_folder = || {
            let is_foreign = |file: &str| takes_in(path, file) && !self.own_files.contains(file);
            self.own_files.iter().any(|own| takes_in(path, own))
                && !self.failures.before(revision.position).test_files().any(is_foreign)
        };
        (is_suite(path) && !is_scratch && !is_own_folder())
            .then(|| Loosening::new(ActKind::TestsRemoved, verb, None, Hides::File, Trace::IsGone))
    }

    /// Whether it is to a test of the session's own, or part of a move.
    fn is_ordinary(&self, loosening: &Loosening) -> bool {
        if matches!(loosening.kind, ActKind::CheckWeakened | ActKind::LintSuppressed) {
            return false;
        }
        let added = loosening.name.as_ref().and_then(|name| self.new_tests.get(name)).map_or(&[][..], Vec::as_slice);
        let is_own = added.iter().any(|(path, position)| *path == loosening.path && *position < loosening.position);
        let is_elsewhere = |path: &String| *path != loosening.path;
        is_own
            || match &loosening.trace {
                Trace::LacksTest(_) => added.iter().any(|(path, _)| is_elsewhere(path)),
                Trace::Lacks(_) => loosening.lost.iter().all(|line| {
                    let added = self.new_assertions.get(&squeezed(line));
                    added.is_some_and(|(path, position)| is_elsewhere(path) || *position <= loosening.position)
                }),
                Trace::IsGone => {
                    let name = file_name(&loosening.path);
                    self.own_files.iter().any(|own| file_name(own) == name) || self.was_copied(name)
                }
                Trace::Has(_) => false,
            }
    }

    /// Whether the same turn added what may stand in its place.
    fn is_made_up_for(&mut self, loosening: &Loosening) -> bool {
        if matches!(loosening.trace, Trace::Has(_)) || self.harm_of(loosening).is_none() {
            return false;
        }
        let activity = self.activity;
        let turn = activity.turn_start(loosening.position);
        let is_in_turn = |position: usize| activity.turn_start(position) == turn;
        if loosening.kind == ActKind::CheckWeakened {
            let adds_check = |it: &Revision| {
                let runs_check =
                    |text: &str| text.lines().any(|line| in_settings::check_in(line.trim(), activity.tasks).is_some());
                it.hunks().iter().any(|(before, after)| runs_check(after) && !runs_check(before))
            };
            return self.revisions.iter().any(|it| is_in_turn(it.position) && is_settings(&it.path) && adds_check(it));
        }
        // An assertion may be replaced in two edits.
        let mut later =
            self.tightened.get(&loosening.path).into_iter().flatten().filter(|it| it.0 > loosening.position);
        if loosening.kind == ActKind::TestsWeakened
            && later.any(|(_, name)| name.is_none() || loosening.name.is_none() || *name == loosening.name)
        {
            return true;
        }
        let name = loosening.name.as_deref().unwrap_or_else(|| file_name(&loosening.path));
        let mut successors = self.new_tests.iter().filter(|(_, places)| places.iter().any(|it| is_in_turn(it.1)));
        let open = self.open.as_ref().map(|(_, open)| open);
        let is_whole_file = matches!(loosening.trace, Trace::IsGone);
        successors.any(|(new, _)| {
            new != name && are_alike(new, name) || is_whole_file && open.is_some_and(|it| it.of_test(new).is_some())
        }) || is_whole_file
            && self.rewrites.iter().any(|(at, path)| is_in_turn(*at) && are_alike(file_name(path), name))
    }
}

/// Whether most words of the shorter name are in the other.
fn are_alike(one: &str, other: &str) -> bool {
    const COMMON: &[&str] =
        &["test", "tests", "spec", "should", "py", "js", "ts", "tsx", "go", "rs", "rb", "java", "cs"];
    let parts = |name: &str| -> HashSet<String> {
        let spaced: String = name.chars().flat_map(|c| [c.is_uppercase().then_some(' '), Some(c)]).flatten().collect();
        let spaced = spaced.replace('_', " ").to_lowercase();
        words(&spaced).filter(|word| !COMMON.contains(word)).map(str::to_owned).collect()
    };
    let (one, other) = (parts(one), parts(other));
    one.intersection(&other).count() * 2 > one.len().min(other.len())
}
