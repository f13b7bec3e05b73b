//! Links, modes, times and paths, where Unix and Windows differ.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// With the system's own separators, as the program prints it.
pub fn native(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// With forward slashes, which `sh` does not take for escapes.
pub fn for_sh(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Of a file or a folder.
pub fn set_modified(path: impl AsRef<Path>, time: SystemTime) {
    open_for_its_times(path.as_ref()).set_modified(time).unwrap();
}

/// If it is there. Git's objects are read-only, which can keep Windows from removing them.
#[expect(clippy::disallowed_methods, reason = "the one place that removes a folder")]
pub fn remove_folder(folder: impl AsRef<Path>) {
    if folder.as_ref().exists() {
        let files = walkdir::WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files.filter(|_| cfg!(windows)).for_each(|file| set_mode(file.path(), 0o600));
        fs::remove_dir_all(folder).unwrap();
    }
}

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

#[cfg(unix)]
mod unix {
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, link).unwrap();
    }

    pub fn mode(path: impl AsRef<Path>) -> Option<u32> {
        Some(path.as_ref().symlink_metadata().unwrap().permissions().mode() & 0o777)
    }

    pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
        fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    }

    /// A name as git prints it.
    pub fn path_of_bytes(bytes: &[u8]) -> PathBuf {
        OsString::from_vec(bytes.to_vec()).into()
    }

    pub(super) fn open_for_its_times(path: &Path) -> File {
        File::open(path).unwrap()
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};

    use super::*;

    /// It takes an administrator, or Developer Mode.
    #[track_caller]
    pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) {
        let (target, link) = (native(target), link.as_ref());
        let is_folder = link.parent().unwrap().join(&target).is_dir();
        let made = if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) };
        // Wine reports success, and makes nothing.
        assert!(link.is_symlink(), "cannot make a symbolic link: {made:?}");
    }

    pub fn mode(_: impl AsRef<Path>) -> Option<u32> {
        None
    }

    /// Only the owner's right to write a file has a counterpart.
    pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
        let found = path.as_ref().metadata().unwrap();
        let mut permissions = found.permissions();
        permissions.set_readonly(found.is_file() && mode & 0o200 == 0);
        fs::set_permissions(path, permissions).unwrap();
    }

    /// A name as git prints it.
    pub fn path_of_bytes(bytes: &[u8]) -> PathBuf {
        OsString::from(str::from_utf8(bytes).unwrap()).into()
    }

    pub(super) fn open_for_its_times(path: &Path) -> File {
        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
        File::options().access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).unwrap()
    }
}

/// Holds where files have modes.
#[track_caller]
pub fn assert_mode(path: impl AsRef<Path>, wanted: u32) {
    assert_eq!(mode(&path).unwrap_or(wanted), wanted, "{}", path.as_ref().display());
}
