//! Installing, uninstalling and the status.

use std::fs;

use serde_json::{Value, json};

use super::{call, stop};
use crate::support::{Run, Sandbox, Transcript, remove_folder};

#[test]
fn each_client_gets_one_entry_an_event_after_the_users_own_and_its_bytes_back() {
    let sandbox = Sandbox::new();
    let files = [
        (
            ".claude/settings.json",
            Some("{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"mine\"}]}], \"SessionEnd\": []}\r\n}"),
        ),
        (".codex/hooks.json", None),
        (".cursor/hooks.json", None),
        (".gemini/settings.json", Some("{\n  // mine\n  \"ui\": {}\n}\n")),
    ];
    for (name, text) in files {
        sandbox.write(sandbox.path("home").join(name).with_file_name("other"), "");
        text.map(|text| sandbox.write(format!("home/{name}"), text));
    }
    let read = || files.map(|(name, _)| fs::read_to_string(sandbox.path("home").join(name)).ok());
    let before = read();
    sandbox.afterrun(&["hooks", "install"]).exits(1).shows("Add --yes");
    assert_eq!(read(), before);
    sandbox.afterrun(&["hooks", "install", "--yes"]).exits(0).shows("trust the new hooks");
    let installed = read();
    let status = sandbox.afterrun(&["hooks", "status"]);
    status.shows("\n  ? SessionStart").shows("\n  ? sessionStart");
    sandbox.afterrun(&["hooks", "install", "--yes"]).exits(0).shows("installed already");
    assert_eq!(read(), installed);
    let parsed = |index: usize| serde_json::from_str::<Value>(installed[index].as_ref().unwrap()).unwrap();
    assert_eq!(parsed(0)["hooks"]["Stop"][0]["hooks"][0]["command"], "mine");
    assert!(
        parsed(0)["hooks"]["Stop"][1]["hooks"][0]["command"]
            .as_str()
            .unwrap()
            .ends_with(&format!("afterrun{} hooks run claude-code Stop", std::env::consts::EXE_SUFFIX))
    );
    assert_eq!(parsed(2)["version"], 1);
    sandbox.afterrun(&["hooks", "uninstall", "--yes"]).exits(0);
    assert_eq!(read(), before);
}

#[test]
fn a_projects_entries_name_no_path_and_go_without_a_record_of_them() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let file = repo.write(".claude/settings.json", "{\n  \"model\": \"x\"\n}\n");
    repo.afterrun(&["hooks", "install", "--project", "--agent", "claude-code", "--yes"]).exits(0);
    assert!(fs::read_to_string(&file).unwrap().contains("\"afterrun hooks run claude-code Stop\""));
    remove_folder(sandbox.path("state"));
    repo.afterrun(&["hooks", "uninstall", "--project", "--yes"]).exits(0);
    assert_eq!(fs::read_to_string(&file).unwrap(), "{\n  \"model\": \"x\"\n}\n");
    repo.write(".claude/settings.json", "{");
    repo.afterrun(&["hooks", "install", "--project", "--agent", "claude-code", "--yes"])
        .exits(2)
        .shows("does not parse");
}

#[test]
fn the_status_shows_a_moved_program_and_the_last_error_until_a_call_works() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let old = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/gone/afterrun hooks run claude-code Stop"}]}]}});
    let file = sandbox.write("home/.claude/settings.json", old.to_string());
    let status = || repo.afterrun(&["hooks", "status"]);
    status().exits(1).shows("/gone/afterrun cannot be found");
    repo.afterrun(&["hooks", "install", "--yes"]).exits(0);
    assert!(!fs::read_to_string(file).unwrap().contains("/gone/"));
    status().exits(0).shows("has not run yet");
    assert_eq!(call(&repo, "claude-code", "Stop", &json!("nonsense")), Value::Null);
    status().exits(1).shows("its input is not a JSON object");
    stop(&repo, &Transcript::new(&repo.path), "Hello.");
    status().exits(0).shows("ran just now").shows("last error");
    sandbox.afterrun(&["hooks", "run", "--of-a-later-release"]).exits(0);
}

#[test]
fn a_command_that_the_user_built_around_ours_stays() {
    let sandbox = Sandbox::new();
    let own =
        json!({"hooks": {"Stop": [{"hooks": [{"command": "make lint && afterrun hooks run claude-code Stop"}]}]}})
            .to_string();
    let file = sandbox.write("home/.claude/settings.json", &own);
    sandbox.afterrun(&["hooks", "install", "--yes"]).exits(0);
    sandbox.afterrun(&["hooks", "uninstall", "--yes"]).exits(0);
    assert_eq!(fs::read_to_string(file).unwrap(), own);
}

#[test]
fn a_renamed_program_knows_its_own_entries() {
    let sandbox = Sandbox::new();
    let renamed = sandbox.copy_of_program("checker");
    for (action, says) in [("install", "Installed"), ("install", "installed already"), ("uninstall", "Uninstalled")] {
        Run::of(sandbox.command(&renamed).args(["hooks", action, "--agent", "codex", "--yes"])).exits(0).shows(says);
    }
}
