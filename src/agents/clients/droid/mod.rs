//! Factory's Droid: a JSONL file for each session, at `sessions/PROJECT/ID.jsonl`, that begins with a header.
//!
//! A subagent has a session of its own, whose header names the one that called it.

mod classify;
mod origin;
mod places;
mod setup;
mod shell_result;
mod thread;

use std::collections::HashSet;
use std::io;
use std::path::Path;

use self::thread::DroidThread;
use crate::agents::session::Actor;
use crate::agents::setup::HistoryReferences;
use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat, folders,
    recorded_path,
};
use crate::base::host::Host;
use crate::formats::{Json, jsonl};

pub static AGENT: Agent = Agent {
    launch: Some("droid"),
    format: Some(&Droid),
    provenance_at: origin::provenance_at,
    follow: origin::follow,
    shell: ClientShell {
        sets: &[
            "BUN_PTY_LIB",
            "DEBIAN_FRONTEND",
            "GCM_INTERACTIVE",
            "GIT_ASKPASS",
            "GIT_EDITOR",
            "GIT_SEQUENCE_EDITOR",
            "GIT_TERMINAL_PROMPT",
            "SSH_ASKPASS",
            "SUDO_ASKPASS",
        ],
        prefixes: &["DROID_", "FACTORY_"],
        presets: &[("FORCE_COLOR", "0"), ("NODE_USE_SYSTEM_CA", "1"), ("PYTHONUNBUFFERED", "1"), ("TERM", "dumb")],
        path_parts: &["/.factory/bin"],
        ..ClientShell::PLAIN
    },
    history_references: Some(&HistoryReferences::below(&[".factory", "factory_dir"], &["sessions", "history.json"])),
    setup: setup::setup,
    ..Agent::new("droid", "Droid", places::stores)
};

struct Droid;

impl TranscriptFormat for Droid {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        for root in places::roots(host) {
            let files = catalog.jsonl_files(&root.join("sessions"), 2);
            catalog.sessions.extend(files.iter().map(|(path, id)| StoredSession::file(path, id)));
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let id = in_header(path, "id")?;
        Ok(Vec::from_iter(id.map(|id| StoredSession::file(path, &id))))
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        if in_header(&stored.path, CALLER)?.is_some() {
            return Ok(None);
        }
        let folder = |line: Json| recorded_path::in_field(line.get("cwd"));
        SessionStart::of_jsonl(&stored.path, folder, |line| line.get("message").get("role").word() == "assistant")
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        SessionEnd::of_jsonl(&stored.path, |closing, line| {
            closing.ended = closing.ended.max(line.get("timestamp").time());
            let changes = blocks_of(line).flat_map(thread::changes);
            closing.places.extend(changes.map(|change| recorded_path::resolve(&change.path, None)));
        })
    }

    fn read(&self, host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        let mut thread = DroidThread::new(host.temp_dir());
        builder.read_jsonl(&stored.path, |builder, line| thread.add_line(builder, line, Actor::Agent))?;
        let mut known = HashSet::from([stored.id.clone()]);
        if thread.unnamed_subagents > 0 {
            let beside = stored.path.parent().map(folders::children).unwrap_or_default();
            thread.subagents.extend(
                beside.iter().filter_map(|path| Some(path.file_name()?.to_str()?.strip_suffix(".jsonl")?.to_owned())),
            );
        }
        while let Some(id) = thread.subagents.pop() {
            // Wherever the id comes from, it counts only if that session names its caller.
            let path = stored.path.with_file_name(format!("{id}.jsonl"));
            let is_called = in_header(&path, CALLER).ok().flatten().is_some_and(|caller| known.contains(&caller));
            if !is_called || !known.insert(id.clone()) {
                continue;
            }
            builder.begin_thread();
            match builder.read_jsonl(&path, |builder, line| thread.add_line(builder, line, Actor::Subagent)) {
                Ok(()) => builder.saw_subagent(&id),
                Err(error) => builder.warn_unread(&path, &error),
            }
        }
        Ok(())
    }
}

/// The field of a subagent's header that holds the id of the session that called it.
const CALLER: &str = "callingSessionId";

fn is_header(line: Json) -> bool {
    line.get("type").word() == "session_start"
}

fn in_header(path: &Path, field: &str) -> io::Result<Option<String>> {
    Ok(jsonl::find(path, |line| Some(line.get(field).string().filter(|_| is_header(line))))?.flatten())
}

fn blocks_of(line: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    line.get("message").get("content").items()
}
