//! The command that a project most likely uses for a check.

use std::path::Path;

use super::Purpose::{self, Build, Format, Lint, Test, Types};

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
