//! The edits of a session, in order, with those that cancel out marked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::shell::ShellEffect;
use super::{Edit, EditTarget, RoundTrip, Weight, relevance, weight};
use crate::activity::runs::Moment;
use crate::activity::spelling::ProjectSpelling;
use crate::agents::session::{FileWrite, Replacement, Session, WriteKind};
use crate::base::path::PathExt;
use crate::base::text::excerpt;
use crate::shell::{Call, path_pattern};

/// How many of a file's latest edits are searched for the one that a new edit undoes.
const UNDO_DEPTH: usize = 8;

/// A stretch in which the work was put aside, by a stash or by leaving its branch.
struct Detour {
    from: Moment,
    /// The branch that was left; missing for a stash, and where its name is not known.
    branch: Option<String>,
    is_stash: bool,
}

/// What an edit did to one file, as far as a later edit can be seen to undo it.
enum Operation<'a> {
    Create,
    Replace(&'a [Replacement]),
    Remove,
    Other,
}

pub struct EditLog<'a> {
    session: &'a Session,
    pub spelling: ProjectSpelling<'a>,
    pub edits: Vec<Edit>,
    /// The stretches in which the work was put aside and then brought back.
    pub detours_ended: Vec<RoundTrip>,
    /// For each file, the edits that stand, as indices.
    by_file: HashMap<PathBuf, Vec<(usize, Operation<'a>)>>,
    /// For each copy of a file, the original and when it was copied.
    copies: HashMap<PathBuf, (PathBuf, Moment)>,
    detours: Vec<Detour>,
    branch: Option<String>,
    /// The last commit holds every edit so far.
    is_committed: bool,
    committed_at: Option<Moment>,
    /// When the session left committed work for another branch, if it has edited nothing since.
    left_work_at: Option<Moment>,
}

impl<'a> EditLog<'a> {
    pub fn new(session: &'a Session, spelling: ProjectSpelling<'a>) -> Self {
        Self {
            session,
            spelling,
            edits: Vec::new(),
            detours_ended: Vec::new(),
            by_file: HashMap::new(),
            copies: HashMap::new(),
            detours: Vec::new(),
            branch: session.start_branch.clone(),
            is_committed: false,
            committed_at: None,
            left_work_at: None,
        }
    }

    /// Adds a change whose content the client may have recorded. `limit` caps its weight.
    pub fn add_write(&mut self, at: Moment, write: &'a FileWrite, limit: Weight) {
        let operation = match write.change {
            WriteKind::Created if write.replacements.is_empty() => Operation::Create,
            WriteKind::Deleted => Operation::Remove,
            _ => Operation::Replace(&write.replacements),
        };
        let weight = weight::of(&write.path, &write.replacements).min(limit);
        self.file_changed(at, self.spelling.of(write.path.clone()), operation, weight);
    }

    pub fn add_effect(&mut self, at: Moment, call: &Call, effect: ShellEffect) {
        match effect {
            ShellEffect::Writes(word, weight) => match self.resolve(call, &word) {
                Some(path) if call.removes() => self.file_changed(at, path, Operation::Remove, weight),
                Some(path) => self.file_changed(at, path, Operation::Other, weight),
                None => self.unnamed_file_changed(at, call, &word, weight),
            },
            ShellEffect::Copies { from, to } => self.copied(at, call, &from, &to),
            ShellEffect::Restores(words) => words.iter().for_each(|word| self.restored(at, call, word)),
            ShellEffect::ChangesFolder(weight) => self.folder_changed(at, call, weight),
            ShellEffect::BringsCommits(files) => self.brought_commits(at, call, files),
            ShellEffect::Commit => (self.is_committed, self.committed_at) = (true, Some(at)),
            ShellEffect::NewBranch(name) => self.branch = Some(name),
            ShellEffect::Stash => {
                self.detours.push(Detour { from: at, branch: None, is_stash: true });
                self.folder_changed(at, call, Weight::Code);
            }
            ShellEffect::Unstash => self.come_back(self.detours.iter().rposition(|detour| detour.is_stash), at, call),
            ShellEffect::Switch(name) => self.switched(at, call, name),
            ShellEffect::FastForward(name) => {
                self.come_back(self.detours.iter().rposition(|detour| detour.branch.as_ref() == Some(&name)), at, call);
            }
        }
    }

    fn switched(&mut self, at: Moment, call: &Call, name: String) {
        if self.branch.as_ref() == Some(&name) {
            return;
        }
        let leads_back = |detour: &Detour| !detour.is_stash && (name == "-" || detour.branch.as_ref() == Some(&name));
        let detour = self.detours.iter().rposition(leads_back);
        let left = self.branch.replace(name);
        if detour.is_none() {
            self.detours.push(Detour { from: at, branch: left, is_stash: false });
            self.left_work_at = self.left_work_at.or(self.is_committed.then_some(at));
        }
        self.come_back(detour, at, call);
    }

    /// Ends a detour: the runs before it count again, and those during it saw other code.
    fn come_back(&mut self, detour: Option<usize>, at: Moment, call: &Call) {
        let Some(index) = detour else { return self.folder_changed(at, call, Weight::Code) };
        let detour = self.detours.remove(index);
        let trip = RoundTrip { from: detour.from, to: at };
        self.left_work_at = None;
        self.folder_changed(at, call, Weight::Code);
        for edit in self.edits.iter_mut().rev().take_while(|edit| edit.at >= trip.from) {
            // Git carries an edit to a file along, and what is pulled under a stash stays.
            let stays = edit.file().is_some() || detour.is_stash && edit.at != trip.from && edit.at != trip.to;
            if !stays {
                edit.undone.get_or_insert(trip);
            }
        }
        self.detours_ended.push(trip);
    }

    fn brought_commits(&mut self, at: Moment, call: &Call, files: Option<Vec<String>>) {
        if call.args().iter().any(|arg| arg == "merge") && self.left_work_at.take().is_some() {
            // The work itself was merged, with whatever the other branch had gained.
            return self.folder_changed(at, call, Weight::Unknown);
        }
        let Some(files) = files else { return self.folder_changed(at, call, Weight::Unknown) };
        if self.detours.iter().any(|detour| !detour.is_stash) {
            return self.folder_changed(at, call, Weight::Code);
        }
        // Git names them from the top of its checkout, which is not the session's if the call ran outside that.
        let own = self.session.cwd.clone().unwrap_or_default();
        let top = self.folder_of(call).filter(|folder| !folder.starts_with(&own)).unwrap_or(own);
        for name in files {
            let description = format!("`{}` changed {name}", excerpt(&call.text, 50));
            self.push(at, EditTarget::File(top.join(name).slashed().into_owned()), Weight::Code, description);
        }
    }

    fn resolve(&self, call: &Call, word: &str) -> Option<PathBuf> {
        let path = call.resolve(word)?;
        let is_about_entry = call.program() == "ln" || call.removes();
        Some(if is_about_entry { self.spelling.of_entry(path) } else { self.spelling.of(path) })
    }

    fn folder_of(&self, call: &Call) -> Option<PathBuf> {
        Some(self.spelling.of(call.cwd.clone()?))
    }

    /// Agents copy a file aside, break it to see a test fail, and copy it back.
    fn copied(&mut self, at: Moment, call: &Call, from: &str, to: &str) {
        let Some((from, to)) = self.resolve(call, from).zip(self.resolve(call, to)) else { return };
        let saved_at = self.copies.get(&from).filter(|(original, _)| *original == to).map(|(_, when)| *when);
        if call.program() == "mv" {
            self.file_changed(at, from.clone(), Operation::Remove, Weight::Code);
        }
        self.file_changed(at, to.clone(), Operation::Other, Weight::Code);
        match saved_at {
            Some(saved_at) => self.undo(&to, RoundTrip { from: saved_at, to: at }),
            None => _ = self.copies.insert(to, (from, at)),
        }
    }

    /// Git puts a file back as it was committed, which undoes the session's edits to it since.
    fn restored(&mut self, at: Moment, call: &Call, word: &str) {
        let Some(path) = self.resolve(call, word).filter(|path| path.extension().is_some()) else {
            let weight = if self.is_committed || self.edits.is_empty() { Weight::Unknown } else { Weight::Code };
            return self.folder_changed(at, call, weight);
        };
        let moments = self.by_file.get(&path).into_iter().flatten().map(|(index, _)| self.edits[*index].at);
        let first_uncommitted = moments.into_iter().find(|edited| Some(*edited) > self.committed_at);
        let weight = if first_uncommitted.is_some() { Weight::Code } else { Weight::Unknown };
        self.file_changed(at, path.clone(), Operation::Other, weight);
        if let Some(from) = first_uncommitted {
            self.undo(&path, RoundTrip { from, to: at });
        }
    }

    fn folder_changed(&mut self, at: Moment, call: &Call, weight: Weight) {
        let verb = match weight {
            Weight::Code => "changed",
            Weight::Layout => "tidied",
            _ => "may have changed",
        };
        let description = format!("`{}` {verb} files", excerpt(&call.text, 50));
        self.push(at, EditTarget::Folder(self.folder_of(call)), weight, description);
        if let Some(edit) = self.edits.last_mut() {
            edit.left_work_at = self.left_work_at;
        }
    }

    /// `word` depends on an expansion.
    fn unnamed_file_changed(&mut self, at: Moment, call: &Call, word: &str, weight: Weight) {
        let Some(command) = self.session.events[at.event].command() else { return };
        let mut pattern = path_pattern(word, command.script().calls.get(..at.call).unwrap_or_default());
        if let Some(home) = &command.home {
            home.expand(&mut pattern, call.cwd.as_deref());
        }
        let Some(path) = self.resolve(call, &pattern) else { return };
        let shown = self.shown(&path);
        if !relevance::is_code(shown) || call.removes() && relevance::is_disposable(shown) {
            return;
        }
        if call.edits_in_place() && !shown.is_rooted() {
            return self.folder_changed(at, call, weight);
        }
        let description = format!("`{}`, which may be a file of the project, changed", excerpt(word, 50));
        self.push(at, EditTarget::File(path), Weight::Unknown, description);
    }

    fn shown<'p>(&self, path: &'p Path) -> &'p Path {
        self.session.cwd.as_ref().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path)
    }

    fn file_changed(&mut self, at: Moment, path: PathBuf, operation: Operation<'a>, weight: Weight) {
        let shown = self.shown(&path);
        let is_removal = matches!(operation, Operation::Remove);
        let is_tidying = is_removal && relevance::is_disposable(shown) && !self.by_file.contains_key(&path);
        if !relevance::is_code(shown) || is_tidying {
            return;
        }
        let description = format!("{} {}", shown.display(), if is_removal { "was removed" } else { "changed" });
        if !shown.is_rooted() {
            (self.is_committed, self.left_work_at) = (false, None);
        }
        let undone_from = self.start_undone_by(&path, &operation, shown);
        self.by_file.entry(path.clone()).or_default().push((self.edits.len(), operation));
        self.push(at, EditTarget::File(path.clone()), weight, description);
        if let Some(from) = undone_from {
            self.undo(&path, RoundTrip { from, to: at });
        }
    }

    /// The first of the edits that `operation` takes back.
    fn start_undone_by(&self, path: &Path, operation: &Operation, shown: &Path) -> Option<Moment> {
        let standing = self.by_file.get(path)?;
        let (index, _) = match operation {
            Operation::Remove => standing.first().filter(|(_, first)| {
                matches!(first, Operation::Create)
                    || matches!(first, Operation::Other) && relevance::is_disposable(shown)
            })?,
            Operation::Replace(now) => {
                let is_inverse = |then: &[Replacement]| {
                    let mirrors = |(then, now): (&Replacement, &Replacement)| {
                        then.before == now.after && then.after == now.before
                    };
                    !now.is_empty() && then.len() == now.len() && then.iter().zip(*now).all(mirrors)
                };
                let mut recent = standing.iter().rev().take(UNDO_DEPTH);
                let last_of_weight = recent.find(|(index, _)| self.edits[*index].weight > Weight::Comment);
                last_of_weight.filter(|(_, then)| matches!(then, Operation::Replace(then) if is_inverse(then)))?
            }
            Operation::Create | Operation::Other => return None,
        };
        Some(self.edits[*index].at)
    }

    fn undo(&mut self, path: &Path, trip: RoundTrip) {
        let Some(standing) = self.by_file.get_mut(path) else { return };
        let first = standing.partition_point(|(index, _)| self.edits[*index].at < trip.from);
        for (index, _) in standing.drain(first..) {
            self.edits[index].undone = Some(trip);
        }
    }

    fn push(&mut self, at: Moment, target: EditTarget, weight: Weight, description: String) {
        let line = self.session.events[at.event].line;
        self.edits.push(Edit { at, line, target, weight, description, undone: None, left_work_at: None });
    }
}
