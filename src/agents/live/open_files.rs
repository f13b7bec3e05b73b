//! Which files other programs have open for writing.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::base::host::system::{self, FileHolder, Os};
use crate::base::host::{Host, process, real_path};
use crate::base::observed::{Observed, Unknown};

const DEADLINE: Duration = Duration::from_secs(30);

/// The system's list of them, which is made when it is first needed. Windows is asked about each file instead.
#[derive(Default)]
pub struct OpenFiles {
    on_linux: OnceLock<HashMap<PathBuf, u32>>,
    /// By inode number, since `lsof` garbles some names.
    on_mac: OnceLock<Observed<HashMap<u128, u32>>>,
}

impl OpenFiles {
    /// `pids` are the processes that count.
    pub fn writer_of(&self, host: &Host, path: &Path, pids: impl Iterator<Item = u32>) -> Observed<Option<FileHolder>> {
        let Ok(metadata) = path.metadata() else { return Ok(None) };
        let pid = match host.os() {
            Os::Windows => return Ok(system::holder(path)),
            Os::Linux => {
                let list = || pids.flat_map(|pid| written_by(pid).map(move |path| (path, pid))).collect();
                self.on_linux.get_or_init(list).get(&real_path(path))
            }
            Os::Mac => {
                let writers = self.on_mac.get_or_init(|| ask_lsof(host)).as_ref().map_err(Unknown::clone)?;
                system::details(path, &metadata).inode.and_then(|inode| writers.get(&inode.number))
            }
        };
        Ok(pid.map(|&pid| FileHolder { pid: Some(pid) }))
    }
}

fn written_by(pid: u32) -> impl Iterator<Item = PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    // The link's own permissions tell how the file was opened.
    let writable = descriptors.filter(|link| link.metadata().is_ok_and(|it| !it.permissions().readonly()));
    writable.filter_map(|link| fs::read_link(link.path()).ok())
}

fn ask_lsof(host: &Host) -> Observed<HashMap<u128, u32>> {
    let mut command = host.command(&host.which("lsof").unwrap_or_else(|| "/usr/sbin/lsof".into()));
    // No warnings and no look-ups of names. Each field is a line, which begins with its letter.
    command.args(["-w", "-n", "-P", "-l", "-F", "pfai"]);
    // It fails if it could not see every process, and still lists the rest.
    let listing = process::run(command, b"", DEADLINE).ok().filter(|output| output.stdout.starts_with(b"p"));
    let listing = listing.ok_or_else(|| Unknown("lsof did not say whether a program has it open".into()))?.stdout;
    let (mut writers, mut pid, mut writes) = (HashMap::new(), None, false);
    for line in String::from_utf8_lossy(&listing).lines() {
        match line.split_at_checked(1) {
            Some(("p", id)) => pid = id.parse().ok().filter(|&id| id != std::process::id()),
            Some(("f", _)) => writes = false,
            Some(("a", access)) => writes = matches!(access, "w" | "u"),
            Some(("i", number)) if writes => writers.extend(number.parse::<u128>().ok().zip(pid)),
            _ => {}
        }
    }
    Ok(writers)
}
