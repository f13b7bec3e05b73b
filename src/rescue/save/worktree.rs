//! Captures what belongs to one worktree: HEAD, the index, the files and an unfinished operation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::capture::{Capture, Draft};
use super::import::Tree;
use crate::git::{Changes, Content, Failure, IndexRecord, Repository, Scratch, Version};
use crate::git::{commits_among, holds_repository, is_object_id, operation, path_from};
use crate::host::system;
use crate::rescue::manifest::{PATTERN_FILES, Worktree, list};
use crate::rescue::safe_path;
use crate::work::{self, Mark};

const UNSAFE_NAME: &str = "some systems take its name for `.git`; rename it";
const OWN_REFS: [&str; 3] = ["refs/bisect/", "refs/rewritten/", "refs/worktree/"];
/// Files are stored in batches of about this size, between which the progress bar moves.
const BATCH_BYTES: u64 = 32 << 20;

/// `first_root` is that of the repository's first worktree.
pub fn capture(
    capture: &mut Capture,
    repository: &Repository,
    first_root: &Path,
    draft: &mut Draft,
) -> Result<(), Failure> {
    let head = repository.head()?;
    let own_refs = repository.git(["for-each-ref", "--format=%(refname) %(objectname)"]).args(OWN_REFS).lines()?;
    let inside = repository.root().strip_prefix(first_root).ok().filter(|path| !path.as_os_str().is_empty());
    let mut worktree = Worktree {
        name: repository.root().file_name().unwrap_or_default().to_string_lossy().into_owned(),
        path: inside.map(crate::receipt::spelled),
        refs: own_refs
            .iter()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, id)| (name.into(), id.into()))
            .collect(),
        branch: head.branch,
        commit: head.commit,
        ..Worktree::default()
    };
    draft.tips.extend(worktree.commit.iter().chain(worktree.refs.values()).cloned());
    if !repository.is_bare() {
        let folder = PathBuf::from(format!("worktrees/{}", draft.manifest.worktrees.len()));
        let mut snapshot = Snapshot { capture, repository, changes: repository.changes()?, folder, draft };
        let index = snapshot.index(worktree.commit.as_deref())?;
        worktree.files = Some(snapshot.files(&index)?);
        worktree.index = Some(index);
        snapshot.operation()?;
    }
    draft.manifest.worktrees.push(worktree);
    Ok(())
}

struct Snapshot<'s, 'o, 'r> {
    capture: &'s mut Capture<'o>,
    repository: &'s Repository,
    changes: &'s Changes,
    /// Its own, in the rescue's tree.
    folder: PathBuf,
    draft: &'s mut Draft<'r>,
}

impl Snapshot<'_, '_, '_> {
    fn list(&mut self, name: &str, entries: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        let content: Vec<u8> = entries.into_iter().flat_map(|entry| [entry.as_ref(), b"\0"].concat()).collect();
        if !content.is_empty() {
            self.draft.tree.write(self.folder.join(name), "100644", &content);
        }
    }

    fn mark_staged(&mut self, paths: &[PathBuf]) {
        let index = self.changes.index();
        self.capture.contents.marks.extend(paths.iter().map(|path| Mark::staged(self.repository, &index, path)));
    }

    fn index(&mut self, head: Option<&str>) -> Result<String, Failure> {
        let (changes, mut tree) = (self.changes, Tree::default());
        let index = changes.index();
        let text = |bytes| String::from_utf8_lossy(bytes);
        for path in changes.staged.iter().chain(&changes.intended) {
            tree.remove(path);
            if let ([entry], false) = (index.entries(path), changes.intended.contains(path)) {
                tree.put(path, &text(entry.mode), &text(entry.id));
            }
        }
        let conflicts: Vec<_> = index.records.iter().filter(|entry| entry.stage != b"0").collect();
        for entry in &conflicts {
            tree.remove(&path_from(entry.path));
            self.draft.tree.put(format!("objects/{}", text(entry.id)), &text(entry.mode), &text(entry.id));
        }
        let info = |entry: &&IndexRecord| [entry.mode, b" ", entry.id, b" ", entry.stage, b"\t", entry.path].concat();
        self.list(list::CONFLICTS, conflicts.iter().map(info));
        let skipped = || index.records.iter().filter(|entry| entry.skips_worktree()).map(|entry| entry.path);
        let root = self.repository.root();
        self.list(list::SKIP_WORKTREE, skipped());
        self.list(list::ABSENT, skipped().filter(|path| root.join(path_from(path)).symlink_metadata().is_err()));
        self.list(
            list::ASSUME_UNCHANGED,
            index.records.iter().filter(|entry| entry.is_assumed_unchanged()).map(|entry| entry.path),
        );
        self.list(list::INTENT_TO_ADD, changes.intended.iter().map(|path| path.as_os_str().as_encoded_bytes()));
        self.mark_staged(&changes.staged);
        tree.commit(&self.draft.scratch, &self.draft.author, "The index\n", head, &[])
    }

    fn files(&mut self, index: &str) -> Result<String, Failure> {
        let (changes, root) = (self.changes, self.repository.root());
        let changed =
            [&changes.modified, &changes.hidden, &changes.unverified, &changes.untracked, &changes.moved_gitlinks];
        let mut changed: BTreeSet<_> = changed.into_iter().flatten().cloned().collect();
        // Git never looks into the folder of a submodule that is not checked out.
        let vacant =
            changes.gitlinks.iter().map(|gitlink| &gitlink.path).filter(|path| !holds_repository(&root.join(path)));
        let strays =
            vacant.flat_map(|folder| work::files_under(&root.join(folder)).into_iter().map(|file| folder.join(file)));
        let mut strays: BTreeSet<_> = strays.collect();
        if self.capture.options.target.is_none() {
            // Taken out of git and then ignored. That is often done to a secret, so it is never published.
            let index = changes.index();
            let is_left = |path: &&PathBuf| index.entries(path).is_empty() && root.join(path).is_file();
            strays.extend(changes.staged.iter().filter(|path| !changed.contains(*path)).filter(is_left).cloned());
        }
        for paths in [&mut changed, &mut strays] {
            for path in paths.extract_if(.., |path| safe_path::check(path).is_err()) {
                self.capture.leave_out(&root.join(path), UNSAFE_NAME);
            }
        }
        if self.capture.options.keeps_filtered_back {
            for path in self.repository.behind_filter(changed.iter().filter(|path| root.join(path).exists()))? {
                changed.remove(&path);
                self.capture
                    .leave_out(&root.join(path), "its filter may encrypt it, and is not run; see --allow-secrets");
            }
        }
        changes.unreadable.iter().for_each(|path| self.capture.leave_out(&root.join(path), "it cannot be opened"));

        let versions = read(self.capture, self.repository, &self.draft.scratch, &changed | &strays)?;
        let (mut tree, saved): (_, Vec<_>) = (Tree::default(), versions.keys().cloned().collect());
        for (path, version) in &versions {
            self.capture.contents.marks.extend(Mark::file(self.repository, path, version));
            match strays.contains(path) {
                true => put(&mut self.draft.tree, &self.folder.join("ignored").join(path), &root.join(path), version)?,
                false if version.mode == "160000" => {}
                false => {
                    tree.remove(path);
                    put(&mut tree, path, &root.join(path), version)?;
                }
            }
        }
        self.mark_staged(&saved);
        let all: BTreeSet<_> = saved.iter().chain(&changes.staged).collect();
        self.list(list::PERMISSIONS, all.iter().filter_map(|path| unusual_permissions(root, path)));
        let shown: Vec<_> = all.into_iter().map(|path| self.capture.shown(&root.join(path))).collect();
        self.capture.contents.files.extend(shown);
        tree.commit(&self.draft.scratch, &self.draft.author, "The files\n", Some(index), &[])
    }

    fn operation(&mut self) -> Result<(), Failure> {
        let (repository, mut files) = (self.repository, operation::files(self.repository)?);
        if let Some(name) = operation::in_progress(repository)? {
            self.capture.contents.operations.push(self.capture.named(repository, name));
            self.capture.contents.marks.push(Mark::operation(repository, &files));
        }
        // An id at the start of a line, or after a command and its option, is one that git will need.
        let texts: Vec<_> =
            files.iter().filter(|(name, _)| !is_prose(name)).map(|(_, it)| String::from_utf8_lossy(it)).collect();
        let lines = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.starts_with('#'));
        let is_id = |word: &&str| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let ids: Vec<_> = lines.flat_map(|line| line.split_whitespace().take(3).find(is_id)).collect();
        if !ids.is_empty() {
            self.draft.tips.extend(commits_among(repository.git(["cat-file"]), ids)?);
        }
        // While a branch is rebased HEAD is detached, and git will not finish without that branch.
        for name in ["rebase-merge/head-name", "rebase-apply/head-name"].iter().filter_map(|name| files.get(*name)) {
            let name = String::from_utf8_lossy(name).trim().to_owned();
            let id = repository.commit_id(&name)?.filter(|id| name.starts_with("refs/") && is_object_id(id));
            self.draft.manifest.refs.extend(id.map(|id| (name, id)));
        }
        for (name, folder) in PATTERN_FILES.into_iter().zip([repository.common_dir(), repository.git_dir()]) {
            files.extend(
                crate::probe::disk::read(&folder.join(name)).ok().flatten().map(|content| (name.into(), content)),
            );
        }
        for (name, content) in files {
            self.draft.tree.write(self.folder.join("git").join(name), "100644", &content);
        }
        Ok(())
    }
}

fn is_prose(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    ["msg", "message", "patch", "final-commit"].iter().any(|word| file.contains(word))
}

/// Captures what `--include` names, and the copies of a session.
pub fn capture_includes(capture: &mut Capture, worktrees: &[&Repository], draft: &mut Draft) -> Result<(), Failure> {
    let mut files = BTreeMap::new();
    for include in &capture.options.includes {
        let walk = walkdir::WalkDir::new(include).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        for entry in walk {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if safe_path::check(&place_of(entry.path(), worktrees)).is_err() => {
                    capture.leave_out(entry.path(), UNSAFE_NAME);
                }
                Ok(entry) => _ = files.insert(place_of(entry.path(), worktrees), entry.into_path()),
                Err(error) => capture.leave_out(error.path().unwrap_or(include), "it cannot be read"),
            }
        }
    }
    let shown: Vec<_> = files.values().map(|file| capture.shown(file)).collect();
    capture.contents.included.extend(shown);
    for (name, copy) in &capture.options.session_files {
        files.insert(Path::new("session").join(name), copy.clone());
        capture.contents.included.push(format!("the scrubbed transcript {name}"));
    }
    let (links, files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(_, file)| file.is_symlink() && !file.is_file());
    for (place, link) in links {
        draft.tree.write(place, "120000", link.read_link()?.as_os_str().as_encoded_bytes());
    }
    let (places, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    for ((place, file), id) in places.iter().zip(&files).zip(store(capture, &draft.scratch, &files)?) {
        let is_program =
            file.metadata().ok().and_then(|it| system::permissions(&it)).is_some_and(|bits| bits & 0o100 != 0);
        match id {
            Ok(id) => draft.tree.put(place, if is_program { "100755" } else { "100644" }, &id),
            Err(reason) => {
                let shown = capture.shown(file);
                capture.contents.included.retain(|path| *path != shown);
                capture.leave_out(file, reason);
            }
        }
    }
    Ok(())
}

/// Where an included file goes in the rescue's tree.
fn place_of(file: &Path, worktrees: &[&Repository]) -> PathBuf {
    let inside = worktrees.iter().enumerate().filter(|(_, worktree)| !worktree.is_bare());
    let inside = inside.filter_map(|(number, worktree)| Some((number, file.strip_prefix(worktree.root()).ok()?)));
    match inside
        .min_by_key(|(_, path)| path.as_os_str().len())
        .filter(|(_, path)| path.iter().all(|part| part != ".git"))
    {
        Some((number, path)) => PathBuf::from(format!("worktrees/{number}/ignored")).join(path),
        None => {
            let parts = file.components().filter(|part| matches!(part, Component::Normal(_))).map(Component::as_os_str);
            Path::new("outside")
                .join(parts.map(|part| if part == ".git" { "_git".as_ref() } else { part }).collect::<PathBuf>())
        }
    }
}

/// The versions of those that could be stored.
fn read(
    capture: &mut Capture,
    repository: &Repository,
    scratch: &Scratch,
    paths: BTreeSet<PathBuf>,
) -> Result<BTreeMap<PathBuf, Version>, Failure> {
    let mut versions = Content::unfiltered_with(repository, paths, &mut |files| store(capture, scratch, files))?;
    for (path, version) in versions.extract_if(.., |_, version| version.id.is_err() && version.mode != "160000") {
        capture.leave_out(&repository.root().join(path), version.id.err().unwrap_or_default());
    }
    Ok(versions)
}

/// For each file, by its absolute path, its id or why it is left out.
pub fn store(
    capture: &mut Capture,
    scratch: &Scratch,
    files: &[PathBuf],
) -> Result<Vec<Result<String, String>>, Failure> {
    let size = |file: &PathBuf| match file.metadata().map_err(|error| error.kind().to_string())? {
        found if !found.is_file() => Err("not a regular file".to_owned()),
        found if found.len() > capture.options.largest_file => {
            Err(format!("it has {} MiB; raise --max-file-size", found.len().div_ceil(1 << 20)))
        }
        found => std::fs::File::open(file).map(|_| found.len()).map_err(|error| error.kind().to_string()),
    };
    let sizes: Vec<_> = files.iter().map(size).collect();
    let total = capture.bytes_read + sizes.iter().flatten().sum::<u64>();
    let (mut ids, mut batch, mut batch_start) = (Vec::new(), Vec::new(), capture.bytes_read);
    let mut readable = files.iter().zip(&sizes).filter_map(|(file, size)| Some((file, size.as_ref().ok()?))).peekable();
    while let Some((file, size)) = readable.next() {
        batch.push(file.clone());
        capture.bytes_read += size;
        if capture.bytes_read - batch_start >= BATCH_BYTES || readable.peek().is_none() {
            ids.extend(scratch.add_files(&std::mem::take(&mut batch))?);
            batch_start = capture.bytes_read;
            (capture.options.progress)(capture.bytes_read, total);
        }
    }
    let mut ids = ids.into_iter();
    Ok(sizes.into_iter().map(|size| size.and_then(|_| ids.next().ok_or_else(|| "git gave no id".to_owned()))).collect())
}

fn put(tree: &mut Tree, place: &Path, file: &Path, version: &Version) -> Result<(), Failure> {
    match (version.mode.as_str(), &version.id) {
        ("120000", _) if file.is_symlink() => {
            tree.write(place, "120000", file.read_link()?.as_os_str().as_encoded_bytes())
        }
        ("000000" | "160000", _) | (_, Err(_)) => {}
        (mode, Ok(id)) => tree.put(place, mode, id),
    }
    Ok(())
}

fn unusual_permissions(root: &Path, path: &Path) -> Option<Vec<u8>> {
    let file = root.join(path).symlink_metadata().ok().filter(|found| found.is_file())?;
    let bits = system::permissions(&file).map(|bits| bits & 0o777).filter(|bits| ![0o644, 0o755].contains(bits))?;
    Some([format!("{bits:o} ").as_bytes(), path.as_os_str().as_encoded_bytes()].concat())
}
