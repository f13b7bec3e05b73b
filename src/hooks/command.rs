//! The command line of a hook: writing it for the shell that will run it, and knowing it again.

use serde_json::Value;

use crate::base::host::{self, system::Os};
use crate::base::quote::Shell;
use crate::shell::{self, program_name};

/// PowerShell takes a quoted word for a string, unless this comes first.
const CALL_OPERATOR: &str = "& ";

/// How a command line starts the program at `path`.
///
/// On Windows a client may use PowerShell, Git Bash or cmd, and all take a plain path with forward slashes. No quoting
/// suits all three, so any other path is written for PowerShell, which each client uses or can be told to.
pub fn launcher(path: &str, os: Os) -> String {
    if os != Os::Windows {
        return Shell::Posix.quote(path);
    }
    let forward = path.replace('\\', "/");
    if [Shell::Posix, Shell::PowerShell, Shell::Cmd].iter().all(|shell| shell.quote(&forward) == forward) {
        return forward;
    }
    format!("{CALL_OPERATOR}{}", Shell::PowerShell.quote(path))
}

/// Whether PowerShell would take `command` for a string with stray words after it.
pub fn lacks_call_operator(command: &str) -> bool {
    command.starts_with('\'')
}

/// The command of an entry, if that is one of ours and holds nothing else.
pub fn our_command(entry: &Value) -> Option<&str> {
    let hook = match entry["hooks"].as_array().map(Vec::as_slice) {
        Some([only]) => only,
        Some(_) => return None,
        None => entry,
    };
    hook["command"].as_str().filter(|command| program_in(command).is_some_and(|it| is_our_name(program_name(&it))))
}

/// The program in `PROGRAM hooks run AGENT EVENT`. A command line that the user has built around that is theirs.
pub fn program_in(command: &str) -> Option<String> {
    let (start, arguments) = command.rsplit_once(" hooks run ")?;
    let is_name =
        |word: &str| !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    arguments.split_once(' ').filter(|(agent, event)| is_name(agent) && is_name(event))?;
    if let Some(word) = start.strip_prefix(CALL_OPERATOR) {
        return from_powershell(word);
    }
    match shell::parse(command, None).calls.as_slice() {
        [call] if call.text == command && call.assignments.is_empty() && call.argv.len() == 5 => {
            call.argv.first().cloned()
        }
        _ => None,
    }
}

/// The text that [`Shell::quote`] turns into `word`.
fn from_powershell(word: &str) -> Option<String> {
    let mut characters = word.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')).unwrap_or(word).chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        text.push(character);
        if matches!(character, '\'' | '\u{2018}'..='\u{201b}') {
            characters.next();
        }
    }
    (Shell::PowerShell.quote(&text) == word).then_some(text)
}

/// The program may have been renamed.
fn is_our_name(name: &str) -> bool {
    name.starts_with("afterrun") || host::own_path().is_ok_and(|path| program_name(&path.to_string_lossy()) == name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_is_written_for_the_shell_that_runs_it_and_read_back() {
        for (path, os, expected) in [
            ("/opt/bin/afterrun", Os::Linux, "/opt/bin/afterrun"),
            ("/it's here/afterrun", Os::Linux, r"'/it'\''s here/afterrun'"),
            (r"C:\tools\afterrun.exe", Os::Windows, "C:/tools/afterrun.exe"),
            (r"C:\Program Files (x86)\afterrun.exe", Os::Windows, r"& 'C:\Program Files (x86)\afterrun.exe'"),
            (r"C:\O'Neil’s $x\afterrun.exe", Os::Windows, r"& 'C:\O''Neil’’s $x\afterrun.exe'"),
            (r"C:\a=b\afterrun.exe", Os::Windows, r"& C:\a=b\afterrun.exe"),
        ] {
            assert_eq!(launcher(path, os), expected);
            let command = format!("{expected} hooks run codex Stop");
            assert_eq!(program_in(&command).unwrap().replace('\\', "/"), path.replace('\\', "/"));
            assert!(our_command(&json!({ "command": command })).is_some(), "{command}");
        }
    }

    #[test]
    fn the_first_releases_form_is_ours_and_a_longer_script_is_not() {
        let is_ours = |command: &str| our_command(&json!({ "command": command })).is_some();
        assert!(is_ours(r"'C:\tools\afterrun.exe' hooks run codex Stop"));
        assert!(!is_ours(r"& 'C:\lint.exe'; & 'C:\my tools\afterrun.exe' hooks run codex Stop"));
        assert!(!is_ours(r"& 'C:\my tools\afterrun.exe' hooks run codex Stop; lint"));
    }
}
