//! Whether a remote's host is this very machine. No name server is asked, and nothing is sent.

use std::net::{IpAddr, UdpSocket};
use std::path::Path;

use globset::Glob;

use crate::base::disk;
use crate::base::host::Host;

/// Domains under which a machine is known on its own network.
const LOCAL_DOMAINS: &[&str] = &["local", "localdomain", "lan", "home", "home.arpa", "internal"];
/// As in OpenSSH.
const MAX_INCLUDE_DEPTH: usize = 16;

/// What this machine is called.
pub(super) struct OwnNames {
    host_name: String,
    /// The content of `/etc/hosts`.
    hosts: String,
    /// The content of `/etc/resolv.conf`.
    resolver: String,
}

impl OwnNames {
    pub fn read(host: &Host) -> Self {
        Self {
            host_name: sysinfo::System::host_name().unwrap_or_default().to_lowercase(),
            hosts: text_of(
                &host
                    .system_folders(&["C:/Windows/System32/drivers/etc/hosts", "/etc/hosts"])
                    .pop()
                    .unwrap_or_default(),
            )
            .to_lowercase(),
            resolver: text_of(&host.system_folder("/etc/resolv.conf").unwrap_or_default()).to_lowercase(),
        }
    }

    pub fn include(&self, host: &str) -> bool {
        let host = host.trim_end_matches('.').to_lowercase();
        if let Some(address) = address(&host) {
            return is_own_address(address);
        }
        let (name, domain) = host.split_once('.').unwrap_or((&host, ""));
        let mut searched = entries(&self.resolver).filter(|(key, _)| ["search", "domain"].contains(key));
        let is_own_domain = domain.is_empty()
            || LOCAL_DOMAINS.contains(&domain)
            || searched.any(|(_, domains)| domains.contains(&domain));
        let mut listed = entries(&self.hosts).filter(|(_, names)| names.contains(&host.as_str()));
        host.rsplit('.').next() == Some("localhost")
            || host == self.host_name
            || (self.host_name.split('.').next() == Some(name) && is_own_domain)
            || listed.any(|(listed, _)| address(listed).is_some_and(is_own_address))
    }
}

fn address(text: &str) -> Option<IpAddr> {
    // An IPv6 address may end with the name of an interface.
    Some(text.split('%').next()?.parse::<IpAddr>().ok()?.to_canonical())
}

/// The system lets a socket take only an address of its own.
fn is_own_address(address: IpAddr) -> bool {
    address.is_loopback() || address.is_unspecified() || UdpSocket::bind((address, 0)).is_ok()
}

/// The host that SSH connects to for this name, by the user's settings and then the system's.
pub(super) fn behind_ssh_alias(alias: &str, host: &Host) -> String {
    let (home, system) = (
        host.home(),
        host.system_folders(&["C:/ProgramData/ssh/ssh_config", "/etc/ssh/ssh_config"]).pop().unwrap_or_default(),
    );
    let mut files = home.as_ref().map(|home| home.join(".ssh/config")).into_iter().chain([system]);
    let named = files.find_map(|file| ssh_host_name(&file, file.parent()?, alias, home.as_deref(), 0));
    named.map_or_else(|| alias.to_owned(), |name| name.replace("%h", alias))
}

/// The first `HostName` that applies. `folder` is where a relative `Include` starts.
fn ssh_host_name(file: &Path, folder: &Path, alias: &str, home: Option<&Path>, depth: usize) -> Option<String> {
    let mut applies = true;
    for (keyword, values) in entries(&text_of(file)) {
        match (keyword.to_lowercase().as_str(), values.as_slice()) {
            ("host", patterns) => applies = is_matched(alias, patterns),
            ("match", ["host" | "originalhost", list]) => applies = is_matched(alias, &Vec::from_iter(list.split(','))),
            ("match", criteria) => applies = criteria == ["all"],
            ("hostname", [name, ..]) if applies => return Some((*name).to_owned()),
            ("include", patterns) if applies && depth < MAX_INCLUDE_DEPTH => {
                for pattern in patterns {
                    let in_home = pattern.strip_prefix("~/").zip(home).map(|(rest, home)| home.join(rest));
                    let pattern = in_home.unwrap_or_else(|| folder.join(pattern));
                    let mut files = pattern.parent().and_then(|parent| disk::list(parent).ok()).unwrap_or_default();
                    files.retain(|file| is_matched(disk::name(file), &[disk::name(&pattern)]));
                    if let Some(name) = files.iter().find_map(|it| ssh_host_name(it, folder, alias, home, depth + 1)) {
                        return Some(name);
                    }
                }
            }
            _ => {}
        }
    }
    None
}

/// Whether one of the patterns matches, and none that begins with `!`.
fn is_matched(name: &str, patterns: &[&str]) -> bool {
    let matches = |pattern: &str| match pattern.contains(['*', '?']) {
        true => Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name)),
        false => pattern.eq_ignore_ascii_case(name),
    };
    patterns.iter().any(|pattern| matches(pattern))
        && !patterns.iter().filter_map(|it| it.strip_prefix('!')).any(matches)
}

/// The first word of each line and the others, without comments.
fn entries(text: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    text.lines().filter_map(|line| {
        let mut words = line.split('#').next()?.split([' ', '\t', '=', '"']).filter(|word| !word.is_empty());
        Some((words.next()?, words.collect()))
    })
}

fn text_of(file: &Path) -> String {
    disk::read_text(file).ok().flatten().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_is_known_by_each_of_its_names() {
        let names = OwnNames {
            host_name: "box.office.test".into(),
            hosts: "127.0.1.1 dev.test dev # old.test\n".into(),
            resolver: "search corp.test\n".into(),
        };
        let own = [
            "box",
            "BOX.office.test.",
            "box.local",
            "box.corp.test",
            "dev.test",
            "a.localhost",
            "::1",
            "::ffff:127.0.0.1",
        ];
        for host in own {
            assert!(names.include(host), "{host}");
        }
        for host in ["box.forge.test", "boxer", "office.test", "old.test"] {
            assert!(!names.include(host), "{host}");
        }
    }
}
