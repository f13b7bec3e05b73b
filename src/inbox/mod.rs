//! Which sessions need the user, across all agents and repositories.
//!
//! `listing` finds the sessions of the span. `reading` learns from each what can be cached, and `repositories` looks at
//! how their repositories stand now. `verdict` joins the two.

mod done;
mod folder;
mod footprint;
mod listing;
mod masking;
mod question;
mod reading;
mod reason;
mod report;
mod repositories;
mod runs;
mod unshipped;
mod verdict;

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use jiff::Timestamp;

#[cfg(test)]
pub use self::done::DoneReport;
pub use self::done::{mark_done, take_back};
use self::folder::SessionFolder;
use self::listing::{ListedSession, SpanListing};
use self::reading::{FreshReading, SessionReader, SessionReading};
pub use self::report::Inbox;
use self::repositories::RepositoryStates;
use self::verdict::ReadSession;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::parallel;
use crate::cache::{self, Cache, CacheEntry};
use crate::detect::Redactor;
use crate::settings::Settings;

const CACHE: &str = "inbox";
/// Of the progress bar. Listing the sessions fills the first, and reading them the rest.
const PARTS: u64 = 10;

pub struct InboxOptions {
    pub since: Timestamp,
    /// List the sessions that need nothing too.
    pub all: bool,
    /// Ask no remote.
    pub offline: bool,
}

/// Judges every session of the span. `redactor` learns the projects' `.env` files, and nothing that it would mask is
/// cached. `progress` is told how much is done, and of how much.
pub fn gather(
    host: &Host,
    options: &InboxOptions,
    redactor: &mut Redactor,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Inbox> {
    let mut settings = Settings::default();
    settings.add_users(host)?;
    let listing = SpanListing::take(host, options.since, redactor, &|done, total| progress(done, total * PARTS));
    let mut folders = HashMap::new();
    for cwd in listing.sessions.iter().map(|session| session.cwd.as_deref()) {
        folders.entry(cwd).or_insert_with(|| SessionFolder::at(host, cwd, &settings));
    }
    masking::learn_projects(&listing.folders, redactor);
    let mut cache = Cache::<SessionReading>::open(host, CACHE);
    cache.retain(|key| listing.keys.contains(key));

    let known =
        listing.sessions.iter().map(|listed| (listed, &folders[&listed.cwd.as_deref()], cache.get(&listed.key)));
    let known: Vec<_> = known.collect();
    let mut repositories = RepositoryStates::new(host, options.offline);
    repositories.look_at(known.iter().flat_map(|(_, folder, cached)| roots_of(folder, *cached)).collect())?;
    let (mut sessions, mut unread) = (Vec::new(), Vec::new());
    for (listed, folder, cached) in known {
        match cached.filter(|reading| reading.basis == reading.basis_now(host, folder, &repositories)) {
            Some(reading) => sessions.push(ReadSession { listed, folder, reading }),
            None => unread.push((listed, folder)),
        }
    }

    let began = SystemTime::now();
    let outcomes = read_all(&SessionReader::new(host, &repositories), &unread, &|done, total| {
        progress(total + done * (PARTS - 1), total * PARTS);
    });
    let (mut fresh, mut warnings) = (Vec::new(), listing.warnings.clone());
    for ((listed, folder), outcome) in unread.into_iter().zip(outcomes) {
        match outcome {
            Ok(read) => fresh.push((listed, folder, read)),
            Err(error) => warnings.push(error.cause),
        }
    }
    repositories.look_at(fresh.iter().flat_map(|(_, folder, it)| roots_of(folder, Some(&it.reading))).collect())?;
    for (_, folder, FreshReading { reading, .. }) in &mut fresh {
        reading.basis = reading.basis_now(host, folder, &repositories);
    }
    sessions.extend(fresh.iter().map(|(listed, folder, it)| ReadSession { listed, folder, reading: &it.reading }));
    masking::learn_shared_secrets(host, &sessions, redactor);
    let inbox = verdict::inbox(host, options, &sessions, &mut repositories, &listing.ids, warnings);

    for (listed, _, FreshReading { reading, sources }) in fresh {
        cache.set(&listed.key, sources.and_then(|files| CacheEntry::new(reading, &files, began, redactor)));
    }
    cache.save();
    cache::forget_secrets(host, redactor);
    inbox
}

/// The worktrees whose state bears on a session.
fn roots_of<'a>(folder: &'a SessionFolder, reading: Option<&'a SessionReading>) -> BTreeSet<&'a Path> {
    let others = reading.into_iter().flat_map(|reading| &reading.footprint.other_roots).map(Path::new);
    // The branch of a worktree that was removed lives on in the repository around it.
    let is_needed = folder.exists || reading.is_some_and(|reading| !reading.footprint.commits.is_empty());
    folder.root.as_deref().filter(|_| is_needed).into_iter().chain(others).collect()
}

fn read_all(
    reader: &SessionReader,
    sessions: &[(&ListedSession, &SessionFolder)],
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Vec<Result<FreshReading>> {
    let done = AtomicU64::new(0);
    parallel::map(sessions, parallel::cores(), |(listed, folder)| {
        // One transcript that meets a bug must not hide the others.
        let outcome = catch_unwind(AssertUnwindSafe(|| reader.read(&listed.found, folder)));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, sessions.len() as u64);
        let cause = || format!("a bug stopped the reading of {}", listed.found.path().display());
        outcome.unwrap_or_else(|_| Err(Error::new(cause(), "please report it")))
    })
}
