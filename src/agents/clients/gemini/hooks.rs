//! Gemini CLI's hooks.

use serde_json::Value;

use super::places;
use crate::agents::clients::genai;
use crate::agents::hooks::{self, HookEvent, HookPayload, HookProtocol, TIMEOUT_SECONDS, text};

pub static PROTOCOL: HookProtocol = HookProtocol {
    user_file: |host| Some(places::root(host)?.join("settings.json")),
    project_file: ".gemini/settings.json",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("BeforeAgent", HookEvent::Prompt),
        ("AfterTool", HookEvent::Tool),
        ("AfterAgent", HookEvent::Stop),
        ("SessionEnd", HookEvent::End),
    ],
    former_events: &[],
    entry: |command, _| hooks::common_entry(command, TIMEOUT_SECONDS * 1000),
    file_version: None,
    step_for_user: Some("it runs hooks only in folders that you trust"),
    read,
    send_back: hooks::common_send_back,
    user_message: Some("systemMessage"),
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
