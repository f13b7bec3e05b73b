//! Rebuilds one repository from its rescue: settings, refs, worktrees, and then the repositories inside.

use std::fs;
use std::path::Path;

use super::files::{self, TreeEntry};
use super::names::{self, NameRules};
use super::remotes::FETCHED;
use super::report::Relocation;
use super::site::RestoreTarget;
use super::unpacked::Unpacked;
use super::worktree::{self, WorktreeFolders};
use super::{EXTRAS, RescueSource, TRANSCRIPTS, unusable};
use crate::base::error::Result;
use crate::base::host::system;
use crate::base::path::resolve;
use crate::git::{GitFailure, Repository, lfs, missing_among, mode};
use crate::rescue::{manifest, safe_path};

/// A rescue could hold itself many times over.
const MAX_DEPTH: usize = 16;

/// `depth` counts the repositories around this one.
pub fn repository(site: &mut RestoreTarget, source: &RescueSource, root: &Path, depth: usize) -> Result<()> {
    if depth > MAX_DEPTH || root.join(".git").symlink_metadata().is_ok() {
        return Err(unusable("its inner repositories overlap, or never end"));
    }
    let mut unpacked = Unpacked::new(site, source, root)?;
    settings(&unpacked).map_err(unusable)?;
    refs(site, &unpacked).map_err(unusable)?;
    large_files(&unpacked).map_err(unusable)?;
    // Opened again, so that it knows its settings.
    unpacked.repository = unpacked.repository.open(root)?;
    let worktrees = worktree::rebuild_all(site, &unpacked).map_err(unusable)?;
    extras(site, &unpacked).map_err(unusable)?;
    for number in 0..unpacked.manifest.inner.len() {
        inner(site, &unpacked, number, &worktrees, depth)?;
    }
    let folder = site.shown(root);
    let made = unpacked.manifest.orphans.iter().map(|branch| format!("the branch {branch} in {folder}"));
    site.report.orphaned_commits.extend(made);
    if depth == 0 {
        site.report.describe(&unpacked.manifest);
        others(site, &unpacked)?;
    }
    if depth == 0 && unpacked.manifest.is_plain_folder {
        system::remove_folder(unpacked.repository.git_dir()).map_err(unusable)?;
    } else if unpacked.manifest.worktrees.first().is_some_and(|first| first.index.is_none()) {
        make_bare(&unpacked.repository).map_err(unusable)?;
    }
    Ok(())
}

fn settings(Unpacked { repository, manifest, .. }: &Unpacked) -> Result<(), GitFailure> {
    for (key, value) in manifest.settings.iter().filter(|(key, value)| manifest::is_portable(key, value)) {
        repository.git(["config", "--local", "--add", "--", key, value]).bytes()?;
    }
    Ok(())
}

fn refs(site: &mut RestoreTarget, Unpacked { repository, manifest, .. }: &Unpacked) -> Result<(), GitFailure> {
    let peeled = |id: &String| format!("{id}^{{}}");
    let absent = missing_among(repository.git(["cat-file"]), manifest.refs.values().map(peeled))?;
    let fetched = repository.refs()?;
    // What a remote has just said is newer than the tracking refs that were saved.
    let has_fresh_tracking = fetched.iter().any(|found| found.name.starts_with("refs/remotes/"));
    let mut commands = String::new();
    for (name, id) in &manifest.refs {
        let (is_tracking, is_absent) = (name.starts_with("refs/remotes/"), absent.contains(&peeled(id)));
        if is_tracking && (is_absent || has_fresh_tracking) {
            continue;
        } else if is_absent {
            site.report.lost.push(format!("{name}: no remote has it any more"));
        } else {
            commands += &format!("update {name}\0{id}\0\0");
        }
    }
    for found in fetched.iter().filter(|found| found.name.starts_with(FETCHED)) {
        commands += &format!("delete {}\0\0", found.name);
    }
    repository.git(["update-ref", "-z", "--stdin"]).input(commands).bytes()?;
    for stash in manifest.stashes.iter().rev() {
        let message = if stash.message.is_empty() { "rescued" } else { &stash.message };
        repository.git(["update-ref", "--create-reflog", "-m", message, "refs/stash", &stash.id]).bytes()?;
    }
    Ok(())
}

fn large_files(Unpacked { repository, entries, .. }: &Unpacked) -> Result<(), GitFailure> {
    let in_store = |entry: TreeEntry| {
        let oid = entry.path.to_str().filter(|oid| lfs::is_oid(oid))?.to_owned();
        Some(TreeEntry {
            path: lfs::LfsPointer { oid, size: 0 }.path_in(Path::new("")),
            mode: mode::FILE.into(),
            ..entry
        })
    };
    let objects: Vec<_> = TreeEntry::under(entries, "lfs").into_iter().filter_map(in_store).collect();
    if !objects.is_empty() {
        let store = lfs::store(repository);
        fs::create_dir_all(&store)?;
        files::write_all(repository, &store, &objects, false)?;
    }
    Ok(())
}

/// Files from outside the repository never go back to where they were.
fn extras(site: &mut RestoreTarget, Unpacked { repository, entries, manifest }: &Unpacked) -> Result<(), GitFailure> {
    let holder = if manifest.is_plain_folder { site.extras.from.clone() } else { repository.git_dir().join(EXTRAS) };
    for name in ["outside", TRANSCRIPTS] {
        let mut extras = TreeEntry::under(entries, name);
        if extras.is_empty() {
            continue;
        }
        fs::create_dir_all(&holder)?;
        let folder = files::make_folder(&holder, name.as_ref())?;
        let misfits = NameRules::of(repository).misfits(extras.iter().map(|entry| entry.path.as_path()));
        let aside = extras.extract_if(.., |entry| misfits.contains(entry.path.as_os_str())).collect();
        names::set_aside(site, repository, &folder, aside)?;
        files::write_all(repository, &folder, &extras, true)?;
        site.report.extras.push(site.shown(&folder));
        if name == "outside" {
            for TreeEntry { path, .. } in &extras {
                // On Windows the first name is the drive.
                let was = resolve(Some(&folder), &format!("/{}", path.display())).display().to_string();
                let now = site.shown(&folder.join(path));
                site.report.outside_files.push(Relocation { was, now });
            }
        }
    }
    Ok(())
}

/// The other repositories in which the session worked go beside the new folder.
fn others(site: &mut RestoreTarget, outer: &Unpacked) -> Result<()> {
    for (number, was) in outer.manifest.others.iter().enumerate() {
        let name = was.rsplit(['/', '\\']).next().unwrap_or_default();
        let place = worktree::make_numbered(&site.repositories.from, name).map_err(unusable)?;
        embedded(site, outer, "others", number, &place, 0)?;
        site.report.other_repositories.push(Relocation { was: was.clone(), now: site.shown(&place) });
    }
    Ok(())
}

fn inner(
    site: &mut RestoreTarget,
    outer: &Unpacked,
    number: usize,
    worktrees: &[WorktreeFolders],
    depth: usize,
) -> Result<()> {
    let inner = &outer.manifest.inner[number];
    let Some(WorktreeFolders { root, git_dir }) = worktrees.get(inner.worktree) else {
        return Err(unusable(format!("it lacks the worktree around {}", inner.path)));
    };
    let path = Path::new(&inner.path);
    safe_path::check(path).map_err(unusable)?;
    let place = match inner.is_in_modules {
        true => files::make_folder(git_dir, &Path::new("modules").join(path)),
        false => files::make_folder(root, path),
    };
    let place = place.map_err(unusable)?;
    embedded(site, outer, "inner", number, &place, depth)?;
    site.report.repositories.push(site.shown(&place));
    Ok(())
}

/// Rebuilds in `place` the rescue that lies in `folder` of the outer one's tree.
fn embedded(
    site: &mut RestoreTarget,
    outer: &Unpacked,
    folder: &str,
    number: usize,
    place: &Path,
    depth: usize,
) -> Result<()> {
    let (name, mut bundles) = (format!("{number}.bundle"), TreeEntry::under(&outer.entries, folder));
    bundles.retain(|entry| entry.path == Path::new(&name) && matches!(&*entry.mode, mode::FILE | mode::PROGRAM));
    if bundles.len() != 1 {
        return Err(unusable(format!("it lacks the repository {}", site.shown(place))));
    }
    let holder = tempfile::tempdir_in(site.staging).map_err(unusable)?;
    files::write_all(&outer.repository, holder.path(), &bundles, true).map_err(unusable)?;
    repository(site, &RescueSource::File(holder.path().join(name)), place, depth + 1)
}

fn make_bare(repository: &Repository) -> Result<(), GitFailure> {
    // A submodule's git folder gets its files again from `git submodule update`.
    let is_module = repository.root().iter().skip_while(|part| *part != ".git").any(|part| part == "modules");
    repository.git(["config", "core.bare", if is_module { "false" } else { "true" }]).bytes()?;
    if repository.root().read_dir()?.count() > 1 || repository.git_dir().join("worktrees").exists() {
        return Ok(());
    }
    for entry in repository.git_dir().read_dir()? {
        let entry = entry?;
        fs::rename(entry.path(), repository.root().join(entry.file_name()))?;
    }
    Ok(fs::remove_dir(repository.git_dir())?)
}
