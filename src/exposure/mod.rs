//! Who else can read the agents' histories: extensions, other users, repositories, sync services and backups.

mod annotations;
mod approvals;
mod extensions;
mod fix;
mod report;
mod screen;
mod stores;
mod wording;

use std::path::{Path, PathBuf};

pub use approvals::Approvals;
pub use extensions::{installed, under};
pub use fix::Fix;
pub use report::ExposureReport;
pub use stores::stores;

/// With links resolved, if it exists.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
