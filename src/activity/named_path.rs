//! Paths as an agent writes them: with either slash, and with wildcards.

use globset::{Glob, GlobMatcher};

use crate::base::path::windows;

/// A path of any system with `/` between its parts, and nothing to spare at either end.
pub fn portable(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// The last parts of a path, in which `*` stands for any text within a part.
#[derive(Clone)]
pub struct NamedPath<'a> {
    /// From the end, each with its matcher if it has a wildcard.
    parts: Vec<(&'a str, Option<GlobMatcher>)>,
}

impl<'a> NamedPath<'a> {
    /// `path` is in its [`portable`] form.
    pub fn new(path: &'a str) -> Self {
        let parts = path.rsplit('/').take_while(|part| !matches!(*part, "**" | "~" | ".."));
        Self { parts: parts.map(|part| (part, wildcard(part))).collect() }
    }

    /// Whether `path` ends in these parts.
    pub fn matches(&self, path: &str) -> bool {
        let mut actual = path.rsplit('/');
        self.parts.iter().all(|(text, wildcard)| match (actual.next(), wildcard) {
            (Some(part), Some(wildcard)) => wildcard.is_match(part),
            (Some(part), None) => part == *text || part.eq_ignore_ascii_case(text) && windows::is_absolute(path),
            (None, _) => false,
        })
    }
}

/// Brackets and braces are plain text here: web frameworks name files `[id].tsx`.
fn wildcard(part: &str) -> Option<GlobMatcher> {
    if !part.contains('*') {
        return None;
    }
    let pieces: Vec<_> = part.split('*').map(globset::escape).collect();
    Glob::new(&pieces.join("*")).ok().map(|glob| glob.compile_matcher())
}
