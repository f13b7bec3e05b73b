//! What a shell call does to the project's files.

use std::path::Path;

use super::relevance;
use crate::activity::runs::output::CommandOutput;
use crate::shell::runners;
use crate::shell::{Call, after_options, operands, program_name};

#[rustfmt::skip]
const PACKAGE_MANAGERS: &[&str] = &[
    "npm", "pnpm", "yarn", "bun", "cargo", "go", "uv", "poetry", "pdm", "pipenv", "pip", "pip3", "bundle",
    "composer", "mix", "dotnet",
];
const INTERPRETERS: &[&str] = &["node", "ruby", "perl", "php", "bun", "deno"];
const WRITING_CODE: &[&str] = &[
    "write_text(",
    "write_bytes(",
    "writeFile",
    "File.write",
    "file_put_contents",
    "'w')",
    "\"w\")",
    "'w',",
    "\"w\",",
    "inplace=True",
];
const NOTHING_CHANGED: &[&str] = &["Already up to date", "Already up-to-date", " is up to date.", "No local changes"];

pub enum ShellEffect {
    /// A file, as the command names it.
    Writes(String),
    /// Files that it does not name.
    ChangesFolder,
    Stash,
    Unstash,
    NewBranch(String),
    Switch(String),
    /// The current branch became the same as this one.
    FastForward(String),
}

pub fn of(printed: &CommandOutput, index: usize) -> Vec<ShellEffect> {
    let (call, output) = (&printed.calls()[index], printed.command.output.as_str());
    let has_failed = call.failure_shows && printed.command.has_failed();
    if let Some(fixer) = printed.invocations[index].as_ref().filter(|invocation| invocation.rewrites) {
        let only_docs =
            !fixer.selection.is_empty() && !fixer.selection.iter().any(|word| relevance::is_code(Path::new(word)));
        let is_idle = only_docs || changed_nothing(output) || runners::never_started(output).is_some();
        return if is_idle { Vec::new() } else { vec![ShellEffect::ChangesFolder] };
    }
    if has_failed && !output.contains("CONFLICT") || call.program() == "touch" {
        return Vec::new();
    }
    let mut effects: Vec<_> = call.words_written().into_iter().map(ShellEffect::Writes).collect();
    let argv = runners::unwrapped(call);
    let Some((path, args)) = argv.split_first() else { return effects };
    match program_name(path) {
        "git" if effects.is_empty() => effects.extend(of_git(after_options(args, &["-C", "-c"]), output)),
        "gh" if args.starts_with(&["pr".into(), "checkout".into()]) => effects.push(ShellEffect::ChangesFolder),
        "patch" if effects.is_empty() && !args.iter().any(|arg| arg == "--dry-run") => {
            effects.push(ShellEffect::ChangesFolder)
        }
        name if name.starts_with("python") || INTERPRETERS.contains(&name) && !call.edits_in_place() => {
            effects.extend(of_inline_script(call));
            effects.extend(changes_dependencies(name, args).then_some(ShellEffect::ChangesFolder));
        }
        name if changes_dependencies(name, args) || edits_many(call) => effects.push(ShellEffect::ChangesFolder),
        _ => {}
    }
    effects
}

/// Whether a formatter or fixer says that it left every file alone.
fn changed_nothing(output: &str) -> bool {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    let prettier_wrote = output.lines().any(|line| line.ends_with("ms") && line.split(' ').count() == 2);
    says(&["left unchanged", "(unchanged)", "All checks passed", "No fixes applied", "no offenses"])
        && !says(&["reformatted", " fixed", "Fixed "])
        && !prettier_wrote
}

fn of_git(args: &[String], output: &str) -> Option<ShellEffect> {
    let (verb, args) = args.split_first()?;
    let has = |options: &[&str]| args.iter().any(|arg| options.contains(&arg.as_str()));
    let names = operands(args, &["-m"]);
    let is_idle = || NOTHING_CHANGED.iter().any(|phrase| output.contains(phrase));
    let touches_code = || names.iter().any(|name| relevance::is_code(Path::new(name)));
    match (verb.as_str(), &names[..]) {
        ("stash", ["pop" | "apply", ..]) => (!is_idle()).then_some(ShellEffect::Unstash),
        ("stash", [] | ["push" | "save", ..]) => (!is_idle()).then_some(ShellEffect::Stash),
        ("checkout" | "switch", [name]) if has(&["-b", "-B", "-c", "-C"]) => {
            Some(ShellEffect::NewBranch((*name).to_owned()))
        }
        ("checkout" | "switch", []) if has(&["-"]) => Some(ShellEffect::Switch("-".to_owned())),
        ("checkout" | "switch", _) if output.contains("Already on") => None,
        ("checkout" | "switch", [name]) if !has(&["--"]) && !output.contains("Updated ") && !name.contains('.') => {
            Some(ShellEffect::Switch((*name).to_owned()))
        }
        ("checkout", [_, files @ ..]) if has(&["--"]) && !files.is_empty() => {
            files.iter().any(|name| relevance::is_code(Path::new(name))).then_some(ShellEffect::ChangesFolder)
        }
        ("restore", _) if has(&["--staged", "-S"]) && !has(&["--worktree", "-W"]) => None,
        ("checkout" | "switch" | "restore", _) => touches_code().then_some(ShellEffect::ChangesFolder),
        ("merge", [name]) if output.contains("Fast-forward") => Some(ShellEffect::FastForward((*name).to_owned())),
        ("merge" | "pull" | "rebase", _) => (!is_idle()).then_some(ShellEffect::ChangesFolder),
        ("cherry-pick" | "revert" | "am" | "apply", _) => {
            (!has(&["--check", "--stat", "--cached"])).then_some(ShellEffect::ChangesFolder)
        }
        ("reset", _) => has(&["--hard"]).then_some(ShellEffect::ChangesFolder),
        _ => None,
    }
}

fn changes_dependencies(program: &str, args: &[String]) -> bool {
    if !PACKAGE_MANAGERS.contains(&program)
        || args.iter().any(|arg| matches!(arg.as_str(), "-g" | "--global" | "--dry-run"))
    {
        return false;
    }
    match operands(args, &["-r", "-e", "--filter", "--prefix"])[..] {
        // These install a tool, not a dependency.
        ["install", ..] if matches!(program, "cargo" | "go") => false,
        ["install" | "i", _, ..] | ["pip", "install", _, ..] | ["audit", "fix", ..] => true,
        [verb, ..] => matches!(
            verb,
            "add" | "remove" | "rm" | "uninstall" | "update" | "upgrade" | "up" | "require" | "get" | "deps.update"
        ),
        [] => false,
    }
}

/// `xargs sed -i` and `find -exec sed -i`.
fn edits_many(call: &Call) -> bool {
    let editor = call.args().iter().position(|arg| matches!(arg.as_str(), "sed" | "perl"));
    let inner =
        editor.filter(|_| matches!(call.program(), "xargs" | "find" | "fd")).map(|at| call.args()[at..].to_vec());
    inner.is_some_and(|argv| Call { argv, ..Call::default() }.edits_in_place())
}

/// A script given on the command line that writes files is taken to write those that it names.
fn of_inline_script(call: &Call) -> Vec<ShellEffect> {
    let texts = || call.input.iter().chain(call.args());
    let Some(script) = texts().find(|text| WRITING_CODE.iter().any(|code| text.contains(code))) else {
        return Vec::new();
    };
    let is_path = |text: &&str| {
        let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
        (1..=5).contains(&extension.len())
            && extension.chars().all(|c| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_alphanumeric() || "/._-*".contains(c))
    };
    let paths: Vec<_> = script.split(['\'', '"']).filter(is_path).collect();
    match paths[..] {
        [] => vec![ShellEffect::ChangesFolder],
        // It probably reads the project and writes a report.
        [_, .., last] if last.starts_with("/tmp/") => Vec::new(),
        _ => paths.iter().map(|path| ShellEffect::Writes((*path).to_owned())).collect(),
    }
}
