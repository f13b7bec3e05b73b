//! The part of a repository that a run is confined to: a package of a workspace, a worktree, the end-to-end tests.

use std::path::Path;

use super::Run;
use crate::base::path::PathExt;

/// Folders that hold the packages of a workspace.
const WORKSPACES: &[&str] = &["apps", "packages", "crates", "services", "libs"];
/// Options that name a package.
const PACKAGE_OPTIONS: &[&str] = &["--filter", "-F", "--workspace", "-w", "--package", "-p", "--projects"];
/// Programs to which those options mean that. To others, `--filter` picks tests by name.
const WORKSPACE_TOOLS: &[&str] = &["pnpm", "npm", "bun", "turbo", "nx", "cargo", "uv"];
/// Words for tests that drive the running product.
pub const END_TO_END: &[&str] = &["e2e", "end-to-end", "playwright", "cypress", "selenium"];

/// `api` for `apps/api/src/main.ts`.
pub fn package_of(path: &Path) -> Option<&str> {
    let mut parts = path.iter().filter_map(|part| part.to_str());
    parts.find(|part| WORKSPACES.contains(part))?;
    parts.next().filter(|name| !name.contains(['.', '*']))
}

/// A package's name often has the project's in front of its folder's: `shop-api` in `crates/api`.
pub fn is_same_package(one: &str, other: &str) -> bool {
    let ends_in = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with(['-', '_']));
    one == other || ends_in(one, other) || ends_in(other, one)
}

/// Splits `.worktrees/fix/src/a.ts` into the name of the worktree and the path within it.
pub fn in_worktree(path: &Path) -> Option<(&std::ffi::OsStr, &Path)> {
    let mut parts = path.iter();
    parts.find(|part| part.to_string_lossy().ends_with("worktrees"))?;
    Some((parts.next()?, parts.as_path()))
}

/// The packages that a command line confines a check to, which runs in `folder` below the session's.
pub fn packages(argv: &[String], folder: Option<&Path>) -> Vec<String> {
    let has_options = argv.iter().take(2).any(|word| WORKSPACE_TOOLS.contains(&word.as_str()));
    let (mut names, mut previous) = (Vec::new(), "");
    for word in argv.iter().skip(1) {
        let (option, value) = word.split_once('=').unwrap_or((previous, word));
        if let Some(name) = package_of(value.as_ref()) {
            names.push(name);
        } else if has_options && PACKAGE_OPTIONS.contains(&option) && !value.starts_with('-') {
            // `pnpm -w test` and `tsc -p tsconfig.json` name no package.
            if option == "-w" && argv[0] != "npm" || option == "-p" && value.contains('.') {
                continue;
            }
            // A pattern may take in any package.
            if value.contains(['*', '!', '[']) || value.contains("...") {
                return Vec::new();
            }
            names.extend(value.trim_end_matches('/').rsplit('/').next());
        }
        previous = word;
    }
    if names.is_empty() {
        names.extend(folder.and_then(package_of));
    }
    names.into_iter().map(str::to_lowercase).collect()
}

impl Run {
    /// Whether it was confined to other packages than this one.
    pub fn skips_package(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        !self.packages.is_empty() && !self.packages.iter().any(|own| is_same_package(own, &name))
    }

    /// Whether the two have no package, or no language, in common.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        let knows_languages = !self.languages.is_empty() && !other.languages.is_empty();
        !other.packages.is_empty() && other.packages.iter().all(|name| self.skips_package(name))
            || knows_languages && !self.languages.iter().any(|language| other.languages.contains(language))
    }

    /// Whether nothing narrows it but the choice of packages.
    pub fn runs_whole_packages(&self) -> bool {
        let is_package = |word: &String| {
            let name = word.trim_end_matches('/').rsplit(['/', '=']).next().unwrap_or_default();
            self.packages.contains(&name.to_lowercase())
        };
        !self.packages.is_empty() && self.selection.iter().all(is_package)
    }

    pub fn is_end_to_end(&self) -> bool {
        END_TO_END.iter().any(|word| self.rerun.contains(word))
    }

    /// Whether `path` lies in another worktree than the one in which it ran.
    pub fn is_in_other_worktree(&self, path: &Path) -> bool {
        let name = |path| in_worktree(path).map(|(name, _)| name);
        path.is_rooted()
            && self.folder.as_deref().is_some_and(|folder| folder.is_rooted() && name(folder) != name(path))
    }
}
