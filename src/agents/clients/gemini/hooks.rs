//! Gemini CLI's hooks.

use std::path::Path;

use serde_json::Value;

use super::places;
use super::setup::MANAGED;
use crate::agents::clients::genai;
use crate::agents::hook_switches::{InstalledHook, SettingsLayers, one_switched_off};
use crate::agents::hooks::{self, HookEvent, HookForm, HookPayload, HookProtocol, TIMEOUT_SECONDS, text};
use crate::agents::setup::{settings, texts};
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
        problems.extend(named.map(|hook| one_switched_off(file, hook.event)));
        let of_plugin = texts(names).filter(|name| ours.is_empty() && name.contains("afterrun"));
        let events = of_plugin.filter_map(|name| Some(name.split_once("run.cmd\" gemini ")?.1));
        problems.extend(events.map(|event| one_switched_off(file, event)));
    }
    problems.extend(plugin_off_here(host).filter(|_| ours.is_empty()));
    problems
}

/// The last rule that fits the folder holds. With `!` it switches off, and with `*` it covers the folders below.
fn plugin_off_here(host: &Host) -> Option<String> {
    let file = places::root(host)?.join("extensions/extension-enablement.json");
    let here = format!("{}/", host.cwd().display()).replace('\\', "/");
    let here = here.trim_start_matches('/');
    let fits = |rule: &&str| {
        let folder = rule.trim_start_matches(['!', '/']);
        folder.strip_suffix('*').map_or(here == folder, |above| here.starts_with(above))
    };
    let rules = settings(&file);
    let is_off = texts(&rules["afterrun"]["overrides"]).filter(fits).last()?.starts_with('!');
    is_off.then(|| format!("{} switches the plugin off in this folder", file.display()))
}
