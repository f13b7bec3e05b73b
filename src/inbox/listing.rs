//! The sessions that were active in a span of time, found without opening any that is unchanged.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::{self, FoundSession};
use crate::base::host::Host;
use crate::cache::{Cache, CacheEntry};
use crate::detect::Redactor;

const CACHE: &str = "folders";

#[derive(Default)]
pub struct SpanListing {
    /// The latest first, each once.
    pub sessions: Vec<ListedSession>,
    /// Of every session on the machine, in the span or not.
    pub keys: HashSet<String>,
    pub ids: BTreeSet<String>,
    /// Where they began, and where we stand. Some clients keep their history there.
    pub folders: BTreeSet<PathBuf>,
    /// What could not be listed or read.
    pub warnings: Vec<String>,
}

pub struct ListedSession {
    pub found: FoundSession,
    pub key: String,
    pub cwd: Option<PathBuf>,
    pub ended: Option<Timestamp>,
}

/// What a session's first and last records tell.
#[derive(Clone, Serialize, Deserialize)]
struct SessionEnds {
    cwd: Option<PathBuf>,
    ended: Option<Timestamp>,
}

struct SpanSearch<'a> {
    listing: SpanListing,
    since: Timestamp,
    redactor: &'a Redactor,
    cache: Cache<Option<SessionEnds>>,
}

impl SpanListing {
    pub fn take(host: &Host, since: Timestamp, redactor: &Redactor, progress: &dyn Fn(u64, u64)) -> Self {
        let listing = Self { folders: BTreeSet::from([host.cwd().to_owned()]), ..Self::default() };
        let mut search = SpanSearch { listing, since, redactor, cache: Cache::open(host, CACHE) };
        search.add(agents::found_in_stores(host), progress);
        search.add(agents::found_in_projects(search.listing.folders.iter().map(PathBuf::as_path)), &|_, _| {});

        let SpanSearch { mut listing, mut cache, .. } = search;
        cache.retain(|key| listing.keys.contains(key));
        cache.save();
        listing.sessions.sort_by(|a, b| (Reverse(a.ended), &a.key).cmp(&(Reverse(b.ended), &b.key)));
        // A client may keep one session in two places.
        let mut seen = HashSet::new();
        listing.sessions.retain(|session| seen.insert((session.found.agent().id, session.found.id().to_owned())));
        listing
    }
}

impl SpanSearch<'_> {
    fn add(&mut self, (sessions, warnings): (Vec<FoundSession>, Vec<String>), progress: &dyn Fn(u64, u64)) {
        self.listing.warnings.extend(warnings);
        let total = sessions.len() as u64;
        for (done, found) in (0..).zip(sessions) {
            progress(done, total);
            let key = found.key();
            if let Some(SessionEnds { cwd, ended }) = self.ends_of(&found, &key) {
                self.listing.ids.insert(found.id().to_owned());
                self.listing.folders.extend(cwd.clone());
                if self.is_in_span(ended) {
                    self.listing.sessions.push(ListedSession { found, key: key.clone(), cwd, ended });
                }
            }
            self.listing.keys.insert(key);
        }
    }

    fn is_in_span(&self, time: Option<Timestamp>) -> bool {
        time.is_none_or(|time| time >= self.since)
    }

    /// `None` for what is no session of its own, or cannot be read.
    fn ends_of(&mut self, found: &FoundSession, key: &str) -> Option<SessionEnds> {
        if let Some(known) = self.cache.get(key) {
            return known.clone();
        }
        let began = SystemTime::now();
        match found.overview() {
            Ok(overview) => {
                let ends = overview.map(|overview| SessionEnds { cwd: overview.cwd, ended: overview.ended });
                self.cache.set(key, CacheEntry::new(ends.clone(), &found.sources(None), began, self.redactor));
                ends
            }
            Err(error) => {
                if self.is_in_span(found.modified()) {
                    self.listing.warnings.push(error.cause);
                }
                None
            }
        }
    }
}
