//! What a shell call does to the project's files.

use std::path::Path;

use super::{Weight, relevance};
use crate::activity::runs::output::CommandOutput;
use crate::base::path::PathExt;
use crate::shell::runners::{self, Language};
use crate::shell::{Call, Complaint, Link, after_options, is_python, operands, program_name};

/// Package managers, and the file in which each lists a project's dependencies. Some keep no list.
const PACKAGE_MANAGERS: &[(&[&str], Option<&str>)] = &[
    (&["npm", "pnpm", "yarn", "bun"], Some("package.json")),
    (&["uv", "poetry", "pdm", "pipenv"], Some("pyproject.toml")),
    (&["cargo"], Some("Cargo.toml")),
    (&["go"], Some("go.mod")),
    (&["bundle"], Some("Gemfile")),
    (&["composer"], Some("composer.json")),
    (&["mix"], Some("mix.exs")),
    (&["pip", "pip3", "dotnet"], None),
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
const COMMITS_BROUGHT: &[&str] = &["Fast-forward", "Merge made by", "Successfully rebased", "CONFLICT", " changed, "];

/// The effect of one shell call on the project's files.
pub enum ShellEffect {
    /// A file, as the command names it.
    Writes(String, Weight),
    /// One file is copied or moved onto another.
    Copies {
        from: String,
        to: String,
    },
    /// Git puts these files or folders back as they were committed.
    Restores(Vec<String>),
    /// Files that it does not name.
    ChangesFolder(Weight),
    /// A pull, merge or rebase, with the files that it lists, if it lists them all.
    BringsCommits(Option<Vec<String>>),
    Commit,
    Stash,
    Unstash,
    NewBranch(String),
    Switch(String),
    /// The current branch became the same as this one.
    FastForward(String),
}

impl ShellEffect {
    /// Whether it is read off the command line, so that a client's record of the changed files knows better.
    pub fn is_guess(&self) -> bool {
        matches!(self, Self::Writes(..) | Self::ChangesFolder(_))
    }
}

pub fn of(printed: &CommandOutput, index: usize) -> Vec<ShellEffect> {
    let (call, output) = (&printed.calls()[index], printed.command.output.as_str());
    if printed.invocations[index].as_ref().is_some_and(|invocation| invocation.rewrites) {
        let has_started = runners::never_started(output).is_none();
        return Vec::from_iter(has_started.then_some(ShellEffect::ChangesFolder(Weight::Layout)));
    }
    let script_failed = printed.command.has_failed();
    if call.failure_shows && script_failed && !output.contains("CONFLICT") || call.program() == "touch" {
        return Vec::new();
    }
    if call.complaint.as_ref().is_some_and(Complaint::stopped_all) {
        return Vec::new();
    }
    // In a failed `a && b`, `b` may never have run.
    let follows_a_step = printed.calls()[..index].iter().any(|earlier| earlier.program() != "cd");
    let may_not_have_run = script_failed && call.link == Link::And && follows_a_step || call.complaint.is_some();
    let weight = if may_not_have_run { Weight::Unknown } else { Weight::Code };
    let written = call.words_written();
    // Beside `obj`, `bin` is what .NET builds. Elsewhere it may hold scripts.
    let is_built = |word: &&String| {
        let above = word.trim_end_matches('/').strip_suffix("bin");
        above.is_some_and(|above| written.iter().any(|it| it.trim_end_matches('/').strip_prefix(above) == Some("obj")))
    };
    let sources = written.iter().filter(|word| !is_built(word));
    let mut effects: Vec<_> = sources.map(|word| ShellEffect::Writes(word.clone(), weight)).collect();
    let argv = runners::unwrapped(call);
    let Some((path, args)) = argv.split_first() else { return effects };
    match program_name(path) {
        "cp" | "mv" if !may_not_have_run => {
            if let [from, to] = operands(args, &[])[..]
                && Path::new(to).extension().is_some()
                && !format!("{from}{to}").contains(['$', '*'])
            {
                return vec![ShellEffect::Copies { from: from.to_owned(), to: to.to_owned() }];
            }
        }
        "git" if effects.is_empty() => {
            effects.extend(of_git(after_options(args, &["-C", "-c"]), output, script_failed))
        }
        "gh" if args.starts_with(&["pr".into(), "checkout".into()]) => effects.push(ShellEffect::ChangesFolder(weight)),
        "patch" if effects.is_empty() && !args.iter().any(|arg| arg == "--dry-run") => {
            effects.push(ShellEffect::ChangesFolder(weight));
        }
        "find" if removes_code(call, printed.calls().get(index + 1)) => {
            effects.push(ShellEffect::ChangesFolder(Weight::Unknown));
        }
        _ if let Some(folder) = unpacks_into(call) => effects.push(match folder {
            "." | "./" | "$PWD" | "${PWD}" | "$(pwd)" => ShellEffect::ChangesFolder(Weight::Unknown),
            _ => ShellEffect::Writes(folder.to_owned(), Weight::Unknown),
        }),
        _ if edits_many(call) => effects.push(ShellEffect::ChangesFolder(weight)),
        name => {
            if is_python(name) || INTERPRETERS.contains(&name) && !call.edits_in_place() {
                effects.extend(of_inline_script(call, weight));
            }
            effects.extend(of_package_manager(name, args, weight));
        }
    }
    effects
}

fn of_git(args: &[String], output: &str, script_failed: bool) -> Option<ShellEffect> {
    let (verb, args) = args.split_first()?;
    let has = |options: &[&str]| args.iter().any(|arg| options.contains(&arg.as_str()));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    let names = operands(args, &["-m", "-s", "--source"]);
    let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let complains = || output.lines().any(|line| line.starts_with("fatal: ") || line.starts_with("error: "));
    match (verb.as_str(), &names[..]) {
        ("commit", _) => (!script_failed || says(&[" changed, "])).then_some(ShellEffect::Commit),
        ("stash", _) if says(&["No local changes", "No stash entries"]) => None,
        ("stash", ["pop" | "apply", ..]) => Some(ShellEffect::Unstash),
        ("stash", [] | ["push" | "save", ..]) => Some(ShellEffect::Stash),
        ("checkout" | "switch", _) if says(&["Already on"]) || complains() && !says(&["Switched to"]) => None,
        ("checkout" | "switch", [name]) if has(&["-b", "-B", "-c", "-C"]) => {
            Some(ShellEffect::NewBranch((*name).to_owned()))
        }
        ("checkout" | "switch", [name, _]) if has(&["-b", "-B", "-c", "-C"]) => {
            Some(ShellEffect::Switch((*name).to_owned()))
        }
        ("checkout" | "switch", []) if has(&["-"]) => Some(ShellEffect::Switch("-".to_owned())),
        ("switch", [name]) => Some(ShellEffect::Switch((*name).to_owned())),
        ("checkout", [name])
            if says(&["Switched to"]) || !has(&["--"]) && !says(&["Updated "]) && !name.contains('.') =>
        {
            Some(ShellEffect::Switch((*name).to_owned()))
        }
        ("restore", _) if has(&["--staged", "-S"]) && !has(&["--worktree", "-W"]) => None,
        ("checkout", ["HEAD", files @ ..]) => Some(ShellEffect::Restores(owned(files))),
        ("checkout", [source, files @ ..])
            if !files.is_empty() && args.get(1).is_some_and(|arg| arg == "--") && *source != "--" =>
        {
            files
                .iter()
                .any(|name| relevance::is_code(name.as_ref()))
                .then_some(ShellEffect::ChangesFolder(Weight::Code))
        }
        ("checkout" | "restore", files) => Some(ShellEffect::Restores(owned(files))),
        ("merge", [name]) if says(&["Fast-forward"]) && !name.contains('/') => {
            Some(ShellEffect::FastForward((*name).to_owned()))
        }
        ("merge" | "pull" | "rebase", _) => {
            let did_nothing = says(NOTHING_CHANGED) || script_failed || complains() || has(&["--abort"]);
            (says(COMMITS_BROUGHT) || !did_nothing).then(|| ShellEffect::BringsCommits(files_in_diffstat(output)))
        }
        ("cherry-pick" | "revert" | "am" | "apply", _) if has(&["--check", "--stat", "--cached"]) => None,
        ("cherry-pick" | "revert" | "am" | "apply", _) => Some(ShellEffect::ChangesFolder(Weight::Code)),
        ("reset", [] | ["HEAD"]) if has(&["--hard"]) => Some(ShellEffect::Restores(owned(&["."]))),
        ("reset", _) => has(&["--hard"]).then_some(ShellEffect::ChangesFolder(Weight::Code)),
        _ => None,
    }
}

/// The paths in lines such as ` src/tax.py | 4 ++--`, if there are as many as git counts.
fn files_in_diffstat(output: &str) -> Option<Vec<String>> {
    let path_in =
        |line: &str| Some(line.strip_prefix(' ')?.split_once(" | ")?.0.trim().trim_start_matches(".../").to_owned());
    let files: Vec<_> = output.lines().filter_map(path_in).collect();
    let total = output.lines().rfind(|line| line.contains(" changed"))?.split_whitespace().next()?;
    (total.parse() == Ok(files.len())).then_some(files)
}

fn of_package_manager(program: &str, args: &[String], weight: Weight) -> Option<ShellEffect> {
    let (_, manifest) = PACKAGE_MANAGERS.iter().find(|(names, _)| names.contains(&program))?;
    if !changes_dependencies(program, args) {
        return None;
    }
    Some(match manifest {
        Some(manifest) => ShellEffect::Writes((*manifest).to_owned(), weight),
        // What is installed into the environment may be a mere tool.
        None if args.iter().any(|arg| matches!(arg.as_str(), "-U" | "--upgrade") || arg.contains("==")) => {
            ShellEffect::ChangesFolder(weight)
        }
        None => ShellEffect::ChangesFolder(Weight::Unknown),
    })
}

fn changes_dependencies(program: &str, args: &[String]) -> bool {
    if args.iter().any(|arg| matches!(arg.as_str(), "-g" | "--global" | "--dry-run")) {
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

/// The folder into which it unpacks an archive. The files keep their old times, so the disk does not show them as changed.
fn unpacks_into(call: &Call) -> Option<&str> {
    let args = call.args();
    let after = |options: &[&str]| Some(args.windows(2).find(|pair| options.contains(&&*pair[0]))?[1].as_str());
    let joined = |option: &str| args.iter().find_map(|arg| arg.strip_prefix(option).filter(|value| !value.is_empty()));
    let has_letter = |arg: &String, letters: &str| {
        // The folder may be joined to its option.
        let options = arg.strip_prefix('-').filter(|it| !it.starts_with(['-', 'd', 'C']));
        options.is_some_and(|it| it.contains(|c| letters.contains(c)))
    };
    let folder = match call.program() {
        "unzip" if !args.iter().any(|arg| has_letter(arg, "chlptvZ")) => after(&["-d"]).or_else(|| joined("-d")),
        "tar" | "bsdtar" | "gtar" => {
            // Its first word is options, with a dash or without.
            let first = args.first().map(|word| format!("-{}", word.strip_prefix('-').unwrap_or(word)));
            let has = |letter, long| first.iter().chain(args).any(|arg| has_letter(arg, letter) || arg == long);
            (has("x", "--extract") && !has("O", "--to-stdout")).then_some(())?;
            after(&["-C", "--directory"]).or_else(|| joined("--directory=")).or_else(|| joined("-C"))
        }
        "7z" | "7za" if matches!(args.first()?.as_str(), "x" | "e") => joined("-o"),
        _ => return None,
    };
    Some(folder.unwrap_or("."))
}

/// `xargs sed -i` and `find -exec sed -i`.
fn edits_many(call: &Call) -> bool {
    let editor = call.args().iter().position(|arg| matches!(arg.as_str(), "sed" | "perl"));
    let inner =
        editor.filter(|_| matches!(call.program(), "xargs" | "find" | "fd")).map(|at| call.args()[at..].to_vec());
    inner.is_some_and(|argv| Call { argv, ..Call::default() }.edits_in_place())
}

/// Whether a `find` removes what it finds, itself or through the `next` call, and looks for names such as `*.py`.
fn removes_code(find: &Call, next: Option<&Call>) -> bool {
    let removes = |call: &Call| call.args().iter().any(|arg| matches!(arg.as_str(), "-delete" | "rm"));
    let is_fed = |call: &&Call| call.link == Link::Pipe && call.program() == "xargs";
    let folder = Path::new(find.args().first().filter(|arg| !arg.starts_with('-')).map_or(".", String::as_str));
    let is_code = |name: &Path| Language::of(name).is_some() && relevance::is_code(&folder.join(name));
    (removes(find) || next.filter(is_fed).is_some_and(removes))
        && !folder.is_rooted()
        && find.args().windows(2).any(|pair| matches!(&*pair[0], "-name" | "-iname") && is_code(pair[1].as_ref()))
}

/// A script given on the command line that writes files is taken to write those that it names.
fn of_inline_script(call: &Call, weight: Weight) -> Vec<ShellEffect> {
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
    let mut paths: Vec<_> = script.split(['\'', '"']).filter(is_path).collect();
    paths.dedup();
    match paths[..] {
        [] => vec![ShellEffect::ChangesFolder(Weight::Unknown)],
        // It probably reads the project and writes a report.
        [_, .., last] if last.starts_with("/tmp/") => Vec::new(),
        [path] => vec![ShellEffect::Writes(path.to_owned(), weight)],
        // Some of them it may only read.
        _ => paths.iter().map(|path| ShellEffect::Writes((*path).to_owned(), Weight::Unknown)).collect(),
    }
}
