//! Paths that depend on an expansion, as far as the script shows where they lead.

use super::{Call, assignment};

const TEMPORARY_FOLDERS: &[&str] = &["TMPDIR", "TMP", "TEMP", "RUNNER_TEMP"];

/// `word` as a path in which `*` marks each expansion. A variable at its start, which decides where it lies, is filled
/// in from the `earlier` calls. Whatever is temporary lies in `/tmp`.
pub fn path_pattern(word: &str, earlier: &[Call]) -> String {
    let mut word = word.to_owned();
    for (name, value) in earlier.iter().rev().flat_map(|call| assigned_by(call).into_iter().rev()) {
        if let Some((_, rest)) = leading_variable(&word).filter(|(leading, _)| *leading == name) {
            word = format!("{value}{rest}");
        }
    }
    let is_temporary = word.starts_with("$(mktemp")
        || word.starts_with("`mktemp")
        || leading_variable(&word).is_some_and(|(name, _)| TEMPORARY_FOLDERS.contains(&name));
    if is_temporary { "/tmp/*".to_owned() } else { word.replace(['$', '`'], "*") }
}

fn assigned_by(call: &Call) -> Vec<(String, String)> {
    match call.program() {
        "" => call.assignments.clone(),
        "export" | "local" | "declare" | "readonly" => call.args().iter().filter_map(|word| assignment(word)).collect(),
        _ => Vec::new(),
    }
}

/// The name in `$NAME` or `${NAME:-other}`, and what follows it.
fn leading_variable(word: &str) -> Option<(&str, &str)> {
    let name_length = |text: &str| text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    match word.strip_prefix("${") {
        Some(braced) => Some((&braced[..name_length(braced)], braced.split_once('}')?.1)),
        None => word.strip_prefix('$').map(|rest| rest.split_at(name_length(rest))),
    }
}
