//! Cursor's hooks. They cannot rewrite output, and cannot show the user anything.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::agents::hooks::{HookEvent, HookForm, HookPayload, HookProtocol, is_our_prompt, text};
use crate::agents::values::as_exit_code;
use crate::formats::Parsed;

pub static PROTOCOL: HookProtocol = HookProtocol {
    programs: &["cursor", "cursor-agent"],
    user_folder: |host| Some(host.home()?.join(".cursor")),
    user_file: "hooks.json",
    project_file: ".cursor/hooks.json",
    events: &[
        ("sessionStart", HookEvent::Start),
        ("beforeSubmitPrompt", HookEvent::Prompt),
        ("postToolUse", HookEvent::Tool),
        ("postToolUseFailure", HookEvent::Tool),
        ("afterAgentResponse", HookEvent::Reply),
        ("stop", HookEvent::Stop),
        ("sessionEnd", HookEvent::End),
    ],
    former_events: &[("afterShellExecution", HookEvent::Tool)],
    form: HookForm::Entries { entry: |command, _| json!({ "command": command }), file_version: Some(1) },
    step_for_user: Some("restart Cursor; a project's hooks run only in a workspace that you trust"),
    switched_off: |_, _, _| Vec::new(),
    read,
    send_back: |reason| json!({ "followup_message": reason }),
    user_message: None,
    prompt_permit: Some("continue"),
    can_mask: false,
};

fn read(payload: &Value) -> Option<HookPayload> {
    let is_cut_short = payload["status"].as_str().is_some_and(|status| status != "completed");
    let mut notice = HookPayload {
        session: text(&payload["conversation_id"]).or_else(|| text(&payload["session_id"])).unwrap_or_default(),
        transcript: path_in(&payload["transcript_path"]),
        cwd: path_in(&payload["cwd"]).or_else(|| path_in(&payload["workspace_roots"][0])),
        must_not_block: is_cut_short || payload["loop_count"].as_u64().is_some_and(|count| count > 0),
        is_our_prompt: is_our_prompt(payload),
        message: text(&payload["text"]),
        command: text(&payload["command"]),
        duration_ms: payload["duration"].as_f64().map(|milliseconds| milliseconds as i64),
        output: payload["output"].clone(),
        ..HookPayload::default()
    };
    if payload["tool_name"].is_string() {
        add_tool_result(&mut notice, payload);
    }
    Some(notice)
}

fn add_tool_result(notice: &mut HookPayload, payload: &Value) {
    let (input, given) = (&payload["tool_input"], &payload["tool_output"]);
    // It is JSON in a string.
    let result = given.as_str().and_then(Parsed::whole).map_or_else(|| given.clone(), |it| it.root().to_value());
    notice.command = text(&input["command"]).filter(|_| payload["tool_name"] == "Shell");
    if let Some(failure) = payload["failure_type"].as_str() {
        notice.is_unfinished = failure != "error" || payload["is_interrupt"] == true;
        (notice.output, notice.marked_failed) = (payload["error_message"].clone(), true);
        return;
    }
    // It also reports 0 for a command that it has stopped waiting for, so that counts only within a stated wait.
    let is_in_time = input["timeout"].as_f64().zip(payload["duration"].as_f64()).map(|(wait, took)| took < wait);
    let exit_code = result["exitCode"].as_i64().and_then(as_exit_code);
    notice.is_unfinished = is_in_time == Some(false) || !result["shell_id"].is_null();
    notice.exit_code = exit_code.filter(|&code| code != 0 || is_in_time == Some(true));
    notice.output = result;
}

/// On Windows, paths may arrive as `/c:/…`.
fn path_in(value: &Value) -> Option<PathBuf> {
    let path = text(value)?;
    let from_drive = path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":"));
    Some(from_drive.unwrap_or(&path).into())
}
