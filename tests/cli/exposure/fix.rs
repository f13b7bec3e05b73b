//! `--fix` and `--undo`.

use std::fs;

use super::history;
use super::stores::exposures;
use crate::support::{Run, Sandbox, assert_mode, set_mode, symlink};

const SETTINGS: &str =
    "{\r\n\t// mine\r\n\t\"permissions\": { \"deny\": [\"Read(.env)\"] },\r\n\t\"model\": \"x\"\r\n}";
const CONFIG: &str = "sandbox_mode = \"read-only\" # careful\n\n[features]\nx = true\n";
const TMUTIL: &str = "#!/bin/sh\nmark=\"$HOME/../excluded-${2##*/}\"\ncase $1 in\n\
    destinationinfo) echo 'Name : Disk';;\naddexclusion) : > \"$mark\";;\nremoveexclusion) rm \"$mark\";;\n\
    isexcluded) [ -e \"$mark\" ] && echo \"[Excluded] $2\" || echo \"[Included] $2\";;\nesac\n";

#[test]
#[cfg_attr(windows, ignore = "it needs modes and Time Machine")]
fn it_previews_closes_and_undoes_to_the_same_bytes() {
    let sandbox = Sandbox::new();
    let transcript = history(&sandbox);
    transcript.ancestors().skip(1).take(5).for_each(|folder| set_mode(folder, 0o755));
    set_mode(&transcript, 0o644);
    sandbox.write("home/.codex/history.jsonl", "{}\n");
    set_mode(sandbox.path("home/.codex"), 0o700);
    let real_settings = sandbox.write("dotfiles/settings.json", SETTINGS);
    set_mode(&real_settings, 0o640);
    symlink(&real_settings, sandbox.path("home/.claude/settings.json"));
    let config = sandbox.write("home/.codex/config.toml", CONFIG);
    sandbox.write("home/.stfolder/marker", "");
    set_mode(sandbox.write("bin/tmutil", TMUTIL), 0o755);
    let path = sandbox.path_variable("bin");
    let run = |args: &[&str]| Run::of(sandbox.program(&[&["exposure"], args].concat()).env("PATH", &path));
    let read = |path| fs::read_to_string(path).unwrap();
    let before = exposures(&run(&["--json"]));
    assert!(["synced", "backed_up"].iter().all(|kind| before.iter().any(|it| it.starts_with(kind))), "{before:?}");

    run(&["--fix"]).exits(1).shows("Read(~/.claude/projects/**/*.jsonl)").shows("Add --yes");
    assert_eq!(read(&real_settings), SETTINGS);
    run(&["--fix", "--yes"]).shows("What the rules do not stop").shows("--fix --sandbox");
    let after = run(&["--json"]);
    assert_eq!(exposures(after.exits(0)), [""; 0]);
    assert!(after.json()["stores"].as_array().unwrap().iter().all(|store| store["guards_history"] == true));
    assert!(read(&real_settings).contains("// mine\r\n") && !read(&real_settings).contains("enabled"));
    assert!(read(&config).contains("extends = \":read-only\""));
    assert_mode(&real_settings, 0o640);
    run(&["--fix", "--yes"]).exits(0).shows("nothing that --fix can change");
    run(&["--fix", "--sandbox", "--yes"]).exits(0);
    assert!(read(&real_settings).contains("\"enabled\": true"));

    run(&["--undo", "--yes"]).exits(0);
    assert_eq!([read(&real_settings), read(&config)], [SETTINGS, CONFIG]);
    assert_eq!(exposures(&run(&["--json"])), before);
    assert!(!sandbox.path("home/.stignore").exists());
    run(&["--undo", "--yes"]).exits(0).shows("nothing to undo");
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_full_access_is_not_taken_away_unasked() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    let settings = sandbox.write("home/.claude/settings.json", "{\"a\": }");
    sandbox.write("home/.codex/history.jsonl", "{}\n");
    let config = sandbox.write("home/.codex/config.toml", "sandbox_mode = 'danger-full-access'\n");
    sandbox.afterrun(&["exposure", "--fix", "--yes"]).exits(2).shows("does not parse at line 1").shows("--sandbox");
    assert_eq!(fs::read_to_string(settings).unwrap(), "{\"a\": }");
    assert!(!fs::read_to_string(config).unwrap().contains("permissions"));
}

#[test]
fn a_history_in_a_project_gets_an_ignore_entry_that_dirties_nothing() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.write(".specstory/history/chat.md", "text");
    repo.afterrun(&["exposure", "--fix", "--yes"]).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_fix_and_the_hooks_give_back_the_same_file_or_none_in_any_order() {
    let [fix, hooks] = [["exposure --fix", "exposure --undo"], ["hooks install", "hooks uninstall"]];
    for original in [None, Some("{ }\n")] {
        for (first, second) in [(fix, hooks), (hooks, fix)] {
            let sandbox = Sandbox::new();
            history(&sandbox);
            let settings = sandbox.path("home/.claude/settings.json");
            original.into_iter().for_each(|text| fs::write(&settings, text).unwrap());
            for command in [first[0], second[0], first[1], second[1]] {
                let run = sandbox.afterrun(&Vec::from_iter(command.split(' ').chain(["--yes"])));
                assert_eq!(run.exits(0).stderr, "", "the plan is not shown beside the result");
            }
            assert_eq!(fs::read_to_string(settings).ok().as_deref(), original, "{first:?}");
        }
    }
}

#[test]
fn an_undo_that_fails_does_not_say_that_there_was_nothing_to_undo() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    sandbox.afterrun(&["exposure", "--fix", "--yes"]).exits(0);
    sandbox.write("home/.claude/settings.json", "{");
    sandbox.afterrun(&["exposure", "--undo", "--yes"]).exits(2).shows("Nothing could be changed");
}

fn denied(sandbox: &Sandbox) -> Vec<String> {
    let settings = fs::read(sandbox.path("home/.claude/settings.json")).unwrap();
    let settings: serde_json::Value = serde_json::from_slice(&settings).unwrap();
    serde_json::from_value(settings["permissions"]["deny"].clone()).unwrap()
}

#[test]
fn a_read_rule_alone_guards_no_history_and_a_fix_adds_the_rest() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    let own = r#"{"permissions": {"deny": ["Read(~/.claude/projects/**/*.jsonl)"]}}"#;
    let settings = sandbox.write("home/.claude/settings.json", own);
    let guards = || {
        let store = sandbox.afterrun(&["exposure", "--json"]).json()["stores"][0].clone();
        [store["guards_history"] == true, store["guards_env"] == true]
    };
    assert_eq!(guards(), [false, false]);
    sandbox.afterrun(&["exposure"]).shows("afterrun exposure --fix");
    sandbox.afterrun(&["exposure", "--fix", "--yes"]).exits(0);
    assert_eq!(guards(), [true, true]);
    for rule in ["Bash(*/.claude/projects*.jsonl*)", "Read(.env)", "Read(.env.local)", "Read(!.env/)"] {
        assert!(denied(&sandbox).contains(&rule.to_owned()), "{rule}");
    }
    sandbox.afterrun(&["exposure", "--undo", "--yes"]).exits(0);
    assert_eq!(fs::read_to_string(settings).unwrap(), own);
}

#[test]
fn env_rules_that_would_bind_the_projects_programs_wait_for_the_sandbox_flag() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    sandbox.write("home/.claude/settings.json", r#"{"sandbox": {"enabled": true}}"#);
    sandbox.write("home/.codex/history.jsonl", "{}\n");
    let config = sandbox.write("home/.codex/config.toml", CONFIG);
    let guards_env = || {
        [denied(&sandbox).contains(&"Read(.env)".to_owned()), fs::read_to_string(&config).unwrap().contains("**/.env")]
    };
    sandbox.afterrun(&["exposure", "--fix", "--yes"]).exits(0).shows("--fix --sandbox");
    assert_eq!(guards_env(), [false, false]);
    sandbox.afterrun(&["exposure", "--fix", "--sandbox", "--yes"]).exits(0);
    assert_eq!(guards_env(), [true, true]);
    sandbox.afterrun(&["exposure", "--undo", "--yes"]).exits(0);
    assert_eq!(fs::read_to_string(config).unwrap(), CONFIG);
}

#[test]
fn a_rule_of_the_users_about_env_is_not_loosened() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    sandbox.write("home/.claude/settings.json", r#"{"permissions": {"deny": ["Read(.env*)"]}}"#);
    sandbox.afterrun(&["exposure", "--fix", "--yes"]).exits(0);
    assert!(denied(&sandbox).iter().all(|rule| !rule.contains('!')));
}
