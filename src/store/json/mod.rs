//! A lenient, borrowed view of JSON.
//!
//! Transcripts are mostly long strings that no reader wants, and some hold half a surrogate pair, which strict parsers
//! reject. So one pass notes where each value lies, and a string is decoded only when asked for. A field that is
//! missing, or of another type than expected, reads as absent: formats drift.

use std::borrow::Cow;

use jiff::Timestamp;
use memchr::memchr;

const MAX_DEPTH: usize = 128;
/// Bounds the memory that one document can take.
const MAX_VALUES: usize = 2_000_000;

/// A value as written, followed in its list by the keys and values inside it.
#[derive(Clone, Copy)]
struct Node<'a> {
    text: &'a str,
    descendants: usize,
}

pub struct Parsed<'a> {
    nodes: Vec<Node<'a>>,
}

/// A value, or the absence of one.
#[derive(Clone, Copy, Default)]
pub struct Json<'a> {
    nodes: &'a [Node<'a>],
}

impl<'a> Parsed<'a> {
    /// Parses text that is one value.
    pub fn whole(text: &'a str) -> Option<Self> {
        Self::prefix(text).filter(|(_, rest)| rest.trim().is_empty()).map(|(parsed, _)| parsed)
    }

    /// Parses the value that `text` begins with, and returns what follows it too.
    pub fn prefix(text: &'a str) -> Option<(Self, &'a str)> {
        let mut parser = Parser { text, at: 0, nodes: Vec::with_capacity(128), faults: None };
        parser.value(0)?;
        Some((Self { nodes: parser.nodes }, text.get(parser.at..)?))
    }

    /// Parses what it can of a document that may be cut off or damaged, and counts the faults. Everything before a
    /// fault is kept, and in an indented document what follows the damaged lines too.
    pub fn salvaged(text: &'a str) -> (Self, usize) {
        let mut parser = Parser { text, at: 0, nodes: Vec::with_capacity(128), faults: Some(Vec::new()) };
        if parser.value(0).is_none() {
            return (Self { nodes: Vec::new() }, 1);
        }
        let has_more = parser.peek().is_some();
        let faults = parser.faults.map_or(0, |faults| faults.len());
        (Self { nodes: parser.nodes }, faults.max(has_more.into()))
    }

    pub fn root(&self) -> Json<'_> {
        Json { nodes: &self.nodes }
    }
}

impl<'a> Json<'a> {
    pub fn get(self, key: &str) -> Self {
        // The length, quotes included, rules out most names at once.
        let is_key = |name: &Self| name.written().len() == key.len() + 2 && name.word() == key;
        self.fields().find(|(name, _)| is_key(name)).map(|(_, value)| value).unwrap_or_default()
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
        self.children('[')
    }

    pub fn fields(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children('{');
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// This value as written, up to where `rest` begins. `None` unless `rest` is a slice of the parsed text that begins
    /// inside this value.
    pub fn written_before(self, rest: &str) -> Option<&'a str> {
        let length = rest.as_ptr().addr().checked_sub(self.written().as_ptr().addr())?;
        self.written().get(..length).filter(|_| length < self.written().len())
    }

    /// Where this value begins in `text`, from which it was parsed.
    pub fn offset_in(self, text: &str) -> Option<usize> {
        self.nodes.first()?.text.as_ptr().addr().checked_sub(text.as_ptr().addr()).filter(|&at| at < text.len())
    }

    fn written(self) -> &'a str {
        self.nodes.first().map_or("", |node| node.text)
    }

    fn between_quotes(self) -> Option<&'a str> {
        self.written().strip_prefix('"')?.strip_suffix('"')
    }

    fn children(self, bracket: char) -> impl Iterator<Item = Self> {
        let mut rest = self.nodes.get(1..).filter(|_| self.written().starts_with(bracket)).unwrap_or_default();
        std::iter::from_fn(move || {
            let (nodes, later) = rest.split_at_checked(rest.first()?.descendants + 1)?;
            rest = later;
            Some(Self { nodes })
        })
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    nodes: Vec<Node<'a>>,
    /// Where it went on after each fault. `None` if a fault ends the parse.
    faults: Option<Vec<usize>>,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Option<()> {
        let first = self.peek()?;
        let (start, index) = (self.at, self.nodes.len());
        if depth > MAX_DEPTH || index >= MAX_VALUES {
            return None;
        }
        self.nodes.push(Node { text: "", descendants: 0 });
        match first {
            b'"' => self.skip_string()?,
            b'{' => self.members(b'}', depth)?,
            b'[' => self.members(b']', depth)?,
            _ => self.skip_literal()?,
        }
        let node = Node { text: self.text.get(start..self.at)?, descendants: self.nodes.len() - index - 1 };
        *self.nodes.get_mut(index)? = node;
        Some(())
    }

    fn members(&mut self, close: u8, depth: usize) -> Option<()> {
        self.at += 1;
        if self.take(close).is_some() {
            return Some(());
        }
        loop {
            self.peek();
            let (start, index) = (self.at, self.nodes.len());
            if self.member(close, depth).is_none() {
                self.nodes.truncate(index);
                self.at = start;
            } else if self.take(b',').is_some() {
                continue;
            } else if self.take(close).is_some() {
                return Some(());
            }
            if !self.skip_damage(start)? {
                self.take(close);
                return Some(());
            }
        }
    }

    fn member(&mut self, close: u8, depth: usize) -> Option<()> {
        if close == b'}' {
            self.peek().filter(|&byte| byte == b'"')?;
            self.value(depth + 1)?;
            self.take(b':')?;
        }
        self.value(depth + 1)
    }

    /// Moves on to the next line that is indented no deeper than the member at `start`, and says whether another
    /// member begins there. Without indentation to go by, the rest is lost.
    #[cold]
    fn skip_damage(&mut self, start: usize) -> Option<bool> {
        let faults = self.faults.as_mut()?;
        let before = self.text.get(..start)?;
        let line_start = before.trim_end_matches([' ', '\t']);
        let indent = if line_start.ends_with('\n') { start - line_start.len() } else { 0 };
        let from = if self.at > start { self.text.get(..self.at)?.trim_end().len() } else { start };
        let mut lines = self.text.get(from..).filter(|_| indent > 0).unwrap_or_default().match_indices('\n');
        let next = lines.find_map(|(at, _)| {
            let line = self.text.get(from + at + 1..)?;
            let content = line.trim_start_matches([' ', '\t']);
            let depth = line.len() - content.len();
            let is_member = depth == indent && content.starts_with(['"', '{', '[']);
            let is_outside = depth < indent && content.starts_with(['"', '{', '[', '}', ']']);
            (is_member || is_outside).then_some((self.text.len() - content.len(), is_member))
        });
        let (at, is_member) = next.unwrap_or((self.text.len(), false));
        // The lists and objects around a fault meet it too.
        if faults.last() != Some(&at) {
            faults.push(at);
        }
        self.at = at;
        Some(is_member)
    }

    fn skip_string(&mut self) -> Option<()> {
        self.at += 1;
        loop {
            let rest = self.text.as_bytes().get(self.at..)?;
            let quote = memchr(b'"', rest)?;
            self.at += quote + 1;
            if rest.get(..quote)?.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
                return Some(());
            }
        }
    }

    fn skip_literal(&mut self) -> Option<()> {
        let rest = self.text.as_bytes().get(self.at..)?;
        let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        self.at += length;
        matches!(rest.get(..length)?, b"true" | b"false" | b"null" | [b'-' | b'0'..=b'9', ..]).then_some(())
    }

    fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Moves past white space.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                byte if byte.is_ascii_whitespace() => self.at += 1,
                byte => return Some(byte),
            }
        }
    }
}

/// Decodes the inside of a string literal. What stands for no character becomes U+FFFD.
pub fn unescape(mut rest: &str) -> Cow<'_, str> {
    let mut text = String::new();
    while let Some((plain, escape)) = memchr(b'\\', rest.as_bytes()).and_then(|at| rest.split_at_checked(at)) {
        text.reserve(rest.len());
        text.push_str(plain);
        let (character, after) = first_escape(escape);
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
        rest = after;
    }
    if text.is_empty() { Cow::Borrowed(rest) } else { Cow::Owned(text + rest) }
}

fn first_escape(text: &str) -> (Option<char>, &str) {
    if let Some((unit, rest)) = utf16_unit(text) {
        return match utf16_unit(rest) {
            Some((low @ 0xdc00..0xe000, rest)) if (0xd800..0xdc00).contains(&unit) => {
                (char::decode_utf16([unit, low]).next().and_then(Result::ok), rest)
            }
            _ => (char::from_u32(unit.into()), rest),
        };
    }
    let mut characters = text.chars();
    let character = characters.nth(1).map(|letter| match letter {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'b' => '\u{8}',
        'f' => '\u{c}',
        other => other,
    });
    (character, characters.as_str())
}

fn utf16_unit(text: &str) -> Option<(u16, &str)> {
    let (digits, rest) = text.strip_prefix("\\u")?.split_at_checked(4)?;
    Some((u16::from_str_radix(digits, 16).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_escapes_cost_one_character() {
        assert_eq!(unescape(r"a\n\ud83d\ude00 \ud83d \ude00\\"), "a\n😀 \u{fffd} \u{fffd}\\");
    }

    #[test]
    fn damage_costs_only_the_values_that_it_touches() {
        let whole = serde_json::to_string_pretty(&serde_json::json!([{"n": "a"}, {"n": "b"}, {"n": "c"}])).unwrap();
        for (text, kept, faults) in [
            (whole.clone(), "abc", 0),
            (whole.replace("\"b\"", "\0\0"), "ac", 1),
            (whole.replace("\"n\": \"b", "b"), "ac", 1),
            (whole.split_once('c').unwrap().0.to_owned(), "ab", 1),
            (r#"[{"n":"a"},{"n":"b","m":[{"n":"c"#.to_owned(), "ab", 1),
            (format!("{whole}]"), "abc", 1),
            ("text".to_owned(), "", 1),
        ] {
            let (parsed, found) = Parsed::salvaged(&text);
            let names: String = parsed.root().items().map(|item| item.get("n").word()).collect();
            assert_eq!((names.as_str(), found), (kept, faults), "{text}");
        }
    }

    #[test]
    fn deep_nesting_is_refused_without_overflow() {
        assert!(Parsed::whole(&"[".repeat(100_000)).is_none());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn strings_read_back_as_a_strict_writer_wrote_them(text in r#"(\\|"|[\x00-\x1f]|\PC)*"#) {
            let document = serde_json::json!({"before": [text, {}], "text": text}).to_string();
            let parsed = Parsed::whole(&document).unwrap();
            assert_eq!(parsed.root().get("text").text().unwrap(), text);
        }
    }
}
