//! Opening files that someone else wrote: they may be compressed, huge, or not files at all.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;

use crate::base::encoding;
use crate::base::host::system;

const MAX_SETTINGS_BYTES: u64 = 4 << 20;
const MAX_UTF16_BYTES: u64 = 256 << 20;
/// A few kilobytes can decompress to terabytes. The values of a database share this limit.
pub const MAX_DECOMPRESSED_BYTES: u64 = 4 << 30;
pub const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Opens a regular file. A pipe or a device, which could block or never end, is an error.
pub fn open_regular(path: &Path) -> io::Result<File> {
    require_regular(&path.metadata()?)?;
    // The path may have become a pipe since the check.
    let file = system::opening_without_wait().read(true).open(path)?;
    require_regular(&file.metadata()?)?;
    Ok(file)
}

fn require_regular(metadata: &std::fs::Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// The content of a regular file: decompressed if it begins like zstd, whatever its name, and as UTF-8 if it is UTF-16.
pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = open_regular(path)?;
    Ok(decoded(&file)?.unwrap_or_else(|| Box::new(file)))
}

/// `None` for a file that is read as it is.
fn decoded(mut file: &File) -> io::Result<Option<Box<dyn Read>>> {
    let mut start = Vec::with_capacity(ZSTD_MAGIC.len());
    file.take(ZSTD_MAGIC.len() as u64).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(match start.as_slice() {
        start if start == ZSTD_MAGIC => {
            Some(Box::new(LimitedReader(zstd::Decoder::new(file.try_clone()?)?.take(MAX_DECOMPRESSED_BYTES))))
        }
        start if encoding::has_utf16_bom(start) => {
            let mut bytes = Vec::new();
            LimitedReader(file.take(MAX_UTF16_BYTES)).read_to_end(&mut bytes)?;
            Some(Box::new(io::Cursor::new(encoding::decode(&bytes).into_owned())))
        }
        _ => None,
    })
}

/// A reader that fails at its limit, where [`io::Take`] would pass for the end.
struct LimitedReader<R>(io::Take<R>);

impl<R: Read> Read for LimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 { Err(io::ErrorKind::FileTooLarge.into()) } else { self.0.read(buffer) }
    }
}

/// All of a file of settings.
pub fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(path)?.take(MAX_SETTINGS_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_SETTINGS_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

/// The last `limit` bytes of the content, or all of it if there are fewer.
pub fn tail(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut file = open_regular(path)?;
    let mut content = match decoded(&file)? {
        Some(content) => content,
        None => {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit as u64)))?;
            Box::new(file)
        }
    };
    let mut bytes = Vec::with_capacity(limit);
    while content.by_ref().take(limit as u64).read_to_end(&mut bytes)? > 0 {
        bytes.drain(..bytes.len().saturating_sub(limit));
    }
    Ok(bytes)
}

pub fn modified(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
