//! Paths as text, without asking the disk.

use std::path::{Component, Path, PathBuf};

/// The path without `.`, and with each `..` folded into the name before it. Links are not followed.
///
/// A `..` at the start of a relative path stays. The root is its own parent.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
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
            assert_eq!(normalize(path.as_ref()).as_path(), Path::new(normal), "{path}");
        }
    }
}
