//! Takes out of an unfinished operation whatever could make `git rebase --continue` run a program or write elsewhere.

use crate::git::operation;
use crate::rescue::manifest::PATTERN_FILES;

const COMMANDS: &[&str] = &[
    "pick",
    "p",
    "revert",
    "reword",
    "r",
    "edit",
    "e",
    "squash",
    "s",
    "fixup",
    "f",
    "break",
    "b",
    "drop",
    "d",
    "label",
    "l",
    "reset",
    "t",
    "merge",
    "m",
    "update-ref",
    "u",
    "noop",
];
/// Any other is the name of a program.
const STRATEGIES: &[&str] = &["ort", "recursive", "resolve", "octopus", "ours", "subtree"];
const APPLY_OPTIONS: [&str; 5] = ["--whitespace=", "--ignore-whitespace", "--ignore-space-change", "-C", "-p"];

/// What may be written for the file `name` of the git folder. The lines that were dropped are added to `dropped`.
pub fn defused(name: &str, content: &[u8], dropped: &mut Vec<String>) -> Option<Vec<u8>> {
    if !operation::is_state_file(name) && !PATTERN_FILES.contains(&name) {
        return None;
    }
    // Some file systems would take these for the same file.
    let file = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    if !file.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) || file.ends_with('.') {
        return None;
    }
    let is_harmless: fn(&str) -> bool = match file.as_str() {
        "git-rebase-todo" | "todo" => {
            |line| line.split_ascii_whitespace().next().is_some_and(|word| COMMANDS.contains(&word))
        }
        "strategy" => |line| STRATEGIES.contains(&line),
        "opts" => is_harmless_option,
        "apply-opt" => |line| {
            line.split_whitespace()
                .all(|word| APPLY_OPTIONS.iter().any(|option| word.trim_matches('\'').starts_with(option)))
        },
        "bisect_names" => str::is_empty,
        "bisect_start" => |line| !line.starts_with('-'),
        _ => return Some(content.to_vec()),
    };
    let mut kept = Vec::new();
    for line in content.split_inclusive(|&byte| byte == b'\n') {
        match String::from_utf8_lossy(line).trim_ascii() {
            text if is_harmless(text) => kept.extend(line),
            text if text.is_empty() || text.starts_with('#') => {}
            text => dropped.push(text.to_owned()),
        }
    }
    (file != "strategy" || !kept.is_empty()).then_some(kept)
}

/// A line of `sequencer/opts`, which is written like git's configuration.
fn is_harmless_option(line: &str) -> bool {
    match line.split_once(" = ") {
        Some(("strategy", value)) => STRATEGIES.contains(&value),
        Some((name, value)) => {
            let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            is_word(name) && is_word(value) && !name.eq_ignore_ascii_case("strategy")
        }
        None => line == "[options]",
    }
}
