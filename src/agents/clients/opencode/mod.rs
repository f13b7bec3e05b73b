//! OpenCode, 1.x: sessions made of messages, and messages of parts, each a JSON object.
//!
//! They are rows of one database or, in older releases, files under `storage`. A subagent is a session with a parent.

mod classify;
mod copies;
mod database;
mod files;
mod hooks;
mod origin;
mod ownership;
mod parts;
mod places;
mod setup;

use std::collections::HashSet;
use std::io;
use std::path::Path;

use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat,
};
use crate::base::error::Error;
use crate::base::host::Host;
use crate::formats::head::is_database;

pub static AGENT: Agent = Agent {
    logins: places::LOGINS,
    identifying_tables: &["session_share", "control_account"],
    launch: Some("opencode --prompt"),
    format: Some(&OpenCode),
    provenance_at: origin::provenance_at,
    ownership: Some(&ownership::OWNERSHIP),
    setup: setup::setup,
    history_references: Some(&setup::HISTORY_REFERENCES),
    policy: setup::policy,
    hooks: Some(&hooks::PROTOCOL),
    shell: ClientShell {
        sets: &["AGENT", "OPENCODE", "OPENCODE_PID", "npm_config_user_agent"],
        prefixes: &["OPENCODE_"],
        ..ClientShell::PLAIN
    },
    ..Agent::new("opencode", "OpenCode", places::stores)
};

struct OpenCode;

impl TranscriptFormat for OpenCode {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        let mut sessions = Vec::new();
        for path in places::databases(host, catalog) {
            match database::sessions(&path) {
                Ok(found) => sessions.extend(found),
                Err(error) => catalog.warnings.push(Error::io("read", &path, &error).cause),
            }
        }
        sessions.extend(places::data(host).map(|data| files::sessions(&data, catalog)).unwrap_or_default());
        // The client leaves the old files behind when it moves their sessions into a database.
        let mut seen = HashSet::new();
        catalog.sessions.extend(sessions.into_iter().filter(|stored| seen.insert(stored.id.clone())));
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        if is_database(path)? { database::sessions_if_ours(path) } else { files::session_in(path) }
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        if is_database(&stored.path)? { database::opening(stored) } else { files::opening(stored) }
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        if is_database(&stored.path)? { database::closing(stored) } else { files::closing(stored) }
    }

    fn read(&self, _host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        if is_database(&stored.path)? { database::read(stored, builder) } else { files::read(stored, builder) }
    }
}
