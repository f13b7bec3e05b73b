//! Which of the files that git ignores are worth a word.

use std::path::{Path, PathBuf};

use super::findings::{Advisory, AdvisoryKind as Kind};
use crate::formats::dotenv;
use crate::git::holds_repository;

/// Files and folders that a package manager, a compiler or an editor makes again unasked.
#[rustfmt::skip]
const DISPOSABLE: &[&str] = &[
    ".DS_Store", ".angular", ".astro", ".build", ".bundle", ".cache", ".ccls-cache", ".coverage", ".dart_tool",
    ".direnv", ".eslintcache", ".gradle", ".husky", ".hypothesis", ".idea", ".ipynb_checkpoints", ".jj", ".mypy_cache",
    ".next", ".nox", ".nuxt", ".parcel-cache", ".pixi", ".pnpm-store", ".pytest_cache", ".ruff_cache", ".stack-work",
    ".svelte-kit", ".terraform", ".tox", ".turbo", ".venv", ".vite", ".vs", ".vscode", ".yarn", ".zig-cache",
    "DerivedData", "Pods", "Thumbs.db", "__pycache__", "_build", "bower_components", "next-env.d.ts", "node_modules",
    "obj", "target", "vendor", "venv",
];
const DISPOSABLE_EXTENSIONS: &[&str] = &["class", "egg-info", "iml", "o", "pyc", "pyo", "swp", "tsbuildinfo"];
/// What marks a cache or a Python environment, whatever its folder is called.
const MARKERS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

/// `ignored` is relative to `root`.
pub fn advisories(root: &Path, ignored: &[PathBuf]) -> impl Iterator<Item = Advisory> {
    let notable = ignored.iter().filter(|path| !is_disposable(path) && !is_unremarkable(&root.join(path)));
    let (env, others): (Vec<_>, Vec<_>) =
        notable.partition(|path| dotenv::is_name(&path.file_name().unwrap_or_default().to_string_lossy()));
    let about = |kind, summary, paths: Vec<&PathBuf>| {
        Advisory::about(kind, summary, paths.iter().map(|path| path.display().to_string()))
    };
    let env = about(Kind::IgnoredEnv, "settings that git ignores", env);
    env.into_iter().chain(about(Kind::IgnoredFiles, "files that git ignores", others))
}

pub fn is_disposable(path: &Path) -> bool {
    path.iter().any(|part| DISPOSABLE.iter().any(|&name| part == name))
        || path.extension().is_some_and(|found| DISPOSABLE_EXTENSIONS.iter().any(|&extension| found == extension))
}

/// A repository is judged in its own right.
fn is_unremarkable(folder: &Path) -> bool {
    holds_repository(folder)
        || is_marked_as_cache(folder)
        || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

pub fn is_marked_as_cache(folder: &Path) -> bool {
    MARKERS.iter().any(|marker| folder.join(marker).exists())
}
