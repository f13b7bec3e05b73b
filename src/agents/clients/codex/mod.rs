//! Codex CLI, from its first rollouts to 0.177: a JSONL file for each thread, `sessions/Y/M/D/rollout-TIME-ID.jsonl`.
//!
//! A subagent has a rollout of its own. A fork copies nothing, but names its parent and an offset into that file. So does
//! the new file in which a thread goes on after a rewind.

mod calls;
mod classify;
mod code_mode;
mod discovery;
mod hooks;
mod live;
mod names;
mod origin;
mod ownership;
mod places;
mod rollout;
mod setup;
#[cfg(test)]
mod tests;
mod thread;
mod tool_output;
mod unseen_work;

use std::io;
use std::path::Path;

use self::discovery::{RelatedRollouts, RolloutName, threads_under};
use self::rollout::{folder_in, has_parent, open_envelope};
use self::thread::RolloutReader;
use crate::agents::catalog::jsonl_stem;
use crate::agents::session::Actor;
use crate::agents::{
    Agent, Catalog, ClientShell, SessionBuilder, SessionEnd, SessionStart, StoredSession, TranscriptFormat,
    recorded_path,
};
use crate::base::host::Host;
use crate::formats::{Json, Parsed, jsonl};

pub static AGENT: Agent = Agent {
    logins: places::LOGINS,
    identifying_tables: &["thread_items", "thread_spawn_edges"],
    launch: Some("codex"),
    format: Some(&Codex),
    session_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    provenance_at: origin::provenance_at,
    follow: origin::follow,
    marked_clients: Some(live::clients),
    stop_command: Some("codex app-server daemon stop"),
    ownership: Some(&ownership::OWNERSHIP),
    setup: setup::setup,
    history_references: Some(&setup::HISTORY_REFERENCES),
    policy: setup::policy,
    hooks: Some(&hooks::PROTOCOL),
    shell: ClientShell {
        sets: &[
            "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS",
            "CODEX_CI",
            "CODEX_MANAGED_BY_NPM",
            "CODEX_MANAGED_PACKAGE_ROOT",
            "CODEX_SESSION_ID",
            "CODEX_THREAD_ID",
            "CODEX_TOOL_CALL_ID",
            "CODEX_VERSION",
            "GH_PAGER",
            "GIT_PAGER",
            "PAGER",
        ],
        prefixes: &["CODEX_"],
        presets: &[("LC_ALL", "C.UTF-8"), ("LC_CTYPE", "C.UTF-8"), ("NO_COLOR", "1")],
        path_parts: &["/arg0/", "/codex-arg0", "/codex-path"],
        ..ClientShell::PLAIN
    },
    ..Agent::new("codex", "Codex", places::stores)
};

struct Codex;

impl TranscriptFormat for Codex {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        for root in places::roots(host) {
            let threads = threads_under(&root, catalog);
            catalog.sessions.extend(threads);
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let id = jsonl::find(path, |record| match open_envelope(record) {
            ("session_meta", meta) => Some(meta.get("id").string()),
            ("response_item" | "event_msg" | "turn_context", _) if record.get("payload").is_object() => Some(None),
            _ => None,
        })?;
        let from_name = RolloutName::of(path).map(|name| name.thread).or(jsonl_stem(path)).unwrap_or("unnamed");
        Ok(id.iter().map(|id| StoredSession::file(path, id.as_deref().unwrap_or(from_name))).collect())
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        let rewound = RolloutName::of(&stored.path).filter(|name| name.follows_rewind());
        let mut opening = SessionStart { cwd: None, started: rewound.and_then(RolloutName::thread_began) };
        let is_listed = jsonl::find(&stored.path, |record| {
            let (kind, payload) = open_envelope(record);
            opening.started = opening.started.or_else(|| record.get("timestamp").time());
            opening.cwd = opening.cwd.take().or_else(|| folder_in(payload));
            match kind {
                "session_meta" if has_parent(payload) => Some(false),
                _ => (rewound.is_some() || shows_work(kind, payload)).then_some(true),
            }
        })?;
        Ok((is_listed == Some(true)).then_some(opening))
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        SessionEnd::of_jsonl(&stored.path, |closing, record| {
            closing.ended = closing.ended.max(record.get("timestamp").time());
            let (_, payload) = open_envelope(record);
            let item = payload.get("item").or(payload);
            let arguments = item.get("arguments").text().unwrap_or_default();
            let workdir = Parsed::whole(&arguments).and_then(|parsed| parsed.root().get("workdir").string());
            let changed = item.get("changes").fields().filter_map(|(path, _)| path.string());
            let places = changed.chain(workdir).chain(item.get("cwd").string());
            closing.places.extend(places.map(|place| recorded_path::resolve(&place, None)));
        })
    }

    fn title_apart(&self, stored: &StoredSession) -> Option<String> {
        names::of_thread(&stored.path, &stored.id)
    }

    fn read(&self, host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        builder.session.rewind_keeps_files = true;
        let mut relatives = RelatedRollouts::of(host, stored);
        let mut reader = RolloutReader::default();
        let earlier = relatives.earlier();
        for (path, length) in relatives.ancestors(earlier.first().unwrap_or(&stored.path), builder).iter().rev() {
            if let Err(error) = reader.read(builder, path, Some(*length), Actor::Agent) {
                builder.warn_unread(path, &error);
            }
        }
        for path in &earlier {
            if let Err(error) = reader.go_on_in(builder, path) {
                builder.warn_unread(path, &error);
            }
        }
        reader.go_on_in(builder, &stored.path)?;
        while let Some(id) = reader.subagents.pop() {
            let Some(path) = relatives.take(&id, "subagent", builder) else { continue };
            builder.begin_thread();
            if let Err(error) = reader.read(builder, &path, None, Actor::Subagent) {
                builder.warn_unread(&path, &error);
            } else {
                builder.saw_subagent(&id);
            }
        }
        Ok(())
    }
}

/// An unknown kind of item counts, so that a new format ends in a warning and not in a missing session.
fn shows_work(kind: &str, payload: Json) -> bool {
    match (kind, payload.get("type").word()) {
        ("session_meta", _) => payload.get("history_base").exists(),
        ("response_item", _) => {
            matches!(payload.get("role").word(), "" | "assistant") && payload.get("type").word() != "ghost_snapshot"
        }
        ("event_msg", "item_completed") => payload.get("item").get("type").word() != "UserMessage",
        ("event_msg", event) => matches!(event, "agent_message" | "exec_command_end" | "task_complete"),
        _ => false,
    }
}
