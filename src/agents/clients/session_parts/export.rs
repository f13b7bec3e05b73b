//! A session as the `export` command prints it: its own record as `info`, and `messages`, each with `info` and `parts`.
//! Its subagents' sessions are not in it.

use std::io;
use std::path::Path;

use super::parts::PartReader;
use super::{PartFormat, files};
use crate::agents::session::Actor;
use crate::agents::{SessionBuilder, SessionStart, StoredSession};
use crate::formats::document;

pub fn is_export(path: &Path) -> io::Result<bool> {
    document::peek(path, |root| root.get("info").is_object())
}

pub fn opening(stored: &StoredSession) -> io::Result<SessionStart> {
    document::peek(&stored.path, |root| files::start_in(root.get("info")))
}

pub fn read(format: &PartFormat, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
    let mut thread = PartReader::new(format, Actor::Agent, stored.path.parent().unwrap_or(Path::new("")));
    builder.read_json(&stored.path, |builder, export| {
        thread.begin(builder, export.root.get("info"));
        for message in export.root.get("messages").items() {
            let info = message.get("info");
            let (id, created) = (info.get("id").word(), info.get("time").get("created").epoch_milliseconds());
            thread.note_message(id, info);
            for part in message.get("parts").items() {
                builder.cite(export, part);
                thread.add_part(builder, id, part, created);
            }
        }
    })?;
    thread.finish(builder);
    Ok(())
}
