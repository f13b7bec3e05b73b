//! Qwen Code: a JSONL file for each session, at `projects/PROJECT/chats/ID.jsonl`, with its subagents' files under
//! `projects/PROJECT/subagents/ID`. Early releases kept a [`Conversation`] in `tmp/PROJECT/chats`.
//!
//! A rewind starts a branch in the same file. All branches are read, since what was done on them stays done.

mod classify;
mod hooks;
mod live;
mod origin;
mod places;
mod setup;
mod thread;

use std::io;
use std::path::Path;

use self::thread::parts_of;
use super::genai;
use crate::agents::clients::genai::conversation::{self, Conversation};
use crate::agents::session::Actor;
use crate::agents::setup::HistoryReferences;
use crate::agents::{
    Agent, Catalog, ClientFolder, ClientShell, Ownership, SessionBuilder, SessionEnd, SessionStart, StoredSession,
    TranscriptFormat, recorded_path,
};
use crate::base::host::Host;
use crate::formats::jsonl;
use crate::shell::ShellKind;

pub static AGENT: Agent = Agent {
    session_of: conversation::session_of,
    launch: Some("qwen --prompt-interactive"),
    format: Some(&Qwen),
    session_variables: &["QWEN_CODE_SESSION_ID"],
    provenance_at: |record| origin::provenance_at(record).or_else(|| genai::origin::provenance_at(record)),
    follow: origin::follow,
    marked_clients: Some(live::clients),
    ownership: Some(&Ownership::BY_PATH),
    hooks: Some(&hooks::PROTOCOL),
    shell: ClientShell {
        sets: &[
            "PAGER",
            "QWEN_CODE",
            "QWEN_CODE_AGENT_ID",
            "QWEN_CODE_CLI",
            "QWEN_CODE_LAUNCHER_PID",
            "QWEN_CODE_MANAGED_NPM_PIN",
            "QWEN_CODE_MANAGED_NPM_ROOT",
            "QWEN_CODE_MODEL",
            "QWEN_CODE_MODEL_IDENTITY",
            "QWEN_CODE_NO_RELAUNCH",
            "QWEN_CODE_PRIVATE_RELAUNCH_ENV_PROVENANCE",
            "QWEN_CODE_PROJECT_DIR",
            "QWEN_CODE_PROMPT_ID",
            "QWEN_CODE_SESSION_ID",
            "QWEN_CODE_STARTUP_VERSION",
        ],
        prefixes: &["QWEN_CODE_"],
        ..ClientShell::PLAIN
    },
    history_references: Some(&HistoryReferences::below(
        &[".qwen", "qwen_home", "qwen_runtime_dir"],
        &["projects", "tmp", "file-history"],
    )),
    setup: setup::setup,
    ..Agent::new("qwen", "Qwen Code", places::stores)
};

const WINDOWS_SHELL: ShellKind = ShellKind::Cmd;

struct Qwen;

impl TranscriptFormat for Qwen {
    fn discover(&self, host: &Host, catalog: &mut Catalog) {
        for ClientFolder { root, .. } in places::stores(host) {
            for project in catalog.entries(&root.join("projects")).into_iter().filter(|it| it.is_dir()) {
                let files = catalog.jsonl_files(&project.join("chats"), 2);
                catalog.sessions.extend(files.iter().map(|(path, id)| StoredSession::file(path, id)));
            }
            conversation::discover(&root.join("tmp"), catalog);
        }
    }

    fn sessions_in(&self, path: &Path) -> io::Result<Vec<StoredSession>> {
        let id = match Conversation::at(path)? {
            Some(early) => early.speaker()?.filter(|speaker| speaker == "qwen").map(|_| early.id),
            None => jsonl::find(path, |line| line.get("sessionId").string().filter(|_| parts_of(line).exists()))?,
        };
        Ok(Vec::from_iter(id.map(|id| StoredSession::file(path, &id))))
    }

    fn began_in(&self, stored: &StoredSession, folder: &Path) -> bool {
        Conversation::open(&stored.path).is_ok_and(|early| early.began_in(folder))
    }

    fn opening(&self, stored: &StoredSession) -> io::Result<Option<SessionStart>> {
        if let Some(early) = Conversation::at(&stored.path)? {
            return early.opening();
        }
        SessionStart::of_jsonl(
            &stored.path,
            |line| recorded_path::in_field(line.get("cwd")),
            |line| !matches!(line.get("type").word(), "user" | "system"),
        )
    }

    fn closing(&self, stored: &StoredSession) -> io::Result<SessionEnd> {
        if let Some(early) = Conversation::at(&stored.path)? {
            return early.closing();
        }
        SessionEnd::of_jsonl(&stored.path, |closing, line| {
            closing.ended = closing.ended.max(line.get("timestamp").time());
            let places = parts_of(line).items().filter_map(|part| genai::place_of(part.get("functionCall")));
            closing.places.extend(places.chain(line.get("cwd").string()).map(|it| recorded_path::resolve(&it, None)));
        })
    }

    fn read(&self, host: &Host, stored: &StoredSession, builder: &mut SessionBuilder) -> io::Result<()> {
        builder.usual_windows_shell = WINDOWS_SHELL;
        if let Some(early) = Conversation::at(&stored.path)? {
            return early.read(builder, host.cwd());
        }
        let temp = genai::folder_above(&stored.path, "projects").map(|projects| projects.with_file_name("tmp"));
        let read = |builder: &mut SessionBuilder, path: &Path, actor| {
            builder.begin_thread();
            thread::read(builder, path, actor, temp.as_deref())
        };
        read(builder, &stored.path, Actor::Agent)?;
        let mut catalog = Catalog::default();
        let chats = genai::folder_above(&stored.path, "chats").zip(Path::new(&stored.id).file_name());
        let own_folder = chats.map(|(chats, id)| chats.with_file_name("subagents").join(id));
        for (path, _) in own_folder.map(|folder| catalog.jsonl_files(&folder, 2)).unwrap_or_default() {
            if let Err(error) = read(builder, &path, Actor::Subagent) {
                builder.warn_unread(&path, &error);
            }
        }
        builder.session.warnings.append(&mut catalog.warnings);
        Ok(())
    }
}
