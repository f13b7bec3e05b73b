//! Real git repositories inside a sandbox.

use std::path::{Path, PathBuf};

use super::{Run, Sandbox, for_sh};

pub struct Repo<'a> {
    pub sandbox: &'a Sandbox,
    pub path: PathBuf,
}

impl Sandbox {
    /// A folder of the sandbox, to run git in.
    pub fn repo(&self, folder: impl AsRef<Path>) -> Repo<'_> {
        Repo { sandbox: self, path: self.path(folder) }
    }

    /// An empty bare repository at `remotes/NAME.git`.
    pub fn bare(&self, name: &str) -> String {
        let path = for_sh(self.path(format!("remotes/{name}.git")));
        self.repo("").git(&["init", "--bare", &path]);
        path
    }

    /// A repository with two commits, all pushed to its `origin` at `remotes/FOLDER.git`.
    pub fn pushed(&self, folder: &str) -> Repo<'_> {
        self.repo("").git(&["init", folder]);
        let repo = self.repo(folder);
        repo.git(&["remote", "add", "origin", &self.bare(folder)]);
        repo.write(".gitignore", ".env\nbuild/\nvendor/\n.venv/\nnode_modules/\n");
        repo.commit("README.md", &format!("{folder}\n"));
        repo.commit("src/app.py", "one\ntwo\nthree\n");
        repo.git(&["push", "-u", "origin", "main"]);
        repo
    }
}

impl Repo<'_> {
    pub fn try_git(&self, args: &[&str]) -> Run {
        Run::of(self.sandbox.command("git").current_dir(&self.path).env("GIT_EDITOR", "true").args(args))
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.try_git(args).exits(0).stdout.trim_end().to_owned()
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        self.sandbox.write(self.path.join(name), content)
    }

    /// Writes a file and commits everything.
    pub fn commit(&self, name: &str, content: &str) {
        self.write(name, content);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-m", &format!("Change {name}")]);
    }

    pub fn afterrun(&self, args: &[&str]) -> Run {
        Run::of(self.sandbox.program(args).current_dir(&self.path))
    }
}
