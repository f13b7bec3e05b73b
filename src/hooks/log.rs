//! When each hook last ran, and what last went wrong. There is one small file for each, so the log never grows.

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::fs::AtomicFile;
use crate::base::host::Host;
use crate::base::state;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct LogEntry {
    version: u32,
    pub time: Timestamp,
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum LogTopic {
    Ran,
    Failed,
    /// What the user could not be told at the time.
    Noticed,
}

fn path(host: &Host, agent: &str, event: &str, topic: LogTopic) -> Option<PathBuf> {
    let topic = match topic {
        LogTopic::Ran => "ran",
        LogTopic::Failed => "failed",
        LogTopic::Noticed => "noticed",
    };
    Some(state::folder(host)?.join("hooks").join(format!("{agent}.{event}.{topic}.json")))
}

/// `agent` and `event` are names of ours, and `text` is masked. If this fails there is nowhere left to say so.
pub fn write(host: &Host, agent: &str, event: &str, topic: LogTopic, time: Timestamp, text: &str) {
    let write = || {
        let path = path(host, agent, event, topic)?;
        state::make_private_folder(path.parent()?).ok()?;
        let draft = AtomicFile::create(&path).ok()?;
        let entry = LogEntry { version: VERSION, time, text: text.to_owned() };
        draft.file().write_all(&serde_json::to_vec(&entry).ok()?).ok()?;
        draft.commit_unsynced().ok()
    };
    write();
}

pub fn read(host: &Host, agent: &str, event: &str, topic: LogTopic) -> Option<LogEntry> {
    serde_json::from_slice(&std::fs::read(path(host, agent, event, topic)?).ok()?).ok()
}

/// Notes that a hook ran, and why it failed if it did.
pub fn record(host: &Host, agent: &str, event: &str, fault: Option<&str>) {
    let now = Timestamp::now();
    write(host, agent, event, LogTopic::Ran, now, "");
    fault.into_iter().for_each(|fault| write(host, agent, event, LogTopic::Failed, now, fault));
}
