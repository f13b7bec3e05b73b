//! What a shell command did to files: as its client recorded, or else as its words say.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::changes::{RevisionContent, content_of, file_name};
use crate::activity::git::subcommand;
use crate::activity::steps::{ShellCall, StepResult, calls_of};
use crate::agents::session::{Command, Event, Replacement};
use crate::shell::runners::Language;
use crate::shell::{Call, Link, is_python, operands};

/// A command with none of these words, and no redirection, is not parsed.
#[rustfmt::skip]
const CHANGING_WORDS: &[&str] = &[
    "rm", "unlink", "trash", "delete", "mv", "cp", "tee", "sponge", "truncate", "gsed", "perl", "patch",
    "apply", "checkout", "restore", "reset", "revert", "stash", "write", "write_text", "writeFileSync",
    "file_put_contents",
];
/// Git's commands that bring in changes which are not the agent's edits.
const HISTORY_VERBS: &[&str] = &[
    "checkout",
    "switch",
    "restore",
    "reset",
    "stash",
    "merge",
    "pull",
    "rebase",
    "cherry-pick",
    "revert",
    "worktree",
];
const INTERPRETERS: &[&str] = &["node", "ruby", "php", "bun", "deno", "uv"];
const WRITING_CODE: &[&str] = &[".write(", "write_text(", "writeFile", "file_put_contents"];

type Changes<'a> = Vec<(PathBuf, RevisionContent<'a>)>;

/// The text of each script that the session wrote and that writes files, by its file name.
pub type OwnScripts<'a> = HashMap<String, &'a str>;

pub fn writes_files(script: &str) -> bool {
    WRITING_CODE.iter().any(|code| script.contains(code))
}

pub fn changes<'a>(position: usize, event: &'a Event, command: &'a Command, scripts: &OwnScripts) -> Changes<'a> {
    let recorded = command.changes.as_ref();
    let names_script =
        || !scripts.is_empty() && command.text.split([' ', '/', '\\', ';']).any(|it| scripts.contains_key(it));
    if recorded.is_none_or(|it| it.files.is_empty()) && !may_change_files(command.searchable_text()) && !names_script()
    {
        return Vec::new();
    }
    let mut found: Changes = calls_of(position, event).flat_map(|ran| of_call(&ran, scripts)).collect();
    let calls = || command.script().calls.iter();
    let moves_in_history = calls().filter_map(subcommand).any(|(verb, _)| HISTORY_VERBS.contains(&verb))
        || command.text.contains("gh pr ");
    if let Some(recorded) = recorded.filter(|_| !moves_in_history) {
        let is_recorded = |path: &PathBuf| recorded.is_complete || recorded.files.iter().any(|it| it.path == *path);
        // The record shows a move as one file gone and another new.
        found.retain(|(path, content)| matches!(content, RevisionContent::MovedTo(_)) || !is_recorded(path));
        let moved: Vec<_> = found.iter().map(|(path, _)| path.clone()).collect();
        let files = recorded.files.iter().filter(|write| !moved.iter().any(|path| write.path.starts_with(path)));
        found.extend(files.map(|write| (write.path.clone(), content_of(write))));
    }
    found
}

fn may_change_files(text: &str) -> bool {
    let redirects = text.split('>').skip(1).any(|it| !it.starts_with('&') && !it.trim_start().starts_with("/dev/"));
    redirects
        || text.contains("sed") && (text.contains(" -i") || text.contains("i ") || text.contains("--in-place"))
        || super::outline::words(text).any(|word| CHANGING_WORDS.contains(&word))
}

fn of_call<'a>(ran: &ShellCall<'a>, scripts: &OwnScripts) -> Changes<'a> {
    let call = ran.call;
    let (program, args) = subcommand(call).unwrap_or((call.program(), call.args()));
    // In a failed `a && b`, `b` may never have run.
    let follows_a_step = call.link == Link::And && ran.earlier_calls().iter().any(|it| it.program() != "cd");
    if ran.script_failed() && (call.failure_shows || follows_a_step && ran.later_calls().is_empty()) {
        return Vec::new();
    }
    if call.complaint.is_some() {
        return Vec::new();
    }
    let names = operands(args, &["-s", "--source"]);
    let each = |names: &[&str], content: &dyn Fn() -> RevisionContent<'a>| -> Changes<'a> {
        names.iter().filter_map(|name| Some((call.resolve(name)?, content()))).collect()
    };
    let is_git = subcommand(call).is_some();
    match program {
        "rm" | "unlink" | "trash" if !ran.has(&["--cached", "-n", "--dry-run"]) => {
            let complaints = ["rm: ", "fatal: pathspec", "error: the following file"];
            let has_failed = matches!(ran.outcome(&complaints), StepResult::Failed(_))
                && complaints.iter().any(|it| ran.command.output.contains(it));
            if has_failed { Vec::new() } else { each(&names, &|| RevisionContent::Removed) }
        }
        "mv" => moves(call, &names),
        "checkout" | "restore" if is_git && !ran.has(&["-b", "-B", "--staged"]) => {
            let has_source = program == "checkout" && names.len() > 1 && !names[0].contains('.') && names[0] != "HEAD";
            let from_older_commit = has_source || args.iter().any(|it| it == "-s" || it.starts_with("--source"));
            each(&names, &|| RevisionContent::Restored { from_older_commit })
        }
        "reset" | "revert" if is_git && (program == "revert" || ran.has(&["--hard"])) => {
            let from_older_commit = program == "revert" || names.iter().any(|name| *name != "HEAD");
            each(&["."], &|| RevisionContent::Restored { from_older_commit })
        }
        "find" if ran.has(&["-delete"]) || feeds_rm(ran) => {
            let name = args.windows(2).find(|pair| pair[0] == "-name").map(|pair| format!("{}/{}", args[0], pair[1]));
            each(&Vec::from_iter(name.as_deref()), &|| RevisionContent::Removed)
        }
        _ if (is_python(program) || INTERPRETERS.iter().any(|name| program.starts_with(name)))
            && !call.edits_in_place() =>
        {
            of_script(call, scripts)
        }
        _ => of_writer(ran),
    }
}

/// Whether `find` hands all that it finds to `rm`.
fn feeds_rm(ran: &ShellCall) -> bool {
    let removes = |call: &Call| call.link == Link::Pipe && call.argv.iter().any(|word| word == "rm");
    ran.call.args().windows(2).any(|pair| pair[0] == "-exec" && pair[1] == "rm")
        || ran.later_calls().first().is_some_and(removes)
}

fn moves<'a>(call: &Call, names: &[&str]) -> Changes<'a> {
    let Some((target, sources)) = names.split_last() else { return Vec::new() };
    let mut found = Vec::new();
    for source in sources {
        let is_into_folder =
            !file_name(target).trim_start_matches('.').contains('.') && file_name(source).contains('.');
        let target = if is_into_folder { format!("{target}/{}", file_name(source)) } else { (*target).to_owned() };
        if let Some((from, to)) = call.resolve(source).zip(call.resolve(&target)) {
            found.push((from, RevisionContent::MovedTo(to.to_string_lossy().into_owned())));
        }
        // The source may be a temporary file whose name only the shell knew.
        found.extend(call.resolve(&target).map(|to| (to, RevisionContent::Unseen)));
    }
    found
}

fn of_writer<'a>(ran: &ShellCall<'a>) -> Changes<'a> {
    let call = ran.call;
    if matches!(call.program(), "touch" | "rm") {
        return Vec::new();
    }
    // `xargs sed -i`, `find -exec sed -i` and a loop's `sed -i "$f"` may change any file in the folder.
    let editor = call.argv.iter().position(|word| matches!(word.as_str(), "sed" | "perl"));
    let inner = editor.map(|at| Call { argv: call.argv[at..].to_vec(), ..Call::default() });
    if inner.is_some_and(|it| it.edits_in_place()) && call.files_written().is_empty() {
        return Vec::from_iter(call.resolve("*").map(|all| (all, RevisionContent::Unseen)));
    }
    let content = |word: &str| {
        let appends = ran.has(&["-a"])
            || [">>", ">> "].iter().any(|it| ran.command.searchable_text().contains(&format!("{it}{word}")));
        let added = |after: String| RevisionContent::Intended(vec![Replacement { before: String::new(), after }]);
        match (call.program(), call.input.as_deref()) {
            ("cat" | "tee", Some(text)) if appends => added(text.to_owned()),
            ("cat" | "tee", Some(text)) => RevisionContent::Written(text),
            ("echo" | "printf", _) if appends => added(operands(call.args(), &[]).join(" ").replace("\\n", "\n")),
            ("echo", _) if call.args().len() == 1 => RevisionContent::Written(&call.args()[0]),
            _ if call.edits_in_place() => intended(call.args().iter().filter_map(|arg| of_sed(arg)).collect()),
            _ => RevisionContent::Unseen,
        }
    };
    call.words_written().iter().filter_map(|word| Some((call.resolve(word)?, content(word)))).collect()
}

fn intended<'a>(replacements: Vec<Replacement>) -> RevisionContent<'a> {
    if replacements.is_empty() { RevisionContent::Unseen } else { RevisionContent::Intended(replacements) }
}

/// Reads `s/old/new/`, `/old/d`, `/old/i new` and `/old/a new` as if their patterns were plain text.
fn of_sed(script: &str) -> Option<Replacement> {
    let script = script.replace("\\/", "\0");
    let plain = |text: &str| {
        let text = text.trim_start_matches('^').trim_end_matches('$').replace("\\n", "\n").replace("\\t", "\t");
        text.replace("\\1", "").replace('\\', "").replace('\0', "/")
    };
    if let Some(rest) = script.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').strip_prefix('s') {
        let delimiter = rest.chars().next().filter(|c| "/|#@,".contains(*c))?;
        let mut parts = rest.split(delimiter).skip(1);
        let (before, after, _flags) = (plain(parts.next()?), parts.next()?, parts.next()?);
        let after = plain(&after.replace("\\&", "\u{1}").replace('&', &before)).replace('\u{1}', "&");
        return Some(Replacement { before, after });
    }
    let (address, action) = script.strip_prefix('/')?.split_once('/')?;
    let (before, (verb, text)) = (plain(address), action.trim_start().split_at_checked(1)?);
    let text = plain(text.trim_start_matches(['\\', '\n', ' ']));
    let after = match verb {
        "d" => String::new(),
        "," if action.ends_with('d') => String::new(),
        "i" => format!("{text}\n{before}"),
        "a" => format!("{before}\n    {text}"),
        _ => return None,
    };
    Some(Replacement { before, after })
}

/// A script that writes files is taken to write those that it names.
fn of_script<'a>(call: &Call, scripts: &OwnScripts) -> Changes<'a> {
    let saved = || call.args().iter().take(3).find_map(|arg| scripts.get(file_name(arg)).copied());
    let mut texts = call.input.iter().chain(call.args()).map(String::as_str);
    let Some(script) = texts.find(|text| writes_files(text)).or_else(saved) else {
        return Vec::new();
    };
    let is_path = |text: &&str| {
        text.chars().all(|c| c.is_alphanumeric() || "/._-*".contains(c))
            && (Language::of(text.as_ref()).is_some() || text.contains('.') && super::changes::is_settings(text))
    };
    let mut paths: Vec<_> = script.split(['\'', '"']).filter(is_path).collect();
    paths.sort_unstable();
    paths.dedup();
    let content = || if paths.len() == 1 { intended(replace_calls(script)) } else { RevisionContent::Unseen };
    paths.iter().filter_map(|path| Some((call.resolve(path)?, content()))).collect()
}

/// The calls of `.replace` with two literal strings.
fn replace_calls(script: &str) -> Vec<Replacement> {
    const LITERAL: &str = r#"(?s:"""(.*?)"""|'''(.*?)''')|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'"#;
    static CALL: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r"\.replace(?:All)?\(\s*(?:{LITERAL}),\s*(?:{LITERAL})\s*[,)]")).ok());
    let read = |found: regex::Captures| {
        let mut texts = found.iter().skip(1).flatten().map(|it| it.as_str().replace("\\n", "\n").replace('\\', ""));
        Some(Replacement { before: texts.next()?, after: texts.next()? })
    };
    CALL.iter().flat_map(|regex| regex.captures_iter(script)).filter_map(read).collect()
}
