//! A lenient, borrowed view of JSON.
//!
//! Transcripts are mostly long strings that no reader wants, and some hold half a surrogate pair, which strict parsers
//! reject. So one pass notes where each value lies, and a string is decoded only when asked for. A field that is
//! missing, or of another type than expected, reads as absent: formats drift.

mod parser;
mod string;

use std::borrow::Cow;

use jiff::Timestamp;
use serde_json::Value;

use self::parser::{OnFault, Parse};
pub use self::string::unescape;

/// The place of a value in the text. The keys and values inside it follow it in its list.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    descendants: u32,
}

impl Node {
    /// The parser takes no text that is too long for these numbers.
    fn new(start: usize, end: usize, descendants: usize) -> Self {
        Self { start: start as u32, end: end as u32, descendants: descendants as u32 }
    }

    fn spells(self, key: &str, text: &str) -> bool {
        // The length, quotes included, rules out most names at once.
        (self.end - self.start) as usize == key.len() + 2
            && text.as_bytes().get(self.start as usize + 1..).is_some_and(|name| name.starts_with(key.as_bytes()))
    }
}

/// A JSON text, with the place of each of its values.
pub struct Parsed<'a> {
    text: &'a str,
    nodes: Vec<Node>,
}

/// A value, or the absence of one.
#[derive(Clone, Copy, Default)]
pub struct Json<'a> {
    text: &'a str,
    nodes: &'a [Node],
}

impl<'a> Parsed<'a> {
    /// Parses text that is one value.
    pub fn whole(text: &'a str) -> Option<Self> {
        Self::prefix(text).filter(|(_, rest)| rest.trim().is_empty()).map(|(parsed, _)| parsed)
    }

    /// Parses the value that `text` begins with, and returns what follows it too.
    pub fn prefix(text: &'a str) -> Option<(Self, &'a str)> {
        let Parse { nodes, end, .. } = parser::parse(text, OnFault::Fail)?;
        Some((Self { text, nodes }, text.get(end..)?))
    }

    /// Parses what it can of a document that may be cut off or damaged, and counts the faults. Everything before a
    /// fault is kept, and in an indented document what follows the damaged lines too.
    pub fn salvaged(text: &'a str) -> (Self, usize) {
        let Some(Parse { nodes, end, faults }) = parser::parse(text, OnFault::Skip) else {
            return (Self { text, nodes: Vec::new() }, 1);
        };
        let has_more = !text.as_bytes()[end..].trim_ascii().is_empty();
        (Self { text, nodes }, faults.max(has_more.into()))
    }

    pub fn root(&self) -> Json<'_> {
        Json { text: self.text, nodes: &self.nodes }
    }
}

impl<'a> Json<'a> {
    pub fn get(self, key: &str) -> Self {
        let mut rest = self.inside(b'{');
        while let [name, value, ..] = rest
            && let Some((nodes, later)) = rest[1..].split_at_checked(value.descendants as usize + 1)
        {
            if name.spells(key, self.text) {
                return Self { nodes, ..self };
            }
            rest = later;
        }
        Self::default()
    }

    /// The same as [`Self::get`] for each key, in one pass.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let (mut values, mut rest) = ([Self::default(); N], self.inside(b'{'));
        while let [name, value, ..] = rest
            && let Some((nodes, later)) = rest[1..].split_at_checked(value.descendants as usize + 1)
        {
            for (key, found) in keys.iter().zip(&mut values) {
                if name.spells(key, self.text) && found.nodes.is_empty() {
                    *found = Self { nodes, ..self };
                }
            }
            rest = later;
        }
        values
    }

    /// This value, or `other` if it is absent.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    /// `null` counts as absent.
    pub fn exists(self) -> bool {
        !matches!(self.written(), "" | "null")
    }

    pub fn is_true(self) -> bool {
        self.written() == "true"
    }

    pub fn is_false(self) -> bool {
        self.written() == "false"
    }

    pub fn is_object(self) -> bool {
        self.written().starts_with('{')
    }

    pub fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.written().parse().ok()
    }

    /// A string that needs no decoding, such as a type or an id. Empty for anything but a string.
    pub fn word(self) -> &'a str {
        self.between_quotes().unwrap_or_default()
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        self.between_quotes().map(unescape)
    }

    /// A string, unless it is empty.
    pub fn string(self) -> Option<String> {
        self.text().filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    /// An RFC 3339 time.
    pub fn time(self) -> Option<Timestamp> {
        self.between_quotes()?.parse().ok()
    }

    /// A time as a number of milliseconds since 1970.
    pub fn epoch_milliseconds(self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.number()?).ok()
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(b'[')
    }

    pub fn fields(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(b'{');
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// This value as written, up to where `rest` begins. `None` unless `rest` is a slice of the parsed text that begins
    /// inside this value.
    pub fn written_before(self, rest: &str) -> Option<&'a str> {
        let length = rest.as_ptr().addr().checked_sub(self.written().as_ptr().addr())?;
        if length < self.written().len() { self.written().get(..length) } else { None }
    }

    /// Where this value begins in `text`, from which it was parsed.
    pub fn offset_in(self, text: &str) -> Option<usize> {
        let written = self.written();
        let offset = written.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
        (!written.is_empty() && offset < text.len()).then_some(offset)
    }

    /// A copy that owns its content. What is absent, or is a malformed number, becomes null.
    pub fn to_value(self) -> Value {
        match self.written().as_bytes().first() {
            Some(b'{') => self.fields().map(|(key, value)| (unescape(key.word()), value.to_value())).collect(),
            Some(b'[') => self.items().map(Self::to_value).collect(),
            Some(b'"') => unescape(self.word()).into(),
            _ => self.written().parse().unwrap_or_default(),
        }
    }

    fn written(self) -> &'a str {
        self.nodes.first().and_then(|node| self.text.get(node.start as usize..node.end as usize)).unwrap_or_default()
    }

    fn between_quotes(self) -> Option<&'a str> {
        self.written().strip_prefix('"')?.strip_suffix('"')
    }

    fn inside(self, bracket: u8) -> &'a [Node] {
        match self.nodes {
            [own, inside @ ..] if self.text.as_bytes().get(own.start as usize) == Some(&bracket) => inside,
            _ => &[],
        }
    }

    fn children(self, bracket: u8) -> impl Iterator<Item = Self> {
        let mut rest = self.inside(bracket);
        std::iter::from_fn(move || {
            let (nodes, later) = rest.split_at_checked(rest.first()?.descendants as usize + 1)?;
            rest = later;
            Some(Self { nodes, ..self })
        })
    }
}

#[cfg(test)]
mod tests;
