//! Small pieces of wording that reports share.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::base::suggest;

/// "1 commit", "2 commits".
pub fn count(number: usize, singular: &str, plural: &str) -> String {
    format!("{number} {}", if number == 1 { singular } else { plural })
}

/// "1 copy", "2 copies".
pub fn copies(number: u64) -> String {
    count(usize::try_from(number).unwrap_or(usize::MAX), "copy", "copies")
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `None` unless `digits` are nothing but pairs of hex digits.
pub fn from_hex(digits: &[u8]) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (pairs, []) = digits.as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| u8::try_from(digit(high)? << 4 | digit(low)?).ok()).collect()
}

/// "a, b, c, d and 7 more".
pub fn some_of(items: &[String]) -> String {
    const LISTED: usize = 4;
    match items.split_at_checked(LISTED) {
        Some((first, rest)) if rest.len() > 1 => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} kB", bytes / 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// The usual abbreviation of a git object id.
pub fn short_id(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

/// A random UUID's first group is enough to know a session by. Other ids may begin with a clock, and stay whole.
pub fn short_session_id(id: &str) -> &str {
    let uuid = id.rsplit('_').next().unwrap_or(id);
    let is_random_uuid = uuid.len() == 36 && uuid.get(13..15) == Some("-4");
    id.get(..id.len() - uuid.len() + 8).filter(|_| is_random_uuid).unwrap_or(id)
}

/// Puts `text` on one line of about `limit` characters.
///
/// It cuts only at white space, because the redactor runs later and would not recognise half a secret.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
            if line.len() + word.len() > limit {
                line.push('…');
                break;
            }
        }
        line.push_str(word);
    }
    line
}

/// Quotes one argument of a command that we suggest, for the user's shell.
pub fn shell_quote(word: &str) -> Cow<'_, str> {
    suggest::shell().quote(word).into()
}

/// Quotes the last arguments of a command that we suggest, after `--` if one of them could pass for an option.
pub fn operands(words: &[&str]) -> String {
    let end_of_options = words.iter().any(|word| word.starts_with('-')).then_some("--".into());
    end_of_options.into_iter().chain(words.iter().map(|word| shell_quote(word))).collect::<Vec<_>>().join(" ")
}

/// An option and its quoted value, joined by `=` if the value could pass for another option.
pub fn option_with(option: &str, value: &str) -> String {
    format!("{option}{}{}", if value.starts_with('-') { '=' } else { ' ' }, shell_quote(value))
}

/// "4 min ago".
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match usize::try_from(now.as_second() - then.as_second()).unwrap_or(0) {
        0..60 => "just now".to_owned(),
        seconds @ 60..3600 => format!("{} min ago", seconds / 60),
        seconds @ 3600..172_800 => format!("{} ago", count(seconds / 3600, "hour", "hours")),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

/// "14:02", in the user's time zone.
pub fn clock(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_never_splits_a_word() {
        assert_eq!(excerpt("one\n two three-is-long four", 12), "one two …");
        assert_eq!(excerpt("a-single-word-past-the-limit", 5), "a-single-word-past-the-limit");
    }

    #[test]
    fn quoting_keeps_shell_syntax_as_text() {
        assert_eq!(shell_quote("fix/rounding"), "fix/rounding");
        assert_eq!(shell_quote("a;b $(c) it's"), r"'a;b $(c) it'\''s'");
        assert_eq!(shell_quote(""), "''");
        assert_eq!([operands(&["a", "b c"]), operands(&["a", "--force"])], ["a 'b c'", "-- a --force"]);
    }

    #[test]
    fn ages_use_the_largest_fitting_unit() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let ages = [-5, 240, 3600, 259_200].map(|age| ago(at(1_000_000), at(1_000_000 + age)));
        assert_eq!(ages, ["just now", "4 min ago", "1 hour ago", "3 days ago"]);
    }
}
