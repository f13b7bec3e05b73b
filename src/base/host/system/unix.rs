//! Linux, macOS and their like.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::fs::OFlags;
use rustix::process::{Pid, Resource, Signal};
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::{Builder, TempDir};

use super::{FileDetails, FileHolder, Inode, Owner, SecurityDescriptor};

pub fn os_string(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}

/// Who this process acts as.
pub fn ourselves() -> Option<Owner> {
    Some(Owner { user: rustix::process::geteuid().as_raw(), group: rustix::process::getegid().as_raw() })
}

pub fn owner(metadata: &Metadata) -> Option<Owner> {
    Some(Owner { user: metadata.uid(), group: metadata.gid() })
}

/// Whether `path` itself, and not what it links to, is known to be another user's.
pub fn is_another_users(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.uid() != rustix::process::geteuid().as_raw())
}

/// Only Windows has them.
pub fn security_descriptor(_: &Path) -> Option<SecurityDescriptor> {
    None
}

/// Only root can give a file away, and only root needs to.
pub fn copy_owner(from: &Metadata, to: &File) -> io::Result<()> {
    std::os::unix::fs::fchown(to, Some(from.uid()), Some(from.gid()))
}

/// `metadata` is that of `path`, or of what it links to.
pub fn details(_path: &Path, metadata: &Metadata) -> FileDetails {
    details_in(metadata)
}

pub fn details_of_open(_: &File, metadata: &Metadata) -> FileDetails {
    details_in(metadata)
}

fn details_in(metadata: &Metadata) -> FileDetails {
    let nanoseconds = i32::try_from(metadata.ctime_nsec()).ok();
    FileDetails {
        inode: Some(Inode { device: metadata.dev(), number: metadata.ino().into() }),
        hard_links: Some(metadata.nlink()),
        changed: nanoseconds.and_then(|nanoseconds| jiff::Timestamp::new(metadata.ctime(), nanoseconds).ok()),
    }
}

pub fn permissions(metadata: &Metadata) -> Option<u32> {
    Some(metadata.mode() & 0o7777)
}

pub fn set_mode(path: &Path, bits: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(bits))
}

/// Never through a link at `to`.
pub fn copy_permissions(from: &Path, to: &Path) -> io::Result<()> {
    opening_without_wait_or_link().read(true).open(to)?.set_permissions(from.metadata()?.permissions())
}

/// Opens it for reading and writing, and fails if anything has that name.
pub fn create_new(path: &Path, bits: u32) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).mode(bits).open(path)
}

/// Makes a folder, and those above it, that only the user can open.
pub fn create_private_folders(folder: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(folder)
}

/// A private one.
pub fn create_temporary_folder(builder: &mut Builder, parent: &Path) -> io::Result<TempDir> {
    builder.permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// With all that is in it.
#[expect(clippy::disallowed_methods, reason = "the one place that removes a folder")]
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder)
}

/// Opening a pipe then returns at once.
pub fn opening_without_wait() -> OpenOptions {
    File::options().custom_flags(OFlags::NONBLOCK.bits().cast_signed()).clone()
}

/// Opening a pipe then returns at once, and opening a symbolic link fails.
pub fn opening_without_wait_or_link() -> OpenOptions {
    File::options().custom_flags((OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed()).clone()
}

/// Makes a private file that gets its name only once it is filled. `false` if that cannot be done there.
#[cfg(target_os = "linux")]
pub fn create_whole(path: &Path, fill: impl Fn(&File) -> io::Result<()>) -> io::Result<bool> {
    use rustix::fs::{AtFlags, CWD, Mode, linkat, open};
    use std::os::fd::AsRawFd;
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let Ok(nameless) = open(path.with_file_name("."), flags, Mode::RUSR | Mode::WUSR).map(File::from) else {
        return Ok(false);
    };
    fill(&nameless)?;
    let handle = format!("/proc/self/fd/{}", nameless.as_raw_fd());
    Ok(linkat(CWD, handle, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok())
}

#[cfg(not(target_os = "linux"))]
pub fn create_whole(_: &Path, _: impl Fn(&File) -> io::Result<()>) -> io::Result<bool> {
    Ok(false)
}

/// Renames a file over another, which a reader may have open.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

/// The mark lasts until the file is closed, however this process ends. The error is `ResourceBusy` if it is claimed.
pub fn mark_folder_in_use(folder: &Path) -> io::Result<File> {
    let mark = File::open(folder)?;
    mark.lock().map(|()| mark)
}

/// Where that fails, nobody can claim it either.
pub fn mark_file_in_use(file: &File) {
    let _ = file.lock();
}

/// Marks a file or folder that nobody has marked. Never a link.
pub fn claim_unused(path: &Path) -> Option<File> {
    opening_without_wait_or_link().read(true).open(path).ok().filter(|mark| mark.try_lock().is_ok())
}

/// Another process that has the file at this real path open, where `/proc` tells.
pub fn holder(path: &Path) -> Option<FileHolder> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let others = entries(Path::new("/proc")).filter_map(|process| process.file_name().to_str()?.parse::<u32>().ok());
    let has_it = |pid: &u32| {
        entries(format!("/proc/{pid}/fd").as_ref())
            .any(|link| link.path().read_link().is_ok_and(|target| target == path))
    };
    others.filter(|&pid| pid != std::process::id()).find(has_it).map(|pid| FileHolder { pid: Some(pid) })
}

pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// A short extended attribute.
pub fn attribute(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut value = [0_u8; 1024];
    rustix::fs::getxattr(path, name, &mut value[..]).ok().map(|length| value[..length].to_vec())
}

pub fn free_space(path: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// The system kills a process that writes past this.
pub fn file_size_limit() -> Option<u64> {
    rustix::process::getrlimit(Resource::Fsize).current
}

/// Gives it a process group of its own, so that it can be killed with all that it starts, and is not killed with us.
pub fn set_apart(command: &mut Command) {
    command.process_group(0);
}

/// For a process that goes on when we and our terminal are gone.
pub fn set_to_outlive_us(command: &mut Command) {
    set_apart(command);
}

/// A child that was set apart, with all that it starts.
pub struct Descendants(Pid);

impl Descendants {
    pub fn of(child: &Child) -> Self {
        Self(Pid::from_child(child))
    }

    /// It fails only when they are gone already.
    pub fn kill(&self) {
        let _ = rustix::process::kill_process_group(self.0, Signal::KILL);
    }
}

pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Ctrl-C and its like then set `is_requested`, and end this process only while `ends_us` is set.
pub fn catch_interrupts(ends_us: &Arc<AtomicBool>, is_requested: &Arc<AtomicBool>) {
    // Without a handler the signal ends us as it always did.
    for signal in [SIGINT, SIGTERM] {
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(ends_us));
        let _ = signal_hook::flag::register(signal, Arc::clone(is_requested));
    }
}
