//! Whether a check reads a file, so that changing the file could alter the check's result.

use std::path::Path;

use super::{Edit, EditTarget, Weight, relevance};
use crate::activity::runs::Run;
use crate::activity::runs::target::{END_TO_END, package_of};
use crate::base::path::PathExt;
use crate::shell::runners::{Language, Purpose};

const STYLES: &[&str] = &["css", "scss", "sass", "less"];
const MEDIA: &[&str] = &["png", "jpg", "jpeg", "gif", "svg", "ico", "webp", "woff", "woff2", "ttf", "mp4", "pdf"];
/// Parts of the names of files that say how a project is shipped, and not what it does.
#[rustfmt::skip]
const DEPLOYMENT: &[&str] = &[
    "dockerfile", "compose.", ".dockerignore", "procfile", "vercel.json", "netlify.toml", "fly.toml", "render.yaml",
    "renovate.json", "codecov.", ".gitlab-ci", "jenkinsfile", "goreleaser", "release-please", ".editorconfig",
];
/// Parts of the names of the settings of linters and formatters, which no test or build reads.
#[rustfmt::skip]
const LINTER_SETTINGS: &[&str] = &[
    "eslint", "prettier", "biome.json", "oxlint", "oxfmt", "golangci", "rubocop", "ruff.toml", ".flake8", "pylintrc",
    "clippy.toml", "rustfmt.toml", "markdownlint", "stylelint", "knip.", "cspell", ".pre-commit-config", "lefthook",
];
/// The manifests and lock files of each language, and the settings of its compiler, by the start of their names.
#[rustfmt::skip]
const MANIFESTS: &[(Language, &[&str])] = &[
    (Language::JavaScript, &["package.json", "package-lock", "pnpm-", "yarn.lock", "bun.lock", "tsconfig", "deno.json"]),
    (Language::Python, &["pyproject.toml", "requirements", "setup.cfg", "uv.lock", "poetry.lock", "pipfile", "mypy.ini"]),
    (Language::Rust, &["cargo.toml", "cargo.lock", "rust-toolchain"]),
    (Language::Go, &["go.mod", "go.sum", "go.work"]),
    (Language::Ruby, &["gemfile"]),
    (Language::Php, &["composer."]),
    (Language::Jvm, &["pom.xml", "build.gradle", "settings.gradle"]),
    (Language::C, &["cmakelists", "meson.build"]),
];

/// The effect that a change can have on the result of a run, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    None,
    /// The check may or may not read what changed.
    Possible,
    Direct,
}

/// A run, with what decides which files it reads.
pub struct ReadScope<'a> {
    pub run: &'a Run,
    /// The session's folder.
    pub root: Option<&'a Path>,
    /// The languages of the files that the session had edited by then, for a run that does not tell its own.
    pub languages_edited: Vec<Language>,
    /// The folders beside the product in which the session had edited source by then, so that the run was about them.
    pub side_folders_edited: Vec<&'static str>,
}

impl ReadScope<'_> {
    pub fn bearing_of(&self, edit: &Edit) -> Bearing {
        let by_weight = match edit.weight {
            Weight::Code => Bearing::Direct,
            Weight::Unknown => Bearing::Possible,
            Weight::Suppression if self.is_static() => Bearing::Direct,
            // These break no check, but they are how a linter's complaints get mended.
            Weight::Layout | Weight::Comment if self.is_static() && self.run.has_failed() => Bearing::Possible,
            _ => return Bearing::None,
        };
        let holds_project = |path| self.root.is_some_and(|root| root != path && root.starts_with(path));
        by_weight.min(match &edit.target {
            // An archive that is unpacked there, or a pull at the top of the repository, reaches into it.
            EditTarget::Folder(Some(folder)) if holds_project(folder) => Bearing::Possible,
            EditTarget::File(folder) if edit.weight == Weight::Unknown && holds_project(folder) => Bearing::Possible,
            EditTarget::File(path) => self.bearing_of_file(path),
            EditTarget::Folder(Some(folder)) if self.inside(folder).is_none() => Bearing::None,
            EditTarget::Folder(_) => Bearing::Direct,
        })
    }

    /// The bearing of a change to the code in `path`, which is absolute where the transcript allows.
    pub fn bearing_of_file(&self, path: &Path) -> Bearing {
        let Some(relative) = self.inside(path).filter(|relative| relevance::is_code(relative)) else {
            return Bearing::None;
        };
        self.by_kind(relative).min(self.by_place(path, relative)).min(self.by_role(relative))
    }

    /// Scripts, examples, end-to-end tests and local settings are read by some checks, and not by most.
    fn by_role(&self, relative: &Path) -> Bearing {
        let is_aside = relevance::side_folder(relative).is_some_and(|folder| {
            let is_the_work = self.side_folders_edited.contains(&folder) && Language::of(relative).is_some();
            !is_the_work && !self.run.mentions(folder) && !relevance::is_test_file(relative)
        });
        let is_other_suite = self.run.purpose == Purpose::Test
            && !self.drives_the_product()
            && relative.iter().any(|part| END_TO_END.iter().any(|word| part == *word));
        let is_local = relative.file_name().is_some_and(|name| name == ".env" || name == ".env.local");
        if is_aside || is_other_suite || is_local { Bearing::Possible } else { Bearing::Direct }
    }

    fn drives_the_product(&self) -> bool {
        self.run.mentions("system") || END_TO_END.iter().any(|word| self.run.mentions(word))
    }

    /// The path within the project, or `None` if the run cannot have read it.
    pub fn inside<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        if !path.is_rooted() && !path.starts_with("~") {
            return Some(path);
        }
        match self.root {
            Some(root) => path.strip_prefix(root).ok().or_else(|| path.strip_prefix(self.other_project(root)?).ok()),
            None => (!path.starts_with("/tmp") && !path.starts_with("~")).then_some(path),
        }
    }

    /// The top of the project that the run is in, as far as its folder tells, if that is not the session's.
    fn other_project(&self, root: &Path) -> Option<&Path> {
        let folder = self.run.folder.as_deref()?;
        let is_package = |it: &&Path| it.file_name().and_then(|name| name.to_str()) == package_of(it);
        let top = folder.ancestors().find(is_package).and_then(|package| package.parent()?.parent());
        Some(top.filter(|top| !root.starts_with(top)).unwrap_or(folder))
    }

    /// Whether the check reads source without running it.
    fn is_static(&self) -> bool {
        matches!(self.run.purpose, Purpose::Lint | Purpose::Types | Purpose::Format | Purpose::Umbrella)
    }

    fn by_kind(&self, path: &Path) -> Bearing {
        let (run, purpose) = (self.run, self.run.purpose);
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let runs_tests = matches!(purpose, Purpose::Test | Purpose::Umbrella);
        if runs_tests && (relevance::is_test_data(path) || self.drives_the_product()) {
            return Bearing::Direct;
        }
        if is_named(LINTER_SETTINGS) {
            return if self.is_static() && purpose != Purpose::Types { Bearing::Direct } else { Bearing::None };
        }
        if is_named(DEPLOYMENT) {
            return if run.mentions("docker") { Bearing::Direct } else { Bearing::None };
        }
        if purpose == Purpose::Build && !run.is_incidental() && relevance::is_test(path) {
            return Bearing::None;
        }
        let manifest = MANIFESTS.iter().find(|(_, starts)| starts.iter().any(|start| name.starts_with(start)));
        if let Some(language) = Language::of(path).or(manifest.map(|(language, _)| *language)) {
            return self.by_language(language);
        }
        let reads_web_files = self.by_language(Language::JavaScript) != Bearing::None;
        match purpose {
            _ if MEDIA.contains(&extension) => Bearing::None,
            Purpose::Build if STYLES.contains(&extension) && reads_web_files => Bearing::Direct,
            Purpose::Test | Purpose::Types | Purpose::Build if STYLES.contains(&extension) => Bearing::None,
            // A name without an extension may be a folder of source files.
            _ if extension.is_empty() => Bearing::Direct,
            Purpose::Test | Purpose::Umbrella => Bearing::Direct,
            Purpose::Build => Bearing::Possible,
            // The web's linters and formatters also read styles and JSON.
            Purpose::Lint | Purpose::Format if reads_web_files => Bearing::Possible,
            _ => Bearing::None,
        }
    }

    fn by_language(&self, language: Language) -> Bearing {
        let known = &self.run.languages;
        if known.is_empty() {
            let is_new = !self.languages_edited.is_empty() && !self.languages_edited.contains(&language);
            return if is_new { Bearing::Possible } else { Bearing::Direct };
        }
        match language {
            _ if known.contains(&language) => Bearing::Direct,
            // Most languages link native code.
            Language::C if !self.is_static() => Bearing::Possible,
            _ => Bearing::None,
        }
    }

    fn by_place(&self, path: &Path, relative: &Path) -> Bearing {
        // Code is shared between packages and tests, but a linter sees only what it is given, and no test runs another.
        let reads_only_its_own = matches!(self.run.purpose, Purpose::Lint | Purpose::Format)
            && Language::of(path).is_some()
            || self.run.purpose == Purpose::Test && relevance::is_test_file(relative);
        let below_root =
            self.run.folder.as_deref().filter(|folder| self.root.is_some_and(|root| !root.starts_with(folder)));
        if self.run.is_in_other_worktree(path) {
            return Bearing::Possible;
        }
        if path.is_rooted() && below_root.is_some_and(|folder| !relevance::covers(folder, path)) {
            return if reads_only_its_own { Bearing::None } else { Bearing::Possible };
        }
        if reads_only_its_own && self.run.leaves_out(path) {
            return Bearing::None;
        }
        // A package may be named otherwise than its folder, so even a linter may have read it.
        if package_of(relative).is_some_and(|name| self.run.skips_package(name)) {
            Bearing::Possible
        } else {
            Bearing::Direct
        }
    }
}
