//! The Cline CLI, 3.0: a folder for each session, at `sessions/ID`.
//!
//! `ID.messages.json` is the conversation, as one document. `ID.json`, the manifest, tells where it took place. Each
//! subagent has a conversation of its own beside them.

mod calls;
mod classify;
mod live;
mod origin;
mod ownership;
mod places;
mod thread;

use std::io;
use std::path::{Path, PathBuf};

use self::calls::ToolRequest;
use crate::agents::builder::CopyPlace;
use crate::agents::copies::CheckpointForm;
use crate::agents::session::Actor;
use crate::agents::setup::HistoryReferences;
use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat,
    recorded_path,
};
use crate::base::host::Host;
use crate::formats::{Json, document};

const CONVERSATION_SUFFIX: &str = ".messages.json";

pub static AGENT: Agent = Agent {
    checkpoint_refs: Some("refs/cline/checkpoints/"),
    identifying_tables: &["subagent_spawn_queue", "team_mission_log"],
    // Given a prompt, it would otherwise run every tool unasked.
    launch: Some("cline --auto-approve false"),
    format: Some(&Cline),
    provenance_at: origin::provenance_at,
    marked_clients: Some(live::clients),
    ownership: Some(&ownership::OWNERSHIP),
    shell: ClientShell { sets: &["CLINE_CONNECTOR_CLI_LAUNCH"], prefixes: &["CLINE_"], ..ClientShell::PLAIN },
    history_references: Some(&HistoryReferences::named(&[
        r"\.cline\W{1,6}data\W{1,6}(sessions|db)",
        r"cline_session_data_dir",
    ])),
    ..Agent::new("cline", "Cline", places::stores)
};

struct Cline;

impl TranscriptFormat for Cline {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        let Some(root) = places::sessions(host) else { return };
        for path in catalog.files(&root, 2) {
            if let Some(id) = stem(&path).filter(|id| path.parent().is_some_and(|folder| folder.ends_with(id))) {
                catalog.sessions.push(StoredSession::file(&path, id));
            }
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        document::peek(path, |root| {
            if is_conversation(root) {
                let id = root.get("sessionId").string();
                return vec![StoredSession::file(path, id.as_deref().or(stem(path)).unwrap_or("unnamed"))];
            }
            let conversation = path.with_extension(CONVERSATION_SUFFIX.trim_start_matches('.'));
            let id = root.get("session_id").string().filter(|_| conversation.is_file());
            id.iter().map(|id| StoredSession::file(&conversation, id)).collect()
        })
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        let first_time = |root: Json| root.get("messages").items().find_map(|it| it.get("ts").epoch_milliseconds());
        let (started, is_idle) = document::peek(&stored.path, |root| (first_time(root), shows_no_work(root)))?;
        if is_idle && document::visit(&stored.path, shows_no_work)? {
            return Ok(None);
        }
        Ok(Some(SessionStart { cwd: folder_of(stored), started }))
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        document::visit(&stored.path, |root| {
            let messages = || root.get("messages").items();
            let requests = messages().flat_map(|message| message.get("content").items()).flat_map(calls::requests);
            let written = requests.filter_map(|request| match request {
                ToolRequest::Write(change) => Some(recorded_path::resolve(&change.path, None)),
                _ => None,
            });
            let ended = messages().filter_map(|message| message.get("ts").epoch_milliseconds()).max();
            SessionEnd { ended, places: written.collect() }
        })
    }

    fn title_apart(&self, stored: &StoredSession) -> Option<String> {
        document::peek(&manifest_of(stored)?, |root| root.get("metadata").get("title").string()).ok()?
    }

    fn read(&self, _host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        builder.session.cwd = folder_of(stored);
        builder.begin_thread();
        thread::read(builder, &stored.path, Actor::Agent)?;
        keep_checkpoints(stored, builder);
        let mut catalog = Catalog::default();
        for path in subagents(stored, &mut catalog) {
            builder.begin_thread();
            if let Err(error) = thread::read(builder, &path, Actor::Subagent) {
                builder.warn_unread(&path, &error);
            }
        }
        builder.session.warnings.append(&mut catalog.warnings);
        Ok(())
    }
}

fn stem(conversation: &Path) -> Option<&str> {
    conversation.file_name()?.to_str()?.strip_suffix(CONVERSATION_SUFFIX)
}

fn manifest_of(stored: &StoredSession) -> Option<PathBuf> {
    Some(stored.path.with_file_name(format!("{}.json", stem(&stored.path)?)))
}

/// Where the session took place, which only its manifest tells.
fn folder_of(stored: &StoredSession) -> Option<PathBuf> {
    let manifest = manifest_of(stored)?;
    document::peek(&manifest, |root| recorded_path::in_field(root.get("cwd").or(root.get("workspace_root")))).ok()?
}

/// The manifest lists one for each prompt.
fn keep_checkpoints(stored: &StoredSession, builder: &mut SessionBuilder) {
    let Some(stem) = stem(&stored.path).filter(|_| builder.collects_copies()) else { return };
    // A conversation that was copied elsewhere has no manifest.
    let _ = document::visit(&stored.path.with_file_name(format!("{stem}.json")), |root| {
        for entry in root.get("metadata").get("checkpoint").get("history").items() {
            if let (Some(time), "stash") = (entry.get("createdAt").epoch_milliseconds(), entry.get("kind").word()) {
                builder.keep_checkpoint(CopyPlace::Time(time), entry.get("ref").word(), CheckpointForm::Stash);
            }
        }
    });
}

/// Only a session's own folder holds its subagents: a copy may lie among strangers.
fn subagents(stored: &StoredSession, catalog: &mut Catalog) -> Vec<PathBuf> {
    let folder = stored.path.parent().filter(|folder| folder.ends_with(&stored.id));
    let mut files = folder.map(|folder| catalog.files(folder, 1)).unwrap_or_default();
    files.retain(|path| stem(path).is_some() && *path != stored.path);
    files
}

fn is_conversation(root: Json) -> bool {
    root.get("updated_at").exists() && !root.get("agent").word().is_empty() && root.get("messages").exists()
}

/// An unknown format may hold work, so that it ends in a warning and not in a missing session.
fn shows_no_work(root: Json) -> bool {
    let messages = root.get("messages");
    messages.exists() && messages.items().all(|message| message.get("role").word() == "user")
}
