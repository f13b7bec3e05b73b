//! The script that a call hands to another shell.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Call, ShellKind, program_name, words};

/// PowerShell's options that take a value, each with the fewest letters that name it.
#[rustfmt::skip]
const POWERSHELL_VALUED: &[(&str, usize)] = &[
    ("executionpolicy", 2), ("ep", 2), ("windowstyle", 1), ("outputformat", 1), ("of", 2), ("inputformat", 3), ("if", 2),
    ("version", 1), ("configurationname", 6), ("settingsfile", 8),
];
const WSL_VALUED: &[&str] = &["-d", "--distribution", "-u", "--user", "--shell-type", "--cd"];

pub struct InnerScript<'a> {
    pub shell: ShellKind,
    /// `None` if it cannot be decoded.
    pub text: Option<Cow<'a, str>>,
    /// Those of a POSIX shell, such as `-e`.
    pub options: &'a [String],
    pub folder: Option<&'a str>,
    pub entry: ShellEntry,
}

/// How an inner shell was started, where that bears on its script.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum ShellEntry {
    #[default]
    Plain,
    /// In Linux, where the user has another home.
    Wsl,
    Cmd {
        /// `/c` and not `//c`, which is how Git Bash needs it.
        has_one_slash: bool,
        /// `/k`: it goes on to read commands, so its status is not the script's.
        stays: bool,
    },
}

impl<'a> InnerScript<'a> {
    pub fn of(call: &'a Call) -> Option<Self> {
        Self::in_words(&call.argv, call.input.as_deref())
    }

    pub fn in_words(argv: &'a [String], input: Option<&'a str>) -> Option<Self> {
        let (path, args) = argv.split_first()?;
        if program_name(path) == "wsl" {
            return Self::of_wsl(args);
        }
        match ShellKind::of_program(path).filter(|_| program_name(path) != "fish")? {
            ShellKind::Posix => Self::of_sh(args, input),
            ShellKind::Cmd => Self::of_cmd(args),
            shell => Self::of_powershell(shell, program_name(path).eq_ignore_ascii_case("pwsh"), args, input),
        }
    }

    fn new(shell: ShellKind, text: impl Into<Cow<'a, str>>) -> Self {
        Self { shell, text: Some(text.into()), options: &[], folder: None, entry: ShellEntry::Plain }
    }

    fn of_cmd(args: &'a [String]) -> Option<Self> {
        let is_switch = |arg: &String| ["/c", "//c", "/k", "//k"].iter().any(|it| arg.eq_ignore_ascii_case(it));
        let (switch, script) = args[args.iter().position(is_switch)?..].split_first()?;
        let entry = ShellEntry::Cmd { has_one_slash: !switch.starts_with("//"), stays: switch.ends_with(['k', 'K']) };
        Some(Self { entry, ..Self::new(ShellKind::Cmd, joined(script, '"')) })
    }

    /// `sh -c SCRIPT` or `sh <<EOF`.
    fn of_sh(args: &'a [String], input: Option<&'a str>) -> Option<Self> {
        let is_script_option = |arg: &String| arg.starts_with('-') && !arg.starts_with("--") && arg.contains('c');
        let (options, text) = match args.iter().position(is_script_option) {
            Some(at) => (&args[..=at], args.get(at + 1)?.as_str()),
            None if words::operands(args, &["-o"]).is_empty() => (args, input?),
            None => return None,
        };
        Some(Self { options, ..Self::new(ShellKind::Posix, text) })
    }

    fn of_powershell(shell: ShellKind, is_pwsh: bool, mut args: &'a [String], input: Option<&'a str>) -> Option<Self> {
        let mut folder = None;
        while let [option, rest @ ..] = args
            && let Some(typed) =
                option.strip_prefix('-').map(|typed| typed.trim_start_matches('-').to_ascii_lowercase())
        {
            let names = |name: &str, fewest: usize| typed.len() >= fewest && name.starts_with(&typed);
            args = rest;
            if names("file", 1) {
                return None;
            } else if names("command", 1) {
                let text = if rest == ["-"] { input?.to_owned() } else { rest.join(" ") };
                return Some(Self { folder, ..Self::new(shell, text) });
            } else if names("encodedcommand", 1) || typed == "ec" {
                return Some(Self { text: decoded(rest.first()?).map(Cow::Owned), folder, ..Self::new(shell, "") });
            } else if names("workingdirectory", 2) || typed == "wd" {
                (folder, args) = (Some(rest.first()?.as_str()), &rest[1..]);
            } else if POWERSHELL_VALUED.iter().any(|(name, fewest)| names(name, *fewest)) {
                args = rest.get(1..)?;
            }
        }
        // What follows the options is a command to Windows PowerShell, and a file to PowerShell 7.
        let text = if args.is_empty() { input?.to_owned() } else { (!is_pwsh).then(|| args.join(" "))? };
        Some(Self { folder, ..Self::new(shell, text) })
    }

    fn of_wsl(mut args: &'a [String]) -> Option<Self> {
        let mut folder = None;
        while let [option, value, rest @ ..] = args
            && WSL_VALUED.contains(&option.as_str())
        {
            (folder, args) = (folder.or((option == "--cd").then_some(value.as_str())), rest);
        }
        let command = match args {
            [option, command @ ..] if matches!(option.as_str(), "--" | "-e" | "--exec") => command,
            [first, ..] if !first.starts_with('-') => args,
            _ => return None,
        };
        Some(Self { folder, entry: ShellEntry::Wsl, ..Self::new(ShellKind::Posix, joined(command, '\'')) })
    }
}

/// Whether the shell for which `typed` is written puts its own last status into it, before an inner shell sees it.
pub fn takes_outer_status(shell: ShellKind, typed: &str) -> bool {
    let escape = match shell {
        ShellKind::Posix => '\\',
        ShellKind::PowerShell(_) => '`',
        ShellKind::Cmd => return false,
    };
    let (typed, mut quote) = (typed.to_ascii_lowercase(), None);
    let mut rest = typed.chars();
    while let Some(character) = rest.next() {
        match character {
            _ if quote == Some(character) => quote = None,
            _ if quote == Some('\'') => {}
            '\'' | '"' if quote.is_none() => quote = Some(character),
            '$' if names_status(rest.as_str()) => return true,
            // A script block is handed over as it is written.
            '{' if quote.is_none() && !shell.is_posix() => return false,
            _ if character == escape => _ = rest.next(),
            _ => {}
        }
    }
    false
}

/// `text` follows a `$`, and is in lower case.
fn names_status(text: &str) -> bool {
    let name = text.trim_start_matches('{').trim_start_matches("global:");
    ["?", "lastexitcode", "pipestatus"].iter().any(|status| name.starts_with(status))
}

/// The command line that these words were part of. A single word is a whole line already.
fn joined(words: &[String], quote: char) -> String {
    let quoted = |word: &String| match quote {
        _ if words.len() == 1 || !word.contains(char::is_whitespace) => word.clone(),
        '\'' => format!("'{}'", word.replace('\'', r"'\''")),
        _ => format!("\"{word}\""),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// UTF-16 in base64.
fn decoded(word: &str) -> Option<String> {
    let bytes = STANDARD.decode(word).ok()?;
    let text = encoding_rs::UTF_16LE.decode_without_bom_handling_and_without_replacement(&bytes)?;
    Some(text.into_owned())
}

/// Whether a POSIX command may hand a script to PowerShell, cmd or WSL. It spares the others the cost of parsing.
pub fn may_start_windows_shell(text: &str) -> bool {
    ["pwsh", "owershell", "owerShell", "cmd /", "cmd.exe"].iter().any(|name| text.contains(name))
}
