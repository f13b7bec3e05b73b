//! Tasks and scripts that a project defines. Their names hint at what they do, and their output tells the rest.

use super::Invocation;
use super::Purpose::{Format, Lint, Test, Umbrella};
use super::programs::{FIXING, RunnerCall};
use super::selection::{self, Filters, has_option};
use super::table::{TASK_NAMES, TaskRunner};
use crate::shell::{after_options, is_python, operands, program_name};

const INTERPRETERS: &[&str] =
    &["sh", "bash", "zsh", "node", "tsx", "ts-node", "ruby", "perl", "pwsh", "powershell", "lua"];
/// With these an interpreter takes its code from the command line or from its input.
const INLINE: &[&str] =
    &["-", "-c", "-e", "-p", "-pi", "-pe", "-ne", "-n", "--eval", "--print", "-Command", "-command"];
/// Programs that at most show the output of a run from another time or place.
#[rustfmt::skip]
const BYSTANDERS: &[&str] = &[
    "cat", "bat", "tac", "nl", "less", "more", "head", "tail", "grep", "egrep", "rg", "ag", "sed", "awk", "cut", "sort",
    "uniq", "tr", "wc", "tee", "jq", "yq", "diff", "echo", "printf", "ls", "find", "fd", "tree", "stat", "file", "du",
    "which", "type", "command", "test", "true", "false", ":", ".", "source", "cd", "pushd", "popd", "pwd", "set",
    "export", "unset", "exit", "sleep", "wait", "date", "env", "mkdir", "rm", "cp", "mv", "touch", "chmod", "ln", "kill",
    "ps", "tar", "gh", "glab", "curl", "wget", "journalctl", "kubectl", "tmux", "sqlite3", "psql", "pip", "pip3", "uv",
    "poetry", "bundle", "go", "apply_patch", "patch", "read", "strings", "zcat", "screen", "zellij", "afterrun",
];
/// Subcommands with which any program shows what another process printed.
const SHOWING_VERBS: &[&str] = &["logs", "capture", "capture-pane", "get-text", "peek"];
/// Words in a task's name that do not narrow it.
#[rustfmt::skip]
const WHOLE_SUITE: &[&str] = &[
    "test", "tests", "spec", "specs", "run", "runtests", "all", "ci", "full", "once", "cov", "coverage", "verbose",
    "quiet", "race", "docker", "pytest", "jest", "vitest", "sh", "py", "js", "mjs", "ts", "ps1", "local", "everything", "fix", "pre",
    "commit", "push",
];

pub fn identify(path: &str, args: &[String]) -> Option<Invocation> {
    let name = program_name(path);
    if let Some(runner) = TaskRunner::named(name).next() {
        of_task_runner(name, runner, args)
    } else if INTERPRETERS.contains(&name) || is_python(name) {
        let from_script = after_options(args, &["-ExecutionPolicy", "--import", "--require", "-r"]);
        let (script, rest) = from_script.split_first()?;
        let options = &args[..args.len() - from_script.len()];
        if has_option(options, INLINE) {
            None
        } else if options.iter().any(|option| option == "--run") {
            task(name, script, rest)
        } else if let Some(runner) = RunnerCall::of(program_name(script), rest) {
            runner.invocation()
        } else {
            script_named(script, rest)
        }
    } else if name == "git" {
        let verb =
            after_options(args, &["-C", "-c"]).first().filter(|verb| matches!(verb.as_str(), "commit" | "push"))?;
        Some(Invocation { tool: format!("git {verb}"), is_task: true, ..Invocation::default() })
    } else if BYSTANDERS.contains(&name)
        || is_cmdlet(path)
        || args.iter().take(3).any(|arg| SHOWING_VERBS.contains(&arg.as_str()))
    {
        None
    } else {
        script_named(path, args)
    }
}

/// PowerShell's own commands, such as `Test-Path` and `Format-Table`.
fn is_cmdlet(word: &str) -> bool {
    word.contains('-') && !word.contains(['.', '/']) && word.split('-').all(|part| part.starts_with(char::is_uppercase))
}

fn script_named(path: &str, args: &[String]) -> Option<Invocation> {
    let file = program_name(path);
    // `./dev test` names its task as `just test` does.
    if let Some((verb, rest)) = args.split_first()
        && path.contains('/')
        && (matches!(verb.as_str(), "test" | "lint" | "build" | "typecheck")
            || rest.is_empty() && matches!(verb.as_str(), "check" | "ci" | "fmt" | "format"))
    {
        return task(file, verb, rest);
    }
    let mut script = Invocation { tool: file.to_owned(), ..task("", file, args)? };
    // `python check_rows.py` is as a rule a probe written for the moment, and `fix_imports.py` is no formatter.
    let is_projects_own = path.contains('/') && !path.starts_with(['/', '$']) || script.partial_bundles.is_empty();
    script.purposes.retain(|purpose| *purpose != Umbrella || is_projects_own);
    script.rewrites &= !script.purposes.is_empty();
    Some(script)
}

fn of_task_runner(program: &str, runner: &TaskRunner, args: &[String]) -> Option<Invocation> {
    let (own, _) = args.split_at(args.iter().position(|arg| arg == "--").unwrap_or(args.len()));
    let (options, mut invocation) =
        if runner.takes_several { several_tasks(program, runner, args)? } else { one_task(program, runner, args)? };
    // In `just test -n 4` the option is the task's.
    let long_options: Vec<_> = own.iter().filter(|arg| arg.starts_with("--")).cloned().collect();
    if has_option(if runner.takes_several { own } else { &options }, runner.dry)
        || has_option(&long_options, runner.dry)
    {
        return None;
    }
    invocation.selection.extend(selection::of(Filters::Own(runner.filters, runner.narrowing), &options));
    invocation.languages.extend(runner.languages);
    let keeps_going = |arg: &String| arg.starts_with("-j") || matches!(arg.as_str(), "-k" | "-i" | "--parallel");
    invocation.is_parallel = runner.is_parallel || options.iter().any(keeps_going);
    let is_muted = has_option(own, &["-s", "--silent", "-q", "--quiet", "--reporter", "--loglevel"]);
    invocation.reports_failure = runner.reports_failure && invocation.is_task && !is_muted;
    invocation.needs_summary |= has_option(own, &["--if-present"]);
    Some(invocation)
}

/// The runner's own options, and the task that follows them.
fn one_task(program: &str, runner: &TaskRunner, args: &[String]) -> Option<(Vec<String>, Invocation)> {
    let (mut options, mut rest, mut has_verb) = (Vec::new(), args, false);
    while let [word, after @ ..] = rest {
        let length = if runner.valued.contains(&word.as_str()) { 2 } else { usize::from(word.starts_with('-')) };
        if length > 0 {
            options.extend_from_slice(rest.get(..length)?);
            rest = &rest[length..];
        } else if runner.verbs.contains(&word.as_str()) {
            (rest, has_verb) = (after, true);
        } else {
            break;
        }
    }
    let Some((name, after)) = rest.split_first() else {
        return Some((options, task(program, runner.default_task?, &[])?));
    };
    if !has_verb && runner.own_commands.contains(&name.as_str()) {
        return None;
    }
    // `pnpm vitest` starts the program of that name.
    if runner.starts_programs
        && let Some(started) = RunnerCall::of(name, after)
    {
        return Some((options, started.invocation()?));
    }
    // `pnpm turbo build` starts another task runner.
    if runner.starts_programs
        && let Some(started) = TaskRunner::named(name).find(|it| it.takes_several && !after.is_empty())
    {
        return Some((options, of_task_runner(name, started, after)?));
    }
    // npm keeps for itself the options that come before `--`.
    let (before_dashes, _) = after.split_at(after.iter().position(|arg| arg == "--").unwrap_or(after.len()));
    let picks =
        before_dashes.iter().filter(|arg| runner.filters.iter().any(|filter| arg.starts_with(&format!("{filter}="))));
    options.extend(picks.cloned());
    options
        .extend(before_dashes.windows(2).filter(|pair| runner.filters.contains(&pair[0].as_str())).flatten().cloned());
    let named = task(program, if name == "t" { "test" } else { name }, after)?;
    match runner.default_task {
        // `tox -e py312` names an environment.
        Some(default) if named.purposes.is_empty() => Some((options, task(program, default, after)?)),
        _ => Some((options, named)),
    }
}

/// The runner's own options, and its tasks taken as one.
fn several_tasks(program: &str, runner: &TaskRunner, args: &[String]) -> Option<(Vec<String>, Invocation)> {
    let (own, handed_on) = args.split_at(args.iter().position(|arg| arg == "--").unwrap_or(args.len()));
    let is_word = |word: &&str| !word.contains(['=', '$']) && word.parse::<u32>().is_err();
    let words: Vec<_> = operands(own, runner.valued).into_iter().filter(is_word).collect();
    let by_option = own.iter().filter_map(|arg| arg.split_once('='));
    let by_option = by_option.filter(|(option, _)| runner.task_options.contains(option)).map(|(_, value)| value);
    let named = words.iter().copied().filter(|word| !runner.verbs.contains(word)).chain(by_option);
    let mut goals: Vec<_> = named.flat_map(|word| word.split(',')).collect();
    if goals.is_empty() {
        goals.extend(runner.default_task);
    }
    let mut all = Invocation { tool: program.trim_end_matches('w').to_owned(), is_task: true, ..Invocation::default() };
    all.selection.extend(words.iter().filter(|word| runner.narrowing.contains(word)).map(|word| word.to_string()));
    all.selection.extend(selection::of(Filters::OfAnyRunner, handed_on));
    for goal in goals {
        let Some(one) = task(program, goal, &[]) else { continue };
        let fixed = runner.goals.iter().find(|(name, _)| *name == goal).map(|(_, purposes)| *purposes);
        // `:app:test` builds what `test` does.
        let implied = runner.goals.iter().find(|(name, _)| *name == "test" && one.purposes == [Test]);
        for purpose in fixed.or(implied.map(|(_, purposes)| *purposes)).unwrap_or(&one.purposes) {
            if !all.purposes.contains(purpose) {
                all.purposes.push(*purpose);
            }
        }
        all.is_ambiguous |= fixed == Some(&[Test, Umbrella]);
        all.rewrites |= one.rewrites;
        all.selection.extend(one.selection);
        all.partial_bundles.extend(one.partial_bundles);
        if runner.names_projects && one.purposes.is_empty() {
            all.selection.push(goal.to_owned());
        }
    }
    let skips_tests = own.iter().any(|arg| runner.skips_tests.iter().any(|option| arg.starts_with(option)))
        || own.windows(2).any(|pair| pair[0] == "-x" && pair[1] == "test");
    all.purposes.retain(|purpose| !(skips_tests && *purpose == Test));
    let options = own.iter().filter(|arg| !words.contains(&arg.as_str())).cloned().collect();
    Some((options, all))
}

/// `None` where the name is none that a task or file would have, or its arguments ask for a dry run.
fn task(runner: &str, name: &str, args: &[String]) -> Option<Invocation> {
    let is_name_part = |c: char| c.is_alphanumeric() || "-_.:/@#+".contains(c);
    if !name.starts_with(|c: char| c.is_alphanumeric() || "._:/".contains(c)) || !name.chars().all(is_name_part) {
        return None;
    }
    let words = words_of(&name.replace("pre-commit", "precommit").replace("pre-push", "prepush"));
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let (own_words, purposes) = TASK_NAMES.iter().copied().find(|(list, _)| has(list)).unwrap_or_default();
    let is_dry =
        |arg: &String| arg.starts_with("--") && selection::test_runners().any(|it| it.dry.contains(&arg.as_str()));
    if purposes == [Test] && args.iter().any(is_dry) {
        return None;
    }
    let mut selection = selection::of(Filters::OfAnyRunner, args);
    let is_whole = |word: &String| {
        WHOLE_SUITE.contains(&word.as_str()) || purposes == [Umbrella] && own_words.contains(&word.as_str())
    };
    let mut partial_bundles = Vec::new();
    match purposes {
        _ if words.iter().all(is_whole) => {}
        [Test] => selection.push(name.to_owned()),
        [Umbrella] => partial_bundles.push(name.to_owned()),
        _ => {}
    }
    let rewrites = match purposes {
        [Format] => !has(&["check", "verify", "ci"]) && !has_option(args, &["--check"]),
        [Lint | Umbrella] => has(&["fix", "autofix", "write", "apply"]) || has_option(args, FIXING),
        _ => matches!(name, "fix" | "autofix"),
    };
    let tool = format!("{runner} {name}");
    Some(Invocation {
        tool,
        purposes: purposes.to_vec(),
        is_task: true,
        selection,
        partial_bundles,
        rewrites,
        ..Invocation::default()
    })
}

/// Splits at punctuation and where a capital follows a small letter: "test:unit", "spotlessCheck".
fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
