//! A scratch machine: home, temp and state folders, and an environment that holds nothing else.
#![expect(clippy::disallowed_methods, reason = "this builds the tests' environment")]

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{for_sh, native, set_mode};

const GIT_CONFIG: &str = "[user]\nname = Test User\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
    [gc]\nauto = 0\n[receive]\nautogc = false\n[maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n";

pub struct Sandbox {
    root: PathBuf,
    _cleanup: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::inside(tempfile::tempdir().unwrap())
    }

    pub fn inside(folder: tempfile::TempDir) -> Self {
        let sandbox = Self { root: dunce::canonicalize(folder.path()).unwrap(), _cleanup: folder };
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox.write("home/.gitconfig", GIT_CONFIG);
        sandbox
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        if cfg!(windows) { self.root.join(native(relative)) } else { self.root.join(relative) }
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a shell script that can be run as a program. On Windows a batch file beside it starts it.
    pub fn install(&self, relative: impl AsRef<Path>, script: &str) -> PathBuf {
        let path = self.write(relative, format!("#!/bin/sh\n{script}\n"));
        set_mode(&path, 0o755);
        if cfg!(windows) {
            self.write(path.with_extension("cmd"), "@sh \"%~dpn0\" %*\r\n");
        }
        path
    }

    /// A value for PATH, with this folder of the sandbox first. On Unix it leaves out the developer's own tools.
    pub fn path_variable(&self, folder: &str) -> String {
        let rest = if cfg!(windows) {
            format!(";{}", std::env::var("PATH").unwrap())
        } else {
            ":/usr/local/bin:/usr/bin:/bin".into()
        };
        format!("{}{rest}", self.path(folder).display())
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root).stdin(Stdio::null());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("TZ", "UTC").env("LANG", "C.UTF-8");
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp"));
        command.env("XDG_STATE_HOME", self.path("state")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("AFTERRUN_SYSTEM_ROOT", self.path("system")).env("HOMEBREW_PREFIX", self.path("brew"));
        command.env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap());
        if cfg!(windows) {
            let needed = ["SYSTEMROOT", "COMSPEC", "PATHEXT"];
            command.envs(needed.map(|name| (name, std::env::var_os(name).unwrap())));
            command.env("USERPROFILE", self.path("home")).env("TEMP", self.path("tmp")).env("TMP", self.path("tmp"));
            // So that a test writes settings to one place on every system.
            command.env("APPDATA", self.path("home/.config")).env("LOCALAPPDATA", self.path("home/AppData/Local"));
        }
        command
    }

    /// The program, ready for more settings and then [`Run::of`].
    pub fn program(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_afterrun"));
        command.args(args);
        command
    }

    /// A copy of the program under another name.
    pub fn copy_of_program(&self, name: &str) -> PathBuf {
        let copy = self.path(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        if cfg!(windows) {
            fs::copy(env!("CARGO_BIN_EXE_afterrun"), &copy).unwrap();
        } else {
            // A child makes it: if we did, another test's child could inherit the open file, and Linux does not
            // run a file that is open for writing.
            Run::of(self.command("cp").arg(env!("CARGO_BIN_EXE_afterrun")).arg(&copy)).exits(0);
        }
        copy
    }

    /// The program, run by a user whom file modes bind. If the tests run as root, the sandbox is given to such a user.
    #[cfg(unix)]
    pub fn unprivileged_program(&self, args: &[&str]) -> Command {
        use std::os::unix::process::CommandExt;

        const NOBODY: u32 = 65534;
        if !rustix::process::geteuid().is_root() {
            return self.program(args);
        }
        // That user may not be able to reach the build folder.
        let copy = self.copy_of_program("afterrun");
        for entry in walkdir::WalkDir::new(&self.root) {
            std::os::unix::fs::lchown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut command = self.command(copy);
        command.args(args).uid(NOBODY).gid(NOBODY);
        command
    }

    pub fn afterrun(&self, args: &[&str]) -> Run {
        Run::of(&mut self.program(args))
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::with_input(command, b"")
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            child.unwrap_or_else(|error| panic!("cannot start {}: {error}", command.get_program().display()));
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let value = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:#?}"));
        super::schemas::validate(&value);
        value
    }

    /// On Windows, a path in `text` may be printed with either separator.
    fn has(&self, text: &str) -> bool {
        [&self.stdout, &self.stderr]
            .iter()
            .any(|output| output.contains(text) || for_sh(output).contains(&for_sh(text)))
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.has(text), "no {text:?} in\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn hides(&self, text: &str) -> &Self {
        assert!(!self.has(text), "{text:?} in\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }
}
