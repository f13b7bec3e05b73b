//! Qwen Code's hooks. They cannot rewrite output.

use serde_json::Value;

use super::places;
use crate::agents::clients::genai;
use crate::agents::hook_switches::SettingsLayers;
use crate::agents::hooks::{self, HookEvent, HookForm, HookPayload, HookProtocol};
use crate::shell::ShellKind;

const MANAGED: [&str; 3] = ["/etc/qwen-code", "/Library/Application Support/QwenCode", "C:/ProgramData/qwen-code"];
const PROJECT_FILE: &str = ".qwen/settings.json";

pub static PROTOCOL: HookProtocol = HookProtocol {
    programs: &["qwen"],
    user_folder: places::root,
    user_file: "settings.json",
    project_file: PROJECT_FILE,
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
    switched_off: |host, project, _| {
        let files = genai::hooks::settings_files(host, "QWEN_CODE", &MANAGED, PROTOCOL.files(host, project));
        Vec::from_iter(SettingsLayers::read(files).switch(&["disableAllHooks"], true))
    },
    read,
    send_back: hooks::common_send_back,
    user_message: Some(hooks::common_user_message),
    prompt_permit: None,
    can_mask: false,
};

fn read(payload: &Value) -> Option<HookPayload> {
    // It submits an empty prompt with each tool's result.
    let mut notice = (payload["prompt"] != "").then(|| genai::hooks::read(payload))?;
    let shell_of = |command| ShellKind::likely(command, notice.cwd.as_deref(), super::WINDOWS_SHELL);
    notice.shell = notice.command.as_deref().map(shell_of);
    Some(notice)
}
