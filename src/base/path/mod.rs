//! Paths. This file is for those of this machine, and `spelling` for those that a transcript holds.

mod spelling;
pub mod windows;

use std::borrow::Cow;
use std::io;
use std::path::{Component, Path, PathBuf};

pub use self::spelling::{as_clients_hash_it, ignores_case, inside, is_local, resolve, respelled};
use crate::base::host::system::IS_WINDOWS;

/// What `Path` lacks, or does otherwise than git on Windows.
pub trait PathExt {
    /// The absolute path with links resolved, in a form that git takes and that equals git's own.
    fn real(&self) -> io::Result<PathBuf>;

    /// As the disk spells it, with the links above it resolved. It may itself be a link, or be gone.
    fn real_place(&self) -> PathBuf;

    /// With `/` between its parts, as git, globs, JSON and stored files have it. Only on Windows is `\` a separator.
    fn slashed(&self) -> Cow<'_, Path>;

    /// Whether it begins at a root or a drive, on whatever system it was written.
    fn is_rooted(&self) -> bool;
}

impl PathExt for Path {
    // `dunce` keeps the prefix on network shares and on long paths, which then lie in no repository.
    #[expect(clippy::disallowed_methods, reason = "the one place that resolves links")]
    fn real(&self) -> io::Result<PathBuf> {
        let real = self.canonicalize()?;
        let plain = real.to_str().filter(|text| IS_WINDOWS && !windows::needs_prefix(text));
        Ok(plain.map(|text| windows::without_prefix(text).as_ref().into()).unwrap_or(real))
    }

    fn real_place(&self) -> PathBuf {
        let in_real_folder = || Some(self.parent()?.real().ok()?.join(self.file_name()?));
        let real = if self.is_symlink() { None } else { self.real().ok() };
        real.or_else(in_real_folder).unwrap_or_else(|| self.to_owned())
    }

    fn slashed(&self) -> Cow<'_, Path> {
        match self.to_str().filter(|text| IS_WINDOWS && text.contains('\\') && !text.starts_with(windows::VERBATIM)) {
            Some(text) => Cow::Owned(text.replace('\\', "/").into()),
            None => Cow::Borrowed(self),
        }
    }

    fn is_rooted(&self) -> bool {
        self.has_root() || windows::is_absolute(&self.to_string_lossy())
    }
}

/// The path without `.`, and with each `..` folded into the name before it. Links are not followed.
///
/// A `..` at the start of a relative path stays. The root is its own parent. Parts are joined by `/` on every system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    if IS_WINDOWS { normal.slashed().into_owned() } else { normal }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_are_folded_as_far_as_the_path_shows() {
        for (path, normal) in [
            ("/a/./b/../c/", "/a/c"),
            ("/a/../../b", "/b"),
            ("a/../../../b", "../../b"),
            ("./a/..", ""),
            ("..a/b..", "..a/b.."),
        ] {
            assert_eq!(normalize(path.as_ref()).as_os_str(), normal, "{path}");
        }
    }

    #[test]
    fn a_deep_file_lies_in_its_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let deep = (0..30).fold(scratch.path().to_owned(), |path, _| path.join("node_modules"));
        std::fs::create_dir_all(&deep).unwrap();
        let top = scratch.path().real().unwrap();
        assert!(deep.real().unwrap().starts_with(&top));
        assert!(!top.to_string_lossy().contains('?'));
    }
}
