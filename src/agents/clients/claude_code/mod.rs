//! Claude Code, 1.0 to 2.1: a JSONL file for each session, at `projects/PROJECT/ID.jsonl`.
//!
//! Subagents' records lie in the session's file (1.0), in `agent-*.jsonl` beside it (2.0), or under `ID/subagents`
//! (2.1). A fork copies its parent's records, so it needs no other file.

mod background;
mod classify;
mod copies;
mod edits;
mod hooks;
mod live;
mod origin;
mod ownership;
mod places;
pub mod sample;
mod setup;
mod shell_result;
#[cfg(test)]
mod tests;
mod thinking;
mod thread;
mod unseen_work;

use std::collections::HashSet;
use std::io;
use std::path::Path;

use self::classify::{UserText, reply_author};
use self::thread::{ClaudeReader, WRITING_TOOLS};
use crate::agents::author::Author;
use crate::agents::catalog::jsonl_stem;
use crate::agents::layout::is_uuid;
use crate::agents::session::Actor;
use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat,
    recorded_path, text_of,
};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::formats::{Json, jsonl};

/// The client cuts a longer project name and adds a hash.
const MAX_PROJECT_NAME_LENGTH: usize = 200;

pub static AGENT: Agent = Agent {
    login_fields: &[("daemon/roster.json", &["ptyAuth", "rvAuth"])],
    session_of: places::session_of,
    launch: Some("claude"),
    format: Some(&ClaudeCode),
    session_variables: &["CLAUDE_CODE_SESSION_ID"],
    provenance_at: origin::provenance_at,
    follow: origin::follow,
    marked_clients: Some(live::clients),
    withdraw_thinking: thinking::withdrawal,
    ownership: Some(&ownership::OWNERSHIP),
    setup: setup::setup,
    history_references: Some(&setup::HISTORY_REFERENCES),
    policy: setup::policy,
    hooks: Some(&hooks::PROTOCOL),
    shell: ClientShell {
        sets: &[
            "AI_AGENT",
            "CLAUDECODE",
            "CLAUDE_CODE_CHILD_NOTES_DIR",
            "CLAUDE_CODE_CHILD_SESSION",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_EXECPATH",
            "CLAUDE_CODE_MESSAGING_SOCKET",
            "CLAUDE_CODE_MESSAGING_TOKEN",
            "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
            "CLAUDE_CODE_SESSION_ATTENDED",
            "CLAUDE_CODE_SESSION_ID",
            "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
            "CLAUDE_EFFORT",
            "CLAUDE_ENV_FILE",
            "CLAUDE_PID",
            "CLAUDE_PROJECT_DIR",
            "COREPACK_ENABLE_AUTO_PIN",
            "GIT_EDITOR",
            "NoDefaultCurrentDirectoryInExePath",
        ],
        prefixes: &["CLAUDE_"],
        path_parts: &["/rm-guard/"],
        ..ClientShell::PLAIN
    },
    ..Agent::new("claude-code", "Claude Code", places::stores)
};

struct ClaudeCode;

impl TranscriptFormat for ClaudeCode {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        let mut seen = HashSet::new();
        for projects in places::roots(host).iter().map(|root| root.join("projects")) {
            // One root may be a link to the other.
            if projects.real().ok().is_none_or(|real| seen.insert(real)) {
                let files = catalog.jsonl_files(&projects, 2).into_iter().filter(|(_, id)| !id.starts_with("agent-"));
                catalog.sessions.extend(files.map(|(path, id)| StoredSession::file(&path, &id)));
            }
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let id = jsonl::find(path, |record| {
            let id = record.get("sessionId").or(record.get("session_id")).string();
            let has_blocks = record.get("message").get("content").exists();
            let is_turn = matches!(record.get("type").word(), "user" | "assistant") && has_blocks;
            let is_marked = record.get("isSidechain").exists() || record.get("userType").exists();
            // Other clients borrow the field names, but keep a message's content in `parts`.
            let is_borrowed = record.get("message").get("parts").exists();
            ((is_turn || (is_marked && id.is_some())) && !is_borrowed).then_some(id)
        })?;
        // A fork can begin with records that carry its parent's id, so the file's name counts for more.
        let stem = jsonl_stem(path).unwrap_or("unnamed");
        Ok(id
            .iter()
            .map(|id| StoredSession::file(path, id.as_deref().filter(|_| !is_uuid(stem)).unwrap_or(stem)))
            .collect())
    }

    fn may_be_near(&self, stored: &StoredSession, folder: &Path) -> bool {
        let project = stored.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let letters = |name: &str| -> Vec<u8> {
            name.bytes().take(MAX_PROJECT_NAME_LENGTH).filter(u8::is_ascii_alphanumeric).collect()
        };
        letters(&project).iter().zip(&letters(&folder.to_string_lossy())).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        SessionStart::of_jsonl(&stored.path, |record| recorded_path::in_field(record.get("cwd")), shows_work)
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        SessionEnd::of_jsonl(&stored.path, |closing, record| {
            if record.get("cwd").exists() {
                closing.ended = closing.ended.max(record.get("timestamp").time());
            }
            closing.places.extend(recorded_path::in_field(record.get("cwd")));
            let blocks = record.get("message").get("content").items();
            let writes = blocks.filter(|block| WRITING_TOOLS.contains(&block.get("name").word()));
            closing
                .places
                .extend(writes.filter_map(|block| recorded_path::in_field(block.get("input").get("file_path"))));
        })
    }

    fn read(&self, host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        let project = stored.path.parent().unwrap_or(&stored.path);
        let mut catalog = Catalog::default();
        let own_folder = project.join(jsonl_stem(&stored.path).unwrap_or_default());
        let mut subagents = catalog.jsonl_files(&own_folder.join("subagents"), 3);
        subagents.retain(|(_, name)| name.starts_with("agent-"));

        let mut reader = ClaudeReader::new(host, project, subagents.iter().map(|(_, name)| name.as_str()));
        reader.read(builder, &stored.path, Actor::Agent)?;
        if subagents.is_empty() && reader.has_delegated {
            subagents = catalog.jsonl_files(project, 1);
            subagents.retain(|(path, name)| name.starts_with("agent-") && works_for(path, &stored.id, &reader));
        }
        for (path, name) in subagents.iter().filter(|(path, _)| *path != stored.path) {
            let actor = if is_side_request(name) { Actor::Client } else { Actor::Subagent };
            builder.begin_thread();
            let start = builder.position();
            if let Err(error) = reader.read(builder, path, actor) {
                builder.warn_unread(path, &error);
            } else if builder.position() > start {
                builder.saw_subagent(name.trim_start_matches("agent-"));
                // A workflow's subagents lie in a folder that is named after its run.
                builder.saw_subagent(&path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy());
            }
        }
        builder.session.warnings.append(&mut catalog.warnings);
        Ok(())
    }
}

/// An unknown kind of message counts, so that a new format ends in a warning and not in a missing session.
fn shows_work(record: Json) -> bool {
    let message = record.get("message");
    match record.get("type").word() {
        _ if record.get("isSidechain").is_true() => false,
        "assistant" => reply_author(record) == Author::Model,
        "user" => UserText::of(message.get("content").word()) == UserText::ShellCommand,
        "system" | "attachment" | "progress" => false,
        _ => record.get("cwd").exists() && record.get("uuid").exists(),
    }
}

/// A request that the client made for its own purposes.
fn is_side_request(name: &str) -> bool {
    ["agent-acompact-", "agent-aprompt_suggestion-", "agent-aside_question-"].iter().any(|it| name.starts_with(it))
}

/// Whether a subagent's file, among those of the whole project, belongs to this session and is no warm-up.
fn works_for(path: &Path, session_id: &str, reader: &ClaudeReader) -> bool {
    let verdict = jsonl::find(path, |record| {
        let is_ours = record.get("sessionId").word() == session_id || reader.heard_from(record.get("agentId").word());
        let is_warm_up =
            record.get("type").word() != "user" || text_of(record.get("message").get("content")) == "Warmup";
        record.get("message").exists().then_some(is_ours && !is_warm_up)
    });
    matches!(verdict, Ok(Some(true)))
}
