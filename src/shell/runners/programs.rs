//! The runners that are known by name.

use super::Purpose::{self, Build, Format, Lint, Test, Types};
use super::index::{self, Index};
use super::{Invocation, selection};
use crate::base::text::is_listed;
use crate::shell::after_options;

/// Programs, their subcommands if they need one, and what they check. The first row that fits counts.
const PROGRAMS: &[(&str, &str, &[Purpose])] = &[
    // Python
    ("pytest py.test unittest nose2 nosetests doctest behave trial", "", &[Test]),
    ("manage.py django-admin hatch", "test", &[Test]),
    ("ruff", "format", &[Format]),
    ("ruff flake8 pylint pyflakes pycodestyle pydocstyle bandit", "", &[Lint]),
    ("mypy pyright basedpyright pyre pyrefly ty", "", &[Types]),
    ("black isort yapf autopep8", "", &[Format]),
    ("py_compile compileall sphinx-build", "", &[Build]),
    ("uv poetry hatch pdm maturin mkdocs", "build", &[Build]),
    // JavaScript
    ("jest vitest mocha ava tap jasmine karma uvu", "", &[Test]),
    ("playwright bun deno ng react-scripts", "test", &[Test]),
    ("cypress", "run", &[Test]),
    ("eslint oxlint stylelint tslint xo standard", "", &[Lint]),
    ("biome", "check ci", &[Lint, Format]),
    ("biome deno next ng", "lint", &[Lint]),
    ("biome deno dprint", "format fmt", &[Format]),
    ("prettier", "", &[Format]),
    ("tsc tsgo vue-tsc", "", &[Types, Build]),
    ("svelte-check flow", "", &[Types]),
    ("deno astro", "check", &[Types]),
    ("vite next nuxt astro ng nest react-scripts parcel storybook", "build", &[Build]),
    ("webpack rollup esbuild tsup", "", &[Build]),
    // Rust and Go
    ("cargo cross", "test t nextest llvm-cov tarpaulin", &[Test, Build]),
    ("cargo cross", "build b check c", &[Build, Types]),
    ("cargo", "clippy", &[Lint, Build, Types]),
    ("cargo go zig terraform", "fmt", &[Format]),
    ("go", "test", &[Test, Build]),
    ("gotestsum ginkgo", "", &[Test, Build]),
    ("go", "build", &[Build, Types]),
    ("go", "vet", &[Lint, Build]),
    ("golangci-lint", "run", &[Lint]),
    ("staticcheck revive golint", "", &[Lint]),
    ("rustfmt gofmt gofumpt goimports", "", &[Format]),
    // JVM and .NET. Maven, Gradle and sbt run tasks.
    ("ktlint detekt checkstyle", "", &[Lint]),
    ("dotnet", "test vstest", &[Test, Build]),
    ("dotnet", "build publish msbuild pack", &[Build]),
    ("dotnet mix dart", "format", &[Format]),
    // Ruby, PHP and Elixir
    ("rspec cucumber phpunit pest paratest behat codecept", "", &[Test]),
    ("rails artisan", "test", &[Test]),
    ("rubocop standardrb phpcs", "", &[Lint]),
    ("phpstan psalm", "", &[Types, Lint]),
    ("srb steep", "tc check", &[Types]),
    ("php-cs-fixer pint phpcbf", "", &[Format]),
    ("mix", "test coveralls", &[Test, Build]),
    ("mix rebar3", "compile", &[Build]),
    ("mix", "credo", &[Lint]),
    ("mix rebar3", "dialyzer", &[Types, Lint]),
    ("rebar3", "eunit ct", &[Test, Build]),
    // C and the rest
    ("cc c++ gcc g++ clang clang++ rustc javac kotlinc swiftc ghc msbuild", "", &[Build]),
    ("ctest bats busted prove", "", &[Test]),
    ("meson swift stack cabal dune bazel bazelisk gleam lein", "test runtest", &[Test, Build]),
    ("meson swift stack cabal dune bazel bazelisk gleam flutter docker podman", "build compile", &[Build]),
    ("flutter dart zig", "test", &[Test]),
    ("flutter dart", "analyze", &[Lint, Types]),
    ("clang-tidy cppcheck shellcheck swiftlint hlint hadolint actionlint yamllint luacheck tflint", "", &[Lint]),
    ("clang-format shfmt swiftformat stylua", "", &[Format]),
    ("pre-commit prek", "run", &[Lint]),
];

/// Programs that an option turns into a runner: programs, the start of an argument, and what they then check.
const BY_ARGUMENT: &[(&str, &str, &[Purpose])] = &[
    ("node tsx", "--test", &[Test]),
    ("cmake", "--build", &[Build]),
    ("xcodebuild", "test", &[Test, Build]),
    ("xcodebuild", "build", &[Build]),
    ("julia", "using Pkg; Pkg.test", &[Test]),
    ("Rscript", "devtools::test", &[Test]),
];

const INFORMING: &[&str] = &[
    "--help",
    "--version",
    "--collect-only",
    "--co",
    "--list",
    "--listTests",
    "--list-tests",
    "-list",
    "--show-only",
    "--showConfig",
    "--print-config",
    "--init",
    "--fixtures",
    "--just-print",
];
const CHECKING: &str = "--check --check-only --check-formatted --verify-no-changes --diff --dry-run --test -check \
    --set-exit-if-changed --list-different -l -d -c";
const FIXING: &str = "--fix --write --apply --autocorrect --autocorrect-all --auto-correct --in-place";
/// Formatters that leave files alone unless told to write.
const PRINTING_FORMATTERS: &str = "prettier biome gofmt gofumpt goimports clang-format shfmt yapf autopep8";

/// Whether it was only asked for help or a listing.
pub fn only_informs(name: &str, args: &[String]) -> bool {
    let is_dry_run = |arg: &str| matches!((name, arg), ("make" | "just", "-n" | "--dry-run"));
    args.iter().any(|arg| INFORMING.contains(&arg.as_str()) || is_dry_run(arg))
}

pub fn identify(name: &str, args: &[String]) -> Option<Invocation> {
    // `npx eslint@9` and `cargo +nightly`.
    let name = name.split('@').next().unwrap_or(name);
    let args = args.get(usize::from(args.first().is_some_and(|arg| arg.starts_with('+')))..)?;
    let has = |options: &str| args.iter().any(|arg| is_listed(options, arg));
    let (tool, purposes, rest) = look_up(name, args)?;
    let writes = has(FIXING) || (name == "rubocop" && has("-a -A"));
    let rewrites = match purposes {
        [Format] if is_listed(PRINTING_FORMATTERS, name) => writes || has("-w -i"),
        [Format] => !has(CHECKING),
        _ => writes,
    };
    let purposes: &[Purpose] = match purposes {
        [Test, ..] if has("--no-run") => &[Build],
        [Types, Build] if !has("--noEmit") => &[Build, Types],
        other => other,
    };
    Some(Invocation {
        selection: selection::of(name, rest),
        purposes: purposes.to_vec(),
        rewrites,
        always_succeeds: has("--exit-zero --issues-exit-code=0")
            || (is_listed("gofmt gofumpt goimports", name) && !rewrites),
        tool,
        ..Invocation::default()
    })
}

/// The tool's name, its purposes, and the arguments after its subcommand.
fn look_up<'a>(name: &str, args: &'a [String]) -> Option<(String, &'static [Purpose], &'a [String])> {
    static ROWS: Index = Index::new(|| index::by_program(PROGRAMS.iter().map(|(names, ..)| *names)));
    let subcommand = after_options(args, &["-C", "--manifest-path"]).split_first();
    let by_name = ROWS.get(name).into_iter().flatten().map(|&row| &PROGRAMS[row]).find_map(|(_, verbs, purposes)| {
        if verbs.is_empty() {
            return Some((name.to_owned(), *purposes, args));
        }
        let (verb, rest) = subcommand.filter(|(verb, _)| is_listed(verbs, verb))?;
        Some((format!("{name} {verb}"), *purposes, rest))
    });
    by_name.or_else(|| {
        let fits = |names, start| is_listed(names, name) && args.iter().any(|arg| arg.starts_with(start));
        let (.., purposes) = BY_ARGUMENT.iter().find(|(names, start, _)| fits(names, *start))?;
        Some((name.to_owned(), *purposes, args))
    })
}

/// What the program or subcommand of this name checks, such as "mypy" or "clippy".
pub fn purposes_of(tool: &str) -> &'static [Purpose] {
    let row = PROGRAMS.iter().find(|(names, verbs, _)| is_listed(if verbs.is_empty() { names } else { verbs }, tool));
    row.map_or(&[], |(.., purposes)| purposes)
}
