//! Whether a history lies in a folder that a service copies to other machines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::{ExposureKind, Repair, Store, escaped};
use crate::agents::{HistoryFolder, HistoryKind};
use crate::base::disk;
use crate::base::host::{Host, system};
use crate::base::path::PathExt;
use crate::formats::edit::{self, SettingChange};

/// What marks the top of a synced folder.
const MARKERS: [(&str, &str); 4] = [
    (".stfolder", "Syncthing"),
    (".dropbox.cache", "Dropbox"),
    (".sync/ID", "Resilio Sync"),
    (".nextcloudsync.log", "Nextcloud"),
];

pub fn check(host: &Host, history_folder: &HistoryFolder, store: &mut Store) {
    let (known, mut copied) = (known_folders(host), BTreeMap::new());
    for listed_top in history_folder.tops() {
        let Ok(top) = listed_top.real() else { continue };
        for folder in top.ancestors() {
            let Some(service) = service_of(folder, &known) else { continue };
            let relative = top.strip_prefix(folder).unwrap_or(&top);
            let is_left_out = match service.as_str() {
                "Syncthing" => {
                    let history = history_folder.files.iter().filter(|file| file.holds != HistoryKind::Notes);
                    let inside = history.filter_map(|file| file.path.strip_prefix(&listed_top).ok());
                    are_ignored(folder, inside.map(|rest| relative.iter().chain(rest).collect()))
                }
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
                store.repairs.push(Repair::Edit(folder.join(".stignore"), SettingChange::Line(line)));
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
        let detail = format!("{service} copies {}", folder.display());
        store.expose(ExposureKind::Synced, format!("your {service}"), detail, Some(advice.into()));
    }
}

/// The service whose synced folder begins at `folder`.
fn service_of(folder: &Path, known: &[(PathBuf, String)]) -> Option<String> {
    let marked =
        MARKERS.iter().find(|(marker, _)| folder.join(marker).exists()).map(|&(_, service)| service.to_owned());
    marked.or_else(|| known.iter().find(|(path, _)| path == folder).map(|(_, service)| service.clone()))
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
    for settings in on_windows.chain([home.join(".dropbox")]) {
        let info = edit::read(&settings.join("info.json")).unwrap_or_default();
        let paths = info.as_object().into_iter().flatten().filter_map(|(_, account)| account["path"].as_str());
        folders.extend(paths.map(|path| (path.into(), "Dropbox".to_owned())));
    }
    folders.into_iter().filter_map(|(folder, service)| Some((folder.real().ok()?, service))).collect()
}

/// A line of Syncthing's ignore list.
struct IgnoreRule {
    glob: GlobMatcher,
    /// `false` for an exception.
    ignores: bool,
}

/// The rules up to the first `#include`, and whether those are all.
fn ignore_rules(folder: &Path) -> (Vec<IgnoreRule>, bool) {
    let Ok(text) = disk::read_text(&folder.join(".stignore")) else { return (Vec::new(), false) };
    let rule = |line: &str| {
        // The three prefixes may come in any order.
        let bare = line.replace("(?d)", "").replace("(?i)", "");
        let pattern = bare.trim_start_matches('!').trim_end_matches("/**").trim_end_matches('/');
        let anchored = pattern.strip_prefix('/').map_or(format!("**/{pattern}"), str::to_owned);
        let glob = GlobBuilder::new(&anchored).literal_separator(true).case_insensitive(line.contains("(?i)")).build();
        Some(IgnoreRule { glob: glob.ok()?.compile_matcher(), ignores: !bare.starts_with('!') })
    };
    let text = text.unwrap_or_default();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    let is_include = |line: &str| line.starts_with("#include");
    (lines.clone().take_while(|line| !is_include(line)).filter_map(rule).collect(), !lines.clone().any(is_include))
}

/// Whether Syncthing leaves out all of `files`, which are given from `folder`. `None` if that cannot be told.
fn are_ignored(folder: &Path, files: impl Iterator<Item = PathBuf>) -> Option<bool> {
    let ((rules, are_all_rules), mut answer) = (ignore_rules(folder), Some(true));
    for file in files {
        let steps = || file.ancestors().filter(|path| !path.as_os_str().is_empty());
        // The first rule that matches counts.
        match rules.iter().find(|rule| steps().any(|path| rule.glob.is_match(path))) {
            Some(rule) if rule.ignores => {}
            None if !are_all_rules => answer = None,
            _ => return Some(false),
        }
    }
    answer
}

fn has_dropbox_mark(path: &Path) -> bool {
    let is_set = |name| system::attribute(path, name).is_some_and(|value| value.starts_with(b"1"));
    ["user.com.dropbox.ignored", "com.dropbox.ignored"].into_iter().any(is_set)
}
