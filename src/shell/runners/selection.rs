//! Which part of a project a runner's arguments pick.

use crate::base::text::is_listed;

/// Options whose value picks tests.
const FILTERS: &str = "-k -m -t -g -run -skip -pl -Dtest -Dit.test --filter --grep --tests --test --bin --package \
    --only --exclude --ignore --ignore-glob --deselect --skip --example --tag --group --testsuite --shard --name \
    --testNamePattern --testPathPattern --testPathPatterns --testPathIgnorePatterns --test-name-pattern --spec";
/// The same, but only for some programs.
const OWN_FILTERS: &[(&str, &str)] = &[
    ("cargo", "-p -E"),
    ("rspec", "-e"),
    ("ctest", "-R -E -L"),
    ("npm", "-w --workspace"),
    ("pnpm turbo", "-F"),
    ("tox", "-e"),
    ("rails", "-n"),
];
const NARROWING_FLAGS: &str = "--lf --last-failed --failed --stale --only-failures --onlyChanged --changed --lib --doc \
    --bins --ignored -short";
/// Options known to take no value, so that the next word is an operand.
const FLAGS: &str = "- -- -q -qq -v -vv -vvv -x -s -xvs -xv -xq -sv -vs -race --run --quiet --verbose --release --exact \
    --workspace --all --all-features --all-targets --locked --offline --nocapture --strict --noEmit --check --write --fix";
/// Options whose value can look like the path of a test.
const PATH_OPTIONS: &str = "-c -o -p -r -C --config --cov --cov-report --junitxml --rootdir --require --import --test-dir \
    --manifest-path --prefix --dir --cwd --settings --configuration --reporter --logger --env --project --build -e";
/// Operands that stand for everything.
const WHOLE: &str = ". ... test tests spec src lib app run discover check analyse";
const FOLDER_OPTIONS: &str = "-C --directory --prefix --cwd --dir";

pub fn of(program: &str, args: &[String]) -> Vec<String> {
    let own_filters =
        OWN_FILTERS.iter().find(|(names, _)| is_listed(names, program)).map_or("", |(_, options)| options);
    let is_filter = |option: &str| is_listed(FILTERS, option) || is_listed(own_filters, option);
    let mut selection = Vec::new();
    let mut previous = "";
    for arg in args {
        let picks = match arg.split_once('=') {
            Some((option, _)) if !is_filter(previous) => is_filter(option) || is_listed("TEST TESTS SPEC ARGS", option),
            _ if arg.starts_with('-') => is_listed(NARROWING_FLAGS, arg),
            _ => is_filter(previous) || is_narrowing_operand(arg, previous),
        };
        if picks {
            selection.push(arg.clone());
        }
        previous = arg;
    }
    selection
}

fn is_narrowing_operand(word: &str, previous: &str) -> bool {
    let may_be_value = previous.starts_with('-') && !previous.contains('=') && !is_listed(FLAGS, previous);
    let looks_like_tests = ["/", "::", "test", "spec"].iter().any(|part| word.contains(part));
    let bare = word.trim_start_matches("./").trim_matches('/');
    let is_whole = bare.is_empty() || is_listed(WHOLE, bare) || bare.ends_with(".sln") || bare.contains("**");
    !is_whole && (!may_be_value || (looks_like_tests && !is_listed(PATH_OPTIONS, previous)))
}

/// The folder that an option such as `make -C` moves to.
pub fn folder(argv: &[String]) -> Option<&str> {
    argv.windows(2).find(|pair| is_listed(FOLDER_OPTIONS, &pair[0])).map(|pair| pair[1].as_str())
}
