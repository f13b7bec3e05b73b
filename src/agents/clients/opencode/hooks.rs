//! OpenCode's hooks. It runs no commands itself, so a plugin of ours does, with input in the common shape.

use serde_json::{Value, json};

use super::setup;
use crate::agents::hooks::{self, HookEvent, HookForm, HookPayload, HookProtocol, text};
use crate::agents::values::as_exit_code;

pub static PROTOCOL: HookProtocol = HookProtocol {
    programs: &["opencode"],
    user_folder: |host| setup::roots(host).into_iter().next(),
    user_file: "plugins/afterrun.js",
    project_file: ".opencode/plugins/afterrun.js",
    events: &[
        ("start", HookEvent::Start),
        ("prompt", HookEvent::Prompt),
        ("tool", HookEvent::Tool),
        ("stop", HookEvent::Stop),
        ("end", HookEvent::End),
    ],
    former_events: &[],
    form: HookForm::Script(include_str!("plugin.js")),
    step_for_user: Some("restart OpenCode"),
    switched_off: |host, _, _| {
        let is_pure = host.var("OPENCODE_PURE").is_some_and(|it| it == "1" || it.eq_ignore_ascii_case("true"));
        Vec::from_iter(is_pure.then(|| "OPENCODE_PURE switches all plugins off".to_owned()))
    },
    read,
    send_back: |reason| json!({ "reason": reason }),
    user_message: Some(|warning| json!({ "warning": warning })),
    prompt_permit: None,
    // It has stored a command's output by the time that a plugin sees it.
    can_mask: false,
};

fn read(payload: &Value) -> Option<HookPayload> {
    let (mut notice, result) = (hooks::common_notice(payload), &payload["tool_response"]);
    notice.command = notice.command.filter(|_| payload["tool_name"] == "bash");
    notice.command_folder = text(&payload["tool_input"]["workdir"]).map(Into::into);
    // It is null after a timeout or an interrupt.
    let exit = result["metadata"].get("exit");
    notice.is_unfinished = exit.is_some_and(Value::is_null);
    notice.exit_code = exit.and_then(Value::as_i64).and_then(as_exit_code);
    // A server's tool has `content`.
    notice.output = result.get("output").unwrap_or(&result["content"]).clone();
    notice.side_file = text(&result["metadata"]["outputPath"]).map(Into::into);
    Some(notice)
}
