//! A header and messages that hold their calls and results: as one JSON document, or as JSONL in which a message is
//! written again on each change.
//!
//! Rewinds and removals drop no events. They change what the model sees, and not what was done.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::classify::{is_reply, message_author};
use super::{CallResponse, add_call, add_prompt, file_in, folder_above, folder_in, place_of, prose};
use crate::agents::builder::EventHandle;
use crate::agents::session::{Action, Actor};
use crate::agents::{
    Catalog, HistoryKind, SessionBuilder, SessionEnd, SessionStart, StoredSession, catalog, recorded_path,
};
use crate::base::encoding;
use crate::base::host::system::IS_WINDOWS;
use crate::base::path::{PathExt, as_clients_hash_it, respelled};
use crate::base::text::hex;
use crate::formats::{Json, Parsed, document, file, head, jsonl};

const HEADER_BYTES: u64 = 4 << 10;

/// A conversation file whose header has been read.
pub struct Conversation<'a> {
    path: &'a Path,
    pub id: String,
    /// SHA-256 of the project's folder, which the file does not name.
    project_hash: String,
    is_subagent: bool,
    is_document: bool,
}

impl<'a> Conversation<'a> {
    /// `None` unless the file begins with a header.
    pub fn at(path: &'a Path) -> io::Result<Option<Self>> {
        let head = head::read(path, HEADER_BYTES)?;
        let head = encoding::decode(&head);
        let field = |key: &str| {
            let value = head.split_once(&format!("\"{key}\""))?.1.trim_start().strip_prefix(':')?;
            Parsed::prefix(value)?.0.root().string()
        };
        Ok(field("sessionId").zip(field("projectHash")).map(|(id, project_hash)| Self {
            path,
            id,
            project_hash,
            is_subagent: field("kind").is_some_and(|kind| kind == "subagent"),
            is_document: head.lines().next().is_some_and(|line| line.trim() == "{"),
        }))
    }

    /// For a file that is known to be one.
    pub fn open(path: &'a Path) -> io::Result<Self> {
        Self::at(path)?.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it does not begin with a header"))
    }

    /// The type of the first reply, which tells the clients apart.
    pub fn speaker(&self) -> io::Result<Option<String>> {
        self.find(|record| messages_in(record).find(|&it| is_reply(it))?.get("type").string())
    }

    pub fn began_in(&self, folder: &Path) -> bool {
        as_clients_hash_it(folder).iter().any(|spelling| hex(&Sha256::digest(spelling)) == self.project_hash)
    }

    pub fn opening(&self) -> io::Result<Option<SessionStart>> {
        let (mut opening, mut has_work) = (SessionStart { cwd: self.noted_folder(), started: None }, false);
        self.find(|record| {
            opening.started = opening.started.or(record.get("startTime").time());
            has_work |= messages_in(record).any(is_reply);
            opening.cwd = opening.cwd.take().or_else(|| calls_in(record).find_map(|call| self.folder_shown_by(call)));
            (has_work && opening.cwd.is_some()).then_some(())
        })?;
        Ok((has_work && !self.is_subagent).then_some(opening))
    }

    pub fn closing(&self) -> io::Result<SessionEnd> {
        let cwd = self.noted_folder();
        let note = |closing: &mut SessionEnd, record: Json| {
            let times = messages_in(record).chain(calls_in(record)).filter_map(|it| it.get("timestamp").time());
            closing.ended = closing.ended.max(times.max());
            let places = calls_in(record).filter_map(place_of);
            closing.places.extend(places.map(|place| recorded_path::resolve(&place, cwd.as_deref())));
        };
        if !self.is_document {
            return SessionEnd::of_jsonl(self.path, note);
        }
        let mut closing = SessionEnd::default();
        document::visit(self.path, |document| note(&mut closing, document))?;
        Ok(closing)
    }

    /// Reads it and its subagents. `here` is a guess at a folder in the project.
    pub fn read(&self, builder: &mut SessionBuilder, here: &Path) -> io::Result<()> {
        let guessed = || here.ancestors().find(|folder| self.began_in(folder)).map(Path::to_owned);
        builder.session.cwd = self.opening()?.and_then(|opening| opening.cwd).or_else(guessed);
        self.read_thread(builder, Actor::Agent)?;
        let mut catalog = Catalog::default();
        let own_folder = Path::new(&self.id).file_name().map(|name| self.path.with_file_name(name));
        for (path, _) in own_folder.map(|folder| catalog.jsonl_files(&folder, 3)).unwrap_or_default() {
            if let Err(error) = Conversation::open(&path).and_then(|it| it.read_thread(builder, Actor::Subagent)) {
                builder.warn_unread(&path, &error);
            }
        }
        builder.session.warnings.append(&mut catalog.warnings);
        Ok(())
    }

    fn read_thread(&self, builder: &mut SessionBuilder, actor: Actor) -> io::Result<()> {
        let temp = folder_above(self.path, "chats").and_then(|chats| Some(chats.parent()?.parent()?.to_owned()));
        let temp = temp.filter(|folder| folder.ends_with("tmp"));
        let mut thread =
            ConversationReader { actor, temp, messages: HashMap::new(), calls: HashMap::new(), starts: HashMap::new() };
        builder.begin_thread();
        if !self.is_document {
            return builder.read_jsonl(self.path, |builder, record| thread.record(builder, record));
        }
        builder.read_json(self.path, |builder, document| {
            builder.name_session(summary_in(document.root).filter(|_| actor == Actor::Agent));
            for message in messages_in(document.root) {
                builder.cite(document, message);
                thread.record(builder, message);
            }
        })
    }

    fn find<T>(&self, pick: impl FnMut(Json) -> Option<T>) -> io::Result<Option<T>> {
        if self.is_document { document::visit(self.path, pick) } else { jsonl::find(self.path, pick) }
    }

    /// Newer releases note the project's folder beside its chats.
    fn noted_folder(&self) -> Option<PathBuf> {
        let note = file::read_small(&folder_above(self.path, "chats")?.with_file_name(".project_root")).ok()?;
        let folder = recorded_path::resolve(std::str::from_utf8(&note).ok()?.trim(), None);
        // On Windows the note is in lower case, and the disk has the folder's own spelling.
        let real = IS_WINDOWS.then(|| folder.real().ok()).flatten();
        Some(real.and_then(|real| respelled(&folder, &real)).unwrap_or(folder))
    }

    fn folder_shown_by(&self, call: Json) -> Option<PathBuf> {
        let args = call.get("args");
        let named = call.get("resultDisplay").get("filePath").string().or_else(|| file_in(args).or(folder_in(args)))?;
        recorded_path::resolve(&named, None).ancestors().find(|folder| self.began_in(folder)).map(Path::to_owned)
    }
}

pub fn session_of(path: &Path, holds: HistoryKind) -> Option<String> {
    if holds != HistoryKind::Transcript {
        return None;
    }
    Some(Conversation::at(path).ok()??.id)
}

/// Adds the conversations in `temp`, which has a folder for each project.
pub fn discover(temp: &Path, catalog: &mut Catalog) {
    for chats in catalog.entries(temp).into_iter().map(|project| project.join("chats")).filter(|it| it.is_dir()) {
        for path in catalog.entries(&chats).into_iter().filter(|path| is_current(path)) {
            // One without a header is listed too, so that reading it ends in a warning.
            let name = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            catalog
                .sessions
                .push(StoredSession::file(&path, &session_of(&path, HistoryKind::Transcript).unwrap_or_else(name)));
        }
    }
}

/// A document that is resumed goes on as JSONL, and stays behind.
fn is_current(path: &Path) -> bool {
    let has_content = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
    let is_document = path.extension().is_some_and(|it| it == "json") && !path.with_extension("jsonl").exists();
    has_content && (is_document || catalog::jsonl_stem(path).is_some())
}

/// The one line in which the client has summed the conversation up. Its model sometimes answers with more.
fn summary_in(record: Json) -> Option<String> {
    record.get("$set").or(record).get("summary").string().filter(|summary| !summary.trim().contains('\n'))
}

/// The messages of a document, those of a line that restates them all, or else the line itself.
pub(super) fn messages_in(record: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let listed = record.get("$set").or(record).get("messages").items();
    listed.chain(Some(record).filter(|it| it.get("id").exists() && it.get("type").exists()))
}

pub(super) fn calls_in(record: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    messages_in(record).flat_map(|message| message.get("toolCalls").items())
}

pub(super) fn response_to(call: Json) -> Json {
    let result = call.get("result");
    let mut parts = result.items().chain([result]).map(|part| part.get("functionResponse").get("response"));
    parts.find(|response| response.exists()).unwrap_or_default()
}

struct ConversationReader {
    actor: Actor,
    temp: Option<PathBuf>,
    /// The messages met so far, with the event that holds a reply's text.
    messages: HashMap<String, Option<EventHandle>>,
    /// The message that each call was last met in. Some services use a call's id again.
    calls: HashMap<String, String>,
    /// Where the events of each message begin.
    starts: HashMap<String, usize>,
}

impl ConversationReader {
    fn record(&mut self, builder: &mut SessionBuilder, record: Json) {
        if let Some(start) = record.get("startTime").time() {
            builder.at(Some(start));
        }
        if self.actor == Actor::Agent {
            builder.name_session(summary_in(record));
        }
        if let Some(&start) = record.get("$rewindTo").text().and_then(|id| self.starts.get(&*id)) {
            builder.rewind_to(start);
        }
        for message in messages_in(record) {
            self.starts.entry(message.get("id").word().to_owned()).or_insert(builder.position());
            builder.at(message.get("timestamp").time());
            if is_reply(message) {
                self.reply(builder, message, record.get("$set").exists());
            } else if self.messages.insert(message.get("id").word().to_owned(), None).is_none() {
                add_prompt(builder, message_author(message).actor(self.actor), message.get("content"));
                for result in message.get("content").items().map(|part| part.get("functionResponse")) {
                    let outcome =
                        CallResponse { response: result.get("response"), status: "", display: Json::default() };
                    outcome.record(builder, result.get("id").word(), self.temp.as_deref());
                }
            }
        }
    }

    fn reply(&mut self, builder: &mut SessionBuilder, message: Json, is_restated: bool) {
        let (id, text) = (message.get("id").word(), prose(message.get("content")));
        let said = self.messages.entry(id.to_owned()).or_default();
        match said.and_then(|handle| builder.event(handle)) {
            Some(event) if !text.is_empty() => event.action = Action::Message(text),
            Some(_) => {}
            None => *said = builder.message(self.actor, text),
        }
        for call in message.get("toolCalls").items() {
            let call_id = call.get("id").word();
            let met_in = self.calls.insert(call_id.to_owned(), id.to_owned());
            if met_in.is_none_or(|other| other != id && !is_restated) {
                add_call(builder, self.actor, call);
            }
            builder.at(call.get("timestamp").or(message.get("timestamp")).time());
            let (status, display) = (call.get("status").word(), call.get("resultDisplay"));
            CallResponse { response: response_to(call), status, display }.record(
                builder,
                call_id,
                self.temp.as_deref(),
            );
        }
    }
}
