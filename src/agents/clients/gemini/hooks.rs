//! Gemini CLI's hooks.

use std::path::Path;

use serde_json::Value;

use super::places;
use super::setup::MANAGED;
use crate::agents::clients::genai;
use crate::agents::hook_switches::{InstalledHook, SettingsLayers};
use crate::agents::hooks::{self, HookEvent, HookForm, HookPayload, HookProtocol, TIMEOUT_SECONDS, text};
use crate::agents::setup::texts;
use crate::base::host::Host;

pub static PROTOCOL: HookProtocol = HookProtocol {
    programs: &["gemini"],
    user_folder: places::root,
    user_file: "settings.json",
    project_file: ".gemini/settings.json",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("BeforeAgent", HookEvent::Prompt),
        ("AfterTool", HookEvent::Tool),
        ("AfterAgent", HookEvent::Stop),
        ("SessionEnd", HookEvent::End),
    ],
    former_events: &[],
    form: HookForm::Entries {
        entry: |command, _| hooks::common_entry(command, TIMEOUT_SECONDS * 1000),
        file_version: None,
    },
    step_for_user: Some("it runs hooks only in folders that you trust"),
    switched_off,
    read,
    send_back: hooks::common_send_back,
    user_message: Some(hooks::common_user_message),
    prompt_permit: None,
    can_mask: true,
};

fn read(payload: &Value) -> Option<HookPayload> {
    let mut notice = genai::hooks::read(payload);
    // The payload repeats fragments, and holds all that was said in the turn.
    (notice.message, notice.prefers_transcript) = (text(&payload["prompt_response"]), true);
    // A replaced result loses its error, and the record of an edit.
    let is_edit = matches!(payload["tool_name"].as_str(), Some("write_file" | "replace"));
    if notice.output.is_string() && payload["tool_response"]["error"].is_null() && !is_edit {
        notice.rewrite = Some(genai::hooks::replacement);
    }
    Some(notice)
}

fn switched_off(host: &Host, project: Option<&Path>, ours: &[InstalledHook]) -> Vec<String> {
    let files = genai::hooks::settings_files(host, "GEMINI_CLI", &MANAGED, PROTOCOL.files(host, project));
    let layers = SettingsLayers::read(files);
    let mut problems = Vec::from_iter(layers.switch(&["hooksConfig", "enabled"], false));
    // These lists add up.
    for (file, names) in layers.values(&["hooksConfig", "disabled"]) {
        let named = ours.iter().filter(|hook| texts(names).any(|name| name == hook.command));
        problems.extend(named.map(|hook| hook.switched_off_by(file)));
    }
    problems
}
