//! Claude Code's hooks.

use serde_json::{Value, json};

use super::places;
use super::shell_result::shell_of;
use crate::agents::hooks::{self, HookEvent, HookPayload, HookProtocol, text};

pub static PROTOCOL: HookProtocol = HookProtocol {
    user_file: |host| Some(places::root(host)?.join("settings.json")),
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
    entry: |command, _| hooks::entry_naming_shell(command),
    file_version: None,
    step_for_user: None,
    read,
    send_back: hooks::common_send_back,
    user_message: Some("systemMessage"),
    prompt_permit: None,
    can_mask: true,
};

fn read(payload: &Value) -> Option<HookPayload> {
    // Another client imports these settings, and calls the hooks in them with its own payloads.
    if payload["conversation_id"].is_string() {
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
        notice.exit_code = error.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.parse().ok());
        notice.output = error.into();
    } else {
        // It takes a status of 1 from programs such as grep for a success, and says so.
        notice.exit_code = response["returnCodeInterpretation"].is_null().then_some(0);
        notice.rewrite = Some(
            |output| json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "updatedToolOutput": output } }),
        );
        notice.side_file = text(&response["persistedOutputPath"]).map(Into::into);
    }
    Some(notice)
}
