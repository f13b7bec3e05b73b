//! Windows. `unix.rs` says what each function is for.

#[path = "windows/calls.rs"]
mod calls;
#[path = "windows/security.rs"]
mod security;

use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::OwnedHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use tempfile::{Builder, TempDir};
use windows_sys::Win32::Foundation::{ERROR_SHARING_VIOLATION, STATUS_CONTROL_C_EXIT};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FILE_SHARE_DELETE, FILE_SHARE_READ,
    FILE_WRITE_DATA,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use super::{FileDetails, FileHolder, Inode, Owner, SecurityDescriptor};

/// Windows counts in tenths of a microsecond from 1601.
const UNIX_EPOCH_IN_TICKS: i128 = 116_444_736_000_000_000;
const ALL_BUT_WRITING: u32 = FILE_SHARE_READ | FILE_SHARE_DELETE;

/// Git writes names in UTF-8 here.
pub fn os_string(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Windows has no numeric ids: see [`security_descriptor`].
pub fn ourselves() -> Option<Owner> {
    None
}

pub fn owner(_: &Metadata) -> Option<Owner> {
    None
}

pub fn is_another_users(path: &Path) -> bool {
    // What an elevated program makes belongs to the administrators.
    let is_ours = |owner: &str| owner == "O:BA" || owner.strip_prefix("O:") == security::ourselves();
    security::owner_of(path).is_ok_and(|owner| owner.starts_with("O:S-1-") && !is_ours(&owner))
}

pub fn security_descriptor(path: &Path) -> Option<SecurityDescriptor> {
    let text = security::owner_of(path).ok()? + &security::access_list_of(path).ok()?;
    Some(SecurityDescriptor { text, ourselves: security::ourselves()?.to_owned() })
}

/// Windows has no permission bits: see [`security_descriptor`].
pub fn permissions(_: &Metadata) -> Option<u32> {
    None
}

/// A mode that gives others nothing makes it private. Any other has it inherit from its folder, as a new file does.
pub fn set_mode(path: &Path, bits: u32) -> io::Result<()> {
    let list = match security::ourselves() {
        _ if bits & 0o077 != 0 => "D:".to_owned(),
        // The system and the administrators stand for root.
        Some(us) => format!("D:P(A;OICI;FA;;;{us})(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"),
        None => return Err(io::Error::other("the system does not say which user this is")),
    };
    match security::set_access_list(path, &list) {
        // FAT has no access lists, and a share may keep them to itself.
        Err(error) if error.kind() != ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// The access list says who may read, whoever owns the file.
pub fn copy_owner(_: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

pub fn copy_permissions(from: &Path, to: &Path) -> io::Result<()> {
    // Where a list cannot be set, the draft's own was not either.
    let _ = security::access_list_of(from).and_then(|list| security::set_access_list(to, &list));
    Ok(())
}

pub fn details(path: &Path, metadata: &Metadata) -> FileDetails {
    let link = if metadata.is_symlink() { FILE_FLAG_OPEN_REPARSE_POINT } else { 0 };
    open_to_ask(path, link).map(|file| details_of_open(&file, metadata)).unwrap_or_default()
}

pub fn details_of_open(file: &File, _: &Metadata) -> FileDetails {
    let information = winapi_util::file::information(file).ok();
    let short_id = information.as_ref().map(|it| (it.volume_serial_number(), it.file_index().into()));
    // Some network drives give every file one of these.
    let is_real = |&(_, number): &(u64, u128)| ![0, u64::MAX.into(), u128::MAX].contains(&number);
    let time = |ticks: i64| Timestamp::from_nanosecond((i128::from(ticks) - UNIX_EPOCH_IN_TICKS) * 100).ok();
    FileDetails {
        inode: calls::long_id(file).or(short_id).filter(is_real).map(|(device, number)| Inode { device, number }),
        hard_links: information.map(|it| it.number_of_links()),
        changed: calls::change_time(file).filter(|&ticks| ticks > 0).and_then(time),
    }
}

/// A handle that keeps nobody out, and that nobody's sharing mode refuses.
fn open_to_ask(path: &Path, flags: u32) -> io::Result<File> {
    File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags).open(path)
}

pub fn create_new(path: &Path, bits: u32) -> io::Result<File> {
    let file = File::create_new(path)?;
    if bits & 0o077 == 0 {
        set_mode(path, bits)?;
    }
    Ok(file)
}

pub fn create_private_folders(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir_all(folder)?;
        set_mode(folder, 0o700)?;
    }
    Ok(())
}

pub fn create_temporary_folder(builder: &mut Builder, parent: &Path) -> io::Result<TempDir> {
    let folder = builder.tempdir_in(parent)?;
    set_mode(folder.path(), 0o700).map(|()| folder)
}

/// Git makes its objects read-only, and some file systems will not delete those.
#[expect(clippy::disallowed_methods, reason = "the one place that removes a folder")]
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        let entries = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let mut permissions = file.path().symlink_metadata()?.permissions();
            #[allow(clippy::permissions_set_readonly_false, reason = "here that opens it to nobody")]
            permissions.set_readonly(false);
            fs::set_permissions(file.path(), permissions)?;
        }
        fs::remove_dir_all(folder)
    })
}

/// A pipe has no name among the files here.
pub fn opening_without_wait() -> OpenOptions {
    File::options()
}

/// A link or a junction is then opened itself, and is no regular file.
pub fn opening_without_wait_or_link() -> OpenOptions {
    File::options().custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).clone()
}

/// No file is without a name here.
pub fn create_whole(_: &Path, _: impl Fn(&File) -> io::Result<()>) -> io::Result<bool> {
    Ok(false)
}

pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    patiently(|| fs::rename(from, to))
}

/// Tries for about a second while another program, such as a reader or a virus scanner, has the file open.
fn patiently<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    for doublings in 0..10 {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::PermissionDenied || is_in_use(&error) => {}
            outcome => return outcome,
        }
        std::thread::sleep(Duration::from_millis(1 << doublings));
    }
    attempt()
}

fn is_in_use(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed())
}

/// A lock would keep out our own reads, and a folder takes none. So a handle that may write is the mark.
pub fn mark_folder_in_use(folder: &Path) -> io::Result<File> {
    let opened = opening_to_mark().open(folder);
    opened.map_err(|error| if is_in_use(&error) { ErrorKind::ResourceBusy.into() } else { error })
}

/// It is open for writing, which is the mark.
pub fn mark_file_in_use(_: &File) {}

pub fn claim_unused(path: &Path) -> Option<File> {
    opening_to_mark().share_mode(ALL_BUT_WRITING).open(path).ok()
}

fn opening_to_mark() -> OpenOptions {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    File::options().access_mode(FILE_WRITE_DATA).custom_flags(flags).clone()
}

/// Only one that may write counts, since virus scanners and indexers read every file.
pub fn holder(path: &Path) -> Option<FileHolder> {
    File::options().read(true).share_mode(ALL_BUT_WRITING).open(path).err().filter(is_in_use)?;
    let users = open_to_ask(path, 0).map(|file| calls::processes_using(&file)).unwrap_or_default();
    let pid = users.iter().copied().find(|&pid| pid != std::process::id());
    (pid.is_some() || users.is_empty()).then_some(FileHolder { pid })
}

/// As git does by default here, where links take a privilege: a file that holds the target.
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    io::Write::write_all(&mut File::create_new(path)?, target.as_os_str().as_encoded_bytes())
}

/// An alternate data stream.
pub fn attribute(path: &Path, name: &str) -> Option<Vec<u8>> {
    fs::read(format!("{}:{name}", path.display())).ok()
}

pub fn free_space(path: &Path) -> Option<u64> {
    fs4::available_space(path.ancestors().find(|it| it.is_dir())?).ok()
}

/// Windows has no such limit.
pub fn file_size_limit() -> Option<u64> {
    None
}

pub fn set_apart(command: &mut Command) {
    calls::keep_standard_streams_to_ourselves();
    // A batch file such as npm.cmd would otherwise run the project's own `node`.
    command.creation_flags(CREATE_NEW_PROCESS_GROUP).env("NoDefaultCurrentDirectoryInExePath", "1");
}

/// It gets a console of its own, since closing ours would end it.
pub fn set_to_outlive_us(command: &mut Command) {
    set_apart(command);
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// A job object.
pub struct Descendants(Option<OwnedHandle>);

impl Descendants {
    pub fn of(child: &Child) -> Self {
        Self(calls::job_of(child))
    }

    pub fn kill(&self) {
        self.0.iter().for_each(calls::end_job);
    }
}

/// A process always ends with a code here.
pub fn fatal_signal(_: ExitStatus) -> Option<i32> {
    None
}

pub fn catch_interrupts(ends_us: &Arc<AtomicBool>, is_requested: &Arc<AtomicBool>) {
    let (ends_us, is_requested) = (Arc::clone(ends_us), Arc::clone(is_requested));
    // Without a handler Ctrl-C ends us as it always did.
    let _ = ctrlc::set_handler(move || {
        if ends_us.load(Ordering::SeqCst) {
            std::process::exit(STATUS_CONTROL_C_EXIT);
        }
        is_requested.store(true, Ordering::SeqCst);
    });
}
