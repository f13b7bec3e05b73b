//! What belongs to a session of Claude Code's, where paths do not tell.

use std::io;

use crate::agents::ownership::{FileRelation, Ownership, SessionIndex};
use crate::agents::{HistoryFile, HistoryKind};
use crate::formats::jsonl;

pub static OWNERSHIP: Ownership = Ownership {
    relations,
    index: Some(SessionIndex { file_name: "sessions-index.json", list: Some("entries"), id: "sessionId" }),
    ..Ownership::BY_PATH
};

fn relations(file: &HistoryFile) -> io::Result<Vec<FileRelation>> {
    match file.holds {
        HistoryKind::Transcript if file.session.is_none() => Ok(Vec::from_iter(jsonl::find(&file.path, |record| {
            record.get("sessionId").string().map(FileRelation::PartOf)
        })?)),
        HistoryKind::PromptHistory => pastes(file),
        _ => Ok(Vec::new()),
    }
}

/// A paste is named after its content, so several sessions may use one.
fn pastes(prompts: &HistoryFile) -> io::Result<Vec<FileRelation>> {
    let mut relations = Vec::new();
    jsonl::find(&prompts.path, |prompt| {
        let session = prompt.get("sessionId").word();
        let hashes = prompt.get("pastedContents").fields().filter_map(|(_, paste)| paste.get("contentHash").string());
        relations
            .extend(hashes.map(|hash| FileRelation::Uses { session: session.to_owned(), name: format!("{hash}.txt") }));
        None::<()>
    })?;
    Ok(relations)
}
