//! Reads and sets owners and access lists, as text in the notation SDDL.
#![expect(unsafe_code, reason = "calls into Windows")]

use std::ffi::{OsStr, c_void};
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::LazyLock;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSecurityDescriptorToStringSecurityDescriptorW, ConvertStringSecurityDescriptorToSecurityDescriptorW,
    GetSecurityInfo, SDDL_REVISION_1, SE_FILE_OBJECT, SetSecurityInfo,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorDacl, GetTokenInformation, OWNER_SECURITY_INFORMATION,
    PROTECTED_DACL_SECURITY_INFORMATION, SECURITY_DESCRIPTOR, SetKernelObjectSecurity, TOKEN_QUERY, TOKEN_USER,
    TokenUser, UNPROTECTED_DACL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, READ_CONTROL, WRITE_DAC,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Memory that Windows has allocated for us.
struct Allocation(*mut c_void);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it is null or came from `LocalAlloc`, and nothing points into it any more.
        unsafe { LocalFree(self.0) };
    }
}

/// The account that we act as, spelled as it is in an access list.
pub fn ourselves() -> Option<&'static str> {
    static ACCOUNT: LazyLock<io::Result<String>> = LazyLock::new(own_account);
    ACCOUNT.as_ref().ok()?.strip_prefix("O:")
}

fn own_account() -> io::Result<String> {
    // Room for the structure and the longest id, which follows it.
    let (mut token, mut user, mut length) = (null_mut(), [0_usize; 32], 0);
    // SAFETY: the token is new and ours. `user` is aligned and large enough, and outlives the descriptor that points into it.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let (token, size) = (OwnedHandle::from_raw_handle(token), size_of_val(&user) as u32);
        succeeded(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            user.as_mut_ptr().cast(),
            size,
            &raw mut length,
        ))?;
        let id = (*user.as_ptr().cast::<TOKEN_USER>()).User.Sid;
        let mut descriptor = SECURITY_DESCRIPTOR { Revision: 1, Owner: id, ..SECURITY_DESCRIPTOR::default() };
        as_text((&raw mut descriptor).cast(), OWNER_SECURITY_INFORMATION)
    }
}

/// `O:` and an account.
pub fn owner_of(path: &Path) -> io::Result<String> {
    read(path, OWNER_SECURITY_INFORMATION)
}

/// `D:`, flags and entries.
pub fn access_list_of(path: &Path) -> io::Result<String> {
    read(path, DACL_SECURITY_INFORMATION)
}

fn read(path: &Path, part: u32) -> io::Result<String> {
    let (file, mut descriptor) = (open(path, 0)?, Allocation(null_mut()));
    let (no_id, no_list) = (null_mut(), null_mut());
    // SAFETY: the handle is open, and the descriptor is read only once it has been filled.
    unsafe {
        let handle = file.as_raw_handle();
        no_error(GetSecurityInfo(handle, SE_FILE_OBJECT, part, no_id, no_id, no_list, no_list, &raw mut descriptor.0))?;
        as_text(descriptor.0, part)
    }
}

/// Unless `list` has the flag `P`, the folder's entries are inherited too.
pub fn set_access_list(path: &Path, list: &str) -> io::Result<()> {
    let text: Vec<_> = OsStr::new(list).encode_wide().chain([0]).collect();
    let (file, mut descriptor) = (open(path, WRITE_DAC)?, Allocation(null_mut()));
    let (mut is_present, mut entries, mut is_default) = (0, null_mut(), 0);
    // SAFETY: `text` ends in a zero, the handle is open, and `entries` points into `descriptor`, which outlives it.
    unsafe {
        let parse = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        succeeded(parse(text.as_ptr(), SDDL_REVISION_1, &raw mut descriptor.0, null_mut()))?;
        succeeded(GetSecurityDescriptorDacl(descriptor.0, &raw mut is_present, &raw mut entries, &raw mut is_default))?;
        // To set no list would be to let everyone in.
        if is_present == 0 || entries.is_null() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let (handle, part) = (file.as_raw_handle(), DACL_SECURITY_INFORMATION);
        if list.starts_with("D:P") {
            // It is complete, so it is stored as it is. Wine would add the folder's entries in the other call.
            return succeeded(SetKernelObjectSecurity(
                handle,
                part | PROTECTED_DACL_SECURITY_INFORMATION,
                descriptor.0,
            ));
        }
        let parts = part | UNPROTECTED_DACL_SECURITY_INFORMATION;
        no_error(SetSecurityInfo(handle, SE_FILE_OBJECT, parts, null_mut(), null_mut(), entries, null_mut()))
    }
}

/// The entry itself, and not what it links to.
fn open(path: &Path, more_access: u32) -> io::Result<File> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    File::options().access_mode(READ_CONTROL | FILE_READ_ATTRIBUTES | more_access).custom_flags(flags).open(path)
}

/// # Safety
///
/// `descriptor` points to a security descriptor.
unsafe fn as_text(descriptor: *mut c_void, part: u32) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: on success `text` is an allocation of ours that ends in a zero.
    unsafe {
        let print = ConvertSecurityDescriptorToStringSecurityDescriptorW;
        succeeded(print(descriptor, SDDL_REVISION_1, part, &raw mut text, null_mut()))?;
        let _allocation = Allocation(text.cast());
        let units: Vec<_> = (0..).map(|index| *text.add(index)).take_while(|&unit| unit != 0).collect();
        Ok(String::from_utf16_lossy(&units))
    }
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn no_error(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}
