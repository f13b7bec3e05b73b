//! The words of one command: quotes, options, and prefixes that only start another program.

use std::str::Chars;

use super::program_name;

/// Programs that run the rest of their arguments: name, options that take a value, operands before the command.
const PREFIXES: &[(&str, &[&str], usize)] = &[
    ("builtin", &[], 0),
    ("caffeinate", &["-t", "-w"], 0),
    ("command", &[], 0),
    ("doas", &["-u"], 0),
    ("env", &["-u", "--unset"], 0),
    ("exec", &["-a"], 0),
    ("gtimeout", &["-k", "-s", "--kill-after", "--signal"], 1),
    ("nice", &["-n"], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "-g", "--user"], 0),
    ("time", &["-f", "-o"], 0),
    ("timeout", &["-k", "-s", "--kill-after", "--signal"], 1),
];

/// Removes quotes and escapes. A command substitution stays as written.
pub fn unquote(word: &str) -> String {
    if !word.bytes().any(|byte| matches!(byte, b'"' | b'\'' | b'\\')) {
        return word.to_owned();
    }
    let mut plain = String::with_capacity(word.len());
    let mut chars = word.chars();
    let mut in_double_quotes = false;
    while let Some(c) = chars.next() {
        match c {
            '"' => in_double_quotes = !in_double_quotes,
            '\'' if !in_double_quotes => plain.extend(chars.by_ref().take_while(|&c| c != '\'')),
            '$' if !in_double_quotes && chars.as_str().starts_with('\'') => copy_ansi_c(&mut chars, &mut plain),
            '$' if chars.as_str().starts_with('(') => copy_substitution(&mut chars, &mut plain),
            '\\' => match chars.next() {
                Some('\n') | None => {}
                Some(next) if in_double_quotes && !"$`\"\\".contains(next) => plain.extend(['\\', next]),
                Some(next) => plain.push(next),
            },
            _ => plain.push(c),
        }
    }
    plain
}

fn copy_ansi_c(chars: &mut Chars, plain: &mut String) {
    chars.next();
    while let Some(c) = chars.next() {
        match c {
            '\'' => return,
            '\\' => plain.extend(chars.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                other => other,
            })),
            _ => plain.push(c),
        }
    }
}

fn copy_substitution(chars: &mut Chars, plain: &mut String) {
    plain.push('$');
    let mut depth = 0;
    for c in chars {
        plain.push(c);
        depth += i32::from(c == '(') - i32::from(c == ')');
        if depth == 0 {
            return;
        }
    }
}

/// Splits `NAME=value`.
pub fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.to_owned(), value.to_owned()))
}

/// The command behind `env`, `sudo` and their like. Variables that they set are added to `assignments`.
pub fn without_prefixes<'a>(mut argv: &'a [String], assignments: &mut Vec<(String, String)>) -> &'a [String] {
    while let [program, rest @ ..] = argv
        && let program = program_name(program)
        && let Some((name, valued, own_operands)) = PREFIXES.iter().find(|(name, ..)| *name == program)
    {
        // `command -v x` only looks x up.
        if *name == "command" && rest.first().is_some_and(|option| option.eq_ignore_ascii_case("-v")) {
            break;
        }
        let mut command = after_options(rest, valued).get(*own_operands..).unwrap_or_default();
        while let [first, rest @ ..] = command
            && let Some(pair) = assignment(first)
        {
            assignments.push(pair);
            command = rest;
        }
        if command.is_empty() {
            break;
        }
        argv = command;
    }
    argv
}

/// The arguments from the first operand on. `valued` lists the options that take the next word.
pub fn after_options<'a>(mut args: &'a [String], valued: &[&str]) -> &'a [String] {
    while let [option, rest @ ..] = args
        && option.starts_with('-')
    {
        args = rest.get(usize::from(valued.contains(&option.as_str()))..).unwrap_or_default();
    }
    args
}

/// The arguments that are neither options nor the values of those in `valued`.
pub fn operands<'a>(mut args: &'a [String], valued: &[&str]) -> Vec<&'a str> {
    let mut found = Vec::new();
    while let [operand, rest @ ..] = after_options(args, valued) {
        found.push(operand.as_str());
        args = rest;
    }
    found
}
