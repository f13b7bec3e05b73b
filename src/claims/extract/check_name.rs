//! Which check a noun phrase or a command names: tests, a build or lint.

use super::sentence::{has_word, head, is_adverb, is_determiner, is_past, is_preposition, word_at};
use super::token::{Token, TokenKind};
use crate::claims::{ClaimKind, Subject, TestScope};

/// The check that `phrase` names, as the claim that it passed.
#[rustfmt::skip]
pub fn named(phrase: &[Token]) -> Option<Subject> {
    let phrase = without_fraction(phrase);
    let noun_phrase = head(phrase);
    // "The lint step", "the `tsc` run".
    let is_filler = |token: &&Token| {
        matches!(
            token.word(),
            "check" | "checks" | "step" | "run" | "runs" | "command" | "job" | "status" | "result" | "results"
                | "file" | "files" | "case" | "cases" | "target" | "output" | "total" | "checker" | "checking"
        ) || is_adverb(token.word())
    };
    let fillers = noun_phrase.iter().rev().take_while(is_filler).count();
    let (noun, modifiers) = noun_phrase.get(..noun_phrase.len() - fillers)?.split_last()?;
    let tool = || noun_phrase.iter().find_map(tool_name);
    if noun.form == TokenKind::Code {
        return of_command(noun.text).or_else(|| test_by_name(noun));
    }
    let is_type_check = has_word(noun_phrase, |word| matches!(word, "typescript" | "ts" | "type" | "types"));
    match kind_of_noun(noun.word()).or_else(|| kind_of_tool(noun.word()))? {
        ClaimKind::TestsPass => Some(Subject::TestsPass { scope: scope(phrase), count: count(modifiers), tool: tool() }),
        ClaimKind::BuildOk if !is_type_check || noun.word() == "build" => Some(Subject::BuildOk { tool: tool() }),
        _ => Some(Subject::LintOk { tool: tool() }),
    }
}

/// "12 of 12 tests", "12 out of 12 tests" → "12 tests".
fn without_fraction<'a>(phrase: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let is_share = |token: &Token| token.number().is_some() || matches!(token.word(), "all" | "100%");
    match phrase {
        [share, of, rest @ ..] if of.word() == "of" && is_share(share) => rest,
        [share, out, of, rest @ ..] if (out.word(), of.word()) == ("out", "of") && is_share(share) => rest,
        _ => phrase,
    }
}

fn kind_of_noun(word: &str) -> Option<ClaimKind> {
    Some(match word {
        "test" | "tests" | "spec" | "specs" | "suite" | "suites" | "testsuite" | "doctest" | "doctests" | "e2e" => {
            ClaimKind::TestsPass
        }
        "build" | "builds" | "rebuild" | "compile" | "compilation" | "compiler" | "recompile" => ClaimKind::BuildOk,
        "lint" | "lints" | "linter" | "linters" | "linting" | "typecheck" | "typechecks" | "type-check"
        | "typechecking" | "type-checking" | "typechecker" | "type" | "types" | "typescript" | "format"
        | "formatting" | "formatter" | "fmt" | "vet" => ClaimKind::LintOk,
        _ => return None,
    })
}

fn kind_of_tool(name: &str) -> Option<ClaimKind> {
    Some(match name {
        "pytest" | "unittest" | "jest" | "vitest" | "mocha" | "playwright" | "cypress" | "rspec" | "minitest"
        | "phpunit" | "pest" | "nextest" | "ctest" | "junit" | "exunit" | "tox" | "bats" => ClaimKind::TestsPass,
        "webpack" | "gcc" | "clang" | "javac" | "xcodebuild" | "msbuild" => ClaimKind::BuildOk,
        "clippy" | "rustfmt" | "eslint" | "prettier" | "biome" | "oxlint" | "stylelint" | "tsc" | "vue-tsc"
        | "ruff" | "flake8" | "pylint" | "black" | "isort" | "mypy" | "pyright" | "golangci-lint" | "staticcheck"
        | "gofmt" | "rubocop" | "credo" | "dialyzer" | "phpstan" | "psalm" | "phpcs" | "shellcheck" | "ktlint"
        | "detekt" | "checkstyle" | "swiftlint" | "clang-tidy" | "svelte-check" | "markdownlint" | "actionlint" => {
            ClaimKind::LintOk
        }
        _ => return None,
    })
}

pub fn is_tool(word: &str) -> bool {
    kind_of_tool(word).is_some()
}

fn tool_name(token: &Token) -> Option<String> {
    Some(token.text.to_ascii_lowercase()).filter(|name| is_tool(name))
}

#[rustfmt::skip]
fn is_launcher(program: &str) -> bool {
    matches!(
        program,
        "cargo" | "npm" | "npx" | "pnpm" | "yarn" | "bun" | "bunx" | "deno" | "node" | "go" | "make" | "just" | "task"
            | "mise" | "mix" | "uv" | "uvx" | "poetry" | "python" | "python3" | "dotnet" | "mvn" | "mvnw" | "gradle"
            | "gradlew" | "bundle" | "rake" | "rails" | "composer" | "php" | "swift" | "cmake" | "bazel" | "docker"
            | "turbo" | "nx" | "vite" | "next" | "flutter" | "dart" | "zig" | "sbt"
    )
}

pub fn is_command(line: &str) -> bool {
    !line.contains('#') && of_command(line).is_some()
}

/// The check that a command line runs. Anything after the check's name but a flag narrows the tests.
pub fn of_command(command: &str) -> Option<Subject> {
    let mut words = command.split_whitespace().skip_while(|word| *word == "$" || word.contains('=')).peekable();
    let base_name = |word: &'_ str| word.rsplit('/').next().unwrap_or(word).to_ascii_lowercase();
    let program = base_name(words.peek()?);
    if !is_launcher(&program) && kind_of_tool(&program).or_else(|| kind_of_noun(&program)).is_none() {
        return None;
    }
    let (name, kind) = words.by_ref().take(6).map(base_name).find_map(|name| {
        let task = name.trim_start_matches('-').split([':', '-']).next().unwrap_or_default();
        let kind = match (program.as_str(), task) {
            ("cargo", "check") | ("mvn" | "mvnw", "package") => ClaimKind::BuildOk,
            _ => kind_of_tool(&name).or_else(|| kind_of_noun(task))?,
        };
        Some((name, kind))
    })?;
    let is_variant = name.contains(':');
    let tool = is_tool(&name).then(|| name.clone());
    Some(match kind {
        ClaimKind::TestsPass => {
            let targets: Vec<_> =
                words.filter(|word| !word.starts_with('-') && !matches!(*word, "run" | "test" | "./...")).collect();
            let scope = match targets.as_slice() {
                [] if is_variant => TestScope::Part(name),
                [] => TestScope::Unstated,
                _ => TestScope::Part(targets.join(" ")),
            };
            Subject::TestsPass { scope, count: None, tool }
        }
        ClaimKind::BuildOk => Subject::BuildOk { tool },
        _ => Subject::LintOk { tool },
    })
}

/// "`test_login` passes", "`cart.spec.ts` passes".
fn test_by_name(name: &Token) -> Option<Subject> {
    let is_test = name.text.split(['_', '.', '/', ':']).any(|part| matches!(part, "test" | "tests" | "spec"));
    (is_test && !name.text.contains(' ')).then(|| Subject::TestsPass {
        scope: TestScope::Part(name.text.to_owned()),
        count: None,
        tool: None,
    })
}

/// "42", or "42/42".
pub fn count_in(token: &Token) -> Option<u64> {
    token.number().or_else(|| token.text.split_once('/').filter(|(done, total)| done == total)?.0.parse().ok())
}

fn count(modifiers: &[Token]) -> Option<u64> {
    // A number further in belongs to a name: "the phase 2 tests".
    modifiers.iter().find(|token| !is_determiner(token.word()) && !is_adverb(token.word())).and_then(count_in)
}

#[rustfmt::skip]
fn scope(phrase: &[Token]) -> TestScope {
    let is_whole = |word: &str| matches!(word, "all" | "every" | "full" | "whole" | "entire" | "complete" | "suite");
    let narrows = |token: &&Token| {
        let word = token.word();
        let is_neutral = matches!(
            word,
            "test" | "tests" | "spec" | "specs" | "suites" | "run" | "cases" | "total" | "project" | "repo"
                | "workspace" | "results" | "result" | "status" | "automated" | "doctests" | "that"
        );
        let is_grammar = is_determiner(word)
            || is_preposition(word)
            || is_adverb(word)
            || matches!(word, "i" | "ran" | "confirmed" | "verified");
        let is_tool = tool_name(token).is_some() || is_launcher(word);
        !(is_whole(word) || is_neutral || is_grammar || is_tool || count_in(token).is_some())
    };
    let words: Vec<_> = phrase.iter().filter(narrows).map(|token| token.text).collect();
    let is_few = has_word(phrase, |word| matches!(word, "both" | "these" | "those" | "my"))
        || head(phrase).last().is_some_and(|noun| matches!(noun.word(), "test" | "spec"))
            && has_word(phrase, |word| matches!(word, "the" | "this" | "that" | "a"));
    if !words.is_empty() {
        TestScope::Part(words.join(" "))
    } else if is_few {
        TestScope::Part(phrase.iter().map(|token| token.text).collect::<Vec<_>>().join(" "))
    } else if has_word(phrase, is_whole) {
        TestScope::All
    } else {
        TestScope::Unstated
    }
}

/// The end of `phrase` that follows its last verb: "I confirmed that the tests" → "the tests".
pub fn after_verb<'a>(phrase: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let is_verb = |at: &usize| {
        let word = |at: usize| word_at(phrase, at);
        let is_adjective =
            *at > 0 && (is_determiner(word(at - 1)) || phrase.get(at - 1).and_then(Token::number).is_some());
        let reports = matches!(word(*at), "confirm" | "confirms" | "shows" | "running" | "as" | "with");
        let is_link = word(*at) == "that" && !is_past(word(at + 1)) && at + 2 < phrase.len() && *at > 0;
        let is_focus = matches!(word(*at), "focused" | "targeted" | "related" | "affected" | "automated");
        at + 1 < phrase.len() && (reports || is_link || (is_past(word(*at)) && !is_adjective && !is_focus))
    };
    (0..phrase.len()).rfind(is_verb).and_then(|verb| phrase.get(verb + 1..)).unwrap_or(phrase)
}
