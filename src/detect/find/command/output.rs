//! What a command such as `printenv DB_PASSWORD` prints: a secret on a line of its own.

use std::ops::Range;

use super::words::{CommandWords, is_in_program};
use super::{KnownCommand, commands, is_among, line_around};
use crate::detect::decode::DecodedText;
use crate::detect::find::literal::{self, ValueReader};
use crate::detect::find::{column, run_end};
use crate::detect::finding::{Confidence, Finding, Secret};
use crate::detect::wording::{self, Wording};
use crate::detect::{SecretOwner, stock, value};

/// Programs that pass a value on as it is, or decoded.
#[rustfmt::skip]
const FILTERS: &[&str] = &[
    "base64", "head", "tail", "tr", "jq", "yq", "cat", "tee", "cut", "awk", "sed", "xargs", "Select-Object", "select",
    "Out-String",
];
/// Commands that print nothing that could pass for a secret.
#[rustfmt::skip]
const SILENT: &[&str] = &[
    "cd", "export", "source", ".", "set", "unset", "true", "echo", "sleep", "whoami", "eval", "Set-Location",
    "Push-Location", "Pop-Location",
];
/// Programs that run the command among their arguments.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "sudo", "doas", "su", "env", "time", "timeout", "command", "exec", "ssh", "docker", "docker-compose", "podman",
    "kubectl", "oc", "k", "vagrant", "wsl", "fly", "heroku", "railway", "launchctl", "doppler", "infisical", "op",
    "dotenv", "dotenvx", "direnv", "mise", "aws-vault", "npx", "pnpm", "bunx", "uv", "poetry", "bundle", "pwsh",
    "powershell", "cmd", "then", "do", "else",
];
const PROMPTS: &[&str] = &["$ ", "% ", "# ", "> ", "❯ "];
/// What clients put before a command's output, on the same line.
const LABELS: &[&str] = &["Output: ", "Stdout: ", "<bash-stdout>"];
/// Fields that hold the value where the output is JSON: a client's wrapping, or a store's answer.
const VALUE_FIELDS: &[&str] = &["\"output\":", "\"stdout\":", "\"value\":", "\"Value\":"];
/// Longer output is a listing, or a file that only has a secret's name.
const MAX_OUTPUT_LENGTH: usize = 8192;
const MAX_VALUES: usize = 8;

/// A script that prints a secret.
pub struct Disclosure<'a> {
    known: KnownCommand<'a>,
    /// Nothing else in the script prints a word that could be taken for it.
    is_alone: bool,
}

impl<'a> Disclosure<'a> {
    pub fn of(script: &'a DecodedText) -> Option<Self> {
        let text = script.text.as_slice();
        let printing = commands(script, 0..text.len())
            .into_iter()
            .filter(|known| known.context.prints && known.command.words.len() > 1 && is_run(known));
        let (end, known) = printing.filter_map(|known| Some((shown_until(&known)?, known))).next()?;
        let is_separator = |byte: &u8| b";&|\n".contains(byte);
        let start = text[..known.command.words[0].start].iter().rposition(is_separator).unwrap_or(0);
        let is_fed = text[start] == b'|';
        let mut others =
            text[..start].split(is_separator).skip(usize::from(is_fed)).chain(text[end..].split(is_separator));
        Some(Self { is_alone: others.all(is_silent), known })
    }

    /// The secrets in `output`, a part of `raw`.
    pub fn in_raw(&self, raw: &[u8], output: Range<usize>) -> Vec<Finding> {
        if output.len() > MAX_OUTPUT_LENGTH {
            return Vec::new();
        }
        // The quote before a JSON string shows how deep its escapes are.
        let is_string = raw[..output.start].ends_with(b"\"");
        let layer = DecodedText::unescaped(raw, output.start - usize::from(is_string)..output.end);
        let text = layer.text.as_slice();
        let mut starts = vec![usize::from(is_string)];
        starts.extend(memchr::memchr_iter(b'\n', text).map(|at| at + 1));
        for field in VALUE_FIELDS {
            let values =
                memchr::memmem::find_iter(text, field).map(|at| run_end(text, at + field.len(), 1, |it| it == b' '));
            starts.extend(values.filter(|&quote| text.get(quote) == Some(&b'"')).map(|quote| quote + 1));
        }
        let lines: Vec<_> = starts.into_iter().filter_map(|start| value_line(&layer, start)).collect();
        let words = lines.iter().filter(|(_, bytes)| !bytes.contains(&b' ')).count();
        if words > MAX_VALUES {
            return Vec::new();
        }
        let is_only = self.is_alone && words <= 1;
        layer.traced(lines.into_iter().filter_map(|(range, bytes)| self.finding(text, range, bytes, is_only)).collect())
    }

    fn finding(&self, text: &[u8], range: Range<usize>, bytes: Vec<u8>, is_only: bool) -> Option<Finding> {
        let is_own = wording::of(&bytes) == Wording::Own;
        let is_odd = |word: &[u8]| value::is_random(word) && value::has_both_cases(word);
        // A line of words is a message, from the command or from the client.
        if bytes.contains(&b' ') && !(is_own && !bytes.contains(&b':') && bytes.split(|&it| it == b' ').any(is_odd)) {
            return None;
        }
        let confidence = match self.known.judge(&bytes)? {
            Confidence::Doubtful if is_only && wording::of(&bytes) >= Wording::Telling => Confidence::Doubtful,
            Confidence::Sure | Confidence::Doubtful if is_only => Confidence::Sure,
            Confidence::Sure if bytes.contains(&b' ') || is_own && is_odd(&bytes) => Confidence::Sure,
            Confidence::Sure if is_own || self.is_alone => Confidence::Doubtful,
            _ if is_only && is_own && !stock::is_common(&bytes) && !stock::is_stand_in(&bytes) => Confidence::Doubtful,
            _ if is_only => Confidence::Masked,
            _ => return None,
        };
        let finding = self.known.finding(text, range, confidence, SecretOwner::default());
        Some(Finding { secret: Secret::new(bytes), ..finding })
    }
}

/// The line after a command that follows a prompt, as in text copied from a terminal.
pub fn after_prompt(known: &KnownCommand) -> Vec<Finding> {
    let (layer, program) = (known.layer, known.command.words[0].start);
    let line = line_around(layer, program);
    let has_prompt = PROMPTS.iter().any(|prompt| layer.text[line.start..program].ends_with(prompt.as_bytes()));
    if !has_prompt || shown_until(known) != Some(line.end) || layer.text.get(line.end) != Some(&b'\n') {
        return Vec::new();
    }
    let Some((range, bytes)) = value_line(layer, line.end + 1) else { return Vec::new() };
    let is_sure = !bytes.contains(&b' ') && known.judge(&bytes) == Some(Confidence::Sure);
    let finding = is_sure.then(|| known.finding(&layer.text, range, Confidence::Sure, SecretOwner::default()));
    finding.into_iter().map(|finding| Finding { secret: Secret::new(bytes.clone()), ..finding }).collect()
}

/// Where the command's pipeline ends, if what it prints reaches the screen.
fn shown_until(known: &KnownCommand) -> Option<usize> {
    let (text, program) = (known.command.text, known.command.words[0].start);
    let statement = text[..program].rsplit(|byte| b";&\n".contains(byte)).next()?;
    let is_captured = value::contains(statement, "$(") && !statement.ends_with(b") ") || statement.ends_with(b"`");
    if known.command.output.is_some() || is_captured && !value::contains(statement, "echo ") {
        return None;
    }
    let (mut end, mut is_piped) = (known.command.end, known.context.piped_to.is_empty());
    while matches!(text[end..], [b'|', next, ..] if next != b'|') {
        let start = run_end(text, end + 1, 16, |byte| byte == b' ');
        let name = start..run_end(text, start, 16, is_in_program);
        let filter = CommandWords::read(known.layer, name.clone());
        let name = &text[name];
        // These show only a part, or encode it.
        let cuts = matches!(name, b"cut" | b"head") && filter.arguments().any(|word| word.starts_with(b"-c"));
        let encodes = name == b"base64" && !filter.arguments().any(|word| matches!(word, b"-d" | b"-D" | b"--decode"));
        if !is_among(name, FILTERS) || filter.output.is_some() || cuts || encodes {
            return None;
        }
        is_piped |= is_among(name, known.context.piped_to);
        end = filter.end;
    }
    is_piped.then_some(end)
}

/// Whether its program is run, and is not a word of another's argument.
fn is_run(known: &KnownCommand) -> bool {
    let before = &known.command.text[..known.command.words[0].start];
    let stage = before.rsplit(|byte| b";&|\n(".contains(byte)).next().unwrap_or_default();
    // The earlier commands of a list, or the program's own folder.
    let is_first = matches!(stage, [.., b',', b'"'] | [.., b' ', b' ', b'"'] | [.., b'/']);
    is_first
        || matches!(stage.trim_ascii_start(), [b'[', .., b']', b':', b':'])
        || first_word(stage)
            .is_none_or(|first| is_among(first, WRAPPERS) || literal::is_setting(stage.trim_ascii(), false))
}

fn is_silent(statement: &[u8]) -> bool {
    first_word(statement)
        .is_none_or(|first| is_among(first, SILENT) && !(first == b"echo" && statement.contains(&b'$')))
}

/// The program of a statement, past the shell that runs it.
fn first_word(statement: &[u8]) -> Option<&[u8]> {
    let mut words = statement.split(|&byte| !is_in_program(byte) && byte != b'.');
    words.find(|word| !word.is_empty() && !is_among(word, &["usr", "bin", "bash", "zsh", "sh", "-lc", "-c"]))
}

/// The line at `start`, unless it is plainly something else than a value.
fn value_line(layer: &DecodedText, start: usize) -> Option<(Range<usize>, Vec<u8>)> {
    let (text, reader) = (layer.text.as_slice(), ValueReader::new(layer, start));
    let label = LABELS.iter().find(|label| text[start..].starts_with(label.as_bytes()));
    let start = start + label.map_or(0, |label| label.len());
    let start = start + column::gutter_length(&text[start..]);
    let line = match text.get(start)? {
        b'"' | b'\'' => reader.quoted(start).filter(|it| reader.ends_line(it.range.end + 1))?,
        _ => reader.rest_of_line(start),
    };
    let bytes = line.bytes;
    let is_setting = literal::is_setting(&bytes, false) && !bytes.ends_with(b"=");
    let is_markup = matches!(bytes[..], [] | [b'<' | b'`' | b'{' | b'}' | b'[' | b']' | b'(' | b' ', ..] | [.., b':']);
    (!is_setting && !is_markup && !wording::is_location(&bytes)).then_some((line.range, bytes))
}
