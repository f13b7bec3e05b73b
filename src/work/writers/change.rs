//! The uncommitted change of one file, and which of the sessions' writes are part of it.
//!
//! A write whose text is known counts if that text is in the change. Any other counts if it came after the file was
//! last seen clean.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::touch::{FileTouch, squeezed};
use crate::base::host::system;
use crate::base::path::PathExt;
use crate::base::{disk, encoding};
use crate::git::Repository;

/// A larger file is judged by times alone.
const MAX_COMPARED_BYTES: u64 = 2 << 20;
/// A shorter line may be anybody's.
const TELLING_LENGTH: usize = 12;
const MAX_QUOTED_LINES: usize = 50;

/// One uncommitted file.
pub struct PresentChange {
    /// From the root.
    pub path: PathBuf,
    pub is_missing: bool,
    /// When it last changed. For a missing one, the latest that it can have gone.
    pub written: Option<Timestamp>,
    /// The last time that it is known to have been as committed, or not there.
    pub clean_at: Option<Timestamp>,
    /// Unlike `written`, this shows a file being moved here.
    touched: Option<Timestamp>,
    is_staged: bool,
    text: Option<ChangedText>,
}

/// A file against its committed version, all [`squeezed`].
struct ChangedText {
    committed: String,
    gained: Vec<String>,
    /// The same, in one piece, so that it matches however a formatter has broken the lines.
    gained_text: String,
    lost_text: String,
}

impl PresentChange {
    pub fn all_in(repository: &Repository) -> Vec<Self> {
        let Ok(changes) = repository.changes() else { return Vec::new() };
        let tracked: BTreeSet<_> = changes.staged.iter().chain(&changes.modified).chain(&changes.hidden).collect();
        let staged: HashSet<_> = changes.staged.iter().collect();
        let (committed_at, indexed_at) = if tracked.is_empty() {
            (None, HashMap::new())
        } else {
            let unstaged = tracked.iter().filter(|path| !staged.contains(**path)).map(|path| path.as_path());
            (repository.head_committed_at(), repository.index_times(unstaged))
        };
        let paths: BTreeSet<_> = tracked.iter().copied().chain(&changes.untracked).collect();
        let change = |path: &PathBuf| {
            let full = repository.root().join(path);
            let metadata = full.symlink_metadata().ok();
            let (written, time) = (disk::changed_at(&full), |time: Option<_>| Timestamp::try_from(time?).ok());
            let born = time(metadata.as_ref().and_then(|it| it.created().ok())).or(written);
            let known = indexed_at.get(path).copied().or(committed_at).filter(|_| tracked.contains(path));
            Self {
                path: path.clone(),
                is_missing: metadata.is_none(),
                written,
                clean_at: known.or(born),
                touched: metadata.as_ref().and_then(|it| system::details(&full, it).changed).max(written),
                is_staged: staged.contains(path),
                text: None,
            }
        };
        paths.into_iter().map(change).collect()
    }

    /// The change that each commit made to a file, where its text can be read. Any write of unknown text counts in it.
    pub fn committed<'a>(repository: &Repository, places: &[(&'a str, &Path)]) -> Vec<(&'a str, Self)> {
        let places: Vec<_> = places.iter().filter(|(_, path)| is_one_line(path)).collect();
        let sides =
            |id: &str, path: &Path| ["^", ""].map(|parent| format!("{id}{parent}:{}", path.slashed().display()));
        let names: Vec<_> = places.iter().flat_map(|(id, path)| sides(id, path)).collect();
        let blobs = read_blobs(repository, &names).unwrap_or_default();
        let change = |&(id, path): &(&'a str, &Path)| {
            let [before, after] = sides(id, path).map(|name| blobs.get(&name).map(String::as_str));
            let (after, full) = (after?, repository.root().join(path));
            let is_on_disk = disk::read_text(&full).ok().flatten().is_some_and(|text| text == after);
            let change = Self {
                path: path.to_owned(),
                is_missing: false,
                written: disk::changed_at(&full).filter(|_| is_on_disk),
                clean_at: None,
                touched: Some(Timestamp::MAX),
                is_staged: true,
                text: Some(ChangedText::between(before.unwrap_or_default(), &[after])),
            };
            Some((id, change))
        };
        places.into_iter().filter_map(change).collect()
    }

    /// The sessions whose writes stand, the first writer first. `touches` are those of the file at `path` and of the
    /// folders around it, oldest first, each with its session.
    pub fn writers(&self, path: &Path, touches: Vec<(usize, &FileTouch)>) -> Vec<usize> {
        let (mut writers, mut later) = (Vec::new(), LaterWrites::default());
        for (session, touch) in touches.into_iter().rev() {
            let stands = match &self.text {
                _ if self.is_missing => touch.is_removal && self.is_since_clean(touch),
                _ if touch.path != path => !touch.is_removal && self.is_last(touch),
                Some(text) if !touch.added.is_empty() || !touch.removed.is_empty() => {
                    // A formatter in a hook may have rewritten its lines at once.
                    let is_last = writers.is_empty() && self.is_last(touch) && touch.began() >= self.clean_at;
                    later.admit(text, touch, is_last)
                }
                Some(text) if !touch.is_removal && text.is_quoted_in(&touch.command) => true,
                _ => (!touch.is_removal || self.is_staged) && self.is_since_clean(touch),
            };
            if stands {
                writers.retain(|known| *known != session);
                writers.insert(0, session);
            }
        }
        writers
    }

    /// Whether its text and that of `touch` are both known.
    pub fn can_compare(&self, touch: &FileTouch) -> bool {
        self.text.is_some() && !(touch.added.is_empty() && touch.removed.is_empty())
    }

    fn is_last(&self, touch: &FileTouch) -> bool {
        self.written.is_some_and(|time| touch.was_running_at(time))
    }

    fn is_since_clean(&self, touch: &FileTouch) -> bool {
        let fits = |began| Some(began) >= self.clean_at && Some(began) <= self.touched;
        let made_it = self.text.as_ref().is_some_and(|text| text.committed.is_empty())
            && self.clean_at.is_some_and(|born| touch.was_running_at(born));
        made_it || !self.is_missing && self.is_last(touch) || touch.began().is_some_and(fits)
    }
}

/// What the standing writes after the one in question did.
#[derive(Default)]
struct LaterWrites<'a> {
    /// When each line was last put in or taken out. A fork repeats its parent's writes, with their times.
    credited: HashMap<&'a str, Option<Timestamp>>,
    /// The uncommitted lines that they replaced, and so built on.
    replaced: Vec<&'a str>,
}

impl<'a> LaterWrites<'a> {
    /// Whether `touch` is part of the change. If so, it becomes one of the later writes.
    fn admit(&mut self, text: &ChangedText, touch: &'a FileTouch, is_last: bool) -> bool {
        let (lines, more, fewer) = match touch.added.as_slice() {
            [] => (&touch.removed, &text.lost_text, &text.gained_text),
            _ => (&touch.added, &text.gained_text, &text.lost_text),
        };
        let is_free = |line: &&String| self.credited.get(line.as_str()).is_none_or(|time| *time == touch.began());
        let shows = |line: &&String| more.matches(line.as_str()).count() > fewer.matches(line.as_str()).count();
        let shown: Vec<_> = lines.iter().filter(is_free).filter(shows).collect();
        let is_new = |line: &&String| !text.committed.contains(line.as_str());
        let was_built_on =
            |line: &String| self.replaced.iter().any(|old| line.contains(old) || old.contains(line.as_str()));
        let stands = shown.len() * 2 >= lines.len()
            || shown.iter().any(|line| line.len() >= TELLING_LENGTH && is_new(line))
            || touch.added.iter().filter(is_free).filter(is_new).any(|line| is_last || was_built_on(line));
        if stands {
            self.credited.extend(shown.into_iter().map(|line| (line.as_str(), touch.began())));
            let replaced = touch.removed.iter().filter(|_| !touch.added.is_empty()).filter(is_new);
            self.replaced.extend(replaced.map(String::as_str));
        }
        stands
    }
}

impl ChangedText {
    /// `versions` are the file's and, if it is staged, the index's.
    fn between(committed: &str, versions: &[&str]) -> Self {
        let old: Vec<_> = committed.lines().map(squeezed).collect();
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        for version in versions {
            let new: Vec<_> = version.lines().map(squeezed).collect();
            gained.extend(surplus(&new, &old));
            lost.extend(surplus(&old, &new));
        }
        Self { committed: old.concat(), gained_text: gained.concat(), gained, lost_text: lost.concat() }
    }

    fn is_quoted_in(&self, command: &str) -> bool {
        let telling = self.gained.iter().filter(|line| line.len() >= TELLING_LENGTH).take(MAX_QUOTED_LINES);
        telling.filter(|line| command.contains(line.as_str())).any(|line| !self.committed.contains(line.as_str()))
    }
}

/// The lines that `these` have more often than `those`, in order.
fn surplus(these: &[String], those: &[String]) -> Vec<String> {
    let mut spare: HashMap<&String, isize> = HashMap::new();
    those.iter().for_each(|line| *spare.entry(line).or_default() += 1);
    let mut lines = Vec::new();
    for line in these {
        let left = spare.entry(line).or_default();
        *left -= 1;
        lines.extend((*left < 0).then(|| line.clone()));
    }
    lines
}

/// Reads the texts of those files whose full path `is_wanted`.
pub fn compare_texts(repository: &Repository, changes: &mut [PresentChange], is_wanted: impl Fn(&Path) -> bool) {
    let is_comparable = |change: &&mut PresentChange| {
        let full = repository.root().join(&change.path);
        is_wanted(&full)
            && is_one_line(&change.path)
            && full.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_COMPARED_BYTES)
    };
    let changes: Vec<_> = changes.iter_mut().filter(is_comparable).collect();
    let name = |side: &str, change: &PresentChange| format!("{side}:{}", change.path.slashed().display());
    let staged = changes.iter().filter(|change| change.is_staged).map(|change| name(":0", change));
    let names: Vec<_> = changes.iter().map(|change| name("HEAD", change)).chain(staged).collect();
    let Some(blobs) = read_blobs(repository, &names) else { return };
    for change in changes {
        let Ok(Some(on_disk)) = disk::read_text(&repository.root().join(&change.path)) else { continue };
        let versions: Vec<_> =
            [Some(&on_disk), blobs.get(&name(":0", change))].into_iter().flatten().map(String::as_str).collect();
        let committed = blobs.get(&name("HEAD", change)).map_or("", String::as_str);
        change.text = Some(ChangedText::between(committed, &versions));
    }
}

fn is_one_line(path: &Path) -> bool {
    path.to_str().is_some_and(|name| !name.contains(['\n', '\r']))
}

fn read_blobs(repository: &Repository, names: &[String]) -> Option<HashMap<String, String>> {
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let sizes = (!names.is_empty()).then(|| repository.object_sizes(&names))?.ok()?;
    let is_small = |size: &Option<u64>| size.is_some_and(|size| size <= 2 * MAX_COMPARED_BYTES);
    let present: Vec<_> =
        names.into_iter().zip(sizes).filter(|(_, size)| is_small(size)).map(|(name, _)| name).collect();
    let mut blobs = HashMap::new();
    let mut keep = |name: &str, bytes: &[u8]| _ = blobs.insert(name.to_owned(), encoding::decode(bytes).into_owned());
    repository.read_objects(&present, &mut keep).ok()?;
    Some(blobs)
}
