//! Values that only their name marks as secret: in environments, YAML, JSON, TOML, XML, code, flags and headers.

use std::ops::Range;

use super::command::record;
use super::literal::{self, ValueReader, WrittenValue};
use super::name::{self, NameKind, is_constant};
use super::trust::{Syntax, judge};
use super::{authorization, column, run_around, run_end, surroundings};
use crate::detect::contexts::{ASSIGNMENTS, AssignedForm, AssignmentContext};
use crate::detect::decode::DecodedText;
use crate::detect::finding::{Confidence, Finding, Secret};
use crate::detect::rule::LazyPattern;
use crate::detect::{SecretOwner, value};

const MAX_NAME_LENGTH: usize = 64;
/// From a name to its value, or from what leads up to a name.
const MAX_JOIN_LENGTH: usize = 200;
/// The last is the first byte of the lines that tables are drawn with.
const JOIN_STARTS: &[u8] = b"=:>,|v<{[?*\xe2";

/// A name that says that its value is a secret.
struct SecretName<'a> {
    layer: &'a DecodedText,
    text: &'a [u8],
    range: Range<usize>,
    holds: NameKind,
}

fn is_escape_letter(text: &[u8], at: usize) -> bool {
    text[..at].ends_with(b"\\") && text[at].is_ascii_lowercase()
}

fn name_around(text: &[u8], at: usize) -> Range<usize> {
    let name =
        run_around(text, at, MAX_NAME_LENGTH, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    let starts_in_escape = name.start < at && is_escape_letter(text, name.start);
    let name = name.start + usize::from(starts_in_escape)..name.end;
    // A label has a space: `API key`.
    if let [before @ .., b' '] = &text[..name.start]
        && text[name.clone()].eq_ignore_ascii_case(b"key")
    {
        let length = before.iter().rev().take(MAX_NAME_LENGTH).take_while(|byte| byte.is_ascii_alphabetic()).count();
        let starts_in_escape = length > 0 && is_escape_letter(text, before.len() - length);
        let label = before.len() - length + usize::from(starts_in_escape)..name.end;
        if name::holds(&text[label.clone()]) == Some(NameKind::Token) {
            return label;
        }
    }
    name
}

fn is_flag(name: &[u8]) -> bool {
    name.starts_with(b"--")
}

/// A name that no sentence holds, so that the next word may be its value.
fn is_directive(name: &[u8]) -> bool {
    name.contains(&b'_')
        || matches!(name, b"requirepass" | b"masterauth" | b"PASSWORD" | b"bindpw" | b"rootpw" | b"psk")
}

fn kind_at(text: &[u8], name: &Range<usize>) -> Option<NameKind> {
    // In a connection string, `PWD` is not the shell's folder.
    let is_in_connection_string = || {
        let end = run_end(text, name.end, MAX_NAME_LENGTH, |byte| byte > b' ' && !b";/\\".contains(&byte));
        matches!(text[..name.start], [.., b';'] | [.., b';', b' '])
            || text.get(end) == Some(&b';') && literal::is_setting(&text[end + 1..], true)
    };
    if text[name.clone()].eq_ignore_ascii_case(b"pwd") && is_in_connection_string() {
        return Some(NameKind::Password);
    }
    name::holds(&text[name.clone()])
}

/// A quick look, on text that may still be escaped, at whether a secret name is given a value here.
pub fn may_be_at(text: &[u8], at: usize) -> bool {
    // Most cues are in `input_tokens` and `keys`, or in the middle of base64.
    if matches!(text[at..], [b'o', b'k', b'e', b'n', b's' | b'i', ..] | [_, b'e', b'y', b'a'..=b'z', ..]) {
        return false;
    }
    let range = name_around(text, at);
    let (name, rest) = (&text[range.clone()], &text[range.end..]);
    if matches!(text[..range.start], [.., b'/' | b'.' | b'"']) && record::secret_file_at(text, range.end).is_some() {
        return true;
    }
    // Test runners print `PASS` on line after line.
    let is_variable = || is_constant(name) && (name != b"PASS" || text[..range.start].ends_with(b"ENV "));
    (may_join(rest) || is_flag(name) || is_variable() || is_directive(name) || column::may_be_at(text, &range))
        && kind_at(text, &range).is_some()
}

/// Whether what follows a name begins as an operator or one of the contexts does.
fn may_join(rest: &[u8]) -> bool {
    let next = rest.iter().take(MAX_NAME_LENGTH).find(|byte| !b"\\\"'] \t".contains(byte));
    let unquoted = &rest[run_end(rest, 0, 8, |byte| matches!(byte, b'\\' | b'"'))..];
    match rest {
        // Another attribute of the same XML element.
        [b'"' | b'\\', ..] if unquoted.starts_with(b" ") && literal::is_setting(&unquoted[1..], false) => true,
        _ if next.is_some_and(|next| JOIN_STARTS.contains(next)) => true,
        [b' ' | b'(', b'\'' | b'"' | b'\\', ..]
        | [b'\t', ..]
        | [b'\\', b't', ..]
        | [b'\\', b'\\', b't', ..]
        | [b' ', b' ', ..] => true,
        [b'\n' | b'\r' | b'\\', ..] => value::contains(&rest[..rest.len().min(48)], "alue"),
        [b' ', ..] => {
            [" is ", " Type=", " is:", " string = ", " to '"].iter().any(|join| rest.starts_with(join.as_bytes()))
        }
        _ => false,
    }
}

/// How far past the cue at `at` the name's values may lie.
pub fn reach(text: &[u8], at: usize) -> usize {
    if column::may_be_at(text, &name_around(text, at)) { column::MAX_LENGTH } else { 256 }
}

/// The values given to the name that holds the byte `at`.
pub fn at(layer: &DecodedText, at: usize) -> Vec<Finding> {
    let text = layer.text.as_slice();
    let range = name_around(text, at);
    let Some(holds) = kind_at(text, &range) else { return Vec::new() };
    let name = SecretName { layer, text, range, holds };
    let by_operator = name.after_operator().and_then(|(start, syntax)| name.value_at(start, syntax));
    let in_context = || ASSIGNMENTS.iter().find_map(|context| name.value_in(context));
    match by_operator.or_else(in_context).or_else(|| name.value_before()) {
        Some(finding) => vec![finding],
        None if holds == NameKind::Authorization => Vec::new(),
        None => column::under(layer, &name.range, holds),
    }
}

/// The whole value of an environment variable, if its name marks it as a secret.
pub fn of_variable(name: &[u8], value: &[u8]) -> Option<Finding> {
    let confidence = judge(value, name::holds(name)?, Syntax::Setting, true)?;
    Some(Finding::at(value, 0..value.len(), name::rule_for(name), confidence).owned_by(SecretOwner::of_variable(name)))
}

impl SecretName<'_> {
    fn word(&self) -> &[u8] {
        &self.text[self.range.clone()]
    }

    fn before(&self) -> &[u8] {
        &self.text[..self.range.start]
    }

    /// Steps over `=`, `:` and their like.
    fn after_operator(&self) -> Option<(usize, Syntax)> {
        let (text, name, word, before) = (self.text, &self.range, self.word(), self.before());
        let name_end = run_end(text, name.end, 2, |byte| b"\"']".contains(&byte));
        let at = skip_blanks(text, name_end);
        let past = |length| skip_blanks(text, at + length);
        let is_quoted_name = text[name.end..name_end].contains(&b'"');
        let is_setting = is_constant(word) || is_flag(word) || self.is_in_connection_string();
        let (start, syntax) = match &text[at..] {
            [b'=', b'=' | b'~', ..] | [b':', b':' | b'/' | b'?' | b'+', ..] => return None,
            [b':', b'-', ..] if before.ends_with(b"${") => (at + 2, Syntax::Setting),
            [b'=', b'>', ..] | [b':', b'=', ..] => (past(2), Syntax::Bare),
            // After `NAME= ` comes the next word of a command.
            [b'=', ..] if at == name.end => (at + 1, if is_setting { Syntax::Setting } else { Syntax::Bare }),
            [b'=', ..] => (past(1), Syntax::Bare),
            [b':', ..] => (past_type(text, past(1)), Syntax::Bare),
            [b'i', b's', b' ' | b':', ..] => (past(3), Syntax::Prose),
            [b',', ..] if is_flag(word) && name_end > name.end => (past(1), Syntax::Bare),
            _ if at > name.end && name_end == name.end && is_flag(word) => (at, Syntax::Setting),
            _ if before.ends_with(b"ENV ") && at > name.end => (at, Syntax::Setting),
            _ if at > name.end && name_end == name.end && is_directive(word) => (at, Syntax::Adjacent),
            _ => return None,
        };
        // Beside a quoted name, what has no quotes is JSON's own syntax or code.
        (!is_quoted_name || matches!(text.get(start), Some(b'"' | b'\''))).then_some((start, syntax))
    }

    fn is_in_connection_string(&self) -> bool {
        self.holds == NameKind::Password && self.before().ends_with(b";")
    }

    fn value_in(&self, context: &AssignmentContext) -> Option<Finding> {
        let (text, end) = (self.text, self.range.end);
        let start = end + context.join.regex()?.find(&text[end..text.len().min(end + MAX_JOIN_LENGTH)])?.end();
        let fits = |pattern: &Option<LazyPattern>, text: &[u8]| {
            pattern.as_ref().is_none_or(|pattern| pattern.regex().is_some_and(|regex| regex.is_match(text)))
        };
        let lead = &self.before()[self.range.start.saturating_sub(MAX_JOIN_LENGTH)..];
        if !fits(&context.lead, lead) || !fits(&context.name, self.word()) {
            return None;
        }
        let is_quoted = matches!(text.get(start), Some(b'"' | b'\''));
        let syntax = match context.value {
            AssignedForm::Element => return self.in_element(start),
            AssignedForm::Literal | AssignedForm::Directive if !is_quoted => return None,
            AssignedForm::Directive if self.holds != NameKind::Password => Syntax::Adjacent,
            AssignedForm::Adjacent => Syntax::Adjacent,
            AssignedForm::Bare | AssignedForm::Literal | AssignedForm::Directive => Syntax::Bare,
        };
        self.value_at(start, syntax)
    }

    /// The value of a record that gives its name last: `{"value": "…", "key": "API_TOKEN"}`.
    fn value_before(&self) -> Option<Finding> {
        static RECORD: LazyPattern = LazyPattern::new(concat!(
            r#"(?:\{\s*"[Vv]alue": ?()"[^"\n]+",\s*"(?:[Nn]ame|[Kk]ey)": ?""#,
            r"|<property>\s*<value>()[^<\n]+</value>\s*<name>",
            r#"|(?i:-Value +()\S+ +-Path +["']?env:\\?))[\w.]*$"#
        ));
        let from = self.range.start.saturating_sub(MAX_JOIN_LENGTH);
        let groups = RECORD.regex()?.captures(&self.before()[from..])?;
        match groups.get(1).or(groups.get(3)) {
            Some(string) => self.value_at(from + string.start(), Syntax::Bare),
            None => self.in_element(from + groups.get(2)?.start()),
        }
    }

    fn in_element(&self, start: usize) -> Option<Finding> {
        let text = self.text;
        let start = run_end(text, start, MAX_NAME_LENGTH, |byte| byte.is_ascii_whitespace());
        let is_end = |at: &usize| matches!(text[*at..], [b'<', b'/', ..] | [b']', b']', b'>', ..] | [b'"', ..] | []);
        let end = (start..=text.len()).take(4 * MAX_JOIN_LENGTH).find(is_end)?;
        let content = text[start..end].trim_ascii_end();
        if !matches!(text.get(end), Some(b'<' | b']')) || value::has(content, |byte| b"<\n".contains(byte)) {
            return None;
        }
        self.finding(
            ValueReader::new(self.layer, self.range.start).written(start..start + content.len()),
            Syntax::Quoted,
        )
    }

    fn value_at(&self, start: usize, syntax: Syntax) -> Option<Finding> {
        let (text, reader) = (self.text, ValueReader::new(self.layer, self.range.start));
        if self.holds == NameKind::Authorization {
            return authorization::at(reader, text, start);
        }
        let start = start + usize::from(matches!(text[start..], [b'b' | b'r' | b'N' | b'@' | b'$', b'"' | b'\'', ..]));
        let first = *text.get(start)?;
        if first == b'"' || first == b'\'' || first == b'`' && syntax != Syntax::Setting {
            let written = reader.quoted(start)?;
            if matches!(written.bytes.split(|&byte| byte == b' ').next(), Some(b"Bearer" | b"Basic" | b"Token")) {
                return authorization::at(reader, text, start);
            }
            // Backquotes in prose are around code as often as around a value.
            let is_quoted = syntax == Syntax::Bare && first != b'`';
            return self.finding(written, if is_quoted { Syntax::Quoted } else { syntax });
        }
        if first == b'{' && self.is_in_connection_string() {
            let end = run_end(text, start, MAX_JOIN_LENGTH, |byte| byte >= b' ' && !b"}\"".contains(&byte));
            // Without a digit or a symbol, it is a slot of a template.
            let written = reader.written(start + 1..end);
            let is_braced = text.get(end) == Some(&b'}') && value::is_mixed(&written.bytes);
            return self.finding(written, Syntax::Bare).filter(|_| is_braced);
        }
        let word = reader.bare(start, self.is_in_query());
        let is_test_result = self.word().eq_ignore_ascii_case(b"pass")
            && syntax == Syntax::Bare
            && (self.word() != b"pass" || !value::has_both_cases(&word.bytes) || !value::is_random(&word.bytes));
        // A tag or an anchor of YAML stands before the value.
        let is_annotation = word.bytes.starts_with(b"!!") && text.get(word.range.end) == Some(&b' ');
        if is_code(&word.bytes, syntax) || is_test_result || is_annotation {
            return None;
        }
        let may_go_on = matches!(syntax, Syntax::Setting | Syntax::Bare) && !is_flag(self.word());
        let is_in_listing = syntax == Syntax::Setting && self.is_in_listing(start);
        let whole = may_go_on.then(|| reader.with_further_words(&word, is_in_listing)).flatten();
        whole.and_then(|whole| self.finding(whole, syntax)).or_else(|| self.finding(word, syntax))
    }

    fn is_in_query(&self) -> bool {
        matches!(self.before().last(), Some(b'?' | b'&'))
    }

    /// Whether it starts a line, and the line before or the one after is a setting too, as in the output of `env`.
    fn is_in_listing(&self, value: usize) -> bool {
        let (text, before) = (self.text, self.before());
        let recent = &before[before.len().saturating_sub(MAX_JOIN_LENGTH)..];
        let previous = recent.strip_suffix(b"\n").and_then(|lines| lines.rsplit(|byte| b"\n\"".contains(byte)).next());
        let next = run_end(text, value, MAX_JOIN_LENGTH, |byte| !b"\n\"".contains(&byte));
        let is_next_one = text.get(next) == Some(&b'\n') && literal::is_setting(&text[next + 1..], false);
        matches!(before.last(), None | Some(b'\n' | b'"'))
            && (is_next_one || previous.is_some_and(|line| literal::is_setting(line, false)))
    }

    fn finding(&self, WrittenValue { range, bytes }: WrittenValue, syntax: Syntax) -> Option<Finding> {
        let (text, name) = (self.text, self.word());
        if is_fingerprint(name, &bytes) {
            return None;
        }
        let is_data = text[self.range.end..range.start.max(self.range.end)].contains(&b':') || name.ends_with(b"_auth");
        let decoded = if self.is_in_query() || value::contains(&bytes, "%3D") {
            DecodedText::percent_decoded(text, range.clone()).text
        } else if let Some(decoded) = authorization::base64_text(text, range.clone()).filter(|_| is_data) {
            // Kubernetes keeps values in base64, and Docker and npm keep logins so.
            if name.ends_with(b"auth") && decoded.text.contains(&b':') {
                return authorization::login_password(&decoded);
            }
            decoded.text.trim_ascii_end().to_vec()
        } else {
            bytes
        };
        let ends_line = text.get(range.end).is_none_or(|byte| b"\r\n\"".contains(byte));
        let mut confidence = judge(&decoded, self.holds, syntax, ends_line)?;
        let spelled = authorization::base64_text(&decoded, 0..decoded.len());
        // A program's help names a flag's value in capitals.
        let is_slot = is_flag(name) && decoded.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'_' | b'-'));
        if is_slot || spelled.is_some_and(|spelled| authorization::is_stand_in(&spelled.text)) {
            confidence = Confidence::Masked;
        } else if confidence != Confidence::Masked {
            confidence = confidence.max(surroundings::at_best(text, &self.range, syntax));
        }
        let finding =
            Finding { secret: Secret::new(decoded), ..Finding::at(text, range, name::rule_for(name), confidence) };
        let mut owner = SecretOwner::of_variable(name);
        if self.is_in_connection_string() {
            owner.fill_from(&surroundings::login_of_connection_string(text, self.range.start));
        }
        Some(finding.owned_by(owner))
    }
}

/// Reports and commands name a secret by its fingerprint, as in `--secret 0f3c…`.
fn is_fingerprint(name: &[u8], value: &[u8]) -> bool {
    matches!(name, b"secret" | b"--secret" | b"--not-a-secret")
        && value.len() == 16
        && value.iter().all(u8::is_ascii_hexdigit)
}

fn skip_blanks(text: &[u8], at: usize) -> usize {
    run_end(text, at, MAX_NAME_LENGTH, |byte| matches!(byte, b' ' | b'\t'))
}

/// Steps over the type in `token: &str = "…"`.
fn past_type(text: &[u8], at: usize) -> usize {
    let end = run_end(text, at, MAX_NAME_LENGTH, |byte| byte.is_ascii_alphabetic() || b"&[]<>?".contains(&byte));
    if text[end..].starts_with(b" = ") { end + " = ".len() } else { at }
}

/// Whether a word without quotes is code. A generated password may hold a bracket too, but not after a name.
fn is_code(word: &[u8], syntax: Syntax) -> bool {
    let head = &word[..run_end(word, 0, usize::MAX, |byte| !b"([{".contains(&byte))];
    let is_chance = value::is_random(word)
        && value::has_both_cases(word)
        && value::letters_in_words(word) * 3 < word.len()
        && !value::has(word, |byte| b"'\"".contains(byte))
        && value::has(word, |byte| b"!@#$%^&*".contains(byte));
    syntax != Syntax::Setting && head.len() < word.len() && !is_chance || is_expression(word)
}

/// `config.token`, `getToken()` or `env[name]`.
fn is_expression(word: &[u8]) -> bool {
    let head = run_end(word, 0, MAX_NAME_LENGTH, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$'));
    let is_name = |part: &[u8]| {
        part.first().is_some_and(|byte| !byte.is_ascii_digit())
            && part.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$?!".contains(byte))
            && (name::holds(part).is_some() || !(value::is_mixed(part) && value::is_random(part)))
    };
    match &word[head..] {
        [b'(' | b'[', ..] => {
            head == 0 || word.last().is_some_and(|byte| b"([)]".contains(byte)) || !value::is_mixed(word)
        }
        [b'.' | b'?' | b'!', ..] => {
            word.contains(&b'.')
                && word
                    .split(|&byte| byte == b'.')
                    .take(2)
                    .all(|part| is_name(&part[..run_end(part, 0, MAX_NAME_LENGTH, |byte| !b"([".contains(&byte))]))
        }
        [b':', b':', ..] | [b'-', b'>', ..] => true,
        _ => false,
    }
}
