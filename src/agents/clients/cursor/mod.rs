//! Cursor, the editor and its command-line agent.
//!
//! The editor keeps each message, a "bubble", as a row of JSON in `state.vscdb`. The agent keeps a `store.db` for each
//! session. Both also write transcripts that have no tool results and no times.

mod bubble;
mod chat;
mod classify;
mod editor;
mod hooks;
mod message;
mod origin;
mod ownership;
mod places;
mod plain_text;
mod setup;
#[cfg(test)]
mod tests;
mod tools;
mod transcript;
mod workspaces;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat, folders,
};
use crate::base::error::Error;
use crate::base::host::Host;
use crate::base::path::{PathExt, inside};
use crate::formats::sqlite::{self, Database};
use crate::formats::{Json, Parsed, file, head};

pub static AGENT: Agent = Agent {
    logins: places::LOGINS,
    identifying_tables: &[editor::TABLE],
    launch: Some("cursor-agent"),
    format: Some(&Cursor),
    session_variables: &["CURSOR_CONVERSATION_ID"],
    provenance_at: origin::provenance_at,
    sealed_rows: places::SEALED,
    ownership: Some(&ownership::OWNERSHIP),
    setup: setup::setup,
    history_references: Some(&setup::HISTORY_REFERENCES),
    policy: setup::policy,
    hooks: Some(&hooks::PROTOCOL),
    shell: ClientShell {
        sets: &["CURSOR_AGENT", "CURSOR_CONVERSATION_ID", "CURSOR_TRANSCRIPT_PATH"],
        prefixes: &["CURSOR_"],
        keeps_exports: true,
        ..ClientShell::PLAIN
    },
    ..Agent::new("cursor", "Cursor", places::stores)
};

struct Cursor;

/// One of the three stores. The methods are those of [`TranscriptFormat`].
trait Storage {
    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>>;
    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd>;
    fn read(&self, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()>;
}

impl TranscriptFormat for Cursor {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        let (mut with_results, mut transcripts, warnings) = (Vec::new(), Vec::new(), &mut catalog.warnings);
        for path in places::editor_databases(host, warnings) {
            match editor::conversations(&path, warnings) {
                Ok(conversations) => with_results.extend(conversations),
                Err(error) => warnings.push(Error::io("read", &path, &error).cause),
            }
        }
        // The agent files its sessions under a hash or a slug of their folder, which only a candidate can undo.
        let mut known_folders: Vec<_> = host.cwd().ancestors().map(Path::to_owned).collect();
        for project in places::projects(host, warnings) {
            let folder = transcript::workspace(&project, &known_folders);
            transcripts.extend(transcript::list(&project, folder.as_deref(), warnings));
            known_folders.extend(folder);
        }
        with_results.extend(places::chats(host, warnings).iter().map(|path| chat::stored(path, &known_folders)));
        with_results.sort_by_key(|stored| Reverse(stored.modified));
        let mut seen = HashSet::new();
        catalog.sessions.extend(with_results.into_iter().chain(transcripts).filter(|it| seen.insert(it.id.clone())));
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let head = head::read(path, plain_text::HEAD_BYTES)?;
        if !sqlite::is_database(&head) {
            return Ok(Vec::from_iter(transcript::session_in(path, &head)?));
        }
        let session = chat::session_in(&Database::open(path)?)?;
        session.map_or_else(|| editor::conversations(path, &mut Vec::new()), |only| Ok(vec![only]))
    }

    fn may_be_near(&self, stored: &StoredSession, folder: &Path) -> bool {
        let is_related = |own: &Path| inside(own, folder).is_some() || folder.starts_with(own);
        stored.folder.as_ref().is_none_or(|own| is_related(own) || own.real().is_ok_and(|real| is_related(&real)))
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        storage_of(stored)?.opening(stored)
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        storage_of(stored)?.closing(stored)
    }

    fn read(&self, _host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        storage_of(stored)?.read(stored, builder)
    }
}

/// By content, since a copy may have any name.
fn storage_of(StoredSession { path, .. }: &StoredSession) -> io::Result<&'static dyn Storage> {
    if !path.ends_with(chat::FILE) && !sqlite::is_database(&head::read(path, head::SHORT)?) {
        return Ok(&transcript::TranscriptStore);
    }
    Ok(if Database::open(path)?.has_table(editor::TABLE)? { &editor::EditorStore } else { &chat::ChatStore })
}

/// Shows `look` the value in `bytes`, which is absent if they are not JSON.
fn with_json<T>(bytes: &[u8], look: impl FnOnce(Json) -> T) -> T {
    // Checking is many times quicker than the lossy conversion.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    look(Parsed::whole(&text).as_ref().map(Parsed::root).unwrap_or_default())
}

/// The same, for a small file that need not be there.
fn with_file<T>(path: &Path, look: impl FnOnce(Json) -> T) -> T {
    with_json(&file::read_small(path).unwrap_or_default(), look)
}

/// In order. Stray files lie among the client's folders, so what is no folder is just empty.
fn children(folder: &Path, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    folders::all_children(folder).unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::NotADirectory {
            warnings.push(Error::io("list", folder, &error).cause);
        }
        Vec::new()
    })
}
