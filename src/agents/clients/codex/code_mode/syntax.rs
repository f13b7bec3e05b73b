//! Parses the part of JavaScript in which models write their scripts.

use crate::formats::unescape;

/// Bounds the depth of a tree, and so the stack that walks it.
const MAX_DEPTH: usize = 100;
/// Each with how tightly it binds. One that begins another comes after it.
const OPERATORS: [(&str, u8); 17] = [
    ("??", 1),
    ("||", 1),
    ("&&", 2),
    ("===", 3),
    ("!==", 3),
    ("==", 3),
    ("!=", 3),
    ("<=", 4),
    (">=", 4),
    ("<", 4),
    (">", 4),
    ("instanceof", 4),
    ("+", 5),
    ("-", 5),
    ("*", 6),
    ("/", 6),
    ("%", 6),
];

/// An expression, a statement or a pattern.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum JsNode {
    #[default]
    Unknown,
    Text(String),
    Number(i64),
    Name(String),
    Template(Vec<Self>),
    List(Vec<Self>),
    /// Keys and values. A spread has no key.
    Object(Vec<(Option<Self>, Self)>),
    Member(Box<[Self; 2]>),
    Call(Box<Self>, Vec<Self>),
    Function {
        parameters: Vec<Self>,
        body: Box<Self>,
        is_async: bool,
    },
    /// An operator, or a word such as `await` or `return`, and its operand.
    Prefixed(&'static str, Box<Self>),
    Binary(&'static str, Box<[Self; 2]>),
    Assign(Box<[Self; 2]>),
    Declare(Box<[Self; 2]>),
    /// A condition and its two branches.
    Choice(Box<[Self; 3]>),
    /// A pattern, a list and a body.
    ForEach(Box<[Self; 3]>),
    /// A condition, a body and a step.
    Loop(Box<[Self; 3]>),
    Sequence(Vec<Self>),
    /// A sequence with variables of its own.
    Block(Vec<Self>),
}

pub fn parse(script: &str) -> Option<JsNode> {
    let mut parser = JsParser { rest: script, depth: 0 };
    let statements = parser.statements()?;
    parser.rest.is_empty().then_some(JsNode::Block(statements))
}

struct JsParser<'a> {
    rest: &'a str,
    depth: usize,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

impl<'a> JsParser<'a> {
    fn peek(&mut self) -> &'a str {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return self.rest,
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, after)| after);
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        let Some(after) = self.peek().strip_prefix(token) else { return false };
        let is_whole = !(token.ends_with(is_in_word) && after.starts_with(is_in_word));
        if is_whole {
            self.rest = after;
        }
        is_whole
    }

    fn eat_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.eat(token))
    }

    fn require(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn word(&mut self) -> Option<String> {
        let text = self.peek();
        let (word, rest) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
        self.rest = rest;
        (!word.is_empty()).then(|| word.to_owned())
    }

    fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Option<JsNode>) -> Option<JsNode> {
        let depth = self.depth;
        self.deepen()?;
        let node = parse(self);
        self.depth = depth;
        node
    }

    fn statements(&mut self) -> Option<Vec<JsNode>> {
        let mut statements = Vec::new();
        while !self.peek().is_empty() && !self.rest.starts_with('}') {
            statements.push(self.statement()?);
        }
        // A function can be called above its declaration.
        statements.sort_by_key(|statement| !matches!(statement, JsNode::Declare(_)));
        Some(statements)
    }

    fn statement(&mut self) -> Option<JsNode> {
        let statement = self.nested(Self::bare_statement);
        self.eat(";");
        statement
    }

    fn bare_statement(&mut self) -> Option<JsNode> {
        if self.peek().starts_with(';') {
            return Some(JsNode::Unknown);
        }
        let openings =
            ["{", "const", "let", "var", "if", "for", "while", "do", "try", "return", "throw", "break", "continue"];
        let Some(opening) = self.eat_any(&openings) else { return self.expression() };
        Some(match opening {
            "{" => JsNode::Block(self.statements().zip(self.require("}"))?.0),
            "const" | "let" | "var" => self.declarations()?,
            "if" => {
                let (condition, branch) = (self.condition()?, self.statement()?);
                let other = if self.eat("else") { self.statement()? } else { JsNode::Unknown };
                JsNode::Choice(Box::new([condition, branch, other]))
            }
            "for" => self.for_loop()?,
            "while" => JsNode::Loop(Box::new([self.condition()?, self.statement()?, JsNode::Unknown])),
            "do" => {
                let body = self.statement()?;
                self.require("while")?;
                JsNode::Prefixed("do", Box::new(JsNode::Loop(Box::new([self.condition()?, body, JsNode::Unknown]))))
            }
            "try" => self.try_statement()?,
            _ if self.rest.trim_start_matches(' ').starts_with([';', '}', '\n', '\r']) || self.rest.is_empty() => {
                JsNode::Prefixed(opening, Box::default())
            }
            _ => JsNode::Prefixed(opening, Box::new(self.expression()?)),
        })
    }

    fn condition(&mut self) -> Option<JsNode> {
        self.require("(")?;
        Some(self.expression().zip(self.require(")"))?.0)
    }

    fn declarations(&mut self) -> Option<JsNode> {
        let mut declarations = Vec::new();
        while declarations.is_empty() || self.eat(",") {
            let pattern = self.primary()?;
            let value = if self.eat("=") { self.expression()? } else { JsNode::Name("undefined".to_owned()) };
            declarations.push(JsNode::Declare(Box::new([pattern, value])));
        }
        Some(JsNode::Sequence(declarations))
    }

    fn for_loop(&mut self) -> Option<JsNode> {
        self.require("(")?;
        let start = self.bare_statement()?;
        if self.eat("of") {
            let JsNode::Sequence(mut declarations) = start else { return None };
            let JsNode::Declare(declaration) = declarations.pop()? else { return None };
            let ([pattern, _], list) = (*declaration, self.expression()?);
            self.require(")")?;
            return Some(JsNode::ForEach(Box::new([pattern, list, self.statement()?])));
        }
        self.require(";")?;
        let condition = if self.peek().starts_with(';') { JsNode::Number(1) } else { self.expression()? };
        self.require(";")?;
        let step = JsNode::Sequence(self.items(")")?);
        Some(JsNode::Block(vec![start, JsNode::Loop(Box::new([condition, self.statement()?, step]))]))
    }

    fn try_statement(&mut self) -> Option<JsNode> {
        let mut parts = vec![JsNode::Prefixed("try", Box::new(self.statement()?))];
        if self.eat("catch") {
            let error = if self.peek().starts_with('(') { self.condition()? } else { JsNode::Unknown };
            let handler = JsNode::Block(vec![JsNode::Declare(Box::new([error, JsNode::Unknown])), self.statement()?]);
            parts.push(JsNode::Choice(Box::new([JsNode::Unknown, handler, JsNode::Unknown])));
        }
        if self.eat("finally") {
            parts.push(self.statement()?);
        }
        Some(JsNode::Sequence(parts))
    }

    fn expression(&mut self) -> Option<JsNode> {
        self.nested(|parser| {
            let left = parser.binary(0)?;
            Some(if parser.eat("?") {
                let branch = parser.expression()?;
                parser.require(":")?;
                JsNode::Choice(Box::new([left, branch, parser.expression()?]))
            } else if parser.eat("+=") {
                update(left, "+", parser.expression()?)?
            } else if parser.eat("=") {
                JsNode::Assign(Box::new([left, parser.expression()?]))
            } else {
                left
            })
        })
    }

    fn binary(&mut self, tighter_than: u8) -> Option<JsNode> {
        let mut left = self.nested(Self::unary)?;
        while !self.peek().starts_with("+=")
            && let Some(&(operator, rank)) = OPERATORS.iter().find(|(it, rank)| *rank > tighter_than && self.eat(it))
        {
            self.deepen()?;
            left = JsNode::Binary(operator, Box::new([left, self.binary(rank)?]));
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<JsNode> {
        if self.eat("++") {
            return update(self.primary()?, "+", JsNode::Number(1));
        }
        if let Some(operator) = self.eat_any(&["await", "typeof", "new", "void", "!", "-", "..."]) {
            return Some(JsNode::Prefixed(operator, Box::new(self.nested(Self::unary)?)));
        }
        let mut node = self.primary()?;
        while let Some(opening) = self.eat_any(&["?.(", "?.[", "?.", ".", "(", "[", "++", "--"]) {
            self.deepen()?;
            node = match opening {
                "(" | "?.(" => JsNode::Call(Box::new(node), self.items(")")?),
                "[" | "?.[" => JsNode::Member(Box::new([node, self.items("]")?.pop()?])),
                "++" | "--" => update(node, &opening[1..], JsNode::Number(1))?,
                _ => JsNode::Member(Box::new([node, JsNode::Text(self.word()?)])),
            };
        }
        if !self.eat("`") {
            return Some(node);
        }
        let is_raw = node == JsNode::Member(Box::new([JsNode::Name("String".into()), JsNode::Text("raw".into())]));
        let template = self.quoted('`', is_raw)?;
        is_raw.then_some(template)
    }

    fn items(&mut self, closing: &str) -> Option<Vec<JsNode>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(self.expression()?);
            self.eat(",");
        }
        Some(items)
    }

    fn primary(&mut self) -> Option<JsNode> {
        let is_async = self.eat("async");
        let mut parameters = match self.eat_any(&["\"", "'", "`", "/", "[", "{", "(", "function"]) {
            Some("[") => return Some(JsNode::List(self.items("]")?)),
            Some("{") => return self.object(),
            Some("function") => return self.function(is_async),
            Some("(") => self.items(")")?,
            Some("/") => {
                self.quoted('/', true)?;
                self.rest = self.rest.trim_start_matches(is_in_word);
                return Some(JsNode::Unknown);
            }
            Some(quote) => return self.quoted(quote.chars().next()?, false),
            None => {
                let word = self.word()?;
                let number = word.starts_with(|c: char| c.is_ascii_digit()).then(|| word.replace('_', ""));
                vec![number.and_then(|it| it.parse().ok()).map_or(JsNode::Name(word), JsNode::Number)]
            }
        };
        if !self.eat("=>") {
            return if parameters.len() == 1 { parameters.pop() } else { Some(JsNode::Sequence(parameters)) };
        }
        let body = match self.peek().starts_with('{') {
            true => self.nested(Self::bare_statement)?,
            false => JsNode::Prefixed("return", Box::new(self.expression()?)),
        };
        Some(JsNode::Function { parameters, body: Box::new(body), is_async })
    }

    fn function(&mut self, is_async: bool) -> Option<JsNode> {
        let name = self.word();
        self.require("(")?;
        let (parameters, body) = (self.items(")")?, Box::new(self.nested(Self::bare_statement)?));
        let function = JsNode::Function { parameters, body, is_async };
        let Some(name) = name else { return Some(function) };
        Some(JsNode::Declare(Box::new([JsNode::Name(name), function])))
    }

    fn object(&mut self) -> Option<JsNode> {
        let mut fields = Vec::new();
        while !self.eat("}") {
            fields.push(if self.eat("...") {
                (None, self.expression()?)
            } else {
                let key = self.nested(Self::primary)?;
                let value = match self.eat_any(&[":", "="]) {
                    Some(":") => self.expression()?,
                    Some(_) => JsNode::Assign(Box::new([key.clone(), self.expression()?])),
                    None => key.clone(),
                };
                match key {
                    JsNode::Name(name) => (Some(JsNode::Text(name)), value),
                    JsNode::List(mut computed) => (Some(computed.pop()?), value),
                    _ => (Some(key), value),
                }
            });
            self.eat(",");
        }
        Some(JsNode::Object(fields))
    }

    /// What follows an opening quote, up to the closing one.
    fn quoted(&mut self, quote: char, is_raw: bool) -> Option<JsNode> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        loop {
            let (plain, rest) = self.rest.split_at(self.rest.find([quote, '\\', '$'])?);
            text.push_str(plain);
            let mut characters = rest.chars();
            let mark = characters.next()?;
            self.rest = characters.as_str();
            if mark == '\\' {
                text.extend([mark, characters.next()?]);
                self.rest = characters.as_str();
            } else if mark == '$' && !(quote == '`' && self.rest.starts_with('{')) {
                text.push(mark);
            } else {
                let written = std::mem::take(&mut text);
                parts.push(JsNode::Text(if is_raw { written } else { unescape(&written).into_owned() }));
                if mark == quote {
                    return if parts.len() == 1 { parts.pop() } else { Some(JsNode::Template(parts)) };
                }
                self.require("{")?;
                parts.push(self.expression()?);
                self.require("}")?;
            }
        }
    }
}

fn update(target: JsNode, operator: &'static str, value: JsNode) -> Option<JsNode> {
    let JsNode::Name(_) = target else { return None };
    Some(JsNode::Assign(Box::new([target.clone(), JsNode::Binary(operator, Box::new([target, value]))])))
}
