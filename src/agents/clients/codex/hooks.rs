//! Codex's hooks. They are told no exit code, and cannot rewrite output.

use std::path::Path;

use super::places;
use crate::agents::hook_switches::{InstalledHook, SettingsLayers, one_switched_off};
use crate::agents::hooks::{self, HookEvent, HookForm, HookProtocol, TIMEOUT_SECONDS};
use crate::base::host::Host;

/// It allows no longer at the end of a session.
const END_SECONDS: u64 = 3;
/// How its settings name our plugin's file of hooks.
const PLUGIN_HOOKS: &str = "afterrun@afterrun:hooks/codex.json";

pub static PROTOCOL: HookProtocol = HookProtocol {
    programs: &["codex"],
    user_folder: places::root,
    user_file: "hooks.json",
    project_file: ".codex/hooks.json",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("PostToolUse", HookEvent::Tool),
        ("Stop", HookEvent::Stop),
        ("SessionEnd", HookEvent::End),
    ],
    former_events: &[],
    form: HookForm::Entries {
        entry: |command, moment| {
            hooks::common_entry(command, if moment == HookEvent::End { END_SECONDS } else { TIMEOUT_SECONDS })
        },
        file_version: None,
    },
    step_for_user: Some("start `codex` and trust the new hooks when it asks; until then it skips them without a word"),
    switched_off,
    read: |payload| {
        let mut notice = hooks::common_notice(payload);
        notice.command = notice.command.filter(|_| payload["tool_name"] == "Bash");
        Some(notice)
    },
    send_back: hooks::common_send_back,
    user_message: Some(hooks::common_user_message),
    prompt_permit: None,
    can_mask: false,
};

fn switched_off(host: &Host, project: Option<&Path>, ours: &[InstalledHook]) -> Vec<String> {
    let system = host.system_folders(&["/etc/codex", "C:/ProgramData/OpenAI/Codex"]);
    let in_system = |name: &'static str| system.iter().map(move |folder| folder.join(name));
    let own = PROTOCOL.files(host, project).into_iter().map(|file| file.with_file_name("config.toml"));
    let managed = in_system("managed_config.toml").chain(in_system("requirements.toml"));
    let layers = SettingsLayers::read(in_system("config.toml").chain(own).chain(managed));
    // The second name is the older.
    let feature = if layers.values(&["features", "hooks"]).next().is_some() { "hooks" } else { "codex_hooks" };
    let required = SettingsLayers::read(in_system("requirements.toml"));
    let mut problems = Vec::from_iter(layers.switch(&["features", feature], false));
    problems.extend(required.switch(&["allow_managed_hooks_only"], true));
    let of_entries = ours.iter().map(|hook| (hook.file.display().to_string(), hook.event, hook.position));
    let of_plugin =
        PROTOCOL.events.iter().filter(|_| ours.is_empty()).map(|&(event, _)| (PLUGIN_HOOKS.to_owned(), event, 0));
    for (source, event, position) in of_entries.chain(of_plugin) {
        let key = format!("{source}:{}:{position}:0", in_snake_case(event));
        let keys = ["hooks", "state", &key, "enabled"];
        let choice = layers.values(&keys).last().filter(|(_, is_on)| **is_on == false);
        problems.extend(choice.map(|(file, _)| one_switched_off(file, event)));
    }
    problems
}

fn in_snake_case(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        words.extend((letter.is_ascii_uppercase() && !words.is_empty()).then_some('_'));
        words.push(letter.to_ascii_lowercase());
    }
    words
}
