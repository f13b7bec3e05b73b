//! One version of a file, wherever it was found.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use crate::base::disk;
use crate::base::host::{set_mode, system};
use crate::formats::file::open_regular;
use crate::git::mode;
use crate::rescue::restore::files;

/// For a file whose permissions nothing kept. It may be one like `.env`.
const PRIVATE: u32 = 0o600;

#[derive(Clone)]
pub enum FileVersion {
    Absent,
    /// The same as this file or link.
    Like(PathBuf),
    Bytes {
        content: Vec<u8>,
        permissions: Option<u32>,
    },
}

impl FileVersion {
    /// `None` for a link too.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::Absent => None,
            Self::Like(place) if place.is_symlink() => None,
            Self::Like(place) => disk::read(place).ok()?,
            Self::Bytes { content, .. } => Some(content.clone()),
        }
    }

    pub fn text(&self) -> Option<String> {
        String::from_utf8(self.bytes()?).ok()
    }

    pub fn permissions(&self) -> Option<u32> {
        match self {
            Self::Absent => None,
            Self::Like(place) => system::permissions(&place.symlink_metadata().ok().filter(|it| it.is_file())?),
            Self::Bytes { permissions, .. } => *permissions,
        }
    }

    /// Whether git would see no difference.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) => true,
            (Self::Absent, _) | (_, Self::Absent) => false,
            (Self::Like(a), Self::Like(b)) => a == b || are_alike(a, b).unwrap_or(false),
            _ => self.bytes().is_some_and(|bytes| Some(bytes) == other.bytes()),
        }
    }

    /// Puts it at `path` under `root`, by way of no link.
    pub fn place(&self, root: &Path, path: &Path) -> io::Result<()> {
        let create = || -> io::Result<(File, PathBuf)> {
            let place = files::clear(root, path)?;
            Ok((system::create_new(&place, PRIVATE)?, place))
        };
        let place = match self {
            Self::Absent => {
                files::remove(root, path);
                return Ok(());
            }
            Self::Like(link) if link.is_symlink() => {
                return system::link(&link.read_link()?, &files::clear(root, path)?);
            }
            Self::Like(source) => {
                let (mut file, place) = create()?;
                io::copy(&mut open_regular(source)?, &mut file).map(|_| place)?
            }
            Self::Bytes { content, .. } => {
                let (mut file, place) = create()?;
                file.write_all(content).map(|()| place)?
            }
        };
        match (self, self.permissions()) {
            (Self::Like(source), None) => system::copy_permissions(source, &place),
            (_, bits) => set_mode(&place, bits.unwrap_or(PRIVATE) & 0o777),
        }
    }
}

fn are_alike(a: &Path, b: &Path) -> io::Result<bool> {
    let (first, second) = (a.symlink_metadata()?, b.symlink_metadata()?);
    if first.is_symlink() || second.is_symlink() {
        return Ok(fs::read_link(a)? == fs::read_link(b)?);
    }
    if first.len() != second.len() || mode::is_program(&first) != mode::is_program(&second) {
        return Ok(false);
    }
    let (mut a, mut b) = (BufReader::new(open_regular(a)?), BufReader::new(open_regular(b)?));
    loop {
        let (left, right) = (a.fill_buf()?, b.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        a.consume(length);
        b.consume(length);
    }
}
