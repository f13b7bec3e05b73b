//! The commands that are built into cmd.exe, each as the POSIX command that does the same.

use super::words::CmdWords;
use crate::shell::{Call, windows};

#[rustfmt::skip]
const BUILTINS: &[&str] = &[
    "cd", "chdir", "cls", "copy", "del", "dir", "echo", "endlocal", "erase", "exit", "md", "mkdir", "mklink", "move",
    "pause", "popd", "pushd", "rd", "ren", "rename", "rmdir", "set", "setlocal", "title", "type", "ver",
];

/// `None` for an empty command.
pub fn call_of(command: CmdWords) -> Option<Call> {
    let is = |word: &String, name: &str| word.eq_ignore_ascii_case(name);
    let mut call = match &command.words[..] {
        [] => return None,
        [start, rest @ ..] if is(start, "start") => {
            // The window's title comes first, in quotes.
            let has_title = command.text.get("start".len()..).is_some_and(|it| it.trim_start().starts_with('"'));
            let rest = rest.iter().skip(has_title.into()).skip_while(|word| word.is_empty() || is_switch(word));
            Call { in_background: true, ..windows::program(rest.cloned().collect()) }
        }
        [call, words @ ..] if is(call, "call") && !words.is_empty() => command_of(words),
        words => command_of(words),
    };
    command.redirect(&mut call);
    Some(Call { text: command.text, ..call })
}

fn is_switch(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|name| !name.contains(['.', '\\']) && name.split('/').all(|part| part.len() < 6))
}

fn command_of(words: &[String]) -> Call {
    // `cd..`, `echo.` and `dir/s` need no space.
    let (name, joined) = words[0].split_at(words[0].find(['.', '/', '\\']).unwrap_or(words[0].len()));
    let name = name.to_ascii_lowercase();
    if !BUILTINS.contains(&name.as_str()) || joined.starts_with('.') && joined.ends_with(char::is_alphabetic) {
        return windows::program(words.to_vec());
    }
    let args: Vec<_> =
        [joined].into_iter().filter(|it| !it.is_empty()).chain(words[1..].iter().map(String::as_str)).collect();
    let paths: Vec<_> = args.iter().filter(|arg| !is_switch(arg)).map(|path| windows::redirect_target(path)).collect();
    let has = |letter: &str| {
        args.iter().any(|arg| is_switch(arg) && arg.split('/').any(|it| it.eq_ignore_ascii_case(letter)))
    };
    let with = |start: &[&str], rest: &[String]| {
        start.iter().map(|&word| word.to_owned()).chain(rest.iter().cloned()).collect()
    };
    let argv = match (name.as_str(), &paths[..]) {
        ("cd" | "chdir", []) => with(&["pwd"], &[]),
        // A folder's name needs no quotes here.
        ("cd" | "chdir", _) => with(&["cd", &paths.join(" ")], &[]),
        ("pushd" | "popd" | "exit", _) => with(&[&name], &paths),
        ("del" | "erase", _) => with(&["rm", "-f"], &paths),
        ("rd" | "rmdir", _) if has("s") => with(&["rm", "-r", "-f"], &paths),
        ("rd" | "rmdir", _) => with(&["rmdir"], &paths),
        ("md" | "mkdir", _) => with(&["mkdir", "-p"], &paths),
        ("copy", [from]) => with(&["cp", from, "."], &[]),
        ("copy", _) => with(&["cp"], &paths),
        ("move", _) => with(&["mv"], &paths),
        ("ren" | "rename", [from, to]) => with(&["mv", from, &windows::renamed(from, to)], &[]),
        ("mklink", [link, target]) => with(&["ln", "-s", target, link], &[]),
        ("type", _) => with(&["cat"], &paths),
        ("dir", _) => with(&["ls"], &paths),
        ("echo", _) => with(&["echo", args.join(" ").trim_start_matches('.')], &[]),
        ("set", _) => match args.join(" ").split_once('=') {
            _ if args.first().is_some_and(|arg| is_switch(arg)) => with(&["true"], &[]),
            Some((variable, "")) => with(&["unset", variable], &[]),
            Some(_) => with(&["export", &args.join(" ")], &[]),
            None => with(&["printenv"], &paths),
        },
        _ => with(&["true"], &[]),
    };
    Call { argv, builtin: Some(name), ..Call::default() }
}
