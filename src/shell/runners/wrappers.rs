//! Programs that prepare an environment and then start the command that matters.

use std::borrow::Cow;

use super::programs::RunnerCall;
use super::table::{TaskRunner, Wrapper};
use crate::shell::nested::{InnerScript, ShellEntry};
use crate::shell::{self, Call, after_options, is_python, program_name};

/// The command behind the wrappers.
pub struct Unwrapped<'a> {
    pub argv: Cow<'a, [String]>,
    /// The exit status may be that of another command in the same inline script.
    pub hides_status: bool,
}

pub fn unwrap(mut argv: &[String]) -> Unwrapped<'_> {
    while let Some(inner) = unwrap_once(argv).filter(|inner| !inner.is_empty()) {
        argv = inner;
    }
    let Some((call, hides_status)) = in_script(argv) else {
        return Unwrapped { argv: Cow::Borrowed(argv), hides_status: false };
    };
    let inner = unwrap(&call.argv);
    Unwrapped { hides_status: hides_status || inner.hides_status, argv: Cow::Owned(inner.argv.into_owned()) }
}

/// The call that matters in a script handed to a shell, and whether the shell's status may be another's.
fn in_script(argv: &[String]) -> Option<(Call, bool)> {
    let (program, args) = argv.split_first()?;
    match (program_name(program), args) {
        // A container is often handed a script. Its last runner is the one whose status shows.
        ("sh" | "bash", [option, script, ..]) if matches!(option.as_str(), "-c" | "-lc" | "-ec") => {
            let call = shell::parse(script, None).calls.into_iter().rfind(|call| call.success_shows)?;
            // Its quotes are gone, so the outer shell may have filled that in.
            Some((call, script.contains("exit $?")))
        }
        ("pwsh" | "powershell" | "cmd", _) => {
            let inner = InnerScript::in_words(argv, None)?;
            let calls = shell::parse_in(inner.shell, &inner.text?, None).calls;
            let call = calls.into_iter().find(|call| is_known(&unwrap(&call.argv).argv))?;
            let hides_status = !call.success_shows || matches!(inner.entry, ShellEntry::Cmd { stays: true, .. });
            Some((call, hides_status))
        }
        _ => None,
    }
}

fn is_known(argv: &[String]) -> bool {
    let Some((path, args)) = argv.split_first() else { return false };
    let name = program_name(path);
    RunnerCall::of(name, args).is_some() || TaskRunner::named(name).next().is_some()
}

fn unwrap_once(argv: &[String]) -> Option<&[String]> {
    let (path, args) = argv.split_first()?;
    let name = program_name(path);
    if is_python(name) {
        return args.iter().take(4).position(|arg| arg == "-m").and_then(|at| args.get(at + 1..));
    }
    Wrapper::named(name).find_map(|wrapper| {
        let mut rest = args;
        for verb in wrapper.verbs {
            rest = after_options(rest, wrapper.valued).split_first().filter(|(word, _)| word == verb)?.1;
        }
        let command = after_options(after_options(rest, wrapper.valued).get(wrapper.own_operands..)?, &[]);
        // `cross-env CI=1 jest`, `mise exec node@22 -- jest` and `nix develop .#ci -c jest`.
        let is_setting = |word: &String| {
            word.contains(['=', '#']) || word.starts_with('-') || (name == "mise" && word.contains('@'))
        };
        command.get(command.iter().position(|word| !is_setting(word))?..)
    })
}
