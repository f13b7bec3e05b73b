//! Each running client keeps a `sessions/PID.json`, and the service behind `claude --bg` a `daemon.lock`. A crash leaves
//! them behind.

use std::path::Path;

use super::places;
use crate::agents::live::{OpenSessions, Processes, RunningClient, RunningProcess, markers_in, read_marker};
use crate::base::host::Host;
use crate::base::host::system::Os;
use crate::formats::Json;

const STOP_SERVICE: &str = "claude daemon stop --any";

pub fn clients(host: &Host, processes: &Processes) -> Vec<RunningClient> {
    let mut clients = Vec::new();
    for root in places::roots(host) {
        clients.extend(service(&root.join("daemon.lock"), processes));
        let markers = markers_in(&root.join("sessions"), "", ".json");
        clients.extend(markers.iter().filter_map(|(path, pid)| client(path, pid.parse().ok()?, processes)));
    }
    clients
}

fn service(path: &Path, processes: &Processes) -> Option<RunningClient> {
    read_marker(path, |lock| {
        let process = process_of(path, lock, lock.get("pid").number()?, processes)?;
        Some(RunningClient { stop_command: Some(STOP_SERVICE), ..RunningClient::new(process, OpenSessions::None) })
    })
}

fn client(path: &Path, pid: u32, processes: &Processes) -> Option<RunningClient> {
    read_marker(path, |marker| {
        let process = process_of(path, marker, pid, processes)?;
        let stop_command = (marker.get("kind").word() == "bg").then_some(STOP_SERVICE);
        Some(RunningClient { stop_command, ..RunningClient::in_session(marker.get("sessionId").word(), Some(process)) })
    })
}

fn process_of(path: &Path, marker: Json, pid: u32, processes: &Processes) -> Option<RunningProcess> {
    let start = marker.get("procStart");
    match start.word().parse().ok().or_else(|| start.number()) {
        Some(ticks) if processes.os() == Os::Linux => processes.started_at_tick(pid, ticks),
        _ => processes.author_of(path, pid),
    }
}
