//! GitHub Copilot CLI: a JSONL file of events for each session, subagents' included, at
//! `session-state/ID/events.jsonl` or, in older releases, `session-state/ID.jsonl`.

mod backups;
mod calls;
mod classify;
mod events;
mod hooks;
mod live;
mod origin;
mod ownership;
mod places;
mod setup;
mod shell_result;

use std::io;
use std::path::{Path, PathBuf};

use self::calls::CopilotCalls;
use crate::agents::catalog::jsonl_stem;
use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat,
    recorded_path,
};
use crate::base::host::Host;
use crate::formats::{file, jsonl};

pub static AGENT: Agent = Agent {
    identifying_tables: &["session_refs"],
    launch: Some("copilot --interactive"),
    format: Some(&Copilot),
    session_variables: &["COPILOT_AGENT_SESSION_ID"],
    provenance_at: origin::provenance_at,
    follow: origin::follow,
    marked_clients: Some(live::clients),
    ownership: Some(&ownership::OWNERSHIP),
    setup: setup::setup,
    history_references: Some(&setup::HISTORY_REFERENCES),
    hooks: Some(&hooks::PROTOCOL),
    shell: ClientShell {
        sets: &[
            "COPILOT_AGENT_SESSION_ID",
            "COPILOT_CLI",
            "COPILOT_CLI_BINARY_VERSION",
            "COPILOT_CLI_RESOLVED_DIST_DIR",
            "GCM_INTERACTIVE",
            "GIT_ASKPASS",
            "GIT_OPTIONAL_LOCKS",
            "GIT_TERMINAL_PROMPT",
        ],
        prefixes: &["COPILOT_"],
        ..ClientShell::PLAIN
    },
    ..Agent::new("copilot", "Copilot CLI", places::stores)
};

struct Copilot;

impl TranscriptFormat for Copilot {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        for folder in places::roots(host).iter().map(|root| root.join("session-state")) {
            for (path, stem) in catalog.jsonl_files(&folder, 2) {
                let id = if path.parent() == Some(&folder) { Some(stem.as_str()) } else { folder_id(&path) };
                catalog.sessions.extend(id.map(|id| StoredSession::file(&path, id)));
            }
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let id = jsonl::find(path, |event| {
            let data = event.get("data");
            match event.get("type").word() {
                // The editor's chat writes events of the same names, about other tools.
                "session.start" if data.get("vscodeVersion").exists() => Some(None),
                "session.start" | "user.message" | "assistant.message" | "tool.execution_start" if data.is_object() => {
                    let by_name = || folder_id(path).or(jsonl_stem(path)).unwrap_or("unnamed").to_owned();
                    Some(Some(data.get("sessionId").string().unwrap_or_else(by_name)))
                }
                _ => None,
            }
        })?;
        Ok(id.flatten().iter().map(|id| StoredSession::file(path, id)).collect())
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        let opening = SessionStart::of_jsonl(&stored.path, events::folder_in, |event| {
            let kind = event.get("type").word();
            kind == "assistant.message" || kind.starts_with("tool.")
        })?;
        Ok(opening
            .map(|opening| SessionStart { cwd: opening.cwd.or_else(|| workspace_folder(&stored.path)), ..opening }))
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        SessionEnd::of_jsonl(&stored.path, |closing, event| {
            closing.ended = closing.ended.max(event.get("timestamp").time());
            closing.places.extend(events::folder_in(event));
            let data = event.get("data");
            if calls::change_by(data.get("toolName").word(), data.get("arguments")).is_some() {
                closing.places.extend(recorded_path::in_field(data.get("arguments").get("path")));
            }
        })
    }

    fn title_apart(&self, stored: &StoredSession) -> Option<String> {
        let file = &workspace_file(&stored.path)?;
        // A value of several lines is the prompt itself.
        let title = workspace_field(file, "name: ").or_else(|| workspace_field(file, "summary: "));
        title.filter(|title| !title.starts_with(['|', '>']))
    }

    fn read(&self, host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        builder.session.cwd = self.opening(stored)?.and_then(|opening| opening.cwd);
        builder.begin_thread();
        let mut calls = CopilotCalls::new(host.temp_dir());
        let mut backups = backups::CopilotBackups::default();
        builder.read_jsonl(&stored.path, |builder, event| {
            events::read(builder, &mut calls, event);
            backups.note(builder, event);
        })?;
        backups.keep(builder, &stored.path);
        Ok(())
    }
}

/// The session's id, if the transcript lies in a folder of its own.
fn folder_id(transcript: &Path) -> Option<&str> {
    transcript.parent().filter(|_| jsonl_stem(transcript) == Some("events"))?.file_name()?.to_str()
}

/// Some releases name the folder only in a file beside the transcript.
fn workspace_folder(transcript: &Path) -> Option<PathBuf> {
    Some(recorded_path::resolve(&workspace_field(&workspace_file(transcript)?, "cwd: ")?, None))
}

fn workspace_file(transcript: &Path) -> Option<PathBuf> {
    folder_id(transcript).map(|_| transcript.with_file_name("workspace.yaml"))
}

fn workspace_field(workspace: &Path, key: &str) -> Option<String> {
    let bytes = file::read_small(workspace).ok()?;
    let value = str::from_utf8(&bytes).ok()?.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim_matches(['"', '\'']).to_owned())
}
