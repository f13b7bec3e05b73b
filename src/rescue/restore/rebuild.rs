//! Rebuilds one repository from its rescue: objects, settings, refs, worktrees, and then the repositories inside.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{self, Entry};
use super::remotes::{self, FETCHED};
use super::{RestoreReport, Source, worktree};
use crate::error::{Error, Result};
use crate::git::{Failure, Git, Repository, UNHURRIED, is_object_id, lfs};
use crate::host::Host;
use crate::rescue::bundle::{self, Header};
use crate::rescue::manifest::{self, Manifest};

/// A rescue could hold itself many times over.
const DEEPEST: usize = 16;

/// The hidden folder in which everything is built.
pub struct Site<'a> {
    host: &'a Host,
    staging: &'a Path,
    destination: &'a Path,
    more_remotes: &'a [String],
    pub report: RestoreReport,
}

/// One repository, and the rescue that it is built from.
pub struct Rebuilding {
    pub repository: Repository,
    pub manifest: Manifest,
    /// Of the rescue's own tree.
    pub entries: Vec<Entry>,
}

impl<'a> Site<'a> {
    pub fn new(host: &'a Host, staging: &'a Path, destination: &'a Path, more_remotes: &'a [String]) -> Self {
        Self { host, staging, destination, more_remotes, report: RestoreReport::new(destination) }
    }

    /// Where the repository and the worktrees that lay outside it are built, and where each goes.
    pub fn moves(&self) -> [(PathBuf, PathBuf); 2] {
        let worktrees = (self.staging.join("worktrees"), self.destination.with_added_extension("worktrees"));
        [(self.staging.join("main"), self.destination.to_owned()), worktrees]
    }

    pub fn final_place(&self, built: &Path) -> PathBuf {
        let moved = self.moves().into_iter().find_map(|(from, to)| Some(to.join(built.strip_prefix(from).ok()?)));
        moved.unwrap_or_else(|| built.to_owned()).components().collect()
    }

    pub fn rebuild(&mut self, source: &Source) -> Result<()> {
        let [(main, _), _] = self.moves();
        fs::create_dir(&main).map_err(|error| Error::io("write", &main, &error))?;
        self.repository(source, &main, 0)
    }

    fn repository(&mut self, source: &Source, root: &Path, depth: usize) -> Result<()> {
        if depth > DEEPEST || root.join(".git").symlink_metadata().is_ok() {
            return Err(unusable(Failure::Io("its inner repositories overlap, or never end".into())));
        }
        let (repository, commit, prerequisites) = self.receive(source, root)?;
        let listed = repository.git(["cat-file", "blob", &format!("{commit}:{}", manifest::FILE)]).bytes();
        let manifest = Manifest::parse(&listed.map_err(|_| not_a_rescue())?)?;
        check(&manifest).map_err(unusable)?;
        self.complete_history(&repository, &manifest, &commit, &prerequisites)?;
        let entries = Entry::all(&repository, &commit).map_err(unusable)?;
        let mut rebuilding = Rebuilding { repository, manifest, entries };
        rebuilding.settings().map_err(unusable)?;
        self.refs(&rebuilding).map_err(unusable)?;
        // Opened again, so that it knows its settings.
        rebuilding.repository = rebuilding.repository.open(root)?;
        let roots = worktree::rebuild_all(self, &rebuilding).map_err(unusable)?;
        self.extras(&rebuilding).map_err(unusable)?;
        for number in 0..rebuilding.manifest.inner.len() {
            self.inner(&rebuilding, number, &roots, depth)?;
        }
        if rebuilding.manifest.worktrees.first().is_some_and(|first| first.index.is_none()) {
            make_bare(&rebuilding.repository).map_err(unusable)?;
        }
        if depth == 0 {
            self.report.describe(&rebuilding.manifest);
        }
        Ok(())
    }

    fn init(&self, root: &Path, is_sha256: bool) -> Result<Repository> {
        let init = Git::in_folder(self.host, root)?.env("GIT_DEFAULT_REF_FORMAT", "files").args([
            "init",
            "--quiet",
            "--template=",
        ]);
        init.args([if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" }])
            .bytes()
            .map_err(unusable)?;
        Repository::discover(self.host, root)?
            .filter(|found| found.root() == root)
            .ok_or_else(|| unusable(Failure::Io("git made no repository".into())))
    }

    /// A new repository that holds the rescue's objects, its commit, and the commits that it builds on.
    fn receive(&self, source: &Source, root: &Path) -> Result<(Repository, String, Vec<String>)> {
        match source {
            Source::File(path) => {
                let (header, pack) = Header::read(path)?;
                let commit = header.rescue().ok_or_else(not_a_rescue)?.to_owned();
                let repository = self.init(root, commit.len() == 64)?;
                let damaged = |why: Failure| bundle::damaged(path, &why.to_string());
                bundle::unpack(repository.git(["index-pack"]), pack).map_err(damaged)?;
                repository.git(["cat-file", "commit", &commit]).bytes().map_err(damaged)?;
                Ok((repository, commit, header.prerequisites))
            }
            Source::Remote { url, name } => {
                let (commit, name) = remotes::find_rescue(&self.init(self.staging, false)?, url, name.as_deref())?;
                let repository = self.init(root, commit.len() == 64)?;
                remotes::fetch_rescue(&repository, url, &name).map_err(unusable)?;
                Ok((repository, commit, Vec::new()))
            }
        }
    }

    fn complete_history(
        &self,
        repository: &Repository,
        manifest: &Manifest,
        commit: &str,
        prerequisites: &[String],
    ) -> Result<()> {
        // There is no such folder if the remotes have every tag.
        for tag in Entry::all(repository, &format!("{commit}:tags")).unwrap_or_default() {
            let content = repository.git(["cat-file", "blob", &tag.id]).bytes().map_err(unusable)?;
            repository
                .git(["hash-object", "-w", "-t", "tag", "--literally", "--stdin"])
                .input(content)
                .bytes()
                .map_err(unusable)?;
        }
        let own = manifest.refs.iter().filter(|(name, _)| !name.starts_with("refs/remotes/"));
        let wanted: Vec<_> = own.map(|(_, id)| format!("{id}^{{}}")).collect();
        let failures = remotes::fetch_base(repository, manifest, self.more_remotes, prerequisites, &wanted);
        let is_cut_off =
            |id: &&String| repository.git(["log", "-1", "--format=", &format!("{id}^@"), "--"]).bytes().is_err();
        let absent = remotes::missing(repository, &manifest.shallow).map_err(unusable)?;
        let shallow: String = manifest
            .shallow
            .iter()
            .filter(|id| !absent.contains(id))
            .filter(is_cut_off)
            .map(|id| format!("{id}\n"))
            .collect();
        if !shallow.is_empty() {
            fs::write(repository.git_dir().join("shallow"), shallow).map_err(|error| unusable(error.into()))?;
        }
        let walk = repository.git(["rev-list", "--objects", "--quiet", commit, "--not", &format!("--glob={FETCHED}*")]);
        walk.deadline(UNHURRIED).bytes().map(drop).map_err(|_| {
            let why = if failures.is_empty() { "no remote has it any more".to_owned() } else { failures.join("; ") };
            Error::new(
                format!("the rescue builds on history that cannot be fetched: {why}"),
                "add --from URL, for any clone or remote that has it",
            )
        })
    }

    fn refs(&mut self, rebuilding: &Rebuilding) -> Result<(), Failure> {
        let Rebuilding { repository, manifest, .. } = rebuilding;
        let peeled: Vec<_> = manifest.refs.values().map(|id| format!("{id}^{{}}")).collect();
        let absent = remotes::missing(repository, &peeled)?;
        let existing = repository.refs()?;
        let mut commands = String::new();
        for ((name, id), peeled) in manifest.refs.iter().zip(&peeled) {
            let is_tracking = name.starts_with("refs/remotes/");
            match absent.contains(peeled) {
                true if !is_tracking => self.report.lost.push(format!("{name}: no remote has it any more")),
                // What a remote has just said is newer.
                false if !is_tracking || !existing.iter().any(|found| found.name.starts_with("refs/remotes/")) => {
                    commands += &format!("update {name}\0{id}\0\0");
                }
                _ => {}
            }
        }
        commands.extend(
            existing
                .iter()
                .filter(|found| found.name.starts_with(FETCHED))
                .map(|found| format!("delete {}\0\0", found.name)),
        );
        repository.git(["update-ref", "-z", "--stdin"]).input(commands).bytes()?;
        for stash in manifest.stashes.iter().rev() {
            let message = Some(stash.message.as_str()).filter(|text| !text.is_empty()).unwrap_or("rescued");
            repository.git(["update-ref", "--create-reflog", "-m", message, "refs/stash", &stash.id]).bytes()?;
        }
        let store = lfs::store(repository);
        let in_store = |entry: Entry| {
            let oid = entry.path.to_str().filter(|oid| oid.len() == 64 && is_object_id(oid))?.to_owned();
            Some(Entry { path: lfs::Pointer { oid, size: 0 }.path_in(Path::new("")), mode: "100644".into(), ..entry })
        };
        let objects: Vec<_> = Entry::under(&rebuilding.entries, "lfs").into_iter().filter_map(in_store).collect();
        if !objects.is_empty() {
            fs::create_dir_all(&store)?;
            files::write_all(repository, &store, &objects, false)?;
        }
        Ok(())
    }

    /// Files from outside the repository never go back to where they were.
    fn extras(&mut self, Rebuilding { repository, entries, .. }: &Rebuilding) -> Result<(), Failure> {
        for name in ["outside", "session"] {
            let extras = Entry::under(entries, name);
            if !extras.is_empty() {
                let folder = files::make_folder(repository.git_dir(), &Path::new("rescued").join(name))?;
                files::write_all(repository, &folder, &extras, true)?;
                self.report.extras.push(self.final_place(&folder).display().to_string());
            }
        }
        Ok(())
    }

    /// `roots` are each worktree's root and git folder.
    fn inner(&mut self, outer: &Rebuilding, number: usize, roots: &[(PathBuf, PathBuf)], depth: usize) -> Result<()> {
        let (inner, name) = (&outer.manifest.inner[number], format!("{number}.bundle"));
        let mut bundles = Entry::under(&outer.entries, "inner");
        bundles.retain(|entry| entry.path == Path::new(&name) && entry.mode.starts_with("100"));
        let (Some((root, git_dir)), [_]) = (roots.get(inner.worktree), bundles.as_slice()) else {
            return Err(unusable(Failure::Io(format!("it lacks the repository {}", inner.path))));
        };
        let place = files::check(inner.path.as_ref()).and_then(|()| match inner.is_in_modules {
            true => files::make_folder(git_dir, &Path::new("modules").join(&inner.path)),
            false => files::make_folder(root, inner.path.as_ref()),
        });
        let place = place.map_err(|error| unusable(error.into()))?;
        let holder = tempfile::tempdir_in(self.staging).map_err(|error| unusable(error.into()))?;
        files::write_all(&outer.repository, holder.path(), &bundles, true).map_err(unusable)?;
        let shown = self.final_place(&place).display().to_string();
        match self.repository(&Source::File(holder.path().join(name)), &place, depth + 1) {
            Ok(()) => self.report.repositories.push(shown),
            // The rest is worth having without it.
            Err(error) if error.cause.starts_with("the rescue builds on") => {
                fs::remove_dir_all(place.join(".git")).map_err(|error| unusable(error.into()))?;
                self.report.lost.push(format!("{shown}: {}; {}", error.cause, error.next_step));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

impl Rebuilding {
    fn settings(&self) -> Result<(), Failure> {
        for (key, value) in self.manifest.settings.iter().filter(|(key, value)| manifest::is_portable(key, value)) {
            self.repository.git(["config", "--local", "--add", "--", key, value]).bytes()?;
        }
        Ok(())
    }
}

/// What goes into git's command lines must be what it claims to be.
fn check(manifest: &Manifest) -> Result<(), Failure> {
    let refs = || manifest.refs.iter().chain(manifest.worktrees.iter().flat_map(|worktree| &worktree.refs));
    let commits = manifest.worktrees.iter().flat_map(|it| [&it.commit, &it.index, &it.files]).flatten();
    let mut ids = refs()
        .map(|(_, id)| id)
        .chain(commits)
        .chain(&manifest.shallow)
        .chain(manifest.stashes.iter().map(|it| &it.id));
    let has_plain_names = refs().all(|(name, _)| name.starts_with("refs/") && !name.contains('\0'));
    match ids.all(|id| is_object_id(id)) && has_plain_names && !manifest.worktrees.is_empty() {
        true => Ok(()),
        false => Err(Failure::Io("its manifest is malformed".into())),
    }
}

fn make_bare(repository: &Repository) -> Result<(), Failure> {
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

fn not_a_rescue() -> Error {
    Error::new("that is not a rescue from `afterrun save`", "an ordinary bundle opens with `git clone FILE`")
}

fn unusable(failure: Failure) -> Error {
    Error::new(
        format!("cannot restore the rescue: {failure}"),
        "nothing was left behind; the manual shows how to open it with plain git",
    )
}
