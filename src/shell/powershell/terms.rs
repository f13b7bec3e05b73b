//! Parses PowerShell's words, strings, variables and operators.

use super::statements::PsParser;
use super::syntax::{Atom, Suffix, Term, WordPiece};

/// PowerShell takes typographic quotes for plain ones.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];

impl<'t> Term<'t> {
    pub fn plain(text: &'t str) -> Self {
        Self { text, atom: Atom::Bare(vec![WordPiece::Text(text.replace('"', ""))]), suffixes: Vec::new() }
    }
}

impl<'t> PsParser<'t> {
    pub fn begins_expression(&self) -> bool {
        let after_digits = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        // `7z` is a program, and `1kb` a number.
        let has_unit = after_digits.get(1..2).is_some_and(|letter| letter.eq_ignore_ascii_case("b"));
        let is_number = after_digits.len() < self.rest.len() && (has_unit || !after_digits.starts_with(is_in_name));
        is_number
            || self.rest.starts_with(is_quote)
            || self.rest.starts_with(['$', '(', '@', '[', '{', '-', '+', '!', ','])
    }

    /// One argument of a command.
    pub fn argument(&mut self) -> Option<Term<'t>> {
        let start = self.rest;
        if self.rest.starts_with('<') {
            return None;
        }
        if let Some(atom) = self.delimited() {
            return self.with_suffixes(start, atom?);
        }
        let mut pieces = Vec::new();
        if let Some(name) = self.variable() {
            let term = self.with_suffixes(start, Atom::Variable(name))?;
            if self.is_at_end_of_word() || !term.suffixes.is_empty() {
                return Some(term);
            }
            pieces.push(WordPiece::Variable(name));
        }
        while !self.is_at_end_of_word() {
            if self.rest.starts_with(is_quote) {
                self.string(&mut pieces)?;
            } else {
                self.expanding_piece(&mut pieces)?;
            }
        }
        let text = self.since(start);
        (!text.is_empty()).then_some(Term { text, atom: Atom::Bare(pieces), suffixes: Vec::new() })
    }

    fn is_at_end_of_word(&self) -> bool {
        self.peek().is_none_or(|c| c.is_whitespace() || ";|&(){},".contains(c))
            || self.rest.starts_with("`\n")
            || self.rest.starts_with("`\r")
    }

    /// One operand or operator of an expression.
    pub fn operand(&mut self) -> Option<Term<'t>> {
        let start = self.rest;
        let atom = if let Some(atom) = self.delimited() {
            atom?
        } else if let Some(name) = self.variable() {
            Atom::Variable(name)
        } else if self.rest.starts_with('[') {
            Atom::Type(self.type_name()?)
        } else if self.rest.starts_with(is_in_name) {
            return Some(Term::plain(self.take_while(is_in_name)));
        } else {
            if !self.eat("++") && !self.eat("--") && self.next_char().filter(|c| "-+*/%!.?:".contains(*c))? == '-' {
                self.take_while(|c| c.is_ascii_alphabetic());
            }
            return Some(Term { text: self.since(start), atom: Atom::Operator, suffixes: Vec::new() });
        };
        self.with_suffixes(start, atom)
    }

    /// What reads the same in a command and in an expression. The outer `None` means that no such thing begins here.
    fn delimited(&mut self) -> Option<Option<Atom<'t>>> {
        let mut pieces = Vec::new();
        Some(if self.eat(",") {
            Some(Atom::Comma)
        } else if let Some(opening) = ["(", "$(", "@("].into_iter().find(|opening| self.rest.starts_with(opening)) {
            self.enclosed(opening, ")").map(Atom::Group)
        } else if self.rest.starts_with('{') {
            self.enclosed("{", "}").map(Atom::Code)
        } else if self.eat("@{") {
            self.nested(Self::table)
        } else if self.rest.starts_with("@'") || self.rest.starts_with("@\"") {
            self.here_string(&mut pieces).map(|()| Atom::Quoted(pieces))
        } else if self.rest.starts_with(is_quote) {
            self.string(&mut pieces).map(|()| Atom::Quoted(pieces))
        } else {
            let splat = self.rest.strip_prefix('@')?;
            let rest = splat.trim_start_matches(is_in_name);
            // `@types/node` is a word.
            if rest.len() == splat.len() || rest.starts_with(|c: char| !c.is_whitespace() && !";|)}".contains(c)) {
                return None;
            }
            self.rest = splat;
            Some(Atom::Variable(self.take_while(is_in_name)))
        })
    }

    fn with_suffixes(&mut self, start: &'t str, atom: Atom<'t>) -> Option<Term<'t>> {
        let mut suffixes = Vec::new();
        if matches!(atom, Atom::Comma) {
            return Some(Term { text: self.since(start), atom, suffixes });
        }
        loop {
            let member = [".", "::", "?."].iter().find_map(|sign| self.rest.strip_prefix(sign));
            if let Some(member) = member.filter(|it| it.starts_with(|c| is_in_name(c) || is_quote(c) || c == '$')) {
                self.rest = member;
                if self.rest.starts_with(is_quote) {
                    self.string(&mut Vec::new())?;
                } else if self.variable().is_none() && self.take_while(is_in_name).is_empty() {
                    return None;
                }
                let name = self.since(member);
                suffixes.push(match self.peek() {
                    Some('(') => Suffix::Method(name, self.enclosed("(", ")")?),
                    _ => Suffix::Property(name),
                });
            } else if !matches!(atom, Atom::Type(_)) && self.eat("[") {
                suffixes.push(self.nested(Self::index)?);
            } else {
                break;
            }
        }
        Some(Term { text: self.since(start), atom, suffixes })
    }

    fn index(&mut self) -> Option<Suffix<'t>> {
        let mut terms = Vec::new();
        self.skip_lines();
        while !self.eat("]") {
            terms.push(self.operand()?);
            self.skip_lines();
        }
        Some(Suffix::Index(terms))
    }

    fn table(&mut self) -> Option<Atom<'t>> {
        let mut values = Vec::new();
        self.skip_separators();
        while !self.eat("}") {
            self.operand()?;
            self.skip_blanks();
            self.eat("=").then(|| self.skip_lines())?;
            values.push(self.statement()?);
            self.skip_separators();
        }
        Some(Atom::Table(values))
    }

    fn type_name(&mut self) -> Option<&'t str> {
        let (start, mut depth) = (self.rest, 0);
        loop {
            match self.next_char()? {
                '[' => depth += 1,
                ']' if depth == 1 => return Some(self.since(start).trim_matches(['[', ']'])),
                ']' => depth -= 1,
                _ => {}
            }
        }
    }

    /// The name in `$name`, `$env:NAME`, `${a name}` or `$?`.
    fn variable(&mut self) -> Option<&'t str> {
        let name = self.rest.strip_prefix('$')?;
        if let Some(braced) = name.strip_prefix('{') {
            let (name, rest) = braced.split_at(braced.find(['}', '{'])?);
            self.rest = rest.strip_prefix('}')?;
            return Some(name);
        }
        self.rest = name.starts_with(|c| is_in_name(c) || "?$^".contains(c)).then_some(name)?;
        if self.take_while(is_in_name).is_empty() {
            self.next_char();
        } else if let Some(rest) = self.rest.strip_prefix(':').filter(|rest| rest.starts_with(is_in_name)) {
            self.rest = rest.trim_start_matches(is_in_name);
        }
        Some(self.since(name))
    }

    fn string(&mut self, pieces: &mut Vec<WordPiece<'t>>) -> Option<()> {
        let expands = DOUBLE_QUOTES.contains(&self.next_char()?);
        let quotes: &[char] = if expands { &DOUBLE_QUOTES } else { &SINGLE_QUOTES };
        loop {
            if let Some(rest) = self.rest.strip_prefix(quotes) {
                self.rest = rest;
                // A quote is escaped by another.
                if !rest.starts_with(quotes) {
                    return Some(());
                }
            } else if expands {
                self.expanding_piece(pieces)?;
                continue;
            }
            push_char(pieces, self.next_char()?);
        }
    }

    fn here_string(&mut self, pieces: &mut Vec<WordPiece<'t>>) -> Option<()> {
        let expands = !self.eat("@'") && self.eat("@\"");
        self.take_while(|c| matches!(c, ' ' | '\t' | '\r'));
        let (body, rest) = self.rest.split_once(if expands { "\n\"@" } else { "\n'@" })?;
        let body = if body.is_empty() { body } else { body.strip_prefix('\n')? };
        self.rest = body.strip_suffix('\r').unwrap_or(body);
        if !expands {
            pieces.push(WordPiece::Text(self.take_while(|_| true).to_owned()));
        }
        while !self.rest.is_empty() {
            self.expanding_piece(pieces)?;
        }
        self.rest = rest;
        Some(())
    }

    /// One character, escape, variable or subexpression.
    fn expanding_piece(&mut self, pieces: &mut Vec<WordPiece<'t>>) -> Option<()> {
        let start = self.rest;
        if start.starts_with("$(") {
            pieces.push(WordPiece::Group(self.enclosed("$(", ")")?, self.since(start)));
        } else if let Some(name) = self.variable() {
            pieces.push(WordPiece::Variable(name));
        } else if self.eat("`") {
            let escaped = self.next_char().unwrap_or('`');
            let meant = [('n', '\n'), ('r', '\r'), ('t', '\t')].into_iter().find(|(letter, _)| *letter == escaped);
            push_char(pieces, meant.map_or(escaped, |(_, meant)| meant));
        } else {
            push_char(pieces, self.next_char()?);
        }
        Some(())
    }
}

fn push_char(pieces: &mut Vec<WordPiece>, c: char) {
    match pieces.last_mut() {
        Some(WordPiece::Text(text)) => text.push(c),
        _ => pieces.push(WordPiece::Text(c.into())),
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_quote(c: char) -> bool {
    SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c)
}
