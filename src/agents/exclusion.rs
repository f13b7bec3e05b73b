//! What is left out of a client's folder, and how it is known where the client's own table does not name it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::base::host::system;
use crate::formats::head;
use crate::git;

/// The reason why a part of a client's folder is not searched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exclusion {
    /// A login, or a file that is named like one.
    Credentials,
    /// Settings and instructions.
    Settings,
    /// Plugins, skills, hooks and the like.
    Extension,
    /// Installed software, with its caches and temporary files.
    Program,
    /// A repository, or a copy or index of the user's project.
    Checkout,
}

/// A file or folder that was left out.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ExcludedPath {
    pub path: PathBuf,
    pub holds: Exclusion,
}

/// Patterns for names that the clients agree on, directly in their folders.
pub(super) const AT_THE_TOP: &[(Exclusion, &[&str])] = &[
    (Exclusion::Credentials, &[".env", ".env.*"]),
    (
        Exclusion::Settings,
        &[
            "settings.*",
            "settings",
            "*-settings.json*",
            "config.*",
            "*config.json*",
            "*config.toml*",
            "mcp.json*",
            "mcp_*.json*",
            "hooks.json*",
            "argv.json",
            "keybindings.json*",
            "keymap.json*",
            "permissions.*",
            "policies",
            "rules",
            "themes",
            "AGENTS.*",
        ],
    ),
    (Exclusion::Extension, &["agents", "commands", "extensions", "hooks", "plugins", "prompts", "skills", "workflows"]),
    (Exclusion::Program, &["bin", "packages"]),
    (Exclusion::Checkout, &["worktree", "worktrees"]),
    // The browser that desktop clients are built on.
    (
        Exclusion::Credentials,
        &[
            "Cookies*",
            "IndexedDB",
            "Local State",
            "Network",
            "Partitions",
            "Trust Tokens*",
            "* Storage",
            "SharedStorage*",
            "WebStorage",
        ],
    ),
    (
        Exclusion::Program,
        &[
            "*Cache",
            "Cached*",
            "Dictionaries",
            "Shared Dictionary",
            "Crashpad",
            "Service Worker",
            "blob_storage",
            "clp",
        ],
    ),
];

/// The same for names at any depth.
pub(super) const ANYWHERE: &[(Exclusion, &[&str])] = &[
    (
        Exclusion::Credentials,
        &[
            "auth.json*",
            "*-auth.json*",
            "*credentials.json*",
            "credentials",
            "oauth",
            "oauth*.json*",
            "*oauth-token*",
            "token.json*",
            "tokens.json*",
            "*_token.json*",
        ],
    ),
    (Exclusion::Program, &["node_modules", "site-packages", "__pycache__", ".venv", "*.exe", "*.dll", "*.wasm"]),
    (Exclusion::Checkout, &[".git"]),
];

/// How ELF, Mach-O and Windows programs begin.
const PROGRAM_MARKS: [&[u8]; 5] = [b"MZ\x90\0", b"MZx\0", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
const EXECUTABLE: u32 = 0o111;

/// What its content shows a file or folder of no known kind to be.
pub(super) fn by_content(path: &Path, metadata: &Metadata) -> Option<Exclusion> {
    if metadata.is_dir() {
        let is_bare = path.join("objects").is_dir() && path.join("HEAD").is_file();
        return (is_bare || git::holds_repository(path)).then_some(Exclusion::Checkout);
    }
    if !metadata.is_file() || !may_be_program(path, metadata) {
        return None;
    }
    let head = head::read(path, head::SHORT).ok()?;
    PROGRAM_MARKS.iter().any(|mark| head.starts_with(mark)).then_some(Exclusion::Program)
}

fn may_be_program(path: &Path, metadata: &Metadata) -> bool {
    let is_named_so = || path.extension().is_some_and(|it| ["exe", "dll", "node"].iter().any(|known| it == *known));
    system::permissions(metadata).map_or_else(is_named_so, |bits| bits & EXECUTABLE != 0)
}
