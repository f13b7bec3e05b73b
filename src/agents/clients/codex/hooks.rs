//! Codex's hooks. They are told no exit code, and cannot rewrite output.

use super::places;
use crate::agents::hooks::{self, HookEvent, HookProtocol, TIMEOUT_SECONDS};

/// It allows no longer at the end of a session.
const END_SECONDS: u64 = 3;

pub static PROTOCOL: HookProtocol = HookProtocol {
    user_file: |host| Some(places::root(host)?.join("hooks.json")),
    project_file: ".codex/hooks.json",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("PostToolUse", HookEvent::Tool),
        ("Stop", HookEvent::Stop),
        ("SessionEnd", HookEvent::End),
    ],
    former_events: &[],
    entry: |command, moment| {
        hooks::common_entry(command, if moment == HookEvent::End { END_SECONDS } else { TIMEOUT_SECONDS })
    },
    file_version: None,
    step_for_user: Some("start `codex` and trust the new hooks when it asks; until then it skips them without a word"),
    read: |payload| {
        let mut notice = hooks::common_notice(payload);
        notice.command = notice.command.filter(|_| payload["tool_name"] == "Bash");
        Some(notice)
    },
    send_back: hooks::common_send_back,
    user_message: Some("systemMessage"),
    prompt_permit: None,
    can_mask: false,
};
