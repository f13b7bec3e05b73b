//! The passwords that everyone types into tests and tutorials: `P@ssw0rd123!`, `my-super-secret-key`.

/// A word comes before any other that it starts with.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "password", "passwd", "pass", "secret", "secure", "strong", "super", "very", "token", "key", "api", "jwt", "auth",
    "access", "refresh", "client", "session", "user", "admin", "root", "testing", "test", "mock", "stub", "demo",
    "development", "dev", "local", "default", "temp", "some", "new", "old", "wrong", "bad", "invalid", "valid",
    "expired", "correct", "my", "the", "foo", "bar", "baz", "abc", "def", "xyz", "qwerty", "hunter", "letmein",
    "postgres",
];
/// With this many letters and digits of its own, a value is somebody's choice.
const MIN_OWN_CHARACTERS: usize = 4;

/// Whether little is left of it without stock words, counting and punctuation.
pub fn is_stock(value: &[u8]) -> bool {
    let (mut rest, mut own) = (value, 0);
    while own < MIN_OWN_CHARACTERS
        && let Some(first) = rest.first()
    {
        let length = word_length(rest).or_else(|| count_length(rest));
        own += usize::from(length.is_none() && first.is_ascii_alphanumeric());
        rest = &rest[length.unwrap_or(1)..];
    }
    own < MIN_OWN_CHARACTERS && value.is_ascii()
}

fn word_length(text: &[u8]) -> Option<usize> {
    let is_spelt = |word: &&str| {
        word.len() <= text.len() && word.bytes().zip(text).all(|(letter, &byte)| letter == as_letter(byte))
    };
    WORDS.iter().copied().find(is_spelt).map(str::len)
}

/// The length of the `123` or `4567` that `text` starts with.
fn count_length(text: &[u8]) -> Option<usize> {
    let steps = text.windows(2).take_while(|pair| pair[0].is_ascii_digit() && pair[0] + 1 == pair[1]).count();
    (steps >= 2).then_some(steps + 1)
}

fn as_letter(byte: u8) -> u8 {
    match byte {
        b'@' | b'4' => b'a',
        b'3' => b'e',
        b'0' => b'o',
        b'$' | b'5' => b's',
        _ => byte.to_ascii_lowercase(),
    }
}
