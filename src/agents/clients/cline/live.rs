//! A session's `ID.json` names its process, and says when it ended. The hub, a background process, outlives them all.

use super::places;
use crate::agents::live::{OpenSessions, Processes, RunningClient, markers_in, read_marker};
use crate::base::host::Host;

pub fn clients(host: &Host, processes: &Processes) -> Vec<RunningClient> {
    let sessions = places::sessions(host).into_iter().flat_map(|folder| markers_in(&folder, "", ""));
    let clients = sessions.filter_map(|(folder, id)| {
        let path = folder.join(format!("{id}.json"));
        let pid = read_marker(&path, |it| it.get("pid").number().filter(|_| !it.get("ended_at").exists()))?;
        Some(RunningClient::in_session(&id, Some(processes.author_of(&path, pid)?)))
    });
    clients.chain(hub(host, processes)).collect()
}

/// Known by the lock that it keeps open: the file with its process id holds its token too, and is never read.
fn hub(host: &Host, processes: &Processes) -> Option<RunningClient> {
    let locks = markers_in(&places::data(host)?.join("locks/hub"), "", ".lock");
    let holder = locks.iter().find_map(|(lock, _)| processes.holder_of(lock).ok()?)?;
    let process = holder.pid.and_then(|pid| processes.get(pid));
    Some(RunningClient { process, has_open: OpenSessions::None, stop_command: None })
}
