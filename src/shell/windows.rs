//! What PowerShell and cmd have in common: Windows' paths, variables and programs.

use super::{Call, program_name};

/// A word that is known to be a path, as a POSIX shell would be given it.
pub fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}

/// The same for a word that may as well be a pattern, a message or a script.
pub fn with_slashes_if_path(word: &str) -> String {
    let is_rooted = word.starts_with(['.', '$', '~']) || word.get(1..3) == Some(":\\");
    let is_in_path = |c: char| c.is_alphanumeric() || "\\._-:~*$@=,".contains(c) || is_rooted && " /()+".contains(c);
    // `.\gradlew test` is a script for another shell.
    let is_script = word.starts_with('.') && word.rsplit('\\').next().is_some_and(|name| name.contains(' '));
    if word.chars().all(is_in_path) && !is_script { with_slashes(word) } else { word.to_owned() }
}

/// `/y`, `/c:text`, or `//y` as Git Bash needs it. A share's path has more slashes.
pub fn is_switch(word: &str) -> bool {
    word.starts_with('/') && word.trim_start_matches('/').split(':').next().is_some_and(|name| !name.contains('/'))
}

pub fn is_null_device(word: &str) -> bool {
    ["nul", "nul:", "$null"].iter().any(|name| word.eq_ignore_ascii_case(name))
}

pub fn redirect_target(word: &str) -> String {
    if is_null_device(word) { "/dev/null".to_owned() } else { with_slashes(word) }
}

/// An environment variable, as a POSIX shell would name it.
pub fn variable(name: &str) -> String {
    match name.to_ascii_uppercase().as_str() {
        "USERPROFILE" => "$HOME".to_owned(),
        "TEMP" | "TMP" => "$TMPDIR".to_owned(),
        _ => format!("${name}"),
    }
}

/// The path of a file that is given a new name in its folder.
pub fn renamed(path: &str, name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or(name);
    path.trim_end_matches('/')
        .rsplit_once('/')
        .map_or_else(|| name.to_owned(), |(folder, _)| format!("{folder}/{name}"))
}

/// The call of a program. Those that come with Windows become the POSIX program that does the same.
pub fn program(words: Vec<String>) -> Call {
    let Some((path, args)) = words.split_first() else { return Call::default() };
    let mut path = with_slashes(path);
    // Case does not count in a program's name, and nearly all are known in lower case.
    let start = path.rfind('/').map_or(0, |slash| slash + 1);
    if !path[start..].starts_with("Rscript") && !path.to_ascii_lowercase().ends_with(".ps1") {
        path[start..].make_ascii_lowercase();
    }
    let args: Vec<_> = args.iter().map(|word| with_slashes_if_path(word)).collect();
    let operands: Vec<_> = args.iter().map(String::as_str).filter(|word| !is_switch(word)).collect();
    let has_switch = |switch: &str| args.iter().any(|arg| arg.eq_ignore_ascii_case(switch));
    let name = program_name(&path).to_ascii_lowercase();
    let argv: Vec<&str> = match (name.as_str(), &operands[..]) {
        ("activate" | "activate.ps1", _) => vec!["source", &path],
        ("findstr", _) => {
            let literal = args.iter().find_map(|arg| arg.strip_prefix("/c:").or(arg.strip_prefix("/C:")));
            let start = ["grep"].into_iter().chain(has_switch("/v").then_some("-v")).chain(["-e"]);
            start.chain(literal).chain(operands).collect()
        }
        ("where", _) => [&["which"], &operands[..]].concat(),
        ("timeout", [seconds]) => vec!["sleep", seconds],
        ("xcopy" | "robocopy", [from, to, ..]) if !has_switch("/l") => vec!["cp", "-r", from, to],
        _ => [&path].into_iter().chain(&args).map(String::as_str).collect(),
    };
    // robocopy exits with 1 when it has copied something.
    Call {
        argv: argv.into_iter().map(str::to_owned).collect(),
        failure_is_doubtful: name == "robocopy",
        ..Call::default()
    }
}
