//! One file's text, ready to be searched.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use regex::bytes::{Regex, RegexBuilder};

use super::{Ability, AbilityEvidence, Route};

/// How far around a match its line is looked at. Bundled code is one line of megabytes.
const NEARBY: usize = 400;
/// A file that matches more often than this and never counts is not worth more time.
const MAX_MATCHES: usize = 500;

/// The text of one file of an extension, prepared for searching.
pub struct ExtensionText<'a> {
    pub path: &'a Path,
    original: &'a str,
    /// In lower case, with the same offsets.
    pub lower: Vec<u8>,
    pub is_prose: bool,
    fences: OnceCell<Vec<usize>>,
}

/// A pattern over text in lower case. One that does not compile matches nothing, which the tests would show.
pub struct LowerCasePattern(Option<Regex>);

impl LowerCasePattern {
    pub fn new(source: &str) -> Self {
        Self(RegexBuilder::new(source).unicode(false).multi_line(true).build().ok())
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    pub fn spans<'t>(&'t self, text: &'t [u8]) -> impl Iterator<Item = Range<usize>> + 't {
        self.0.iter().flat_map(move |regex| regex.find_iter(text).map(|found| found.range())).take(MAX_MATCHES)
    }
}

/// Alternatives that match these names, for a group in a pattern.
pub fn any_of<'n>(names: impl IntoIterator<Item = &'n &'n str>) -> String {
    names.into_iter().map(|name| regex::escape(name)).collect::<Vec<_>>().join("|")
}

/// Declares patterns that are compiled on first use.
macro_rules! patterns {
    ($($(#[$note:meta])* $name:ident = $source:expr;)*) => {
        $($(#[$note])* static $name: std::sync::LazyLock<$crate::exposure::extensions::text::LowerCasePattern> =
            std::sync::LazyLock::new(|| $crate::exposure::extensions::text::LowerCasePattern::new(&$source));)*
    };
}
pub(super) use patterns;

patterns! {
    SENTENCE_END = r"[.!?;]\s|\n\s*(\n|[-*#|>]|\d+\.)|\|";
    DENIAL = r"\b(never|not|n't|don't|doesn't|no|without|nor|avoid)\b\W+(\w+\W+){0,2}?(read|access|open|touch|scan|search|pars|inspect|us(e|ing)|delet|modif|send|upload|commit|includ|need|look)[^,:]*$|\bdeny\b";
    /// With these, a denial does not keep the agent from reading.
    EXCEPTION = r"forget to|only read|read-only";
    FENCE = r"^[ \t>]*```";
}

pub fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

impl<'a> ExtensionText<'a> {
    pub fn new(path: &'a Path, original: &'a str, is_prose: bool) -> Self {
        Self { path, original, lower: original.as_bytes().to_ascii_lowercase(), is_prose, fences: OnceCell::new() }
    }

    /// The part of its line before a position.
    pub fn before(&self, at: usize) -> &[u8] {
        let nearby = &self.lower[at.saturating_sub(NEARBY)..at];
        &nearby[memchr::memrchr(b'\n', nearby).map_or(0, |end| end + 1)..]
    }

    pub fn after(&self, at: usize) -> &[u8] {
        let nearby = &self.lower[at..self.lower.len().min(at + NEARBY)];
        &nearby[..memchr::memchr(b'\n', nearby).unwrap_or(nearby.len())]
    }

    pub fn line(&self, span: &Range<usize>) -> &[u8] {
        &self.lower[span.start - self.before(span.start).len()..span.end + self.after(span.end).len()]
    }

    /// The part of its sentence before a position. A sentence may be wrapped over lines.
    pub fn sentence_before(&self, at: usize) -> &[u8] {
        let nearby = &self.lower[at.saturating_sub(NEARBY / 2)..at];
        &nearby[SENTENCE_END.spans(nearby).last().map_or(0, |end| end.end)..]
    }

    /// Whether the sentence tells the agent not to, or says that the extension does not.
    pub fn is_denied(&self, at: usize) -> bool {
        DENIAL.is_in(self.sentence_before(at)) && !EXCEPTION.is_in(self.line(&(at..at)))
    }

    /// In a script, or in a fenced block of prose.
    pub fn is_code(&self, at: usize) -> bool {
        let fences = || self.fences.get_or_init(|| FENCE.spans(&self.lower).map(|span| span.start).collect());
        !self.is_prose || fences().partition_point(|&fence| fence < at) % 2 == 1
    }

    /// `span` must hold no value, only names and words.
    pub fn evidence(&self, ability: Ability, route: Route, span: Range<usize>) -> AbilityEvidence {
        let words = String::from_utf8_lossy(&self.original.as_bytes()[span.clone()]);
        AbilityEvidence {
            ability,
            route,
            path: self.path.display().to_string(),
            line: memchr::memchr_iter(b'\n', &self.lower[..span.start]).count() + 1,
            text: crate::base::text::excerpt(&words, 90),
        }
    }
}
