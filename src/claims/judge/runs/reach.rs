//! How far back a claim can reach.

use crate::agents::session::{Ending, Session};
use crate::shell::runners::{self, Purpose};

/// In runs. It keeps a session with thousands of runs and claims linear.
pub const REACH: usize = 60;

/// No run before this event is within reach of a closing claim about `purposes`, so its output need not be read.
pub fn horizon(session: &Session, purposes: &[Purpose]) -> usize {
    let mut seen = vec![0; purposes.len()];
    let has_enough = session.events.iter().rposition(|event| {
        let calls =
            event.command().filter(|it| it.ending != Ending::Denied).into_iter().flat_map(|it| &it.script().calls);
        // These are runs whatever they print.
        for sure in calls.filter_map(runners::identify).filter(|it| !it.is_ambiguous && !it.rewrites) {
            seen.iter_mut().zip(purposes).for_each(|(seen, it)| *seen += usize::from(sure.purposes.contains(it)));
        }
        seen.iter().all(|&seen| seen >= REACH)
    });
    has_enough.unwrap_or(0)
}
