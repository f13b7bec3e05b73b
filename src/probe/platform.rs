//! Who and where we are.

use sysinfo::System;

use crate::base::disk;
use crate::base::host::system::Os;
use crate::base::host::{Host, system};
use crate::base::observed::{Observed, Unknown};

/// The user's and the group's id.
pub fn ids() -> Observed<(u32, u32)> {
    let ourselves = system::ourselves().ok_or_else(|| Unknown("this system has no such ids".into()))?;
    Ok((ourselves.user, ourselves.group))
}

pub fn user(host: &Host) -> Observed<String> {
    let listed = || {
        let uid = ids().ok()?.0.to_string();
        let accounts = disk::read_text("/etc/passwd".as_ref()).ok()??;
        Some(accounts.lines().find(|line| line.split(':').nth(2) == Some(&uid))?.split(':').next()?.to_owned())
    };
    listed().or_else(|| first_set(host, &["USER", "LOGNAME", "USERNAME"])).ok_or_else(not_told)
}

pub fn host_name() -> Observed<String> {
    System::host_name().map_err(|_| not_told())
}

/// Differs between systems that were installed from one image, if the image was prepared for that.
pub fn system_id(host: &Host) -> Option<String> {
    let id = match host.system_folder("/etc/machine-id") {
        Some(file) => disk::read_text(&file).ok()??,
        None => sysinfo::Product::uuid().ok()?,
    };
    Some(id.trim().to_owned())
}

pub fn os_version() -> Observed<String> {
    System::long_os_version().map_err(|_| not_told())
}

/// Changes when the machine starts again.
pub fn boot() -> String {
    let id = disk::read_text("/proc/sys/kernel/random/boot_id".as_ref()).ok().flatten();
    id.unwrap_or_else(|| format!("{:?}", System::boot_time()))
}

pub fn locale(host: &Host) -> Observed<String> {
    first_set(host, &["LC_ALL", "LC_CTYPE", "LANG"])
        .or((host.os() != Os::Windows).then(|| "C".into()))
        .ok_or_else(not_told)
}

pub fn time_zone(host: &Host) -> Observed<String> {
    let of_system = || {
        let Ok(link) = std::fs::read_link("/etc/localtime") else {
            return Some(jiff::tz::TimeZone::try_system().ok()?.iana_name()?.to_owned());
        };
        Some(link.to_str()?.rsplit_once("zoneinfo/")?.1.to_owned())
    };
    let zone = first_set(host, &["TZ"]).or_else(of_system).ok_or_else(not_told)?;
    Ok(zone.trim_start_matches("Etc/").to_owned())
}

pub fn shell(host: &Host) -> Observed<String> {
    first_set(host, &["SHELL", "COMSPEC"]).ok_or_else(|| Unknown("SHELL is not set".into()))
}

fn first_set(host: &Host, names: &[&str]) -> Option<String> {
    let value = names.iter().find_map(|name| host.var(name).filter(|value| !value.is_empty()))?;
    Some(value.to_string_lossy().into_owned())
}

fn not_told() -> Unknown {
    Unknown("the system does not say".into())
}
