//! What an edit replaced, from the forms in which clients record it. Each function gives all parts or none, since a
//! part that is missing could be the one that matters.

use crate::agents::session::Replacement;
use crate::formats::Json;

/// The unchanged lines that are kept on each side of a change.
const CONTEXT_LINES: usize = 3;
/// What editing tools call the text that they look for, and the text that they put in its place.
const ARGUMENT_NAMES: [[&str; 2]; 5] = [
    ["old_string", "new_string"],
    ["oldString", "newString"],
    ["oldText", "newText"],
    ["old_text", "new_text"],
    ["old_str", "new_str"],
];

/// From the arguments of an editing tool, which hold one edit or a list of `edits`.
pub fn in_arguments(arguments: Json) -> Vec<Replacement> {
    let listed: Option<Vec<_>> = arguments.get("edits").items().map(in_edit).collect();
    listed.map(|listed| listed.into_iter().chain(in_edit(arguments)).collect()).unwrap_or_default()
}

fn in_edit(edit: Json) -> Option<Replacement> {
    ARGUMENT_NAMES.iter().find_map(|&names| {
        let [before, after] = edit.pick(names);
        Some(Replacement { before: before.string()?, after: after.text()?.into_owned() })
    })
}

/// From a file's whole text before and after: one stretch of whole lines, from the first change to the last.
pub fn between(before: &str, after: &str) -> Vec<Replacement> {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let same_end = old[same_start..].iter().rev().zip(new[same_start..].iter().rev()).take_while(|(a, b)| a == b);
    let (start, dropped) = (same_start.saturating_sub(CONTEXT_LINES), same_end.count().saturating_sub(CONTEXT_LINES));
    let [before, after] = [old, new].map(|lines| lines[start..lines.len() - dropped].concat());
    vec![Replacement { before, after }]
}

/// From a list of hunks, each with its `lines` and their counts.
pub fn in_hunks(hunks: Json) -> Vec<Replacement> {
    let read = |hunk: Json| {
        let mut replacement = Replacement::default();
        for line in hunk.get("lines").items() {
            replacement.add_diff_line(&line.text()?)?;
        }
        replacement.has_lines([hunk.get("oldLines").number()?, hunk.get("newLines").number()?]).then_some(replacement)
    };
    hunks.items().map(read).collect::<Option<_>>().unwrap_or_default()
}

/// From the unified diff of one file.
pub fn in_unified_diff(diff: &str) -> Vec<Replacement> {
    let read = |hunk: &str| {
        let mut lines = hunk.lines();
        let mut ranges = lines.next()?.split(' ');
        let mut next_count = || ranges.next()?.split_once(',').map_or(Some(1), |(_, count)| count.parse().ok());
        let counts = [next_count()?, next_count()?];
        let mut replacement = Replacement::default();
        for line in lines {
            // What follows the last hunk need not be part of it.
            if replacement.has_lines(counts) && !line.starts_with(['+', '-']) {
                break;
            }
            replacement.add_diff_line(line)?;
        }
        replacement.has_lines(counts).then_some(replacement)
    };
    if diff.len() > super::output::KEPT_BYTES / 8 {
        return Vec::new();
    }
    format!("\n{diff}").split("\n@@ ").skip(1).map(read).collect::<Option<_>>().unwrap_or_default()
}

impl Replacement {
    /// `None` for a line that no hunk can hold.
    pub(super) fn add_diff_line(&mut self, line: &str) -> Option<()> {
        // An unchanged line that is empty often loses its mark.
        let (mark, text) = if line.is_empty() { (" ", "") } else { line.split_at_checked(1)? };
        if matches!(mark, " " | "-") {
            self.before.extend([text, "\n"]);
        }
        if matches!(mark, " " | "+") {
            self.after.extend([text, "\n"]);
        }
        matches!(mark, " " | "-" | "+" | "\\").then_some(())
    }

    fn has_lines(&self, counts: [usize; 2]) -> bool {
        [&self.before, &self.after].map(|text| memchr::memchr_iter(b'\n', text.as_bytes()).count()) == counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::Parsed;

    fn pairs(replacements: Vec<Replacement>) -> Vec<[String; 2]> {
        replacements.into_iter().map(|it| [it.before, it.after]).collect()
    }

    #[test]
    fn whole_files_are_cut_down_to_the_change_and_the_lines_around_it() {
        let changed = between("1\n2\n3\n4\nold\n5\n6\n7\n8\n", "1\n2\n3\n4\nnew\n5\n6\n7\n8\n");
        assert_eq!(pairs(changed), [["2\n3\n4\nold\n5\n6\n7\n", "2\n3\n4\nnew\n5\n6\n7\n"]]);
        assert_eq!(pairs(between("a\n", "a\na\n")), [["a\n", "a\na\n"]]);
    }

    #[test]
    fn a_diff_that_lacks_a_line_gives_nothing() {
        let diff = "--- a\n+++ b\n@@ -1,2 +1,2 @@ fn a\n x\n-y\n+z\n@@ -9 +9,0 @@\n-w\n\n";
        assert_eq!(pairs(in_unified_diff(diff)), [["x\ny\n", "x\nz\n"], ["w\n", ""]]);
        assert_eq!(in_unified_diff(&diff.replace("-w\n\n", "")), []);
        let hunks = Parsed::whole(r#"[{"oldLines": 2, "newLines": 1, "lines": ["-a", "+b"]}]"#).unwrap();
        assert_eq!(in_hunks(hunks.root()), []);
    }

    #[test]
    fn arguments_give_every_edit_or_none() {
        let read = |text| pairs(in_arguments(Parsed::whole(text).unwrap().root()));
        assert_eq!(read(r#"{"old_str": "a", "new_str": ""}"#), [["a", ""]]);
        assert_eq!(read(r#"{"edits": [{"oldText": "a", "newText": "b"}]}"#), [["a", "b"]]);
        assert!(read(r#"{"edits": [{"oldText": "a", "newText": "b"}, {"newText": "c"}]}"#).is_empty());
    }
}
