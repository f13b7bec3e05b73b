//! Continue: a JSON document for each session, `sessions/ID.json`, from the CLI and from the editor extensions alike.
//!
//! Nothing in it has a time. Only the index beside it says when a session began.

mod classify;
mod origin;
mod places;
mod tools;

use std::io;
use std::path::Path;

use jiff::Timestamp;

use self::classify::MessageKind;
use self::tools::ToolCallState;
use crate::agents::session::Actor;
use crate::agents::setup::HistoryReferences;
use crate::agents::{
    Agent, Catalog, Ownership, SessionBuilder, SessionEnd, SessionIndex, SessionStart, StoredSession, TranscriptFormat,
    recorded_path, text_of,
};
use crate::base::host::Host;
use crate::formats::{Json, document};

const INDEX: &str = "sessions.json";

pub static AGENT: Agent = Agent {
    launch: Some("cn"),
    format: Some(&Continue),
    provenance_at: origin::provenance_at,
    program: "cn",
    ownership: Some(&OWNERSHIP),
    history_references: Some(&HistoryReferences::below(&[".continue", "continue_global_dir"], &["sessions"])),
    ..Agent::new("continue", "Continue", places::stores)
};

static OWNERSHIP: Ownership =
    Ownership { index: Some(SessionIndex { file_name: INDEX, list: None, id: "sessionId" }), ..Ownership::BY_PATH };

struct Continue;

impl TranscriptFormat for Continue {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        let Some(folder) = places::root(host).map(|root| root.join("sessions")) else { return };
        for path in catalog.entries(&folder).into_iter().filter(|path| !path.ends_with(INDEX)) {
            let id = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"));
            catalog.sessions.extend(id.map(|id| StoredSession::file(&path, id)));
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        document::peek(path, |session| {
            let is_ours = session.get("workspaceDirectory").exists() && session.get("history").exists();
            match session.get("sessionId").string() {
                Some(id) if is_ours => vec![StoredSession::file(path, &id)],
                _ => Vec::new(),
            }
        })
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        document::peek(&stored.path, |session| {
            if !session.is_object() {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "it holds no session"));
            }
            let cwd = recorded_path::in_field(session.get("workspaceDirectory"));
            Ok(session.get("history").items().next().map(|_| SessionStart { cwd, started: None }))
        })?
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        document::visit(&stored.path, |session| {
            let calls = session.get("history").items().flat_map(ToolCallState::all_in);
            let written = calls.filter(|call| call.change().is_some()).filter_map(ToolCallState::file);
            SessionEnd { ended: None, places: written.map(|path| recorded_path::resolve(&path, None)).collect() }
        })
    }

    fn read(&self, _host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        (builder.session.started, builder.session.ended) = (start_of(stored), stored.modified);
        builder.read_json(&stored.path, |builder, document| {
            builder.move_to(document.root.get("workspaceDirectory"));
            builder.name_session(
                document
                    .root
                    .get("title")
                    .string()
                    .filter(|title| title != "New Session" && title != "Untitled Session"),
            );
            for item in document.root.get("history").items() {
                builder.cite(document, item.get("message").get("content").or(item));
                add_message(builder, item);
                for call in ToolCallState::all_in(item) {
                    builder.cite(document, call.state);
                    call.add_to(builder);
                }
            }
        })
    }
}

fn add_message(builder: &mut SessionBuilder, item: Json) {
    let text = text_of(item.get("message").get("content"));
    match MessageKind::of(item) {
        MessageKind::Prompt => drop(builder.message(Actor::User, text)),
        MessageKind::Reply => drop(builder.message(Actor::Agent, text)),
        _ => {}
    }
    builder.message(Actor::Client, item.get("conversationSummary").string().unwrap_or_default());
}

fn start_of(stored: &StoredSession) -> Option<Timestamp> {
    let milliseconds = document::visit(&stored.path.with_file_name(INDEX), |index| {
        index.items().find(|it| it.get("sessionId").word() == stored.id)?.get("dateCreated").word().parse().ok()
    });
    Timestamp::from_millisecond(milliseconds.ok()??).ok()
}
