//! The machine that claims are checked against.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::agents::session::Session;
use crate::base::host::Host;
use crate::base::observed::{Observed, Unknown};
use crate::base::path::{PathExt, inside, resolve, respelled};
use crate::git::{Repository, holds_repository};

pub struct Machine<'a> {
    pub host: &'a Host,
    /// The top of the working tree that we stand in, else the current folder.
    pub root: PathBuf,
    /// The one that we stand in.
    pub repository: Option<&'a Repository>,
    /// No remote may be asked.
    pub offline: bool,
    /// Other sessions may be read, to name the one that changed a file. That takes too long for a hook.
    pub names_other_sessions: bool,
    other_repositories: RefCell<HashMap<PathBuf, Observed<Rc<Repository>>>>,
}

/// The repository that we stand in, or another that the session worked in.
pub enum RepositoryRef<'a> {
    Ours(&'a Repository),
    Other(Rc<Repository>),
}

impl Deref for RepositoryRef<'_> {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        match self {
            Self::Ours(repository) => repository,
            Self::Other(repository) => repository,
        }
    }
}

impl<'a> Machine<'a> {
    pub fn new(host: &'a Host, repository: Option<&'a Repository>, offline: bool) -> Self {
        let root = repository.map_or(host.cwd(), Repository::root).to_owned();
        Self { host, root, repository, offline, names_other_sessions: false, other_repositories: RefCell::default() }
    }

    pub fn naming_other_sessions(self) -> Self {
        Self { names_other_sessions: true, ..self }
    }

    /// Whether the session's folder is still on this machine. If not, the one that we stand in takes its place.
    pub fn has_folder_of(&self, session: Option<&Session>) -> bool {
        session.and_then(|session| session.cwd.as_deref()).is_none_or(|cwd| cwd.is_absolute() && cwd.is_dir())
    }

    /// Where a path of the session lies here. The transcript may have been copied from another machine, and then
    /// what lay outside its project has no place.
    pub fn local_path(&self, session: Option<&Session>, path: &Path) -> Option<PathBuf> {
        let cwd = session.and_then(|session| session.cwd.as_deref());
        match (cwd.filter(|_| !self.has_folder_of(session)), path.strip_prefix("~")) {
            (None, Ok(in_home)) => Some(self.host.home()?.join(in_home)),
            (None, Err(_)) => {
                let path = cwd.unwrap_or(&self.root).join(path);
                let as_root = respelled(&path.slashed(), &self.root);
                Some(as_root.unwrap_or(path))
            }
            (Some(_), Ok(_)) => None,
            (Some(cwd), Err(_)) => self.transplant(&cwd.to_string_lossy(), &path.to_string_lossy()),
        }
    }

    fn transplant(&self, cwd: &str, path: &str) -> Option<PathBuf> {
        let cwd = resolve(None, cwd);
        let path = resolve(Some(&cwd), path);
        let parts: Vec<_> = cwd.to_str()?.split('/').filter(|part| !part.is_empty()).collect();
        let top = cwd.ancestors().nth(parts.len() - self.depth_of_top(&parts))?;
        match inside(&path, top) {
            Some(rest) => Some(self.below_root(rest)),
            None => Some(path).filter(|path| path.starts_with(&self.root)),
        }
    }

    /// How many parts of a foreign folder lead to the top of its project: the session may have begun further down.
    fn depth_of_top(&self, cwd: &[&str]) -> usize {
        let fits = |depth: &usize| self.below_root(&cwd[*depth..]).is_dir();
        let by_name = (1..=cwd.len()).rev().filter(|depth| self.root.ends_with(cwd[depth - 1])).find(fits);
        // One matching part proves little: `/app` is not the project's `app` folder.
        by_name.or_else(|| (1..cwd.len().saturating_sub(1)).find(fits)).unwrap_or(cwd.len())
    }

    fn below_root(&self, parts: impl IntoIterator<Item = impl AsRef<Path>>) -> PathBuf {
        parts.into_iter().fold(self.root.clone(), |path, part| path.join(part))
    }

    /// The repository that a local folder lies in. Each is opened once.
    pub fn repository_at(&self, folder: &Path) -> Observed<RepositoryRef<'a>> {
        let none = || Unknown(format!("{} is not in a git repository", folder.display()));
        let folder = folder.real().map_err(|_| Unknown(format!("{} is gone", folder.display())))?;
        let top = folder.ancestors().find(|top| *top == self.root || holds_repository(top)).ok_or_else(none)?;
        if let Some(ours) = self.repository.filter(|_| top == self.root) {
            return Ok(RepositoryRef::Ours(ours));
        }
        let open = || Repository::discover(self.host, top).map_err(|error| Unknown(error.cause))?.ok_or_else(none);
        let mut opened = self.other_repositories.borrow_mut();
        opened.entry(top.to_owned()).or_insert_with(|| open().map(Rc::new)).clone().map(RepositoryRef::Other)
    }

    /// A local path as the user would type it here.
    pub fn shown(&self, path: &Path) -> String {
        let in_home = self.host.home().and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
        let in_root = path.strip_prefix(&self.root).ok().filter(|rest| !rest.as_os_str().is_empty());
        in_root.or(in_home.as_deref()).unwrap_or(path).slashed().display().to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::session::example::session;

    #[test]
    fn a_copied_session_maps_to_where_we_stand_and_a_local_one_stays() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path: &str| scratch.path().join(path);
        for folder in ["shop/packages/api", "shop/app", "shop/shop", "other"] {
            std::fs::create_dir_all(at(folder)).unwrap();
        }
        let host = Host::isolated(scratch.path()).with_cwd(at("shop"));
        let other = at("other").display().to_string();
        let cases = [
            ("/far/shop", "/far/shop/src/a.py", Some("shop/src/a.py")),
            ("/far/shop/app", "../a.py", Some("shop/a.py")),
            ("/far/renamed/packages/api", "a.py", Some("shop/packages/api/a.py")),
            ("/far/app", "/far/app/a.py", Some("shop/a.py")),
            (r"Q:\Users\dev\Shop", r"q:\users\dev\shop\src\A.py", Some("shop/src/A.py")),
            (r"Q:\shop", "/q/shop/a.py", Some("shop/a.py")),
            ("/far/shop", "/far/shop-2/a.py", None),
            ("/far/shop", "~/.bashrc", None),
            (&other, "a.py", Some("other/a.py")),
            (&other, "~/.bashrc", Some("home/.bashrc")),
        ];
        for (cwd, path, expected) in cases {
            let mut session = session();
            session.cwd = Some(cwd.into());
            let found = Machine::new(&host, None, false).local_path(Some(&session), path.as_ref());
            assert_eq!(found, expected.map(at), "{path} in {cwd}");
        }
    }
}
