//! How a client calls hooks, and how it is answered.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::hook_switches::InstalledHook;
use super::{AGENTS, Agent};
use crate::agents::session::AgentName;
use crate::base::host::Host;
use crate::shell::ShellKind;

/// How the words begin with which a hook sends the agent back. One of the three headings follows.
pub const SIGNATURE: &str = "afterrun: ";
pub const FINDINGS_HEADING: &str = "The user should know what you did in this turn:";
pub const CLAIMS_HEADING: &str = "Your last message does not match what was measured.";
pub const RISKS_HEADING: &str = "This work exists only on this machine:";
/// How long a client is told to wait for us.
pub(super) const TIMEOUT_SECONDS: u64 = 30;

/// A moment at which a client runs a hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookEvent {
    Start,
    /// The user has sent a prompt, and the agent has not seen it yet.
    Prompt,
    /// A tool has finished.
    Tool,
    /// The agent has written a message, in a client that does not repeat it at the stop.
    Reply,
    Stop,
    End,
}

/// The input that a client gives a hook.
#[derive(Default)]
pub struct HookPayload {
    pub session: String,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// A hook has already sent the agent back in this turn, or the turn was cut short.
    pub must_not_block: bool,
    /// The prompt is the reason with which we have sent the agent back.
    pub is_our_prompt: bool,
    pub message: Option<String>,
    /// The transcript has the closing message, and a better copy than `message`.
    pub prefers_transcript: bool,
    /// The shell command that the tool was given.
    pub command: Option<String>,
    /// The command's shell, if the client names it.
    pub shell: Option<ShellKind>,
    /// Where it ran, if not in `cwd`.
    pub command_folder: Option<PathBuf>,
    /// It was refused or interrupted, or goes on in the background.
    pub is_unfinished: bool,
    /// Only what the client reports, or its format implies.
    pub exit_code: Option<i32>,
    /// The client says that the command failed, with a code or without.
    pub marked_failed: bool,
    pub duration_ms: Option<i64>,
    /// What the tool gave back, in any shape.
    pub output: Value,
    /// Makes the answer that replaces that output.
    pub rewrite: Option<fn(Value) -> Value>,
    /// Where the client has stored output that was too long.
    pub side_file: Option<PathBuf>,
}

/// What the file holds from which a client learns of our hooks.
pub enum HookForm {
    /// A list of entries for each event, among other settings.
    Entries {
        /// The entry that runs a command.
        entry: fn(&str, HookEvent) -> Value,
        /// The `version` that the file must state.
        file_version: Option<u64>,
    },
    /// This script, which calls `afterrun`.
    Script(&'static str),
}

/// One client's conventions for installing hooks and talking to them.
pub struct HookProtocol {
    /// What starts the client.
    pub programs: &'static [&'static str],
    pub user_folder: fn(&Host) -> Option<PathBuf>,
    /// From that folder.
    pub user_file: &'static str,
    /// From a project's root.
    pub project_file: &'static str,
    /// By the client's names.
    pub events: &'static [(&'static str, HookEvent)],
    /// Those that an earlier release installed in place of the ones for the same moment.
    pub former_events: &'static [(&'static str, HookEvent)],
    pub form: HookForm,
    /// What the user must do before the client runs new hooks.
    pub step_for_user: Option<&'static str>,
    /// What in the client's settings keeps these hooks from running, in the project with this root or in any.
    /// With no entries, it is the plugin that has the hooks.
    pub switched_off: fn(&Host, Option<&Path>, &[InstalledHook]) -> Vec<String>,
    /// `None` for a call that is not this client's own, or not the moment that its event stands for.
    pub read: fn(&Value) -> Option<HookPayload>,
    /// The answer that sends the agent back, with a reason.
    pub send_back: fn(&str) -> Value,
    /// The answer that shows the user a message.
    pub user_message: Option<fn(&str) -> Value>,
    /// The field of an answer that lets a prompt through, for a client that asks.
    pub prompt_permit: Option<&'static str>,
    /// Whether a hook may replace a tool's output.
    pub can_mask: bool,
}

impl HookProtocol {
    /// Whether the client has a folder for the user's settings here.
    pub fn is_set_up(&self, host: &Host) -> bool {
        (self.user_folder)(host).is_some_and(|folder| folder.is_dir())
    }

    /// Whether the client is here, though it may not have run yet.
    pub fn is_found(&self, host: &Host) -> bool {
        self.is_set_up(host) || self.programs.iter().any(|program| host.which(program).is_some())
    }

    pub fn user_path(&self, host: &Host) -> Option<PathBuf> {
        let folder = (self.user_folder)(host)?;
        Some(self.user_file.split('/').fold(folder, |path, name| path.join(name)))
    }

    /// The user's file, and that of the project with this root.
    pub fn files(&self, host: &Host, project: Option<&Path>) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.user_path(host));
        files.extend(project.map(|root| root.join(self.project_file)));
        files.dedup();
        files
    }
}

/// The agents on PATH for which we have no hooks.
pub fn found_without_hooks(host: &Host) -> impl Iterator<Item = AgentName> {
    let is_on_path = |agent: &Agent| {
        let program = agent.launch.and_then(|launch| launch.split(' ').next());
        host.which(program.unwrap_or(agent.name.id)).is_some()
    };
    super::readers().filter(move |(agent, _)| agent.hooks.is_none() && is_on_path(agent)).map(|(agent, _)| agent.name)
}

pub fn protocols() -> impl Iterator<Item = (AgentName, &'static HookProtocol)> {
    AGENTS.iter().filter_map(|agent| Some((agent.name, agent.hooks?)))
}

pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Whether a hook has sent the agent back with these words. Some clients pass them on as a prompt of the user's.
pub(super) fn is_our_reason(text: &str) -> bool {
    let headings = [FINDINGS_HEADING, CLAIMS_HEADING, RISKS_HEADING];
    text.strip_prefix(SIGNATURE).is_some_and(|rest| headings.iter().any(|heading| rest.starts_with(heading)))
}

pub(super) fn is_our_prompt(payload: &Value) -> bool {
    payload["prompt"].as_str().is_some_and(is_our_reason)
}

/// The fields that most clients share.
pub(super) fn common_notice(payload: &Value) -> HookPayload {
    HookPayload {
        session: text(&payload["session_id"]).unwrap_or_default(),
        transcript: text(&payload["transcript_path"]).map(PathBuf::from),
        cwd: text(&payload["cwd"]).map(PathBuf::from),
        must_not_block: payload["stop_hook_active"] == true,
        is_our_prompt: is_our_prompt(payload),
        message: text(&payload["last_assistant_message"]),
        command: text(&payload["tool_input"]["command"]),
        duration_ms: payload["duration_ms"].as_i64(),
        output: payload["tool_response"].clone(),
        ..HookPayload::default()
    }
}

pub(super) fn common_entry(command: &str, timeout: u64) -> Value {
    json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] })
}

/// For a client whose shell on Windows is PowerShell only if the entry says so.
pub(super) fn entry_naming_shell(command: &str) -> Value {
    let mut entry = common_entry(command, TIMEOUT_SECONDS);
    if command.starts_with('&') {
        entry["hooks"][0]["shell"] = "powershell".into();
    }
    entry
}

pub(super) fn common_user_message(message: &str) -> Value {
    json!({ "systemMessage": message })
}

pub(super) fn common_send_back(reason: &str) -> Value {
    json!({ "decision": "block", "reason": reason })
}
