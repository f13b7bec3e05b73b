//! `--undo` in a home folder that was moved or copied.

use std::fs;

use super::history;
use crate::support::{Run, Sandbox, symlink};

const SETTINGS: &str = "{\"model\": \"x\"}\n";

fn exposure(sandbox: &Sandbox, home: &str, state: &str, flag: &str) -> Run {
    let mut command = sandbox.program(&["exposure", flag, "--yes"]);
    command.env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, sandbox.path(home));
    Run::of(command.env("XDG_STATE_HOME", sandbox.path(state)))
}

/// A fixed home. Without `names_home`, its record is as release 0.1.0 wrote it.
fn fixed(state: &str, names_home: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    history(&sandbox);
    sandbox.write("home/.claude/settings.json", SETTINGS);
    exposure(&sandbox, "home", state, "--fix").exits(0);
    if !names_home {
        let path = sandbox.path(state).join("afterrun/fixes.json");
        let mut record: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        record.as_object_mut().unwrap().remove("home").unwrap();
        fs::write(path, record.to_string()).unwrap();
    }
    sandbox
}

fn is_fixed(sandbox: &Sandbox, home: &str) -> bool {
    fs::read_to_string(sandbox.path(home).join(".claude/settings.json")).unwrap() != SETTINGS
}

fn copy_home(sandbox: &Sandbox) {
    Run::of(sandbox.command("cp").args(["-a", "home", "copy"])).exits(0);
}

#[test]
fn it_follows_a_move_wherever_the_record_is_kept() {
    for names_home in [true, false] {
        for (before, after) in [("home/state", "moved/state"), ("state", "state")] {
            let sandbox = fixed(before, names_home);
            fs::rename(sandbox.path("home"), sandbox.path("moved")).unwrap();
            exposure(&sandbox, "moved", after, "--undo").exits(0).shows("Undid");
            assert!(!is_fixed(&sandbox, "moved"), "{names_home} {before}");
        }
    }
}

#[test]
fn a_copy_undoes_its_own_fixes_and_not_the_originals() {
    for names_home in [true, false] {
        let sandbox = fixed("home/state", names_home);
        copy_home(&sandbox);
        exposure(&sandbox, "copy", "copy/state", "--undo").exits(0);
        assert_eq!([is_fixed(&sandbox, "home"), is_fixed(&sandbox, "copy")], [true, false]);
    }
}

#[test]
fn a_record_that_another_home_shares_is_refused_and_kept() {
    for names_home in [true, false] {
        let sandbox = fixed("state", names_home);
        copy_home(&sandbox);
        assert!(exposure(&sandbox, "copy", "state", "--undo").exits(2).stderr.contains("another home"));
        assert!(is_fixed(&sandbox, "home") && is_fixed(&sandbox, "copy"));
        exposure(&sandbox, "home", "state", "--undo").exits(0);
        assert!(!is_fixed(&sandbox, "home"));
    }
}

#[test]
fn a_link_to_the_home_is_the_same_home() {
    let sandbox = fixed("state", true);
    symlink(sandbox.path("home"), sandbox.path("link"));
    exposure(&sandbox, "link", "state", "--undo").exits(0);
    assert!(!is_fixed(&sandbox, "home"));
}
