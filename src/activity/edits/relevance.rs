//! Which files can change the result of a run.

use std::path::Path;

use crate::activity::runs::target::in_worktree;
use crate::base::path::ignores_case;
use crate::shell::runners::Language;

const PROSE: &[&str] = &["md", "mdx", "markdown", "rst", "adoc", "txt"];
const BY_PRODUCTS: &[&str] =
    &["log", "out", "pid", "tmp", "bak", "orig", "rej", "swp", "pyc", "diff", "patch", "tsbuildinfo"];
#[rustfmt::skip]
const PROSE_NAMES: &[&str] = &[
    "readme", "license", "licence", "copying", "notice", "authors", "changelog", "codeowners", ".gitignore",
    ".gitattributes", ".ds_store",
];
#[rustfmt::skip]
const GENERATED_ANYWHERE: &[&str] = &[
    "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", ".git", ".next",
];
#[rustfmt::skip]
const GENERATED: &[&str] = &[
    "target", "dist", "build", "_build", "out", "coverage", "htmlcov", ".coverage", "tmp", "venv", "test-results",
    "playwright-report", "blob-report", "storybook-static",
];
const SCRATCH_WORDS: &[&str] = &["tmp", "temp", "debug", "scratch", "repro"];
const LOCKFILE_ENDINGS: &[&str] = &[".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum"];
/// Other hidden folders hold the settings of editors, agents and CI.
const HIDDEN_BUT_BUILT_WITH: &[&str] = &[".cargo", ".config", ".mvn", ".storybook"];
#[rustfmt::skip]
const TEST_PARTS: &[&str] = &[
    "test", "tests", "Tests", "__tests__", "spec", "specs", "e2e", "testdata", "fixtures", "__snapshots__", "conftest.py",
];
#[rustfmt::skip]
const SIDE_FOLDERS: &[&str] = &[
    "examples", "example", "samples", "demo", "scripts", "doc", "docs", "website", "benchmarks", "benches", "specs",
    "deploy", "infra", "k8s", "helm", "charts",
];
const TEST_DATA: &[&str] = &["fixtures", "testdata", "snapshots", "__snapshots__", "golden", "templates"];
#[rustfmt::skip]
const DATA: &[&str] = &[
    "json", "jsonl", "csv", "tsv", "xml", "html", "db", "sqlite", "sqlite3", "png", "jpg", "svg", "pdf", "zip",
    "gz", "lcov", "info", "bundle",
];

/// `path` is relative to the project where it lies inside. A folder counts as code.
pub fn is_code(path: &Path) -> bool {
    let path = in_checkout(path).to_string_lossy().to_lowercase();
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "." | "..")).collect();
    let Some((name, folders)) = parts.split_last() else { return true };
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let top = folders.first().copied().unwrap_or_default();
    let is_tooling = top.starts_with('.') && !HIDDEN_BUT_BUILT_WITH.contains(&top);
    let is_object_file = top == "obj" && Language::of(name.as_ref()).is_none();
    if is_tooling
        || is_object_file
        || GENERATED.contains(&top)
        || parts.iter().any(|part| GENERATED_ANYWHERE.contains(part))
    {
        return false;
    }
    let is_read_by_tools = folders.iter().any(|folder| TEST_DATA.contains(folder))
        || extension == "txt" && ["requirements", "constraints", "cmakelists"].iter().any(|word| path.contains(word));
    let is_docs = PROSE.contains(&extension)
        || PROSE_NAMES.contains(name)
        || matches!(top, "doc" | "docs") && (DATA.contains(&extension) || extension == "gif");
    is_read_by_tools || !(is_docs || BY_PRODUCTS.contains(&extension) || name.ends_with(".example"))
}

/// Whether it is written for people to read.
pub fn is_prose(path: &Path) -> bool {
    path.extension().is_some_and(|extension| PROSE.contains(&extension.to_string_lossy().as_ref()))
}

/// Whether tools make it along the way, or it is a scratch file at the top: nobody counts it as a change.
pub fn is_by_product(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let top = path.split('/').next().unwrap_or_default();
    GENERATED.contains(&top)
        || is_scratch(top) && (folders.is_empty() || SCRATCH_WORDS.contains(&top))
        || path.split('/').any(|part| GENERATED_ANYWHERE.contains(&part))
        || name.rsplit_once('.').is_some_and(|(_, extension)| BY_PRODUCTS.contains(&extension))
        || LOCKFILE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn is_scratch(name: &str) -> bool {
    name.split(['_', '-', '.']).any(|word| SCRATCH_WORDS.contains(&word))
}

/// The path without the worktree that it may begin with.
pub fn in_checkout(path: &Path) -> &Path {
    in_worktree(path).map_or(path, |(_, within)| within)
}

/// The folder beside the product that holds `path`, if any. Checks read such folders in some projects only.
pub fn side_folder(path: &Path) -> Option<&'static str> {
    let top = in_checkout(path).iter().next()?;
    SIDE_FOLDERS.iter().copied().find(|folder| top == *folder)
}

/// Whether it is a fixture, a snapshot or the like, which tests may read whatever its kind.
pub fn is_test_data(path: &Path) -> bool {
    path.iter().any(|part| part.to_str().is_some_and(|part| TEST_DATA.contains(&part)))
}

/// Whether its name says that it holds tests: `test_tax.py`, `tax_test.go`, `tax.spec.ts`, `TaxTests.cs`.
pub fn is_test_file(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.starts_with("test_")
        || ["_test", "_spec", ".test", ".spec", ".Tests", "Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end))
}

/// Whether it is a test, or a file that only tests use.
pub fn is_test(path: &Path) -> bool {
    let holds_tests = |part: &std::ffi::OsStr| part.to_str().is_some_and(|part| TEST_PARTS.contains(&part));
    is_test_file(path) || path.iter().any(holds_tests)
}

/// Whether removing it is mere tidying: build output, results, or a scratch script.
pub fn is_disposable(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    is_scratch(&name)
        || GENERATED.contains(&name.as_ref())
        // Compilers fill it, but some projects keep sources there.
        || name == "obj"
        || is_data(path) && path.components().count() == 1 && !name.contains("config")
}

/// Whether it is the kind of file that programs leave behind.
pub fn is_data(path: &Path) -> bool {
    path.extension().is_some_and(|extension| DATA.contains(&extension.to_string_lossy().as_ref()))
}

/// Whether a run in `folder` is likely to exercise `path`.
pub fn covers(folder: &Path, path: &Path) -> bool {
    let Some(name) = folder.file_name() else { return true };
    let tests_its_parent = ["build", "test", "e2e", "spec"].iter().any(|word| name.to_string_lossy().contains(word));
    let is_named_so = |part: &std::ffi::OsStr| part == name || part.eq_ignore_ascii_case(name) && ignores_case(folder);
    tests_its_parent || folder.starts_with(path) || path.iter().any(is_named_so)
}
