//! What every agent's table of places must do.

use std::collections::BTreeMap;
use std::fs;

use super::*;
use crate::agents::names;
use crate::agents::planted::Planted;

fn listed(host: &Host) -> Vec<PathBuf> {
    history(host, &HistoryFilter::default()).files.into_iter().map(|file| file.path).collect()
}

#[test]
fn history_is_listed_and_logins_and_settings_are_not() {
    for (agent, planted) in Planted::all() {
        let (root, host) = planted.build();
        let History { files, unlisted, skipped, left_out, .. } = history(&host, &HistoryFilter::default());
        assert!(unlisted.is_empty() && skipped.is_empty() && files.iter().all(|file| file.agent == agent));
        for (path, file) in &planted.files {
            let is_named = left_out.iter().any(|excluded| root.path().join(path).starts_with(&excluded.path));
            assert!(file.is == "login" || is_named == (file.is == "left out"), "{path}");
        }
        let found = files.into_iter().map(|file| (file.path, (format!("{:?}", file.holds), file.session)));
        let wanted =
            planted.files.iter().filter(|(_, file)| !matches!(file.is.as_str(), "login" | "left out" | "other"));
        let wanted = wanted.map(|(path, file)| (root.path().join(path), (file.is.clone(), file.session.clone())));
        assert_eq!(BTreeMap::from_iter(found), BTreeMap::from_iter(wanted));
    }
}

#[test]
fn a_new_file_in_any_clients_folder_is_listed_as_unknown() {
    for (agent, planted) in Planted::all() {
        let (_root, host) = planted.build();
        let stores = ClientFolders::new(&host);
        let is_own = |it: &&ResolvedFolder| it.agent.name == agent && it.store.layout.has_the_rest();
        let mut roots: Vec<_> = stores.known.iter().filter(is_own).map(|it| it.store.root.clone()).collect();
        // Its files lie among the editor's.
        if agent.id == "copilot-chat" {
            roots.push(host.home().unwrap().join(".config/Code/User/globalStorage/github.copilot-chat"));
        }
        assert!(!roots.is_empty(), "{}", agent.id);
        for root in roots {
            let path = root.join("next-release.json");
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, "{}").unwrap();
            let listed = history(&host, &HistoryFilter::default()).files.into_iter().find(|file| file.path == path);
            for file in [listed, ClientFolders::new(&host).identify(&path)] {
                assert_eq!(file.map(|it| (it.agent, it.holds)), Some((agent, HistoryKind::Unknown)), "{path:?}");
            }
        }
    }
}

#[test]
fn logins_are_known_in_a_copy_of_the_home_too() {
    for (_, planted) in Planted::all() {
        let ((root, host), (copy, _)) = (planted.build(), planted.build());
        for (path, file) in &planted.files {
            for folder in [&root, &copy] {
                assert_eq!(ClientFolders::new(&host).is_login(&folder.path().join(path)), file.is == "login", "{path}");
            }
        }
    }
}

#[test]
fn a_copy_of_a_database_is_known_by_its_tables() {
    let mut known = Vec::new();
    for (agent, planted) in Planted::all() {
        let (root, host) = planted.build();
        for file in
            history(&host, &HistoryFilter::default()).files.iter().filter(|file| file.holds == HistoryKind::Database)
        {
            let copy = root.path().join("copy");
            fs::copy(&file.path, &copy).unwrap();
            known.extend(ClientFolders::new(&host).identify(&copy).map(|copy| (copy.agent, agent)));
        }
    }
    assert!(!known.is_empty() && known.iter().all(|(found, owner)| found == owner));
}

#[test]
fn the_filter_leaves_out_other_agents_and_older_files() {
    for (agent, planted) in Planted::all() {
        let (_root, host) = planted.build();
        let count = |agents, since| history(&host, &HistoryFilter { agents, since }).files.len();
        assert_eq!(count(vec![agent], Some(Timestamp::UNIX_EPOCH)), listed(&host).len());
        assert_eq!(count(vec![agent], Some(Timestamp::MAX)), 0);
        assert_eq!(count(names().filter(|&other| other != agent).collect(), None), 0);
    }
}

#[cfg(unix)]
#[test]
fn a_root_may_be_a_link_and_so_may_a_file_in_it() {
    use std::os::unix::fs::symlink;

    use crate::agents::layout::ClientFolder;

    for (_, planted) in Planted::all() {
        let (root, host) = planted.build();
        let mut paths = listed(&host);
        let (link, outside) = (paths[0].clone(), root.path().join("outside"));
        fs::rename(&link, &outside).unwrap();
        symlink(&outside, &link).unwrap();
        let stores = ClientFolders::new(&host);
        let lists_it =
            |store: &&ClientFolder| link.strip_prefix(&store.root).is_ok_and(|it| store.layout.may_lead_to_history(it));
        let store = stores.known.iter().map(|known| &known.store).find(lists_it).unwrap();
        fs::rename(&store.root, root.path().join("moved")).unwrap();
        symlink(root.path().join("moved"), &store.root).unwrap();
        let mut found = listed(&host);
        found.sort();
        paths.sort();
        assert_eq!(found, paths);
    }
}

#[cfg(unix)]
#[test]
fn a_store_that_cannot_be_opened_is_reported() {
    let root = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("home", root.path().join("home")).unwrap();
    assert!(!history(&Host::isolated(root.path()), &HistoryFilter::default()).unlisted.is_empty());
}

#[test]
fn variables_move_the_stores() {
    for (_, planted) in Planted::all() {
        for (variable, usual) in &planted.moved_by {
            let (root, host) = planted.build();
            let (usual, moved) = (root.path().join(usual), root.path().join("elsewhere"));
            let before = listed(&host).iter().filter(|path| path.starts_with(&usual)).count();
            fs::rename(&usual, &moved).unwrap();
            let after = listed(&host.with_var(variable, &moved));
            assert!(before > 0 && after.iter().filter(|path| path.starts_with(&moved)).count() == before, "{variable}");
        }
    }
}
