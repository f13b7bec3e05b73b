//! Our plugin, which a client installs by itself from the repository's `plugin` folder.

use std::path::{Path, PathBuf};

use super::program;
use crate::agents::session::AgentName;
use crate::agents::setup;
use crate::base::host::Host;

/// Where the plugin is, if `agent` has it switched on.
pub fn folder(host: &Host, agent: AgentName, project: Option<&Path>) -> Option<PathBuf> {
    setup::enabled_plugin(host, agent, project, "afterrun")
}

/// Whether the plugin's script will find the program. It looks in these places.
pub fn finds_program(host: &Host) -> bool {
    // A package runner puts its cache on PATH for this run alone.
    let on_path = host.var("PATH").into_iter().flat_map(std::env::split_paths);
    let on_path = on_path.filter(|folder| folder.is_absolute());
    let in_home = [".local/bin", ".cargo/bin"].into_iter().filter_map(|folder| Some(host.home()?.join(folder)));
    let names = [program::file_name(), "afterrun.cmd".to_owned()];
    let mut places = on_path.chain(in_home).flat_map(|folder| names.clone().map(|name| folder.join(name)));
    places.any(|path| path.is_file() && !program::is_transient(host, &path))
        || program::copy_path(host).is_ok_and(|copy| copy.is_file())
}

/// What an uninstall must tell the user, since only the client can remove a plugin.
pub fn step_to_remove(host: &Host, agent: AgentName) -> Option<&'static str> {
    folder(host, agent, None).map(|_| "afterrun's plugin still runs the hooks; disable or uninstall it in that client")
}
