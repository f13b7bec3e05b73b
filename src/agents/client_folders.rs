//! Whose file this is, and whether it may be read.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::layout::{self, ClientFolder, PathRole, UNKNOWN};
use super::{AGENTS, Agent, HistoryFile, HistoryKind, readers, snapshots};
use crate::agents::session::AgentName;
use crate::base::host::{Host, real_path};
use crate::base::path::{PathExt, normalize};
use crate::formats::head;
use crate::formats::sqlite::{self, Database, Logins};

/// The agents' folders on this machine, for asking about the files that a user names.
pub struct ClientFolders {
    host: Host,
    pub(super) known: Vec<ResolvedFolder>,
}

/// A client's folder, with its real path.
pub(super) struct ResolvedFolder {
    pub agent: &'static Agent,
    pub store: ClientFolder,
    /// With links resolved.
    pub real_root: PathBuf,
    /// How many folders lie above the root, and above the real one.
    depths: [usize; 2],
    /// It is the home or the temp folder, or lies above one, so not all in it is the client's.
    is_shared: bool,
}

impl ResolvedFolder {
    /// For what `agent` keeps in a project.
    pub fn in_project(agent: &'static Agent, store: ClientFolder) -> Self {
        Self::new(agent, real_path(&store.root), store, true)
    }

    fn new(agent: &'static Agent, real_root: PathBuf, store: ClientFolder, is_shared: bool) -> Self {
        let depths = [&store.root, &real_root].map(|root| root.ancestors().skip(1).count());
        Self { agent, store, real_root, depths, is_shared }
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.store.root).unwrap_or(path)
    }

    /// What lies at a path below the root, and the session that the path names.
    pub fn role_of<'a>(&self, relative: &'a Path) -> (PathRole, Option<&'a str>) {
        match self.store.layout.role_of(relative) {
            (UNKNOWN | PathRole::LeftOut(_), _) if self.is_shared && self.store.layout.has_the_rest() => {
                (PathRole::NotTheClients, None)
            }
            found => found,
        }
    }

    /// `None` for a real path that does not lie in this folder.
    fn role_at(&self, real: &Path) -> Option<PathRole> {
        // Comparing bytes first is much quicker than taking the paths apart.
        if !real.as_os_str().as_encoded_bytes().starts_with(self.real_root.as_os_str().as_encoded_bytes()) {
            return None;
        }
        Some(self.role_of(real.strip_prefix(&self.real_root).ok()?).0)
    }
}

impl ClientFolders {
    pub fn new(host: &Host) -> Self {
        let (mut known, mut seen) = (Vec::new(), HashSet::new());
        let shared: Vec<_> = host.home().into_iter().chain([host.temp_dir()]).map(|it| real_path(&it)).collect();
        for &agent in AGENTS {
            for store in (agent.stores)(host) {
                // Most are absent. One of those for each layout is enough to know a copy by.
                let is_there = !store.root.symlink_metadata().is_err_and(|it| it.kind() == io::ErrorKind::NotFound);
                let real_root = is_there.then(|| real_path(&store.root));
                if seen.insert((agent.name.id, real_root.clone(), std::ptr::from_ref(store.layout))) {
                    let real_root = real_root.unwrap_or_else(|| store.root.clone());
                    let is_shared = shared.iter().any(|folder| folder.starts_with(&real_root));
                    known.push(ResolvedFolder::new(agent, real_root, store, is_shared));
                }
            }
        }
        Self { host: host.clone(), known }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The agents' snapshots in the git folder `git_dir`, be it a client's own or a project's.
    pub fn snapshots_in(&self, git_dir: &Path) -> io::Result<Vec<HistoryFile>> {
        if let Some(own) = self.by_place(git_dir).filter(|file| file.holds == HistoryKind::Snapshots) {
            return Ok(vec![own]);
        }
        let git_dir = self.host.cwd().join(git_dir);
        let Some(project) = git_dir.parent().filter(|_| git_dir.ends_with(".git")) else { return Ok(Vec::new()) };
        let of_each = AGENTS.iter().map(|&agent| snapshots::in_project(&self.host, agent, project));
        Ok(of_each.collect::<io::Result<Vec<_>>>()?.concat())
    }

    /// Whether `path` lies in a folder that a client keeps on this machine.
    pub fn is_in_a_clients_folder(&self, path: &Path) -> bool {
        let mut own = self.known.iter().filter(|folder| !folder.is_shared);
        own.any(|folder| path.starts_with(&folder.real_root) || path.starts_with(&folder.store.root))
    }

    /// Whether a path in a project begins with the name of a client's hidden folder, or is history that one keeps there.
    pub fn is_named_after_a_client(&self, path: &Path) -> bool {
        let names = self.known.iter().filter_map(|folder| folder.store.root.file_name());
        names.filter(|name| name.as_encoded_bytes().starts_with(b".")).any(|name| path.starts_with(name))
            || super::is_history_in_project(path)
    }

    /// Whether `path` is an agent's own login, here or in a copy of its folder.
    pub fn is_login(&self, path: &Path) -> bool {
        self.places_of(path).iter().any(|(_, role, _)| *role == PathRole::Login)
    }

    /// Whether `path` is, by its name or its place, a database or a part of one.
    pub fn is_of_database(&self, path: &Path) -> bool {
        sqlite::owner_of(path).is_some() || self.by_place(path).is_some_and(|file| file.holds == HistoryKind::Database)
    }

    /// The rows that must not be read of the database at `path`.
    pub fn logins_in(&self, path: &Path) -> Logins {
        if let Some(owner) = self.identify(path).and_then(|file| file.owner()) {
            return owner.logins;
        }
        // A key is proof enough wherever a copy lies, but anyone may have a table of the same name.
        let key_prefixes = AGENTS.iter().map(|agent| agent.logins.key_prefixes).find(|prefixes| !prefixes.is_empty());
        Logins { key_prefixes: key_prefixes.unwrap_or_default(), ..Logins::NONE }
    }

    /// Whose history `path` is: by where it lies, or else by its content, or else by the folder that it is in.
    pub fn identify(&self, path: &Path) -> Option<HistoryFile> {
        self.by_place(path).or_else(|| by_content(path)).or_else(|| self.unknown_at(path))
    }

    /// Whether a link makes a file that is no history pass for some.
    pub fn leads_outside(&self, path: &Path) -> bool {
        let Ok(real) = path.real() else { return false };
        match self.by_place(path) {
            Some(_) => self.by_place(&real).is_none(),
            None if self.unknown_at(path).is_some() => self.unknown_at(&real).is_none(),
            None => path.is_symlink() && by_content(&real).is_none(),
        }
    }

    /// Whether a real path is a login in one of this machine's folders.
    pub(super) fn has_login_at(&self, real: &Path) -> bool {
        self.known.iter().any(|folder| folder.role_at(real) == Some(PathRole::Login))
    }

    /// What each folder of `agent` that a real path lies in makes of it.
    pub(super) fn roles_for(&self, agent: &Agent, real: &Path) -> impl Iterator<Item = PathRole> {
        self.known.iter().filter(|it| it.agent.name == agent.name).filter_map(move |it| it.role_at(real))
    }

    /// Whether the table of another folder than `ours`, which overlaps it, is the one to go by at a real path.
    pub(super) fn is_anothers(&self, ours: &ResolvedFolder, real: &Path) -> bool {
        let (own_role, mut is_earlier) = (ours.role_at(real).unwrap_or(UNKNOWN), true);
        for other in &self.known {
            if std::ptr::eq(other, ours) {
                is_earlier = false;
                continue;
            }
            let (depth, own_depth) = (other.depths[1], ours.depths[1]);
            let prevails = match other.role_at(real) {
                None | Some(PathRole::NotTheClients) => false,
                Some(role) if own_role.is_known_history() => role.is_known_history() && is_earlier,
                Some(UNKNOWN) => depth > own_depth,
                Some(PathRole::LeftOut(_)) => depth > own_depth || depth == own_depth && own_role == UNKNOWN,
                Some(PathRole::Login | PathRole::History(_)) => true,
            };
            let is_its_root = real == other.real_root && other.store.layout.has_the_rest();
            if prevails || is_its_root {
                return true;
            }
        }
        false
    }

    /// A folder's usual name is not enough here: anyone's project may have that name.
    fn unknown_at(&self, path: &Path) -> Option<HistoryFile> {
        let path_here = normalize(&self.host.cwd().join(path));
        self.known.iter().find_map(|folder| {
            let roots = [&folder.store.root, &folder.real_root];
            let relative = roots.into_iter().find_map(|root| path_here.strip_prefix(root).ok())?;
            let (role, session) = folder.role_of(relative);
            let is_unknown = role == UNKNOWN && !self.is_anothers(folder, &folder.real_root.join(relative));
            is_unknown.then(|| HistoryFile::new(path.to_owned(), folder.agent.name, HistoryKind::Unknown, session))
        })
    }

    fn by_place(&self, path: &Path) -> Option<HistoryFile> {
        self.places_of(path).into_iter().find_map(|(agent, role, session)| match role {
            PathRole::History(holds) if role.is_known_history() => {
                Some(HistoryFile::new(path.to_owned(), agent, holds, session.as_deref()))
            }
            _ => None,
        })
    }

    /// What each store makes of `path`, as it is spelled and with links resolved.
    fn places_of(&self, path: &Path) -> Vec<(AgentName, PathRole, Option<String>)> {
        let real = path.real().ok().filter(|real| real != path);
        let spellings: Vec<_> = std::iter::once(path).chain(real.as_deref()).map(layout::splits).collect();
        let mut places = Vec::new();
        for ResolvedFolder { agent, store: ClientFolder { root, layout }, depths, real_root, .. } in &self.known {
            for splits in &spellings {
                let inside = [root, real_root].into_iter().zip(depths).filter_map(|(root, &depth)| {
                    splits.iter().nth_back(depth).filter(|split| split.above == root).map(|split| split.below)
                });
                let found = inside.chain(layout.below_copies(splits)).map(|relative| layout.role_of(relative));
                places.extend(found.map(|(role, session)| (agent.name, role, session.map(str::to_owned))));
            }
        }
        for (agent, layout) in AGENTS.iter().filter_map(|agent| Some((agent.name, agent.in_projects?))) {
            let found = spellings[0].iter().map(|split| layout.role_of(split.below));
            places.extend(found.map(|(role, session)| (agent, role, session.map(str::to_owned))));
        }
        places
    }
}

fn by_content(path: &Path) -> Option<HistoryFile> {
    let head = head::read(path, head::SHORT).ok()?;
    if sqlite::is_database(&head) {
        let tables = Database::open(path).ok()?.table_names().ok()?;
        let agent =
            AGENTS.iter().find(|agent| tables.iter().any(|it| agent.identifying_tables.contains(&it.as_str())))?;
        return Some(HistoryFile::new(path.to_owned(), agent.name, HistoryKind::Database, None));
    }
    // In anything but JSON, a reader would go through the whole file in search of a record.
    readers().filter(|_| head.contains(&b'{')).find_map(|(agent, format)| {
        let sessions = format.sessions_in(path).ok().filter(|sessions| !sessions.is_empty())?;
        let id = sessions.first().filter(|_| sessions.len() == 1).map(|only| only.id.as_str());
        Some(HistoryFile::new(path.to_owned(), agent.name, HistoryKind::Transcript, id))
    })
}
