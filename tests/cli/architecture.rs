//! The rules of docs/architecture.md that a compiler does not check.

use std::path::{Path, PathBuf};

/// Each module may use only those before it.
const LAYERS: &[&str] = &[
    "error",
    "text",
    "host",
    "dotenv",
    "state",
    "key",
    "report",
    "shell",
    "store",
    "git",
    "probe",
    "edit",
    "runners",
    "settings",
    "session",
    "secrets",
    "agents",
    "scan",
    "erase",
    "origin",
    "render",
    "work",
    "receipt",
    "record",
    "diff",
    "verify",
    "canary",
    "claims",
    "leaks",
    "scrub",
    "rescue",
    "exposure",
    "hooks",
    "main_screen",
    "demo",
    "cli",
    "schemas",
    "fuzzing",
];

/// Patterns for text that only looks like an agent's name, or may hold one.
const HARMLESS: &[&str] = &[
    r"(?s:#\[cfg\(test\)\]\s*(#\[cfg\(unix\)\]\s*)?mod tests \{.*)",
    // Rust's own words.
    r"\bcontinue\b|io::\{[^}]*\}|\bCursor(::(new|default)|<)",
    // An option of Perl's, HTML, and the cursor of a terminal or of an API.
    r#"-pi\b|&amp;|the cursor\b|moves_cursor|"cursor","#,
    // The folders of one client that another loads too.
    r#"borrowed\("[^"]*"\)"#,
    // The ids of extensions that began as forks.
    r#"task_extension::layout\("[^"]*"\)"#,
];

/// Each source file with its top-level module.
fn sources() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let sources = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(|path| {
        let module = path.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        (module.trim_end_matches(".rs").to_owned(), path.clone(), std::fs::read_to_string(path).unwrap())
    });
    sources.filter(|(module, ..)| module != "lib" && module != "main").collect()
}

#[test]
fn imports_run_one_way() {
    let layer = |module: &str| {
        LAYERS.iter().position(|name| *name == module).unwrap_or_else(|| panic!("give `{module}` a place in LAYERS"))
    };
    let import = regex::Regex::new(r"\bcrate::(?:\{([^}]*)\}|(\w+))").unwrap();
    for (module, path, text) in sources() {
        for used in import.captures_iter(&text).flat_map(|found| found.extract::<1>().1[0].split(',')) {
            let used = used.trim().split("::").next().unwrap();
            assert!(layer(used) <= layer(&module), "{} must not use `{used}`", path.display());
        }
    }
}

/// An agent's module and its folder of fixtures are both named after its id.
#[test]
fn no_agent_is_named_outside_its_module_and_the_registry() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let harmless = regex::Regex::new(&HARMLESS.join("|")).unwrap();
    let sources = sources().into_iter().map(|(_, path, text)| {
        (
            path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/"),
            harmless.replace_all(&text, "").into_owned(),
        )
    });
    let sources: Vec<_> = sources.filter(|(path, _)| !path.contains("/tests") && path != "src/agents/mod.rs").collect();
    let mut strays = Vec::new();
    for fixture in root.join("tests/fixtures/agents").read_dir().unwrap() {
        let id = fixture.unwrap().file_name().into_string().unwrap();
        // A client and its maker's editor extension share a name.
        let name = id.split('-').next().unwrap();
        let pattern = match name {
            "continue" => r"\bContinue\b|continue_".to_owned(),
            _ => format!(r"(?i)(\b|_){name}(\b|_)"),
        };
        let (mention, home) = (regex::Regex::new(&pattern).unwrap(), format!("src/agents/{name}"));
        let elsewhere = sources.iter().filter(|(path, text)| !path.starts_with(&home) && mention.is_match(text));
        strays.extend(elsewhere.map(|(path, _)| format!("{name} in {path}")));
    }
    assert_eq!(strays, [""; 0]);
}

#[test]
fn platform_code_stays_in_its_two_places() {
    let condition = regex::Regex::new(r"cfg(!|_attr)?\((not\()?(unix|windows|target_)").unwrap();
    let tests = regex::Regex::new(r"(?s)#\[cfg\(test\)\]\s*(#\[cfg\(.*?\)\]\s*)?mod tests(;| \{.*)").unwrap();
    let is_exempt = |path: &Path| path.ends_with("tests.rs") || path.parent().unwrap().ends_with("host/system");
    let strays = sources().into_iter().filter(|(module, path, text)| {
        module != "record" && !is_exempt(path) && condition.is_match(&tests.replace_all(text, ""))
    });
    assert_eq!(strays.map(|(_, path, _)| path).collect::<Vec<_>>(), Vec::<PathBuf>::new());
}
