//! The scratch machine on which the day is played, and the rules that make its screens the same on every run.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use jiff::Timestamp;
use regex::Regex;

use crate::support::{Run, Sandbox};

/// The only programs of this machine on the stage's PATH, so that a receipt finds no others.
const BORROWED_PROGRAMS: &[&str] = &["git", "sh", "rm"];

/// Patterns for what differs from run to run, each with the text that is shown instead.
const UNSTEADY: &[(&str, &str)] = &[
    // The day has a fixed date, which fixes its commit ids and clock times, but not its age.
    (r"\d+ days ago", "2 hours ago"),
    (r"\d+ min ago", "just now"),
    (r"(you +at) \d\d:\d\d", "$1 15:20"),
    ("Since 2 Mar 2026", "Since Mon 2 Mar"),
    // A bundle's size depends on git's compression.
    (r"bundle \(\d+ k?B\)", "bundle (2 kB)"),
    (r"canary --check 1\.\S+", "canary --check 1.1772445600.4242.99ff0e71.9af4f827.70fe0ca6"),
];

/// Is shown for the scratch home. Both have the same length, so lines wrap and columns align as they really would.
const SHOWN_HOME: &str = "/home/developer";

pub struct Stage {
    pub sandbox: Sandbox,
    /// The folder in which commands run.
    pub cwd: PathBuf,
    pub screens: Screens,
}

/// Each under its name.
#[derive(Default)]
pub struct Screens {
    pub plain: BTreeMap<&'static str, String>,
    pub in_color: BTreeMap<&'static str, String>,
}

impl Stage {
    pub fn new() -> Self {
        let sandbox = Sandbox::inside(tempfile::Builder::new().prefix("").rand_bytes(5).tempdir_in("/tmp").unwrap());
        assert_eq!(sandbox.path("home").as_os_str().len(), SHOWN_HOME.len());
        let stage = Self { cwd: sandbox.path("home"), sandbox, screens: Screens::default() };
        // Otherwise the umask and the machine's users would decide who can read the history.
        fs::set_permissions(&stage.cwd, Permissions::from_mode(0o700)).unwrap();
        // Stands in for ssh, so that a folder counts as a remote on another machine. It opens no connection.
        stage.install(
            "forge-ssh",
            &format!("cd '{}' && exec sh -c \"git ${{2#git-}}\"", stage.sandbox.path("remotes").display()),
        );
        for program in BORROWED_PROGRAMS {
            let found = Run::of(stage.sandbox.command("sh").args(["-c", &format!("command -v {program}")]));
            symlink(found.exits(0).stdout.trim_end(), stage.bin().join(program)).unwrap();
        }
        symlink(env!("CARGO_BIN_EXE_afterrun"), stage.bin().join("afterrun")).unwrap();
        for (key, value) in [("core.sshCommand", "forge-ssh"), ("ssh.variant", "simple")] {
            stage.sandbox.repo("").git(&["config", "--global", key, value]);
        }
        stage
    }

    fn bin(&self) -> PathBuf {
        self.sandbox.path("home/bin")
    }

    /// Puts a shell script on the stage's PATH.
    pub fn install(&self, name: &str, script: &str) {
        let path = self.sandbox.write(self.bin().join(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    pub fn shell(&self, line: &str) -> Command {
        let mut shell = self.sandbox.command(self.bin().join("sh"));
        shell.current_dir(&self.cwd).env("PATH", self.bin()).env_remove("XDG_STATE_HOME");
        shell.env("COLUMNS", "110").env("AFTERRUN_KEY", "the key of the sample screens");
        shell.args(["-c", &format!("exec 2>&1; {line}")]);
        shell
    }

    /// Runs a command line that must succeed, dates its commits, and returns what it printed.
    #[track_caller]
    pub fn run_at(&self, time: Timestamp, line: &str) -> String {
        let date = format!("{} +0000", time.as_second());
        let run = Run::of(self.shell(line).env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date));
        run.exits(0).stdout.trim_end().to_owned()
    }

    pub fn write_at(&self, time: Timestamp, name: impl AsRef<Path>, content: &str) {
        let path = self.sandbox.write(self.cwd.join(name), content);
        File::options().write(true).open(path).unwrap().set_modified(time.try_into().unwrap()).unwrap();
    }

    /// Runs a command line as the user would, and keeps its screen under `name`.
    #[track_caller]
    pub fn show(&mut self, name: &'static str, line: &str, status: i32) {
        let screen = self.screen(line, &Run::of(&mut self.shell(line)), status);
        assert!(self.screens.plain.insert(name, screen).is_none(), "two screens are named {name}");
    }

    /// For a command line that can be run twice.
    #[track_caller]
    pub fn show_in_color_too(&mut self, name: &'static str, line: &str, status: i32) {
        self.show(name, line, status);
        let run = Run::of(self.shell(line).env("CLICOLOR_FORCE", "1").env("COLUMNS", "128"));
        self.screens.in_color.insert(name, self.screen(line, &run, status));
    }

    #[track_caller]
    fn screen(&self, line: &str, run: &Run, status: i32) -> String {
        let home = self.sandbox.path("home").display().to_string();
        // Claude Code names a project's folder after its path.
        let slug = |path: &str| path.replace('/', "-");
        let mut output = run.exits(status).stdout.replace(&home, SHOWN_HOME).replace(&slug(&home), &slug(SHOWN_HOME));
        for (pattern, steady) in UNSTEADY {
            output = Regex::new(pattern).unwrap().replace_all(&output, *steady).into_owned();
        }
        format!("$ {line}\n{}\n", output.trim_end())
    }
}
