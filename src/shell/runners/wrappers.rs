//! Programs that prepare an environment and then start the command that matters.

use std::borrow::Cow;

use super::index::{self, Index};
use crate::base::text::is_listed;
use crate::shell::{self, after_options, program_name};

/// Programs, the words that lead up to the command, and how many operands of their own follow those.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("uv poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba coverage devbox op doppler dotenvx", "run", 0),
    ("uv", "tool run", 0),
    ("afterrun", "run", 0),
    ("npx pnpx bunx uvx xvfb-run xargs cross-env dotenv c8 nyc valgrind xcrun chronic unbuffer fvm", "", 0),
    ("npm pnpm yarn bundle composer mise asdf rbenv pyenv opam stack", "exec", 0),
    ("pnpm yarn", "dlx", 0),
    ("npm bun mise", "x", 0),
    ("rustup", "run", 1),
    ("direnv", "exec", 1),
    ("nix", "develop", 0),
    ("docker podman", "compose run", 1),
    ("docker podman", "compose exec", 1),
    ("docker podman docker-compose podman-compose", "run", 1),
    ("docker podman docker-compose podman-compose kubectl", "exec", 1),
];

const VALUED: &[&str] = &[
    "-C",
    "-e",
    "-f",
    "-F",
    "-I",
    "-n",
    "-o",
    "-p",
    "-u",
    "-v",
    "-w",
    "--directory",
    "--dir",
    "--entrypoint",
    "--env",
    "--env-file",
    "--extra",
    "--file",
    "--filter",
    "--from",
    "--group",
    "--name",
    "--network",
    "--package",
    "--platform",
    "--profile",
    "--project",
    "--python",
    "--user",
    "--volume",
    "--watch",
    "--with",
    "--workdir",
];

pub fn unwrap(mut argv: &[String]) -> Cow<'_, [String]> {
    while let Some(inner) = unwrap_once(argv).filter(|inner| !inner.is_empty()) {
        argv = inner;
    }
    // A container is often handed a script. Its last runner is the one whose status shows.
    if let [program, option, script, ..] = argv
        && is_listed("sh bash", program_name(program))
        && is_listed("-c -lc -ec", option)
        && let Some(call) = shell::parse(script, None).calls.into_iter().rfind(|call| call.success_shows)
    {
        return Cow::Owned(unwrap(&call.argv).into_owned());
    }
    Cow::Borrowed(argv)
}

fn unwrap_once(argv: &[String]) -> Option<&[String]> {
    let (path, args) = argv.split_first()?;
    let name = program_name(path);
    if name.starts_with("python") || name == "py" {
        return args.iter().take(4).position(|arg| arg == "-m").and_then(|at| args.get(at + 1..));
    }
    if name == "php" {
        return Some(after_options(args, &["-d"]));
    }
    static ROWS: Index = Index::new(|| index::by_program(WRAPPERS.iter().map(|(names, ..)| *names)));
    ROWS.get(name)?.iter().map(|&row| &WRAPPERS[row]).find_map(|(_, verbs, own_operands)| {
        let mut rest = args;
        for verb in verbs.split_whitespace() {
            rest = after_options(rest, VALUED).split_first().filter(|(word, _)| *word == verb)?.1;
        }
        let command = after_options(after_options(rest, VALUED).get(*own_operands..)?, &[]);
        // `cross-env CI=1 jest` and `mise exec node@22 -- jest`.
        let is_setting = |word: &String| word.contains('=') || word == "--" || (name == "mise" && word.contains('@'));
        command.get(command.iter().position(|word| !is_setting(word))?..)
    })
}
