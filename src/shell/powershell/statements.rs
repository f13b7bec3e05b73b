//! Parses PowerShell's statements and pipelines.
//!
//! tree-sitter-powershell rejects what agents type all day, such as `git checkout -- a.py` and `pytest --cov=src`.

use super::syntax::{Atom, Block, Condition, LeavingKeyword, PsStatement, Redirection, Stage, Term};
use crate::shell::Link;

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 24;
const MAX_STEPS: usize = 4000;
const ASSIGNING: &[&str] = &["=", "+=", "-=", "*=", "/=", "%=", "??="];

/// A position in a script. Each method gives `None` for text that it cannot read.
pub struct PsParser<'t> {
    pub rest: &'t str,
    depth: usize,
    steps: usize,
}

pub fn parse(text: &str) -> Option<Block<'_>> {
    let mut parser = PsParser { rest: text.trim_start_matches('\u{feff}'), depth: 0, steps: 0 };
    (text.len() <= MAX_BYTES).then(|| parser.statements().filter(|_| parser.rest.is_empty()))?
}

impl<'t> PsParser<'t> {
    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn next_char(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()));
        taken
    }

    /// What was read since `rest` was `start`.
    pub fn since(&self, start: &'t str) -> &'t str {
        &start[..start.len() - self.rest.len()]
    }

    /// Reads something that can hold itself, so that neither the stack nor the time is unbounded.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let found = (self.depth <= MAX_DEPTH && self.steps <= MAX_STEPS).then(|| read(self))?;
        self.depth -= 1;
        found
    }

    /// Skips blanks and comments, up to the end of the line.
    pub fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| c.is_whitespace() && c != '\n');
            if let Some((_, rest)) = self.rest.strip_prefix("<#").and_then(|rest| rest.split_once("#>")) {
                self.rest = rest;
            } else if self.rest.starts_with('#') {
                self.take_while(|c| c != '\n');
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.skip_blanks();
        }
    }

    pub fn skip_separators(&mut self) {
        self.skip_lines();
        while self.eat(";") {
            self.skip_lines();
        }
    }

    pub fn is_at_end_of_stage(&self) -> bool {
        self.peek().is_none_or(|c| matches!(c, '\n' | ';' | '|' | '&' | ')' | '}'))
    }

    fn statements(&mut self) -> Option<Block<'t>> {
        let mut block = Vec::new();
        loop {
            self.skip_separators();
            if self.peek().is_none_or(|c| matches!(c, ')' | '}')) {
                return Some(block);
            }
            block.push(self.statement()?);
        }
    }

    pub fn enclosed(&mut self, opening: &str, closing: &str) -> Option<Block<'t>> {
        self.skip_lines();
        self.eat(opening).then(|| self.statements())?.filter(|_| self.eat(closing))
    }

    fn body(&mut self) -> Option<Block<'t>> {
        self.enclosed("{", "}")
    }

    /// Takes the next word if it is this keyword, on whatever line.
    fn keyword(&mut self, keyword: &str) -> bool {
        let start = self.rest;
        self.skip_lines();
        let is_found = self.take_while(is_in_keyword).eq_ignore_ascii_case(keyword);
        if !is_found {
            self.rest = start;
        }
        is_found
    }

    pub fn statement(&mut self) -> Option<PsStatement<'t>> {
        self.nested(|parser| {
            let start = parser.rest;
            match parser.take_while(is_in_keyword).to_ascii_lowercase().as_str() {
                "if" => parser.if_statement(),
                "try" => parser.try_statement(),
                "foreach" => parser.foreach_loop(),
                "for" | "while" => Some(PsStatement::Loop { head: parser.enclosed("(", ")")?, body: parser.body()? }),
                "do" => parser.do_loop(),
                "switch" => parser.switch(),
                "function" | "filter" => parser.function(),
                "param" => Some(PsStatement::Function { name: "", body: parser.enclosed("(", ")")? }),
                "begin" | "process" | "end" => Some(PsStatement::Loop { head: Vec::new(), body: parser.body()? }),
                "break" | "continue" => Some(PsStatement::Loop { head: Vec::new(), body: Vec::new() }),
                "exit" => parser.leave(LeavingKeyword::Exit),
                "throw" => parser.leave(LeavingKeyword::Throw),
                "return" => parser.leave(LeavingKeyword::Return),
                "class" | "enum" | "trap" => None,
                _ => {
                    parser.rest = start;
                    parser.chain_or_assignment()
                }
            }
        })
    }

    fn if_statement(&mut self) -> Option<PsStatement<'t>> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.keyword("elseif") {
            let start = self.rest;
            let block = self.enclosed("(", ")")?;
            branches.push((Condition { text: self.since(start), block }, self.body()?));
        }
        let otherwise = if self.keyword("else") { self.body()? } else { Vec::new() };
        Some(PsStatement::If { branches, otherwise })
    }

    fn try_statement(&mut self) -> Option<PsStatement<'t>> {
        let (body, mut catches) = (self.body()?, Vec::new());
        while self.keyword("catch") {
            self.take_while(|c| c != '{');
            catches.push(self.nested(Self::body)?);
        }
        let finally = if self.keyword("finally") { self.body()? } else { Vec::new() };
        Some(PsStatement::Try { body, catches, finally })
    }

    fn foreach_loop(&mut self) -> Option<PsStatement<'t>> {
        self.skip_lines();
        self.eat("(").then(|| self.skip_lines())?;
        let variable = self.operand()?;
        self.keyword("in").then(|| self.skip_lines())?;
        let (text, value) = (variable.text, Box::new(self.statement()?));
        self.skip_lines();
        let head = vec![PsStatement::Assignment { target: vec![variable], replaces: false, value, text }];
        Some(PsStatement::Loop { head, body: self.eat(")").then(|| self.body())?? })
    }

    fn do_loop(&mut self) -> Option<PsStatement<'t>> {
        let body = self.body()?;
        let head = (self.keyword("while") || self.keyword("until")).then(|| self.enclosed("(", ")"))??;
        Some(PsStatement::Loop { head, body })
    }

    fn switch(&mut self) -> Option<PsStatement<'t>> {
        self.take_while(|c| c.is_ascii_alphabetic() || matches!(c, ' ' | '-'));
        let (head, mut body) = (self.enclosed("(", ")")?, Vec::new());
        self.skip_lines();
        self.eat("{").then(|| self.skip_separators())?;
        while !self.eat("}") {
            self.argument()?;
            body.push(PsStatement::Loop { head: Vec::new(), body: self.nested(Self::body)? });
            self.skip_separators();
        }
        Some(PsStatement::Loop { head, body })
    }

    fn function(&mut self) -> Option<PsStatement<'t>> {
        self.skip_lines();
        let name = self.take_while(is_in_keyword);
        self.skip_lines();
        if self.rest.starts_with('(') {
            self.enclosed("(", ")")?;
        }
        Some(PsStatement::Function { name, body: self.body()? })
    }

    fn leave(&mut self, keyword: LeavingKeyword) -> Option<PsStatement<'t>> {
        self.skip_blanks();
        let value = if self.is_at_end_of_stage() { None } else { Some(Box::new(self.statement()?)) };
        Some(PsStatement::Leave { keyword, value })
    }

    fn chain_or_assignment(&mut self) -> Option<PsStatement<'t>> {
        let start = self.rest;
        let first = self.stage()?;
        if let Some(sign) = self.assigning_sign() {
            self.eat(sign);
            self.skip_lines();
            let value = Box::new(self.statement()?);
            let text = self.since(start).trim_end();
            return Some(PsStatement::Assignment { target: first.terms, replaces: sign == "=", value, text });
        }
        let mut pipelines = vec![(Link::Sequence, vec![first])];
        loop {
            // A line may begin with the pipe.
            let line_end = self.rest;
            self.skip_lines();
            if !self.rest.starts_with('|') {
                self.rest = line_end;
            }
            let signs = [("&&", Link::And), ("||", Link::Or), ("|", Link::Pipe)];
            let Some((_, link)) = signs.into_iter().find(|(sign, _)| self.eat(sign)) else {
                return Some(PsStatement::Chain { pipelines, in_background: self.eat("&") });
            };
            self.skip_lines();
            let stage = self.nested(Self::stage)?;
            match link {
                Link::Pipe => pipelines.last_mut()?.1.push(stage),
                _ => pipelines.push((link, vec![stage])),
            }
        }
    }

    pub fn assigning_sign(&self) -> Option<&'static str> {
        ASSIGNING.iter().copied().find(|sign| self.rest.starts_with(sign))
    }

    fn stage(&mut self) -> Option<Stage<'t>> {
        let start = self.rest;
        let is_invoked = !start.starts_with("&&") && (self.eat("&") || self.eat(". "));
        let is_command = is_invoked || !self.begins_expression();
        let mut stage = Stage { text: self.since(start).to_owned(), is_command, terms: vec![], redirections: vec![] };
        loop {
            let before = self.rest;
            match stage.terms.last() {
                Some(Term { atom: Atom::Comma, .. }) => self.skip_lines(),
                Some(Term { atom: Atom::Operator, text, .. }) if !matches!(*text, "++" | "--") => self.skip_lines(),
                _ => self.skip_blanks(),
            }
            if self.is_at_end_of_stage() || !is_command && self.assigning_sign().is_some() {
                return (!stage.terms.is_empty()).then_some(stage);
            }
            if let Some(mut redirection) = self.redirection() {
                if !self.eat("&1") && !self.eat("&2") {
                    self.skip_blanks();
                    redirection.target = Some(self.argument()?);
                }
                stage.redirections.push(redirection);
                continue;
            }
            if is_command && self.eat("--%") {
                stage.terms.extend(self.take_while(|c| !matches!(c, '\n' | '|')).split_whitespace().map(Term::plain));
            } else {
                stage.terms.push(if is_command { self.argument()? } else { self.operand()? });
            }
            stage.text.push_str(self.since(before));
        }
    }

    fn redirection(&mut self) -> Option<Redirection<'t>> {
        let after_stream = self.rest.strip_prefix(['*', '1', '2', '3', '4', '5', '6']).unwrap_or(self.rest);
        let takes_errors = self.rest.starts_with(['*', '2']);
        self.rest = after_stream.strip_prefix('>')?;
        Some(Redirection { takes_errors, appends: self.eat(">"), target: None })
    }
}

fn is_in_keyword(c: char) -> bool {
    c.is_alphanumeric() || "-_.:/\\".contains(c)
}
