//! Our plugin, which a client installs by itself from the repository's `plugin` folder.

use std::path::{Path, PathBuf};

use super::program;
use crate::agents::session::AgentName;
use crate::agents::setup;
use crate::base::host::Host;

const HOMEBREW_FOLDERS: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin"];

/// Where the plugin is, if `agent` has it switched on.
pub fn folder(host: &Host, agent: AgentName, project: Option<&Path>) -> Option<PathBuf> {
    setup::enabled_plugin(host, agent, project, "afterrun")
}

/// Whether the plugin's script will find the program. It looks in these places.
pub fn finds_program(host: &Host) -> bool {
    let in_home = [".local/bin", ".cargo/bin"].into_iter().filter_map(|folder| Some(host.home()?.join(folder)));
    let of_homebrew = host.path_var("HOMEBREW_PREFIX").map(|prefix| vec![prefix.join("bin")]);
    let of_homebrew = of_homebrew.unwrap_or_else(|| HOMEBREW_FOLDERS.map(PathBuf::from).into());
    program::is_on_path(host)
        || program::is_in_any(host, in_home.chain(of_homebrew))
        || program::copy_path(host).is_ok_and(|copy| copy.is_file())
}

/// What an uninstall must tell the user, since only the client can remove a plugin.
pub fn step_to_remove(host: &Host, agent: AgentName) -> Option<&'static str> {
    folder(host, agent, None).map(|_| "afterrun's plugin still runs the hooks; disable or uninstall it in that client")
}
