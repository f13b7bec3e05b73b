//! Kimi Code: a folder for each session, `sessions/PROJECT/ID`, with a journal for each of its agents at
//! `agents/NAME/wire.jsonl`.
//!
//! A journal has most things twice. The records that are read are those of the model's context, which are written as
//! they happen.

mod classify;
mod origin;
mod places;
mod setup;
mod shell_result;
mod thread;

use std::io;
use std::path::{Path, PathBuf};

use self::thread::KimiThread;
use crate::agents::session::Actor;
use crate::agents::setup::HistoryReferences;
use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat, folders,
    recorded_path,
};
use crate::base::host::Host;
use crate::formats::{Json, document, jsonl};

pub static AGENT: Agent = Agent {
    format: Some(&Kimi),
    provenance_at: origin::provenance_at,
    follow: origin::follow,
    shell: ClientShell {
        sets: &["GIT_TERMINAL_PROMPT"],
        prefixes: &["KIMI_"],
        presets: &[("NO_COLOR", "1"), ("TERM", "dumb")],
        ..ClientShell::PLAIN
    },
    history_references: Some(&HistoryReferences::below(
        &[".kimi-code", ".kimi", "kimi_code_home", "kimi_share_dir"],
        &["sessions", "user-history"],
    )),
    setup: setup::setup,
    ..Agent::new("kimi", "Kimi Code", places::stores)
};

const JOURNAL: &str = "wire.jsonl";
const MAIN_AGENT: &str = "agents/main";

struct Kimi;

impl TranscriptFormat for Kimi {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        for root in places::roots(host) {
            for project in catalog.entries(&root.join("sessions")).into_iter().filter(|it| it.is_dir()) {
                let journals = catalog.entries(&project).into_iter().map(|it| it.join(MAIN_AGENT).join(JOURNAL));
                catalog.sessions.extend(journals.filter(|path| path.is_file()).map(|path| stored(&path)));
            }
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let is_header = |line: Json| line.get("protocol_version").exists() && line.get("created_at").exists();
        let is_ours = jsonl::find(path, |first| Some(is_header(first)))? == Some(true);
        Ok(Vec::from_iter(is_ours.then(|| stored(path))))
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        let mut opening = SessionStart { cwd: in_state(&stored.path, folder_in_state), started: None };
        let work = jsonl::find(&stored.path, |line| {
            opening.started = opening.started.or(line.get("time").epoch_milliseconds());
            opening.cwd = opening.cwd.take().or_else(|| recorded_path::in_field(folder_in(line)));
            let is_reply = line.get("message").get("role").word() == "assistant";
            (is_reply || matches!(line.get("event").get("type").word(), "content.part" | "tool.call")).then_some(())
        })?;
        Ok(work.map(|()| opening))
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        let cwd = in_state(&stored.path, folder_in_state);
        SessionEnd::of_jsonl(&stored.path, |closing, line| {
            closing.ended = closing.ended.max(line.get("time").epoch_milliseconds());
            let (name, arguments) = (line.get("event").get("name").word(), line.get("event").get("args"));
            let place = arguments.get(if matches!(name, "Write" | "Edit") { "path" } else { "cwd" });
            closing.places.extend(place.text().map(|place| recorded_path::resolve(&place, cwd.as_deref())));
        })
    }

    fn title_apart(&self, stored: &StoredSession) -> Option<String> {
        in_state(&stored.path, |state| state.get("title").string())
    }

    fn read(&self, _host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        builder.session.cwd = in_state(&stored.path, folder_in_state);
        builder.session.rewind_keeps_files = true;
        read_journal(&stored.path, Actor::Agent, builder)?;
        let Some(main) = stored.path.parent().filter(|folder| folder.ends_with(MAIN_AGENT)) else { return Ok(()) };
        for folder in main.parent().map(folders::children).unwrap_or_default() {
            let path = folder.join(JOURNAL);
            if folder != main && path.is_file() {
                match read_journal(&path, Actor::Subagent, builder) {
                    Ok(()) => builder.saw_subagent(&folder.file_name().unwrap_or_default().to_string_lossy()),
                    Err(error) => builder.warn_unread(&path, &error),
                }
            }
        }
        Ok(())
    }
}

fn read_journal(path: &Path, agent: Actor, builder: &mut SessionBuilder) -> io::Result<()> {
    let mut thread = KimiThread::new(agent, path.parent().unwrap_or(path));
    builder.begin_thread();
    builder.read_jsonl(path, |builder, line| thread.add_line(builder, line))
}

/// No record names the session, so a journal that was copied elsewhere goes by its file's name.
fn stored(journal: &Path) -> StoredSession {
    let name = session_folder(journal).and_then(Path::file_name).or(journal.file_stem());
    StoredSession::file(journal, &name.unwrap_or_default().to_string_lossy())
}

fn session_folder(journal: &Path) -> Option<&Path> {
    journal.ancestors().nth(2).filter(|folder| folder.ends_with("agents"))?.parent()
}

/// What `pick` finds in the `state.json` of a journal's session.
fn in_state<T>(journal: &Path, pick: impl FnOnce(Json) -> Option<T>) -> Option<T> {
    document::peek(&session_folder(journal)?.join("state.json"), pick).ok()?
}

fn folder_in_state(state: Json) -> Option<PathBuf> {
    recorded_path::in_field(state.get("cwd").or(state.get("workDir")))
}

fn folder_in(line: Json) -> Json {
    line.get("environmentDisclosure").get("cwd")
}
