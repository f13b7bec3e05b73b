//! `projects/SLUG/agent-transcripts`: what was said and called, with no results and no times.

use std::io;
use std::path::{Path, PathBuf};

use super::{Storage, children, message, plain_text, with_file};
use crate::agents::session::Actor;
use crate::agents::{SessionBuilder, SessionEnd, SessionStart, StoredSession, folders, recorded_path};
use crate::formats::{Json, document, file, head, jsonl};

const FOLDER: &str = "agent-transcripts";
/// Bounds the search of the disk for the folder that a slug stands for.
const MAX_PROJECT_DEPTH: usize = 24;

/// The store of transcript files, which hold no results and no times.
pub struct TranscriptStore;

/// The transcripts of one project, which worked in `folder`. Those in JSONL come first.
pub fn list(project: &Path, folder: Option<&Path>, warnings: &mut Vec<String>) -> Vec<StoredSession> {
    let entries = children(&project.join(FOLDER), warnings).into_iter();
    let mut paths: Vec<_> =
        entries.flat_map(|it| if it.is_dir() { children(&it, warnings) } else { vec![it] }).collect();
    paths.retain(|path| is_named_like_transcript(path));
    paths.sort_by_key(|path| is_named_like_text(path));
    paths.iter().map(|path| StoredSession { folder: folder.map(Path::to_owned), ..stored(path) }).collect()
}

pub fn session_in(path: &Path, head: &[u8]) -> io::Result<Option<StoredSession>> {
    let is_message = |record: Json| {
        let (role, kind) = (record.get("role").word(), record.get("type").word());
        let fits =
            matches!(role, "user" | "assistant") && kind.is_empty() && record.get("message").get("content").exists();
        (!matches!(kind, "turn_ended" | "metadata")).then_some(fits)
    };
    let fits = plain_text::begins(head) || jsonl::find(path, is_message)? == Some(true);
    Ok(fits.then(|| StoredSession { folder: project_of(path).and_then(|it| workspace(it, &[])), ..stored(path) }))
}

/// The folder that a project's slug stands for. Slugs lose all punctuation, so it has to be recognised.
pub fn workspace(project: &Path, known_folders: &[PathBuf]) -> Option<PathBuf> {
    let trusted =
        with_file(&project.join(".workspace-trusted"), |note| recorded_path::in_field(note.get("workspacePath")));
    let wanted = slug(project.file_name()?.as_ref());
    trusted
        .or_else(|| known_folders.iter().find(|folder| slug(folder) == wanted).cloned())
        .or_else(|| search(project.ancestors().last().filter(|root| root.has_root())?, &wanted, MAX_PROJECT_DEPTH))
}

impl Storage for TranscriptStore {
    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        let wanted = project_of(&stored.path).and_then(Path::file_name).map(|name| slug(name.as_ref()));
        let (mut cwd, mut has_answer) = (stored.folder.clone(), false);
        find(&stored.path, |message| {
            has_answer |= message.get("role").word() == "assistant";
            cwd = cwd.take().or_else(|| {
                let places = message::places(message, |call| call.places_named());
                places.iter().flat_map(|it| it.ancestors()).find(|it| Some(slug(it)) == wanted).map(Path::to_owned)
            });
            (has_answer && cwd.is_some()).then_some(())
        })?;
        Ok(has_answer.then_some(SessionStart { cwd, started: None }))
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        let mut closing = SessionEnd::default();
        find(&stored.path, |message| {
            closing.places.extend(message::places(message, |call| call.places_worked_in()));
            None
        })?;
        Ok(closing)
    }

    fn read(&self, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        builder.session.cwd = self.opening(stored)?.and_then(|opening| opening.cwd);
        builder.begin_thread();
        let mut subagents = children(&stored.path.with_file_name("subagents"), &mut builder.session.warnings);
        subagents.retain(|path| is_named_like_transcript(path));
        subagents.sort_by_cached_key(|path| file::modified(path));
        // Nothing ties a subagent to the call that started it, so they are paired in order.
        let mut subagents = subagents.iter();
        visit(&stored.path, builder, |builder, message| {
            read_message(builder, message, Actor::Agent);
            if let Some(part) = message::reasoning_in(message) {
                builder.note_mixed_reasoning(part);
            }
            message::visit_calls(message, |_, call| {
                if call.starts_subagent()
                    && let Some(path) = subagents.next()
                {
                    read_subagent(path, builder);
                }
            });
        })?;
        subagents.for_each(|path| read_subagent(path, builder));
        Ok(())
    }
}

fn read_subagent(path: &Path, builder: &mut SessionBuilder) {
    if let Err(error) = visit(path, builder, |builder, message| read_message(builder, message, Actor::Subagent)) {
        builder.warn_unread(path, &error);
    }
}

fn read_message(builder: &mut SessionBuilder, message: Json, actor: Actor) {
    for handle in message::read(builder, message, actor) {
        if let Some(command) = builder.command_mut(handle) {
            command.store_keeps_results = false;
        }
    }
}

fn visit(
    path: &Path,
    builder: &mut SessionBuilder,
    mut visit: impl FnMut(&mut SessionBuilder, Json),
) -> io::Result<()> {
    if !holds_plain_text(path)? {
        return builder.read_jsonl(path, visit);
    }
    let text = builder.read_text(path)?;
    plain_text::visit(&text, |line, message| {
        builder.cite_line(line);
        visit(builder, message);
    });
    Ok(())
}

/// Visits messages until `pick` gives something.
fn find(path: &Path, mut pick: impl FnMut(Json) -> Option<()>) -> io::Result<Option<()>> {
    if !holds_plain_text(path)? {
        return jsonl::find(path, pick);
    }
    let mut found = None;
    plain_text::visit(&document::read(path)?, |_, message| found = found.or_else(|| pick(message)));
    Ok(found)
}

/// By content, since a copy may have any name.
fn holds_plain_text(path: &Path) -> io::Result<bool> {
    Ok(plain_text::begins(&head::read(path, plain_text::HEAD_BYTES)?))
}

fn stored(path: &Path) -> StoredSession {
    StoredSession::file(path, &path.file_stem().unwrap_or_default().to_string_lossy())
}

fn is_named_like_transcript(path: &Path) -> bool {
    is_named_like_text(path) || path.extension().is_some_and(|extension| extension == "jsonl")
}

fn is_named_like_text(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "txt")
}

fn project_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.ends_with(FOLDER))?.parent()
}

fn slug(path: &Path) -> String {
    let path = path.to_string_lossy().to_lowercase();
    path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// Looks only into folders whose slug begins the one that is wanted.
fn search(folder: &Path, wanted: &str, depth: usize) -> Option<PathBuf> {
    let reached = slug(folder);
    folders::children(folder).into_iter().find_map(|child| {
        let own = slug(&child);
        match wanted.strip_prefix(&own).filter(|_| own != reached && child.is_dir())? {
            "" => Some(child),
            rest if rest.starts_with('-') => search(&child, wanted, depth.checked_sub(1)?),
            _ => None,
        }
    })
}
