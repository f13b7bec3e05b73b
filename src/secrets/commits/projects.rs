//! Chooses the repositories to search, and searches several at once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::gap::CommitGap;
use super::search::{CommitSearch, RepositoryCopies};
use super::{CommitLimits, CommittedCopy};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::detect::Secret;
use crate::git::{self, Repository};
use crate::secrets::inventory::{Inventory, Leak};
use crate::secrets::scan::Gap;

const MAX_THREADS: usize = 4;

/// What a search found in all the projects.
#[derive(Default)]
pub struct CommitFindings {
    /// The worst copy of each secret comes first.
    pub copies: HashMap<Secret, Vec<CommittedCopy>>,
    /// The repositories that were not searched in full.
    pub gaps: Vec<Gap>,
    /// Whether a search without limits would read more.
    pub met_limits: bool,
}

/// Searches for `leaks` in the repositories of the files that they came from, of the current folder, and of `projects`,
/// which are folders where sessions began.
pub fn search_projects(
    host: &Host,
    inventory: &Inventory,
    leaks: &[&Leak],
    projects: impl IntoIterator<Item = PathBuf>,
    limits: CommitLimits,
) -> CommitFindings {
    let roots = roots(host, inventory, leaks, projects);
    if roots.is_empty() {
        return CommitFindings::default();
    }
    let search = CommitSearch::new(leaks.iter().map(|leak| (leak.found.rule, &leak.found.secret)), limits);
    let queue = Mutex::new(roots.into_iter());
    let (searched, results) = (Mutex::new(HashSet::new()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some(root) = next() {
            let found = search_one(host, &root, &search, limits, &searched);
            let found = found.unwrap_or_else(|gap| RepositoryCopies { copies: Vec::new(), gaps: vec![gap] });
            results.lock().unwrap_or_else(PoisonError::into_inner).push((root, found));
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));

    let mut findings = CommitFindings::default();
    for (path, RepositoryCopies { copies, gaps }) in results.into_inner().unwrap_or_else(PoisonError::into_inner) {
        for (secret, copy) in copies {
            findings.copies.entry(secret).or_default().push(copy);
        }
        if !gaps.is_empty() {
            findings.met_limits |= gaps.iter().any(CommitGap::is_due_to_limits);
            let reasons: Vec<_> = gaps.iter().map(CommitGap::to_string).collect();
            findings.gaps.push(Gap { path, reason: reasons.join("; ") });
        }
    }
    for copies in findings.copies.values_mut() {
        copies
            .sort_by_cached_key(|copy| (copy.rank(), copy.path.is_none(), copy.repository.clone(), copy.path.clone()));
    }
    findings.gaps.sort();
    findings
}

/// `searched` holds the git folders that are taken: the worktrees of one repository share their commits.
fn search_one(
    host: &Host,
    root: &Path,
    search: &CommitSearch,
    limits: CommitLimits,
    searched: &Mutex<HashSet<PathBuf>>,
) -> Result<RepositoryCopies, CommitGap> {
    if search.is_out_of_time() {
        return Err(CommitGap::OutOfTime);
    }
    let Some(repository) = Repository::discover(host, root).map_err(|error| CommitGap::Failed(error.cause))? else {
        return Ok(RepositoryCopies::default());
    };
    if !searched.lock().unwrap_or_else(PoisonError::into_inner).insert(repository.common_dir().to_owned()) {
        return Ok(RepositoryCopies::default());
    }
    let repository = repository.with_deadline(Some(limits.time));
    Ok(search.in_history(&repository)?)
}

/// The likeliest come first, since time may run out.
fn roots(
    host: &Host,
    inventory: &Inventory,
    leaks: &[&Leak],
    projects: impl IntoIterator<Item = PathBuf>,
) -> Vec<PathBuf> {
    let mut places: Vec<PathBuf> = Vec::new();
    for Leak { found, origin } in leaks {
        places.extend(origin.call.as_ref().and_then(|call| call.file.as_ref()).map(PathBuf::from));
        places.extend(inventory.needles.settings_of(&found.secret).iter().map(|setting| setting.path.clone()));
    }
    places.push(host.cwd().to_owned());
    for project in projects.into_iter().filter(|project| project.is_absolute()) {
        if git::root_around(&project).is_none() {
            places.extend(repositories_in(&project));
        }
        places.push(project);
    }
    let absolute = places.iter().filter(|place| place.is_absolute());
    let mut roots: Vec<_> = absolute.filter_map(|place| git::root_around(place)?.real().ok()).collect();
    let mut seen = HashSet::new();
    roots.retain(|root| seen.insert(root.clone()));
    roots
}

/// A session may begin in a folder that holds several projects. Hidden ones are tools' own.
fn repositories_in(folder: &Path) -> Vec<PathBuf> {
    let mut repositories = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && git::holds_repository(&entry.path()) {
            repositories.push(entry.path());
        }
    }
    repositories.sort();
    repositories
}
