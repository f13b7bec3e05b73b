//! Paths as transcripts hold them, which may come from another machine and another system.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::base::path::normalize;
use crate::formats::Json;

/// The path that a field holds.
pub fn in_field(field: Json) -> Option<PathBuf> {
    Some(resolve(&field.text()?, None))
}

/// Makes a recorded path absolute if `base` allows, without asking the disk.
///
/// A Windows path gets forward slashes, so that it comes apart into components on every system.
pub fn resolve(recorded: &str, base: Option<&Path>) -> PathBuf {
    let decoded = recorded.strip_prefix("file://").map(from_url);
    let recorded = decoded.as_deref().unwrap_or(recorded);
    let recorded = recorded.strip_prefix(r"\\?\").unwrap_or(recorded);
    if is_from_windows(recorded) {
        let mut path = recorded.replace('\\', "/");
        if let Some(drive) = path.get_mut(..1) {
            drive.make_ascii_uppercase();
        }
        return normalize(path.as_ref());
    }
    match base {
        Some(base) if base.to_str().is_some_and(is_from_windows) => normalize(&base.join(recorded.replace('\\', "/"))),
        Some(base) => normalize(&base.join(recorded)),
        None => normalize(recorded.as_ref()),
    }
}

fn is_from_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':'] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'\\' | b'/', ..])
        || path.starts_with(r"\\")
}

fn from_url(encoded: &str) -> String {
    let path = percent_decode_str(encoded).decode_utf8_lossy();
    path.strip_prefix('/').filter(|path| is_from_windows(path)).unwrap_or(&path).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_of_every_system_resolve_to_components() {
        for (recorded, base, expected) in [
            ("src/../a.py", "/shop", "/shop/a.py"),
            ("/etc/hosts", "/shop", "/etc/hosts"),
            (r"odd\name", "/shop", r"/shop/odd\name"),
            ("file:///my%20shop/%C3%A9%", "/", "/my shop/é%"),
            ("file:///c:/shop", "/", "C:/shop"),
            (r"\\?\c:\shop\a.py", "C:/shop", "C:/shop/a.py"),
            (r".\src\a.py", "C:/shop", "C:/shop/src/a.py"),
        ] {
            assert_eq!(resolve(recorded, Some(base.as_ref())), Path::new(expected), "{recorded}");
        }
    }
}
