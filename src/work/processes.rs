//! Programs that are still running in a folder, and so may still change it.

use std::path::Path;

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::probe::lineage;

/// Their names and ids. We, what started us and the rest of our pipeline are left out.
pub fn running_in(folder: &Path) -> Vec<String> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    // Neither command lines nor environments are read: they hold secrets.
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let lineage = lineage(&system);
    let Some(us) = lineage.first() else { return Vec::new() };
    let led_to_us = |pid| lineage.iter().any(|process| process.pid() == pid);
    // A wrapper, such as `uvx` or a shell function, may stand between us and the shell that made the pipeline.
    let is_ours = |process: &Process| {
        led_to_us(process.pid())
            || process
                .parent()
                .is_some_and(|parent| parent == us.pid() || led_to_us(parent) && may_read_from(process, us))
    };
    let mut found: Vec<_> = system.processes().values().filter(|process| !is_ours(process)).collect();
    found.retain(|process| process.cwd().is_some_and(|cwd| cwd.starts_with(folder)));
    found.sort_by_key(|process| process.pid());
    found.iter().map(|process| format!("{} (pid {})", process.name().display(), process.pid())).collect()
}

fn may_read_from(process: &Process, us: &Process) -> bool {
    // Where the system does not say, a sibling as young as we are is taken to read from us.
    let reads_a_pipe = || {
        let input = std::fs::read_link(format!("/proc/{}/fd/0", process.pid())).ok();
        input.is_none_or(|input| input.to_string_lossy().starts_with("pipe:"))
    };
    process.start_time().abs_diff(us.start_time()) <= 1 && reads_a_pipe()
}
