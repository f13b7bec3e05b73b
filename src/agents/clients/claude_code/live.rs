//! Each running client keeps a `sessions/PID.json`, which a crash leaves behind.

use std::path::Path;

use super::places;
use crate::agents::live::{Processes, RunningClient, markers_in, read_marker};
use crate::base::host::{Host, system};

pub fn clients(host: &Host, processes: &Processes) -> Vec<RunningClient> {
    let markers = places::roots(host).into_iter().flat_map(|root| markers_in(&root.join("sessions"), "", ".json"));
    markers.filter_map(|(path, pid)| client(&path, pid.parse().ok()?, processes)).collect()
}

fn client(path: &Path, pid: u32, processes: &Processes) -> Option<RunningClient> {
    read_marker(path, |marker| {
        let start = marker.get("procStart");
        let process = match start.word().parse().ok().or_else(|| start.number()) {
            Some(ticks) if system::IS_LINUX => processes.started_at_tick(pid, ticks),
            _ => processes.author_of(path, pid),
        };
        Some(RunningClient::in_session(marker.get("sessionId").word(), Some(process?)))
    })
}
