//! Whether other users can really read a history: that takes read on the file, and search on every folder above it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{ExposureKind, Repair, Store};
use crate::agents::{HistoryFolder, HistoryKind};
use crate::base::disk;
use crate::base::host::{real_path, system};
use crate::base::text::count;
use crate::probe::platform;

/// Every user of a Mac is in this group, although the file of groups does not say so.
const STAFF: u32 = 20;

/// The groups that the system's files list, each with whether anyone but us and root is in it.
pub struct Groups(HashMap<u32, bool>);

impl Groups {
    pub fn read() -> Self {
        let table = |file: &str| {
            let text = disk::read_text(file.as_ref()).ok().flatten().unwrap_or_default();
            text.lines()
                .map(|line| line.split(':').map(str::to_owned).collect::<Vec<_>>())
                .filter(|row| row.len() >= 4)
                .collect::<Vec<_>>()
        };
        let own = platform::ids().map(|(uid, _)| uid.to_string()).unwrap_or_default();
        let accounts = table("/etc/passwd");
        // Accounts without a shell are services, and few of those are in root's group for a reason.
        let is_person = |row: &&Vec<String>| {
            row[2] != own && row[2] != "0" && row.last().is_some_and(|shell| shell.ends_with("sh"))
        };
        let others: Vec<_> = accounts.iter().filter(is_person).collect();
        let is_shared = |group: &[String]| {
            others.iter().any(|it| it[3] == group[2] || group[3].split(',').any(|name| name == it[0]))
        };
        let mut groups: HashMap<_, _> =
            table("/etc/group").iter().filter_map(|row| Some((row[2].parse().ok()?, is_shared(row)))).collect();
        groups.extend(system::IS_MACOS.then_some((STAFF, true)));
        Self(groups)
    }
}

/// The access that one step of a path gives to others.
#[derive(Clone, Copy)]
struct PathPermissions {
    group: u32,
    is_open_to_group: bool,
    is_open_to_others: bool,
    has_acl: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Readers {
    Closed,
    Unknown,
    Group,
    Everyone,
}

fn permissions_of(path: &Path) -> Option<PathPermissions> {
    let found = path.metadata().ok()?;
    let (mode, group) = (system::permissions(&found)?, system::owner(&found)?.group);
    let needed = if found.is_dir() { 0o1 } else { 0o4 };
    let is_open_to_group = mode & (needed << 3) != 0;
    // With an ACL, the group's bits are the most that it can grant.
    let has_acl = is_open_to_group && system::attribute(path, "system.posix_acl_access").is_some();
    Some(PathPermissions { group, is_open_to_group, is_open_to_others: mode & needed != 0, has_acl })
}

fn readers_of(along_path: &[PathPermissions], groups: &Groups) -> Readers {
    let passes = |member_of: Option<u32>| {
        along_path.iter().all(|it| if Some(it.group) == member_of { it.is_open_to_group } else { it.is_open_to_others })
    };
    let by_group = along_path.iter().filter(|it| passes(Some(it.group))).map(|it| match groups.0.get(&it.group) {
        Some(true) => Readers::Group,
        Some(false) => Readers::Closed,
        None => Readers::Unknown,
    });
    let by_acl = along_path.iter().all(|it| it.is_open_to_others || it.has_acl).then_some(Readers::Unknown);
    passes(None).then_some(Readers::Everyone).into_iter().chain(by_group).chain(by_acl).max().unwrap_or(Readers::Closed)
}

pub fn check(history_folder: &HistoryFolder, groups: &Groups, store: &mut Store) {
    let mut known = HashMap::<PathBuf, Option<PathPermissions>>::new();
    let mut access_to = |file: &Path| {
        let file = real_path(file);
        let along_path =
            file.ancestors().map(|step| *known.entry(step.to_owned()).or_insert_with(|| permissions_of(step)));
        along_path.collect::<Option<Vec<_>>>().map_or(Readers::Unknown, |along_path| readers_of(&along_path, groups))
    };
    let files = history_folder.files.iter().filter(|file| file.holds != HistoryKind::Notes && file.path.exists());
    let accesses: Vec<_> = files.map(|file| access_to(&file.path)).collect();
    let open = count(accesses.iter().filter(|readers_of| **readers_of >= Readers::Group).count(), "file", "files");
    match accesses.iter().max() {
        None | Some(Readers::Closed) => return,
        Some(Readers::Unknown) => {
            let doubt = "whether other users can read it: an ACL, or a group whose members are not listed here";
            store.unknown.push(doubt.into());
        }
        Some(readers_of) => {
            let who = if *readers_of == Readers::Group { "the members of its group" } else { "every user here" };
            store.expose(ExposureKind::ReadableByOthers, "other users", format!("{who} can read {open}"), None);
        }
    }
    // Closing the client's own folder covers what it writes later. Any other folder is not ours to close.
    let first_word = history_folder.agent.id.split('-').next().unwrap_or_default();
    let is_its_own = !history_folder.is_project && disk::name(&history_folder.root).to_lowercase().contains(first_word);
    let places = if is_its_own { vec![history_folder.root.clone()] } else { history_folder.tops() };
    store.repairs.extend(places.into_iter().filter(|_| !system::IS_WINDOWS).map(Repair::MakePrivate));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_of_the_path_must_let_the_same_person_through() {
        let permissions_of = |group, bits: u32| PathPermissions {
            group,
            is_open_to_group: bits & 0o10 != 0,
            is_open_to_others: bits & 1 != 0,
            has_acl: bits > 0o77,
        };
        let groups = Groups([(1, true), (2, false)].into());
        assert!(readers_of(&[permissions_of(2, 0o11), permissions_of(2, 0o11)], &groups) == Readers::Everyone);
        assert!(readers_of(&[permissions_of(1, 0o11), permissions_of(1, 0o00)], &groups) == Readers::Closed);
        assert!(readers_of(&[permissions_of(2, 0o11), permissions_of(1, 0o10)], &groups) == Readers::Group);
        assert!(readers_of(&[permissions_of(1, 0o10), permissions_of(2, 0o10)], &groups) == Readers::Closed);
        assert!(readers_of(&[permissions_of(2, 0o11), permissions_of(3, 0o10)], &groups) == Readers::Unknown);
        assert!(readers_of(&[permissions_of(2, 0o11), permissions_of(2, 0o110)], &groups) == Readers::Unknown);
    }
}
