//! The path by which hooks name the program, however that was started.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Run, Sandbox};

const COPY: &str = "state/afterrun/bin/afterrun";
const IN_NPX: &str = "home/.npm/_npx/1f2e/node_modules/afterrun-linux-x64/bin/afterrun";

/// Puts the program at `path`. `cp` writes it, since a file that a sibling thread's child holds open cannot be run.
fn place(sandbox: &Sandbox, path: &str) -> PathBuf {
    let path = sandbox.path(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    if fs::hard_link(env!("CARGO_BIN_EXE_afterrun"), &path).is_err() {
        Run::of(sandbox.command("cp").arg(env!("CARGO_BIN_EXE_afterrun")).arg(&path)).exits(0);
    }
    path
}

fn hooks(sandbox: &Sandbox, program: &Path, args: &str) -> Run {
    Run::of(sandbox.command(program).arg("hooks").args(args.split(' ')))
}

/// The program that an install names.
fn named_after_install(sandbox: &Sandbox, program: &Path) -> PathBuf {
    hooks(sandbox, program, "install --agent claude-code --yes").exits(0);
    let settings: Value =
        serde_json::from_slice(&fs::read(sandbox.path("home/.claude/settings.json")).unwrap()).unwrap();
    let command = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    command.strip_suffix(" hooks run claude-code Stop").unwrap().into()
}

#[test]
fn a_program_that_may_vanish_is_copied_and_any_other_is_named_where_it_is() {
    let sandbox = Sandbox::new();
    for file in ["uv/CACHEDIR.TAG", "uv/archive-v0/a1/pyvenv.cfg", "tools/a/CACHEDIR.TAG", "tools/a/pyvenv.cfg"] {
        sandbox.write(file, "");
    }
    sandbox.write("shop/package.json", "{}");
    for (path, is_copied) in [
        (IN_NPX, true),
        ("shop/node_modules/afterrun/node_modules/afterrun-linux-x64/bin/afterrun", true),
        ("pnpm/global/5/.pnpm/afterrun-linux-x64@0.1.0/node_modules/afterrun-linux-x64/bin/afterrun", true),
        ("home/.cache/pipx/9c/bin/afterrun", true),
        ("uv/archive-v0/a1/bin/afterrun", true),
        ("tmp/unpacked/afterrun", true),
        ("usr/lib/node_modules/afterrun/node_modules/afterrun-linux-x64/bin/afterrun", false),
        ("tools/a/bin/afterrun", false),
    ] {
        let program = place(&sandbox, path);
        assert_eq!(named_after_install(&sandbox, &program), sandbox.path(if is_copied { COPY } else { path }));
        assert_eq!(sandbox.path(COPY).exists(), is_copied, "{path}");
    }
}

#[test]
fn under_npx_the_next_command_goes_through_npx() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.write("notes.txt", "only here\n");
    let run = Run::of(sandbox.command(place(&sandbox, IN_NPX)).arg("work").current_dir(&repo.path));
    run.exits(1).shows("Next  npx afterrun save");
    repo.afterrun(&["work"]).shows("Next  afterrun save");
    let mut copy = sandbox.command(place(&sandbox, COPY));
    Run::of(copy.arg("work").env("PATH", "/usr/bin:/bin").current_dir(&repo.path)).shows(&format!("{COPY} save"));
}

#[test]
fn under_npx_a_projects_hooks_are_said_to_lack_the_program() {
    let sandbox = Sandbox::new();
    let (repo, program) = (sandbox.pushed("app"), place(&sandbox, IN_NPX));
    let hooks = |args: &[&str]| {
        let mut command = sandbox.command(&program);
        command.env("PATH", format!("{}:/usr/bin:/bin", program.parent().unwrap().display()));
        Run::of(command.arg("hooks").args(args).args(["--agent", "claude-code"]).current_dir(&repo.path))
    };
    hooks(&["install", "--project", "--yes"]).exits(0).shows("put afterrun on PATH").hides("from now on");
    hooks(&["status"]).exits(1).shows("cannot be found on PATH");
}

#[test]
fn homebrew_is_named_by_the_link_that_an_upgrade_moves() {
    let sandbox = Sandbox::new();
    let program = place(&sandbox, "brew/Cellar/afterrun/0.1.0/bin/afterrun");
    fs::create_dir(sandbox.path("brew/opt")).unwrap();
    symlink("../Cellar/afterrun/0.1.0", sandbox.path("brew/opt/afterrun")).unwrap();
    assert_eq!(named_after_install(&sandbox, &program), sandbox.path("brew/opt/afterrun/bin/afterrun"));
}

#[test]
fn the_copy_is_planned_upgraded_and_removed_with_its_last_hook() {
    let sandbox = Sandbox::new();
    let (program, copy) = (place(&sandbox, IN_NPX), sandbox.path(COPY));
    hooks(&sandbox, &program, "install --agent claude-code,codex").exits(1).shows("a copy for the hooks");
    assert!(!copy.exists());
    hooks(&sandbox, &program, "install --agent claude-code,codex --yes --json").exits(0).json();
    hooks(&sandbox, &copy, "status").exits(0).hides("another build");

    fs::write(&copy, "an older release").unwrap();
    hooks(&sandbox, &program, "status").exits(0).shows("another build");
    hooks(&sandbox, &program, "install --agent codex").exits(1).shows("change the copy");
    hooks(&sandbox, &program, "install --agent codex --yes").exits(0);
    hooks(&sandbox, &copy, "install --agent codex --yes").exits(0).shows("installed already");

    hooks(&sandbox, &program, "uninstall --agent codex --yes").exits(0);
    assert!(copy.exists());
    hooks(&sandbox, &program, "uninstall --yes").exits(0).shows("this copy goes");
    assert!(!copy.exists());
}

#[test]
fn the_copy_stays_while_another_profile_names_it() {
    let sandbox = Sandbox::new();
    let program = place(&sandbox, IN_NPX);
    hooks(&sandbox, &program, "install --agent claude-code --yes").exits(0);
    for action in ["install", "uninstall"] {
        let mut command = sandbox.command(&program);
        command.args(["hooks", action, "--agent", "claude-code", "--yes"]);
        Run::of(command.env("CLAUDE_CONFIG_DIR", sandbox.path("home/.claude-work"))).exits(0);
    }
    assert!(sandbox.path(COPY).exists());
}

#[test]
fn the_copy_does_not_remove_itself_from_a_linked_state_folder() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("state")).unwrap();
    fs::create_dir(sandbox.path("disk")).unwrap();
    symlink(sandbox.path("disk"), sandbox.path("state/afterrun")).unwrap();
    let copy = named_after_install(&sandbox, &place(&sandbox, IN_NPX));
    assert!(named_after_install(&sandbox, &copy).exists());
}
