//! The rules of Windows for paths and names. They work on text, so they give the same answers on every system.

use std::borrow::Cow;

/// The prefix that tells Windows to take a path as it stands. Git refuses such a path, or takes it for a host.
pub(super) const VERBATIM: &str = r"\\?\";
const DEVICES: &[&str] = &["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"];
/// Where Git Bash, Cygwin and WSL put the drives.
const MOUNTS: &[&str] = &["/", "/cygdrive/", "/mnt/"];

/// Whether it begins at a drive or a network share.
pub fn is_absolute(path: &str) -> bool {
    drive(path).is_some() || path.starts_with(r"\\")
}

/// Whether a file can have this name. Any other names a device, a stream or another file, or is refused.
pub fn is_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    let is_port = port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number));
    let is_forbidden = |c: char| c < ' ' || r#"<>:"/\|?*"#.contains(c);
    !(is_port || DEVICES.contains(&stem.as_str()) || name.contains(is_forbidden) || name.ends_with(['.', ' ']))
}

/// The letter of `C:` or `C:\shop`, in upper case, and what follows the colon.
pub(super) fn drive(path: &str) -> Option<(char, &str)> {
    match path.as_bytes() {
        [letter, b':'] | [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic() => {
            Some((letter.to_ascii_uppercase().into(), &path[2..]))
        }
        _ => None,
    }
}

/// Like [`drive`], for `/c/shop`, `/cygdrive/c/shop` and `/mnt/c/shop`. On Linux those are ordinary folders.
pub(super) fn mounted_drive(path: &str) -> Option<(char, &str)> {
    MOUNTS.iter().filter_map(|mount| path.strip_prefix(mount)).find_map(|rest| match rest.as_bytes() {
        [letter] | [letter, b'/', ..] if letter.is_ascii_alphabetic() => {
            Some((letter.to_ascii_uppercase().into(), &rest[1..]))
        }
        _ => None,
    })
}

/// `C:\shop` for `\\?\C:\shop`, and `\\server\share` for `\\?\UNC\server\share`.
pub(super) fn without_prefix(path: &str) -> Cow<'_, str> {
    let Some(rest) = path.strip_prefix(VERBATIM).or_else(|| path.strip_prefix("//?/")) else { return path.into() };
    match rest.strip_prefix("UNC").filter(|share| share.starts_with(['\\', '/'])) {
        Some(share) => format!(r"\{}", share.replace('/', r"\")).into(),
        None if drive(rest).is_some() => rest.into(),
        None => path.into(),
    }
}

/// Whether the path would name something else [`without_prefix`].
pub(super) fn needs_prefix(path: &str) -> bool {
    !path.trim_start_matches(VERBATIM).split('\\').skip(1).all(is_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_goes_unless_a_name_needs_it() {
        for (path, plain) in [
            (r"\\?\C:\shop", r"C:\shop"),
            (r"\\?\C:\", r"C:\"),
            (r"\\?\UNC\nas\team\shop", r"\\nas\team\shop"),
            (r"\\?\Volume{1}\shop", r"\\?\Volume{1}\shop"),
        ] {
            assert!(!needs_prefix(path), "{path}");
            assert_eq!(without_prefix(path), plain);
        }
        assert!(needs_prefix(r"\\?\C:\shop\nul") && needs_prefix(r"\\?\C:\shop.\a"));
    }

    #[test]
    fn devices_streams_and_separators_are_no_names() {
        for name in ["nul", "Aux.c", "con .txt", "COM1", "lpt².log", "a:b", r"..\a", "C:", "a.", "a ", "a?", "a\n"] {
            assert!(!is_name(name), "{name}");
        }
        for name in ["null", "auxiliary.c", "com10", "com", ".env", "a b", "é", "[id].tsx"] {
            assert!(is_name(name), "{name}");
        }
    }
}
