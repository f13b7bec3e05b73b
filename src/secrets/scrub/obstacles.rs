//! Why a file is left as it is, and what the user can do about it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::agents::{self, ClientFolders, HistoryFile, HistoryFilter, LiveClients, Obstacle, WriteMode};
use crate::base::host::system::{self, Inode};
use crate::base::host::{Host, real_path};
use crate::base::text::shell_quote;

/// A snapshot of what on this machine may keep a file from being edited.
pub struct Obstacles<'a> {
    host: &'a Host,
    pub stores: ClientFolders,
    live: LiveClients,
    /// How many names each file that has several has among the histories.
    names: OnceCell<HashMap<Inode, u64>>,
}

impl<'a> Obstacles<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, stores: ClientFolders::new(host), live: LiveClients::new(host), names: OnceCell::new() }
    }

    pub fn of(&self, file: &HistoryFile, change: WriteMode) -> Option<Obstacle> {
        if let Some(objects) = agents::objects_at(&file.path) {
            return file.uneditable().map(|obstacle| Obstacle { advice: objects.removal(), ..obstacle });
        }
        let on_disk = || self.link(&file.path).or_else(|| read_only(&file.path));
        file.uneditable().or_else(on_disk).or_else(|| self.live.obstacle(file, change))
    }

    fn link(&self, path: &Path) -> Option<Obstacle> {
        if self.stores.leads_outside(path) {
            let real = real_path(path);
            let advice = format!("if that is history too, run `afterrun scrub {}`", quoted(&real));
            return Some(obstacle("a link leads out of the agent's folder", advice));
        }
        let (inode, links) = hard_links(path)?;
        let names = self.names.get_or_init(|| {
            let mut names = HashMap::new();
            for file in agents::history(self.host, &HistoryFilter::default()).files {
                if let Some((inode, _)) = hard_links(&file.path) {
                    *names.entry(inode).or_default() += 1;
                }
            }
            names
        });
        (names.get(&inode).is_none_or(|&names| names < links)).then(|| {
            let reason = "it is a hard link to a file outside the history, which would change too";
            obstacle(reason, "put a copy of it in its place, and scrub again")
        })
    }
}

fn read_only(path: &Path) -> Option<Obstacle> {
    let is_read_only = path.metadata().is_ok_and(|metadata| metadata.permissions().readonly());
    is_read_only.then(|| obstacle("it is read-only", "make it writable, and scrub again"))
}

pub fn not_history(path: &Path) -> Obstacle {
    let advice = format!("edit it yourself, or write a clean copy: `afterrun scrub {} -o COPY`", quoted(path));
    obstacle("it is not an agent's history", advice)
}

pub fn unknown_kind(path: &Path) -> Obstacle {
    let advice = format!("to erase there too, name it: `afterrun scrub {}`", quoted(path));
    obstacle("it is a file of an unknown kind, which may be settings or your own", advice)
}

pub fn failure(error: &io::Error) -> Obstacle {
    let advice = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some disk space, and scrub again",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "make it writable, and scrub again",
        _ => "fix that, and scrub again",
    };
    obstacle(format!("it could not be edited: {error}"), advice)
}

pub fn kept_by(flag: &str, what: &str) -> Obstacle {
    obstacle(format!("you chose to keep {what}"), format!("scrub again without {flag}"))
}

pub fn obstacle(reason: impl Into<String>, advice: impl Into<String>) -> Obstacle {
    Obstacle { reason: reason.into(), advice: advice.into() }
}

fn quoted(path: &Path) -> String {
    shell_quote(&path.to_string_lossy()).into_owned()
}

/// For a file with several names: which file it is, and how many it has.
fn hard_links(path: &Path) -> Option<(Inode, u64)> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let details = system::details(path, &metadata);
    details.inode.zip(details.hard_links.filter(|&count| count > 1))
}
