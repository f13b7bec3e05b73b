//! The calls that differ between operating systems, apart from `receipts::run`. Each side offers the same functions.
//!
//! What is decided, and not called, goes by [`Os`], so that the tests of one system cover all three.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use self::native::*;

/// For what follows from the calls that this program makes. Anything else asks `Host::os`.
pub const IS_WINDOWS: bool = cfg!(windows);

/// An operating system. The other kinds of Unix count as Linux.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

impl Os {
    pub const REAL: Self = if IS_WINDOWS {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Mac
    } else {
        Self::Linux
    };
}

/// A file's device and its number there, which all its names share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inode {
    pub device: u64,
    pub number: u128,
}

/// What the file system keeps about a file beyond its `Metadata`, as far as it tells.
#[derive(Clone, Copy, Default)]
pub struct FileDetails {
    pub inode: Option<Inode>,
    pub hard_links: Option<u64>,
    /// When it was last written, renamed or given other permissions. Setting its other times back does not undo this.
    pub changed: Option<jiff::Timestamp>,
}

/// A user and a group, by id.
#[derive(Clone, Copy)]
pub struct Owner {
    pub user: u32,
    pub group: u32,
}

/// Another process that has a file open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileHolder {
    /// `None` if the system does not say which.
    pub pid: Option<u32>,
}

/// A file's owner and access list on Windows, and the account that we act as, all in the notation SDDL.
pub struct SecurityDescriptor {
    pub text: String,
    pub ourselves: String,
}
