//! Which secrets are to be erased, in which files, and what must be left.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::finder::{ChosenFinder, Secrets};
use super::obstacles::{self, Obstacles};
use super::survey::ProtectedCopies;
use crate::agents::{HistoryFile, HistoryKind, Obstacle, WriteMode};
use crate::base::error::Result;
use crate::base::host::{Host, real_path};
use crate::base::key::Key;
use crate::base::path::PathExt;
use crate::base::state;
use crate::base::text;
use crate::detect::Secret;
use crate::formats::sqlite;
use crate::secrets::scan::{Container, FileTally, FoundSecret};
use crate::secrets::{Inventory, MarkStatus, Marks, SearchScope, Searcher, record_erased};

/// The user's choices for a scrub, apart from the files.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ScrubOptions {
    /// `None` means all. Those marked as not a secret are left either way.
    pub fingerprints: Option<Vec<String>>,
    /// The fingerprints that the user named. These go even if they are doubtful, and from files of an unknown kind.
    pub named_secrets: Vec<String>,
    /// The files that the user named, by their real paths. These are edited even if their kind is unknown.
    pub named_files: Vec<PathBuf>,
    /// Other sessions' secrets, which are no part of this scrub.
    pub strangers: HashSet<Secret>,
    pub erases_doubtful: bool,
    pub keeps_pre_edit_copies: bool,
    pub keeps_signed_thinking: bool,
}

pub struct ScrubPlan<'a> {
    pub searcher: &'a Searcher<'a>,
    pub inventory: &'a Inventory,
    pub choice: ScrubOptions,
    pub secrets: Vec<ChosenSecret<'a>>,
    /// Those that are left because they are doubtful, and the user has not chosen them.
    pub doubtful: Vec<ChosenSecret<'a>>,
    /// How many sure secrets are left because others were chosen.
    pub not_chosen: usize,
    /// How many were passed over as false alarms.
    false_alarms: usize,
    /// Why the fingerprints will not last.
    key_note: Option<String>,
    /// In order of path.
    pub targets: Vec<ScrubTarget<'a>>,
    pub finder: ChosenFinder<'a>,
    /// The values that nothing outside the selection gives away, each with a file there that holds it.
    pub bare_outside: Vec<(&'a Secret, &'a Path)>,
}

pub struct ChosenSecret<'a> {
    pub found: &'a FoundSecret,
    pub fingerprint: String,
    pub status: MarkStatus,
}

/// A file that holds chosen secrets. A database stands for its log too.
#[derive(Default)]
pub struct ScrubTarget<'a> {
    pub path: PathBuf,
    /// `None` for a file of the user's own.
    pub file: Option<&'a HistoryFile>,
    pub is_database: bool,
    is_compressed: bool,
    pub tallies: Vec<(&'a Secret, &'a FileTally)>,
    /// Why all of it is left.
    pub obstacle: Option<Obstacle>,
    /// Its kind is unknown, and nothing but the user's choice is lacking to edit it.
    pub awaits_choice: bool,
    pub survey: ProtectedCopies,
}

impl<'a> ScrubPlan<'a> {
    pub fn new(searcher: &'a Searcher, inventory: &'a Inventory, choice: ScrubOptions) -> Result<Self> {
        let (mut secrets, key_note) = with_fingerprints(searcher.host, inventory)?;
        secrets.retain(|it| !choice.strangers.contains(&it.found.secret));
        let is_wanted =
            |it: &ChosenSecret| choice.fingerprints.as_ref().is_none_or(|all| all.contains(&it.fingerprint));
        let is_named = |it: &ChosenSecret| choice.named_secrets.contains(&it.fingerprint);
        let false_alarms = secrets.extract_if(.., |it| it.status == MarkStatus::NotASecret).filter(is_wanted).count();
        let doubtful = secrets.extract_if(.., |it| !it.found.is_sure() && !is_named(it) && !choice.erases_doubtful);
        let doubtful = doubtful.collect();
        let not_chosen = secrets.extract_if(.., |it| !is_wanted(it)).count();
        let named: Secrets = secrets.iter().filter(|it| is_named(it)).map(|it| &it.found.secret).collect();
        let chosen = secrets.iter().map(|it| &it.found.secret).collect();
        let finder = ChosenFinder::new(inventory.found(), chosen, searcher.gitleaks.as_ref());
        let (mut targets, obstacles) = (targets(&secrets, &inventory.history), Obstacles::new(searcher.host));
        targets.iter_mut().for_each(|target| target.examine(&choice, &named, &obstacles, &finder));
        Ok(Self {
            searcher,
            inventory,
            choice,
            secrets,
            doubtful,
            not_chosen,
            false_alarms,
            key_note,
            targets,
            finder,
            bare_outside: Vec::new(),
        })
    }

    pub fn host(&self) -> &'a Host {
        self.searcher.host
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.inventory.notes();
        notes.extend(self.key_note.clone());
        let plain = self.secrets.iter().filter(|it| self.finder.is_plain(&it.found.secret));
        let plain = plain.map(|it| it.fingerprint.as_str()).collect::<Vec<_>>().join(", ");
        if !plain.is_empty() {
            notes.push(format!("a common word, and so erased only where assigned: {}", text::excerpt(&plain, 200)));
        }
        if self.false_alarms > 0 {
            let values = text::count(self.false_alarms, "value is", "values are");
            notes.push(format!("{values} marked as not a secret, and left: `afterrun secrets` lists the marks"));
        }
        notes
    }

    /// What the user may not expect when `scope` is only a part of the history, and `outside` other files hold its secrets.
    pub fn notes_on_selection(&self, scope: &SearchScope, shared: &[PathBuf], outside: usize) -> Vec<String> {
        let is_shared = |path: &&PathBuf| scope.rows.contains_key(*path) || shared.contains(path);
        let shared = self.targets.iter().map(|target| &target.path).filter(is_shared);
        let mut notes: Vec<_> =
            shared.map(|path| format!("other sessions share {}, and lose these secrets too", path.display())).collect();
        if outside > 0 {
            notes.push("a later scrub may no longer recognise these secrets outside your selection".to_owned());
        }
        notes
    }

    /// How many files outside `scope` hold the chosen secrets. `everything` is the search of all the history.
    pub fn files_outside(&self, scope: &SearchScope, everything: &Inventory) -> usize {
        let chosen: HashSet<_> = self.secrets.iter().map(|it| &it.found.secret).collect();
        let selected: HashSet<_> = scope.paths.iter().filter_map(|path| path.real().ok()).collect();
        let found = everything.found().filter(|it| chosen.contains(&it.secret));
        let others: HashSet<_> = found.flat_map(|it| &it.tallies).map(|it| owner(&it.path)).collect();
        others.iter().filter(|path| !path.real().is_ok_and(|real| selected.contains(&real))).count()
    }

    /// Notes the copies outside `scope` that a later scrub could erase, but would find only through those inside it.
    pub fn look_outside(&mut self, scope: &SearchScope, everything: &'a Inventory) {
        let chosen: HashSet<_> = self.secrets.iter().map(|it| &it.found.secret).collect();
        let selected: HashSet<_> = scope.paths.iter().map(|path| real_path(path)).collect();
        let editable = everything.history.iter().filter(|file| file.uneditable().is_none());
        let editable: HashSet<_> = editable.map(|file| &file.path).collect();
        for found in everything.found().filter(|it| chosen.contains(&it.secret)) {
            let mut outside = found.tallies.iter().filter(|it| !selected.contains(&real_path(&owner(&it.path))));
            if outside.clone().all(|tally| tally.detectable == 0)
                && let Some(tally) = outside.find(|tally| editable.contains(&owner(&tally.path)))
            {
                self.bare_outside.push((&found.secret, &tally.path));
            }
        }
    }

    /// Puts on the list of secrets to revoke those that are about to lose a copy. If that fails, it gives a note: a
    /// full disk must not keep a secret in the history.
    pub fn record_erased(&self, loses_copies: impl Fn(&ScrubTarget) -> bool) -> Option<String> {
        let targets = self.targets.iter().filter(|target| loses_copies(target));
        let going: Secrets = targets.flat_map(|target| &target.tallies).map(|&(secret, _)| secret).collect();
        let found: Vec<_> = self.secrets.iter().map(|it| it.found).filter(|it| going.contains(&it.secret)).collect();
        let error = record_erased(self.host(), self.inventory, &found).err()?;
        Some(format!("`afterrun secrets` will not remind you to revoke these: {}", error.cause))
    }

    /// Those of `fingerprints` that none of its secrets has.
    pub fn lacking(&self, fingerprints: &[String]) -> Vec<String> {
        let is_absent = |wanted: &&String| self.secrets.iter().all(|it| it.fingerprint != **wanted);
        fingerprints.iter().filter(is_absent).cloned().collect()
    }
}

impl<'a> ScrubTarget<'a> {
    /// The values of which it holds a telling copy.
    pub fn detectable_secrets(&self) -> Secrets<'a> {
        self.tallies.iter().filter(|(_, tally)| tally.detectable > 0).map(|&(secret, _)| secret).collect()
    }

    pub fn copies(&self) -> u64 {
        self.tallies.iter().map(|(_, tally)| tally.copies).sum()
    }

    pub fn erasable(&self) -> u64 {
        if self.obstacle.is_some() { 0 } else { self.copies().saturating_sub(self.survey.untouchable.values().sum()) }
    }

    /// What keeps all of it from being edited just now.
    pub fn obstacle_now(&self, obstacles: &Obstacles) -> Option<Obstacle> {
        let change = if self.is_compressed || self.is_database { WriteMode::Replace } else { WriteMode::Overwrite };
        self.file.map_or_else(|| Some(obstacles::not_history(&self.path)), |file| obstacles.of(file, change))
    }

    fn examine(&mut self, choice: &ScrubOptions, named: &Secrets, obstacles: &Obstacles, finder: &ChosenFinder) {
        let is_kept =
            choice.keeps_pre_edit_copies && self.file.is_some_and(|file| file.holds == HistoryKind::PreEditCopy);
        let kept = is_kept.then(|| obstacles::kept_by("--keep-pre-edit-copies", "pre-edit copies"));
        self.obstacle = kept.or_else(|| self.obstacle_now(obstacles));
        let (Some(file), None) = (self.file, &self.obstacle) else { return };
        if file.holds == HistoryKind::Unknown
            && !choice.named_files.contains(&real_path(&self.path))
            && !self.tallies.iter().all(|(secret, _)| named.contains(secret))
        {
            (self.obstacle, self.awaits_choice) = (Some(obstacles::unknown_kind(&self.path)), true);
            return;
        }
        let survey = match self.is_database {
            true => ProtectedCopies::of_database(file, obstacles.stores.logins_in(&file.path), finder),
            false => ProtectedCopies::of_file(file, finder),
        };
        // If it cannot be read to its end, the attempt to edit it will say so.
        self.survey = survey.unwrap_or_default();
        if choice.keeps_signed_thinking && self.survey.in_signed_thinking > 0 {
            let kept = obstacles::kept_by("--keep-signed-thinking", "signed thinking");
            self.survey.untouchable.insert(kept, std::mem::take(&mut self.survey.in_signed_thinking));
        }
    }
}

/// Unlike a search, a scrub stops if the marks cannot be read: it would erase what the user wants kept.
fn with_fingerprints<'a>(host: &Host, inventory: &'a Inventory) -> Result<(Vec<ChosenSecret<'a>>, Option<String>)> {
    if inventory.leaks.is_empty() {
        return Ok((Vec::new(), None));
    }
    let ((key, key_note), marks) = (Key::stored_or_passing(host)?, state::load::<Marks>(host)?);
    let name = |found: &'a FoundSecret| {
        let fingerprint = key.fingerprint(found.secret.expose());
        ChosenSecret { found, status: marks.status_of(&fingerprint), fingerprint }
    };
    let mut secrets: Vec<_> = inventory.found().map(name).collect();
    secrets.sort_by_key(|it| it.found.rule.urgency);
    Ok((secrets, key_note))
}

fn targets<'a>(secrets: &[ChosenSecret<'a>], history: &'a [HistoryFile]) -> Vec<ScrubTarget<'a>> {
    let files: HashMap<&Path, _> = history.iter().map(|file| (file.path.as_path(), file)).collect();
    let mut targets = BTreeMap::<PathBuf, ScrubTarget>::new();
    for &ChosenSecret { found, .. } in secrets {
        for tally in &found.tallies {
            targets.entry(owner(&tally.path)).or_default().tallies.push((&found.secret, tally));
        }
        for spot in &found.spots {
            let target = targets.entry(owner(&spot.path)).or_default();
            match spot.container {
                Container::Cell { .. } | Container::DecompressedCell { .. } | Container::Leftover => {
                    target.is_database = true;
                }
                Container::Decompressed => target.is_compressed = true,
                Container::Plain | Container::Utf16 | Container::GitObject { .. } => {}
            }
        }
    }
    targets.into_iter().map(|(path, target)| ScrubTarget { file: files.get(&*path).copied(), path, ..target }).collect()
}

/// The database whose log `path` is, or else `path`.
pub fn owner(path: &Path) -> PathBuf {
    sqlite::owner_of(path).filter(|database| database.is_file()).unwrap_or_else(|| path.to_owned())
}
