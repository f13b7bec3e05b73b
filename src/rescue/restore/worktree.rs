//! Rebuilds worktrees: HEAD, the index, the files and an unfinished operation.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::files::{self, TreeEntry};
use super::names::{self, NameRules};
use super::operation::defused;
use super::site::RestoreTarget;
use super::unpacked::Unpacked;
use crate::base::host;
use crate::base::text::count;
use crate::git::{Content, Git, GitFailure, Repository, UNHURRIED, lfs, path_bytes, path_from};
use crate::receipts::receipt::spelled;
use crate::rescue::manifest::{SavedWorktree, list};
use crate::rescue::safe_path;

/// The folders in which a worktree is built.
pub struct WorktreeFolders {
    pub root: PathBuf,
    pub git_dir: PathBuf,
}

pub fn rebuild_all(site: &mut RestoreTarget, unpacked: &Unpacked) -> Result<Vec<WorktreeFolders>, GitFailure> {
    let (repository, mut all) = (&unpacked.repository, Vec::new());
    for (number, worktree) in unpacked.manifest.worktrees.iter().enumerate() {
        let folders = match number {
            0 => WorktreeFolders { root: repository.root().to_owned(), git_dir: repository.git_dir().to_owned() },
            _ => link(site, repository, worktree)?,
        };
        let own = TreeEntry::under(&unpacked.entries, format!("worktrees/{number}"));
        let inner = unpacked.manifest.inner.iter().filter(|inner| inner.worktree == number && !inner.is_in_modules);
        let linked = unpacked.manifest.worktrees.iter().filter(|_| number == 0).filter_map(|it| it.path.as_ref());
        let reserved = inner.map(|inner| &inner.path).chain(linked).map(|path| format!("{path}/.git")).collect();
        let checkout = Checkout { repository, root: &folders.root, git_dir: &folders.git_dir, own, reserved };
        checkout.rebuild(worktree, site)?;
        all.push(folders);
    }
    // Git cannot follow these until all has been moved, so they come last.
    let line = |prefix: &str, path: &Path| [prefix.as_bytes(), &path_bytes(&site.final_place(path)), b"\n"].concat();
    for WorktreeFolders { root, git_dir } in all.iter().skip(1) {
        fs::write(git_dir.join("gitdir"), line("", &root.join(".git")))?;
        File::create_new(root.join(".git"))?.write_all(&line("gitdir: ", git_dir))?;
    }
    Ok(all)
}

/// Makes the folder and the git folder of a linked worktree.
fn link(site: &mut RestoreTarget, repository: &Repository, worktree: &SavedWorktree) -> io::Result<WorktreeFolders> {
    let name = &worktree.name;
    let root = match worktree.path.as_ref().map(Path::new) {
        Some(path) => safe_path::check(path).and_then(|()| files::make_folder(repository.root(), path))?,
        None => make_numbered(&site.worktrees.from, name)?,
    };
    let git_dir = make_numbered(&repository.git_dir().join("worktrees"), name)?;
    fs::write(git_dir.join("commondir"), "../..\n")?;
    fs::write(git_dir.join("HEAD"), "ref: refs/heads/afterrun-unborn\n")?;
    site.report.worktrees.push(site.shown(&root));
    Ok(WorktreeFolders { root, git_dir })
}

/// Makes a new folder in `parent`, with a number after `name` if that is taken or empty.
pub fn make_numbered(parent: &Path, name: &str) -> io::Result<PathBuf> {
    let name = name.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "-");
    let names =
        (1..).map(|number| if number == 1 && !name.is_empty() { name.clone() } else { format!("{name}{number}") });
    let mut paths = names.filter(|name| safe_path::check(name.as_ref()).is_ok()).map(|name| parent.join(name));
    let path = paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    fs::create_dir_all(&path).map(|()| path)
}

struct Checkout<'a> {
    repository: &'a Repository,
    root: &'a Path,
    git_dir: &'a Path,
    /// Its part of the rescue's tree.
    own: Vec<TreeEntry>,
    /// The `.git` of each repository and worktree that is yet to be made inside it.
    reserved: Vec<String>,
}

impl Checkout<'_> {
    fn git(&self, args: &[&str]) -> Git {
        let git = self.repository.git(["-C".as_ref(), self.root]).deadline(UNHURRIED);
        let git = git.setting("core.sparseCheckout", "false").setting("core.protectHFS", "true");
        git.setting("submodule.recurse", "false")
            .env("GIT_DIR", self.git_dir)
            .env("GIT_WORK_TREE", self.root)
            .args(args)
    }

    fn list(&self, name: &str) -> Result<Vec<u8>, GitFailure> {
        let entry = self.own.iter().find(|entry| entry.path == Path::new(name));
        entry.map_or(Ok(Vec::new()), |entry| self.git(&["cat-file", "blob", &entry.id]).bytes())
    }

    /// Runs git with a list as its input, unless that is empty.
    fn apply(&self, name: &str, args: &[&str]) -> Result<(), GitFailure> {
        let list = self.list(name)?;
        if list.is_empty() { Ok(()) } else { self.git(args).input(list).bytes().map(drop) }
    }

    fn rebuild(&self, worktree: &SavedWorktree, site: &mut RestoreTarget) -> Result<(), GitFailure> {
        match (&worktree.branch, &worktree.commit) {
            (Some(branch), _) => self.git(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]).bytes()?,
            (None, Some(commit)) => self.git(&["update-ref", "--no-deref", "HEAD", commit]).bytes()?,
            (None, None) => Vec::new(),
        };
        for (name, id) in &worktree.refs {
            self.git(&["update-ref", name, id]).bytes()?;
        }
        let (Some(index), Some(on_disk)) = (&worktree.index, &worktree.files) else { return Ok(()) };
        self.git(&["read-tree", index]).bytes()?;
        let misfits = self.set_misfits_aside([index, on_disk], site)?;
        self.check_out(&misfits)?;
        self.fill_large_files(index, site)?;
        self.overlay([index, on_disk], &misfits)?;
        self.set_permissions(&misfits)?;
        self.apply(list::CONFLICTS, &["update-index", "-z", "--index-info"])?;
        self.apply(
            list::INTENT_TO_ADD,
            &["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"],
        )?;
        // It fails where files differ from the index, as they should.
        let _ = self.git(&["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]).bytes();
        self.apply(list::SKIP_WORKTREE, &["update-index", "--skip-worktree", "-z", "--stdin"])?;
        self.apply(list::ASSUME_UNCHANGED, &["update-index", "--assume-unchanged", "-z", "--stdin"])?;
        self.operation(site)
    }

    /// Returns the paths that must be neither written nor removed, since on this disk they mean something else.
    fn set_misfits_aside(&self, commits: [&str; 2], site: &mut RestoreTarget) -> Result<HashSet<OsString>, GitFailure> {
        let rules = NameRules::of(self.repository);
        if rules.take_any_name() {
            return Ok(HashSet::new());
        }
        let (index, mut wanted) =
            (TreeEntry::all(self.repository, commits[0])?, TreeEntry::all(self.repository, commits[1])?);
        let tracked: HashSet<_> = index.iter().map(|entry| entry.path.as_os_str()).collect();
        let absent: HashSet<_> = self.list(list::ABSENT)?.split(|&byte| byte == 0).map(path_from).collect();
        wanted.retain(|entry| !absent.contains(&entry.path));
        // A tracked file keeps its name before an untracked one, and any file before one that had been deleted.
        wanted.sort_by_key(|entry| !tracked.contains(entry.path.as_os_str()));
        wanted.extend(TreeEntry::under(&self.own, "ignored"));
        let paths = wanted.iter().chain(&index).map(|entry| entry.path.as_path());
        let misfits = rules.misfits(self.reserved.iter().map(Path::new).chain(paths));
        wanted.retain(|entry| misfits.contains(entry.path.as_os_str()));
        names::set_aside(site, self.repository, self.root, wanted)?;
        Ok(misfits)
    }

    /// Writes the files of the index, but for those outside a sparse checkout.
    fn check_out(&self, misfits: &HashSet<OsString>) -> Result<(), GitFailure> {
        fn paths(list: &[u8]) -> impl Iterator<Item = &[u8]> {
            list.split_inclusive(|&byte| byte == 0)
        }
        let (tracked, absent) = (self.git(&["ls-files", "-z"]).bytes()?, self.list(list::ABSENT)?);
        let absent: HashSet<_> = paths(&absent).collect();
        let fits = |path: &[u8]| !misfits.contains(path_from(path.strip_suffix(b"\0").unwrap_or(path)).as_os_str());
        let present: Vec<_> = paths(&tracked).filter(|path| !absent.contains(path) && fits(path)).collect();
        self.git(&["checkout-index", "--force", "-z", "--stdin"]).input(present.concat()).bytes().map(drop)
    }

    /// Changed files were saved byte for byte, so they must not pass through git's checkout.
    fn overlay(&self, commits: [&str; 2], misfits: &HashSet<OsString>) -> Result<(), GitFailure> {
        let repository = self.repository;
        let mut changed = Vec::new();
        for (path, [_, version]) in Content::between(repository, commits)? {
            match version.id.ok().filter(|id| !id.is_empty()) {
                _ if misfits.contains(path.as_os_str()) => {}
                Some(id) => changed.push(TreeEntry { path, mode: version.mode, id }),
                None => files::remove(self.root, &path),
            }
        }
        files::write_all(repository, self.root, &changed, false)?;
        let mut ignored = TreeEntry::under(&self.own, "ignored");
        ignored.retain(|entry| !misfits.contains(entry.path.as_os_str()));
        files::write_all(repository, self.root, &ignored, true)
    }

    fn set_permissions(&self, misfits: &HashSet<OsString>) -> Result<(), GitFailure> {
        for record in self.list(list::PERMISSIONS)?.split(|&byte| byte == 0) {
            let Some((bits, path)) = memchr::memchr(b' ', record).map(|space| record.split_at(space)) else { continue };
            let bits = str::from_utf8(bits).ok().and_then(|bits| u32::from_str_radix(bits, 8).ok());
            let path = path_from(&path[1..]);
            let file = files::existing(self.root, &path).filter(|it| it.is_file() && !it.is_symlink());
            if let Some((bits, file)) = bits.zip(file).filter(|_| !misfits.contains(path.as_os_str())) {
                host::set_mode(&file, bits & 0o777)?;
            }
        }
        Ok(())
    }

    /// Filters are not run, so LFS files were checked out as pointers.
    fn fill_large_files(&self, index: &str, site: &mut RestoreTarget) -> Result<(), GitFailure> {
        let listing = self.git(&["ls-files", "-z", ":(attr:filter=lfs)"]).env("GIT_LITERAL_PATHSPECS", "0").bytes()?;
        let pointer = |path: &[u8]| {
            let file = files::existing(self.root, &path_from(path)).filter(|file| !file.is_symlink())?;
            file.metadata().ok().filter(|found| found.is_file() && found.len() <= lfs::POINTER_LIMIT)?;
            Some((lfs::LfsPointer::parse(&fs::read(&file).ok()?)?, file))
        };
        let pointers: Vec<_> = listing.split(|&byte| byte == 0).filter_map(pointer).collect();
        let repository = self.repository;
        let store = lfs::store(repository);
        for (pointer, _) in pointers.iter().filter(|(pointer, _)| !pointer.is_in(&store)) {
            if let Some(lender) = site.lfs_store.as_ref().filter(|lender| pointer.is_in(lender)) {
                let copy = pointer.path_in(&store);
                fs::create_dir_all(copy.parent().unwrap_or(&store))?;
                fs::copy(pointer.path_in(lender), copy)?;
            }
        }
        for remote in repository.remotes() {
            if pointers.iter().any(|(pointer, _)| !pointer.is_in(&store))
                && repository.host().which("git-lfs").is_some()
            {
                // What this fails to bring is named below.
                let fetch = repository.git_online(["lfs", "fetch", "--include=", "--exclude=", &remote.name, index]);
                let _ = fetch.deadline(UNHURRIED).bytes();
            }
        }
        let (filled, lacking): (Vec<_>, Vec<_>) = pointers.into_iter().partition(|(pointer, _)| pointer.is_in(&store));
        for (pointer, file) in filled {
            io::copy(&mut File::open(pointer.path_in(&store))?, &mut File::create(file)?)?;
        }
        if !lacking.is_empty() {
            let files = count(lacking.len(), "LFS file is", "LFS files are");
            site.report.lost.push(format!("{files} still a pointer in {}: run `git lfs pull`", site.shown(self.root)));
        }
        Ok(())
    }

    fn operation(&self, site: &mut RestoreTarget) -> Result<(), GitFailure> {
        for entry in TreeEntry::under(&self.own, "git") {
            let content = self.git(&["cat-file", "blob", &entry.id]).bytes()?;
            let name = spelled(&entry.path);
            let folder = if name == "info/exclude" { self.repository.git_dir() } else { self.git_dir };
            if let Some(content) = defused(&name, &content, &mut site.report.dropped) {
                fs::write(files::clear(folder, &entry.path)?, content)?;
            }
        }
        Ok(())
    }
}
