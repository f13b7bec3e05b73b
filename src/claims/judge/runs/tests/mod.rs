mod accusing;
mod staleness;
mod workspaces;

use crate::agents::session::example::session;
use crate::agents::session::{Action, Command, Ending, Session};
use crate::claims::Verdict;
use crate::claims::pipeline::in_transcript;

const GREEN: &str = "12 passed in 0.10s";
const RED: &str = "FAILED tests/test_tax.py::test_round\n1 failed, 11 passed in 0.10s";
const CARGO_GREEN: &str = "test result: ok. 12 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out";
const ALL: &str = "All tests pass.";
const BUILDS: &str = "The build succeeds.";
const LINT: &str = "Lint passes.";

fn ran(text: &str, output: &str, exit_code: i32) -> Session {
    session().edited("src/tax.py").ran(text, output, exit_code)
}

fn green() -> Session {
    ran("pytest", GREEN, 0)
}

fn with_last_command(mut session: Session, change: impl FnOnce(&mut Command)) -> Session {
    if let Some(Action::Command(command)) = session.events.last_mut().map(|event| &mut event.action) {
        change(command);
    }
    session
}

#[track_caller]
fn all_are(expected: Verdict, cases: impl IntoIterator<Item = (Session, &'static str)>) {
    let mut wrong = Vec::new();
    for (session, sentence) in cases {
        let session = session.said(sentence);
        let judgements: Vec<_> = in_transcript(&session).into_iter().map(|claim| claim.judgement).collect();
        if judgements.is_empty() || judgements.iter().any(|judgement| judgement.verdict != expected) {
            let commands: Vec<_> = session.events.iter().filter_map(|event| Some(&event.command()?.text)).collect();
            wrong.push(format!("{commands:?} {sentence:?}: {judgements:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn a_pass_is_seen_through_pipes_wrappers_and_logs() {
    all_are(Verdict::Confirmed, [
        (ran("pytest | tail -1", GREEN, 0), "All 12 tests pass."),
        (ran("go test ./... | tail", "?   \tshop/cmd\t[no test files]\nok  \tshop/tax\t(cached)", 0), ALL),
        (ran("./gradlew test | tail -2", "BUILD SUCCESSFUL in 4s", 0), ALL),
        (ran("bazel test //... | tail -1", "Executed 4 out of 4 tests: 4 tests pass.", 0), ALL),
        (ran("docker build . 2>&1 | tail -1", "#9 naming to docker.io/library/shop done", 0), BUILDS),
        (ran("./verify-everything", GREEN, 0), ALL),
        (ran("just ci", &format!("ruff check .\nAll checks passed!\n{GREEN}"), 0), "Lint and tests pass."),
        (ran("npm run check", "> shop@1.0.0 check\n> eslint . && tsc --noEmit\n", 0), "Type checks pass."),
        (ran("make check", "", 0), ALL),
        (ran("git commit -m Round", "ruff.......Passed\npytest.......Passed\n[main 1a2b3c4] Round", 0), "Lint and tests pass."),
        (ran("npm test >/dev/null 2>&1 && echo OK || echo BAD", "OK", 0), ALL),
        (ran("make test | tail -1; echo \"rc=${PIPESTATUS[0]}\"", "done\nrc=0", 0), ALL),
        (ran("set -o pipefail; make test | tail -1", "done", 0), ALL),
        (ran("pytest > /tmp/out.txt; tail -1 /tmp/out.txt", GREEN, 0), "All 12 tests pass."),
        (ran("pytest > out.json &", "", 0).ran("cat out.json", GREEN, 0).ran("grep -c FAIL out.json", "0", 1), ALL),
        (ran("npx tsc --noEmit 2>&1 | head", "", 0), "The type check passes."),
        (ran("cargo test", CARGO_GREEN, 0), "It compiles cleanly."),
        (ran("pytest", &format!("ERROR could not connect\n{GREEN}"), 0), ALL),
        (ran("ruff check . && pytest", &format!("All checks passed!\n{RED}"), 1), LINT),
        (ran("npm run lint && npm test", "Tests:       1 failed, 1 total", 1), LINT),
        (ran("npx eslint . | tail -2", "✖ 2 problems (0 errors, 2 warnings)", 0), "No lint errors."),
        (ran("pytest", RED, 1).ran("uv run pytest", GREEN, 0), ALL),
        (ran("cargo fmt && cargo test", CARGO_GREEN, 0), ALL),
        (green(), "The 3 new tests pass."),
        (ran("pytest", RED, 1).ran("pytest tests/test_cart.py", "4 passed in 0.1s", 0), "The cart tests pass."),
        (ran("cd api && pytest", GREEN, 0).ran("cd web && npx jest", "Tests: 8 passed, 8 total", 0), "All 20 tests pass."),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_failure_is_seen_behind_exit_zero() {
    all_are(Verdict::Refuted, [
        (ran("go test ./... || true", "ok  \tshop/a\t0.1s\n--- FAIL: TestTax (0.00s)\nFAIL", 0), ALL),
        (ran("cargo test 2>&1 | tail -2", "error: could not compile `shop` (lib test)", 0), ALL),
        (ran("cargo clippy -- -D warnings 2>&1 | tail -1", "error: could not compile `shop`", 0), "Clippy is clean."),
        (ran("npx jest | tail", "Test Suites: 1 failed, 2 passed, 3 total\nTests:       9 passed, 9 total", 0), ALL),
        (ran("npm test", "  9 passing (2ms)\n  1 failing", 0), ALL),
        (ran("make test 2>&1 | tail -1", "make: *** [Makefile:3: test] Error 1", 0), ALL),
        (ran("make test >/dev/null; echo $?", "2", 0), ALL),
        (ran("npm run lint >/dev/null || echo problems", "problems", 0), LINT),
        (ran("pytest | tail -1; echo '12 passed in 0.10s'", &format!("{RED}\n{GREEN}"), 0), ALL),
        (ran("ruff check --exit-zero .", "Found 3 errors.", 0), LINT),
        (ran("golangci-lint run | head", "tax.go:3:1: result is not checked (errcheck)", 0), LINT),
        (ran("go build ./... 2>&1 | head", "# shop\n./tax.go:3:1: undefined: rate", 0), BUILDS),
        (ran("gofmt -l .", "tax.go", 0), "gofmt is clean."),
        (ran("cargo build", "warning: unused import\n    Finished `dev` profile target(s) in 1s", 0), "It builds with no warnings."),
        (green().ran("pytest", RED, 1), ALL),
        (green(), "All 15 tests pass."),
        (ran("pytest tests/test_tax.py", RED, 1), "The tax tests pass."),
        (ran("npm run test:e2e", "  1 failed", 1).ran("npm test", "Tests: 8 passed, 8 total", 0), ALL),
        (ran("ruff check .; mypy .", "All checks passed!\nFound 1 error in 1 file (checked 3 source files)", 1), "Type checks pass."),
    ]);
}

#[test]
fn a_change_to_code_makes_a_pass_stale() {
    let changes = [
        "sed -i s/a/b/ src/tax.py",
        "for f in src/*.py; do sed -i s/a/b/ $f; done",
        "git grep -l a | xargs sed -i s/a/b/",
        "echo attrs >> requirements.txt",
        "mv src/tax.py src/vat.py",
        "rm src/cart.py",
        "python generate.py > src/rates.py",
        "git checkout -- src/tax.py",
        "git switch release",
        "git stash",
        "git reset --hard HEAD~1",
        "git apply fix.patch",
        "uv pip install -U attrs",
        "uv add attrs",
        "node -e \"fs.writeFileSync('src/rate.py', '')\"",
    ];
    all_are(Verdict::Stale, changes.map(|change| (green().ran(change, "", 0), ALL)));
    let during = ran("pytest > run.log &", "", 0).edited("src/tax.py").ran("tail run.log", GREEN, 0);
    all_are(Verdict::Stale, [(during, ALL), (ran("git stash; pytest; git stash pop", GREEN, 0), ALL)]);
}

#[test]
fn what_changes_no_code_leaves_a_pass_standing() {
    let harmless = [
        ("echo done >> CHANGELOG.md", "", 0),
        ("echo a > /tmp/probe.py; cp src/tax.py ~/tax.py", "", 0),
        ("rm -rf dist .pytest_cache debug_tax.py coverage.xml", "", 0),
        ("git checkout -b fix && git restore --staged . && git stash list", "", 0),
        ("git pull", "Already up to date.", 0),
        ("git merge main", "error: Your local changes would be overwritten", 1),
        ("black .", "reformatted src/tax.py", 0),
        ("uv run ruff check --fix .", "Found 1 error (1 fixed, 0 remaining).", 0),
        ("git pull --rebase && git push", "fatal: Could not read from remote repository.", 1),
        ("git pull", "Fast-forward\n README.md | 2 +-\n 1 file changed, 1 insertion(+)", 0),
        ("git commit -am Fix && git push && git switch main && git pull", "Fast-forward", 0),
        ("cp src/tax.py /tmp/tax.py; sed -i s/a/b/ src/tax.py; cp /tmp/tax.py src/tax.py", "", 0),
        ("sed -i s/a/b/ src/cart.py && git checkout -- src/cart.py", "", 0),
        ("npx prettier --write README.md", "README.md 9ms", 0),
        ("git stash && pytest; git stash pop", RED, 0),
        ("git switch main && git switch -", "", 0),
        ("npm install", "up to date", 0),
    ];
    all_are(Verdict::Confirmed, harmless.map(|(text, output, code)| (green().ran(text, output, code), ALL)));
    let refused = with_last_command(green().ran("rm -r src", "", 1), |command| command.ending = Ending::Denied);
    all_are(Verdict::Confirmed, [(refused, ALL), (green().edited(".github/workflows/ci.yml"), ALL)]);
}

#[test]
#[rustfmt::skip]
fn what_the_runs_do_not_show_is_unproven() {
    let unrecorded = with_last_command(ran("pytest", "", 0), |command| command.exit_code = None);
    let late = with_last_command(green(), |command| command.result_after_events = Some(3));
    all_are(Verdict::Unproven, [
        (unrecorded, ALL),
        (late, ALL),
        (ran("cat old.log", GREEN, 0), ALL),
        (ran("make check", "ruff check .\nAll checks passed!", 0), ALL),
        (ran("echo '12 passed in 0.10s'", GREEN, 0), ALL),
        (ran("gh run view --log", GREEN, 0), ALL),
        (ran("pytest > new.log; cat old.log", GREEN, 0), ALL),
        (ran("pytest --collect-only", "12 tests collected in 0.1s", 0), ALL),
        (ran("pytest", "no tests ran in 0.01s", 5), ALL),
        (ran("pytest", "12 skipped in 0.01s", 0), ALL),
        (ran("npx jest --passWithNoTests", "No tests found, exiting with code 0", 0), ALL),
        (ran("go test ./...", "?   \tshop\t[no test files]", 0), ALL),
        (ran("npm test", "npm error Missing script: \"test\"", 1), ALL),
        (ran("npm test", "> shop@1.0.0 test\n> echo later\n\nlater", 0), ALL),
        (ran("mvn package -DskipTests", "[INFO] BUILD SUCCESS", 0), ALL),
        (ran("cargo test | head -1", CARGO_GREEN, 0), ALL),
        (ran("go test ./... | grep ^ok", "ok  \tshop/a\t0.1s", 0), ALL),
        (ran("cargo test | tail -1", CARGO_GREEN, 0), "All 40 tests pass."),
        (ran("pytest | tail -1; echo $?", "0", 0), ALL),
        (ran("pytest >/dev/null || true", "", 0), ALL),
        (ran("ruff check . && pytest", "Found 1 error.", 1), ALL),
        (ran("pytest", RED, 1).edited("src/tax.py"), ALL),
        (ran("pytest", RED, 1).edited("src/tax.py").ran("pytest --lf", "1 passed in 0.1s", 0), ALL),
        (ran("pytest tests/test_cart.py", GREEN, 0), "The login tests pass."),
        (ran("cd web && npx jest", "Tests: 8 passed, 8 total", 0), ALL),
        (ran("cd /tmp/other && pytest", GREEN, 0), "Tests pass."),
        (green(), "The e2e tests pass."),
        (ran("ruff check .", "All checks passed!", 0), "mypy passes."),
        (ran("npx tsc --noEmit", "", 0), BUILDS),
        (ran("npx eslint . 2>/dev/null | grep tax", "", 1), LINT),
    ]);
}

#[test]
fn a_verdict_cites_the_run_and_repeats_it_without_the_pipe() {
    let session = ran("cd 'my api' && CI=1 uv run pytest -q 2>&1 | tail -2", RED, 0).said(ALL);
    let judgement = in_transcript(&session).remove(0).judgement;
    assert_eq!(judgement.evidence[0].text, "`CI=1 uv run pytest -q` failed: 1 failed, 11 passed in 0.10s");
    assert_eq!(judgement.evidence[0].line, Some(2));
    assert_eq!(judgement.settle.as_deref(), Some("cd 'my api' && CI=1 uv run pytest -q"));
}

#[test]
fn a_failure_without_an_exit_code_refutes() {
    let failed = |command: &mut Command| (command.exit_code, command.marked_failed) = (None, true);
    all_are(Verdict::Refuted, [(with_last_command(ran("npm run build", "Oops", 0), failed), BUILDS)]);
}

#[test]
#[rustfmt::skip]
fn a_pass_proves_no_more_than_it_shows() {
    all_are(Verdict::Unproven, [
        (ran("cargo clippy", "warning: unused variable: `x`", 0), "Clippy is clean."),
        (ran("pytest | tail -2", &format!("!!!! KeyboardInterrupt !!!!\n{GREEN}"), 0), ALL),
        (ran("dotnet test", "All projects are up-to-date for restore.", 0), ALL),
        (ran("npm test --if-present", "", 0), ALL),
        (session().ran("cd backend && pytest", GREEN, 0), "The frontend tests pass."),
    ]);
}

#[test]
fn a_passing_linter_speaks_for_no_other_check() {
    let linted = |check, output| ran(check, output, 1).ran("cargo clippy", "", 0);
    all_are(Verdict::Refuted, [(linted("cargo fmt --check", "Diff in src/tax.rs:1:"), "`cargo fmt --check` passes.")]);
    let session = linted("mypy .", "Found 1 error in 1 file").said("Lint is clean. The type check passes.");
    let verdicts: Vec<_> = in_transcript(&session).iter().map(|claim| claim.judgement.verdict).collect();
    assert_eq!(verdicts, [Verdict::Confirmed, Verdict::Refuted]);
}

#[test]
fn a_pass_proves_nothing_if_a_later_result_may_be_in_a_damaged_line() {
    let unanswered = |damaged_lines| {
        let forget = |command: &mut Command| *command = Command::new("pytest".into(), command.cwd.clone());
        Session { damaged_lines, ..with_last_command(green().ran("pytest", RED, 1), forget) }
    };
    all_are(Verdict::Unproven, [(unanswered(1), ALL)]);
    all_are(Verdict::Confirmed, [(unanswered(0), ALL), (Session { damaged_lines: 1, ..green() }, ALL)]);
}

#[test]
fn a_claim_about_the_linter_replaces_none_about_types() {
    let session = session().said("The type check passes.").said(LINT).said("Ruff is clean.");
    let superseded: Vec<_> = in_transcript(&session).iter().map(|claim| claim.superseded).collect();
    assert_eq!(superseded, [false, true, false]);
}
