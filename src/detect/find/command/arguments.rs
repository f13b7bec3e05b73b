//! Where among its arguments, or on its input, a command is given a secret.

use std::ops::Range;

use super::words::{CommandWords, unquoted};
use super::{KnownCommand, MAX_LENGTH, is_among, plain_words};
use crate::detect::SecretOwner;
use crate::detect::find::{name, run_end};
use crate::detect::finding::Finding;

const USER_OPTIONS: &[&str] = &["-u", "-U", "--user", "--username"];
const HOST_OPTIONS: &[&str] = &["-h", "-S", "--host", "--server"];

pub fn of(known: &KnownCommand) -> Vec<Finding> {
    let (text, context) = (known.command.text, known.context);
    let mut findings = Vec::new();
    for place in places(known) {
        let mut owner = SecretOwner::of_login(option(known, USER_OPTIONS), option(known, HOST_OPTIONS));
        let mut value = place.clone();
        if let Some(separator) = if context.pairs { Some(b'=') } else { context.after } {
            let Some(index) = memchr::memchr(separator, &text[place.clone()]) else { continue };
            let first = place.start..place.start + index;
            if !context.pairs {
                owner.account = SecretOwner::of_login(&text[first.clone()], &[]).account;
            } else if name::describes(&text[first.clone()]) {
                continue;
            } else {
                owner = SecretOwner::of_variable(&text[first.clone()]);
            }
            // An API may take its key as the user, with no password.
            value = if first.end + 1 == place.end && separator == b':' { first } else { first.end + 1..place.end };
        }
        if let Some(index) = context.before.and_then(|end| memchr::memchr(end, &text[value.clone()])) {
            value.end = value.start + index;
        }
        let mut value = unquoted(text, value);
        let is_quoted = matches!(text[..value.start].last(), Some(b'"' | b'\''));
        value.end = run_end(text, value.start, value.len(), |byte| byte != b'\n');
        let is_trailing = |byte: &&u8| !is_quoted && b".,".contains(byte);
        value.end -= text[value.clone()].iter().rev().take_while(is_trailing).count();
        if is_plain(known, &text[place], &value)
            && let Some(confidence) = known.judge(&text[value.clone()])
        {
            findings.push(known.finding(text, value, confidence, owner));
        }
    }
    findings
}

/// Whether it is a value, and not ports, a setting, a script's name or the end of the JSON string around it.
fn is_plain(known: &KnownCommand, place: &[u8], value: &Range<usize>) -> bool {
    let bytes = &known.command.text[value.clone()];
    let is_ports = bytes.contains(&b':') && bytes.iter().all(|byte| byte.is_ascii_digit() || b":.".contains(byte));
    let is_setting = known.command.text[..value.start].ends_with(b"/p:") && bytes.contains(&b'=');
    let has_json = bytes.windows(2).any(|pair| pair[0] == b'"' && b",:]} ".contains(&pair[1]));
    let is_login = known.context.after.is_none() || !matches!(place, [b'@' | b'/', ..]);
    !is_ports && !is_setting && !has_json && is_login && !bytes.starts_with(b"-")
}

fn places(known: &KnownCommand) -> Vec<Range<usize>> {
    let (context, CommandWords { text, words, input, .. }) = (known.context, &known.command);
    let mut places = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let rest = |prefix: &str, gap: &str| {
            let rest = text[word.clone()].strip_prefix(prefix.as_bytes())?.strip_prefix(gap.as_bytes())?;
            (!rest.is_empty()).then(|| unquoted(text, word.end - rest.len()..word.end))
        };
        if is_among(&text[word.clone()], context.options) {
            places.extend(words.get(index + 1).cloned());
        } else if context.pairs && index >= known.operands_from {
            places
                .extend(rest("--from-literal", "=").or((!text[word.clone()].starts_with(b"-")).then(|| word.clone())));
        } else {
            let joined = context.options.iter().find_map(|option| rest(option, "="));
            places.extend(joined.or_else(|| context.attached.iter().find_map(|prefix| rest(prefix, ""))));
        }
    }
    if let Some(least) = context.last_of {
        let operands: Vec<_> = known.operands().collect();
        places.extend(operands.last().filter(|_| operands.len() >= least).map(|&index| words[index].clone()));
    }
    if let (true, Some((index, _))) = (context.after_name, known.name) {
        let is_assigned = known.word(index).is_some_and(|word| word.contains(&b'='));
        if !is_assigned && is_setter(known, index) {
            let has_label = known.word(index + 1) == Some(b"-Value");
            places.extend(words.get(index + 1 + usize::from(has_label)).cloned());
        }
    }
    if let (true, [_, .., last, _file]) = (context.to_file, &words[..]) {
        places.push(last.clone());
    }
    if context.stdin {
        places.extend(input.clone().or_else(|| echoed(known)));
    }
    places
}

/// Whether only options and keys stand between a word such as `set` and the name.
fn is_setter(known: &KnownCommand, name: usize) -> bool {
    const SETTERS: &[&str] = &["set", "SET", "setx", "setenv", "config", "env:set", "Set-Content"];
    let last = (0..name).rev().filter_map(|index| known.word(index)).find(|word| !word.starts_with(b"-"));
    // "set the password to …" is prose.
    last.is_some_and(|word| is_among(word, SETTERS)) && known.word(name + 1) != Some(b"to")
}

/// What `echo` or `printf` pipes into the command.
fn echoed(known: &KnownCommand) -> Option<Range<usize>> {
    let (text, program) = (known.command.text, known.command.words[0].start);
    let from = program.saturating_sub(MAX_LENGTH);
    let pipe = (from..program).rfind(|&at| b"|;&".contains(&text[at]))?;
    if text[pipe] != b'|' || text[pipe + 1..program].trim_ascii_start().contains(&b'\n') {
        return None;
    }
    // In PowerShell a string needs no `echo`.
    let start = (from..pipe).rfind(|&at| b";\n".contains(&text[at])).map_or(from, |at| at + 1);
    if let [quote @ (b'"' | b'\''), inside @ .., last] = text[start..pipe].trim_ascii()
        && quote == last
        && !inside.contains(quote)
    {
        let first = pipe - text[start..pipe].trim_ascii_start().len() + 1;
        return Some(first..first + inside.len());
    }
    let is_echo = |word: &Range<usize>| is_among(&text[word.clone()], &["echo", "printf", "Write-Output"]);
    let echo = plain_words(text, from..pipe).filter(is_echo).last()?;
    let echo = CommandWords::read(known.layer, echo);
    (echo.end == pipe && echo.words.len() > 1).then(|| echo.words[echo.words.len() - 1].clone())
}

/// The value of the first of `options` that the command has, or nothing.
fn option<'a>(known: &KnownCommand<'a>, options: &[&str]) -> &'a [u8] {
    let index = known.command.arguments().position(|word| is_among(word, options));
    index.and_then(|index| known.word(index + 2)).unwrap_or_default()
}
