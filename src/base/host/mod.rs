//! The machine we run on. Everything else asks it for the environment, so tests and the demo can swap that out.
#![expect(clippy::disallowed_methods, reason = "the one place that reads the real environment")]

pub mod interrupt;
pub mod pipe;
pub mod process;
pub mod system;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::error::{Error, Result};
use crate::base::path::PathExt;
use crate::base::temporary::{SCRATCH_PREFIX, TemporaryFolder};

/// The environment variables and the current folder, as a value. No `Debug`: the environment holds secrets.
#[derive(Clone)]
pub struct Host {
    variables: BTreeMap<OsString, OsString>,
    cwd: PathBuf,
}

impl Host {
    pub fn real() -> Result<Self> {
        let cwd = std::env::current_dir().map_err(|error| {
            Error::new(format!("cannot tell the current folder: {error}"), "change to a folder that exists")
        })?;
        let variables = std::env::vars_os().map(|(name, value)| (canonical_name(&name), value)).collect();
        Ok(Self { variables, cwd })
    }

    /// A host whose home, temp and state folders lie under `root`. Of the real environment it keeps only what
    /// starting a program needs.
    pub fn isolated(root: &Path) -> Self {
        let inherited = ["PATH", "SYSTEMROOT"].map(|name| Some((name.into(), std::env::var_os(name)?)));
        Self { variables: inherited.into_iter().flatten().collect(), cwd: root.to_owned() }
            .with_var("HOME", root.join("home"))
            .with_var("USERPROFILE", root.join("home"))
            .with_var("TMPDIR", root)
            .with_var("XDG_STATE_HOME", root.join("state"))
            .with_var("GIT_CONFIG_NOSYSTEM", "1")
    }

    pub fn with_var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(canonical_name(name.as_ref()), value.into());
        self
    }

    pub fn with_cwd(mut self, cwd: impl Into<PathBuf>) -> Self {
        self.cwd = cwd.into();
        self
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(&canonical_name(name.as_ref())).map(OsString::as_os_str)
    }

    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// A variable that names a file or folder. Empty counts as unset.
    pub fn path_var(&self, name: &str) -> Option<PathBuf> {
        self.var(name).filter(|value| !value.is_empty()).map(|value| self.cwd.join(value))
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path_var(if system::IS_WINDOWS { "USERPROFILE" } else { "HOME" })
    }

    pub fn temp_dir(&self) -> PathBuf {
        ["TMPDIR", "TEMP", "TMP"].iter().find_map(|name| self.path_var(name)).unwrap_or_else(|| "/tmp".into())
    }

    /// A folder of settings for every user. `AFTERRUN_SYSTEM_ROOT` moves them all, for a mounted disk or a test.
    pub fn system_folder(&self, path: &str) -> Option<PathBuf> {
        Some(self.path_var("AFTERRUN_SYSTEM_ROOT").map_or(path.into(), |root| root.join(path.trim_start_matches('/'))))
            .filter(|it| it.exists())
    }

    /// A private folder that is removed when dropped.
    pub fn scratch_dir(&self) -> Result<TemporaryFolder> {
        let parent = self.temp_dir();
        TemporaryFolder::new(&parent, SCRATCH_PREFIX).map_err(|error| {
            Error::new(
                format!("cannot make a temporary folder in {}: {error}", parent.display()),
                "set TMPDIR to a folder that can be written",
            )
        })
    }

    /// Finds a program on PATH. Relative entries are skipped, since they would run the project's own files.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
        std::env::split_paths(self.var("PATH")?)
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(&name))
            .find(|path| is_executable(path))
    }

    /// A command with this host's environment and folder. Run it with [`process::run`].
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.cwd);
        command
    }
}

/// With links resolved, if it exists.
pub fn real_path(path: &Path) -> PathBuf {
    path.real().unwrap_or_else(|_| path.to_owned())
}

/// The program that is running.
pub fn own_path() -> Result<PathBuf> {
    std::env::current_exe().map_err(|error| Error::io("find", "afterrun".as_ref(), &error))
}

/// Does nothing on a system that has no such modes.
pub fn set_mode(path: &Path, bits: u32) -> std::io::Result<()> {
    system::permissions_of_mode(bits).map_or(Ok(()), |permissions| std::fs::set_permissions(path, permissions))
}

/// Whether `path` itself, and not what it links to, is known to be another user's.
pub fn is_another_users(path: &Path) -> bool {
    let owner = path.symlink_metadata().ok().and_then(|metadata| system::owner(&metadata));
    owner.zip(system::ourselves()).is_some_and(|(owner, ourselves)| owner.user != ourselves.user)
}

fn canonical_name(name: &OsStr) -> OsString {
    if system::IS_WINDOWS { name.to_ascii_uppercase() } else { name.to_owned() }
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && system::permissions(&file).is_none_or(|bits| bits & 0o111 != 0))
}
