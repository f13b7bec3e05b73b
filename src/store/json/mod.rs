//! A lenient, borrowed view of JSON.
//!
//! Transcripts are mostly long strings that no reader wants, and some hold half a surrogate pair, which strict parsers
//! reject. So one pass notes where each value lies, and a string is decoded only when asked for. A field that is
//! missing, or of another type than expected, reads as absent: formats drift.

mod parser;
mod string;

use std::borrow::Cow;

use jiff::Timestamp;

use self::parser::Parser;
pub use self::string::unescape;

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
        let mut parser = Parser::strict(text);
        parser.value(0)?;
        Some((Self { nodes: parser.nodes }, text.get(parser.at..)?))
    }

    /// Parses what it can of a document that may be cut off or damaged, and counts the faults. Everything before a
    /// fault is kept, and in an indented document what follows the damaged lines too.
    pub fn salvaged(text: &'a str) -> (Self, usize) {
        let mut parser = Parser::lenient(text);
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
    #[inline]
    pub fn get(self, key: &str) -> Self {
        let mut rest = self.inside('{');
        while let [name, value, ..] = rest
            && let Some((nodes, later)) = rest[1..].split_at_checked(value.descendants + 1)
        {
            // The length, quotes included, rules out most names at once.
            if name.text.len() == key.len() + 2 && name.text.as_bytes()[1..].starts_with(key.as_bytes()) {
                return Self { nodes };
            }
            rest = later;
        }
        Self::default()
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

    fn inside(self, bracket: char) -> &'a [Node<'a>] {
        self.nodes.get(1..).filter(|_| self.written().starts_with(bracket)).unwrap_or_default()
    }

    fn children(self, bracket: char) -> impl Iterator<Item = Self> {
        let mut rest = self.inside(bracket);
        std::iter::from_fn(move || {
            let (nodes, later) = rest.split_at_checked(rest.first()?.descendants + 1)?;
            rest = later;
            Some(Self { nodes })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
