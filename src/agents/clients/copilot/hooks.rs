//! Copilot CLI's hooks, which have a file of their own.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{calls, folder_id, places, shell_result};
use crate::agents::hook_switches::{InstalledHook, SettingsLayers};
use crate::agents::hooks::{self, HookEvent, HookForm, HookPayload, HookProtocol, TIMEOUT_SECONDS, text};
use crate::agents::session::Ending;
use crate::agents::setup::borrowed;
use crate::base::host::Host;
use crate::formats::Parsed;

const PROJECT_SETTINGS: [&str; 4] = [
    borrowed(".claude/settings.json"),
    borrowed(".claude/settings.local.json"),
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
];

pub static PROTOCOL: HookProtocol = HookProtocol {
    programs: &["copilot"],
    user_folder: root,
    user_file: "hooks/afterrun.json",
    project_file: ".github/hooks/afterrun.json",
    events: &[
        ("sessionStart", HookEvent::Start),
        ("userPromptSubmitted", HookEvent::Prompt),
        ("postToolUse", HookEvent::Tool),
        ("agentStop", HookEvent::Stop),
        ("sessionEnd", HookEvent::End),
    ],
    former_events: &[],
    form: HookForm::Entries {
        entry: |command, _| json!({ "type": "command", "command": command, "timeoutSec": TIMEOUT_SECONDS }),
        file_version: Some(1),
    },
    step_for_user: None,
    switched_off,
    read,
    send_back: hooks::common_send_back,
    user_message: Some(|warning| json!({ "type": "progress", "message": warning })),
    prompt_permit: None,
    // A hook can replace what the model gets, but the output is stored as it was.
    can_mask: false,
};

fn root(host: &Host) -> Option<PathBuf> {
    places::roots(host).into_iter().next()
}

fn switched_off(host: &Host, project: Option<&Path>, _: &[InstalledHook]) -> Vec<String> {
    let of_project = project.into_iter().flat_map(|root| PROJECT_SETTINGS.map(|name| root.join(name)));
    // In a file of hooks it holds for that file, whatever the project says. In the user's settings it has no effect.
    let own = PROTOCOL.files(host, project).into_iter().map(|file| SettingsLayers::read([file]));
    let all = own.chain([SettingsLayers::read(of_project)]);
    all.filter_map(|layers| layers.switch(&["disableAllHooks"], true)).collect()
}

fn read(payload: &Value) -> Option<HookPayload> {
    // An editor loads these files too, and sends another shape.
    if payload["timestamp"].is_string() {
        return None;
    }
    let (own_id, transcript) = (text(&payload["sessionId"]), text(&payload["transcriptPath"]).map(PathBuf::from));
    // A subagent has an id of its own, but neither its task nor its report begins or ends a turn.
    let parent = text(&payload["parentAgentId"]).or_else(|| Some(folder_id(transcript.as_deref()?)?.to_owned()));
    let session = parent.or(own_id.clone());
    if session != own_id && payload["toolName"].is_null() {
        return None;
    }
    let mut notice = HookPayload {
        session: session.unwrap_or_default(),
        transcript,
        output: payload["toolResult"]["textResultForLlm"].clone(),
        ..hooks::common_notice(payload)
    };
    notice.shell = payload["toolName"].as_str().and_then(calls::shell_of);
    if notice.shell.is_some() {
        // Older releases give JSON in a string.
        let given = &payload["toolArgs"];
        let arguments = given.as_str().and_then(Parsed::whole).map_or_else(|| given.clone(), |it| it.root().to_value());
        let (ending, exit_code) = shell_result::status_in(notice.output.as_str().unwrap_or_default());
        notice.command = text(&arguments["command"]);
        (notice.is_unfinished, notice.exit_code) = (ending != Ending::Finished, exit_code);
    }
    Some(notice)
}
