//! The plugin in `plugin/`, run by its own command lines.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Repo, Run, Sandbox, Transcript};

/// Each agent, with the plugin's hooks for it, and the file that `hooks install` writes.
const AGENTS: [(&str, &str, &str); 3] = [
    ("claude-code", "hooks/claude-code.json", "home/.claude/settings.json"),
    ("codex", "hooks/codex.json", "home/.codex/hooks.json"),
    ("gemini", "extension/hooks/hooks.json", "home/.gemini/settings.json"),
];

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("plugin").join(path)
}

fn read(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Lays the plugin out as each client does when it installs it.
fn install_plugin(sandbox: &Sandbox) {
    let in_claude = "home/.claude/plugins/cache/afterrun/afterrun/0.1.0";
    for (from, to) in [
        ("", in_claude),
        ("", "home/.codex/plugins/cache/afterrun/afterrun/0.1.0"),
        ("extension", "home/.gemini/extensions/afterrun"),
    ] {
        fs::create_dir_all(sandbox.path(to).parent().unwrap()).unwrap();
        Run::of(sandbox.command("cp").arg("-R").arg(source(from)).arg(sandbox.path(to))).exits(0);
    }
    let installs = json!({"plugins": {"afterrun@afterrun": [{"installPath": sandbox.path(in_claude)}]}});
    sandbox.write("home/.claude/plugins/installed_plugins.json", installs.to_string());
    sandbox.write("home/.claude/settings.json", r#"{"enabledPlugins": {"afterrun@afterrun": true}}"#);
    sandbox.write("home/.codex/config.toml", "[plugins.\"afterrun@afterrun\"]\nenabled = true\n");
}

/// A PATH with the tools that the hooks need, and no afterrun.
fn bare_path(sandbox: &Sandbox) -> PathBuf {
    let folder = sandbox.path("tools");
    if fs::create_dir(&folder).is_ok() {
        for tool in ["bash", "cat", "git", "grep", "sh"] {
            let path = sandbox.path_variable("bin");
            let found = std::env::split_paths(&path).map(|it| it.join(tool)).find(|it| it.exists());
            symlink(found.unwrap(), folder.join(tool)).unwrap();
        }
    }
    folder
}

fn install_program(sandbox: &Sandbox) {
    fs::create_dir_all(sandbox.path("home/.local/bin")).unwrap();
    symlink(env!("CARGO_BIN_EXE_afterrun"), sandbox.path("home/.local/bin/afterrun")).unwrap();
}

/// Runs the first entry for `event` in a file of hooks, and returns what it printed.
#[track_caller]
fn fire(sandbox: &Sandbox, file: PathBuf, event: &str, payload: &Value) -> String {
    let mut shell = sandbox.command("bash");
    shell.args(["-c", read(file)["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()]);
    shell.env("PATH", format!(".:{}", bare_path(sandbox).display())).env("extensionPath", source("extension"));
    shell.env("CLAUDE_PLUGIN_ROOT", source("")).env("PLUGIN_ROOT", source(""));
    let run = Run::with_input(&mut shell, payload.to_string().as_bytes());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    run.stdout
}

fn status(sandbox: &Sandbox, agent: &str) -> Value {
    let mut command = sandbox.program(&["hooks", "status", "--agent", agent, "--json"]);
    Run::of(command.env("PATH", bare_path(sandbox))).json()["agents"][0].clone()
}

fn payload(repo: &Repo, message: &str) -> Value {
    let session = Transcript::new(&repo.path).prompt("Add notes.").say(message);
    let path = session.save(repo.sandbox);
    json!({"session_id": session.id, "transcript_path": path, "cwd": repo.path, "last_assistant_message": message})
}

#[test]
fn its_hooks_are_those_that_an_install_writes() {
    let sandbox = Sandbox::new();
    for (agent, in_plugin, installed) in AGENTS {
        sandbox.afterrun(&["hooks", "install", "--agent", agent, "--yes"]).exits(0);
        let [ours, theirs] = [source(in_plugin), sandbox.path(installed)].map(|file| {
            let mut hooks = read(file)["hooks"].take();
            for (event, entries) in hooks.as_object_mut().unwrap() {
                let hook = entries[0]["hooks"][0].as_object_mut().unwrap();
                for command in ["command", "commandWindows"].into_iter().filter_map(|key| hook.remove(key)) {
                    assert!(command.as_str().unwrap().ends_with(&format!(" {agent} {event}")), "{command}");
                }
            }
            hooks
        });
        assert_eq!(ours, theirs, "{agent}");
    }
}

#[test]
fn its_manifests_have_the_programs_version() {
    for manifest in [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "extension/gemini-extension.json"] {
        assert_eq!(read(source(manifest))["version"], env!("CARGO_PKG_VERSION"), "{manifest}");
    }
}

#[test]
fn a_missing_program_is_mentioned_once_and_a_projects_own_is_never_run() {
    let sandbox = Sandbox::new();
    let decoy = sandbox.write("afterrun", "#!/bin/sh\necho decoy\n");
    fs::set_permissions(decoy, fs::Permissions::from_mode(0o755)).unwrap();
    for (_, file, _) in AGENTS {
        let mut said = fire(&sandbox, source(file), "SessionStart", &json!({"source": "startup"}));
        for event in read(source(file))["hooks"].as_object().unwrap().keys() {
            said += &fire(&sandbox, source(file), event, &json!({"source": "compact"}));
        }
        let answer: Value = serde_json::from_str(&said).unwrap();
        assert!(answer["systemMessage"].as_str().unwrap().starts_with("afterrun is not installed"));
    }
}

#[test]
fn a_launcher_that_cannot_start_gives_way_to_homebrews_program() {
    let sandbox = Sandbox::new();
    let launcher = sandbox.write("home/.local/bin/afterrun", "#!/bin/sh\nexit 127\n");
    fs::set_permissions(launcher, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir_all(sandbox.path("brew/bin")).unwrap();
    symlink(env!("CARGO_BIN_EXE_afterrun"), sandbox.path("brew/bin/afterrun")).unwrap();
    let payload = payload(&sandbox.pushed("shop"), "I created `notes.txt`.");
    assert!(fire(&sandbox, source(AGENTS[0].1), "Stop", &payload).contains("block"));
}

#[test]
fn status_knows_the_plugin_and_whether_it_can_run() {
    let sandbox = Sandbox::new();
    install_plugin(&sandbox);
    assert_eq!(status(&sandbox, "codex")["problems"], json!(["the plugin cannot find afterrun; put it on PATH"]));
    install_program(&sandbox);
    for (agent, file, _) in AGENTS {
        fire(&sandbox, source(file), "SessionEnd", &json!({"session_id": "s1"}));
        let status = status(&sandbox, agent);
        assert_eq!((&status["installed"], &status["problems"]), (&json!(true), &json!([])), "{agent}");
        assert!(status["hooks"].as_array().unwrap().iter().any(|hook| hook["last_ran"].is_string()), "{agent}");
    }
    sandbox.afterrun(&["hooks", "uninstall", "--yes"]).shows("plugin still runs");

    sandbox.write("home/.codex/config.toml", "[plugins.\"afterrun@afterrun\"]\nenabled = false\n");
    assert_eq!(status(&sandbox, "codex")["installed"], false);
    let elsewhere = json!({"installPath": source(""), "scope": "project", "projectPath": sandbox.path("other")});
    let installs = json!({"plugins": {"afterrun@afterrun": [elsewhere]}});
    sandbox.write("home/.claude/plugins/installed_plugins.json", installs.to_string());
    sandbox.write("home/.claude/settings.json", "{}");
    assert_eq!(status(&sandbox, "claude-code")["installed"], false);
}

#[test]
fn status_sees_its_hooks_switched_off() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    install_plugin(&sandbox);
    install_program(&sandbox);
    let status = |agent| repo.afterrun(&["hooks", "status", "--agent", agent]);

    let off = "[hooks.state.'afterrun@afterrun:hooks/codex.json:stop:0:0']\nenabled = false\n";
    sandbox.write("home/.codex/config.toml", format!("[plugins.'afterrun@afterrun']\nenabled = true\n{off}"));
    status("codex").exits(1).shows("config.toml");

    let here = format!("{}/*", repo.path.display());
    for (rules, code) in [(json!(["/*", format!("!{here}")]), 1), (json!(["!/*", here]), 0), (json!(["!/other/*"]), 0)]
    {
        let enablement = json!({"afterrun": {"overrides": rules}});
        sandbox.write("home/.gemini/extensions/extension-enablement.json", enablement.to_string());
        status("gemini").exits(code);
    }
    let command = read(source(AGENTS[2].1))["hooks"]["AfterAgent"][0]["hooks"][0]["command"].take();
    let command = command.as_str().unwrap().replace("${extensionPath}", "/home/.gemini/extensions/afterrun");
    sandbox.write("home/.gemini/settings.json", json!({"hooksConfig": {"disabled": [command]}}).to_string());
    status("gemini").exits(1).shows("settings.json");
}

#[test]
fn exposure_has_nothing_against_it() {
    let sandbox = Sandbox::new();
    install_plugin(&sandbox);
    let report = sandbox.afterrun(&["exposure", "--json"]).json();
    assert!(report["extensions"].as_array().unwrap().len() >= 3);
    for extension in report["extensions"].as_array().unwrap() {
        assert_eq!((&extension["evidence"], &extension["unread"]), (&json!([]), &json!([])));
    }
}

#[test]
fn installed_both_ways_each_event_is_answered_once() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    install_program(&sandbox);
    repo.afterrun(&["hooks", "install", "--agent", "claude-code", "--yes"]).exits(0);
    let (_, in_plugin, installed) = AGENTS[0];
    let (plugin, settings) = (source(in_plugin), sandbox.path(installed));
    let payload = payload(&repo, "I created `notes.txt`.");
    let sends_back = |file: &PathBuf| fire(&sandbox, file.clone(), "Stop", &payload).contains("block");

    assert_eq!([&plugin, &settings].map(sends_back), [true, false]);
    assert_eq!([&settings, &plugin].map(sends_back), [true, false]);
    let at_once = std::thread::scope(|scope| {
        [&plugin, &settings].map(|file| scope.spawn(|| sends_back(file))).map(|call| call.join().unwrap())
    });
    assert_ne!(at_once[0], at_once[1]);
    // The client may skip one, as untrusted.
    assert_eq!([&plugin, &plugin].map(sends_back), [true, true]);
}

#[test]
fn it_takes_no_snapshot_until_an_install_has_asked() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("shop");
    install_plugin(&sandbox);
    install_program(&sandbox);
    sandbox.write(repo.path.join("draft.txt"), "unsaved");
    let has_snapshot_after_start = || {
        fire(&sandbox, source(AGENTS[0].1), "SessionStart", &payload(&repo, "Hello."));
        !sandbox.afterrun(&["hooks", "status", "--json"]).json()["kept_snapshots"].is_null()
    };
    assert!(!has_snapshot_after_start());
    assert_eq!(status(&sandbox, "claude-code")["snapshots"], "awaits_install");
    repo.afterrun(&["hooks", "install", "--agent", "claude-code", "--yes"]).exits(0);
    assert!(has_snapshot_after_start());
}
