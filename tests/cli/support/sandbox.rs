//! A scratch machine: home, temp and state folders, and an environment that holds nothing else.
#![expect(clippy::disallowed_methods, reason = "this builds the tests' environment")]

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

const GIT_CONFIG: &str = "[user]\nname = Test User\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
    [gc]\nauto = 0\n[maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n";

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
        self.root.join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root).stdin(Stdio::null());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("TZ", "UTC").env("LANG", "C.UTF-8");
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp"));
        command.env("XDG_STATE_HOME", self.path("state")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("AFTERRUN_SYSTEM_ROOT", self.path("system"));
        command.env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap());
        command
    }

    /// The program, ready for more settings and then [`Run::of`].
    pub fn program(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_afterrun"));
        command.args(args);
        command
    }

    /// The program, run by a user whom file modes bind. If the tests run as root, the sandbox is given to such a user.
    #[cfg(unix)]
    pub fn unprivileged_program(&self, args: &[&str]) -> Command {
        use std::os::unix::process::CommandExt;

        const NOBODY: u32 = 65534;
        if !rustix::process::geteuid().is_root() {
            return self.program(args);
        }
        // That user may not be able to reach the build folder. A child makes the copy: if we did, another test's
        // child could inherit the open file, and Linux does not run a file that is open for writing.
        let copy = self.path("afterrun");
        Run::of(self.command("cp").arg(env!("CARGO_BIN_EXE_afterrun")).arg(&copy)).exits(0);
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
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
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

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn hides(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }
}
