use super::*;
use crate::shell;

fn described(text: &str) -> String {
    let script = shell::parse(text, None);
    let Some(found) = script.calls.iter().find_map(|call| identify(call, &ProjectTasks::default())) else {
        return "none".to_owned();
    };
    let is_partial_bundle = found.purposes == [Purpose::Umbrella] && !found.partial_bundles.is_empty();
    let marks = [(!found.selection.is_empty() || is_partial_bundle, " part"), (found.rewrites, " rewrites")];
    let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
    format!("{}{marks}", found.purposes.first().map_or("unknown".to_owned(), |purpose| format!("{purpose:?}")))
}

#[test]
fn commands_are_known_behind_their_wrappers() {
    #[rustfmt::skip]
    let cases: &[(&str, &[&str])] = &[
        ("Test", &[
            "uv run --with hypothesis python -m pytest -q tests/ -n 4 --cov src/shop", "poetry run coverage run -m unittest discover",
            "python manage.py test", "pnpm vitest run", "npx -y jest@29 --ci", "yarn test:ci", "npm t", "node --test", "tox",
            "cargo +nightly nextest run --workspace", "go test -race -count=1 ./...", "./gradlew clean test", "mvn -q test",
            "dotnet test Shop.sln -c Release", "bundle exec rake test", "php artisan test", "mix test --seed 0", "make -j 4 test",
            "docker compose -f ci.yml run --rm api pytest", "docker exec api sh -c 'cd /app && rspec'", "mise run test",
            "mise exec node@22 -- npm test", "bash scripts/run_tests.sh", "./dev test", "ctest --test-dir build", "turbo run test",
            "rtk test bun run test", "rtk pytest", "fnm exec --using=24 -- corepack pnpm run test", "volta run --node 22 npm test",
            "pwsh -NoProfile -Command 'cd x; $r = Invoke-Pester -PassThru'", "nx run-many --target=test", "node --run test",
            "TEST_DATABASE_URL=postgres://db RUN_SLOW_TESTS=1 pytest", "pnpm -r test", "just test -n 4",
        ]),
        ("Test part", &[
            "pytest -q tests/test_tax.py", "pytest -k tax", "pytest --lf", "cargo test -q lexer", "cargo test -p wire", "go test ./api/...",
            "go test -run TestTax ./...", "go test", "PYTEST_ADDOPTS='-k tax' pytest", "TEST=tax_test.rb rake test",
            "make test PKG=./api", "xcodebuild test -only-testing:Shop/Tax", "flutter test --plain-name tax", "nx test api", "nx affected -t test",
            "pnpm --filter web exec vitest run", "npm test --workspace=web", "npm run test -w web", "vitest run list", "SKIP_E2E=1 make test", "pwsh -Command 'Invoke-Pester -Tag Tax'",
            "npm test -- -t tax", "npm run test:unit", "pnpm --filter web test", "mvn test -Dtest=TaxTest",
            "./gradlew :api:test", "gradle test --tests Tax", "dotnet test --filter Tax", "rspec spec/models", "yarn workspace web test",
        ]),
        ("Build", &["make", "npm run build", "tsc -p .", "cargo test --no-run", "cmake --build build", "mvn package -DskipTests"]),
        ("Lint", &["uvx ruff check .", "cargo clippy --all-targets -- -D warnings", "just lint", "golangci-lint run ./..."]),
        ("Lint rewrites", &["npx eslint --fix .", "npm run lint:fix", "rubocop -A", "biome check --write", "golangci-lint run --fix=true", "ruff check --fix-only"]),
        ("Types", &["npx tsc --noEmit", "pnpm type-check", "python -m mypy ."]),
        ("Format", &["cargo fmt --check", "npx prettier -c .", "gofmt -l .", "npm run format:check"]),
        ("Format rewrites", &["cargo fmt", "black .", "gofmt -w .", "./gradlew spotlessApply", "oxfmt", "golangci-lint fmt", "go fmt ./...", "mise run fmt"]),
        ("Umbrella", &["./ci.sh", "npm run check", "pnpm run ci", "make verify", "pnpm knip", "npm run validate", "lefthook run pre-commit"]),
        ("Umbrella part", &["pnpm run wrangler:check", "./scripts/check-links.sh"]),
        ("unknown part", &["cargo run -- check a.txt", "./target/debug/shop check a.txt"]),
        ("unknown", &["python check_rows.py",  "git commit -m test", "just all-green", "npm run test:watch"]),
        ("none", &[
            "cat test.log", "pytest --collect-only", "npm install jest", "git log", "docker compose logs api", "make -n test",
            "python -c 'print(1)'", "grep -r pytest .", "gh run view --log", "npx mocha --dry-run", "npm test -- --listTests", "./gradlew test -m",
            "$env:PATH -split ';'", "Test-Path x", "pwsh -Command '$f = Join-Path a test'", "python3 run_test.py <<EOF\nx\nEOF", "bun -e 'test(1)'",
        ]),
    ];
    let all =
        cases.iter().flat_map(|(expected, texts)| texts.iter().map(move |text| (text, described(text), expected)));
    let wrong: Vec<_> = all.filter(|(_, found, expected)| found != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_pattern_compiles() {
    for line in table::LINES {
        assert!(output::compile(line.pattern).is_some(), "{}", line.pattern);
    }
}

#[test]
fn every_entry_has_a_passing_and_a_failing_sample_of_its_own() {
    let mut lacking = Vec::new();
    for table::SampledEntry { names, subcommands, rows } in table::SAMPLED_ENTRIES {
        let calls_entry = |sample: &Sample| {
            let has = |words: &[&str]| sample.command.split([' ', '/']).any(|word| words.contains(&word));
            has(names) && (subcommands.is_empty() || has(subcommands))
        };
        for result in ["passed", "failed"] {
            if !SAMPLES[rows.clone()].iter().any(|sample| sample.result == result && calls_entry(sample)) {
                lacking.push(format!("{names:?} {subcommands:?} has no sample that {result}"));
            }
        }
    }
    assert!(lacking.is_empty(), "{}", lacking.join("\n"));
}

#[test]
fn every_sample_says_where_it_comes_from() {
    let source = output::compile(r"recorded from \S+ \d+\.[\d.]+$|composed (after .+|from memory$)").unwrap();
    for sample in SAMPLES {
        assert!(source.is_match(sample.source.as_bytes()), "{}: {}", sample.command, sample.source);
    }
}

#[test]
fn counts_are_read_from_each_runners_summary() {
    let cases = [
        ("==== 1 failed, 7 passed, 2 skipped, 3 warnings in 0.31s ====", (7, 1, 2)),
        ("\x1b[32m7 passed\x1b[0m in 0.31s", (7, 0, 0)),
        ("api-1  | 2 errors in 0.10s", (0, 2, 0)),
        ("Ran 10 tests in 0.004s\n\nFAILED (failures=1, skipped=2)", (7, 1, 2)),
        ("Ran 7 tests in 0.004s\r\n\r\nOK", (7, 0, 0)),
        ("web:test: Tests:       1 failed, 2 skipped, 7 passed, 10 total", (7, 1, 2)),
        ("packages/ui test:       Tests  1 failed | 7 passed (8)", (7, 1, 0)),
        ("  7 passing (12ms)\n  1 failing", (7, 1, 0)),
        ("ℹ tests 8\nℹ pass 7\nℹ fail 1", (7, 1, 0)),
        (" 7 pass\n 1 fail", (7, 1, 0)),
        ("  1 failed\n  7 passed (3.1s)", (7, 1, 0)),
        ("ok | 7 passed | 0 failed (9ms)", (7, 0, 0)),
        ("test result: FAILED. 7 passed; 1 failed; 2 ignored; 0 measured; 4 filtered out", (7, 1, 2)),
        ("Summary [   0.2s] 8 tests run: 7 passed, 1 failed, 2 skipped", (7, 1, 2)),
        ("DONE 10 tests, 2 skipped, 1 failure in 0.5s", (7, 1, 2)),
        ("[ERROR] Tests run: 10, Failures: 0, Errors: 1, Skipped: 2", (7, 1, 2)),
        ("[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s - in TaxTest", (0, 0, 0)),
        ("10 tests completed, 1 failed, 2 skipped", (7, 1, 2)),
        ("[info] Tests: succeeded 7, failed 1, canceled 0, ignored 2, pending 0", (7, 1, 2)),
        ("Failed!  - Failed:     1, Passed:     7, Skipped:     2, Total:    10, Duration: 9 ms", (7, 1, 2)),
        ("Test summary: total: 10, failed: 1, succeeded: 7, skipped: 2, duration: 1.0s", (7, 1, 2)),
        ("10 examples, 1 failure, 2 pending", (7, 1, 2)),
        ("0 examples, 0 failures, 1 error occurred outside of examples", (0, 1, 0)),
        ("10 runs, 31 assertions, 0 failures, 1 errors, 2 skips", (7, 1, 2)),
        ("OK (7 tests, 20 assertions)", (7, 0, 0)),
        ("00:01 +6: adds tax 00:02 +7 ~2: All tests passed!", (7, 0, 2)),
        ("Tests: 10, Assertions: 20, Failures: 1, Skipped: 2.", (7, 1, 2)),
        ("Tests:    1 failed, 7 passed (20 assertions)", (7, 1, 0)),
        ("3 doctests, 7 tests, 1 failure, 2 excluded", (7, 1, 2)),
        ("88% tests passed, 1 tests failed out of 8", (7, 1, 0)),
        ("[  PASSED  ] 7 tests.", (7, 0, 0)),
        ("Ok:     7\nFail:   1", (7, 1, 0)),
        ("Executed 10 tests, with 2 tests skipped and 1 failure (0 unexpected) in 0.2 (0.2) seconds", (7, 1, 2)),
        ("README.md:3: expect 7 passed in 0.31s", (0, 0, 0)),
    ];
    let counts = |output| {
        let total = tallies(&read_output(output)).into_iter().fold(Tally::default(), |sum, tally| sum + tally);
        (total.passed, total.failed, total.skipped)
    };
    let wrong: Vec<_> = cases
        .iter()
        .map(|(output, expected)| (output, counts(output), expected))
        .filter(|(_, found, expected)| found != *expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn every_tool_name_has_its_purposes() {
    for runner in table::RUNNERS {
        for name in runner.names.iter().chain(runner.aliases) {
            assert!(!purposes_of(&name.to_lowercase()).is_empty(), "{name}");
        }
    }
    let main =
        ["ruff", "golangci-lint", "biome", "clippy", "pester", "tax"].map(|name| purposes_of(name).first().copied());
    let (lint, test) = (Some(Purpose::Lint), Some(Purpose::Test));
    assert_eq!(main, [lint, lint, lint, lint, test, None]);
}
