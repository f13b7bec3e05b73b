//! What the hooks keep about each session. Each has files of its own, so that parallel sessions never meet.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::session::AgentName;
use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::host::{Host, system};
use crate::base::state::{self, State};
use crate::receipts::baseline::{self, shelf};

const MAX_SESSIONS: usize = 50;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionMemory {
    pub id: String,
    pub awaits_scrub: bool,
    /// The agent's latest message, masked, if it claims something and the client will not repeat it.
    pub message: Option<String>,
    /// The fingerprints of the secrets that the user has been told of.
    pub told: BTreeSet<String>,
    /// The marks of the findings for which the agent has been sent back.
    pub raised: BTreeSet<String>,
}

impl State for SessionMemory {
    const FILE: &'static str = "session.json";
    const VERSION: u32 = 1;
}

pub struct MemoryFile<'a> {
    pub host: &'a Host,
    pub agent: AgentName,
    pub session: &'a str,
}

impl MemoryFile<'_> {
    pub fn load(&self) -> Result<SessionMemory> {
        state::load_in(&baseline::session_folder(self.host, self.agent, self.session)?)
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut SessionMemory) -> T) -> Result<T> {
        state::update_in(
            &baseline::session_folder(self.host, self.agent, self.session)?,
            |memory: &mut SessionMemory| {
                self.session.clone_into(&mut memory.id);
                Ok(change(memory))
            },
        )
    }
}

/// The folder and the id of each session that is still to be scrubbed.
pub fn awaiting_scrub(host: &Host) -> Vec<(PathBuf, String)> {
    let folders = shelf(host).ok().and_then(|shelf| disk::list(&shelf).ok()).unwrap_or_default();
    let waiting = |folder: PathBuf| {
        state::load_in::<SessionMemory>(&folder).ok().filter(|it| it.awaits_scrub).map(|it| (folder, it.id))
    };
    folders.into_iter().filter_map(waiting).collect()
}

pub fn mark_scrubbed(folder: &Path) -> Result<(), Error> {
    state::update_in(folder, |memory: &mut SessionMemory| {
        memory.awaits_scrub = false;
        Ok(())
    })
}

pub fn prune(host: &Host) {
    let mut folders = shelf(host).ok().and_then(|shelf| disk::list(&shelf).ok()).unwrap_or_default();
    folders.sort_by_cached_key(|folder| std::cmp::Reverse(disk::changed_at(folder)));
    // Another hook may be removing the same ones.
    folders.iter().skip(MAX_SESSIONS - 1).for_each(|folder| _ = system::remove_folder(folder));
}
