//! The text that the session put in a file, and whether some version of the file has it.

use std::collections::HashSet;

use crate::agents::session::FileWrite;

/// A shorter line turns up anywhere by chance.
const MIN_LINE_LENGTH: usize = 4;

/// What some edits of one file replaced, and with what. The first is empty where that was not recorded.
pub struct WrittenText<'a>(Vec<(&'a str, &'a str)>);

impl<'a> WrittenText<'a> {
    pub fn of(writes: impl Iterator<Item = &'a FileWrite>) -> Self {
        let mut parts = Vec::new();
        for write in writes {
            parts.extend(write.replacements.iter().map(|it| (it.before.as_str(), it.after.as_str())));
            if write.replacements.is_empty() {
                parts.extend(write.added_text.as_deref().map(|text| ("", text)));
            }
        }
        Self(parts)
    }

    pub fn is_unknown(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `content` shows one of the edits whole, white space aside.
    pub fn is_in(&self, content: &str) -> bool {
        let content = without_space(content);
        self.0.iter().any(|(before, after)| {
            let (before, after) = (without_space(before), without_space(after));
            content.contains(&after) && (after.contains(&before) || !content.contains(&before))
        })
    }

    /// Whether `content` has a line that an edit brought in, however it is formatted, or lacks one that an edit took
    /// out. `old` is the file from before the edits.
    pub fn has_trace_in(&self, content: &str, old: &str) -> bool {
        let (content, old) = (letters(content), letters(old));
        let telling = |line: &str| Some(letters(line)).filter(|line| line.len() >= MIN_LINE_LENGTH);
        let mut brought = self.new_lines().filter_map(telling).filter(|line| !old.contains(line)).peekable();
        if brought.peek().is_some() {
            return brought.any(|line| content.contains(&line));
        }
        let taken = self.0.iter().flat_map(|(before, after)| lines_only_in(before, after));
        taken.filter_map(telling).any(|line| !content.contains(&line))
    }

    /// The new line that is least likely to stand anywhere else.
    pub fn longest_line(&self) -> Option<&'a str> {
        self.new_lines().filter(|line| line.len() >= MIN_LINE_LENGTH).max_by_key(|line| line.len())
    }

    fn new_lines(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().flat_map(|(before, after)| lines_only_in(after, before))
    }
}

fn lines_only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let others: HashSet<_> = other.lines().map(str::trim).collect();
    text.lines().map(str::trim).filter(move |line| !others.contains(line))
}

pub fn without_space(text: &str) -> String {
    text.split_whitespace().collect()
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}
