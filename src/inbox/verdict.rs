//! Joins what each session's transcript showed with all that has happened since.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::Path;

use jiff::Timestamp;

use super::InboxOptions;
use super::done::DoneList;
use super::folder::SessionFolder;
use super::listing::ListedSession;
use super::reading::{HeldSecret, Matter, SessionReading};
use super::reason::{InboxReason, ReasonKind};
use super::report::{Inbox, InboxDoubt, InboxItem};
use super::repositories::RepositoryStates;
use super::unshipped::{Maker, WorkShare};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::state;
use crate::secrets::{self, MarkStatus, Marks};

const MIN_SHORT_ID_LENGTH: usize = 8;

pub struct ReadSession<'a> {
    pub listed: &'a ListedSession,
    pub folder: &'a SessionFolder,
    pub reading: &'a SessionReading,
}

/// `ids` are those of every session on the machine.
pub fn inbox(
    host: &Host,
    options: &InboxOptions,
    sessions: &[ReadSession],
    repositories: &mut RepositoryStates,
    ids: &BTreeSet<String>,
    warnings: Vec<String>,
) -> Result<Inbox> {
    let done: DoneList = state::load(host)?;
    let marks: Marks = state::load(host)?;
    repositories.read_history(sessions.iter().filter_map(|it| it.reading.started).min().unwrap_or(options.since));
    let mut by_project: HashMap<&Path, Vec<&ReadSession>> = HashMap::new();
    for session in sessions {
        by_project.entry(session.folder.project()).or_default().push(session);
    }
    let mut doubts: BTreeMap<String, Vec<String>> = warnings.into_iter().map(|it| (it, Vec::new())).collect();
    if options.offline && !repositories.repositories.is_empty() {
        doubts.insert("no remote was asked, so work is judged as of the last fetch".to_owned(), Vec::new());
    }
    let mut items = Vec::new();
    for (session, share) in sessions.iter().zip(shares_of_work(sessions, repositories)) {
        let (found, reading) = (&session.listed.found, session.reading);
        let neighbours = by_project.get(session.folder.project()).map(Vec::as_slice).unwrap_or_default();
        let successor = neighbours.iter().find(|other| other.continues(session));
        let is_done = done.holds(found.agent(), found.id(), &reading.progress);
        let (mut reasons, mut has_unproven_fix) = (Vec::new(), false);
        if successor.is_none() {
            let standing = reading.matters.iter().filter(|matter| !session.is_mended(matter, neighbours));
            let (changed, standing): (Vec<_>, Vec<_>) = standing.partition(|it| session.was_taken_up(it, neighbours));
            has_unproven_fix = !changed.is_empty() && !is_done;
            reasons.extend(standing.iter().map(|matter| matter.reason.clone()));
            reasons.dedup();
            reasons.extend(secret_reasons(&reading.secrets, &marks));
            reasons.extend(share.summary().map(|summary| InboxReason::new(ReasonKind::Work, summary)));
            reasons.sort_by_key(|reason| reason.kind);
            for doubt in session.doubts(repositories).into_iter().filter(|_| !is_done) {
                doubts.entry(doubt).or_default().push(found.id().to_owned());
            }
        }
        items.push(InboxItem {
            session: found.id().to_owned(),
            agent: found.agent().id,
            title: reading.title.clone(),
            repository: reading.project.clone(),
            folder_exists: session.folder.exists,
            ended: session.listed.ended,
            reasons,
            done: is_done,
            continued_in: successor.map(|other| other.listed.found.id().to_owned()),
            has_unproven_fix,
            agent_title: found.agent().title,
            short_id: short_id(found.id(), ids).to_owned(),
        });
    }
    let doubts = doubts.into_iter().map(|(reason, mut sessions)| {
        sessions.sort();
        let label = match sessions.as_slice() {
            [] => String::new(),
            [only] => short_id(only, ids).to_owned(),
            several => format!("{} sessions", several.len()),
        };
        InboxDoubt { reason, sessions, label }
    });
    Ok(Inbox::of(host, options, items, doubts.collect(), secrets::erased_to_revoke(host, &marks)?))
}

/// For each session, in their order.
fn shares_of_work(sessions: &[ReadSession], repositories: &RepositoryStates) -> Vec<WorkShare> {
    let mut shares = vec![WorkShare::default(); sessions.len()];
    for state in repositories.repositories.values() {
        let has_worked_here = |session: &ReadSession<'_>| {
            let mut found = session.roots().filter_map(|root| repositories.get(root)?.ok());
            found.any(|(_, other)| other.root == state.root)
        };
        let makers = sessions.iter().map(|session| Maker {
            footprint: &session.reading.footprint,
            roots: session.roots().collect(),
            has_worked_here: has_worked_here(session),
        });
        state.unshipped.share_out(&makers.collect::<Vec<_>>(), &mut shares);
    }
    shares
}

/// One for each secret that is neither marked nor expired. The two halves of a key are one.
fn secret_reasons(secrets: &[HeldSecret], marks: &Marks) -> Vec<InboxReason> {
    let mut open: Vec<&HeldSecret> = Vec::new();
    for secret in secrets {
        let is_settled_with = |other: &String| {
            marks.status_of(other) == MarkStatus::Revoked || open.iter().any(|listed| listed.fingerprint == *other)
        };
        if marks.status_of(&secret.fingerprint) == MarkStatus::Open
            && secret.expires.is_none_or(|time| time > Timestamp::now())
            && !secret.other_half.as_ref().is_some_and(is_settled_with)
        {
            open.push(secret);
        }
    }
    open.iter().map(|it| InboxReason::new(ReasonKind::Secret, format!("leaked a secret: {}", it.title))).collect()
}

impl<'a> ReadSession<'a> {
    fn roots(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        let others = self.reading.footprint.other_roots.iter().map(Path::new);
        self.folder.root.as_deref().into_iter().chain(others)
    }

    /// Whether it was resumed or forked from the end of `earlier`, so that its transcript repeats all of that one.
    fn continues(&self, earlier: &Self) -> bool {
        let (own, other) = (&self.reading.prompts, &earlier.reading.prompts);
        !other.is_empty()
            && self.listed.found.agent() == earlier.listed.found.agent()
            && own.len() > other.len()
            && own.starts_with(other)
            && self.reading.title == earlier.reading.title
            && earlier.reading.progress.time.is_some_and(|time| time.as_millisecond() <= own[other.len()])
    }

    /// `neighbours` are the sessions of its project, itself included.
    fn is_mended(&self, matter: &Matter, neighbours: &[&Self]) -> bool {
        let Some(run) = &matter.run else { return false };
        // A failure has been weighed against the session's own runs already.
        let may_mend = |other: &&&Self| matter.reason.kind == ReasonKind::Claim || other.listed.key != self.listed.key;
        neighbours.iter().filter(may_mend).flat_map(|it| &it.reading.passes).any(|it| it.mends(run))
    }

    /// Whether the user has changed the code that failed. Another agent's edit is no sign that anyone has seen the failure.
    fn was_taken_up(&self, matter: &Matter, neighbours: &[&Self]) -> bool {
        let is_by_hand = |time: &Timestamp| {
            Some(*time) > self.listed.ended && !neighbours.iter().any(|it| it.reading.footprint.working.contain(*time))
        };
        matter.changes.iter().any(is_by_hand)
    }

    fn doubts(&self, repositories: &RepositoryStates) -> BTreeSet<String> {
        let mut doubts: BTreeSet<_> = self.reading.doubts.iter().chain(&self.folder.doubts).cloned().collect();
        for touched in repositories.touched_by(&self.reading.footprint, self.folder.root.as_deref()) {
            match touched {
                Ok(state) => doubts.extend(state.doubts.iter().map(|it| format!("{}: {it}", state.root.display()))),
                Err(cause) => _ = doubts.insert(cause.to_owned()),
            }
        }
        doubts
    }
}

/// The shortest start of a UUID that names no other session. Other ids stay whole.
fn short_id<'a>(id: &'a str, ids: &BTreeSet<String>) -> &'a str {
    let before = ids.range::<str, _>((Bound::Unbounded, Bound::Excluded(id))).next_back();
    let after = ids.range::<str, _>((Bound::Excluded(id), Bound::Unbounded)).next();
    let shared = |other: &String| id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let length = before.into_iter().chain(after).map(|other| shared(other) + 1).fold(MIN_SHORT_ID_LENGTH, usize::max);
    id.get(..length).filter(|_| id.len() == 36).unwrap_or(id)
}
