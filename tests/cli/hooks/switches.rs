//! Hooks that a client's settings switch off.

use serde_json::{Value, json};

use crate::support::{Repo, Run, Sandbox};

const ALL_OFF: &str = r#"{"disableAllHooks": true}"#;

fn status(repo: &Repo, agent: &str) -> Run {
    let mut command = repo.sandbox.program(&["hooks", "status", "--agent", agent]);
    Run::of(command.current_dir(&repo.path).env("AFTERRUN_SYSTEM_ROOT", repo.sandbox.path("system")))
}

#[test]
fn a_switch_in_any_layer_is_a_problem() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.afterrun(&["hooks", "install", "--agent", "claude-code,codex,gemini,qwen,copilot", "--yes"]).exits(0);
    let codex_hooks = sandbox.path("home/.codex/hooks.json");
    let one_of_codex = format!("[hooks.state.'{}:post_tool_use:0:0']\nenabled = false\n", codex_hooks.display());
    let of_gemini: Value =
        serde_json::from_slice(&std::fs::read(sandbox.path("home/.gemini/settings.json")).unwrap()).unwrap();
    let command = &of_gemini["hooks"]["AfterAgent"][0]["hooks"][0]["command"];
    let one_of_gemini = json!({"hooksConfig": {"disabled": [command]}}).to_string();
    for (agent, name, text) in [
        ("claude-code", ".claude/settings.json", ALL_OFF),
        ("claude-code", ".claude/settings.local.json", ALL_OFF),
        ("claude-code", "/system/etc/claude-code/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#),
        ("claude-code", "/system/etc/claude-code/managed-settings.d/10.json", ALL_OFF),
        ("claude-code", "/home/.claude/remote-settings.json", r#"{"strictPluginOnlyCustomization": ["hooks"]}"#),
        ("codex", "/home/.codex/config.toml", "[features]\nhooks = false\n"),
        ("codex", "/home/.codex/config.toml", &one_of_codex),
        ("codex", ".codex/config.toml", "features.codex_hooks = false\n"),
        ("codex", "/system/etc/codex/requirements.toml", "allow_managed_hooks_only = true\n"),
        ("gemini", ".gemini/settings.json", &one_of_gemini),
        ("gemini", "/system/etc/gemini-cli/system-defaults.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ("qwen", "/system/etc/qwen-code/settings.json", ALL_OFF),
        ("copilot", ".github/copilot/settings.local.json", ALL_OFF),
        ("copilot", ".claude/settings.json", ALL_OFF),
    ] {
        let file = name.strip_prefix('/').map_or_else(|| repo.write(name, text), |name| sandbox.write(name, text));
        status(&repo, agent).exits(1).shows(file.file_name().unwrap().to_str().unwrap());
        std::fs::remove_file(file).unwrap();
        status(&repo, agent).exits(0);
    }
}

#[test]
fn the_strongest_layer_decides_and_a_switch_without_hooks_is_no_problem() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    sandbox.write("home/.claude/settings.json", ALL_OFF);
    status(&repo, "claude-code").exits(0);
    repo.afterrun(&["hooks", "install", "--agent", "claude-code", "--yes"]).exits(0);
    status(&repo, "claude-code").exits(1);
    repo.write(".claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    status(&repo, "claude-code").exits(0);
    sandbox.write("system/etc/claude-code/managed-settings.json", ALL_OFF);
    status(&repo, "claude-code").exits(1);
}
