//! Where packages may lie.

use std::path::{Path, PathBuf};

use super::Ecosystem::{Go, Node, Php, Python, Ruby, Rust, System};
use super::{Ecosystem, Environment, PackageReader, formats};
use crate::base::disk;
use crate::base::host::Host;
use crate::base::host::system::Os;

/// Deep enough for `packages/api/.venv` and `.pixi/envs/default`.
const DEPTH: usize = 3;
const MAX_FOLDERS: usize = 2000;

/// The file that marks an environment, and where its packages are listed. Both lie in the same folder.
const MARKS: [(&str, &str, Ecosystem, PackageReader); 8] = [
    ("pyvenv.cfg", "", Python, formats::python_prefix),
    ("conda-meta", "", Python, formats::python_prefix),
    ("package.json", "node_modules", Node, formats::node_modules),
    ("node_modules", "node_modules", Node, formats::node_modules),
    ("Cargo.lock", "Cargo.lock", Rust, formats::cargo_lock),
    ("go.mod", "go.mod", Go, formats::go_mod),
    ("Gemfile.lock", "Gemfile.lock", Ruby, formats::gemfile_lock),
    ("composer.json", "vendor", Php, formats::composer_vendor),
];

/// The environments in a project's folder, the outermost first, then the one that is active in our shell.
pub fn of_project(host: &Host, root: &Path) -> Vec<Environment> {
    let mut found: Vec<Environment> = Vec::new();
    let mut add = |environment: Environment| {
        if found.iter().all(|known| known.path != environment.path) {
            found.push(environment);
        }
    };
    let mut level = vec![root.to_owned()];
    for _ in 0..=DEPTH {
        let mut below = Vec::new();
        for folder in level.iter().take(MAX_FOLDERS) {
            let here = environments_in(folder);
            let is_environment = here.iter().any(|environment| environment.path == *folder);
            here.into_iter().for_each(&mut add);
            if !is_environment {
                below.extend(subfolders(folder));
            }
        }
        level = below;
    }
    let active =
        ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX"].iter().filter_map(|name| host.path_var(name));
    active.flat_map(|prefix| environments_in(&prefix)).for_each(add);
    found
}

fn environments_in(folder: &Path) -> Vec<Environment> {
    let marked = MARKS.iter().filter(|(mark, ..)| folder.join(mark).exists());
    let place = |name: &str| folder.join(name).components().collect();
    marked.map(|(_, name, ecosystem, read)| Environment::new(*ecosystem, place(name), *read)).collect()
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file())).map(|entry| entry.path()).collect();
    paths.sort();
    // Another working tree is another project.
    let belongs = |path: &PathBuf| !disk::is_generated(path) && !path.is_symlink() && !path.join(".git").exists();
    paths.into_iter().filter(move |path| path.join("pyvenv.cfg").exists() || belongs(path))
}

/// The environments that every project on this machine shares.
pub fn of_machine(host: &Host) -> Vec<Environment> {
    let prefix_of = |program| Some(host.which(program)?.parent()?.parent()?.to_owned());
    let in_home = |name| Some(host.home()?.join(name));
    let cargo_home = host.path_var("CARGO_HOME").or_else(|| in_home(".cargo"));
    // Windows has no `bin` folder, and npm installs beside the user's settings there.
    let on_windows = |path: Option<PathBuf>| path.filter(|_| host.os() == Os::Windows);
    let places: [(Option<PathBuf>, Ecosystem, PackageReader); 9] = [
        (on_windows(host.which("python").and_then(|it| Some(it.parent()?.to_owned()))), Python, formats::python_prefix),
        (on_windows(host.path_var("APPDATA").map(|it| it.join("npm/node_modules"))), Node, formats::node_modules),
        (in_home(".local"), Python, formats::python_prefix),
        (prefix_of("python3"), Python, formats::python_prefix),
        (prefix_of("python3").map(|prefix| prefix.join("local")), Python, formats::python_prefix),
        (prefix_of("node").map(|prefix| prefix.join("lib/node_modules")), Node, formats::node_modules),
        (cargo_home.map(|home| home.join(".crates.toml")), System, formats::cargo_installs),
        (prefix_of("brew").map(|prefix| prefix.join("Cellar")), System, formats::homebrew_cellar),
        (host.which("dpkg").map(|_| "/var/lib/dpkg/status".into()), System, formats::dpkg_status),
    ];
    let present =
        places.into_iter().filter_map(|(path, ecosystem, read)| Some(Environment::new(ecosystem, path?, read)));
    present.filter(|environment| environment.path.exists()).collect()
}

/// A program on PATH, or in a folder that installers use and a fresh shell would add to it.
pub fn find_program(host: &Host, name: &str) -> Option<PathBuf> {
    if name.contains(['/', '\\']) {
        return None;
    }
    host.which(name).or_else(|| {
        let home = host.home()?;
        let folders = [".local/bin", ".cargo/bin", "go/bin"].map(|folder| home.join(folder));
        host.clone().with_var("PATH", std::env::join_paths(folders).ok()?).which(name)
    })
}
