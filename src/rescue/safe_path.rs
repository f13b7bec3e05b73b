//! Which paths a rescue may hold: none that leaves its folder, or that some system takes for a git folder.

use std::io;
use std::path::{Component, Path};

use crate::base::host::system::IS_WINDOWS;
use crate::base::path::windows;

/// Why a file that fails [`check`] is not saved.
pub const UNSAFE_NAME: &str = match IS_WINDOWS {
    true => "Windows takes its name for a device, for `.git` or for another file's; rename it",
    false => "some systems take its name for `.git`; rename it",
};

pub fn check(path: &Path) -> io::Result<()> {
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if is_safe(&name.to_string_lossy()));
    match path.components().next().is_some() && path.components().all(is_plain) {
        true => Ok(()),
        false => Err(io::Error::other(format!("it names the unsafe path {}", path.display()))),
    }
}

fn is_safe(name: &str) -> bool {
    !is_git_folder(name) && (!IS_WINDOWS || windows::is_name(name))
}

/// macOS ignores some invisible characters in a name, and Windows its case, its last dots and what follows a colon.
fn is_git_folder(name: &str) -> bool {
    let is_invisible =
        |c: char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = name.replace(is_invisible, "").to_lowercase();
    matches!(name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']), ".git" | "git~1")
}
