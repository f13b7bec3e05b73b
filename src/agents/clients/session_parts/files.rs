//! Sessions as files under `storage`: `session/PROJECT/ID.json`, `message/ID/MESSAGE.json` and `part/MESSAGE/PART.json`.

use std::io;
use std::path::{Path, PathBuf};

use super::PartFormat;
use super::parts::PartReader;
use crate::agents::session::Actor;
use crate::agents::{Catalog, SessionBuilder, SessionEnd, SessionStart, StoredSession, recorded_path};
use crate::formats::{Json, document};

pub fn sessions(data: &Path, catalog: &mut Catalog) -> Vec<StoredSession> {
    let files = documents(&data.join("storage/session"), 2, catalog);
    files.iter().map(|(path, id)| StoredSession::file(path, id)).collect()
}

/// Knows an export too, which begins with the same record.
pub fn session_in(format: &PartFormat, path: &Path) -> io::Result<Vec<StoredSession>> {
    document::peek(path, |root| {
        let info = root.get("info").or(root);
        let is_session = info.get("projectID").exists() && info.get("directory").exists();
        let id = info.get("id").string().filter(|_| is_session && format.has_release(info.get("version").word()));
        Vec::from_iter(id.map(|id| StoredSession::file(path, &id)))
    })
}

pub fn opening(stored: &StoredSession) -> io::Result<Option<SessionStart>> {
    let has_messages = storage_of(stored).join("message").join(&stored.id).is_dir();
    document::peek(&stored.path, |info| (has_messages && !info.get("parentID").exists()).then(|| start_in(info)))
}

pub fn start_in(info: Json) -> SessionStart {
    let started = info.get("time").get("created").epoch_milliseconds();
    SessionStart { cwd: recorded_path::in_field(info.get("directory")), started }
}

/// Fits an export too.
pub fn closing(stored: &StoredSession) -> io::Result<SessionEnd> {
    let ended =
        document::peek(&stored.path, |root| root.get("info").or(root).get("time").get("updated").epoch_milliseconds())?;
    Ok(SessionEnd { ended, places: Vec::new() })
}

pub fn read(format: &PartFormat, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
    let mut catalog = Catalog::default();
    read_thread(format, stored, Actor::Agent, builder, &mut catalog)?;
    for subagent in descendants(stored, &mut catalog) {
        builder.begin_thread();
        if let Err(error) = read_thread(format, &subagent, Actor::Subagent, builder, &mut catalog) {
            builder.warn_unread(&subagent.path, &error);
        }
    }
    builder.session.warnings.append(&mut catalog.warnings);
    Ok(())
}

fn read_thread(
    format: &PartFormat,
    stored: &StoredSession,
    agent: Actor,
    builder: &mut SessionBuilder,
    catalog: &mut Catalog,
) -> io::Result<()> {
    let storage = storage_of(stored);
    let mut thread = PartReader::new(format, agent, storage.parent().unwrap_or(storage));
    builder.read_json(&stored.path, |builder, info| thread.begin(builder, info.root))?;
    let mut messages = Vec::new();
    for (path, id) in documents(&storage.join("message").join(&stored.id), 1, catalog) {
        let time = builder.read_json(&path, |_, message| {
            thread.note_message(&id, message.root);
            message.root.get("time").get("created").epoch_milliseconds()
        });
        messages.push((time.inspect_err(|error| builder.warn_unread(&path, error)).ok().flatten(), id));
    }
    messages.sort();
    for (time, id) in messages {
        for (path, _) in documents(&storage.join("part").join(&id), 1, catalog) {
            let read = builder.read_json(&path, |builder, part| thread.add_part(builder, &id, part.root, time));
            if let Err(error) = read {
                builder.warn_unread(&path, &error);
            }
        }
    }
    thread.finish(builder);
    Ok(())
}

fn descendants(stored: &StoredSession, catalog: &mut Catalog) -> Vec<StoredSession> {
    let siblings = stored.path.parent().map(|project| documents(project, 1, catalog)).unwrap_or_default();
    let with_parent = |(path, id): (PathBuf, String)| {
        Some((document::peek(&path, |info| info.get("parentID").string()).ok()??, StoredSession::file(&path, &id)))
    };
    let mut children: Vec<_> =
        siblings.into_iter().filter(|(_, id)| *id != stored.id).filter_map(with_parent).collect();
    let (mut parents, mut found) = (vec![stored.id.clone()], Vec::new());
    while let Some(id) = parents.pop() {
        for (_, child) in children.extract_if(.., |(parent, _)| *parent == id) {
            parents.push(child.id.clone());
            found.push(child);
        }
    }
    found
}

fn storage_of(stored: &StoredSession) -> &Path {
    stored.path.ancestors().nth(3).unwrap_or(&stored.path)
}

/// The JSON files down to `depth` levels below `folder`, each with the id that is its name.
fn documents(folder: &Path, depth: usize, catalog: &mut Catalog) -> Vec<(PathBuf, String)> {
    let with_id = |path: PathBuf| {
        let id = path.file_name()?.to_str()?.strip_suffix(".json")?.to_owned();
        Some((path, id))
    };
    catalog.files(folder, depth).into_iter().filter_map(with_id).collect()
}
