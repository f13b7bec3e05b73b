//! Listing and reading an agent's stores for what ties their parts to sessions.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::is_id;
use super::mentions::Mentions;
use super::rows::{self, SessionRows};
use crate::agents::client_folders::ResolvedFolder;
use crate::agents::history::{Listing, ListingReach};
use crate::agents::layout::{ClientFolder, PathRole, is_uuid};
use crate::agents::ownership::{FileRelation, Ownership, QueryKind};
use crate::agents::session::AgentName;
use crate::agents::{ClientFolders, HistoryFile, HistoryKind};
use crate::base::error::{Error, Result};
use crate::formats::head;
use crate::formats::sqlite::{self, Database};

/// Year, month, day and file.
const MAX_TRANSCRIPT_DEPTH: usize = 4;

/// The contents of an agent's stores by thread, before subagents are joined to their sessions.
#[derive(Default)]
pub(super) struct ThreadContents {
    pub files: Vec<HistoryFile>,
    pub attachments: Vec<(String, PathBuf)>,
    pub folders: BTreeSet<(String, PathBuf)>,
    pub rows: Vec<SessionRows>,
    pub parents: HashMap<String, String>,
    /// Who needs whom.
    pub needs: Vec<(String, String)>,
    pub inseparable: Vec<String>,
    pub links: BTreeSet<PathBuf>,
}

impl ThreadContents {
    /// A file of an unknown kind belongs to no session: it may be the user's own export, named after one.
    pub fn list(&mut self, stores: &ClientFolders, folder: &ResolvedFolder, ownership: &Ownership) -> Result<()> {
        let (agent, store, mut listing) = (folder.agent.name, &folder.store, Listing::new(stores));
        listing.add(folder, ListingReach::Known);
        // People move a whole folder of transcripts to another disk.
        let links = listing.follow_links(|link| link.parent() == Some(&store.root) && link.is_dir());
        let mut history = listing.history;
        history.files.retain(|file| file.holds != HistoryKind::Unknown);
        if let Some((path, error)) = history.unlisted.first() {
            return Err(Error::io("list", path, error));
        }
        let paths = history.files.iter().map(|file| &file.path).chain(&links);
        let tops = paths.filter_map(|path| path.ancestors().skip(1).find(|it| it.parent() == Some(&store.root)));
        self.links.extend(BTreeSet::from_iter(tops).into_iter().filter(|top| top.is_symlink()).map(Path::to_owned));
        for link in links {
            let relative = link.strip_prefix(&store.root).unwrap_or(&link);
            if !store.layout.may_lead_to_known_history(relative) {
                continue;
            }
            self.note_needs_behind(&link, agent, store, ownership);
            let by_name = || link.file_name()?.to_str().filter(|name| is_uuid(name));
            if let Some(thread) = store.layout.role_of(relative).1.or_else(by_name) {
                self.note_folder(thread, &link, &store.root);
                self.attachments.push((thread.to_owned(), link.clone()));
            }
        }
        for file in &history.files {
            if let Some(thread) = store.layout.role_of(folder.relative(&file.path)).1 {
                self.note_folder(thread, &file.path, &store.root);
            }
        }
        self.files.append(&mut history.files);
        Ok(())
    }

    /// A fork that was moved elsewhere and linked back still needs its parent.
    fn note_needs_behind(&mut self, link: &Path, agent: AgentName, store: &ClientFolder, ownership: &Ownership) {
        for path in WalkDir::new(link).max_depth(MAX_TRANSCRIPT_DEPTH).into_iter().flatten().map(|it| it.into_path()) {
            let relative = path.strip_prefix(&store.root).unwrap_or(&path);
            let (PathRole::History(HistoryKind::Transcript), Some(thread)) = store.layout.role_of(relative) else {
                continue;
            };
            let file = HistoryFile::new(path.clone(), agent, HistoryKind::Transcript, Some(thread));
            for relation in (ownership.relations)(&file).unwrap_or_default() {
                if let FileRelation::Needs(base) = relation {
                    self.needs.push((path.display().to_string(), base));
                }
            }
        }
    }

    /// Notes the folder between `root` and `path` that is named after `thread`, and the empty locks in it.
    fn note_folder(&mut self, thread: &str, path: &Path, root: &Path) {
        let is_named = |folder: &&Path| {
            let rest = folder.file_name().and_then(|name| name.to_str()?.strip_suffix(thread));
            rest.is_some_and(|rest| rest.is_empty() || is_uuid(thread))
        };
        let Some(folder) = path.ancestors().skip(1).take_while(|folder| *folder != root).find(is_named) else { return };
        if self.folders.insert((thread.to_owned(), folder.to_owned())) {
            let entries = WalkDir::new(folder).max_depth(1).into_iter().flatten();
            let locks = entries.filter(|entry| {
                entry.path().extension().is_some_and(|it| it == "lock")
                    && entry.metadata().is_ok_and(|it| it.is_file() && it.len() == 0)
            });
            self.attachments.extend(locks.map(|lock| (thread.to_owned(), lock.into_path())));
        }
    }

    pub fn read(&mut self, file: &mut HistoryFile, ownership: &Ownership, mentions: &mut Mentions) -> io::Result<()> {
        if file.holds == HistoryKind::Database {
            let Some(thread) = &file.session else { return self.read_database(&file.path, ownership, mentions) };
            let companions = sqlite::companion_names(&file.path).into_iter().filter(|it| it.symlink_metadata().is_ok());
            self.attachments.extend(companions.map(|path| (thread.clone(), path)));
        }
        for relation in (ownership.relations)(file)? {
            match relation {
                FileRelation::PartOf(thread) => file.session = file.session.take().or(Some(thread)),
                FileRelation::ChildOf(parent) => self.adopt(file.session.as_deref(), &parent),
                FileRelation::KnownAs(id) => self.adopt(Some(&id), file.session.as_deref().unwrap_or_default()),
                FileRelation::Needs(base) => {
                    self.needs.push((file.session.clone().unwrap_or_else(|| file.path.display().to_string()), base));
                }
                FileRelation::Inseparable => self.inseparable.extend(file.session.clone()),
                FileRelation::Uses { session, name } => mentions.search(name.as_bytes(), &session, HistoryKind::Paste),
            }
        }
        mentions.search_file(file)
    }

    /// For a database that all sessions share.
    fn read_database(&mut self, path: &Path, ownership: &Ownership, mentions: &mut Mentions) -> io::Result<()> {
        if !head::is_database(path)? {
            return Ok(());
        }
        let database = Database::open(path)?;
        for owned in ownership.tables {
            self.rows.extend(rows::by_thread(&database, owned)?);
        }
        for query in ownership.queries {
            if !database.has_table(query.table)? {
                continue;
            }
            for row in database.query(query.sql, &[])? {
                let Some(thread) = row.text("session") else { continue };
                match query.gives {
                    QueryKind::Parents => self.adopt(Some(thread), row.text("parent").unwrap_or_default()),
                    QueryKind::Mentions => {
                        mentions.search(row.bytes("text").unwrap_or_default(), thread, HistoryKind::ToolOutput)
                    }
                    QueryKind::Inseparable => self.inseparable.push(thread.to_owned()),
                }
            }
        }
        Ok(())
    }

    fn adopt(&mut self, thread: Option<&str>, parent: &str) {
        self.parents.extend(thread.filter(|_| is_id(parent)).map(|thread| (thread.to_owned(), parent.to_owned())));
    }
}
