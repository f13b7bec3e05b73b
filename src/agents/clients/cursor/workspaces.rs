//! Which project each of the editor's conversations belongs to. Three generations of the editor list that in three
//! places, and an upgrade does not carry all of it over.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{children, with_file, with_json};
use crate::agents::recorded_path;
use crate::agents::values::{time_in, time_in_column};
use crate::base::error::Error;
use crate::formats::Json;
use crate::formats::sqlite::Database;

/// The folder and last change of one of the editor's conversations.
#[derive(Default)]
pub struct ConversationHeader {
    pub folder: Option<PathBuf>,
    pub modified: Option<Timestamp>,
}

/// The headers of all conversations, by id. The first source to name a folder is believed.
#[derive(Default)]
pub struct ConversationHeaders(HashMap<String, ConversationHeader>);

impl ConversationHeaders {
    pub fn read(global: &Database, warnings: &mut Vec<String>) -> io::Result<Self> {
        // A profile's database lies two folders deeper than the default one.
        let mut candidates = global.path().ancestors().skip(1).take(4).map(|folder| folder.join("workspaceStorage"));
        let parent = candidates.find(|it| it.is_dir());
        let storages = parent.map(|it| children(&it, warnings)).unwrap_or_default();
        let folders: Vec<_> = storages.into_iter().filter_map(|it| Some((folder_of(&it)?, it))).collect();
        let by_id = |id: &str| folders.iter().find(|(_, storage)| storage.ends_with(id)).map(|(it, _)| it.clone());

        let mut headers = Self::default();
        if global.has_table("composerHeaders")? {
            for row in global.query("SELECT * FROM composerHeaders", &[])? {
                let listed = row.text("workspaceId").filter(|id| !id.is_empty()).and_then(by_id);
                let folder = listed.or_else(|| with_json(row.bytes("value")?, named_in));
                let modified = time_in_column(&row, "lastUpdatedAt").max(time_in_column(&row, "checkpointAt"));
                headers.note(row.text("composerId").unwrap_or_default(), folder, modified);
            }
        }
        with_item(global, "composer.composerHeaders", |list| {
            for header in list.get("allComposers").items() {
                let folder = named_in(header).or_else(|| by_id(&header.get("workspaceIdentifier").get("id").string()?));
                headers.note(header.get("composerId").word(), folder, last_update(header));
            }
        })?;
        for (folder, storage) in &folders {
            let path = storage.join("state.vscdb");
            if path.metadata().is_ok_and(|it| it.len() > 0)
                && let Err(error) = headers.note_workspace(&path, folder)
            {
                warnings.push(Error::io("read", &path, &error).cause);
            }
        }
        Ok(headers)
    }

    pub fn take(&mut self, id: &str) -> ConversationHeader {
        self.0.remove(id).unwrap_or_default()
    }

    fn note_workspace(&mut self, path: &Path, folder: &Path) -> io::Result<()> {
        with_item(&Database::open(path)?, "composer.composerData", |list| {
            for header in list.get("allComposers").items() {
                self.note(header.get("composerId").word(), Some(folder.to_owned()), last_update(header));
            }
            for id in list.get("selectedComposerIds").items().chain(list.get("lastFocusedComposerIds").items()) {
                self.note(id.word(), Some(folder.to_owned()), None);
            }
        })
    }

    fn note(&mut self, id: &str, folder: Option<PathBuf>, modified: Option<Timestamp>) {
        let header = self.0.entry(id.to_owned()).or_default();
        header.folder = header.folder.take().or(folder);
        header.modified = header.modified.max(modified);
    }
}

/// The folder that a conversation or its header names. One on another machine keeps its URI, so as to match none here.
pub fn named_in(header: Json) -> Option<PathBuf> {
    let uri = header.get("workspaceIdentifier").get("uri");
    let is_local = matches!(uri.get("scheme").word(), "" | "file");
    let folder = if is_local { uri.get("fsPath").or(uri.get("path")).or(uri) } else { uri.get("external") };
    recorded_path::in_field(folder)
}

pub fn last_change(conversation: Json) -> Option<Timestamp> {
    last_update(conversation).or_else(|| time_in(conversation.get("createdAt")))
}

fn last_update(header: Json) -> Option<Timestamp> {
    time_in(header.get("lastUpdatedAt")).max(time_in(header.get("conversationCheckpointLastUpdatedAt")))
}

/// `None` for a window with no folder or with several, whose conversations are placed by what they did.
fn folder_of(storage: &Path) -> Option<PathBuf> {
    with_file(&storage.join("workspace.json"), |workspace| recorded_path::in_field(workspace.get("folder")))
}

fn with_item(database: &Database, key: &str, look: impl FnOnce(Json)) -> io::Result<()> {
    let row = database.find("ItemTable", "key", key)?.unwrap_or_default();
    with_json(row.bytes("value").unwrap_or_default(), look);
    Ok(())
}
