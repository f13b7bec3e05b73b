//! The calls about files and processes that the standard library lacks.
#![expect(unsafe_code, reason = "calls into Windows")]

use std::fs::File;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::Child;
use std::ptr::null;

use windows_sys::Wdk::Storage::FileSystem::{FileProcessIdsUsingFileInformation, NtQueryInformationFile};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_ID_INFO, FILE_INFO_BY_HANDLE_CLASS, FileBasicInfo, FileIdInfo, GetFileInformationByHandleEx,
};
use windows_sys::Win32::System::Console::{GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;
use windows_sys::Win32::System::JobObjects::{AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject};

/// The volume's number and the file's. The short number that every file system has is not unique on ReFS.
pub fn long_id(file: &File) -> Option<(u64, u128)> {
    let id: FILE_ID_INFO = information(file, FileIdInfo)?;
    Some((id.VolumeSerialNumber, u128::from_le_bytes(id.FileId.Identifier)))
}

pub fn change_time(file: &File) -> Option<i64> {
    information::<FILE_BASIC_INFO>(file, FileBasicInfo).map(|it| it.ChangeTime)
}

/// `T` is the structure of `class`, and holds only numbers.
fn information<T: Default>(file: &File, class: FILE_INFO_BY_HANDLE_CLASS) -> Option<T> {
    let (mut answer, size) = (T::default(), size_of::<T>().try_into().ok()?);
    // SAFETY: the handle is open, and no more than `size` bytes are written.
    let is_known = unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), class, (&raw mut answer).cast(), size) };
    (is_known != 0).then_some(answer)
}

/// Empty if the system does not say.
pub fn processes_using(file: &File) -> Vec<u32> {
    // A count, then the ids.
    let (mut words, mut status) = ([0_usize; 256], IO_STATUS_BLOCK::default());
    let (size, class) = (size_of_val(&words) as u32, FileProcessIdsUsingFileInformation);
    // SAFETY: the handle is open and synchronous, and no more than `size` bytes are written.
    let outcome = unsafe {
        NtQueryInformationFile(file.as_raw_handle(), &raw mut status, words.as_mut_ptr().cast(), size, class)
    };
    let count = if outcome == 0 { words[0] as u32 } else { 0 };
    words[1..].iter().take(count as usize).filter_map(|&id| id.try_into().ok()).collect()
}

/// A new job with `child` in it. What that starts from now on is in it too.
pub fn job_of(child: &Child) -> Option<OwnedHandle> {
    // SAFETY: both arguments may be null.
    let job = Some(unsafe { CreateJobObjectW(null(), null()) }).filter(|job| !job.is_null())?;
    // SAFETY: the handle is new, and nothing else owns it.
    let job = unsafe { OwnedHandle::from_raw_handle(job) };
    // SAFETY: both handles are open.
    (unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) } != 0).then_some(job)
}

pub fn end_job(job: &OwnedHandle) {
    // SAFETY: the handle is open.
    unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
}

/// A child gets a copy of each whatever its own streams are, and whoever reads ours would wait for it to end.
pub fn keep_standard_streams_to_ourselves() {
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: it only changes a flag, and fails on a stream that is missing.
        unsafe { SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
    }
}
