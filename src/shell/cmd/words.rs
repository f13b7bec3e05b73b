//! Splits a command of cmd.exe into words and redirections.

use crate::shell::{Call, windows};

/// A position in a command line.
pub struct CmdReader<'t> {
    pub rest: &'t str,
    /// Only there does `)` end a command.
    pub in_group: bool,
}

/// One simple command.
#[derive(Default)]
pub struct CmdWords {
    /// Unquoted, with `%NAME%` as `$NAME`.
    pub words: Vec<String>,
    /// As typed, without redirections.
    pub text: String,
    redirects: Vec<String>,
    appends: bool,
    input_file: Option<String>,
}

impl CmdWords {
    pub fn redirect(&self, call: &mut Call) {
        call.redirects.extend_from_slice(&self.redirects);
        call.appends |= self.appends;
        call.input_file = call.input_file.take().or_else(|| self.input_file.clone());
    }
}

impl CmdReader<'_> {
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        let is_it = |(word, rest): &(&str, &str)| word.eq_ignore_ascii_case(keyword) && rest.starts_with([' ', '(']);
        self.rest.split_at_checked(keyword.len()).filter(is_it).map(|(_, rest)| self.rest = rest).is_some()
    }

    pub fn skip_line(&mut self) {
        self.rest = self.rest.trim_start_matches(|c| c != '\n');
    }

    /// Skips the head of a `for`.
    pub fn skip_past_do(&mut self) -> Option<()> {
        while !self.keyword("do") {
            self.rest = self.rest.split_once(')')?.1;
        }
        Some(())
    }

    /// `None` at an operator, a redirection or the end of the line.
    pub fn word(&mut self) -> Option<String> {
        self.skip_blanks();
        let (mut word, mut is_quoted, start) = (String::new(), false, self.rest.len());
        let mut chars = self.rest.chars();
        while let Some(c) = chars.next() {
            match c {
                '\n' => break,
                '"' => is_quoted = !is_quoted,
                '%' if let Some((name, rest)) = variable_in(chars.as_str()) => {
                    word.push_str(&windows::variable(name));
                    chars = rest.chars();
                }
                // The variable of a `for`.
                '%' if word.is_empty() => word.push('$'),
                _ if is_quoted => word.push(c),
                '^' => word.extend(chars.find(|c| !matches!(c, '\r' | '\n'))),
                ' ' | '\t' | '\r' | '&' | '|' | '<' | '>' => break,
                ')' if self.in_group => break,
                _ => word.push(c),
            }
            self.rest = chars.as_str();
        }
        (self.rest.len() < start).then_some(word)
    }

    pub fn command(&mut self) -> CmdWords {
        let mut command = CmdWords::default();
        loop {
            let before = self.rest;
            if self.redirection(&mut command) {
                continue;
            }
            let Some(word) = self.word() else { break };
            command.words.push(word);
            command.text.push_str(&before[..before.len() - self.rest.len()]);
        }
        command.text = command.text.trim().to_owned();
        command
    }

    pub fn redirections(&mut self) -> CmdWords {
        let mut command = CmdWords::default();
        while self.redirection(&mut command) {}
        command
    }

    fn redirection(&mut self, command: &mut CmdWords) -> bool {
        if self.eat("<") {
            command.input_file = self.word().map(|file| windows::redirect_target(&file));
        } else if self.eat(">") || self.eat("1>") || self.eat("2>") {
            command.appends |= self.eat(">");
            if !self.eat("&1") && !self.eat("&2") {
                command.redirects.extend(self.word().map(|file| windows::redirect_target(&file)));
            }
        } else {
            return false;
        }
        true
    }
}

/// The name in `NAME%…`, and what follows.
fn variable_in(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    // `--format=%h%n` names none.
    Some((name, rest.strip_prefix('%')?)).filter(|_| name.len() > 1)
}
