//! Which of the files that no repository will carry are work. Temporary files, caches, the clients' own folders and
//! settings are not.

use std::path::{Path, PathBuf};

use super::written::Making;
use crate::activity::Machine;
use crate::agents::ClientFolders;
use crate::base::disk;
use crate::base::host::real_path;
use crate::formats::dotenv;
use crate::work::ignored;

const TEMP_FOLDERS: &[&str] = &["/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev/shm"];
/// Where a system keeps its settings and its running state.
const SYSTEM_FOLDERS: &[&str] =
    &["/etc", "/private/etc", "/run", "/var/run", "/var/log", "/var/cache", "/proc", "/sys", "/dev"];
/// Folders of settings and caches in a home, besides the hidden ones.
const HOME_SETTINGS: &[&str] = &["Library", "AppData"];
const SCRATCH_FOLDERS: &[&str] = &["tmp", ".tmp", "temp", "cache", "log", "logs", "coverage", ".git"];
const BY_PRODUCTS: &[&str] = &["log", "out", "err", "pid", "tmp", "bak", "orig", "lock", "sock"];

/// The folders of this machine that decide what a file is for.
pub struct Places {
    home: Option<PathBuf>,
    temporary: Vec<PathBuf>,
    /// Folders that hold work even if they lie in a temp folder, as on a machine that is itself scratch.
    lasting: Vec<PathBuf>,
    clients: ClientFolders,
}

impl Places {
    pub fn new(machine: &Machine) -> Self {
        let home = machine.host.home().map(|home| real_path(&home));
        let mut temporary: Vec<_> = TEMP_FOLDERS.iter().map(PathBuf::from).collect();
        temporary.push(real_path(&machine.host.temp_dir()));
        let beside_project = machine.root.parent().filter(|parent| !temporary.iter().any(|temp| temp == parent));
        let lasting = home.as_deref().into_iter().chain([machine.root.as_path()]).chain(beside_project);
        let lasting = lasting.map(Path::to_owned).collect();
        Self { home, temporary, lasting, clients: ClientFolders::new(machine.host) }
    }

    /// The nearest folder around `path` decides.
    pub fn is_temporary(&self, path: &Path) -> bool {
        let is_listed = |folders: &[PathBuf], folder: &Path| folders.iter().any(|listed| listed == folder);
        let nearest = path.ancestors().find(|it| is_listed(&self.lasting, it) || is_listed(&self.temporary, it));
        nearest.is_some_and(|folder| !is_listed(&self.lasting, folder))
    }

    pub fn is_clients_own(&self, path: &Path) -> bool {
        self.clients.is_in_a_clients_folder(path)
    }

    /// Whether a file that lies in no repository is work.
    pub fn holds_work(&self, file: &Path, making: Making) -> bool {
        let in_home = self.home.as_ref().and_then(|home| file.strip_prefix(home).ok());
        let is_setting = match in_home {
            Some(inside) => {
                !inside.starts_with(".local/bin")
                    && inside.iter().next().is_some_and(|top| {
                        top.as_encoded_bytes().starts_with(b".") || HOME_SETTINGS.iter().any(|name| top == *name)
                    })
            }
            None => SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder)) && !self.is_lasting(file),
        };
        let below_top =
            self.lasting.iter().filter_map(|top| file.strip_prefix(top).ok()).min_by_key(|it| it.iter().count());
        !is_setting
            && !self.is_temporary(file)
            && !self.is_clients_own(file)
            && match making {
                Making::Copied => false,
                Making::Produced => !is_scratch(below_top.unwrap_or(file)) && !is_setting_by_name(file),
                Making::Authored => !is_setting_by_name(file) && !disk::name(file).ends_with(".log"),
            }
    }

    /// Whether a file that the repository at `root` ignores is work.
    pub fn holds_ignored_work(&self, file: &Path, making: Making, root: &Path) -> bool {
        // A home folder that is a repository ignores nearly everything.
        if self.home.as_deref() == Some(root) {
            return self.holds_work(file, making);
        }
        let inside = file.strip_prefix(root).unwrap_or(file);
        let is_cached = file.ancestors().skip(1).take_while(|folder| *folder != root).any(ignored::is_marked_as_cache);
        // What a program writes where git does not look is build output.
        making == Making::Authored
            && !self.is_temporary(file)
            && !self.clients.is_named_after_a_client(inside)
            && !is_cached
            && !is_scratch(inside)
            && !is_setting_by_name(file)
    }

    fn is_lasting(&self, path: &Path) -> bool {
        self.lasting.iter().any(|folder| folder.parent().is_some() && path.starts_with(folder))
    }
}

fn is_setting_by_name(path: &Path) -> bool {
    let name = disk::name(path);
    dotenv::is_name(name) || name.starts_with('.') || name.contains(".local.") || name.ends_with(".local")
}

/// Whether a path, by its own names, is scratch, a cache or a by-product.
fn is_scratch(path: &Path) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    let extension = disk::name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    folders.any(|part| SCRATCH_FOLDERS.iter().any(|name| part == *name))
        || BY_PRODUCTS.contains(&extension)
        || ignored::is_disposable(path)
}
