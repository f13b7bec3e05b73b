//! Claude Code's hooks.

use std::path::Path;

use serde_json::{Value, json};

use super::places;
use super::setup::MANAGED;
use super::shell_result::shell_of;
use crate::agents::folders;
use crate::agents::hook_switches::{InstalledHook, SettingsLayers};
use crate::agents::hooks::{self, HookEvent, HookForm, HookPayload, HookProtocol, text};
use crate::agents::values::as_exit_code;
use crate::base::host::Host;

pub static PROTOCOL: HookProtocol = HookProtocol {
    programs: &["claude"],
    user_folder: places::root,
    user_file: "settings.json",
    project_file: ".claude/settings.json",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("PostToolUse", HookEvent::Tool),
        ("PostToolUseFailure", HookEvent::Tool),
        ("Stop", HookEvent::Stop),
        ("SessionEnd", HookEvent::End),
    ],
    former_events: &[],
    form: HookForm::Entries { entry: |command, _| hooks::entry_naming_shell(command), file_version: None },
    step_for_user: None,
    switched_off,
    read,
    send_back: hooks::common_send_back,
    user_message: Some(hooks::common_user_message),
    prompt_permit: None,
    can_mask: true,
};

fn read(payload: &Value) -> Option<HookPayload> {
    if is_anothers(payload) {
        return None;
    }
    let (mut notice, response) = (hooks::common_notice(payload), &payload["tool_response"]);
    notice.shell = payload["tool_name"].as_str().map(shell_of);
    notice.is_unfinished =
        [&payload["tool_input"]["run_in_background"], &response["interrupted"], &payload["is_interrupt"]]
            .contains(&&Value::Bool(true))
            || response["backgroundTaskId"].is_string();
    notice.command = notice.command.filter(|_| matches!(payload["tool_name"].as_str(), Some("Bash" | "PowerShell")));
    if let Some(error) = payload["error"].as_str() {
        // A rewrite of a failure is ignored.
        notice.exit_code =
            error.strip_prefix("Exit code ").and_then(|rest| as_exit_code(rest.lines().next()?.parse().ok()?));
        // It gives the code of every command that ran to its end.
        notice.is_unfinished |= notice.exit_code.is_none();
        notice.output = error.into();
    } else if !response.is_null() {
        // It takes a status of 1 from programs such as grep for a success, and says so.
        notice.exit_code =
            (response["stdout"].is_string() && response["returnCodeInterpretation"].is_null()).then_some(0);
        notice.rewrite = Some(
            |output| json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "updatedToolOutput": output } }),
        );
        notice.side_file = text(&response["persistedOutputPath"]).map(Into::into);
    }
    Some(notice)
}

/// Other clients load these settings too, and call the hooks in them with payloads of their own.
fn is_anothers(payload: &Value) -> bool {
    // Claude Code may come to send such a field itself, so its transcript, `projects/PROJECT/ID.jsonl`, counts for more.
    let names: Vec<_> = payload["transcript_path"].as_str().unwrap_or_default().rsplit(['/', '\\']).take(3).collect();
    let has_foreign_field =
        ["conversation_id", "sessionId", "timestamp", "tool_result"].iter().any(|field| !payload[field].is_null());
    has_foreign_field && names.get(2) != Some(&"projects")
}

fn switched_off(host: &Host, project: Option<&Path>, ours: &[InstalledHook]) -> Vec<String> {
    let mut managed = Vec::new();
    for folder in host.system_folders(&MANAGED) {
        let mut parts = folders::children(&folder.join("managed-settings.d"));
        parts.retain(|part| part.extension().is_some_and(|extension| extension == "json"));
        parts.sort();
        managed.push(folder.join("managed-settings.json"));
        managed.extend(parts);
    }
    // Its copy of what an organisation's server has sent.
    managed.extend(places::root(host).map(|root| root.join("remote-settings.json")));
    let local = project.map(|root| root.join(".claude/settings.local.json"));
    let all = SettingsLayers::read(PROTOCOL.files(host, project).into_iter().chain(local).chain(managed.clone()));
    let managed = SettingsLayers::read(managed);
    let names_hooks = |kinds: &Value| *kinds == true || kinds.as_array().is_some_and(|it| it.contains(&json!("hooks")));
    let plugins_only = managed.values(&["strictPluginOnlyCustomization"]).last();
    let plugins_only = plugins_only
        .filter(|(_, kinds)| names_hooks(kinds) && !ours.is_empty())
        .map(|(file, _)| format!("{} allows only the hooks of plugins", file.display()));
    let switches = [all.switch(&["disableAllHooks"], true), managed.switch(&["allowManagedHooksOnly"], true)];
    switches.into_iter().flatten().chain(plugins_only).collect()
}
