//! The many spellings of one path in a transcript, which may come from another system.
//!
//! The paths themselves show which system's rules hold. Two paths that could both be Linux's are compared as they stand.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::{PathExt, normalize, windows};

/// The folders that a Mac keeps in `/private`, and links to from the root.
const PRIVATE: &[&str] = &["/tmp", "/var", "/etc"];
const MAC_FOLDERS: &[&str] = &["/Users", "/private/tmp", "/private/var", "/private/etc", "/var/folders"];
/// The shares through which Windows sees the files of WSL, where case counts.
const WSL_SHARES: &[&str] = &["//wsl$", "//wsl.localhost"];

/// The system whose rules a path is read by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PathStyle {
    Linux,
    Mac,
    Windows,
}

impl PathStyle {
    fn of(path: &str) -> Self {
        if windows::is_absolute(path) || is_share(path) {
            Self::Windows
        } else if MAC_FOLDERS.iter().any(|folder| begins_at(path, folder)) {
            Self::Mac
        } else {
            Self::Linux
        }
    }

    /// The drive, or `/` for the root or a share, and the rest. All spellings of a path give the same, but for case.
    fn split(self, path: &str) -> Option<(char, &str)> {
        let usual = match self {
            Self::Linux => None,
            Self::Mac => {
                let linked = path.strip_prefix("/private").filter(|rest| PRIVATE.iter().any(|it| begins_at(rest, it)));
                linked.map(|rest| ('/', rest))
            }
            Self::Windows => windows::drive(path).or_else(|| windows::mounted_drive(path)),
        };
        usual.or_else(|| path.starts_with('/').then_some(('/', path)))
    }
}

/// Where `written` leads for a program that stands in `base`, without `.` and `..`. Links are not followed.
///
/// A Windows path gets `/` between its parts, so that it comes apart on every system. The folders that it shares with
/// `base` are spelled as there, so that the two can be compared as they stand.
pub fn resolve(base: Option<&Path>, written: &str) -> PathBuf {
    let written = windows::without_prefix(written);
    // Editors give the path of a URL: `/c:/shop`.
    let written = written.strip_prefix('/').filter(|rest| windows::drive(rest).is_some()).unwrap_or(&written);
    let on_windows = base.map(Path::slashed);
    let on_windows = on_windows.as_deref().and_then(Path::to_str).filter(|it| PathStyle::of(it) == PathStyle::Windows);
    let path = match (on_windows, base) {
        _ if windows::is_absolute(written) => from_windows(written),
        (Some(base), _) if !written.starts_with(['/', '\\']) => return from_windows(&format!("{base}/{written}")),
        // Git Bash has a root of its own, with `/tmp` in it. A backslash begins at the root of the drive.
        (Some(base), _) => match (windows::mounted_drive(written), windows::drive(base)) {
            (Some((letter, rest)), _) => from_windows(&format!("{letter}:{rest}")),
            (None, Some((letter, _))) if written.starts_with('\\') => from_windows(&format!("{letter}:{written}")),
            _ => from_windows(written),
        },
        (None, Some(base)) if !written.starts_with('/') => return normalize(&base.join(written)),
        (None, _) => normalize(Path::new(written)),
    };
    base.and_then(|base| respelled(&path, base)).unwrap_or(path)
}

/// `path` with the folders that it shares with `model` spelled as there. `None` if they already are.
///
/// Both are as [`resolve`] gives them.
pub fn respelled(path: &Path, model: &Path) -> Option<PathBuf> {
    if path.starts_with(model) {
        return None;
    }
    let (folder, rest) = model.ancestors().find_map(|folder| Some((folder, inside(path, folder)?)))?;
    if path.starts_with(folder) {
        return None;
    }
    let mut text = folder.slashed().to_str()?.to_owned();
    for name in rest {
        text.extend((!text.ends_with('/')).then_some('/'));
        text.push_str(name.to_str()?);
    }
    Some(text.into())
}

/// What follows `folder` in `path`, however each is spelled. Both are as [`resolve`] gives them.
pub fn inside<'p>(path: &'p Path, folder: &Path) -> Option<&'p Path> {
    if let Ok(rest) = path.strip_prefix(folder) {
        return Some(rest);
    }
    let folder = &*folder.slashed();
    let (text, folder_text) = (path.to_str()?, folder.to_str()?);
    let style = PathStyle::of(text).max(PathStyle::of(folder_text));
    let ((root, mut rest), (folder_root, names)) = (style.split(text)?, style.split(folder_text)?);
    if style == PathStyle::Linux || root != folder_root || root == '/' && is_share(text) != is_share(folder_text) {
        return None;
    }
    let folds = ignores_case(path) || ignores_case(folder);
    for wanted in names.split('/').filter(|name| !name.is_empty()) {
        rest = rest.trim_start_matches('/');
        let (name, after) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if name != wanted && !(folds && name.to_lowercase() == wanted.to_lowercase()) {
            return None;
        }
        rest = after;
    }
    let spelled = Path::new(&text[..text.len() - rest.len()]);
    (!are_two_here(spelled, folder)).then(|| Path::new(rest.trim_start_matches('/')))
}

/// Whether the path is from a disk on which names that differ only in case are one, as they usually are on Windows and
/// on a Mac.
pub fn ignores_case(path: &Path) -> bool {
    let text = path.to_string_lossy();
    PathStyle::of(&text) != PathStyle::Linux && !WSL_SHARES.iter().any(|share| begins_at(&text, share))
}

/// The spellings of a folder whose digest a client may file its sessions under.
pub fn as_clients_hash_it(folder: &Path) -> Vec<Vec<u8>> {
    let Some(text) = folder.to_str().filter(|text| PathStyle::of(text) == PathStyle::Windows) else {
        return vec![folder.as_os_str().as_encoded_bytes().to_vec()];
    };
    let native = text.replace('/', r"\");
    // VS Code gives the drive in lower case.
    let from_editor = native[..1].to_ascii_lowercase() + &native[1..];
    [text.replace('\\', "/"), native.to_lowercase(), from_editor, native].map(String::into_bytes).into()
}

/// Whether this machine's disk may be asked about it. To ask about a share is to connect to it, with the user's login.
pub fn is_local(path: &Path) -> bool {
    path.is_absolute() && !is_share(&path.to_string_lossy().replace('\\', "/"))
}

/// The disk overrules the spelling: Linux may have a `/Users`, and a Mac a disk that tells case apart.
fn are_two_here(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| is_local(path).then(|| path.real().ok())?;
    real(a).zip(real(b)).is_some_and(|(a, b)| a != b)
}

/// With `/` between its parts, its drive in upper case, and no way up beyond the drive or the share.
fn from_windows(path: &str) -> PathBuf {
    let path = path.replace('\\', "/");
    let (root, rest, fixed) = match windows::drive(&path) {
        Some((letter, rest)) => (Cow::Owned(format!("{letter}:/")), rest, 0),
        None if is_share(&path) => ("//".into(), &*path, 2),
        None => ("/".into(), &*path, 0),
    };
    let mut names = Vec::new();
    for name in rest.split('/') {
        match name {
            "" | "." => {}
            ".." => names.truncate(names.len().saturating_sub(1).max(fixed)),
            _ => names.push(name),
        }
    }
    format!("{root}{}", names.join("/")).into()
}

fn is_share(path: &str) -> bool {
    path.strip_prefix("//").is_some_and(|rest| !rest.starts_with('/') && rest.contains('/'))
}

fn begins_at(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_resolved(base: &str, cases: &[(&str, &str)]) {
        for (written, expected) in cases {
            assert_eq!(resolve(Some(base.as_ref()), written).as_os_str(), *expected, "{written} in {base}");
        }
    }

    #[test]
    fn every_spelling_of_a_windows_path_becomes_the_sessions() {
        let spellings = [
            r"Q:\Users\Zoë\shop\A.py",
            r"\\?\q:\USERS\ZOË\Shop\A.py",
            "q:/users/zoë/shop/src/../A.py",
            "/q/Users/Zoë/shop/A.py",
            "/q:/Users/Zoë/shop/A.py",
            "/cygdrive/q/Users/Zoë/shop/A.py",
            "/mnt/q/users/zoë/shop/A.py",
            r"\Users\Zoë\shop\A.py",
            r".\A.py",
            r"..\shop\A.py",
        ];
        assert_resolved("Q:/Users/Zoë/shop", &spellings.map(|written| (written, "Q:/Users/Zoë/shop/A.py")));
        let others = [
            ("/q/users/zoë/Other", "Q:/Users/Zoë/Other"),
            ("/r/Users/Zoë/shop", "R:/Users/Zoë/shop"),
            ("/q", "Q:/"),
            ("../../../../a", "Q:/a"),
            ("/tmp/log", "/tmp/log"),
            (r"\\?\UNC\nas\team\..\a", "//nas/team/a"),
        ];
        assert_resolved("Q:/Users/Zoë/shop", &others);
        assert_resolved(
            "//nas/team/shop",
            &[(r"\\NAS\Team\shop\a", "//nas/team/shop/a"), (r"a\b", "//nas/team/shop/a/b")],
        );
        assert_resolved("/mnt/q/shop", &[(r"Q:\Shop\a.py", "/mnt/q/shop/a.py")]);
    }

    #[test]
    fn a_macs_links_and_case_are_known() {
        assert_resolved("/private/tmp/shop", &[("/tmp/shop/a", "/private/tmp/shop/a"), ("/etc/hosts", "/etc/hosts")]);
        assert_resolved("/var/folders/x/shop", &[("/private/var/folders/x/shop/a", "/var/folders/x/shop/a")]);
        assert_resolved(
            "/Users/zoe/Shop",
            &[("/users/zoe/shop/A", "/Users/zoe/Shop/A"), ("/private/tmp", "/private/tmp")],
        );
    }

    #[test]
    fn linux_paths_stay_as_they_are() {
        for (base, written) in [
            ("/home/zoe/shop", "/home/zoe/Shop/a"),
            ("/mnt/q/shop", "/q/shop/a"),
            ("/mnt/q/shop", "/mnt/q/Shop/a"),
            ("/q/shop", "/Q/shop/a"),
            ("/srv/shop", "/private/srv/shop/a"),
            ("//wsl.localhost/Debian/shop", "//wsl.localhost/Debian/Shop/a"),
        ] {
            assert_resolved(base, &[(written, written)]);
            assert_eq!(inside(written.as_ref(), base.as_ref()), None, "{written}");
        }
    }

    #[test]
    fn only_a_windows_folder_is_hashed_in_several_spellings() {
        let spellings = ["Q:/My/shop", r"q:\my\shop", r"q:\My\shop", r"Q:\My\shop"];
        assert_eq!(as_clients_hash_it("Q:/My/shop".as_ref()), spellings.map(str::as_bytes));
        assert_eq!(as_clients_hash_it("/q/My".as_ref()), [b"/q/My"]);
    }

    #[test]
    fn two_folders_on_this_disk_are_never_one() {
        let scratch = tempfile::tempdir().unwrap();
        let [a, b] = ["a", "b"].map(|name| scratch.path().join(name));
        std::fs::create_dir(&a).unwrap();
        assert!(!are_two_here(&a, &b) && !are_two_here(&a, &a.join(".")));
        std::fs::create_dir(&b).unwrap();
        assert!(are_two_here(&a, &b));
        assert!(is_local(&a) && !is_local("//nas/team/a".as_ref()) && !is_local(r"\\nas\team\a".as_ref()));
    }
}
