//! Whether other users can really read a history: that takes read on the file, and search on every folder above it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::{ExposureKind, Repair, Store, mac_access, windows_access};
use crate::agents::{HistoryFolder, HistoryKind};
use crate::base::disk;
use crate::base::host::system::{self, Os};
use crate::base::host::{Host, real_path};
use crate::base::text::count;
use crate::probe::platform;

/// Every user of a Mac is in this group, although the file of groups does not say so.
const STAFF: u32 = 20;

/// The groups that the system's files list, each with whether anyone but us and root is in it.
pub struct Groups(HashMap<u32, bool>);

impl Groups {
    pub fn read(host: &Host) -> Self {
        let listed = Self::listed();
        if host.os() != Os::Mac {
            return listed;
        }
        listed.on_mac(platform::ids().ok().and_then(|(own, _)| mac_access::has_other_people(host, own)))
    }

    /// A Mac's files name its groups, and none of the people in them.
    fn on_mac(self, has_other_people: Option<bool>) -> Self {
        Self(match has_other_people {
            Some(false) => self.0.into_keys().chain([STAFF]).map(|group| (group, false)).collect(),
            Some(true) => [(STAFF, true)].into(),
            None => HashMap::new(),
        })
    }

    fn listed() -> Self {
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
        Self(table("/etc/group").iter().filter_map(|row| Some((row[2].parse().ok()?, is_shared(row)))).collect())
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

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Readers {
    Closed,
    Unknown,
    Group,
    Everyone,
}

/// `mac_lists` says by inode number which files an access list opens. One that it lacks may be open.
fn permissions_of(path: &Path, mac_lists: Option<&HashMap<u128, bool>>) -> Option<PathPermissions> {
    let found = path.metadata().ok()?;
    let (mode, group) = (system::permissions(&found)?, system::owner(&found)?.group);
    let needed = if found.is_dir() { 0o1 } else { 0o4 };
    let is_open_to_group = mode & (needed << 3) != 0;
    let has_acl = match mac_lists {
        Some(lists) => lists.get(&system::details(path, &found).inode?.number) != Some(&false),
        // With an ACL, the group's bits are the most that it can grant.
        None => is_open_to_group && system::attribute(path, "system.posix_acl_access").is_some(),
    };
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
    // Whom an ACL lets through one step may pass another as a member of its group.
    let may_pass = |it: &PathPermissions| {
        it.is_open_to_others || it.has_acl || it.is_open_to_group && groups.0.get(&it.group) != Some(&false)
    };
    let by_acl =
        (along_path.iter().any(|it| it.has_acl) && along_path.iter().all(may_pass)).then_some(Readers::Unknown);
    passes(None).then_some(Readers::Everyone).into_iter().chain(by_group).chain(by_acl).max().unwrap_or(Readers::Closed)
}

/// `files` are real paths.
fn readers_of_each(host: &Host, files: &[PathBuf], groups: &Groups) -> Vec<Readers> {
    if host.os() == Os::Windows {
        let readers = |file: &PathBuf| system::security_descriptor(file).as_ref().map(windows_access::readers);
        return files.iter().map(|file| readers(file).unwrap_or(Readers::Unknown)).collect();
    }
    let steps = Vec::from_iter(files.iter().flat_map(|file| file.ancestors()).collect::<BTreeSet<_>>());
    let mac_lists = (host.os() == Os::Mac)
        .then(|| mac_access::opened_by_list(host, &steps, &platform::user(host).unwrap_or_default()));
    let known: HashMap<_, _> = steps.iter().map(|&step| (step, permissions_of(step, mac_lists.as_ref()))).collect();
    let readers = |file: &PathBuf| {
        let along_path: Option<Vec<_>> = file.ancestors().map(|step| *known.get(step)?).collect();
        along_path.map_or(Readers::Unknown, |along_path| readers_of(&along_path, groups))
    };
    files.iter().map(readers).collect()
}

pub fn check(host: &Host, history_folder: &HistoryFolder, groups: &Groups, store: &mut Store) {
    let files = history_folder.files.iter().filter(|file| file.holds != HistoryKind::Notes && file.path.exists());
    let accesses = readers_of_each(host, &files.map(|file| real_path(&file.path)).collect::<Vec<_>>(), groups);
    // Closing a folder there does not close what is in it, so `--fix` leaves that to the user.
    let advice = (host.os() == Os::Windows)
        .then(|| "take the other users off the folder's access list, under Properties and Security".to_owned());
    let open = count(accesses.iter().filter(|readers_of| **readers_of >= Readers::Group).count(), "file", "files");
    match accesses.iter().max() {
        None | Some(Readers::Closed) => return,
        Some(Readers::Unknown) => {
            let doubt = "whether other users can read it: an ACL, or a group whose members are not listed here";
            store.unknown.push(doubt.into());
        }
        Some(readers_of) => {
            let who = if *readers_of == Readers::Group { "the members of its group" } else { "every user here" };
            store.expose(ExposureKind::ReadableByOthers, "other users", format!("{who} can read {open}"), advice);
        }
    }
    // Closing the client's own folder covers what it writes later. Any other folder is not ours to close.
    let first_word = history_folder.agent.id.split('-').next().unwrap_or_default();
    let is_its_own = !history_folder.is_project && disk::name(&history_folder.root).to_lowercase().contains(first_word);
    let places = if is_its_own { vec![history_folder.root.clone()] } else { history_folder.tops() };
    store.repairs.extend(places.into_iter().filter(|_| host.os() != Os::Windows).map(Repair::MakePrivate));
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
        assert!(readers_of(&[permissions_of(2, 0o100), permissions_of(1, 0o10)], &groups) == Readers::Unknown);
        assert!(readers_of(&[permissions_of(2, 0o100), permissions_of(2, 0o10)], &groups) == Readers::Closed);
    }

    #[test]
    fn staff_is_other_people_only_on_a_mac_that_has_some() {
        const ADMIN: u32 = 80;
        let readers = |group, has_other_people| {
            let home = PathPermissions { group, is_open_to_group: true, is_open_to_others: false, has_acl: false };
            readers_of(&[home], &Groups([(ADMIN, false)].into()).on_mac(has_other_people))
        };
        let people = [Some(false), Some(true), None];
        assert_eq!(people.map(|it| readers(STAFF, it)), [Readers::Closed, Readers::Group, Readers::Unknown]);
        assert_eq!(people.map(|it| readers(ADMIN, it)), [Readers::Closed, Readers::Unknown, Readers::Unknown]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn an_access_list_that_cannot_be_read_is_not_taken_for_closed() {
        let root = tempfile::tempdir().unwrap();
        let file = [root.path().join("history")];
        system::create_new(&file[0], 0o600).unwrap();
        let readers = |os| readers_of_each(&Host::isolated(root.path()).with_os(os), &file, &Groups(HashMap::new()));
        assert_eq!(
            [Os::Linux, Os::Mac, Os::Windows].map(readers),
            [[Readers::Closed], [Readers::Unknown], [Readers::Unknown]]
        );
    }
}
