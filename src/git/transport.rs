//! Talking to remotes from a scratch repository.
//!
//! The scratch repository borrows the real one's objects and has none of its configuration. So no credential helper,
//! SSH command, proxy or upload-pack that the repository names can run, and whatever is fetched lands elsewhere.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::command::quoted;
use super::config::ConfigEntry;
use super::layout::read_small;
use super::{Config, Git, GitFailure, Remote, Repository};
use crate::base::temporary::TemporaryFolder;

const BUILT_IN_PROTOCOLS: [&str; 5] = ["file", "git", "http", "https", "ssh"];

/// A temporary git folder and the settings with which remotes are contacted.
pub(super) struct Transport {
    scratch: TemporaryFolder,
    settings: Vec<(String, String)>,
}

impl Transport {
    pub fn new(repository: &Repository) -> Result<Self, GitFailure> {
        let scratch = repository.host().scratch_dir().map_err(|error| GitFailure::Io(error.cause))?;
        lay_out(scratch.path(), repository)
            .map_err(|error| GitFailure::Io(format!("cannot write to {}: {error}", scratch.path().display())))?;
        let settings = settings_to_carry(repository, scratch.path())?;
        Ok(Self { scratch, settings })
    }

    /// One that cannot see the repository's objects, so that whatever it comes to hold is from a remote.
    pub fn empty(repository: &Repository) -> Result<Self, GitFailure> {
        let transport = Self::new(repository)?;
        fs::remove_file(transport.objects().join("info/alternates"))?;
        Ok(transport)
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// Holds what was fetched.
    pub fn objects(&self) -> PathBuf {
        self.scratch.path().join("objects")
    }

    /// A git command that knows `remote` as `origin`. The URL stays off the command line, which others can read.
    pub fn git(&self, repository: &Repository, remote: &Remote) -> Git {
        let url = remote.as_path().map_or(remote.url.as_str().into(), Path::to_string_lossy);
        let git = repository.git_in(self.folder());
        let git = self.settings.iter().fold(git, |git, (key, value)| git.setting(key, value));
        let git = git
            .setting("remote.origin.url", &*url)
            // The URL is rewritten already, and this longest of matches keeps it so.
            .setting(format!("url.{url}.insteadOf"), &*url);
        online(git, repository)
    }
}

impl Repository {
    /// Like [`Self::git`], but it can reach remotes, and obeys this repository's settings in doing so. Only for one that
    /// we have made ourselves.
    pub fn git_online(&self, args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Git {
        online(self.git(args), self)
    }
}

/// Lets a command reach remotes, and keeps it from asking the user anything.
fn online(git: Git, repository: &Repository) -> Git {
    let git = git.env("GIT_ALLOW_PROTOCOL", protocols(repository)).setting("credential.interactive", "false");
    without_ssh_prompts(git, repository)
}

fn lay_out(folder: &Path, repository: &Repository) -> io::Result<()> {
    fs::create_dir(folder.join("refs"))?;
    fs::create_dir_all(folder.join("objects/info"))?;
    fs::write(folder.join("HEAD"), "ref: refs/heads/main\n")?;
    fs::write(folder.join("objects/info/alternates"), quoted(&repository.common_dir().join("objects")) + "\n")?;
    if let Some(boundary) = read_small(&repository.common_dir().join("shallow")) {
        fs::write(folder.join("shallow"), boundary)?;
    }
    let format = if repository.is_sha256() { "sha256" } else { "sha1" };
    let config = format!("[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = {format}\n");
    fs::write(folder.join("config"), config)
}

/// What the scratch repository would miss: the user's settings that `includeIf` ties to the real one, and those of the
/// repository that only say who is asking.
fn settings_to_carry(repository: &Repository, scratch: &Path) -> Result<Vec<(String, String)>, GitFailure> {
    let config = repository.config();
    let is_conditional = config.settings().any(|setting| setting.key.starts_with("includeif."));
    let inherited = is_conditional.then(|| Config::read(repository.git_in(scratch))).transpose()?;
    let is_carried = |setting: &&ConfigEntry| {
        let (section, name) = (setting.key.split('.').next(), setting.key.rsplit('.').next());
        match (section.unwrap_or_default(), name.unwrap_or_default()) {
            ("credential" | "http" | "ssh" | "protocol", _) | ("core", "sshcommand" | "gitproxy")
                if setting.is_users_own() =>
            {
                inherited.as_ref().is_some_and(|inherited| inherited.settings().all(|other| other != *setting))
            }
            ("credential", "username" | "usehttppath") | ("http", "extraheader" | "sslcainfo") => true,
            _ => false,
        }
    };
    Ok(config.settings().filter(is_carried).map(|setting| (setting.key.clone(), setting.value.clone())).collect())
}

/// Any other protocol is a program named by the URL, so the user must have allowed it. `ext` is a whole command line.
fn protocols(repository: &Repository) -> String {
    let policy = |protocol: &str| users_own(repository, &format!("protocol.{protocol}.allow"));
    let mut allowed: Vec<_> = match repository.host().var("GIT_ALLOW_PROTOCOL").and_then(|list| list.to_str()) {
        Some(list) => list.split(':').collect(),
        None => {
            let named = repository.config().each("protocol", "allow").map(|(name, _)| name);
            let built_in = BUILT_IN_PROTOCOLS.into_iter().filter(|name| policy(name) != Some("never"));
            built_in.chain(named.filter(|name| policy(name) == Some("always"))).collect()
        }
    };
    allowed.retain(|name| *name != "ext");
    allowed.join(":")
}

fn without_ssh_prompts(git: Git, repository: &Repository) -> Git {
    let host = repository.host();
    // For an SSH behind a wrapper: its questions go to a program that declines, not to the terminal.
    let git = git.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", host.which("false").unwrap_or_default());
    let command = match host.var("GIT_SSH_COMMAND") {
        Some(command) => command.to_str(),
        None => users_own(repository, "core.sshcommand").or(host.var("GIT_SSH").is_none().then_some("ssh")),
    };
    let is_openssh = |command: &&str| {
        command.split_whitespace().next().and_then(|program| Path::new(program).file_stem()) == Some("ssh".as_ref())
    };
    match command.filter(is_openssh) {
        Some(command) => git.env("GIT_SSH_COMMAND", format!("{command} -o BatchMode=yes")),
        None => git,
    }
}

fn users_own<'a>(repository: &'a Repository, key: &str) -> Option<&'a str> {
    let setting = repository.config().settings().rfind(|setting| setting.key == key && setting.is_users_own())?;
    Some(&setting.value)
}
