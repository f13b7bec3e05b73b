//! Finding and reading the agents' histories. The only module that knows vendors' formats.
//!
//! To add an agent, describe it as an [`Agent`] in a module of its own, list it in [`AGENTS`], and give it a home under
//! `tests/fixtures/agents`, where the conformance suite and the tests of places and origins find it.

mod author;
mod builder;
mod catalog;
mod client_folders;
mod client_shell;
mod clients;
#[cfg(test)]
mod conformance;
pub mod copies;
mod exclusion;
mod existing_files;
mod folders;
mod format;
mod found;
mod history;
mod history_file;
mod history_folder;
pub mod hook_switches;
pub mod hooks;
mod layout;
mod live;
mod output;
mod ownership;
mod patch;
#[cfg(test)]
pub mod planted;
mod projects;
mod protected;
mod provenance;
mod recorded_path;
mod replacements;
mod select;
pub mod session;
pub mod setup;
mod snapshots;
mod store_contents;
mod values;

use std::path::{Path, PathBuf};

use self::builder::SessionBuilder;
use self::catalog::{Catalog, StoredSession};
pub use self::client_folders::ClientFolders;
pub use self::client_shell::ClientShell;
pub use self::clients::claude_code::sample::SampleTranscript;
pub use self::exclusion::{ExcludedPath, Exclusion};
use self::format::{SessionEnd, SessionStart, TranscriptFormat};
pub use self::found::{FoundSession, found_in_projects, found_in_stores};
pub use self::history::{History, HistoryFilter, SessionHistories, history, history_of, is_history_in_project};
pub use self::history_file::{HistoryFile, HistoryKind};
pub use self::history_folder::{HistoryFolder, kept};
use self::hooks::HookProtocol;
use self::layout::{ClientFolder, Layout};
use self::live::MarkerReader;
pub use self::live::{LiveClients, Obstacle, WriteMode};
use self::ownership::Ownership;
pub use self::ownership::SessionIndex;
pub use self::projects::project_folders;
use self::protected::ContentBlock;
pub use self::protected::{Overwrite, SealedRows, SignedThinking, protected};
pub use self::provenance::{OriginCall, OriginKind, Provenance, RecordCell, RecordSite, TextReader};
pub use self::select::{SessionOverview, SessionSearch, latest_in, latest_versions, list, open, with_copies};
use self::setup::{ExtensionSetup, HistoryPolicy, HistoryReferences};
pub use self::snapshots::{checkpoint_refs, objects_at};
pub use self::store_contents::{SessionFiles, SessionRows, StoreContents};
use self::values::{number_after, tagged, text_of};
use crate::agents::session::AgentName;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::formats::Json;
use crate::formats::sqlite::Logins;

static AGENTS: &[&Agent] = &[
    &clients::claude_code::AGENT,
    &clients::codex::AGENT,
    &clients::cursor::AGENT,
    &clients::copilot::AGENT,
    &clients::continue_dev::AGENT,
    &clients::aider::AGENT,
    // Before the client that it is a fork of, whose tables its databases have too.
    &clients::kilo::AGENT,
    &clients::opencode::AGENT,
    &clients::cline::AGENT,
    &clients::gemini::AGENT,
    &clients::qwen::AGENT,
    &clients::pi::AGENT,
    &clients::droid::AGENT,
    &clients::kimi::AGENT,
    &clients::amp::AGENT,
    &clients::antigravity::AGENT,
    &clients::auggie::AGENT,
    &clients::cline_extension::AGENT,
    &clients::copilot_chat::AGENT,
    &clients::goose::AGENT,
    &clients::kiro::AGENT,
    &clients::openclaw::AGENT,
    &clients::openhands::AGENT,
    &clients::roo::AGENT,
    &clients::specstory::AGENT,
    &clients::vibe::AGENT,
    &clients::windsurf::AGENT,
    &clients::zed::AGENT,
];

/// A callback that is shown all the raw bytes of a session, in whole records, so that its secrets can be masked.
pub type RawBytesSink<'a> = &'a mut dyn FnMut(&[u8]);

/// The description of one client. What [`Agent::new`] takes is enough to have its history scanned for secrets.
struct Agent {
    name: AgentName,

    // Finding its history.
    /// The folders in which it keeps history or logins, whether or not they exist.
    stores: fn(&Host) -> Vec<ClientFolder>,
    /// What it keeps inside the user's projects. Paths start at the project's folder.
    in_projects: Option<&'static Layout>,
    /// Single files that its variables name, wherever they lie.
    moved_files: fn(&Host) -> Vec<(PathBuf, HistoryKind)>,
    /// Where in a project's own repository it keeps stash-like commits, such as `refs/tool/`. A session's id comes next.
    checkpoint_refs: Option<&'static str>,
    /// The parts of its databases that are never read.
    logins: Logins,
    /// The same for its JSON files: the end of a file's path, and the fields in it.
    login_fields: &'static [(&'static str, &'static [&'static str])],
    /// Tables by which a copy of one of its databases is known, wherever it lies.
    identifying_tables: &'static [&'static str],
    /// The session that a file of some kind belongs to, where its path does not tell.
    session_of: fn(&Path, HistoryKind) -> Option<String>,

    // Reading it.
    /// Without one, its sessions are not read and its secrets are not traced.
    format: Option<&'static dyn TranscriptFormat>,
    /// The variables in which it gives its commands the session's id.
    session_variables: &'static [&'static str],
    /// What it adds to the environment of its hooks and commands.
    shell: ClientShell,
    /// Who wrote the part of a record that it points at. `None` leaves it to the kind of file.
    provenance_at: fn(&RecordSite) -> Option<Provenance>,
    /// Takes the place of `provenance_at` for a client whose transcripts are plain text.
    text_reader: Option<TextReader>,
    /// What a record that mentions an id says about that call: the call itself, or another id to look for.
    follow: fn(Json, &str) -> Option<Provenance>,

    // Changing it.
    /// Its running instances, by the markers that it keeps.
    marked_clients: Option<MarkerReader>,
    /// The command by which it is known among the running programs.
    program: &'static str,
    /// The command that ends its background service, which keeps its history open after the user has quit.
    stop_command: Option<&'static str>,
    /// The rows of its databases that cannot be edited.
    sealed_rows: &'static [SealedRows],
    /// The edit after which it no longer sends a block of signed thinking to the model.
    withdraw_thinking: fn(&ContentBlock) -> Option<Overwrite>,
    /// What belongs to each of its sessions. Without it, they are never removed.
    ownership: Option<&'static Ownership>,

    // Its settings.
    /// The command that begins a session with the prompt that follows it.
    launch: Option<&'static str>,
    /// Where it loads extensions from, for the user and in the given projects.
    setup: fn(&Host, &[PathBuf]) -> Option<ExtensionSetup>,
    history_references: Option<&'static HistoryReferences>,
    policy: fn(&Host) -> Result<HistoryPolicy>,
    hooks: Option<&'static HookProtocol>,
}

impl Agent {
    const fn new(id: &'static str, title: &'static str, stores: fn(&Host) -> Vec<ClientFolder>) -> Self {
        Self {
            name: AgentName { id, title },
            stores,
            in_projects: None,
            moved_files: |_| Vec::new(),
            checkpoint_refs: None,
            logins: Logins::NONE,
            login_fields: &[],
            identifying_tables: &[],
            session_of: |_, _| None,
            format: None,
            session_variables: &[],
            shell: ClientShell::PLAIN,
            provenance_at: |_| None,
            text_reader: None,
            follow: |_, _| None,
            marked_clients: None,
            program: id,
            stop_command: None,
            sealed_rows: &[],
            withdraw_thinking: |_| None,
            ownership: None,
            launch: None,
            setup: |_, _| None,
            history_references: None,
            policy: |_| Ok(HistoryPolicy::default()),
            hooks: None,
        }
    }

    fn named(name: AgentName) -> Option<&'static Self> {
        AGENTS.iter().copied().find(|agent| agent.name == name)
    }
}

/// Every agent, for `--agent`.
pub fn names() -> impl Iterator<Item = AgentName> {
    AGENTS.iter().map(|agent| agent.name)
}

/// The command that begins a session of `agent` with the prompt that follows it.
pub fn launch_command(agent: AgentName) -> Option<&'static str> {
    Agent::named(agent)?.launch
}

/// The fields of the JSON file at `path` that hold a client's own login, and must not be searched.
pub fn login_fields_in(path: &Path) -> &'static [&'static str] {
    let mut files = AGENTS.iter().flat_map(|agent| agent.login_fields);
    files.find(|(end, _)| path.ends_with(end)).map_or(&[], |(_, fields)| fields)
}

/// The agents whose sessions are read, and not only scanned for secrets.
fn readers() -> impl Iterator<Item = (&'static Agent, &'static dyn TranscriptFormat)> {
    AGENTS.iter().filter_map(|&agent| Some((agent, agent.format?)))
}
