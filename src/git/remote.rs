//! The remotes that a repository's configuration names.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::command::path_from;
use super::layout::read_small;
use super::own_host::{OwnNames, behind_ssh_alias};
use super::{Config, GitFailure, Repository};
use crate::base::host::Host;
use crate::base::host::system::IS_WINDOWS;
use crate::base::path::{PathExt, resolve, windows};

/// One URL of a remote. No `Debug`: the URL may hold a password.
#[derive(Clone)]
pub struct Remote {
    pub name: String,
    /// After `insteadOf`. Show [`Self::shown_url`] instead.
    pub(super) url: String,
    /// Whether `git push` goes here.
    pub is_push_url: bool,
    pub place: RemoteLocation,
    /// Its folder, if the URL is a path.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RemoteLocation {
    AnotherMachine,
    /// A folder, or a server under one of this machine's own names or addresses.
    ThisMachine,
    /// This very repository, a folder inside it, or one that borrows its objects. It proves nothing.
    ThisRepository,
}

impl Repository {
    /// Every distinct fetch and push URL of every remote. This asks nobody.
    pub fn remotes(&self) -> Vec<Remote> {
        let config = self.config();
        let resolve = |url: &str| rewrite(config, "insteadof", url).unwrap_or_else(|| url.to_owned());
        let mut urls = Vec::new();
        for (name, url) in config.each("remote", "url") {
            let has_push_url = config.get(&format!("remote.{name}.pushurl")).is_some();
            let fetch_url = resolve(url);
            let push_url = rewrite(config, "pushinsteadof", url).unwrap_or_else(|| fetch_url.clone());
            urls.push((name.to_owned(), fetch_url, false));
            urls.extend((!has_push_url).then(|| (name.to_owned(), push_url, true)));
        }
        urls.extend(config.each("remote", "pushurl").map(|(name, url)| (name.to_owned(), resolve(url), true)));
        // `git push -u URL` and `gh pr checkout` put a URL where a remote's name belongs.
        for (_, url) in config.each("branch", "remote").chain(config.each("branch", "pushremote")) {
            if url.contains(['/', ':']) && config.get(&format!("remote.{url}.url")).is_none() {
                urls.push((without_credentials(url), resolve(url), true));
            }
        }
        let mut remotes: Vec<Remote> = Vec::new();
        for (name, url, is_push_url) in urls.into_iter().filter(|(_, url, _)| !url.is_empty()) {
            match remotes.iter_mut().find(|remote| remote.name == name && remote.url == url) {
                Some(remote) => remote.is_push_url |= is_push_url,
                None => remotes.push(self.remote(name, url, is_push_url)),
            }
        }
        remotes
    }

    /// Those to which a push would take work out of this repository.
    pub fn push_remotes(&self) -> Vec<Remote> {
        let mut remotes = self.remotes();
        remotes.retain(|remote| remote.is_push_url && remote.place != RemoteLocation::ThisRepository);
        remotes
    }

    fn remote(&self, name: String, url: String, is_push_url: bool) -> Remote {
        let folder = self.folder_at(&url);
        let place = match &folder {
            Some(folder) if self.owns(folder) => RemoteLocation::ThisRepository,
            None if !is_on_this_machine(&url, self.host()) => RemoteLocation::AnotherMachine,
            _ => RemoteLocation::ThisMachine,
        };
        Remote { name, url, is_push_url, place, folder }
    }

    fn folder_at(&self, url: &str) -> Option<PathBuf> {
        let path = match url.strip_prefix("file://") {
            Some(rest) => path_in_url(rest.strip_prefix("localhost").unwrap_or(rest), IS_WINDOWS),
            None if host_of(url).is_some() => return None,
            None => url.strip_prefix("~/").and_then(|rest| Some(self.host().home()?.join(rest))).unwrap_or(url.into()),
        };
        // Git for Windows takes `/c/shop` as Git Bash does.
        let mounted = path.to_str().filter(|_| IS_WINDOWS).map(|text| resolve(Some(self.root()), text));
        let path = self.root().join(mounted.unwrap_or(path));
        Some(path.real().or_else(|_| path.with_added_extension("git").real()).unwrap_or(path))
    }

    fn owns(&self, folder: &Path) -> bool {
        let main_root = self.common_dir().parent().filter(|_| self.common_dir().ends_with(".git"));
        let is_ours = |path: &Path| {
            let Ok(path) = path.real() else { return false };
            [self.root(), self.common_dir()].into_iter().chain(main_root).any(|ours| path.starts_with(ours))
        };
        let leads_here = |base: &Path, file: &str| {
            let text = read_small(&base.join(file)).unwrap_or_default();
            let mut lines = text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
            lines.any(|line| is_ours(&base.join(path_from(line.strip_prefix(b"gitdir: ").unwrap_or(line)))))
        };
        is_ours(folder)
            || leads_here(folder, ".git")
            || ["objects", ".git/objects"].iter().any(|objects| leads_here(&folder.join(objects), "info/alternates"))
    }
}

impl Remote {
    /// The URL without user name, password or query.
    pub fn shown_url(&self) -> String {
        without_credentials(&self.url)
    }

    /// The name of its machine, in lower case. A path has none.
    pub fn host_name(&self, machine: &Host) -> Option<String> {
        reached_host(&self.url, machine).filter(|_| self.folder.is_none()).map(|name| name.to_lowercase())
    }

    /// A URL without secrets that works from any folder.
    pub fn portable_url(&self) -> String {
        self.as_path().map_or_else(|| without_password(&self.url), |folder| folder.slashed().display().to_string())
    }

    /// Its folder, if the URL is a bare path, which may be relative.
    pub(super) fn as_path(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|_| !self.url.starts_with("file://"))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.portable_url() == other.portable_url()
    }
}

impl GitFailure {
    /// For a command that talked to `url`. Git repeats URLs in its messages, some with a token where the user name
    /// belongs.
    pub fn masked(self, url: &str) -> Self {
        let Self::Exited { code, message } = self else { return self };
        let mask = |word: &str| if word.contains("://") { without_credentials(url) } else { word.to_owned() };
        Self::Exited { code, message: message.split(' ').map(mask).collect::<Vec<_>>().join(" ") }
    }
}

/// Applies the longest matching `url.*.insteadOf` or `url.*.pushInsteadOf`.
fn rewrite(config: &Config, rule: &str, url: &str) -> Option<String> {
    let matches = config.each("url", rule).filter_map(|(base, prefix)| Some((base, url.strip_prefix(prefix)?)));
    matches.min_by_key(|(_, rest)| rest.len()).map(|(base, rest)| format!("{base}{rest}"))
}

/// Without user name, password or query.
pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| *scheme != "file") else {
        return url.to_owned();
    };
    let rest = rest.rsplit('@').next().unwrap_or(rest);
    format!("{scheme}://{}", rest.split('?').next().unwrap_or(rest))
}

/// SSH needs the user's name. Over HTTP that is often a token, so there it goes too.
pub fn without_password(url: &str) -> String {
    let user =
        url.strip_prefix("ssh://").and_then(|rest| rest.split('/').next()?.rsplit_once('@')?.0.split(':').next());
    let plain = without_credentials(url);
    user.map_or_else(|| plain.clone(), |user| plain.replacen("://", &format!("://{user}@"), 1))
}

/// The host in `scheme://user@host:port/path` or `user@host:path`. A path has none.
fn host_of(url: &str) -> Option<&str> {
    let authority = match url.split_once("://") {
        Some((_, rest)) => rest.split('/').next()?,
        None if Path::new(url).is_absolute() => return None,
        None => url.split('/').next().filter(|start| start.contains(':'))?,
    };
    let host = authority.rsplit('@').next()?;
    host.strip_prefix('[').map_or_else(|| host.split(':').next(), |bracketed| bracketed.split(']').next())
}

/// The host that git connects to, behind any SSH alias.
fn reached_host(url: &str, machine: &Host) -> Option<String> {
    let host = host_of(url)?;
    let is_ssh = url.split_once("://").is_none_or(|(scheme, _)| scheme.contains("ssh"));
    Some(if is_ssh { behind_ssh_alias(host, machine) } else { host.to_owned() })
}

fn is_on_this_machine(url: &str, machine: &Host) -> bool {
    reached_host(url, machine).is_some_and(|host| OwnNames::read(machine).include(&host))
}

/// The folder that follows `file://`. On Windows that is `/C:/shop`, `C:/shop`, or `server/share`.
fn path_in_url(text: &str, is_windows: bool) -> PathBuf {
    let bytes = Vec::from_iter(percent_decode_str(text));
    let is_drive = |path: &[u8]| windows::is_absolute(&String::from_utf8_lossy(path));
    match bytes.strip_prefix(b"/") {
        Some(path) if is_windows && is_drive(path) => path_from(path),
        None if is_windows && !is_drive(&bytes) => path_from(&[b"//", &bytes[..]].concat()),
        _ => path_from(&bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_found_in_every_form_of_url() {
        for (url, host) in [
            ("https://bot:word@example.invalid:8443/a.git", Some("example.invalid")),
            ("git@example.invalid:team/a.git", Some("example.invalid")),
            ("ssh://git@[::1]:22/a.git", Some("::1")),
            ("http://127.0.0.1:8080/a.git", Some("127.0.0.1")),
            ("LocalHost:a.git", Some("LocalHost")),
            ("../odd:name.git", None),
        ] {
            assert_eq!(host_of(url), host, "{url}");
        }
    }

    #[test]
    fn a_file_url_names_a_drive_only_on_windows() {
        for (url, on_windows, elsewhere) in [
            ("/C:/my%20shop.git", "C:/my shop.git", "/C:/my shop.git"),
            (r"C:\shop.git", r"C:\shop.git", r"C:\shop.git"),
            ("nas/team/shop.git", "//nas/team/shop.git", "nas/team/shop.git"),
        ] {
            assert_eq!(path_in_url(url, true).as_os_str(), on_windows);
            assert_eq!(path_in_url(url, false).as_os_str(), elsewhere);
        }
    }

    #[test]
    fn shown_urls_hold_no_credentials() {
        for url in ["https://bot:a/b@c@example.invalid/a.git", "https://word@example.invalid/a.git?token=word"] {
            assert_eq!(without_credentials(url), "https://example.invalid/a.git");
        }
    }
}
