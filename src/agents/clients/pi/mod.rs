//! pi: a JSONL file for each session, at `sessions/--PROJECT--/TIME_ID.jsonl`, that begins with a header.
//!
//! Its records form a tree. All branches are read, in the order written, since what was done on them stays done.
//! The turns of those that the user left are marked as rewound.

mod classify;
mod origin;
mod places;
mod setup;
mod thread;

use std::io;
use std::path::Path;

use crate::agents::builder::TurnTree;
use crate::agents::existing_files::ExistingFiles;
use crate::agents::setup::HistoryReferences;
use crate::agents::{
    Agent, Catalog, ClientShell, Ownership, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat,
    recorded_path, text_of,
};
use crate::base::host::Host;
use crate::formats::{Json, jsonl};

pub static AGENT: Agent = Agent {
    launch: Some("pi"),
    format: Some(&Pi),
    session_variables: &["PI_SESSION_ID"],
    provenance_at: origin::provenance_at,
    follow: origin::follow,
    ownership: Some(&Ownership::BY_PATH),
    shell: ClientShell {
        sets: &[
            "AI_AGENT",
            "PI_CODING_AGENT",
            "PI_MODEL",
            "PI_PROVIDER",
            "PI_REASONING_LEVEL",
            "PI_SESSION_FILE",
            "PI_SESSION_ID",
            "PI_SKIP_VERSION_CHECK",
        ],
        path_parts: &["/.pi/agent/bin"],
        ..ClientShell::PLAIN
    },
    history_references: Some(&HistoryReferences::named(&[
        r"(\.pi\W{1,6}agent|pi_coding_agent_dir)\W{1,6}sessions",
        r"pi_coding_agent_session_dir",
    ])),
    setup: setup::setup,
    ..Agent::new("pi", "pi", places::stores)
};

struct Pi;

impl TranscriptFormat for Pi {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        for folder in places::session_folders(host) {
            for (path, name) in catalog.jsonl_files(&folder, 2) {
                catalog.sessions.extend(name.split_once('_').map(|(_, id)| StoredSession::file(&path, id)));
            }
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let id = jsonl::find(path, |line| line.get("id").string().filter(|_| is_header(line)))?;
        Ok(Vec::from_iter(id.map(|id| StoredSession::file(path, &id))))
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        let mut opening = SessionStart::default();
        let work = jsonl::find(&stored.path, |line| {
            if is_header(line) {
                opening.cwd = recorded_path::in_field(line.get("cwd"));
                opening.started = line.get("timestamp").time();
            }
            (!matches!(line.get("message").get("role").word(), "" | "system" | "user")).then_some(())
        })?;
        Ok(work.map(|()| opening))
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        let cwd = self.opening(stored)?.and_then(|opening| opening.cwd);
        SessionEnd::of_jsonl(&stored.path, |closing, line| {
            closing.ended = closing.ended.max(line.get("timestamp").time());
            let blocks = line.get("message").get("content").items();
            let writes = blocks.filter(|block| matches!(block.get("name").word(), "write" | "edit"));
            let files = writes.filter_map(|call| file_in(call.get("arguments")));
            closing.places.extend(files.map(|file| recorded_path::resolve(&file, cwd.as_deref())));
        })
    }

    fn read(&self, host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        let temp = host.temp_dir();
        let (mut turns, mut existing_files) = (TurnTree::default(), ExistingFiles::default());
        builder.read_jsonl(&stored.path, |builder, line| {
            let start = builder.position();
            thread::add_line(builder, line, &temp, &mut existing_files);
            turns.add(builder, line.get("id").word(), line.get("parentId").word(), start);
        })
    }
}

fn is_header(line: Json) -> bool {
    line.get("type").word() == "session" && line.get("cwd").exists()
}

fn file_in(arguments: Json) -> Option<String> {
    arguments.get("path").or(arguments.get("file_path")).string()
}

/// Older releases take one replacement in a call, and newer ones a list.
fn edits_in(arguments: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    arguments.get("edits").items().chain([arguments])
}

/// The file that holds all of a command's output, if the message has only its end.
fn spill_of(message: Json) -> Option<String> {
    message.get("details").or(message).get("fullOutputPath").string().or_else(|| {
        // A failure has no details.
        let text = text_of(message.get("content"));
        let notice = text.lines().rev().take(3).find(|line| line.starts_with("[Showing "))?;
        Some(notice.split_once("Full output: ")?.1.strip_suffix(']')?.to_owned())
    })
}
