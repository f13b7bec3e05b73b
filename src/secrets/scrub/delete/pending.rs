//! The deletions that were agreed to and are not finished. It holds ids and fingerprints, and no values.
//!
//! Secrets are erased before anything is removed, so after a kill only this tells which sessions were to go.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{DeletionState, SessionToDelete};
use crate::agents::{SessionFiles, StoreContents};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::state;

/// The stored list of deletions that were approved and have not finished.
#[derive(Default, Serialize, Deserialize)]
pub struct PendingDeletions {
    /// By agent and thread. A subagent's thread may outlast what ties it to its session.
    threads: BTreeMap<String, BTreeMap<String, ApprovedDeletion>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct ApprovedDeletion {
    extent: u64,
    fingerprints: BTreeSet<String>,
}

impl state::State for PendingDeletions {
    const FILE: &'static str = "deleting.json";
    const VERSION: u32 = 1;
}

impl PendingDeletions {
    /// The secrets that a session held when it was to go, unless it has been used since.
    pub fn secrets_of(&self, all: &StoreContents, id: &str, owned: &SessionFiles) -> Option<&BTreeSet<String>> {
        let agreed = self.threads.get(all.agent.id)?.get(id)?;
        (owned.extent() <= agreed.extent).then_some(&agreed.fingerprints)
    }

    /// Remembers those of `sessions` that have yet to go, and forgets the others.
    pub(super) fn record(host: &Host, sessions: &[SessionToDelete]) -> Result<()> {
        state::update(host, |pending: &mut Self| {
            for session in sessions {
                let threads = pending.threads.entry(session.agent.id.to_owned()).or_default();
                let agreed = ApprovedDeletion { extent: session.extent, fingerprints: session.fingerprints.clone() };
                for thread in &session.threads {
                    match session.state {
                        DeletionState::Deleted => threads.remove(thread),
                        DeletionState::Planned | DeletionState::Failed(_) => {
                            threads.insert(thread.clone(), agreed.clone())
                        }
                    };
                }
            }
            Ok(())
        })
    }
}
