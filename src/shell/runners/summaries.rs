//! The lines with which runners report their result.
//!
//! A pattern is matched at the start of a line, after colours, indentation and a wrapper's prefix are removed.

use super::Purpose::{self, Build, Format, Lint, Test, Types};

pub struct SummaryPattern {
    /// The programs that print it; empty when many do.
    pub tools: &'static str,
    pub purpose: Purpose,
    /// Text that the line must hold. It spares compiling and trying most patterns.
    pub keyword: &'static str,
    pub pattern: &'static str,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// The counts of a whole run.
    Totals,
    /// The counts of one piece of a run; another line may report a failure.
    Subtotals,
    Success,
    /// One piece of a run succeeded.
    PartialSuccess,
    Failure,
    /// One test passed.
    OneTest,
}

use Meaning::{Failure, OneTest, PartialSuccess, Subtotals, Success, Totals};

const fn row(
    tools: &'static str,
    purpose: Purpose,
    meaning: Meaning,
    keyword: &'static str,
    pattern: &'static str,
) -> SummaryPattern {
    SummaryPattern { tools, purpose, keyword, pattern, meaning }
}

const PYTEST: &str = r"=* ?(\d+ (passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests passed),? )+in [\d.]+ ?s";

#[rustfmt::skip]
pub const SUMMARIES: &[SummaryPattern] = &[
    // Python
    row("pytest", Test, Totals, "ed in ", PYTEST),
    row("pytest", Test, Totals, "error in ", PYTEST),
    row("pytest", Test, Totals, "errors in ", PYTEST),
    row("pytest", Test, Totals, "warning in ", PYTEST),
    row("pytest", Test, Totals, "warnings in ", PYTEST),
    row("pytest", Test, Totals, "rerun in ", PYTEST),
    row("pytest", Test, Totals, "no tests ran", r"=* ?no tests ran"),
    row("pytest", Test, Failure, "FAILED ", r"FAILED \S+::"),
    row("pytest", Test, Failure, "while loading conftest", r"ImportError while"),
    // The reader joins unittest's verdict to the "Ran" line before it.
    row("unittest", Test, Totals, "Ran ", r"Ran \d+ tests? in [\d.]+s (OK|FAILED|NO TESTS)"),
    row("unittest", Test, Failure, "FAILED (", r"FAILED \((failures|errors)="),
    row("ruff", Lint, Success, "All checks passed", r"All checks passed!"),
    row("ruff biome", Lint, Failure, "Found ", r"Found [1-9]\d* errors?(\.$| \(\d+ fixed, [1-9])"),
    row("ruff", Lint, Success, " 0 remaining", r"Found \d+ errors? \("),
    row("pylint", Lint, Success, "rated at 10.00", r"Your code has been rated"),
    row("flake8 pylint ruff", Lint, Failure, ".py:", r"\S+\.py:\d+:\d+: [A-Z]+\d{3}"),
    row("mypy", Types, Success, "Success: no issues", r"Success"),
    row("mypy tsc", Types, Failure, "Found ", r"Found [1-9]\d* errors? in "),
    row("pyright", Types, Success, "0 errors, ", r"0 errors, \d+ warnings?, \d+ (information|note)"),
    row("pyright", Types, Failure, " warning", r"[1-9]\d* errors?, \d+ warnings?, \d+ (information|note)"),
    row("black ruff", Format, Failure, "would be reformatted", r"\d+ files? would be reformatted"),
    row("black ruff", Format, Success, " file", r"\d+ files? (already formatted|(would be )?left unchanged)"),
    row("uv poetry build", Build, Success, "Successfully built", r"Successfully built \S+\.(whl|tar\.gz)"),
    // JavaScript
    row("jest", Test, Totals, "Tests: ", r"Tests: +(\d+ [a-z]+, )*\d+ total"),
    row("vitest", Test, Totals, "Tests  ", r"Tests +\d+ [a-z]+.*\(\d+\)"),
    row("jest vitest", Test, Failure, " failed", r"Test (Suites:|Files) +[1-9]\d* failed"),
    row("vitest", Test, Failure, "Errors  ", r"Errors +[1-9]\d* error"),
    row("jest vitest", Test, Totals, "No test", r"No test(s| files) found"),
    row("jest vitest", Test, Failure, "FAIL ", r"FAIL +\S+\.[cm]?[jt]sx?"),
    row("mocha", Test, Subtotals, " passing", r"\d+ passing( \(\d+m?s?\))?$"),
    row("mocha", Test, Subtotals, " failing", r"\d+ failing$"),
    row("playwright", Test, Subtotals, " passed (", r"\d+ passed \([\d.]+m?s?\)$"),
    row("playwright ava", Test, Subtotals, " failed", r"\d+ (tests? )?failed$"),
    row("ava", Test, Subtotals, " passed", r"\d+ tests? passed$"),
    row("node bun", Test, Subtotals, " pass", r"(# |ℹ )pass +\d+$|\d+ pass$"),
    row("node bun", Test, Subtotals, " fail", r"(# |ℹ )fail +\d+$|\d+ fail$"),
    row("node", Test, Failure, " cancelled ", r"(# |ℹ )cancelled [1-9]"),
    row("deno", Test, Totals, " passed", r"(ok|FAILED) \| \d+ passed"),
    row("cypress", Test, Success, "All specs passed!", r"\S* *All specs"),
    row("eslint stylelint", Lint, Failure, " problem", r"\S* ?\d+ problems? \([1-9]"),
    row("eslint stylelint", Lint, Success, " (0 errors", r"\S* ?\d+ problems? \(0"),
    row("eslint", Lint, Failure, "too many warnings", r"ESLint found"),
    row("eslint next", Lint, Success, "No ESLint warnings", r"\S* ?No ESLint"),
    row("oxlint", Lint, Success, " and 0 errors", r"Found \d+ warnings? and"),
    row("biome", Lint, Success, "No fixes applied", r"Checked \d+ files? in"),
    row("tsc", Types, Failure, "error TS", r"(\S+ (- )?)?error TS\d+"),
    row("svelte-check", Types, Success, "svelte-check found 0 errors", r"svelte-check"),
    row("prettier", Format, Success, "use Prettier code style", r"All matched"),
    row("prettier", Format, Failure, "Code style issues found", r"Code style"),
    row("vite", Build, Success, "built in ", r"\S+ built in \d"),
    row("next webpack", Build, Success, "ompiled successfully", r"(\S+ |webpack \S+ )?[Cc]ompiled successfully"),
    row("next", Build, Success, "prerendered as static", r"\S+ +\(Static\)"),
    row("next", Build, Failure, "Failed to compile", r"Failed to compile"),
    row("next", Build, Failure, "Build error occurred", r"> Build error"),
    row("vite", Build, Failure, "error during build", r"error during build"),
    row("webpack", Build, Failure, "compiled with ", r"webpack .*compiled with \d+ error"),
    row("", Build, Success, "uild complete", r"(\S+ +){0,2}[Bb]uild completed?(!| successfully| in )"),
    row("", Build, Success, "Build success", r"(\S+ ){0,2}Build success"),
    // Rust and Go
    row("cargo", Test, Subtotals, "test result: ", r"test result: (ok|FAILED)\."),
    row("cargo nextest", Test, Totals, " run: ", r"Summary \[.*\] +[\d/]+ tests? run: "),
    row("cargo", Test, Failure, "error: ", r"error: (test failed|doctest failed|test run failed|\d+ targets? failed)"),
    row("cargo", Build, Success, "target(s) in", r"Finished "),
    row("cargo", Build, Failure, "error: could not compile", r"error"),
    row("cargo rustc", Build, Failure, "error[E", r"error\[E\d+\]"),
    row("cargo rustfmt", Format, Failure, "Diff in ", r"Diff in \S+"),
    row("go", Test, PartialSuccess, "ok ", r"ok\s+\S+\s+([\d.]+s|\(cached\))(\s+coverage.*)?$"),
    row("go", Test, Subtotals, "[no test", r"(ok|\?)\s.*\[no test(s to run| files)\]"),
    row("go", Test, OneTest, "--- PASS: ", r"--- PASS"),
    row("go", Test, Failure, "FAIL", r"--- FAIL: |FAIL$|FAIL\s+\S+\s+([\d.]+s|\[)"),
    row("gotestsum", Test, Totals, "DONE ", r"DONE \d+ tests"),
    row("go", Build, Failure, ".go:", r"(vet: )?\S+\.go:\d+:\d+: .*[^)]$"),
    row("golangci-lint staticcheck", Lint, Failure, ".go:", r"\S+\.go:\d+:\d+: .*\(\w+\)$"),
    row("golangci-lint", Lint, Success, "0 issues.", r"0 issues\.$"),
    // JVM and .NET
    row("mvn", Test, Subtotals, "Tests run: ", r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(, Flakes: \d+)?$"),
    row("mvn", Test, Failure, "There are test failures", r".*"),
    row("mvn", Test, Subtotals, "Tests are skipped", r"Tests are skipped"),
    row("mvn", Test, Subtotals, "No tests to run", r"No tests to run"),
    row("gradle", Test, Totals, " completed, ", r"\d+ tests? completed, "),
    row("gradle", Test, Failure, "est FAILED", r"> Task \S+ FAILED"),
    row("gradle", Test, Subtotals, ":test ", r"> Task :test (NO-SOURCE|SKIPPED)"),
    row("mvn gradle", Build, Success, "BUILD SUCCESS", r"BUILD SUCCESS"),
    row("mvn gradle", Build, Failure, "BUILD FAIL", r"(\*\* )?BUILD FAIL"),
    row("sbt", Test, Subtotals, "Tests: succeeded", r"Tests: succeeded \d+"),
    row("dotnet", Test, Subtotals, "ed!  - Failed:", r"(Passed|Failed)!"),
    row("dotnet", Test, Totals, "Test summary: ", r"Test summary: total"),
    row("dotnet", Test, Subtotals, "No test ", r"No test (matches|is available)"),
    row("dotnet", Test, PartialSuccess, "Test Run Successful", r"Test Run"),
    row("dotnet", Test, Failure, "Test Run ", r"Test Run (Failed|Aborted)"),
    row("dotnet", Build, Success, "Build succeeded", r"Build succeeded"),
    row("dotnet", Build, Success, "0 Error(s)", r"0 Error"),
    row("dotnet", Build, Failure, " Error(s)", r"[1-9]\d* Error"),
    row("", Build, Failure, "Build FAILED", r"Build FAILED"),
    row("", Build, Failure, "Build failed", r"(\S+ )?Build failed"),
    // Ruby, PHP and Elixir
    row("rspec mix jasmine", Test, Subtotals, " failure", r"(\d+ (examples?|specs?|tests?|doctests?|propert(y|ies)|features?), )+\d+ failures?"),
    row("rails rake", Test, Totals, " assertions, ", r"\d+ (runs|tests), \d+ assertions, "),
    row("rubocop", Lint, Success, "no offenses detected", r"\d+ files? inspected"),
    row("rubocop", Lint, Failure, " inspected, ", r"\d+ files? inspected, \d+ offenses? detected($|.*correctable)"),
    row("phpunit", Test, Totals, "OK (", r"OK \(\d+ tests?, "),
    row("phpunit", Test, Totals, ", Assertions: ", r"Tests: \d+, Assertions"),
    row("phpunit", Test, Totals, "No tests executed", r"No tests executed"),
    row("pest artisan", Test, Totals, " assertions)", r"Tests: +\d+ [a-z]+"),
    row("phpstan psalm", Types, Success, "No errors", r"No errors( found!)?$"),
    row("mix", Build, Success, "Generated ", r"Generated \w+ app$"),
    row("mix", Build, Failure, "Compilation ", r"== Compilation error|Compilation failed"),
    row("credo", Lint, Success, "found no issues", r"\d+ mods/funs"),
    row("credo", Lint, Failure, "mods/funs, found ", r"\d+ mods/funs, found \d"),
    row("dialyzer", Types, Success, "done (passed successfully)", r"done"),
    row("dialyzer", Types, Failure, "done (warnings were emitted)", r"done"),
    row("mix", Format, Failure, "mix format failed", r"\*\* \(Mix\)"),
    // C and the rest
    row("ctest", Test, Totals, "% tests passed", r"\d+% tests passed, \d+ tests? failed out of \d+"),
    row("ctest", Test, Totals, "No tests were found", r"No tests were found"),
    row("gtest", Test, Subtotals, "[  PASSED  ]", r"\[  PASSED  \] \d+ tests?"),
    row("gtest", Test, Failure, "[  FAILED  ]", r"\[  FAILED  \]"),
    row("catch2", Test, Success, "All tests passed", r"(\S+ \+\d+( ~\d+)?: )?All tests passed(!| \(\d+ assertion)"),
    row("flutter dart", Test, Failure, "Some tests failed", r".*: Some tests failed"),
    row("unity", Test, Totals, " Failures ", r"\d+ Tests \d+ Failures \d+ Ignored"),
    row("meson automake", Test, Subtotals, ":  ", r"(Ok|Fail|# PASS|# FAIL): +\d+$"),
    row("swift xcodebuild", Test, Totals, "Executed ", r"Executed \d+ tests?, with "),
    row("swift", Test, Totals, "Test run with ", r"\S* ?Test run with [1-9]\d* tests? .*passed"),
    row("swift", Test, Failure, "Test run with ", r"\S* ?Test run with .*failed"),
    row("", Test, Totals, " passed", r"(Results?: +|Tests: +)?\d+ passed, \d+ failed\.?$"),
    row("bazel bazelisk", Test, Success, " pass", r"Executed \d+ out of \d+ tests?: [1-9]\d* tests? pass(es)?\.$"),
    row("bazel bazelisk", Test, Failure, " fail", r"Executed \d+ out of \d+ tests?: .* fails? "),
    row("docker", Build, Success, "naming to ", r"(=> => |#\d+ )naming to "),
    row("cmake make", Build, PartialSuccess, "[100%] Built target", r"\[100%\]"),
    row("xcodebuild", Build, Success, "** BUILD SUCCEEDED", r"\*\*"),
    row("", Build, Failure, "error", r"\S+(:\d+(:\d+)?|\(\d+,\d+\)): (fatal )?error( CS\d+)?: "),
    row("", Build, Failure, "ld returned", r"collect2: error"),
    row("ninja", Build, Failure, "ninja: build stopped", r"ninja"),
    row("flutter dart", Lint, Success, "No issues found!", r"No issues found!"),
    // Hook managers print a line for each check.
    row("pre-commit", Lint, PartialSuccess, "...Passed", r".*(lint|ruff|flake8|clippy|rubocop|vet).*Passed$"),
    row("pre-commit", Lint, Failure, "...Failed", r".*(lint|ruff|flake8|clippy|rubocop|vet).*Failed$"),
    row("pre-commit", Types, PartialSuccess, "...Passed", r".*(mypy|pyright|tsc|type).*Passed$"),
    row("pre-commit", Types, Failure, "...Failed", r".*(mypy|pyright|tsc|type).*Failed$"),
    row("pre-commit", Format, PartialSuccess, "...Passed", r".*(black|format|fmt|prettier).*Passed$"),
    row("pre-commit", Format, Failure, "...Failed", r".*(black|format|fmt|prettier).*Failed$"),
    row("pre-commit", Test, PartialSuccess, "...Passed", r"(.* )?(pytest|tests?|jest|vitest)\.+Passed$"),
    row("pre-commit", Test, Failure, "...Failed", r"(.* )?(pytest|tests?|jest|vitest)\.+Failed$"),
];
