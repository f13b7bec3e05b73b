//! Whether a history lies in a folder that a service copies to other machines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::repositories::escaped;
use super::{ExposureKind, Repair, Store};
use crate::agents::Kept;
use crate::edit::{self, Change};
use crate::host::{Host, system};
use crate::probe::disk;

/// What marks the top of a synced folder.
const MARKERS: [(&str, &str); 4] = [
    (".stfolder", "Syncthing"),
    (".dropbox.cache", "Dropbox"),
    (".sync/ID", "Resilio Sync"),
    (".nextcloudsync.log", "Nextcloud"),
];

pub fn check(host: &Host, kept: &Kept, store: &mut Store) {
    let (known, mut copied) = (known_folders(host), BTreeMap::new());
    for top in kept.tops().iter().filter_map(|top| top.canonicalize().ok()) {
        for folder in top.ancestors() {
            let marked = MARKERS
                .iter()
                .filter(|(marker, _)| folder.join(marker).exists())
                .map(|(_, service)| (*service).to_owned());
            let listed = known.iter().filter(|(path, _)| path == folder).map(|(_, service)| service.clone());
            let Some(service) = marked.chain(listed).next() else { continue };
            let relative = top.strip_prefix(folder).unwrap_or(&top);
            let is_left_out = match service.as_str() {
                "Syncthing" => is_ignored(folder, relative),
                "Dropbox" => Some(top.ancestors().any(has_dropbox_mark)),
                "iCloud" => Some(relative.iter().any(|name| name.to_string_lossy().ends_with(".nosync"))),
                _ => Some(false),
            };
            match is_left_out {
                Some(true) => continue,
                Some(false) => _ = copied.insert(folder.to_owned(), service.clone()),
                None => store.unknown.push(format!("whether {service} copies it: its ignore list includes another")),
            }
            if service == "Syncthing" && relative.iter().next().is_some() {
                let line = format!("/{}", escaped(&relative.to_string_lossy()));
                store.repairs.push(Repair::Edit(folder.join(".stignore"), Change::Line(line)));
            }
        }
        let may_be_in_icloud = |name| {
            host.home()
                .is_some_and(|home| top.starts_with(home.join(name)) && home.join("Library/Mobile Documents").is_dir())
        };
        if ["Desktop", "Documents"].into_iter().any(may_be_in_icloud) {
            store.unknown.push("whether iCloud copies Desktop and Documents".into());
        }
    }
    store.unknown.dedup();
    for (folder, service) in copied {
        let advice = if service == "Syncthing" {
            "remove the copies on the other devices"
        } else {
            "move it out of that folder, and remove the copies there"
        };
        store.expose(
            ExposureKind::Synced,
            format!("your {service}"),
            format!("{service} copies {}", folder.display()),
            Some(advice.into()),
        );
    }
}

/// Each by its real path, with its service.
fn known_folders(host: &Host) -> Vec<(PathBuf, String)> {
    let home = host.home().unwrap_or_default();
    let mut folders = vec![(home.join("Library/Mobile Documents"), "iCloud".to_owned())];
    for provider in disk::list(&home.join("Library/CloudStorage")).unwrap_or_default() {
        folders.push((provider.clone(), disk::name(&provider).split('-').next().unwrap_or_default().to_owned()));
    }
    let one_drive =
        ["OneDrive", "OneDriveConsumer", "OneDriveCommercial"].into_iter().filter_map(|name| host.path_var(name));
    folders.extend(one_drive.map(|folder| (folder, "OneDrive".to_owned())));
    let on_windows =
        ["APPDATA", "LOCALAPPDATA"].into_iter().filter_map(|name| Some(host.path_var(name)?.join("Dropbox")));
    for info in
        on_windows.chain([home.join(".dropbox")]).filter_map(|folder| edit::read(&folder.join("info.json")).ok())
    {
        let accounts = info.as_object().into_iter().flatten();
        folders
            .extend(accounts.filter_map(|(_, account)| Some((account["path"].as_str()?.into(), "Dropbox".to_owned()))));
    }
    folders.into_iter().filter_map(|(folder, service)| Some((folder.canonicalize().ok()?, service))).collect()
}

/// By Syncthing's rules, of which the first that matches counts. `None` if they cannot be told.
fn is_ignored(folder: &Path, relative: &Path) -> Option<bool> {
    for line in disk::read_text(&folder.join(".stignore")).ok()?.unwrap_or_default().lines().map(str::trim) {
        if line.starts_with("#include") {
            return None;
        }
        let (is_kept, pattern) =
            (line.starts_with('!'), line.trim_start_matches('!').replace("(?d)", "").replace("(?i)", ""));
        let pattern = pattern.trim_end_matches("/**").trim_end_matches('/');
        let anchored = pattern.strip_prefix('/').map_or(format!("**/{pattern}"), str::to_owned);
        let Ok(glob) = globset::GlobBuilder::new(&anchored).literal_separator(true).build() else { continue };
        let glob = glob.compile_matcher();
        if !line.starts_with("//")
            && relative.ancestors().any(|path| path.iter().next().is_some() && glob.is_match(path))
        {
            return Some(!is_kept);
        }
    }
    Some(false)
}

fn has_dropbox_mark(path: &Path) -> bool {
    let is_set = |name| system::attribute(path, name).is_some_and(|value| value.starts_with(b"1"));
    ["user.com.dropbox.ignored", "com.dropbox.ignored"].into_iter().any(is_set)
}
