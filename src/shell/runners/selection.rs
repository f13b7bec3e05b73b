//! Which part of a project a runner's arguments pick.

use super::Purpose;
use super::table::{RUNNERS, Runner};

/// Options whose value picks a part, whatever the program.
const FILTERS: &[&str] = &["--filter", "--only", "--exclude"];
/// Options known to take no value, so that the next word is an operand.
#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "-", "--", "-q", "-qq", "-v", "-vv", "-vvv", "-x", "-s", "-xvs", "-xv", "-xq", "-sv", "-vs", "-race", "--run",
    "--quiet", "--verbose", "--release", "--exact", "--workspace", "--all", "--all-features", "--all-targets",
    "--locked", "--offline", "--nocapture", "--strict", "--noEmit", "--check", "--write", "--fix", "--runInBand",
    "--coverage", "--no-coverage", "--silent", "--no-fail-fast", "--passWithNoTests",
];
/// Options whose value can look like the path of a test.
#[rustfmt::skip]
const PATH_OPTIONS: &[&str] = &[
    "-c", "-o", "-p", "-r", "-t", "-C", "--config", "--cov", "--cov-report", "--junitxml", "--rootdir", "--require",
    "--import", "--test-dir", "--manifest-path", "--prefix", "--dir", "--cwd", "--settings", "--configuration",
    "--reporter", "--logger", "--env", "--project", "--build", "-e", "-coverprofile", "-destination", "--format",
];
/// Operands that stand for everything.
const WHOLE: &[&str] =
    &[".", "...", "test", "tests", "spec", "src", "lib", "app", "run", "discover", "check", "analyse"];
const FOLDER_OPTIONS: &[&str] = &["-C", "--directory", "--prefix", "--cwd", "--dir"];
/// The last word in the name of a variable whose value picks tests.
const PICKING_VARIABLES: &[&str] =
    &["TEST", "TESTS", "SPEC", "FILTER", "PATTERN", "GREP", "ONLY", "SKIP", "RUN", "PKG", "PKGS", "FILE", "FILES"];
/// The end of the name of a variable that holds more arguments.
const ARGUMENT_VARIABLES: &[&str] = &["OPTS", "FLAGS", "ARGS"];

/// The options that pick a part.
#[derive(Clone, Copy)]
pub enum Filters {
    /// Those that take a value, and those that take none.
    Own(&'static [&'static str], &'static [&'static str]),
    /// A task hands its arguments to a runner that the command does not name.
    OfAnyRunner,
}

impl Filters {
    fn takes_value(self, option: &str) -> bool {
        FILTERS.contains(&option)
            || match self {
                Self::Own(filters, _) => filters.contains(&option),
                // To most runners, `-n` is the number of workers.
                Self::OfAnyRunner => option != "-n" && test_runners().any(|runner| runner.filters.contains(&option)),
            }
    }

    fn narrows(self, option: &str) -> bool {
        match self {
            Self::Own(_, narrowing) => narrowing.contains(&option),
            Self::OfAnyRunner => test_runners().any(|runner| runner.narrowing.contains(&option)),
        }
    }
}

pub fn test_runners() -> impl Iterator<Item = &'static Runner> {
    RUNNERS.iter().filter(|runner| runner.purposes.first() == Some(&Purpose::Test))
}

/// Whether one of the options is given, alone or with `=value`.
pub fn has_option(args: &[String], options: &[&str]) -> bool {
    let is_given = |arg: &String| match arg.split_once('=') {
        Some((option, value)) => options.contains(&arg.as_str()) || options.contains(&option) && value != "false",
        None => options.contains(&arg.as_str()),
    };
    !options.is_empty() && args.iter().any(is_given)
}

pub fn of(filters: Filters, args: &[String]) -> Vec<String> {
    let mut selection = Vec::new();
    let mut previous = "";
    for arg in args {
        let is_value = !previous.is_empty() && filters.takes_value(previous);
        let picks = if arg.starts_with('-') {
            let (option, value) = arg.split_once(['=', ':']).unzip();
            filters.narrows(option.unwrap_or(arg))
                || value.is_some() && option.is_some_and(|it| filters.takes_value(it))
        } else if let Some((name, value)) = arg.split_once('=').filter(|(name, _)| !is_value && !name.contains('/')) {
            variable_picks(name, value)
        } else {
            is_value || !filters.takes_value(arg) && is_narrowing_operand(arg, previous)
        };
        if picks {
            selection.push(arg.clone());
        }
        previous = arg;
    }
    selection
}

/// Whether `NAME=value`, in front of a command or among a task's arguments, picks some of the tests.
pub fn variable_picks(name: &str, value: &str) -> bool {
    if ARGUMENT_VARIABLES.iter().any(|end| name.ends_with(end)) {
        let args: Vec<_> = value.split_whitespace().map(str::to_owned).collect();
        return !of(Filters::OfAnyRunner, &args).is_empty();
    }
    let words: Vec<_> = name.split('_').collect();
    let is_about_tests = words.len() == 1 || words.iter().any(|word| word.contains("TEST") || *word == "E2E");
    let is_switch = matches!(value, "" | "0" | "1" | "true" | "false");
    let names_tests = !is_switch && words.last().is_some_and(|last| PICKING_VARIABLES.contains(last));
    is_about_tests && (names_tests || words.contains(&"SKIP") && matches!(value, "1" | "true"))
}

fn is_narrowing_operand(word: &str, previous: &str) -> bool {
    let may_be_value = previous.starts_with('-') && !previous.contains('=') && !FLAGS.contains(&previous);
    let looks_like_tests = ["/", "::", "test", "spec"].iter().any(|part| word.contains(part));
    let bare = word.trim_start_matches("./").trim_matches('/');
    let is_whole = bare.is_empty() || WHOLE.contains(&bare) || bare.ends_with(".sln") || bare.contains("**");
    !is_whole && (!may_be_value || (looks_like_tests && !PATH_OPTIONS.contains(&previous)))
}

/// The folder that an option such as `make -C` moves to.
pub fn folder(argv: &[String]) -> Option<&str> {
    argv.windows(2).find(|pair| FOLDER_OPTIONS.contains(&pair[0].as_str())).map(|pair| pair[1].as_str())
}

/// The workspace that a wrapper picks, as in `pnpm --filter web exec vitest`.
pub fn workspace(wrapper_words: &[String]) -> Option<&String> {
    let is_filter = |word: &str| matches!(word, "--filter" | "-F" | "--workspace" | "--package");
    let picks = wrapper_words.first().is_some_and(|program| matches!(program.as_str(), "pnpm" | "npm" | "uv"));
    wrapper_words.windows(2).find(|pair| picks && is_filter(&pair[0])).map(|pair| &pair[1])
}
