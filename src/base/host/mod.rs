//! The machine we run on. Everything else asks it for the environment, so tests and the demo can swap that out.
#![expect(clippy::disallowed_methods, reason = "the one place that reads the real environment")]

mod folders;
pub mod interrupt;
pub mod pipe;
pub mod process;
mod programs;
pub mod system;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use self::system::Os;
pub use self::system::{is_another_users, set_mode};
use crate::base::error::{Error, Result};
use crate::base::path::PathExt;
use crate::base::temporary::{SCRATCH_PREFIX, TemporaryFolder};

const NEEDED_TO_START: [&str; 6] = ["PATH", "PATHEXT", "COMSPEC", "SystemRoot", "SystemDrive", "windir"];

/// The system, its environment variables and the current folder, as a value. No `Debug`: the environment holds secrets.
#[derive(Clone)]
pub struct Host {
    os: Os,
    /// Each name as it was spelled and its value, by the name in the form in which it is compared.
    variables: BTreeMap<OsString, (OsString, OsString)>,
    cwd: PathBuf,
}

impl Host {
    pub fn real() -> Result<Self> {
        let cwd = std::env::current_dir().map_err(|error| {
            Error::new(format!("cannot tell the current folder: {error}"), "change to a folder that exists")
        })?;
        Ok(Self::with_variables(Os::REAL, std::env::vars_os(), cwd))
    }

    /// A host whose home, temp and state folders lie under `root`. Of the real environment it keeps only what
    /// starting a program needs.
    pub fn isolated(root: &Path) -> Self {
        let inherited = NEEDED_TO_START.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
        Self::with_variables(Os::REAL, inherited, root.to_owned())
            .with_var("HOME", root.join("home"))
            .with_var("USERPROFILE", root.join("home"))
            .with_var("TMPDIR", root)
            .with_var("TEMP", root)
            .with_var("TMP", root)
            .with_var("XDG_STATE_HOME", root.join("state"))
            .with_var("GIT_CONFIG_NOSYSTEM", "1")
    }

    fn with_variables(os: Os, variables: impl IntoIterator<Item = (OsString, OsString)>, cwd: PathBuf) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (canonical_name(os, &name), (name, value)));
        Self { os, variables: variables.collect(), cwd }
    }

    #[cfg(test)]
    pub fn with_os(self, os: Os) -> Self {
        Self::with_variables(os, self.variables.into_values(), self.cwd)
    }

    pub fn with_var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(canonical_name(self.os, name.as_ref()), (name.into(), value.into()));
        self
    }

    pub fn with_cwd(mut self, cwd: impl Into<PathBuf>) -> Self {
        self.cwd = cwd.into();
        self
    }

    pub fn os(&self) -> Os {
        self.os
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(&canonical_name(self.os, name.as_ref())).map(|(_, value)| value.as_os_str())
    }

    /// On Windows, where case does not count, the names are in capitals.
    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, (_, value))| (name.as_os_str(), value.as_os_str()))
    }

    /// A variable that names a file or folder. Empty counts as unset.
    pub fn path_var(&self, name: &str) -> Option<PathBuf> {
        self.var(name).filter(|value| !value.is_empty()).map(|value| self.cwd.join(value))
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

    /// A command with this host's environment and folder. Run it with [`process::run`].
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.values().map(|(name, value)| (name, value))).current_dir(&self.cwd);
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

fn canonical_name(os: Os, name: &OsStr) -> OsString {
    if os == Os::Windows { name.to_ascii_uppercase() } else { name.to_owned() }
}
