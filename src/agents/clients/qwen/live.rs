//! Beside each transcript lies an `ID.runtime.json` that names its process. It stays after the session ends.

use super::places;
use crate::agents::folders::children;
use crate::agents::live::{Processes, RunningClient, markers_in, read_marker};
use crate::base::host::Host;

pub fn clients(host: &Host, processes: &Processes) -> Vec<RunningClient> {
    let projects = places::stores(host).into_iter().flat_map(|store| children(&store.root.join("projects")));
    let markers = projects.flat_map(|project| markers_in(&project.join("chats"), "", ".runtime.json"));
    let clients = markers.filter_map(|(path, id)| {
        let process = processes.author_of(&path, read_marker(&path, |marker| marker.get("pid").number())?)?;
        Some(RunningClient::in_session(&id, Some(process)))
    });
    clients.collect()
}
