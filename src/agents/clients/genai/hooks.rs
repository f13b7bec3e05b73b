//! What a hook is told of a tool's result, how a masked one is handed back, and the settings that bear on hooks.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{CallResponse, shell_result};
use crate::agents::hooks::{self, HookPayload, text};
use crate::agents::session::Ending;
use crate::base::host::Host;
use crate::formats::Json;

/// The only way to replace a result is to refuse it, so the model is told what really happened.
const MASKED: &str = "the tool ran as usual, and afterrun has masked secrets in its result, which follows.\n";
/// What the client puts before the reason for a refusal.
const REFUSED: &str = "Tool result blocked: ";

pub fn read(payload: &Value) -> HookPayload {
    let (mut notice, input) = (hooks::common_notice(payload), &payload["tool_input"]);
    let is_failure = payload["error"].is_string();
    notice.output = if is_failure { &payload["error"] } else { &payload["tool_response"]["llmContent"] }.clone();
    notice.command = notice.command.filter(|_| payload["tool_name"] == "run_shell_command");
    if notice.command.is_some() {
        let is_error = is_failure || !payload["tool_response"]["error"].is_null();
        let status = if is_error { "error" } else { "success" };
        let outcome = CallResponse { response: Json::default(), status, display: Json::default() };
        let result = shell_result::parse(outcome, notice.output.as_str().unwrap_or_default());
        notice.is_unfinished =
            result.ending != Ending::Finished || input["is_background"] == true || payload["is_interrupt"] == true;
        (notice.exit_code, notice.marked_failed) = (result.exit_code, is_error);
        notice.command_folder = text(&input["dir_path"]).or_else(|| text(&input["directory"])).map(Into::into);
    }
    notice
}

/// The answer that puts `output`, a text, in the place of a tool's result.
pub fn replacement(output: Value) -> Value {
    json!({ "decision": "deny", "reason": format!("{MASKED}{}", output.as_str().unwrap_or_default()) })
}

/// The tool's own result, in the error that the client stores for a [`replacement`].
pub fn replaced(error: &str) -> Option<&str> {
    error.strip_prefix(REFUSED).unwrap_or(error).strip_prefix(MASKED)
}

/// The files of settings, weakest first: the system's defaults, `own`, and the system's overrides. Variables whose names
/// begin with `prefix` move the system's out of `folders`.
pub fn settings_files(host: &Host, prefix: &str, folders: &[&str], own: Vec<PathBuf>) -> Vec<PathBuf> {
    let usual = || Some(host.system_folders(folders).first()?.join("settings.json"));
    let overrides = host.path_var(&format!("{prefix}_SYSTEM_SETTINGS_PATH")).or_else(usual);
    let beside = overrides.as_ref().map(|file| file.with_file_name("system-defaults.json"));
    let defaults = host.path_var(&format!("{prefix}_SYSTEM_DEFAULTS_PATH")).or(beside);
    defaults.into_iter().chain(own).chain(overrides).collect()
}
