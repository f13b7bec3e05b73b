//! Tasks and scripts that a project defines. Their names hint at what they do, and their output tells the rest.

use std::path::Path;

use super::Purpose::{self, Build, Format, Lint, Test, Types};
use super::{Invocation, programs, selection};
use crate::base::text::is_listed;
use crate::shell::{after_options, operands, program_name};

/// These take several tasks at once.
const BUILD_TOOLS: &str = "make gmake ninja mvn mvnw gradle gradlew sbt ant zig turbo";
const TASK_RUNNERS: &str =
    "npm pnpm yarn bun deno just mise task rake composer mix nx lerna poe invoke tox nox cargo moon";
const INTERPRETERS: &str = "sh bash zsh node tsx ts-node ruby perl pwsh lua";
/// Programs that at most show the output of a run from another time or place.
const BYSTANDERS: &str = "cat bat tac nl less more head tail grep egrep rg ag sed awk cut sort uniq tr wc tee jq yq diff \
    echo printf ls find fd tree stat file du which type command test [ true false : . source cd pushd popd pwd set export \
    unset exit sleep wait date env mkdir rm cp mv touch chmod ln kill ps tar gh glab curl wget journalctl kubectl tmux \
    sqlite3 psql pip pip3 uv poetry bundle go apply_patch patch read strings zcat";
const NOT_TASKS: &str =
    "install i ci add remove rm uninstall update upgrade view info why ls list show search init logs new";
const VALUED: &[&str] =
    &["-C", "-f", "-F", "-p", "-pl", "-w", "-x", "--cwd", "--dir", "--filter", "--prefix", "--tests", "--workspace"];

/// Words in a task's name. The first row that fits counts.
const NAMES: &[(&str, &[Purpose])] = &[
    ("clean install setup seed generate gen deps db serve server start watch update create", &[]),
    ("typecheck typechecks types type typing tsc mypy pyright", &[Types]),
    ("lint lints linter eslint clippy ruff rubocop vet checkstyle detekt ktlint credo", &[Lint]),
    ("fmt format formatting prettier spotless", &[Format]),
    ("build compile assemble", &[Build]),
    ("test tests t spec specs pytest jest vitest unittest unittests runtests e2e coverage", &[Test]),
];
/// Words in a test task's name that do not narrow it.
const WHOLE_SUITE: &str = "test tests t spec specs run runtests all ci full once cov coverage verbose quiet race docker \
    pytest jest vitest sh py js";

pub fn identify(path: &str, args: &[String]) -> Option<Invocation> {
    let name = program_name(path);
    if is_listed(BUILD_TOOLS, name) {
        Some(build_tool(name, args))
    } else if is_listed(TASK_RUNNERS, name) {
        task_runner(name, args)
    } else if is_listed(INTERPRETERS, name) || name.starts_with("python") {
        let is_inline = args.iter().take(2).any(|arg| is_listed("- -c -e -p -pi -pe -ne -n", arg));
        let (script, rest) = after_options(args, &[]).split_first().filter(|_| !is_inline)?;
        programs::identify(program_name(script), rest).or_else(|| Some(script_named(script, rest)))
    } else if name == "git" {
        let verb = after_options(args, &["-C", "-c"]).first().filter(|verb| is_listed("commit push", verb))?;
        Some(Invocation { tool: format!("git {verb}"), is_task: true, ..Invocation::default() })
    } else {
        let shows_logs = args.iter().take(3).any(|arg| arg == "logs");
        (!is_listed(BYSTANDERS, name) && !shows_logs).then(|| script_named(path, args))
    }
}

fn script_named(path: &str, args: &[String]) -> Invocation {
    let file = program_name(path);
    // `./dev test` names its task as `just test` does.
    if let Some((verb, rest)) = args.split_first()
        && path.contains('/')
        && is_listed("test lint build typecheck", verb)
    {
        return task(file, verb, rest);
    }
    Invocation { tool: file.to_owned(), ..task("", file, args) }
}

fn task_runner(runner: &str, args: &[String]) -> Option<Invocation> {
    if is_listed("tox nox", runner) {
        let named = operands(args, &[]).first().map(|name| task(runner, name, &[]));
        return Some(named.filter(|task| !task.purposes.is_empty()).unwrap_or_else(|| task(runner, "test", &[])));
    }
    let mut rest = after_options(args, VALUED);
    if runner != "mix"
        && rest.first().is_some_and(|verb| is_listed(NOT_TASKS, verb))
        && !is_listed("just mise task", runner)
    {
        return None;
    }
    let mut workspace = None;
    while let [verb, after @ ..] = rest
        && is_listed("run run-script run-many task workspace xtask", verb)
    {
        workspace = after.first().filter(|_| verb == "workspace").or(workspace);
        rest = after_options(after.get(usize::from(verb == "workspace")..)?, VALUED);
    }
    let (name, after) = rest.split_first()?;
    // `pnpm vitest` starts the program of that name.
    let program = is_listed("pnpm yarn bun", runner).then(|| programs::identify(name, after)).flatten();
    let mut invocation = program.unwrap_or_else(|| task(runner, name, after));
    let own_options = args.get(..args.len() - rest.len())?;
    let picked = selection::of(runner, own_options).into_iter().filter(|word| !is_listed("run-many task xtask", word));
    invocation.selection.extend(picked.chain(workspace.cloned()));
    Some(invocation)
}

fn build_tool(tool: &str, args: &[String]) -> Invocation {
    let is_goal = |word: &&str| !word.contains(['=', '$']) && word.parse::<u32>().is_err() && *word != "run";
    let goals: Vec<_> = operands(args, VALUED).into_iter().filter(is_goal).collect();
    let is_jvm = is_listed("mvn mvnw gradle gradlew sbt ant", tool);
    let mut all = Invocation { tool: tool.trim_end_matches('w').to_owned(), is_task: true, ..Invocation::default() };
    for goal in &goals {
        let one = task(tool, goal, &[]);
        all.purposes.extend(match *goal {
            "verify" | "package" | "install" if is_jvm => vec![Build],
            "check" if is_jvm => vec![Test, Lint],
            "build" if tool.starts_with("gradle") => vec![Build, Test],
            "check" => vec![Test],
            "all" => vec![Build],
            _ => one.purposes,
        });
        all.selection.extend(one.selection);
        all.rewrites |= one.rewrites;
        all.is_ambiguous |= *goal == "check" && !is_jvm;
    }
    if goals.is_empty() || (is_jvm && all.purposes.contains(&Test) && !all.purposes.contains(&Build)) {
        all.purposes.push(Build);
    }
    let skips_tests = args.iter().any(|arg| arg.starts_with("-DskipTests") || arg.starts_with("-Dmaven.test.skip"))
        || args.windows(2).any(|pair| pair[0] == "-x" && pair[1] == "test");
    all.purposes.retain(|purpose| !(skips_tests && *purpose == Test));
    let options: Vec<_> = args.iter().filter(|arg| !goals.contains(&arg.as_str()) && *arg != "run").cloned().collect();
    all.selection.extend(selection::of(tool, &options));
    all
}

fn task(runner: &str, name: &str, args: &[String]) -> Invocation {
    let words = words_of(name);
    let has = |list: &str| words.iter().any(|word| is_listed(list, word));
    let purposes = NAMES.iter().find(|(list, _)| has(list)).map_or(Vec::new(), |(_, purposes)| purposes.to_vec());
    let mut selection = selection::of(runner, args);
    if purposes == [Test] && !words.iter().all(|word| is_listed(WHOLE_SUITE, word)) {
        selection.push(name.to_owned());
    }
    let has_option = |list: &str| args.iter().any(|arg| is_listed(list, arg));
    let rewrites = match purposes[..] {
        [Format] => !has("check verify") && !has_option("--check"),
        [Lint] => has("fix") || has_option("--fix"),
        _ => false,
    };
    Invocation {
        tool: format!("{runner} {name}"),
        purposes,
        is_task: true,
        selection,
        rewrites,
        ..Invocation::default()
    }
}

/// Splits at punctuation and before capitals: "test:unit", "spotlessCheck".
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// A file that marks a kind of project, and that kind's commands to test, build and lint.
const USUAL_COMMANDS: &[(&str, [&str; 3])] = &[
    ("Cargo.toml", ["cargo test", "cargo build", "cargo clippy"]),
    ("go.mod", ["go test ./...", "go build ./...", "go vet ./..."]),
    ("mix.exs", ["mix test", "mix compile", "mix credo"]),
    ("uv.lock", ["uv run pytest", "uv build", "uv run ruff check"]),
    ("pyproject.toml", ["python -m pytest", "python -m build", "ruff check"]),
    ("Gemfile", ["bundle exec rake", "bundle exec rake build", "bundle exec rubocop"]),
    ("composer.json", ["vendor/bin/phpunit", "composer validate", "vendor/bin/phpstan"]),
    ("pom.xml", ["mvn test", "mvn package", "mvn verify"]),
    ("gradlew", ["./gradlew test", "./gradlew build", "./gradlew check"]),
    ("pnpm-lock.yaml", ["pnpm test", "pnpm build", "pnpm lint"]),
    ("yarn.lock", ["yarn test", "yarn build", "yarn lint"]),
    ("package.json", ["npm test", "npm run build", "npm run lint"]),
    ("justfile", ["just test", "just build", "just lint"]),
    ("Makefile", ["make test", "make", "make lint"]),
];

/// The command that the project in `root` most likely uses for a purpose.
pub fn usual_command(root: &Path, purpose: Purpose) -> Option<&'static str> {
    let (_, [test, build, lint]) = USUAL_COMMANDS.iter().find(|(marker, _)| root.join(marker).is_file())?;
    Some(match purpose {
        Test => test,
        Build => build,
        Lint | Types | Format | Purpose::Umbrella => lint,
    })
}
