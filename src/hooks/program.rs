//! The path by which hooks name the program. It must outlive a cache, and an upgrade.

use std::collections::BTreeSet;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::fs::AtomicFile;
use crate::base::host::{self, Host, real_path};
use crate::base::state::{self, State};
use crate::report::{Row, Tone};

/// The files whose hooks run the kept copy. An agent has one for each of its profiles.
#[derive(Default, Serialize, Deserialize)]
struct CopyUsers {
    files: BTreeSet<String>,
}

impl State for CopyUsers {
    const FILE: &'static str = "program.json";
    const VERSION: u32 = 1;
}

/// What an install or an uninstall does to the copy of the program that is kept in the state folder.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ProgramCopy {
    path: PathBuf,
    action: CopyAction,
    #[serde(skip)]
    users: CopyUsers,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum CopyAction {
    Write,
    Keep,
    Remove,
}

pub fn file_name() -> String {
    format!("afterrun{EXE_SUFFIX}")
}

pub fn copy_path(host: &Host) -> Result<PathBuf> {
    Ok(state::required_folder(host)?.join("bin").join(file_name()))
}

/// The running program's most lasting name. That of the kept copy, if the program itself may vanish.
pub fn lasting_path(host: &Host) -> Result<PathBuf> {
    let running = real_path(&host::own_path()?);
    // The state folder may lie behind a link.
    if is_transient(host, &running) || copy_path(host).is_ok_and(|copy| real_path(&copy) == running) {
        return copy_path(host);
    }
    // A link outlives the version that it points to.
    let mut links = host.which("afterrun").into_iter().chain(homebrew_link(&running));
    Ok(links.find(|link| real_path(link) == running && !is_transient(host, link)).unwrap_or(running))
}

fn homebrew_link(program: &Path) -> Option<PathBuf> {
    let cellar = program.ancestors().nth(4).filter(|folder| folder.ends_with("Cellar"))?;
    Some(cellar.with_file_name("opt").join("afterrun/bin").join(file_name()))
}

/// Whether `program` lies where a package runner or a cleaner will remove it, or where an upgrade will not replace it.
pub fn is_transient(host: &Host, program: &Path) -> bool {
    let in_home = [".cache", "Library/Caches"].map(|folder| Some(host.home()?.join(folder)));
    let caches = in_home.into_iter().chain([host.path_var("XDG_CACHE_HOME"), Some(host.temp_dir())]).flatten();
    // A throw-away machine may have its whole home in the temporary folder.
    let holds_state = |cache: &PathBuf| state::folder(host).is_some_and(|folder| folder.starts_with(cache));
    let mut caches = caches.filter(|cache| !holds_state(cache));
    caches.any(|cache| program.starts_with(real_path(&cache)))
        || is_in_passing_node_package(program)
        || is_in_cached_virtualenv(program)
}

/// `npm install --global` nests the platform's package in ours. So may a project or npx, but they have a `package.json`.
fn is_in_passing_node_package(program: &Path) -> bool {
    let ours = program.ancestors().find(|folder| folder.ends_with("node_modules/afterrun/node_modules"));
    let is_global = ours.and_then(|it| it.ancestors().nth(3)).is_some_and(|top| !top.join("package.json").exists());
    program.ancestors().any(|folder| folder.ends_with("node_modules")) && !is_global
}

/// Whether a hook that names no path will find the program. A package runner puts its cache on PATH for one run alone.
pub fn is_on_path(host: &Host) -> bool {
    is_in_any(host, host.var("PATH").into_iter().flat_map(std::env::split_paths))
}

/// Whether one of `folders` holds the program or its launcher, and will go on to.
pub fn is_in_any(host: &Host, folders: impl Iterator<Item = PathBuf>) -> bool {
    let names = [file_name(), "afterrun.cmd".to_owned()];
    let mut places = folders.filter(|it| it.is_absolute()).flat_map(|it| names.clone().map(|name| it.join(name)));
    places.any(|path| path.is_file() && !is_transient(host, &path))
}

/// uv and pipx tag their caches, wherever those are. A lasting virtualenv may have a tag too, but in its own folder.
fn is_in_cached_virtualenv(program: &Path) -> bool {
    let mut above = program.ancestors().skip(2);
    above.next().is_some_and(|folder| folder.join("pyvenv.cfg").is_file())
        && above.any(|folder| folder.join("CACHEDIR.TAG").is_file())
}

fn is_running_build(copy: &Path) -> bool {
    let running = host::own_path().ok().and_then(|path| fs::read(path).ok());
    running.is_some() && running == fs::read(copy).ok()
}

/// Whether the hooks in one of `files` run a kept copy that is another build than this one. No package manager upgrades it.
pub fn runs_another_build(host: &Host, files: &[String]) -> bool {
    state::load::<CopyUsers>(host).is_ok_and(|users| files.iter().any(|file| users.files.contains(file)))
        && copy_path(host).is_ok_and(|copy| copy.is_file() && !is_running_build(&copy))
}

impl ProgramCopy {
    /// For a change to the user-wide hooks in these files. `None` if no copy is needed or kept.
    pub fn plan<'a>(host: &Host, files: impl Iterator<Item = &'a str>, is_uninstall: bool) -> Result<Option<Self>> {
        let (path, mut users) = (copy_path(host)?, state::load::<CopyUsers>(host)?);
        let is_named = !is_uninstall && lasting_path(host)? == path;
        if !is_named && users.files.is_empty() {
            return Ok(None);
        }
        for file in files {
            users.files.remove(file);
            users.files.extend(is_named.then(|| file.to_owned()));
        }
        let action = if users.files.is_empty() {
            CopyAction::Remove
        } else if is_named && !is_running_build(&path) {
            CopyAction::Write
        } else {
            CopyAction::Keep
        };
        Ok(Some(Self { path, action, users }))
    }

    pub fn has_work(&self) -> bool {
        self.action != CopyAction::Keep
    }

    pub fn row(&self) -> Option<Row> {
        let detail = match self.action {
            CopyAction::Write => {
                "a copy for the hooks, since this one may not stay where it is; install again to upgrade it"
            }
            CopyAction::Remove => "this copy goes, since no hook runs it any more",
            CopyAction::Keep => return None,
        };
        Some(Row::new(Tone::Plain, "", self.path.display().to_string()).detail(detail))
    }

    /// To be called before any entry names the copy.
    pub fn write(&self) -> Result<()> {
        if self.action != CopyAction::Write {
            return Ok(());
        }
        let running = host::own_path()?;
        let copy = || {
            self.path.parent().map(state::make_private_folder).transpose()?;
            let draft = AtomicFile::create(&self.path)?;
            io::copy(&mut fs::File::open(&running)?, &mut draft.file())?;
            host::set_mode(draft.temporary_path(), 0o700)?;
            draft.commit()
        };
        copy().map_err(|error| Error::io("write", &self.path, &error))
    }

    /// To be called once the entries have changed. It removes a copy that none of them names.
    pub fn settle(&self, host: &Host) -> Result<()> {
        if self.action == CopyAction::Remove && self.path.exists() {
            fs::remove_file(&self.path).map_err(|error| Error::io("remove", &self.path, &error))?;
        }
        state::update(host, |users: &mut CopyUsers| {
            users.files.clone_from(&self.users.files);
            Ok(())
        })
    }
}
