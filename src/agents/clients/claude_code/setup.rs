//! Claude Code's extensions, and its rules about its own history.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::places;
use crate::agents::setup::{
    self, ExtensionKind, ExtensionSetup, ExtensionState, FolderForm, HistoryGuard, HistoryPolicy, HistoryReferences,
    settings, texts,
};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::host::system::Os;
use crate::formats::edit::{self, SettingChange};

pub static HISTORY_REFERENCES: HistoryReferences = HistoryReferences {
    roots: &[".claude", ".config/claude", "claude_config_dir"],
    children: &["projects", "history.jsonl", "file-history", "paste-cache", "transcripts", "shell-snapshots"],
    paths: &[],
    tools: &[
        r"ccusage|claude-code-log|claude-code-transcripts|claude-conversation-extractor|claude-extract|cclogviewer",
        r"get_?session_?messages|conversation_search|recent_chats",
    ],
};

pub const MANAGED: [&str; 3] =
    ["/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode"];
const IN_FOLDER: [(&str, FolderForm); 7] = [
    ("skills", FolderForm::Skills),
    ("commands", FolderForm::Each(ExtensionKind::Command)),
    ("agents", FolderForm::Each(ExtensionKind::Subagent)),
    ("rules", FolderForm::Each(ExtensionKind::Rule)),
    ("CLAUDE.md", FolderForm::Each(ExtensionKind::Rule)),
    ("settings.json", FolderForm::Settings),
    ("settings.local.json", FolderForm::Settings),
];
/// Each with what the Read tool is denied in it. The rest of `projects` is memory and spilled results, which must work.
const GUARDED: [(&str, &str); 4] =
    [("projects", "/**/*.jsonl"), ("history.jsonl", ""), ("file-history", "/**"), ("paste-cache", "/**")];
/// What follows the client's folder in a shell command that is refused. A `Read` rule misses a path with a wildcard,
/// and any program that the client does not know. `*` is any text, and `\*` a star.
const IN_COMMANDS: [&str; 10] = [
    "projects*.jsonl*",
    r"projects*/\*/\**",
    "projects",
    "projects *",
    "projects/",
    "projects/ *",
    r"projects/\*",
    r"projects/\* *",
    "history.jsonl*",
    r"\*.jsonl*",
];
const LIMITS: &[&str] = &[
    "Read is refused a transcript, as is a command that spells out its path, such as cat ~/.claude/projects/*/*.jsonl. Without the sandbox these still read: a script, grep -r on ~/.claude, and grep -r or cat * on one project's transcripts",
    "hooks, MCP servers and other agents always can, and Read still opens spilled results",
    "Read, Write and cat are refused .env files with the usual names, below the session's folder. Programs still load them, unless the sandbox is on: then your tests cannot either, so those rules come only with --sandbox",
];

pub fn setup(host: &Host, projects: &[PathBuf]) -> Option<ExtensionSetup> {
    let (mut setup, root) = (ExtensionSetup::default(), places::root(host));
    setup.add(&root, &IN_FOLDER);
    setup.add(host.path_var("CLAUDE_CONFIG_DIR").or(host.home()), &[(".claude.json", FolderForm::Settings)]);
    let managed = [("managed-settings.json", FolderForm::Settings), ("managed-settings.d", FolderForm::Settings)];
    setup.add(host.system_folders(&MANAGED), &managed);
    let folders: Vec<_> = projects.iter().map(|project| project.join(".claude")).collect();
    setup.add_in(&folders, &IN_FOLDER);
    let rule = || FolderForm::Each(ExtensionKind::Rule);
    setup.add_in(projects, &[("CLAUDE.md", rule()), ("CLAUDE.local.md", rule()), (".mcp.json", FolderForm::Settings)]);

    let of_user = root.as_deref().map(settings_in).unwrap_or_default();
    // A project's choice holds only there.
    let overrides = of_user.iter().filter_map(|it| it["skillOverrides"].as_object()).flatten();
    let off = overrides.filter(|(_, choice)| *choice == "off");
    setup.switched_off.extend(off.map(|(name, _)| (ExtensionKind::Skill, name.clone())));

    let all: Vec<_> = of_user.into_iter().chain(folders.iter().flat_map(|folder| settings_in(folder))).collect();
    all.iter().for_each(|it| setup.switch_off(ExtensionKind::McpServer, &it["disabledMcpjsonServers"]));
    let cache = host.path_var("CLAUDE_CODE_PLUGIN_CACHE_DIR").or(root.map(|root| root.join("plugins")));
    let seeds = host.var("CLAUDE_CODE_PLUGIN_SEED_DIR").into_iter().flat_map(std::env::split_paths);
    for plugins in cache.into_iter().chain(seeds) {
        add_plugins(&mut setup, &plugins, &all);
    }
    Some(setup)
}

fn settings_in(folder: &Path) -> [Value; 2] {
    ["settings.json", "settings.local.json"].map(|name| settings(&folder.join(name)))
}

fn add_plugins(setup: &mut ExtensionSetup, plugins: &Path, all_settings: &[Value]) {
    let installed = settings(&plugins.join("installed_plugins.json"));
    for (name, installs) in installed["plugins"].as_object().into_iter().flatten() {
        // The first version of the file has one install, not a list.
        let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
        for install in installs {
            let Some(path) = install["installPath"].as_str().map(|path| plugins.join(path)) else { continue };
            let choices: Vec<_> = all_settings.iter().filter_map(|it| it["enabledPlugins"][name].as_bool()).collect();
            let by_default = || settings(&path.join(".claude-plugin/plugin.json"))["defaultEnabled"] != false;
            let is_enabled = if choices.is_empty() { by_default() } else { choices.contains(&true) };
            // It is for a project whose settings were not read.
            let is_elsewhere = choices.is_empty() && install["projectPath"].is_string();
            let state = if is_elsewhere { ExtensionState::Unknown } else { ExtensionState::enabled_if(is_enabled) };
            setup.add_plugin(path, name, state);
        }
    }
    for (path, name) in setup::plugin_versions_in(&plugins.join("cache")) {
        // Without the list of installs, a plugin that is switched on may be any version here.
        let may_be_on = installed.is_null() && all_settings.iter().any(|it| it["enabledPlugins"][&name] == true);
        setup.add_plugin(path, name, if may_be_on { ExtensionState::Unknown } else { ExtensionState::Cached });
    }
    setup.add([plugins], &[("marketplaces", FolderForm::Catalogue)]);
}

pub fn policy(host: &Host) -> Result<HistoryPolicy> {
    let Some(root) = places::root(host) else { return Ok(HistoryPolicy::default()) };
    let file = root.join("settings.json");
    let own = edit::read(&file)?;
    let project = host.cwd().ancestors().map(|folder| folder.join(".claude")).find(|folder| folder.is_dir());
    let of_project = project.map(|folder| settings_in(&folder)).unwrap_or_default();
    let denied: Vec<_> = of_project.iter().chain([&own]).flat_map(|it| texts(&it["permissions"]["deny"])).collect();
    let transcript = root.join("projects/p/s.jsonl");
    let reads = GUARDED.map(|(name, rest)| deny(format!("Read({}{rest})", in_rule(host, &root.join(name)))));
    let shell = GUARDED.map(|(name, _)| {
        SettingChange::append(&["sandbox", "filesystem", "denyRead"], setup::from_home(host, &root.join(name)))
    });
    let folder = setup::from_home(host, &root);
    let commands = IN_COMMANDS.map(|rest| deny(format!("Bash(*{}/{rest})", folder.trim_start_matches('~'))));
    let guards_env = denied.iter().any(|rule| rule.starts_with("Read(") && setup::names_env_file(rule));
    let is_sandboxed = own["sandbox"]["enabled"] == true;
    let is_denied = |path: &Path| denied.iter().any(|rule| covers(host, rule, path));
    let stops_wildcards = is_sandboxed
        || is_denied(&root.join("projects/p"))
        || denied.iter().any(|rule| deny((*rule).to_owned()) == commands[0]);

    let mut rules = [&reads[..], &commands, &shell].concat();
    let mut sandbox = vec![
        SettingChange::set(&["sandbox", "enabled"], true),
        SettingChange::set(&["sandbox", "allowUnsandboxedCommands"], false),
    ];
    // The sandbox applies `Read` rules to every program.
    if is_sandboxed { &mut sandbox } else { &mut rules }.extend(env_rules(guards_env));
    let days = own["cleanupPeriodDays"].as_u64().unwrap_or(30);
    Ok(HistoryPolicy {
        retention: Some(format!("{days} days, and the prompt history for ever")),
        guards_env: Some(guards_env),
        guards_history: Some(is_denied(&transcript) && stops_wildcards),
        remedy: Some(HistoryGuard { file, rules, sandbox, limits: LIMITS }),
    })
}

fn deny(rule: String) -> SettingChange {
    SettingChange::append(&["permissions", "deny"], rule)
}

fn env_rules(is_guarded_already: bool) -> Vec<SettingChange> {
    let mut rules = Vec::from(setup::ENV_FILES.map(|name| format!("Read({name})")));
    rules.push(r"Bash(cat .env\**)".into());
    // A folder of that name is a virtualenv. The exception would also loosen a rule of the user's.
    if !is_guarded_already {
        rules.push("Read(!.env/)".into());
    }
    rules.into_iter().map(deny).collect()
}

/// Whether `rule` is one for the Read tool that matches `path` from any folder.
fn covers(host: &Host, rule: &str, path: &Path) -> bool {
    let pattern = rule.strip_prefix("Read(").and_then(|rest| rest.strip_suffix(')'));
    let glob = pattern.filter(|pattern| pattern.starts_with(['~', '/'])).and_then(|it| globset::Glob::new(it).ok());
    let Some(matcher) = glob.map(|glob| glob.compile_matcher()) else { return false };
    matcher.is_match(in_rule(host, path)) || matcher.is_match(from_disk_root(host.os(), path))
}

fn in_rule(host: &Host, path: &Path) -> String {
    let spelled = setup::from_home(host, path);
    if spelled.starts_with('~') { spelled } else { from_disk_root(host.os(), path) }
}

/// In a rule, one leading slash means the folder of the settings, and two the root of the disk. `D:\` is `//d/`.
fn from_disk_root(os: Os, path: &Path) -> String {
    if os != Os::Windows {
        return format!("/{}", path.display());
    }
    let text = path.to_string_lossy().replace('\\', "/");
    match text.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("//{}/{rest}", drive.to_lowercase()),
        _ => format!("/{text}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_names_a_drive_as_a_folder() {
        let root = tempfile::tempdir().unwrap();
        let (host, path) =
            (Host::isolated(root.path()).with_os(Os::Windows), Path::new(r"D:\Agents\claude\history.jsonl"));
        assert_eq!(in_rule(&host, path), "//d/Agents/claude/history.jsonl");
        assert!(covers(&host, "Read(//d/Agents/**)", path) && !covers(&host, "Read(//c/Agents/**)", path));
    }
}
