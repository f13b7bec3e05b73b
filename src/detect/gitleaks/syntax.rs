//! Go's regular expressions, which take as plain text some characters that Rust's do not.

use regex::bytes::{Regex, RegexBuilder};

/// Gitleaks' own rules repeat classes up to a thousand times.
const MAX_PROGRAM_BYTES: usize = 64 << 20;

pub fn compile(go: &str) -> Option<Regex> {
    let source = translate(go);
    // In Go, `\w` and `\b` are ASCII. Unicode is for the patterns that cannot do without it.
    let build = |unicode| RegexBuilder::new(&source).unicode(unicode).size_limit(MAX_PROGRAM_BYTES).build().ok();
    build(false).or_else(|| build(true))
}

fn translate(mut rest: &str) -> String {
    let (mut source, mut in_class) = (String::new(), false);
    while let Some(first) = rest.chars().next() {
        if let Some(quoted) = rest.strip_prefix(r"\Q") {
            let (literal, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            source.push_str(&regex::escape(literal));
            rest = after;
            continue;
        }
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let (length, is_plain_text) = match rest.as_bytes() {
            [b'\\', b'p' | b'P' | b'x', b'{', ..] => (through("}"), false),
            [b'\\', b'<' | b'>', ..] => {
                rest = &rest[1..];
                continue;
            }
            [b'\\', ..] => (rest.ceil_char_boundary(2), false),
            [b'[', b':', ..] if in_class && rest.contains(":]") => (through(":]"), false),
            [b'[' | b'&' | b'~', ..] if in_class => (1, true),
            // Rust would read a range from a class such as `\w`, where Go reads a dash.
            [b'-', ..] if in_class => (1, [r"\w", r"\d", r"\s"].iter().any(|class| source.ends_with(class))),
            [b'[', ..] => {
                in_class = true;
                (["[^]", "[]"].iter().find(|start| rest.starts_with(*start)).map_or(1, |start| start.len()), false)
            }
            [b']', ..] => {
                in_class = false;
                (1, false)
            }
            [b'{', ..] => (1, !starts_with_repetition(rest)),
            _ => (first.len_utf8(), false),
        };
        if is_plain_text {
            source.push('\\');
        }
        source.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    source
}

/// `{2}`, `{2,}` or `{2,5}`.
fn starts_with_repetition(text: &str) -> bool {
    text[1..].split_once('}').is_some_and(|(counts, _)| {
        counts.starts_with(|c: char| c.is_ascii_digit()) && counts.chars().all(|c| c.is_ascii_digit() || c == ',')
    })
}
