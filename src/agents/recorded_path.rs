//! Paths as transcripts hold them, which may come from another machine and another system.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::base::path;
use crate::formats::Json;

/// The path that a field holds.
pub fn in_field(field: Json) -> Option<PathBuf> {
    Some(resolve(&field.text()?, None))
}

/// As [`path::resolve`], for what may also be a `file://` URL.
pub fn resolve(recorded: &str, base: Option<&Path>) -> PathBuf {
    let decoded = recorded.strip_prefix("file://").map(|url| percent_decode_str(url).decode_utf8_lossy());
    path::resolve(base, decoded.as_deref().unwrap_or(recorded))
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
