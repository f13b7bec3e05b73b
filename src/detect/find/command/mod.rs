//! Secrets that only a command gives away: those that it is given, and those that it prints.
//! The kinds of command are the data in `../../contexts`.

mod arguments;
mod output;
pub mod record;
mod words;

use std::ops::Range;

use self::words::{CommandWords, is_continued, is_in_program};
use super::name::{self, NameKind};
use super::run_end;
use super::trust::{Syntax, judge};
use crate::detect::contexts::{self, CommandContext, CommandTrigger, CommandValue};
use crate::detect::decode::DecodedText;
use crate::detect::finding::{Confidence, Finding};
use crate::detect::{SecretOwner, value};

/// What leads to a command outside a record of one, in a script or in prose. Each costs time for every byte, unless
/// its first four bytes are those of a name's fragment.
pub const MARKS: &[&str] = &[
    " -p ",
    " -P ",
    " -w ",
    " -a ",
    " -S ",
    "curl",
    "mysql",
    "mariadb",
    "tenv ",
    "AsPlainText",
    "pass -p",
    "pass show",
    "pass:",
    "passwd ",
    "password-stdin",
    "ecret set",
    "ecret put",
    "ecrets set",
    "ecret create",
    "oken <<<",
];
/// How far a command reaches, each way from its mark.
pub const MAX_LENGTH: usize = 512;
/// Of a longer script, the rest is searched only around its marks.
const MAX_SCRIPT_LENGTH: usize = 2048;

/// A quick look, on text that may still be escaped, at whether a known command stands around the mark at `at`.
pub fn may_be_at(text: &[u8], at: usize) -> bool {
    may_hold_one(&text[at.saturating_sub(MAX_LENGTH / 2)..text.len().min(at + 32)])
}

fn may_hold_one(text: &[u8]) -> bool {
    let mut awaits_name = false;
    plain_words(text, 0..text.len()).any(|word| match contexts::trigger(&text[word.clone()]) {
        Some(CommandTrigger::Alone) => true,
        Some(CommandTrigger::BeforeName) => {
            awaits_name = true;
            false
        }
        None => awaits_name && name::has_fragment(&text[word]),
    })
}

/// Each run of the characters that a program's name is made of.
fn plain_words(text: &[u8], within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut at = within.start;
    std::iter::from_fn(move || {
        let first = (at..within.end).find(|&at| is_in_program(text[at]))?;
        let is_escape = matches!(text[first.saturating_sub(1)..], [b'\\', b'n' | b't', ..]);
        at = run_end(text, first, usize::MAX, is_in_program);
        Some(first + usize::from(is_escape)..at)
    })
}

/// Each command in `within` that is of a known kind.
fn commands<'a>(layer: &'a DecodedText, within: Range<usize>) -> Vec<KnownCommand<'a>> {
    let mut known = Vec::new();
    for program in plain_words(&layer.text, within) {
        // `--name mysql` and `DB=mysql` name no program.
        let before = &layer.text[..program.start];
        if before.ends_with(b"--name ") || before.ends_with(b"=") {
            continue;
        }
        for context in contexts::of_program(&layer.text[program.clone()]) {
            known.extend(KnownCommand::read(layer, program.clone(), context));
        }
    }
    known
}

/// The line that holds `at`, with those that continue it, as far as a command reaches.
pub fn line_around(layer: &DecodedText, at: usize) -> Range<usize> {
    let is_break = |&at: &usize| layer.text[at] == b'\n' && !is_continued(layer, at);
    let (first, last) = (at.saturating_sub(MAX_LENGTH), layer.text.len().min(at + MAX_LENGTH));
    (first..at).rfind(is_break).map_or(first, |found| found + 1)..(at..last).find(is_break).unwrap_or(last)
}

/// What the commands that start in `within` are given, and what they print where a terminal's text shows both.
pub fn in_lines(layer: &DecodedText, within: Range<usize>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for command in commands(layer, within) {
        findings.extend(if command.context.prints { output::after_prompt(&command) } else { arguments::of(&command) });
    }
    findings
}

/// What any command in `raw` is given, marked or not. It reads every word, so it is for short texts.
pub fn anywhere(raw: &[u8]) -> Vec<Finding> {
    if !may_hold_one(raw) {
        return Vec::new();
    }
    let layer = DecodedText::unescaped(raw, 0..raw.len());
    layer.traced(in_lines(&layer, 0..layer.text.len()))
}

/// The secrets in `output`, if `script` is one that prints them.
pub fn printed_by(script: &[u8], output: &[u8]) -> Vec<Finding> {
    let script = DecodedText::unescaped(script, 0..script.len().min(MAX_SCRIPT_LENGTH));
    output::Disclosure::of(&script).map_or_else(Vec::new, |disclosure| disclosure.in_raw(output, 0..output.len()))
}

/// A command that fits a context.
struct KnownCommand<'a> {
    layer: &'a DecodedText,
    context: &'static CommandContext,
    command: CommandWords<'a>,
    /// The index of the word after the last of the context's own.
    operands_from: usize,
    /// The index of the first argument that is a secret's name, and what it says.
    name: Option<(usize, NameKind)>,
}

impl<'a> KnownCommand<'a> {
    fn read(layer: &'a DecodedText, program: Range<usize>, context: &'static CommandContext) -> Option<Self> {
        let mut command = CommandWords::read(layer, program);
        let wrapped = command.arguments().position(|word| is_among(word, context.ends_at));
        command.words.truncate(wrapped.map_or(usize::MAX, |index| index + 1));
        // The indexes of the words that are no names.
        let (mut own, mut operands_from) = (Vec::new(), 1);
        if context.to_file {
            own.extend(0..command.words.len());
            command.words.push(command.output.clone()?);
        }
        for alike in context.words {
            let index =
                1 + command.arguments().position(|word| is_among(word, alike) || is_among(stem(word), alike))?;
            operands_from = operands_from.max(index + 1);
            own.push(index);
        }
        let named = |(word, index): (&[u8], usize)| {
            let is_own = own.contains(&index) && (context.to_file || !word.contains(&b'='));
            Some((index, name_kind(word, context.value).filter(|_| !is_own)?))
        };
        let name = command.arguments().zip(1..).find_map(named);
        let needs_name = matches!(context.value, CommandValue::Named | CommandValue::Expanded);
        (name.is_some() || !needs_name).then_some(Self { layer, context, command, operands_from, name })
    }

    fn word(&self, index: usize) -> Option<&'a [u8]> {
        self.command.words.get(index).map(|word| &self.command.text[word.clone()])
    }

    /// The first argument after the context's own words that is neither an option nor an option's value.
    fn first_operand(&self) -> Option<&'a [u8]> {
        self.operands().next().and_then(|index| self.word(index))
    }

    fn operands(&self) -> impl Iterator<Item = usize> {
        let is_option = |index| {
            // Those of Windows begin with a slash.
            self.word(index)
                .is_some_and(|word| matches!(word, [b'-', ..] | b"/add" | b"/domain") || word.starts_with(b"/user:"))
        };
        let takes_value = move |index| {
            index >= self.operands_from
                && self.word(index).is_some_and(|it| it.starts_with(b"--") && !it.contains(&b'='))
        };
        (self.operands_from..self.command.words.len())
            .filter(move |&index| !is_option(index) && !takes_value(index - 1))
    }

    /// The name of the variable, or of the entry in a store.
    fn entry(&self) -> Option<&'a [u8]> {
        let word = match self.name {
            Some((index, _)) => self.word(index),
            None if self.context.value == CommandValue::Stored || self.context.prints => self.first_operand(),
            None => None,
        };
        word.map(bare_name)
    }

    fn judge(&self, value: &[u8]) -> Option<Confidence> {
        match (self.context.value, self.name) {
            (CommandValue::Password, _) if !value.contains(&b' ') => value::as_chosen(value),
            (CommandValue::Password, _) => judge(value, NameKind::Password, Syntax::Setting, true),
            (_, Some((_, holds))) => judge(value, holds, Syntax::Setting, true),
            _ if self.entry().is_some_and(name::describes) || self.command.arguments().any(is_metadata) => None,
            _ => judge(value, NameKind::AnyKey, Syntax::Setting, true),
        }
    }

    fn finding(&self, text: &[u8], range: Range<usize>, confidence: Confidence, mut owner: SecretOwner) -> Finding {
        owner.fill_from(&SecretOwner::of_variable(self.entry().unwrap_or_default()));
        let provider = self.name.and(self.entry()).and_then(name::provider_of);
        Finding::at(text, range, provider.unwrap_or(self.context.rule), confidence).owned_by(owner)
    }
}

fn is_among(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|entry| entry.as_bytes() == word)
}

/// `-field` of `-field=password`, and `secret` of `secret/db`.
fn stem(word: &[u8]) -> &[u8] {
    word.split(|byte| matches!(byte, b'=' | b'/')).next().unwrap_or(word)
}

/// Whether it asks a store about an entry, and not for its value.
fn is_metadata(word: &[u8]) -> bool {
    word == b"name" || ["metadata", "VersionId", "ARN"].iter().any(|piece| value::contains(word, piece))
}

/// `DB_PASSWORD` of `${DB_PASSWORD}`, `$env:DB_PASSWORD` and `^DB_PASSWORD=`.
fn bare_name(word: &[u8]) -> &[u8] {
    let word = word.strip_prefix(b"$env:").unwrap_or(word);
    let start = word.iter().position(u8::is_ascii_alphanumeric).unwrap_or(0);
    let word = &word[start..word.iter().rposition(u8::is_ascii_alphanumeric).map_or(start, |last| last + 1)];
    word.rsplit(|byte| matches!(byte, b'=' | b'{' | b'\'' | b'"')).next().unwrap_or(word)
}

/// What an argument says, as the name of a variable, a field or a file.
fn name_kind(word: &[u8], value: CommandValue) -> Option<NameKind> {
    let is_expanded = matches!(word, [b'$' | b'%', ..]) && !value::has(word, |byte| b"#+(".contains(byte));
    let is_flag = word.starts_with(b"-") && !word.contains(&b'=');
    // A script of one line may end in the variable that it prints.
    let is_text =
        word.contains(&b' ') && !["environ", "getenv", ".env.", "ENV"].iter().any(|it| value::contains(word, it));
    if value == CommandValue::Expanded && !is_expanded || is_flag || is_text || word == b"/etc/passwd" {
        return None;
    }
    // Elsewhere a backslash is more often a pattern's.
    let is_windows_path = matches!(word, [b'.', b'\\', ..] | [_, b':', b'\\', ..]) || word.starts_with(b"secrets\\");
    let is_separator = |&byte: &u8| byte == b'/' || is_windows_path && byte == b'\\';
    let mut parts = bare_name(word.strip_suffix(b".txt").unwrap_or(word)).rsplit(is_separator);
    let last = parts.next()?;
    // Alone, these are as often a folder, a branch or a subcommand.
    if is_among(last, &["auth", "credentials", "credential", "pass"]) {
        return None;
    }
    let is_in_store = matches!(parts.next(), Some(b"secrets" | b".secrets")) && !last.contains(&b'.');
    name::holds(last).or((is_in_store && !name::describes(last)).then_some(NameKind::AnyKey))
}
