//! Writes paths so that two clones, and two users, have the same ones.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::base::host::{Host, real_path};
use crate::base::path::{PathExt, windows};
use crate::probe::platform;

/// The stand-ins, such as `~`, for folders and names that differ between machines.
pub struct PathAliases {
    root: PathBuf,
    /// Each spelling of a folder, and what stands for it. The longest comes first.
    folders: Vec<(String, &'static str)>,
    /// The names that `--anonymous` leaves out.
    names: Vec<(String, &'static str)>,
}

impl PathAliases {
    pub fn new(host: &Host, root: &Path, anonymous: bool) -> Self {
        // The shell may have come here through a link.
        let typed =
            host.path_var("PWD").and_then(|pwd| Some(pwd.ancestors().find(|at| real_path(at) == root)?.to_owned()));
        let roots = [Some(real_path(root)), Some(root.to_owned()), typed].map(|path| (path, "."));
        let homes = [host.home().as_deref().map(real_path), host.home()].map(|path| (path, "~"));
        let folders = roots.into_iter().chain(homes).filter_map(|(path, sign)| Some((path?, sign)));
        let names = [(platform::user(host), "<user>"), (platform::host_name(), "<host>")];
        let names = names.into_iter().filter_map(|(name, sign)| Some((name.ok().filter(|_| anonymous)?, sign)));
        Self { root: real_path(root), folders: spellings(folders), names: names.collect() }
    }

    /// Those of a session, which may have run on another machine.
    pub fn with_root(&self, root: &Path) -> Self {
        let homes = self.folders.iter().filter(|(_, sign)| *sign == "~").map(|(home, sign)| (home.into(), *sign));
        let folders = spellings([(root.to_owned(), ".")].into_iter().chain(homes));
        Self { root: root.to_owned(), folders, names: self.names.clone() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `text` with `.` for the root and `~` for the home folder.
    pub fn neutral(&self, text: &str) -> String {
        self.folders.iter().fold(text.to_owned(), |text, (folder, sign)| replace_whole(&text, folder, sign, "_-."))
    }

    /// Like [`Self::neutral`], for text that is stored as it is.
    pub fn shown(&self, text: &str) -> String {
        self.anonymous(&self.neutral(text))
    }

    pub fn anonymous(&self, text: &str) -> String {
        self.names.iter().fold(text.to_owned(), |text, (name, sign)| replace_whole(&text, name, sign, ""))
    }

    pub fn shown_path(&self, path: &Path) -> String {
        self.shown(&path.slashed().to_string_lossy())
    }

    /// From the root if it lies inside.
    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).map_or_else(|_| self.shown_path(path), spelled)
    }
}

fn spellings(folders: impl Iterator<Item = (PathBuf, &'static str)>) -> Vec<(String, &'static str)> {
    let folders = folders.filter(|(path, _)| path.parent().is_some_and(|parent| !parent.as_os_str().is_empty()));
    let mut folders: Vec<_> =
        folders.flat_map(|(path, sign)| texts_of(&path).into_iter().map(move |text| (text, sign))).collect();
    folders.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    folders.dedup();
    folders
}

/// On Windows, programs print `C:\shop`, git `C:/shop` and Git Bash `/c/shop`.
fn texts_of(folder: &Path) -> Vec<String> {
    let text = folder.slashed().to_string_lossy().trim_end_matches('/').to_owned();
    match text.split_once(':').filter(|_| windows::is_absolute(&text)) {
        Some((drive, rest)) => vec![text.replace('/', "\\"), format!("/{}{rest}", drive.to_lowercase()), text],
        None => vec![folder.to_string_lossy().trim_end_matches('/').to_owned(), text],
    }
}

/// Replaces `old` where no letter, digit or one of `joiners` touches it.
fn replace_whole(text: &str, old: &str, new: &str, joiners: &str) -> String {
    let joins = |next: Option<char>| next.is_some_and(|c| c.is_alphanumeric() || joiners.contains(c));
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(old).filter(|_| !old.is_empty()) {
        if !joins(text[..at].chars().next_back()) && !joins(text[at + old.len()..].chars().next()) {
            result.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    result + &text[done..]
}

/// A relative path with `/`. Bytes that are not UTF-8 are written as `\xNN`, so that no two paths become one.
pub fn spelled(path: &Path) -> String {
    let mut text = String::new();
    for (index, part) in path.iter().enumerate() {
        text.extend((index > 0).then_some('/'));
        for chunk in part.as_encoded_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folder_names_are_replaced() {
        let host = Host::isolated(Path::new("/nowhere"));
        let places = PathAliases::new(&host, Path::new("/nowhere/home/app"), false);
        let path = "/nowhere/home/app/bin:/nowhere/home/app2:/srv/nowhere/home:/nowhere/home";
        assert_eq!(places.neutral(path), "./bin:~/app2:/srv/nowhere/home:~");
    }

    #[test]
    fn a_windows_folder_is_replaced_in_each_spelling() {
        let host = Host::isolated(Path::new("/nowhere"));
        let places = PathAliases::new(&host, Path::new("/nowhere/app"), false).with_root(Path::new("Q:/kim/app"));
        assert_eq!(places.neutral(r"Q:\kim\app\a Q:/kim/app/b /q/kim/app/c"), r".\a ./b ./c");
    }
}
