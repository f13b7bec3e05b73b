//! The modes of the entries of a tree, as git writes them.

use std::fs::Metadata;

/// In a diff, the side that lacks the file.
pub const GONE: &str = "000000";
pub const FOLDER: &str = "040000";
pub const FILE: &str = "100644";
pub const PROGRAM: &str = "100755";
pub const LINK: &str = "120000";
/// A commit of another repository.
pub const GITLINK: &str = "160000";

/// Whether git would take the file for a program. `None` on a system without permission bits.
pub fn is_program(file: &Metadata) -> Option<bool> {
    crate::base::host::system::permissions(file).map(|bits| bits & 0o100 != 0)
}
