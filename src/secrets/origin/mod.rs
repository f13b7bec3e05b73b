//! Where each secret first entered a history, worked out from the places of its copies.
//!
//! No transcript is parsed whole: only the records that hold a copy, and the calls that those name.

mod calls;
mod records;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use jiff::Timestamp;

use crate::agents::session::AgentName;
use crate::agents::{HistoryFile, HistoryKind, OriginCall, OriginKind, Provenance};
use crate::secrets::scan::{FoundSecret, Spot};

/// An echo can be written shortly before its original. One that is this much earlier has lost its original.
const ECHO_LEAD_MILLISECONDS: i64 = 3_600_000;

/// The event that first put a secret into a history.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    pub source: OriginKind,
    pub agent: Option<AgentName>,
    pub session: Option<String>,
    pub time: Option<Timestamp>,
    /// The call that printed it, or whose input the agent put it in.
    pub call: Option<OriginCall>,
    /// Which of the secret's spots this is.
    pub spot: usize,
}

/// One copy of a secret in a history file, and what is known of how it came there.
struct TracedCopy<'a> {
    /// Which of the secrets it is a copy of.
    secret: usize,
    /// Where `spot` stands among that secret's spots.
    spot_index: usize,
    spot: &'a Spot,
    file: &'a HistoryFile,
    entry: Provenance,
}

/// The origin of each of `secrets`, in their order. A spot outside `files` has no known origin.
pub fn trace(secrets: &[FoundSecret], files: &[HistoryFile]) -> Vec<Origin> {
    let mut copies: Vec<_> = by_file(secrets, files).into_values().flat_map(records::attribute).collect();
    // Output in a file of its own has no time but that of its call.
    calls::look_up(copies.iter_mut().filter(|it| it.file.holds == HistoryKind::ToolOutput), files);
    copies.sort_by_cached_key(|copy| (copy.secret, copy.rank()));
    copies.dedup_by_key(|copy| copy.secret);
    calls::look_up(copies.iter_mut().filter(|it| it.file.holds != HistoryKind::ToolOutput), files);

    let mut origins = vec![Origin::default(); secrets.len()];
    for TracedCopy { secret, spot_index, file, entry, .. } in copies {
        let Provenance { source, time, session, call, .. } = entry;
        let session = session.or_else(|| file.session.clone());
        if let Some(origin) = origins.get_mut(secret) {
            *origin = Origin { source, agent: Some(file.agent), session, time, call, spot: spot_index };
        }
    }
    origins
}

fn by_file<'a>(secrets: &'a [FoundSecret], files: &'a [HistoryFile]) -> BTreeMap<usize, Vec<TracedCopy<'a>>> {
    let known: HashMap<&Path, _> = files.iter().enumerate().map(|(at, file)| (&*file.path, (at, file))).collect();
    let mut copies: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (secret, found) in secrets.iter().enumerate() {
        for (spot_index, spot) in found.spots.iter().enumerate() {
            if let Some(&(at, file)) = known.get(&*spot.path) {
                copies.entry(at).or_default().push(TracedCopy { secret, spot_index, spot, file, entry: file.entry() });
            }
        }
    }
    copies
}

impl TracedCopy<'_> {
    /// The least is the origin. A fork keeps its parent's times, so between equals the older file counts.
    fn rank(&self) -> impl Ord + use<> {
        let Provenance { source, is_echo, time, .. } = self.entry;
        let time = match is_echo {
            true => time.map(|time| time.as_millisecond().saturating_add(ECHO_LEAD_MILLISECONDS)),
            false => Some(time.or(self.file.modified).unwrap_or(Timestamp::MAX).as_millisecond()),
        };
        let among_echoes = is_echo.then_some(source);
        (source == OriginKind::Unknown, time.unwrap_or(i64::MAX), among_echoes, self.file.modified, self.spot_index)
    }
}
