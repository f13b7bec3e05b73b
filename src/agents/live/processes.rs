//! What the system tells of the programs that run. Exact start times are known on Linux only.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use jiff::{SignedDuration, Timestamp};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::open_files::OpenFiles;
use crate::base::host::Host;
use crate::base::host::system::{FileHolder, Os};
use crate::base::observed::Observed;
use crate::base::path::PathExt;
use crate::formats::file;

/// Start times come in whole seconds, counted from a boot time that is rounded too.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(2);
/// How the names of programs that run scripts begin. Node names its process after its main thread.
const INTERPRETERS: [&str; 5] = ["node", "mainthread", "bun", "deno", "python"];

#[derive(Debug, Clone, Copy)]
pub struct RunningProcess {
    pub pid: u32,
    pub started: Timestamp,
}

/// Every process but ours. Each list is made when it is first needed.
pub struct Processes {
    host: Host,
    names: OnceLock<HashMap<u32, (String, RunningProcess)>>,
    open_files: OpenFiles,
}

impl Processes {
    pub fn new(host: &Host) -> Self {
        Self { host: host.clone(), names: OnceLock::new(), open_files: OpenFiles::default() }
    }

    pub fn os(&self) -> Os {
        self.host.os()
    }

    pub fn name(&self, pid: u32) -> Option<&str> {
        self.all().get(&pid).map(|(name, _)| name.as_str())
    }

    /// The process that left its id in `marker`. One that began after that was written has only inherited the id.
    pub fn author_of(&self, marker: &Path, pid: u32) -> Option<RunningProcess> {
        let written = Timestamp::try_from(marker.symlink_metadata().ok()?.modified().ok()?).ok()?;
        self.get(pid).filter(|process| process.started.duration_since(written) <= CLOCK_SLACK)
    }

    /// The process that began `ticks` after boot and knows itself as `pid`, be it in a container.
    pub fn started_at_tick(&self, pid: u32, ticks: u64) -> Option<RunningProcess> {
        let is_it = |it: &RunningProcess| {
            start_ticks(it.pid) == Some(ticks) && (it.pid == pid || inner_id(it.pid) == Some(pid))
        };
        self.all().values().map(|&(_, process)| process).find(is_it)
    }

    /// A process that has `path` open for writing.
    pub fn holder_of(&self, path: &Path) -> Observed<Option<FileHolder>> {
        self.open_files.writer_of(&self.host, path, self.all().keys().copied())
    }

    /// The same, if the system says which process it is.
    pub fn writer_of(&self, path: &Path) -> Option<RunningProcess> {
        self.get(self.holder_of(path).ok()??.pid?)
    }

    /// The processes of `program`, or of a variant such as `program-cli`, that have our home for their home.
    pub fn of_program(&self, program: &str) -> Vec<RunningProcess> {
        let is_program = |name: &str| name.split(['-', '.', ' ']).next() == Some(program);
        let runs_it = |name: &str, pid| {
            is_program(name)
                || INTERPRETERS.iter().any(|it| name.starts_with(it))
                    && scripts(pid, self.os()).iter().any(|it| is_program(it))
        };
        let found = self.all().values().filter(|(name, process)| runs_it(&name.to_lowercase(), process.pid));
        found.map(|&(_, process)| process).filter(|process| may_live_in(process.pid, &self.host)).collect()
    }

    pub fn get(&self, pid: u32) -> Option<RunningProcess> {
        self.all().get(&pid).map(|&(_, process)| process)
    }

    fn all(&self) -> &HashMap<u32, (String, RunningProcess)> {
        self.names.get_or_init(|| {
            let system = look(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
            let all = system.iter().flat_map(|system| system.processes().values());
            let alive =
                all.filter(|it| it.status() != ProcessStatus::Zombie && it.pid().as_u32() != std::process::id());
            alive.map(|it| (it.pid().as_u32(), (it.name().display().to_string(), RunningProcess::from(it)))).collect()
        })
    }
}

impl RunningProcess {
    pub fn may_have_written(self, modified: Option<Timestamp>) -> bool {
        modified.is_none_or(|modified| modified >= self.started)
    }
}

impl From<&Process> for RunningProcess {
    fn from(process: &Process) -> Self {
        let started = process.start_time().try_into().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
        Self { pid: process.pid().as_u32(), started: started.unwrap_or(Timestamp::UNIX_EPOCH) }
    }
}

fn look(which: ProcessesToUpdate, wanted: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, wanted.without_tasks());
    Some(system)
}

/// Arguments and variables hold secrets, so they are read for one process at a time, and not kept.
fn inspect<T>(pid: u32, wanted: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = Pid::from_u32(pid);
    look(ProcessesToUpdate::Some(&[pid]), wanted)?.process(pid).map(read)
}

/// The name under which an interpreter was started, and that of its script.
fn scripts(pid: u32, os: Os) -> Vec<String> {
    let names = |process: &Process| {
        let words = process.cmd().iter().filter(|word| !word.as_encoded_bytes().starts_with(b"-")).take(2);
        words.filter_map(|word| word.to_str()).flat_map(|path| names_of(path, os)).collect()
    };
    inspect(pid, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always), names).unwrap_or_default()
}

/// On Windows npm makes no link under the program's name. It starts a file such as `index.js`, so the package counts too.
pub(super) fn names_of(path: &str, os: Os) -> Vec<String> {
    let parts: Vec<_> = path.split(['/', '\\']).collect();
    let in_modules = parts.iter().skip_while(|part| **part != "node_modules").skip(1);
    let package = in_modules.filter(|_| os == Os::Windows).find(|part| !part.starts_with('@'));
    parts.last().into_iter().chain(package).map(|name| (*name).to_owned()).collect()
}

/// `false` if the process is known to have another home, and so another history.
fn may_live_in(pid: u32, host: &Host) -> bool {
    let named = |variable: &OsString| {
        let (name, value) = variable.to_str()?.split_once('=')?;
        (name == host.home_variable()).then(|| PathBuf::from(value))
    };
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    let own = inspect(pid, wanted, |process| process.environ().iter().find_map(named)).flatten();
    own.zip(host.home()).is_none_or(|(own, home)| own.real().ok() == home.real().ok())
}

fn proc_file(pid: u32, name: &str) -> Option<String> {
    let bytes = file::read_small(&Path::new("/proc").join(pid.to_string()).join(name)).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn start_ticks(pid: u32) -> Option<u64> {
    // The 22nd field. The second is the program's name, in brackets, and may hold anything.
    proc_file(pid, "stat")?.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()
}

fn inner_id(pid: u32) -> Option<u32> {
    let status = proc_file(pid, "status")?;
    status.lines().find_map(|line| line.strip_prefix("NSpid:"))?.split_whitespace().next_back()?.parse().ok()
}
