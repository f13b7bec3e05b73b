//! Which files belong to an extension.

use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::history;
use crate::base::disk;
use crate::base::path::PathExt;
use crate::formats::file::open_regular;

const MAX_ENTRIES: usize = 10_000;
const SCRIPTS: &[&str] =
    &["py", "sh", "bash", "zsh", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "ps1", "go", "lua", "php"];

pub fn is_skill_file(path: &Path) -> bool {
    disk::name(path).eq_ignore_ascii_case("SKILL.md")
}

pub fn is_skipped(folder: &Path) -> bool {
    matches!(disk::name(folder), ".git" | "node_modules" | "__pycache__" | ".venv" | "venv")
}

pub fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    path.extension().is_some_and(|extension| SCRIPTS.contains(&&*extension.to_string_lossy()))
        || open_regular(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// The files and links at or under `root`, and what could not be walked.
pub fn walk(root: &Path, left_out: &[PathBuf]) -> (Vec<PathBuf>, Vec<String>) {
    let (mut files, mut gaps) = (Vec::new(), Vec::new());
    let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    for count in 0.. {
        let entry = match entries.next() {
            None => break,
            Some(_) if count == MAX_ENTRIES => {
                gaps.push(format!("{} has more than {MAX_ENTRIES} files", root.display()));
                break;
            }
            Some(Ok(entry)) => entry,
            Some(Err(error)) => {
                let path = error.path().unwrap_or(root);
                // A link that loops or leads nowhere still says where it points.
                if path.is_symlink() {
                    files.push(path.to_owned())
                } else {
                    gaps.push(format!("cannot read {}", path.display()))
                }
                continue;
            }
        };
        if entry.file_type().is_dir() && entry.depth() > 0 {
            let real = entry.path().real().unwrap_or_default();
            let leads_away = entry.path_is_symlink() && (root.starts_with(&real) || history::is_path(&real));
            if leads_away || is_skipped(entry.path()) || left_out.contains(&real) {
                entries.skip_current_dir();
            }
        }
        if !entry.file_type().is_dir() && !entry.file_type().is_file() {
            gaps.push(format!("{} is not a regular file", entry.path().display()));
        }
        if entry.file_type().is_file() || entry.path_is_symlink() && entry.depth() > 0 {
            files.push(entry.into_path());
        }
    }
    (files, gaps)
}
