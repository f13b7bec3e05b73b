//! The command-line agent's `chats/MD5/ID/store.db`: blobs that are named by their hashes. Messages are JSON, and
//! Protocol Buffers link them into a tree.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use md5::{Digest, Md5};

use super::classify::is_summary;
use super::{Storage, message, with_file, with_json};
use crate::agents::session::Actor;
use crate::agents::values::time_in;
use crate::agents::{SessionBuilder, SessionEnd, SessionStart, StoredSession, recorded_path, tagged, text_of};
use crate::base::path::as_clients_hash_it;
use crate::base::text::hex;
use crate::formats::Json;
use crate::formats::sqlite::{self, Database, RowSelection};

pub const FILE: &str = "store.db";
/// How many messages at either end are asked where the session worked.
const GLANCE: usize = 12;
const HASH_LENGTH: u8 = 32;
/// The tags of the fields that link to a message and to a subtree.
const LINK_TAGS: [u8; 2] = [0x0a, 0x12];

/// The command-line agent's store: one database for each chat.
pub struct ChatStore;

/// The metadata of a chat, from row "0" of the table `meta`.
struct ChatMeta {
    id: Option<String>,
    name: Option<String>,
    root: Option<String>,
    workspace: Option<String>,
    created: Option<Timestamp>,
    is_subagent: bool,
}

/// The session at `path`, which began in one of `known_folders` if its place says so.
pub fn stored(path: &Path, known_folders: &[PathBuf]) -> StoredSession {
    let noted = with_file(&path.with_file_name("meta.json"), |meta| recorded_path::in_field(meta.get("cwd")));
    let by_hash = || known_folders.iter().find(|folder| is_filed_under(path, folder)).cloned();
    let id = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    StoredSession { path: path.to_owned(), id, modified: sqlite::modified(path), folder: noted.or_else(by_hash) }
}

/// The session in a database that may have been copied out of its folder.
pub fn session_in(database: &Database) -> io::Result<Option<StoredSession>> {
    if !(database.has_table("blobs")? && database.has_table("meta")?) {
        return Ok(None);
    }
    let in_place = stored(database.path(), &[]);
    Ok(Some(StoredSession { id: ChatMeta::of(database)?.id.unwrap_or(in_place.id), ..in_place }))
}

impl Storage for ChatStore {
    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        let database = Database::open(&stored.path)?;
        let (meta, mut has_answer) = (ChatMeta::of(&database)?, false);
        glance(&database, "ASC", |message| has_answer |= !matches!(message.get("role").word(), "user" | "system"))?;
        if meta.is_subagent || !has_answer {
            return Ok(None);
        }
        Ok(Some(SessionStart { cwd: workspace(&database, stored, &meta)?, started: meta.created }))
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        let mut closing = SessionEnd { ended: last_update(&stored.path), places: Vec::new() };
        glance(&Database::open(&stored.path)?, "DESC", |message| {
            closing.ended = closing.ended.max(time_in(message.get("createdAt")));
            closing.places.extend(message::places(message, |call| call.places_worked_in()));
        })?;
        Ok(closing)
    }

    fn read(&self, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        let database = Database::open(&stored.path)?;
        let meta = ChatMeta::of(&database)?;
        builder.session.cwd = workspace(&database, stored, &meta)?;
        builder.begin_thread();
        builder.at(meta.created);
        builder.name_session(meta.name.clone());
        read_thread(&database, Actor::Agent, builder)?;
        builder.at(last_update(&stored.path).or(stored.modified.filter(|_| builder.session.ended == meta.created)));
        Ok(())
    }
}

/// Messages may have no times, so a subagent is read at the point where it reported back.
fn read_thread(database: &Database, actor: Actor, builder: &mut SessionBuilder) -> io::Result<()> {
    for id in message_order(database, builder)? {
        let subagent = with_json(&blob(database, &id)?.unwrap_or_default(), |message| {
            builder.session.damaged_lines += usize::from(!message.is_object());
            builder.at(time_in(message.get("createdAt")));
            message::read(builder, message, actor);
            subagent_store(database.path(), message)
        });
        let is_new = |path: &PathBuf| actor == Actor::Agent && !builder.session.transcripts.contains(path);
        if let Some(path) = subagent.filter(|path| is_new(path) && path.exists()) {
            builder.session.transcripts.push(path.clone());
            let cwd = builder.cwd.clone();
            if let Err(error) = Database::open(&path).and_then(|it| read_thread(&it, Actor::Subagent, builder)) {
                builder.warn_unread(&path, &error);
            }
            builder.cwd = cwd;
        }
    }
    Ok(())
}

/// The store of the subagent that reports back in `message`. Its id must not lead to any other folder.
fn subagent_store(store: &Path, message: Json) -> Option<PathBuf> {
    let id = message::outcome_of(message).get("success").get("agentId").string()?;
    let is_one_name = id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    Some(store.parent().filter(|_| is_one_name)?.with_file_name(id).join(FILE))
}

/// The tree leaves out what the user has undone. It also leaves out what was summarised, and then rows are the better
/// guide, as they are if it is broken.
fn message_order(database: &Database, builder: &mut SessionBuilder) -> io::Result<Vec<String>> {
    let (mut by_row, mut has_summary) = (Vec::new(), false);
    database.visit_rows(&RowSelection::new("blobs", "1 ORDER BY rowid", &[]), |_, row| {
        let (id, data) = (row.text("id").unwrap_or_default(), row.bytes("data").unwrap_or_default());
        builder.show_raw(data);
        if data.starts_with(b"{") {
            has_summary |= with_json(data, is_summary);
            by_row.push(id.to_owned());
        }
    })?;
    let Some(root) = ChatMeta::of(database)?.root.filter(|_| !has_summary) else { return Ok(by_row) };
    let messages: HashSet<_> = by_row.iter().collect();
    let (mut order, mut pending, mut walked) = (Vec::new(), vec![root], HashSet::new());
    while let Some(id) = pending.pop() {
        if messages.contains(&id) {
            order.push(id);
        } else if walked.insert(id.clone()) {
            let Some(node) = blob(database, &id)? else { return Ok(by_row) };
            pending.extend(links_in(&node).into_iter().rev());
        }
    }
    Ok(if order.is_empty() { by_row } else { order })
}

/// The hashes with which a node begins.
fn links_in(mut node: &[u8]) -> Vec<String> {
    let mut links = Vec::new();
    while let [tag, HASH_LENGTH, rest @ ..] = node
        && LINK_TAGS.contains(tag)
        && let Some((hash, rest)) = rest.split_at_checked(HASH_LENGTH.into())
    {
        links.push(hex(hash));
        node = rest;
    }
    links
}

fn blob(database: &Database, id: &str) -> io::Result<Option<Vec<u8>>> {
    let rows = database.query("SELECT data FROM blobs WHERE id = ?1", &[id])?;
    Ok(rows.first().and_then(|row| row.bytes("data")).map(<[u8]>::to_vec))
}

/// Visits the first or the last few messages.
fn glance(database: &Database, direction: &str, mut visit: impl FnMut(Json)) -> io::Result<()> {
    // 7B is `{`, with which a message begins and a node of the tree does not.
    let messages = "SELECT data FROM blobs WHERE hex(substr(data, 1, 1)) = '7B'";
    for row in database.query(&format!("{messages} ORDER BY rowid {direction} LIMIT {GLANCE}"), &[])? {
        with_json(row.bytes("data").unwrap_or_default(), &mut visit);
    }
    Ok(())
}

fn workspace(database: &Database, stored: &StoredSession, meta: &ChatMeta) -> io::Result<Option<PathBuf>> {
    let mut folder = stored.folder.clone().or_else(|| Some(recorded_path::resolve(meta.workspace.as_ref()?, None)));
    if folder.is_none() {
        glance(database, "ASC", |message| folder = folder.take().or_else(|| workspace_in(message, &stored.path)))?;
    }
    Ok(folder)
}

fn workspace_in(message: Json, store: &Path) -> Option<PathBuf> {
    let text = text_of(message::content_of(message));
    let told = tagged(&text, "user_info").and_then(|info| info.split_once("Workspace Path: ")?.1.lines().next());
    told.map(|folder| recorded_path::resolve(folder.trim(), None)).or_else(|| {
        let places = message::places(message, |call| call.places_named());
        places.iter().flat_map(|place| place.ancestors()).find(|it| is_filed_under(store, it)).map(Path::to_owned)
    })
}

fn is_filed_under(store: &Path, workspace: &Path) -> bool {
    let Some(bucket) = store.ancestors().nth(2) else { return false };
    as_clients_hash_it(workspace).iter().any(|spelling| bucket.ends_with(hex(&Md5::digest(spelling))))
}

fn last_update(store: &Path) -> Option<Timestamp> {
    with_file(&store.with_file_name("meta.json"), |meta| time_in(meta.get("updatedAtMs")))
}

impl ChatMeta {
    fn of(database: &Database) -> io::Result<Self> {
        // The table has one row, which a damaged index must not hide.
        let query = "SELECT coalesce(unhex(value), value) AS value FROM meta NOT INDEXED WHERE key = '0'";
        let rows = if database.has_table("meta")? { database.query(query, &[])? } else { Vec::new() };
        Ok(with_json(rows.first().and_then(|row| row.bytes("value")).unwrap_or_default(), |meta| Self {
            id: meta.get("agentId").string(),
            name: meta.get("name").string().filter(|name| name != "New Agent"),
            root: meta.get("latestRootBlobId").string(),
            workspace: meta.get("workspacePath").string(),
            created: time_in(meta.get("createdAt")),
            is_subagent: meta.get("subagentInfo").exists(),
        }))
    }
}
