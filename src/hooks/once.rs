//! Answers each event once, though the plugin, the user's settings and a project's may all have an entry for it.
//!
//! The settings cannot tell which of those will run: one may be untrusted, switched off or broken. But a client gives
//! each the same input, so the first to arrive takes the event.

use std::io::Write;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::base::fs::AtomicFile;
use crate::base::host::Host;
use crate::base::state;

const FILE: &str = "hook-calls.json";
const VERSION: u32 = 1;
/// Time enough for a client that runs its hooks one after another.
const MAX_AGE_SECONDS: u64 = 60;
const MAX_EVENTS: usize = 64;

#[derive(Serialize, Deserialize)]
struct RecentEvents {
    version: u32,
    events: Vec<TakenEvent>,
}

#[derive(Serialize, Deserialize)]
struct TakenEvent {
    /// A checksum, too short to give the input away.
    input: u32,
    second: i64,
    /// A checksum of the command line of each entry that has called with that input.
    entries: Vec<u32>,
}

/// Whether an entry with another command line has just been given this input, for this agent's event. When in doubt, no.
pub fn is_taken(host: &Host, [agent, event]: [&str; 2], command_line: &[u8], input: &[u8]) -> bool {
    let mut checksum = crc32fast::Hasher::new();
    [agent.as_bytes(), event.as_bytes(), input].into_iter().for_each(|part| checksum.update(part));
    let (entry, input) = (crc32fast::hash(command_line), checksum.finalize());
    let (Some(folder), Ok(_lock)) = (state::folder(host), state::lock(host, "hook-calls.lock", || {})) else {
        return false;
    };
    let path = folder.join(FILE);
    let stored = disk::read(&path).ok().flatten().and_then(|bytes| serde_json::from_slice::<RecentEvents>(&bytes).ok());
    let mut events = stored.filter(|it| it.version == VERSION).map(|it| it.events).unwrap_or_default();
    let is_taken = note(&mut events, entry, input, Timestamp::now().as_second());
    let save = || {
        let draft = AtomicFile::create(&path)?;
        draft.file().write_all(&serde_json::to_vec(&RecentEvents { version: VERSION, events })?)?;
        draft.commit_unsynced()
    };
    save().is_ok() && is_taken
}

/// Notes a call, and tells whether its event was taken already.
fn note(events: &mut Vec<TakenEvent>, entry: u32, input: u32, second: i64) -> bool {
    events.retain(|event| event.second.abs_diff(second) <= MAX_AGE_SECONDS);
    if let Some(event) = events.iter_mut().find(|event| event.input == input && !event.entries.contains(&entry)) {
        event.entries.push(entry);
        return true;
    }
    // The same input for the same entry is a new event.
    events.retain(|event| event.input != input);
    events.insert(0, TakenEvent { input, second, entries: vec![entry] });
    events.truncate(MAX_EVENTS);
    false
}
