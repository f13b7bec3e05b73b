//! Captures what `--include` names, and the copies of a session.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::capture::{Capture, RescueDraft};
use crate::git::{GitFailure, Repository, mode};
use crate::rescue::safe_path;

pub fn capture(capture: &mut Capture, worktrees: &[&Repository], draft: &mut RescueDraft) -> Result<(), GitFailure> {
    let checkouts = worktrees.iter().enumerate().filter(|(_, worktree)| !worktree.is_bare());
    let root_of =
        |number, worktree: &Repository| if number == 0 { capture.request.root() } else { worktree.root() }.to_owned();
    let roots: Vec<_> = checkouts.map(|(number, worktree)| (number, root_of(number, worktree))).collect();
    let mut files = included(capture, &roots);
    files.retain(|_, file| !capture.withholds(file, file));
    for file in files.values() {
        capture.contents.included.push(capture.shown(file));
    }
    for (name, copy) in &capture.request.session_files {
        files.insert(Path::new("session").join(name), copy.clone());
        capture.contents.included.push(format!("the scrubbed transcript {name}"));
    }
    // A push follows no link, which may lead to what nobody asked to publish.
    let stays_link = |file: &Path| file.is_symlink() && (capture.publication.is_some() || !file.is_file());
    let (links, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|(_, file)| stays_link(file));
    for (place, link) in links {
        draft.tree.copy_link(place, &link)?;
    }
    let (places, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    for ((place, file), id) in places.iter().zip(&files).zip(capture.store(&draft.scratch, &files)?) {
        let is_program = file.metadata().is_ok_and(|found| mode::is_program(&found) == Some(true));
        match id {
            Ok(id) => draft.tree.put(place, if is_program { mode::PROGRAM } else { mode::FILE }, &id),
            Err(reason) => {
                let shown = capture.shown(file);
                capture.contents.included.retain(|path| *path != shown);
                capture.leave_out(file, reason);
            }
        }
    }
    Ok(())
}

/// Each file, by its place in the rescue's tree.
fn included(capture: &mut Capture, roots: &[(usize, PathBuf)]) -> BTreeMap<PathBuf, PathBuf> {
    let mut files = BTreeMap::new();
    for include in &capture.request.includes {
        for entry in
            WalkDir::new(include).follow_root_links(false).into_iter().filter_entry(|entry| entry.file_name() != ".git")
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => match place_of(entry.path(), roots) {
                    place if safe_path::check(&place).is_ok() => _ = files.insert(place, entry.into_path()),
                    _ => capture.leave_out(entry.path(), safe_path::UNSAFE_NAME),
                },
                Err(error) => capture.leave_out(error.path().unwrap_or(include), "it cannot be read"),
            }
        }
    }
    files
}

/// `roots` are those of the worktrees, each with its number.
fn place_of(file: &Path, roots: &[(usize, PathBuf)]) -> PathBuf {
    let around = roots.iter().filter_map(|(number, root)| Some((number, file.strip_prefix(root).ok()?)));
    let nearest = around.min_by_key(|(_, path)| path.as_os_str().len());
    if let Some((number, path)) = nearest.filter(|(_, path)| path.iter().all(|part| part != ".git")) {
        return PathBuf::from(format!("worktrees/{number}/ignored")).join(path);
    }
    let mut place = PathBuf::from("outside");
    for part in file.components() {
        match part {
            // Two drives may each have a file at one path.
            Component::Prefix(drive) => {
                let text = drive.as_os_str().to_string_lossy();
                place.extend(text.split(['\\', '/', ':', '?']).filter(|name| !name.is_empty()));
            }
            Component::Normal(name) => place.push(if name == ".git" { "_git".as_ref() } else { name }),
            _ => {}
        }
    }
    place
}
