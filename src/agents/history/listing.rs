//! Walks the clients' folders, and sorts what is there into history, what is left out, and what cannot be listed.

use std::collections::HashSet;
use std::fs::FileType;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::History;
use crate::agents::client_folders::{ClientFolders, ResolvedFolder};
use crate::agents::exclusion::{self, ExcludedPath, Exclusion};
use crate::agents::layout::PathRole;
use crate::agents::{HistoryFile, HistoryKind, snapshots};
use crate::base::host::{is_another_users, real_path, system};
use crate::base::path::{PathExt, normalize};
use crate::formats::sqlite;

/// How much of a client's folder is listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListingReach {
    /// The history that its table names, and the files that are named after a session.
    Known,
    /// Files of unknown kinds too, and what is left out.
    Everything,
}

/// A listing under way. Links wait until last, so that a file goes by its own name if the walk comes to that.
pub struct Listing<'a> {
    pub history: History,
    stores: &'a ClientFolders,
    links: Vec<FolderEntry<'a>>,
    /// Where links have led, and whether to history of a known kind.
    followed: HashSet<(PathBuf, bool)>,
}

/// A file, folder or link in a client's folder.
struct FolderEntry<'a> {
    folder: &'a ResolvedFolder,
    path: PathBuf,
    /// With the links that were followed to it resolved.
    real: PathBuf,
    reach: ListingReach,
    is_behind_link: bool,
}

impl<'a> Listing<'a> {
    pub fn new(stores: &'a ClientFolders) -> Self {
        Self { history: History::default(), stores, links: Vec::new(), followed: HashSet::new() }
    }

    /// Lists all that can be reached in `folder` without following a link, unless the folder itself is one.
    pub fn add(&mut self, folder: &'a ResolvedFolder, reach: ListingReach) {
        if reach == ListingReach::Known && !folder.store.layout.has_history() {
            return;
        }
        let (path, real) = (folder.store.root.clone(), folder.real_root.clone());
        let root = FolderEntry { folder, path, real, reach, is_behind_link: false };
        match root.path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.add_children(&root),
            Ok(metadata) => self.add_entry(root, metadata.file_type()),
            Err(error) if root.path.is_symlink() => self.add_broken_link(root, error),
            Err(error) => self.add_failure(root.path, error),
        }
    }

    /// Follows the links that are `wanted`, and those behind them. Returns the others.
    pub fn follow_links(&mut self, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut others = Vec::new();
        while !self.links.is_empty() {
            for link in std::mem::take(&mut self.links) {
                if wanted(&link.path) {
                    self.follow(link);
                } else {
                    others.push(link.path);
                }
            }
        }
        others
    }

    fn add_children(&mut self, parent: &FolderEntry<'a>) {
        let mut children = match parent.path.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(children) => children,
            Err(error) => return self.add_failure(parent.path.clone(), error),
        };
        children.sort_by_cached_key(std::fs::DirEntry::file_name);
        for child in children {
            let entry = FolderEntry { path: child.path(), real: parent.real.join(child.file_name()), ..*parent };
            match child.file_type() {
                Ok(kind) => self.add_entry(entry, kind),
                Err(error) => self.add_failure(entry.path, error),
            }
        }
    }

    fn add_entry(&mut self, mut entry: FolderEntry<'a>, kind: FileType) {
        let (folder, path) = (entry.folder, entry.path.clone());
        let relative = entry.folder.relative(&path);
        let (role, session) = folder.role_of(relative);
        let holds = self.kind_to_list(&mut entry, role, session);
        if holds.is_none() && (kind.is_file() || !folder.store.layout.may_lead_to_history(relative)) {
            return;
        }
        if is_foreign(&path, &folder.store.root) {
            return;
        }
        let file = |holds| HistoryFile::new(path.clone(), folder.agent.name, holds, session);
        match holds {
            _ if kind.is_symlink() => self.links.push(entry),
            Some(HistoryKind::Snapshots) if kind.is_dir() && snapshots::holds_objects(&path) => {
                self.history.files.push(file(HistoryKind::Snapshots));
            }
            _ if kind.is_dir() => self.add_children(&entry),
            Some(holds) if holds != HistoryKind::Snapshots && kind.is_file() && !is_sidecar(&path) => {
                self.history.files.push(file(holds));
            }
            _ => {}
        }
    }

    /// What `entry` is listed as, if at all. One that is left out is noted, and only known history is sought below it.
    fn kind_to_list(&mut self, entry: &mut FolderEntry, role: PathRole, session: Option<&str>) -> Option<HistoryKind> {
        let excluded = match role {
            PathRole::NotTheClients => return None,
            _ if entry.is_behind_link && self.stores.has_login_at(&entry.real) => Exclusion::Credentials,
            // Editors that are built on one another name their databases alike.
            PathRole::History(HistoryKind::Database) if self.stores.is_anothers(entry.folder, &entry.real) => {
                return None;
            }
            PathRole::History(holds) if holds != HistoryKind::Unknown => return Some(holds),
            _ if entry.reach == ListingReach::Known && session.is_none() => return None,
            PathRole::Login => Exclusion::Credentials,
            _ if self.stores.is_anothers(entry.folder, &entry.real) => {
                entry.reach = ListingReach::Known;
                return None;
            }
            PathRole::LeftOut(excluded) => excluded,
            PathRole::History(unknown) => {
                let Ok(metadata) = entry.real.symlink_metadata() else { return Some(unknown) };
                match exclusion::by_content(&entry.path, &metadata) {
                    Some(excluded) => excluded,
                    // Locks, of which there are many.
                    None if metadata.is_file() && metadata.len() == 0 => return None,
                    None => return Some(unknown),
                }
            }
        };
        if entry.reach == ListingReach::Everything {
            self.history.left_out.push(ExcludedPath { path: entry.path.clone(), holds: excluded });
        }
        entry.reach = ListingReach::Known;
        None
    }

    fn follow(&mut self, link: FolderEntry<'a>) {
        let (target, metadata) = match link.path.real().and_then(|it| Ok((it.clone(), it.metadata()?))) {
            Ok(found) => found,
            Err(error) => return self.add_broken_link(link, error),
        };
        if link.real.starts_with(&target) || link.folder.real_root.starts_with(&target) {
            return self.history.skipped.push((link.path, "it is a link back to a folder above it"));
        }
        let is_known = !link.is_unknown();
        let is_listed_anyway = self.stores.roles_for(link.folder.agent, &target).any(|role| match role {
            PathRole::History(HistoryKind::Unknown) | PathRole::LeftOut(_) => !is_known,
            PathRole::History(_) => true,
            PathRole::Login | PathRole::NotTheClients => false,
        });
        if !is_listed_anyway && self.followed.insert((target.clone(), is_known)) {
            self.add_entry(FolderEntry { real: target, is_behind_link: true, ..link }, metadata.file_type());
        }
    }

    /// History that was moved to a disk which is not there now still exists. A client's link to its own file does not.
    fn add_broken_link(&mut self, link: FolderEntry, error: io::Error) {
        let above = real_path(link.path.parent().unwrap_or(&link.path));
        let target = normalize(&above.join(link.path.read_link().unwrap_or_default()));
        let is_own = link.path != link.folder.store.root && self.stores.is_in_a_clients_folder(&target);
        if error.kind() == ErrorKind::PermissionDenied {
            self.history.unlisted.push((link.path, error));
        } else if error.kind() == ErrorKind::NotFound && !is_own && link.may_be_known_history() {
            let cause = format!("it is a link to {}, which is not there", target.display());
            self.history.unlisted.push((link.path, io::Error::new(ErrorKind::NotFound, cause)));
        } else if !link.is_unknown() {
            self.history.skipped.push((link.path, "it is a link that leads nowhere"));
        }
    }

    fn add_failure(&mut self, path: PathBuf, error: io::Error) {
        if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            self.history.unlisted.push((path, error));
        }
    }
}

impl FolderEntry<'_> {
    fn is_unknown(&self) -> bool {
        !self.folder.role_of(self.folder.relative(&self.path)).0.is_known_history() && !self.may_be_known_history()
    }

    fn may_be_known_history(&self) -> bool {
        let (layout, relative) = (self.folder.store.layout, self.folder.relative(&self.path));
        layout.may_lead_to_known_history(relative)
    }
}

/// Whether `path` is another user's, in a `root` that all share, such as the system's temp folder.
fn is_foreign(path: &Path, root: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let mode = root.metadata().ok().and_then(|metadata| system::permissions(&metadata));
    mode.is_some_and(|mode| mode & STICKY != 0) && is_another_users(path)
}

/// A log whose database is gone is no sidecar: nothing else would read it.
fn is_sidecar(path: &Path) -> bool {
    sqlite::owner_of(path).is_some_and(|database| database.is_file())
}
