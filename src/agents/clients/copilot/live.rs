//! A client keeps an `inuse.PID.lock` in the folder of each session that it has open. A crash leaves it behind.

use super::places;
use crate::agents::live::{Processes, RunningClient, markers_in};
use crate::base::host::Host;

pub fn clients(host: &Host, processes: &Processes) -> Vec<RunningClient> {
    let sessions = places::roots(host).into_iter().flat_map(|root| markers_in(&root.join("session-state"), "", ""));
    let clients = sessions.filter_map(|(folder, id)| {
        let mut locks = markers_in(&folder, "inuse.", ".lock").into_iter();
        let process = locks.find_map(|(lock, pid)| processes.author_of(&lock, pid.parse().ok()?))?;
        Some(RunningClient::in_session(&id, Some(process)))
    });
    clients.collect()
}
