//! The processes that led to this one.

use sysinfo::{Pid, Process, System};

/// This process, then each that led to it, as far as `system` has been told of them.
pub fn lineage(system: &System) -> Vec<&Process> {
    let us = system.process(Pid::from_u32(std::process::id()));
    // An id that was given out again could close a circle.
    std::iter::successors(us, |process| system.process(process.parent()?)).take(system.processes().len()).collect()
}
