//! What the test suites share.
#![allow(dead_code, unused_imports, reason = "each suite uses its own part")]

mod fleet;
mod repo;
mod sandbox;
mod schemas;
mod system;
mod transcript;

pub use fleet::{FleetReport, fleet_fingerprint};
pub use repo::Repo;
pub use sandbox::{Run, Sandbox};
pub use system::{assert_mode, for_sh, mode, native, path_of_bytes, remove_folder, set_mode, set_modified, symlink};
pub use transcript::Transcript;
