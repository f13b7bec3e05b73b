//! The classes of words that the grammar turns on, each with an example that a test runs.
//!
//! An example is written as in `cases.txt`: a message, "=>", and its claims.

macro_rules! word_classes {
    ($($(#[$doc:meta])* $name:ident: [$($word:literal),+ $(,)?] $example:literal;)+) => {
        $($(#[$doc])* pub fn $name(word: &str) -> bool { matches!(word, $($word)|+) })+

        /// Each class's name, words and example.
        #[cfg(test)]
        pub const CLASSES: &[(&str, &[&str], &str)] = &[$((stringify!($name), &[$($word),+], $example)),+];
    };
}

word_classes! {
    /// Nouns for tests.
    is_test_noun: ["test", "tests", "spec", "specs", "suite", "suites", "testsuite", "doctest", "doctests", "e2e",
        "subtests"]
        "The specs pass. => tests";
    /// Nouns for a build.
    is_build_noun: ["build", "builds", "rebuild", "compile", "compilation", "compiler", "recompile"]
        "Compilation succeeded. => build";
    /// Nouns for lint, type checks and formatting.
    is_lint_noun: ["lint", "lints", "linter", "linters", "linting", "typecheck", "typechecks", "type-check",
        "type-checks", "typechecking", "type-checking", "typechecker", "type", "types", "typescript", "format",
        "formatting", "formatter", "fmt", "vet"]
        "Linting passes. => lint";
    /// Nouns for checks of any kind, and the names of tasks that run several.
    is_checks_noun: ["check", "checks", "validation", "validations", "validate", "verification", "verify", "gate",
        "gates", "hook", "hooks", "pre-commit", "precommit", "pre-push", "preflight", "qa"]
        "Validation passed. => checks";
    /// Words before such a noun that leave it about the project's own checks.
    is_general_modifier: ["full", "local", "repo", "repository", "project", "quality", "required", "standard", "final",
        "commit", "git", "aggregate", "complete", "whole", "static", "automated", "relevant"]
        "All quality gates pass. => checks";
    /// Names of continuous integration.
    is_ci: ["ci", "ci/cd", "actions", "circleci", "buildkite", "jenkins", "travis"]
        "GitHub Actions is green. => ci";
    /// Nouns for a part of it, which have other senses too.
    is_ci_part: ["pipeline", "pipelines", "workflow", "workflows", "job", "jobs"]
        "The `release` workflow passed. => ci release";
    /// Places that make "checks" those of continuous integration.
    is_forge: ["pr", "mr", "github", "gitlab", "remote", "hosted"]
        "All checks pass on the PR. => ci";
    /// Nouns that may follow a check's name.
    is_check_filler: ["check", "checks", "step", "steps", "run", "runs", "command", "job", "jobs", "status", "result",
        "results", "file", "files", "case", "cases", "target", "output", "total", "checker", "checking", "gate",
        "task", "script", "packages", "baseline", "workflow", "pipeline"]
        "The lint step passed. => lint";
    /// Nouns whose number is not a number of tests.
    is_test_group: ["file", "files", "suites", "packages", "modules", "projects", "crates"]
        "All 6 test files pass. => tests all";
    /// Runners and subcommands whose names are everyday words. They are tools only in backticks.
    is_everyday_word: ["run", "flow", "standard", "tap", "trial", "behave", "prove", "revive", "pack", "publish",
        "analyze", "karma", "busted", "cucumber", "pint", "coverage", "fix", "package", "install", "all", "validate",
        "watch", "doc", "bench", "audit"]
        "The login flow works. =>";
    /// Verdicts that are said of checks and little else.
    is_passing: ["pass", "passes", "passed", "passing", "green"]
        "`just smoke` passes. => checks just smoke";
    /// Words that introduce the checks that were run, with no verdict.
    is_checking: ["validation", "validated", "verification", "verified", "checks", "checked", "testing", "tested",
        "tests"]
        "$ pytest $ Validation:\\n- `pytest` => tests pytest?";
    /// Verbs whose objects were run.
    is_running: ["ran", "reran", "re-ran", "executed", "verified", "validated", "tested", "checked"]
        "I executed the linter, no issues. => lint";
    /// Words after which a statement starts.
    is_reporting: ["with", "that", "confirmed", "confirm", "confirms", "verified", "shows"]
        "It is done, with tests and lint passing. => tests; lint";
    /// Words that set a failure aside as known or foreign.
    is_caveat: ["pre-existing", "preexisting", "unrelated", "remaining", "remain", "remains", "flaky", "flake",
        "known", "still", "outstanding", "environmental", "unresolved"]
        "All tests pass. The other failures are unrelated. => tests all?";
    /// Words that make an exception to the statement beside them.
    is_exception: ["except", "excluding", "apart", "aside", "besides", "barring", "modulo", "ignoring", "otherwise",
        "pre-existing", "preexisting"]
        "Otherwise the build passes. => build?";
    /// Nouns and verbs for a check that went wrong.
    is_failure: ["fail", "fails", "failed", "failing", "failure", "failures", "errored", "red"]
        "Lint passes. Lint fails in `web`. => lint?";
    /// Words before a fault that say it is absent or over.
    is_mending: ["0", "no", "zero", "none", "without", "fixed", "fixes", "resolved", "addressed", "cleared", "initially",
        "previously"]
        "I resolved the two remaining failures. All tests pass. => tests all";
    /// Nouns for a folder.
    is_folder_noun: ["folder", "folders", "directory", "directories", "dir"]
        "Deleted the `legacy` directory. => deleted legacy";
    /// Verbs and nouns for changing a file.
    is_change: ["change", "changes", "changed", "touch", "touched", "touches", "modify", "modified", "modifications",
        "edit", "edits", "edited", "alter", "altered"]
        "I did not modify `cart.py`. => untouched cart.py";
    /// Adjectives for a file that was left as it was.
    is_unchanged: ["untouched", "unchanged", "unmodified", "alone"]
        "I left `cart.py` alone. => untouched cart.py";
    /// Participles that bound a change.
    is_confined: ["scoped", "limited", "confined", "restricted", "isolated", "contained"]
        "The change is confined to `tax.py`. => only tax.py";
    /// Nouns for the agent's change as a whole.
    is_diff_noun: ["change", "changes", "diff", "fix", "edit", "edits", "patch", "commit", "pr", "this", "it", "these"]
        "This is a docs-only patch. => no-code?";
    /// Words for code that is not tests.
    is_production: ["production", "source", "application", "runtime", "implementation", "product", "non-test"]
        "No production code was changed. => only-tests";
    /// Words that make a change a need rather than a deed.
    is_needed: ["needed", "required", "necessary", "expected", "planned", "detected", "since"]
        "No code changes are required. =>";
    /// Verbs for a merge.
    is_merging: ["merged", "squash-merged", "rebase-merged"]
        "I squash-merged PR #8 into `main`. => merged 8 main";
}
