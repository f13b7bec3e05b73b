//! Aider: one Markdown file at the project's root, to which every session is appended.
//!
//! It holds what was said and which commands were run, but neither their output nor their exit codes. Sessions have
//! no ids, so each is named after the local time at which it began.

mod chat;
mod events;
mod places;

use std::io;
use std::path::{Path, PathBuf};

use self::chat::{ChatSection, Speaker};
use crate::agents::setup::HistoryReferences;
use crate::agents::{
    Agent, Catalog, OriginKind, Provenance, SessionBuilder, SessionStart, StoredSession, TranscriptFormat,
};
use crate::base::encoding;
use crate::base::error::Error;
use crate::base::host::Host;
use crate::formats::{document, file, head};
use crate::git;

pub static AGENT: Agent = Agent {
    in_projects: Some(&places::FOLDER),
    moved_files: places::moved_files,
    launch: Some("aider --message"),
    format: Some(&Aider),
    text_reader: Some(provenance_at),
    history_references: Some(&HistoryReferences::named(&[
        r"(cat|read\w*|open)\W[^\n]{0,60}\.aider\.(chat|input|llm)\.history",
    ])),
    ..Agent::new("aider", "Aider", places::stores)
};

struct Aider;

impl TranscriptFormat for Aider {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        places::moved_chat_files(host).iter().for_each(|path| add_sessions(path, catalog));
    }

    fn discover_in(&self, project: &Path, catalog: &mut Catalog) {
        add_sessions(&project.join(places::CHAT_FILE), catalog);
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let head = head::read(path, 64)?;
        if chat::begins(&encoding::decode(&head)) { sessions_of(path) } else { Ok(Vec::new()) }
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        Ok(Some(SessionStart { cwd: project_of(stored)?, started: chat::start_of(&stored.id) }))
    }

    fn read(&self, _host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        builder.session.cwd = project_of(stored)?;
        (builder.session.started, builder.session.ended) = (chat::start_of(&stored.id), stored.modified);
        builder.begin_thread();
        let text = builder.read_text(&stored.path)?;
        chat::split(&text).iter().filter(|chat| chat.id == stored.id).for_each(|chat| events::read(builder, chat));
        Ok(())
    }
}

fn add_sessions(path: &Path, catalog: &mut Catalog) {
    match sessions_of(path) {
        Ok(sessions) => catalog.sessions.extend(sessions),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => catalog.warnings.push(Error::io("read", path, &error).cause),
    }
}

/// Those in which something was typed. Each was over by the time that the next began.
fn sessions_of(path: &Path) -> io::Result<Vec<StoredSession>> {
    let text = document::read(path)?;
    let (mut sessions, mut modified) = (Vec::new(), file::modified(path));
    for chat in chat::split(&text).into_iter().rev() {
        let started = chat::start_of(&chat.id);
        if chat.passages().any(|passage| passage.speaker == Speaker::User) {
            sessions.push(StoredSession { path: path.to_owned(), id: chat.id, modified, folder: None });
        }
        // A second earlier, so that no two sessions end at once.
        let bound = started.into_iter().chain(modified).min();
        modified = bound.and_then(|time| jiff::Timestamp::from_second(time.as_second() - 1).ok());
    }
    Ok(sessions)
}

/// A session names its project only if it began in a folder below. Otherwise the file's place has to tell.
fn project_of(stored: &StoredSession) -> io::Result<Option<PathBuf>> {
    let beside = stored.path.parent().filter(|_| stored.path.ends_with(places::CHAT_FILE));
    if let Some(root) = beside.filter(|folder| git::holds_repository(folder)) {
        return Ok(Some(root.to_owned()));
    }
    let text = document::read(&stored.path)?;
    let named = chat::split(&text).iter().find(|chat| chat.id == stored.id).and_then(ChatSection::project);
    let around = || stored.path.ancestors().skip(1).find(|folder| git::holds_repository(folder));
    Ok(named.or_else(|| beside.or_else(around).map(Path::to_owned)))
}

fn provenance_at(text: &str, offset: usize) -> Option<Provenance> {
    let chat = chat::split(text).into_iter().rfind(|chat| chat.offset <= offset)?;
    let source = match chat.passages().take_while(|passage| passage.offset <= offset).last()?.speaker {
        Speaker::User => OriginKind::User,
        Speaker::Model => OriginKind::Agent,
        Speaker::Client => OriginKind::Environment,
    };
    Some(Provenance { session: Some(chat.id), ..Provenance::by(source) })
}
